// SPDX-License-Identifier: GPL-2.0
/*
 * Turns paths into sources, telling each file's kind from its first bytes.
 *
 * A file that was named must be readable. In a folder or an archive, one that is
 * no recording is passed over, and a recording that cannot be opened becomes a
 * source with no events and with damage, so that the results are partial.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "input/dat/layout.h"
#include "input/gather.h"
#include "input/transcript/transcript.h"

#define SOURCES_MAX	4096
#define NESTING_MAX	4
#define TAR_MAGIC_AT	257
#define HEAD_SIZE	(TAR_MAGIC_AT + 5)

#define HAS_MAGIC(head, offset, magic)					\
	((head).size >= (offset) + sizeof(magic) - 1 &&			\
	 !memcmp((head).bytes + (offset), magic, sizeof(magic) - 1))

struct first_bytes {
	const u8 *bytes;
	size_t size;
};

static struct event *no_event(struct source *source)
{
	return NULL;
}

static void close_unreadable(struct source *source)
{
	free(source->info.damage);
	free(source);
}

static struct source *unreadable_source(char *error)
{
	static const struct source_ops ops = {
		.next = no_event,
		.rewind = source_reset_counts,
		.close = close_unreadable,
	};
	struct source *source = xzalloc(sizeof(*source));

	source->ops = &ops;
	source->info.format = "unreadable";
	source->info.wall_offset_ns = UNKNOWN;
	source->info.damage = error;
	source_reset_counts(source);
	return source;
}

void gather_source(struct gathering *gathering, const char *name, struct source *source,
		   char *error)
{
	gathering->readable += !!source;
	if (!source && !gathering->first_error)
		gathering->first_error = xasprintf("%s: %s", strcmp(name, "-") ? name :
						   "standard input", error);
	source = source ?: unreadable_source(error);
	source->info.name = intern_string(name);
	gathering->sources = xreallocarray(gathering->sources, gathering->count + 1,
					   sizeof(struct source *));
	gathering->sources[gathering->count++] = source;
	if (gathering->count > SOURCES_MAX && !gathering->fatal)
		gathering->fatal = xasprintf("there are more than the limit of %d recordings",
					     SOURCES_MAX);
}

/* Takes over @reason. */
static void pass_over(struct gathering *gathering, const char *name, char *reason)
{
	if (!gathering->depth) {
		gather_source(gathering, name, NULL, reason);
		return;
	}
	if (!gathering->passed_over++)
		gathering->first_passed_over = intern_string(name);
	free(reason);
}

/* What people send in place of a trace. */
static const char *foreign_kind(struct first_bytes head, bool was_named)
{
	if (!head.size)
		return "the file is empty";
	if (HAS_MAGIC(head, 0, "\xd4\xc3\xb2\xa1") || HAS_MAGIC(head, 0, "\n\r\r\n"))
		return "this is a packet capture, not a trace";
	if (HAS_MAGIC(head, 0, "\xc1\x1f\xfc\xc1"))
		return "this is one stream of a CTF trace; give its folder";
	if (HAS_MAGIC(head, 0, "7z\xbc\xaf") || HAS_MAGIC(head, 0, "Rar!"))
		return "this is a 7z or rar archive; unpack it first";
	/* A report that lies beside its trace quotes some of its lines. */
	if (!was_named && (HAS_MAGIC(head, 0, "{") || HAS_MAGIC(head, 0, "<!")))
		return "this is JSON or HTML";
	return NULL;
}

void gather_extent(struct gathering *gathering, const char *name, struct extent *extent)
{
	const struct event_table *wanted = gathering->wanted;
	struct stream *stream = stream_open(extent);
	struct source *source = NULL;
	struct first_bytes head;
	const char *foreign;
	char *error = NULL;

	head.size = stream_peek(stream, HEAD_SIZE, &head.bytes);
	foreign = foreign_kind(head, !gathering->depth);
	if (!head.size && stream_error(stream)) {
		error = xstrdup(stream_error(stream));
		stream_close(stream);
	} else if (foreign) {
		stream_close(stream);
		pass_over(gathering, name, xstrdup(foreign));
		return;
	} else if (!memcmp(head.bytes, DAT_MAGIC, min64(head.size, strlen(DAT_MAGIC)))) {
		source = dat_open(stream, wanted, &error);
	} else if (HAS_MAGIC(head, 0, TRANSCRIPT_MAGIC)) {
		source = transcript_open(stream, wanted, &error);
	} else if (HAS_MAGIC(head, 0, "PERFILE2") || HAS_MAGIC(head, 0, "2ELIFREP")) {
		source = perf_data_open(stream, wanted, &error);
	} else if (HAS_MAGIC(head, 0, "PK\3\4") || HAS_MAGIC(head, TAR_MAGIC_AT, "ustar")) {
		if (gathering->depth < NESTING_MAX) {
			gather_archive(gathering, name, stream);
			return;
		}
		error = xasprintf("archives are nested deeper than the limit of %d", NESTING_MAX);
		stream_close(stream);
	} else {
		source = text_open(stream, wanted, gathering->rewindable, !gathering->depth,
				   &error);
		if (!source) {
			pass_over(gathering, name, error);
			return;
		}
	}
	gather_source(gathering, name, source, error);
}

/* Returns NULL, or a message to free. */
static char *gather_path(struct gathering *gathering, const char *path)
{
	const unsigned int first = gathering->count;
	struct extent extent;
	struct stat status;

	gathering->readable = 0;
	gathering->passed_over = 0;
	gathering->first_passed_over = NULL;
	gathering->first_error = NULL;
	if (strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode))
		gather_folder(gathering, path);
	else if (extent_open(&extent, path))
		gather_extent(gathering, path, &extent);
	else
		return xasprintf("%s: %m", path);

	if (!gathering->readable && !gathering->fatal)
		return gathering->first_error ?: xasprintf(
			"%s: this holds no trace.dat, no perf.data, no CTF trace, and no text with events or RDMA errors",
			path);
	free(gathering->first_error);
	if (gathering->fatal)
		return gathering->fatal;
	for (unsigned int i = first; i < gathering->count; i++)
		gathering->sources[i]->info.argument = intern_string(path);
	gathering->sources[first]->info.passed_over += gathering->passed_over;
	if (gathering->first_passed_over)
		gathering->sources[first]->info.first_passed_over = gathering->first_passed_over;
	return NULL;
}

/* The first source gives the session its clock, and a trace's is the finer. */
static void put_logs_last(struct source **sources, unsigned int count)
{
	for (unsigned int at = 0, traces = 0; at < count; at++) {
		struct source *source = sources[at];

		if (source->info.is_log)
			continue;
		memmove(sources + traces + 1, sources + traces,
			(at - traces) * sizeof(struct source *));
		sources[traces++] = source;
	}
}

struct source **sources_open(char *const *paths, unsigned int *count,
			     const struct event_table *wanted, bool rewindable, char **error)
{
	struct gathering gathering = { .wanted = wanted, .rewindable = rewindable || *count > 1 };
	struct rlimit limit;

	/* A CTF trace keeps a stream open for each CPU, and cannot close them between reads. */
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	*error = NULL;
	for (unsigned int i = 0; i < *count && !*error; i++)
		*error = gather_path(&gathering, paths[i]);
	*count = gathering.count;
	if (!*error) {
		put_logs_last(gathering.sources, gathering.count);
		return gathering.sources;
	}
	while (gathering.count)
		source_close(gathering.sources[--gathering.count]);
	free(gathering.sources);
	return NULL;
}

struct source *source_open(const char *path, const struct event_table *wanted, bool rewindable,
			   char **error)
{
	unsigned int count = 1;
	struct source **sources = sources_open((char *const *)&path, &count, wanted, rewindable,
					       error);
	struct source *source = sources ? sources[0] : NULL;

	if (sources && count > 1) {
		*error = xasprintf("%s: this holds %u recordings, and one is needed", path, count);
		while (count)
			source_close(sources[--count]);
		source = NULL;
	}
	free(sources);
	return source;
}
