// SPDX-License-Identifier: GPL-2.0
/* Records a libibverbs or libfabric program. This needs neither root nor tracefs. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/launcher.h"
#include "record/process.h"
#include "record/program/keeper.h"
#include "record/record.h"
#include "record/review.h"

#define POLL_NS	(100 * NSEC_PER_MSEC)

struct program_run {
	const struct record_options *options;
	struct userspace_options tracing;
	struct traced_environment environment;
	struct launched launched;
	/* One of these two is in use. */
	struct userspace_session *session;
	struct keeper_link keeper;
};

static void tell_ending(const struct program_run *run, const struct workload *workload, bool stopped)
{
	struct ending ending = {
		.rank = run->launched.rank,
		.status = stopped || workload->signal ? 0 : workload->status,
		.signal = stopped ? 0 : workload->signal,
		.stopped = stopped,
	};

	snprintf(ending.job, sizeof(ending.job), "%s", run->launched.job);
	snprintf(ending.launcher, sizeof(ending.launcher), "%s", run->launched.launcher);
	if (run->session)
		userspace_note_ending(run->session, &ending);
	else
		keeper_note_ending(&run->keeper, &ending);
}

static void watch(const struct program_run *run, bool save, bool over)
{
	char *message = run->session ? userspace_watch(run->session, save, over) : NULL;

	if (message)
		warning("%s", message);
	else if (!run->session)
		keeper_watch(&run->keeper, save);
	free(message);
}

/* A stop is noted as soon as it is asked for: SIGKILL may follow. Returns the program's status. */
static int run_program(const struct program_run *run)
{
	struct workload workload;
	bool goes_on = true, told = false;

	workload_start(&workload, run->options->command, run->options->duration_ns,
		       &run->environment);
	while (goes_on) {
		struct wakeup wakeup = signals_wait(POLL_NS, -1);
		bool stopped;

		goes_on = workload_goes_on(&workload, wakeup);
		/* A launcher signals the whole group, and the program may be quicker to go. */
		if (!goes_on && workload.signal && !wakeup.stop)
			wakeup = signals_wait(0, -1);
		stopped = wakeup.stop || workload.asked_to_end;
		if (!told && (stopped || !goes_on))
			tell_ending(run, &workload, stopped);
		told |= stopped;
		watch(run, wakeup.save, !goes_on);
	}
	return workload.status;
}

static int record_alone(struct program_run *run)
{
	const char *output = run->options->output;
	struct review review;
	int status, traced;

	run->session = userspace_start(&run->tracing);
	if (!run->session)
		return EXIT_BAD_INPUT;
	run->environment.lttng_home = userspace_home(run->session);
	status = run_program(run);
	traced = userspace_stop(run->session);
	if (run->tracing.triggered && !traced)
		warning(NOTHING_SAVED);
	if (traced < 0 || (traced && !review_open(&review, output, NULL)))
		return status ?: EXIT_BAD_INPUT;
	if (traced) {
		review_print_totals(&review, output);
		review_close(&review);
	}
	return status;
}

/*
 * All ranks write to one folder, so an earlier run is known by this rank having been there.
 * torchrun starts a failed job's ranks again. Returns the mark's path, or NULL with a warning.
 */
static char *claim_rank(const struct program_run *run)
{
	char *marks = xasprintf("%s/.ranks", run->tracing.output);
	char *mark = xasprintf("%s/%d.%ld", marks, run->launched.rank,
			       strtol(getenv("TORCHELASTIC_RESTART_COUNT") ?: "", NULL, 10));
	int fd;

	mkdir(marks, 0777);
	free(marks);
	fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd >= 0) {
		close(fd);
		return mark;
	}
	if (errno == EEXIST)
		warning("%s holds a trace already, of rank %d: remove it, or name another folder with -o",
			run->options->output, run->launched.rank);
	else
		warning("cannot write in %s: %m", run->options->output);
	free(mark);
	return NULL;
}

static int record_rank(struct program_run *run)
{
	char *mark = claim_rank(run);
	int status = EXIT_BAD_INPUT;

	if (mark && keeper_join(&run->keeper, &run->tracing, run->launched.job)) {
		run->environment.lttng_home = run->keeper.lttng_home;
		status = run_program(run);
		if (!keeper_leave(&run->keeper))
			status = status ?: EXIT_BAD_INPUT;
	} else if (mark) {
		unlink(mark);
	}
	free(mark);
	return status;
}

static struct ring_options ring_options(const struct record_options *options, const char *folder,
					const char *host)
{
	const struct flight_limits *limits = &options->flight;

	return (struct ring_options){
		.conditions = options->conditions,
		.after_ns = limits->after_ns,
		.bytes = limits->ring_bytes,
		.keep = max64(min64(limits->keep, limits->budget_bytes / limits->ring_bytes), 1),
		.count = limits->count,
		.folder = folder,
		.host = host,
	};
}

int record_program(const struct record_options *options, bool triggered)
{
	struct utsname host = {};
	char *probes = userspace_find_probes();
	char *output = probes ? userspace_make_output(options->output) : NULL;
	struct program_run run = {
		.options = options,
		.tracing = {
			.output = output,
			.fabric = options->fabric,
			.buffer_kb = options->tracer.buffer_bytes / 1024,
			.triggered = triggered,
			.ring = ring_options(options, output, host.nodename),
		},
		.environment = { .probes = probes, .fabric = options->fabric },
		.launched = launched_as(),
	};
	int status = EXIT_BAD_INPUT;

	uname(&host);
	process_prepare();
	if (output && options->fabric && !path_exists("%s/" FABRIC_HOOK_FILE, probes))
		warning("cannot record: the probes in %s were built without libfabric", probes);
	else if (output)
		status = run.launched.rank < 0 ? record_alone(&run) : record_rank(&run);
	free(probes);
	free(output);
	return status;
}
