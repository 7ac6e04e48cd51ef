// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder: keeps a ring of events, and saves it when a trigger fires.
 *
 * Every page from the kernel goes both into the ring and to a live session, which the
 * trigger observes. With --before 60s and --after 5s, and a fault at 100 s:
 *
 *	37.5 s	a checkpoint: the facts are written again, so that a file can begin here
 *	100 s	the trigger fires; reading goes on (WAITING)
 *	105 s	the closing facts are written, and must reach the ring (CLOSING)
 *	then	a child copies 37.5 s to now out of the ring, and the trigger is armed again
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/units.h"
#include "output/safe.h"
#include "record/flight/archive.h"
#include "record/flight/ring.h"
#include "record/host/facts.h"
#include "record/process.h"
#include "record/record.h"
#include "record/review.h"
#include "record/spool/spool.h"
#include "record/tracefs/monitor.h"

/*
 * A file begins at a checkpoint, where the facts and the live connections were
 * written anew. There are several for each turn of the ring, and for --before.
 */
#define CHECKPOINTS		256
#define CHECKPOINTS_PER_SPAN	8
#define CHECKPOINT_GAP_LEAST	(100 * NSEC_PER_MSEC)
#define LOSS_WARNING_GAP	(60 * NSEC_PER_SEC)

/* How a save ended. die() exits with the third. */
enum { SAVE_WHOLE, SAVE_PARTIAL, SAVE_LOST };

struct flight {
	const struct record_options *options;
	struct tracer *tracer;
	struct monitor monitor;
	struct ring ring;
	struct trigger trigger;

	s64 checkpoints[CHECKPOINTS];
	u64 checkpoint_count;
	u64 checkpoint_pages;		/* ring.added at the last */

	/* A save goes through these steps. */
	enum { ARMED, WAITING, CLOSING } step;
	s64 step_ends_ns;
	u64 fired_pages;		/* ring.added when it fired */
	time_t fired_wall;

	pid_t saver;			/* a child, so that reading goes on; or 0 */
	unsigned int saves;
	bool failed;
	u64 gaps_warned;
	s64 next_loss_warning_ns;
};

static void checkpoint(struct flight *flight, s64 time_ns)
{
	flight->checkpoints[flight->checkpoint_count++ % CHECKPOINTS] = time_ns;
	flight->checkpoint_pages = flight->ring.added;
	facts_write(flight->tracer);
}

static void checkpoint_if_due(struct flight *flight)
{
	s64 now = live_now();
	s64 age = now - flight->checkpoints[(flight->checkpoint_count - 1) % CHECKPOINTS];
	u64 pages = flight->ring.added - flight->checkpoint_pages;

	if (age >= CHECKPOINT_GAP_LEAST &&
	    (pages >= flight->ring.capacity / CHECKPOINTS_PER_SPAN ||
	     age >= max64(flight->options->flight.before_ns / CHECKPOINTS_PER_SPAN, NSEC_PER_SEC)))
		checkpoint(flight, now);
}

/* The latest checkpoint that gives all the lead-up asked for, or else the most. */
static s64 file_start(const struct flight *flight)
{
	s64 trouble = flight->trigger.since_ns, start = flight->ring.whole_since_ns;
	s64 wanted = trouble - flight->options->flight.before_ns;

	for (u64 age = 1; age <= (u64)min64(flight->checkpoint_count, CHECKPOINTS); age++) {
		s64 time = flight->checkpoints[(flight->checkpoint_count - age) % CHECKPOINTS];

		if (time < flight->ring.whole_since_ns)
			break;
		if (time <= trouble)
			start = time;
		if (time <= wanted)
			break;
	}
	return start;
}

static bool file_away(const struct flight *flight, const char *file, bool is_partial)
{
	const struct record_options *options = flight->options;
	char *path = archive_add(options->output, file, flight->fired_wall, flight->trigger.fired);
	struct review review;
	bool kept = path && (is_partial ? review_open_partial(&review, path, options->tracer.peer) :
					  review_open(&review, path, options->tracer.peer));

	if (kept && !review.summary.events) {
		review_close(&review);
		kept = false;
	}
	if (kept) {
		/* Only now, so that a full disk costs no earlier file. */
		if (!is_partial)
			archive_prune(options->output, options->flight.keep,
				      options->flight.budget_bytes);
		printf("%s: %s\n", escaped(path).text, escaped(flight->trigger.detail).text);
		review_print_findings(&review, flight->trigger.armed_ns);
		review_print_totals(&review, path);
		review_close(&review);
	} else if (path) {
		unlink(path);
	}
	free(path);
	return kept;
}

/* Returns the saver's exit status. With no room to finish the file, it keeps the journal. */
static int write_file(const struct flight *flight)
{
	const struct record_options *options = flight->options;
	int status = SAVE_LOST;
	struct spool spool;
	char *file;

	if (!spool_open(&spool, flight->tracer, options->output, NULL, options->file_version))
		return status;
	ring_copy(&flight->ring, file_start(flight), flight->monitor.now_ns,
		  (struct page_tap){ spool_add, &spool });
	file = spool_assemble(&spool);
	if (file_away(flight, file ?: spool.journal_path, !file))
		status = file ? SAVE_WHOLE : SAVE_PARTIAL;
	spool_close(&spool);
	free(file);
	return status;
}

static void save_ended(struct flight *flight, int status)
{
	if (status != SAVE_WHOLE)
		warning("this recording is %s; the earlier ones are untouched",
			status == SAVE_PARTIAL ? "partial" : "lost");
	flight->failed |= status != SAVE_WHOLE;
	flight->saver = 0;
}

static void reap_saver(struct flight *flight, int wait_flags)
{
	int status;

	if (flight->saver && waitpid(flight->saver, &status, wait_flags) == flight->saver)
		save_ended(flight, WIFEXITED(status) ? WEXITSTATUS(status) : SAVE_LOST);
}

static void start_save(struct flight *flight)
{
	fflush(NULL);
	flight->saver = fork();
	if (!flight->saver)
		_exit(write_file(flight));
	if (flight->saver < 0)
		save_ended(flight, write_file(flight));
	flight->saves++;
	flight->step = ARMED;
	trigger_rearm(&flight->trigger, flight->monitor.now_ns);
}

static void note_firing(struct flight *flight)
{
	const struct trigger *trigger = &flight->trigger;

	if (flight->step != ARMED || !trigger->fired)
		return;
	flight->step = WAITING;
	flight->step_ends_ns = live_now() + flight->options->flight.after_ns;
	flight->fired_pages = flight->ring.added;
	flight->fired_wall = time(NULL);
	warning("triggered by %s: %s", trigger->fired, escaped(trigger->detail).text);
	fact_write(&flight->tracer->marker, "trigger", "%s: %s", trigger->fired,
		   escaped(trigger->detail).text);
}

static void write_closing_facts(struct flight *flight)
{
	checkpoint(flight, live_now());
	flight->step = CLOSING;
	flight->step_ends_ns = live_now();
}

static void take_step(struct flight *flight)
{
	bool due = flight->monitor.now_ns >= flight->step_ends_ns;
	/* On a busy host, the time after must not push the lead-up out of the ring. */
	bool crowded = flight->ring.added - flight->fired_pages >= flight->ring.capacity / 4;

	if (flight->step == WAITING && (due || crowded))
		write_closing_facts(flight);
	else if (flight->step == CLOSING && due && !flight->saver)
		start_save(flight);
}

static void warn_of_loss(struct flight *flight)
{
	u64 gaps = flight->monitor.source->info.lost_gaps;

	if (gaps == flight->gaps_warned || flight->monitor.now_ns < flight->next_loss_warning_ns)
		return;
	warning("events were lost, and a fault may be too; try a larger --buffer-size, or --peer");
	flight->gaps_warned = gaps;
	flight->next_loss_warning_ns = flight->monitor.now_ns + LOSS_WARNING_GAP;
}

static bool saved_enough(const struct flight *flight)
{
	return flight->options->flight.count && flight->saves >= flight->options->flight.count;
}

static void watch(struct flight *flight, struct workload *workload)
{
	struct monitor *monitor = &flight->monitor;

	while (!saved_enough(flight)) {
		struct wakeup wakeup = signals_wait(monitor->rest_ns, -1);

		if (wakeup.save)
			trigger_fire(&flight->trigger, "manual", live_now(),
				     "asked for by SIGUSR1");
		if (!workload_goes_on(workload, wakeup))
			return;
		if (!monitor_read(monitor)) {
			flight->failed = true;
			return;
		}
		if (flight->options->conditions.latency_ns && !flight->trigger.fired)
			monitor_each_pending(monitor, &flight->trigger.observer);
		reap_saver(flight, WNOHANG);
		note_firing(flight);
		take_step(flight);
		checkpoint_if_due(flight);
		warn_of_loss(flight);
		if (monitor_is_cluttered(monitor)) {
			warning(MONITOR_RENEWED);
			monitor_renew(monitor);
			session_observe(monitor->session, &flight->trigger.observer);
		}
	}
}

/* A fault in the last moments is saved too, without its time after. */
static void wind_down(struct flight *flight)
{
	monitor_read_now(&flight->monitor);
	monitor_each_pending(&flight->monitor, &flight->trigger.observer);
	if (flight->trigger.fired && !saved_enough(flight)) {
		note_firing(flight);
		write_closing_facts(flight);
		tracer_stop(flight->tracer);
		monitor_read_now(&flight->monitor);
		reap_saver(flight, 0);
		start_save(flight);
	}
	tracer_stop(flight->tracer);
	reap_saver(flight, 0);
}

/* Better to learn now than in a week that nothing can be saved. */
static void check_folder(const struct flight *flight)
{
	const char *folder = flight->options->output;
	struct spool spool;

	if (mkdir(folder, 0700) && errno != EEXIST)
		die("cannot create %s: %s", folder, strerror(errno));
	if (!spool_open(&spool, flight->tracer, folder, NULL, flight->options->file_version))
		exit(EXIT_BAD_INPUT);
	if (!spool_has_room(&spool, flight->options->flight.ring_bytes))
		warning("%s has too little room to save a full ring", folder);
	spool_close(&spool);
}

int record_flight(const struct record_options *options)
{
	struct flight flight = { .options = options };
	const struct source_info *info;
	struct workload workload;
	s64 start_ns = live_now();
	char *drivers;

	require_tracefs();
	process_prepare();
	flight.tracer = tracer_start(&options->tracer);
	check_folder(&flight);
	ring_init(&flight.ring, &flight.tracer->pages->layout, flight.tracer->pages->cpu_count,
		  options->flight.ring_bytes);
	monitor_open(&flight.monitor, flight.tracer, (struct page_tap){ ring_add, &flight.ring });
	trigger_init(&flight.trigger, &options->conditions, options->tracer.peer);
	session_observe(flight.monitor.session, &flight.trigger.observer);
	checkpoint(&flight, start_ns);

	drivers = tracer_drivers(flight.tracer);
	warning("armed on %s, with a ring of %s", drivers,
		format_bytes(options->flight.ring_bytes).text);
	free(drivers);
	workload_start(&workload, options->command, options->duration_ns, NULL);
	watch(&flight, &workload);
	wind_down(&flight);

	info = &flight.monitor.source->info;
	warning("watched %llu events, with %llu gap%s; triggered %u time%s", info->events,
		info->lost_gaps, plural(info->lost_gaps), flight.saves, plural(flight.saves));
	monitor_close(&flight.monitor);
	trigger_release(&flight.trigger);
	ring_release(&flight.ring);
	tracer_close(flight.tracer);
	workload_finish(&workload);
	return workload.status ?: flight.failed ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
