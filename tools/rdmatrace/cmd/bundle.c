// SPDX-License-Identifier: GPL-2.0
/*
 * A recording goes into the archive as it is. One that must be changed, or that
 * is no plain file, goes in as a transcript. Members are made in nameless files,
 * since tar wants each one's size first.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/reading.h"
#include "input/extent.h"
#include "input/transcript/transcript.h"
#include "output/atomic_file.h"
#include "output/export.h"
#include "output/redact_events.h"
#include "output/safe.h"
#include "output/verdict.h"
#include "record/status/status.h"

/* Many ticket systems and mail servers take no more. */
#define SMALL_BYTES	(20 << 20)

static const struct usage usage = {
	.operands = "-o OUT [FILE...]",
	.description = "Makes one tar archive for a ticket: the recordings and logs, or the part of\n"
		       "them between --since and --until, their HTML report, and this host's status\n"
		       "and log lines. With no FILE and no trace.dat, it holds only the latter. Every\n"
		       "reading command takes it as a FILE.",
	.options = BIT(OPTION_OUTPUT) | BIT(OPTION_THRESHOLD),
	.refused = BIT(OPTION_PEER) | BIT(OPTION_CONNECTION) | BIT(OPTION_OP) | BIT(OPTION_PID),
	.example = "rdmatrace bundle --redact -o ticket.tar.gz client.dat server.dat dmesg.txt",
};

struct bundle {
	struct reading reading;
	struct options options;
	struct assessment host;
	bool has_status;
	struct export page;
	struct archive *archive;
};

static __noreturn void cannot_write(const struct bundle *bundle, const char *reason)
{
	die("cannot write %s: %s", escaped(bundle->options.output).text, reason);
}

static void check_archive(const struct bundle *bundle, bool succeeded)
{
	int error = succeeded ? 0 : archive_errno(bundle->archive);

	if (!succeeded)
		cannot_write(bundle, error > 0 ? strerror(error) :
				     archive_error_string(bundle->archive) ?: "the archive failed");
}

static FILE *new_member(void)
{
	char *name = xasprintf("%s/rdmatrace.XXXXXX", temporary_folder());
	int fd = mkostemp(name, O_CLOEXEC);
	FILE *member = fd < 0 || unlink(name) ? NULL : fdopen(fd, "w+");

	if (!member)
		die("%s", temporary_failure());
	free(name);
	return member;
}

/* Closes @content. */
static void add_member(struct bundle *bundle, const char *name, FILE *content)
{
	struct archive_entry *entry = archive_entry_new();
	char block[BUFSIZ];
	struct stat status;
	size_t size;

	if (!entry || fflush(content) || ferror(content) || fstat(fileno(content), &status))
		die("%s", temporary_failure());
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, status.st_size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check_archive(bundle, archive_write_header(bundle->archive, entry) >= ARCHIVE_WARN);
	rewind(content);
	while ((size = fread(block, 1, sizeof(block), content)))
		check_archive(bundle, archive_write_data(bundle->archive, block, size) >= 0);
	if (ferror(content))
		die("cannot read %s: %m", escaped(name).text);
	fclose(content);
	archive_entry_free(entry);
}

static void add_to_page(struct reading *reading, const struct request *request)
{
	html_format.request(&container_of(reading, struct bundle, reading)->page, request);
}

static void add_page(struct bundle *bundle)
{
	bundle->page = (struct export){ new_member(), &bundle->reading.summary };
	bundle->reading.request = add_to_page;
	html_format.begin(&bundle->page);
	reading_run(&bundle->reading);
	html_format.end(&bundle->page);
	add_member(bundle, "report.html", bundle->page.out);
}

/* Puts the filter's times on the clock of the source called @name. */
static void choose_times(struct transcriber *transcriber, const struct summary *summary,
			 const char *name)
{
	for (unsigned int i = 0; i < session_source_count(summary->session); i++) {
		const struct placed_source *source = session_source(summary->session, i);
		s64 offset = known(source->clock_offset_ns) ? source->clock_offset_ns : 0;
		s64 start, end;

		if (source->info->name != name || source->info->is_log)
			continue;
		if (source->info->clock != CLOCK_NANOSECONDS)
			die("%s cannot be cut, as its clock does not count time", escaped(name).text);
		filter_window(&summary->filter, summary->session, &start, &end);
		transcriber->since_ns = add_saturating(start, offset);
		transcriber->until_ns = add_saturating(end, offset);
	}
}

static void add_source(struct bundle *bundle, struct source *source, unsigned int number)
{
	struct transcriber transcriber = {
		-INT64_MAX, INT64_MAX, is_lasting_fact, redacting() ? redact_event : NULL,
	};
	const struct summary *summary = &bundle->reading.summary;
	bool cut = filter_is_set(&summary->filter);
	const char *path = source->info.name;
	struct stat status;
	bool as_it_is = !redacting() && (!cut || source->info.is_log) && !stat(path, &status) &&
			S_ISREG(status.st_mode);
	FILE *content = as_it_is ? fopen(path, "re") : new_member();
	/* Members are read in the order of their names, and the first gives the clock. */
	char *name = xasprintf("%04u-%s%s", number, basename(stand_in(SECRET_FILE, path)),
			       as_it_is ? "" : ".transcript");

	if (!content)
		die("%s: %m", escaped(path).text);
	if (cut)
		choose_times(&transcriber, summary, path);
	if (!as_it_is)
		transcript_write(content, source, session_event_table(), &transcriber);
	add_member(bundle, name, content);
	free(name);
}

static void add_sources(struct bundle *bundle, char *const *paths, unsigned int count)
{
	char *error;
	struct source **sources = sources_open(paths, &count, session_event_table(), false, &error);

	if (!sources)
		die("%s", escaped(error).text);
	for (unsigned int i = 0; i < count; i++) {
		add_source(bundle, sources[i], i + 1);
		source_close(sources[i]);
	}
	free(sources);
}

/* Readers pass these over, so that today's log does not change an old recording's findings. */
static void add_status(struct bundle *bundle)
{
	FILE *text = new_member(), *json = new_member(), *log = new_member();

	text_write_status(text, &bundle->host, true);
	json_write_status(json, &bundle->host);
	status_write_log(log, &bundle->host);
	add_member(bundle, "status.txt", text);
	add_member(bundle, "status.json", json);
	add_member(bundle, "status-log.txt", log);
	assessment_clear(&bundle->host);
}

/* With no recording, the kernel's log is what there is to read. It is redacted already. */
static void add_kernel_log(struct bundle *bundle)
{
	const struct transcriber whole = { -INT64_MAX, INT64_MAX };
	FILE *log = new_member(), *content = new_member();
	char *path = xasprintf("/proc/self/fd/%d", fileno(log)), *error;
	struct source *source;

	/* With no other line, this one makes it a log. */
	fputs("[0.000000]\n", log);
	status_write_log(log, &bundle->host);
	if (fflush(log))
		die("%s", temporary_failure());
	source = source_open(path, session_event_table(), false, &error);
	if (!source)
		die("cannot read the kernel's log back: %s", escaped(error).text);
	source->info.wall_offset_ns = bundle->host.status.wall_offset_ns;
	transcript_write(content, source, session_event_table(), &whole);
	add_member(bundle, "0001-kernel-log.transcript", content);
	source_close(source);
	fclose(log);
	free(path);
}

static void write_bundle(struct bundle *bundle, char *const *paths, unsigned int count)
{
	const char *output = bundle->options.output, *suffix = strrchr(output, '.') ?: "";
	struct atomic_file file;
	int error = atomic_file_open_private(&file, output);

	bundle->archive = archive_write_new();
	if (error || !bundle->archive)
		cannot_write(bundle, strerror(error ? -error : ENOMEM));
	archive_write_set_format_pax_restricted(bundle->archive);
	if (strcmp(suffix, ".tar") != 0)
		archive_write_add_filter_gzip(bundle->archive);
	archive_write_set_bytes_in_last_block(bundle->archive, 1);
	check_archive(bundle, archive_write_open_FILE(bundle->archive, file.stream) == ARCHIVE_OK);
	if (count) {
		add_page(bundle);
		if (bundle->reading.summary.matches_nothing)
			die("nothing in the trace lies between those times");
		add_sources(bundle, paths, count);
	} else {
		add_kernel_log(bundle);
	}
	if (bundle->has_status)
		add_status(bundle);
	check_archive(bundle, archive_write_close(bundle->archive) == ARCHIVE_OK);
	archive_write_free(bundle->archive);
	error = atomic_file_commit(&file);
	if (error)
		cannot_write(bundle, strerror(-error));
}

/* What the bundle must read back to. */
static struct phrase essence(const struct summary *summary)
{
	const struct tally *total = &summary->statistics.total;
	unsigned int counts[FINDING_KINDS] = {};
	struct phrase phrase = {};

	phrase_add(&phrase, "%llu completed, %llu failed, %llu pending", total->completed,
		   total->errors, total->pending);
	for (unsigned int i = 0; i < summary->finding_count; i++)
		counts[summary->findings[i].kind]++;
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
		if (counts[kind])
			phrase_item(&phrase, "%u %s", counts[kind], finding_kind_name(kind));
	}
	return phrase;
}

/* Its reader will not have the originals to compare with. */
static void read_back(struct bundle *bundle)
{
	const struct summary *original = &bundle->reading.summary;
	char *path = xstrdup(bundle->options.output);
	struct reading again = { .diagnose = true };
	struct options whole = bundle->options;
	struct stat status;

	whole.filter = (struct filter){};
	if (!stat(path, &status) && S_ISREG(status.st_mode) && !original->only_logs) {
		reading_open(&again, &whole, &path, 1);
		reading_run(&again);
		if (filter_is_set(&original->filter))
			warning("the part in the bundle reads as %s: %s", verdict_of(&again.summary).word,
				essence(&again.summary).text);
		else if (strcmp(essence(&again.summary).text, essence(original).text) != 0)
			warning("the bundle reads as %s, but the recordings as %s; report.html in it has the latter",
				essence(&again.summary).text, essence(original).text);
		else if (status.st_size > SMALL_BYTES)
			warning("the bundle has %s; --since and --until make a smaller one",
				format_bytes(status.st_size).text);
		reading_close(&again);
	}
	free(path);
}

int cmd_bundle(int argc, char **argv)
{
	static char *const default_path[] = { "trace.dat" };
	struct bundle bundle = { .reading = { .diagnose = true, .keep_measurements = true } };
	const struct options *options = &bundle.options;
	char *const *paths = default_path;
	unsigned int count = !access(*default_path, F_OK);
	struct stat status;

	parse_options(&bundle.options, &usage, argc, argv);
	if (!options->output || !strcmp(options->output, "-"))
		usage_error(argv[0], "bundle needs -o and a file's name, such as ticket.tar.gz");
	if (options->operand_count) {
		paths = options->operands;
		count = options->operand_count;
	}
	for (unsigned int i = 0; i < count; i++) {
		if (!strcmp(paths[i], "-") ||
		    (!stat(paths[i], &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
			usage_error(argv[0], "a pipe cannot be bundled; save it to a file first");
	}
	if (!count && filter_is_set(&options->filter))
		usage_error(argv[0], "--since and --until need a FILE");
	/* Before a reader starts its threads. */
	bundle.has_status = !count || !access("/proc/self/fd", F_OK);
	if (bundle.has_status)
		status_take(&bundle.host, 0);
	else
		warning("/proc is not mounted, so the bundle has no status of this host");
	if (!count) {
		signal(SIGXFSZ, SIG_IGN);
		write_bundle(&bundle, NULL, 0);
		warning("there is no trace.dat, so the bundle has only this host's status and log lines");
		return EXIT_SUCCESS;
	}
	reading_open(&bundle.reading, options, paths, count);
	refuse_to_overwrite_input(&bundle.reading, options);
	write_bundle(&bundle, paths, count);
	reading_warn_of_gaps(&bundle.reading);
	read_back(&bundle);
	if (options->nvme || options->rnbd_major)
		warning("whoever reads the bundle must give the same %s",
			options->nvme ? "--nvme" : "--rnbd-major");
	return reading_close(&bundle.reading);
}
