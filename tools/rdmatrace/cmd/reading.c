// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/reading.h"
#include "output/redact.h"
#include "output/safe.h"
#include "output/verdict.h"
#include "protocol/protocol.h"

#define EVENTS_PER_ROUND	65536
#define PROGRESS_DELAY_NS	(500 * NSEC_PER_MSEC)
#define PROGRESS_PERIOD_NS	(200 * NSEC_PER_MSEC)

static s64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static void show_progress(struct observer *observer, u64 done, u64 total)
{
	struct reading *reading = container_of(observer, struct reading, observer);
	s64 now = now_ns();

	if (now < reading->next_progress_ns)
		return;
	reading->next_progress_ns = now + PROGRESS_PERIOD_NS;
	reading->progress_shown = true;
	fprintf(stderr, "\rreading: %-12s",
		total ? format_share((s64)done, (s64)total).text : format_bytes((s64)done).text);
}

static void take_request(struct observer *observer, const struct request *request)
{
	struct reading *reading = container_of(observer, struct reading, observer);

	if (summary_add(&reading->summary, request) && reading->request)
		reading->request(reading, request);
}

static void take_signal(struct observer *observer, const struct signal *signal)
{
	struct reading *reading = container_of(observer, struct reading, observer);

	reading->blind_spots |= signal->kind == SIGNAL_BLIND_SPOT;
}

static void take_measurement(struct observer *observer, const struct measurement *measurement)
{
	summary_measure(&container_of(observer, struct reading, observer)->summary, measurement);
}

static void observe(struct reading *reading)
{
	/* Lines that go to the same terminal show progress well enough. */
	bool progress = isatty(STDERR_FILENO) &&
			!(reading->stream && isatty(fileno(reading->stream)));

	reading->next_progress_ns = now_ns() + PROGRESS_DELAY_NS;
	reading->observer = (struct observer){
		.request = take_request,
		.signal = take_signal,
		.measurement = reading->keep_measurements ? take_measurement : NULL,
		.progress = progress ? show_progress : NULL,
	};
	session_observe(reading->summary.session, &reading->observer);
}

/* Stock events do not say which block devices are RNBD's, nor which controllers are RDMA's. */
static void name_devices(const struct reading *reading)
{
	struct session *session = reading->summary.session;
	char major[16];

	snprintf(major, sizeof(major), "%u", reading->rnbd_major);
	for (unsigned int host = 0; host < session_host_count(session); host++) {
		if (reading->rnbd_major)
			session_set_fact(session, host, "rnbd_major", major);
		if (reading->nvme)
			session_set_fact(session, host, "nvme_controllers", reading->nvme);
	}
}

/* Reads the trace once for its wall clock and its hosts' names. */
static void resolve_filter(struct reading *reading, const char *command)
{
	struct summary *summary = &reading->summary;

	name_devices(reading);
	session_run(summary->session);
	if (!filter_resolve(&summary->filter, summary->session))
		die("%s does not hold the time of day; give --since and --until a timestamp, or a time from its start such as +5s",
		    escaped(session_source(summary->session, 0)->info->name).text);
	check_bounds(command, &summary->filter);
	session_rewind(summary->session);
}

void reading_open(struct reading *reading, const struct options *options, char *const *paths,
		  unsigned int count)
{
	static char *const default_path[] = { "trace.dat" };
	struct summary *summary = &reading->summary;
	bool resolve = filter_needs_resolving(&options->filter);
	char *error = NULL;

	/* Let a write fail instead, so that the exit status keeps its meaning. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	reading->rnbd_major = options->rnbd_major;
	reading->nvme = options->nvme;
	summary->filter = options->filter;
	summary->session = session_open(count ? paths : default_path, count ?: 1,
					reading->rewindable || resolve, &error);
	if (!summary->session) {
		warning("%s", escaped(error).text);
		free(error);
		exit(EXIT_BAD_INPUT);
	}
	if (resolve)
		resolve_filter(reading, options->command);
	redact_observe(summary->session, &reading->redactor);
	if (reading->diagnose)
		reading->diagnosis = diagnosis_new(summary->session, &options->thresholds);
}

static bool is_same_file(const char *name, const struct stat *other)
{
	struct stat status;

	return !stat(strcmp(name, "-") ? name : "/dev/stdin", &status) &&
	       status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

/* The operands name the archives, and the sources the files of a folder. */
void refuse_to_overwrite_input(const struct reading *reading, const struct options *options)
{
	const struct session *session = reading->summary.session;
	bool is_input = false;
	struct stat target;

	if (stat(options->output, &target) || !S_ISREG(target.st_mode))
		return;
	for (unsigned int i = 0; i < options->operand_count; i++)
		is_input |= is_same_file(options->operands[i], &target);
	for (unsigned int i = 0; i < session_source_count(session); i++)
		is_input |= is_same_file(session_source(session, i)->info->name, &target);
	if (is_input)
		die("%s is the trace being read; give -o another name", escaped(options->output).text);
}

void reading_run(struct reading *reading)
{
	struct session *session = reading->summary.session;

	name_devices(reading);
	observe(reading);
	while (session_read(session, EVENTS_PER_ROUND)) {
		if (reading->stream && ferror(reading->stream))
			break;
	}
	session_finish(session);
	if (reading->progress_shown)
		fprintf(stderr, "\r%21s\r", "");
	redact_learn_session(session);
	summary_settle(&reading->summary, reading->diagnosis);
}

void reading_rewind(struct reading *reading)
{
	summary_clear(&reading->summary);
	session_rewind(reading->summary.session);
}

void reading_warn_of_gaps(const struct reading *reading)
{
	const struct summary *summary = &reading->summary;
	struct safe_text name = escaped(session_source(summary->session, 0)->info->name);

	if (session_source_count(summary->session) > 1)
		name = escaped("the trace");
	fflush(stdout);
	if (!session_saw_rdma(summary->session))
		warning("%s holds no RDMA events; %s", name.text,
			rpcs_over_tcp(summary->session) ? "its NFS I/O went over TCP" :
			"'rdmatrace report' says how to record some");
	else if (summary->matches_nothing)
		warning("none of the %s requests in %s passes the filter",
			format_count(summary->left_out).text, name.text);
	if (reading->blind_spots)
		warning("part of %s was not understood, so requests may be missing; 'rdmatrace diagnose' says which",
			name.text);
	for (unsigned int i = 0; i < session_source_count(summary->session); i++) {
		const struct source_info *info = session_source(summary->session, i)->info;

		if (info->passed_over)
			warning("skipped %s file%s that held no recording, such as %s",
				format_count(info->passed_over).text, plural(info->passed_over),
				escaped(info->first_passed_over).text);
	}
	if (summary->lost_gaps)
		warning("%s lost events in %s gap%s, so requests may be missing", name.text,
			format_count(summary->lost_gaps).text, plural(summary->lost_gaps));
	if (summary->skipped_lines)
		warning("skipped %s line%s of %s that held no event",
			format_count(summary->skipped_lines).text, plural(summary->skipped_lines),
			name.text);
}

int reading_close(struct reading *reading)
{
	struct summary *summary = &reading->summary;

	fflush(stdout);
	for (unsigned int i = 0; i < session_source_count(summary->session); i++) {
		const struct source_info *info = session_source(summary->session, i)->info;

		if (info->damage)
			warning("%s: %s; the results are partial", escaped(info->name).text,
				escaped(info->damage).text);
	}
	if (session_limit_passed(summary->session))
		warning("%s; the results are partial", session_limit_passed(summary->session));
	summary_clear(summary);
	filter_free(&summary->filter);
	if (reading->diagnosis)
		diagnosis_free(reading->diagnosis);
	session_close(summary->session);
	return summary->partial ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
