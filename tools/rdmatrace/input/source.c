// SPDX-License-Identifier: GPL-2.0
/* Tells the kind of an input from its first bytes. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "input/reader.h"
#include "input/stream.h"

#define REFUSE(magic, advice)	{ magic, sizeof(magic) - 1, advice }
#define MAGIC_MAX	10
#define DAT_MAGIC	"\x17\x08\x44tracing"
#define PERF_ADVICE	"this is perf.data; convert it with: perf script -i FILE >trace.txt"

/* What people send in place of a trace that can be read. */
static const struct {
	const char *magic;
	size_t length;
	const char *advice;
} refused[] = {
	REFUSE("PERFILE2", PERF_ADVICE),
	REFUSE("2ELIFREP", PERF_ADVICE),
	REFUSE("\x28\xb5\x2f\xfd", "this is a zstd file; unpack it with: zstd -d FILE"),
	REFUSE("\3757zXZ", "this is an xz file; unpack it with: xz -d FILE"),
	REFUSE("BZh91AY", "this is a bzip2 file; unpack it with: bzip2 -d FILE"),
	REFUSE("PK\3\4", "this is a zip archive; unpack it with: unzip FILE"),
	REFUSE("\x1f\x8b", "this is gzipped twice; unpack it once with: gzip -d FILE"),
	REFUSE("\xd4\xc3\xb2\xa1", "this is a packet capture, not a trace"),
	REFUSE("\n\r\r\n", "this is a packet capture, not a trace"),
	REFUSE("\xc1\x1f\xfc\xc1", "this is one stream of a CTF trace; give its folder"),
};

static char *refuse(const char *advice, const char *path)
{
	const char *file = strstr(advice, "FILE");

	if (!file)
		return xstrdup(advice);
	return xasprintf("%.*s%s%s", (int)(file - advice), advice, path, file + strlen("FILE"));
}

static struct source *open_stream(const char *path, const struct event_table *wanted,
				  bool rewindable, char **error)
{
	struct stream *stream = stream_open(path, error);
	const u8 *head;
	size_t size;

	if (!stream)
		return NULL;
	size = stream_peek(stream, MAGIC_MAX, &head);
	if (!size) {
		*error = xstrdup(stream_error(stream) ? stream_error(stream) : "the file is empty");
		stream_close(stream);
		return NULL;
	}
	if (!memcmp(head, DAT_MAGIC, min64(size, strlen(DAT_MAGIC))))
		return dat_open(stream, wanted, error);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		if (size >= refused[i].length &&
		    !memcmp(head, refused[i].magic, refused[i].length)) {
			*error = refuse(refused[i].advice, path);
			stream_close(stream);
			return NULL;
		}
	}
	return text_open(stream, wanted, rewindable, error);
}

struct source *source_open(const char *path, const struct event_table *wanted,
			   bool rewindable, char **error)
{
	char *cause = NULL;
	struct source *source;
	struct stat status;

	if (strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode))
		source = ctf_open(path, wanted, rewindable, &cause);
	else
		source = open_stream(path, wanted, rewindable, &cause);
	if (!source) {
		*error = xasprintf("%s: %s", strcmp(path, "-") ? path : "standard input", cause);
		free(cause);
		return NULL;
	}
	source->info.name = intern_string(path);
	return source;
}
