// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "live/recorder.h"
#include "live/top.h"
#include "output/atomic_file.h"
#include "protocol/protocol.h"
#include "record/host/facts.h"
#include "record/process.h"
#include "record/tracefs/monitor.h"

#define RENEWAL_SHOWN_NS	(600 * NSEC_PER_SEC)
/* The diagnosis gives a time only to a counter that rose within two seconds. */
#define SAMPLES_RAREST_NS	(1500 * NSEC_PER_MSEC)

struct top {
	const struct top_options *options;
	struct monitor monitor;
	struct agents *agents;
	struct recorder recorder;
	struct recent recent;
	struct recent_who who;
	struct places places;
	struct top_view view;
	struct top_screen *screen;
	char *drivers, *lacks;
	/* Those that were there at the start, and have not moved since. */
	struct backlogs stuck;
	s64 started_ns;
	s64 renewed_ns;			/* when the session last started over, or 0 */
	unsigned int updates;
	bool failed;
};

static void start_counting(struct top *top)
{
	struct filter filter = { .peer.host = top->options->tracer.peer };

	recent_who_start(&top->who, top->monitor.session, &top->recent.total.filter);
	top->who.places = top->options->metrics ? &top->places : NULL;
	recent_start(&top->recent, top->monitor.session, &filter, &top->options->thresholds,
		     top->monitor.now_ns);
	agents_start(top->agents, &top->monitor);
}

static void note_drivers(struct top *top)
{
	const struct tracer *tracer = top->monitor.tracer;

	free(top->drivers);
	top->drivers = tracer_drivers(tracer);
	top->view.drivers = top->drivers;
	free(top->lacks);
	top->lacks = tracer->lacks ? xstrdup(tracer->lacks) : NULL;
	if (top->renewed_ns && top->monitor.now_ns - top->renewed_ns < RENEWAL_SHOWN_NS)
		list_append(&top->lacks, ". ", MONITOR_RENEWED);
	top->view.lacks = top->lacks;
}

static bool write_metrics(struct top *top)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, top->options->metrics);

	if (!error) {
		top_write_metrics(file.stream, &top->view);
		error = atomic_file_commit(&file);
	}
	if (error && !top->failed)
		warning("cannot write %s: %s", top->options->metrics, strerror(-error));
	return !error;
}

/* A disk is not tied to a connection, and a connection's server may be unknown. */
static bool may_have_moved(const struct top *top, const struct backlog *backlog)
{
	for_each_group(each, top->recent.window.connections) {
		const struct connection *connection = each->key.connection;

		if (each->tally.completed &&
		    (!connection ||
		     (connection->protocol == backlog->protocol &&
		      (protocol_info(backlog->protocol)->serves_disks ||
		       !strcmp(connection->server.host ?: backlog->name, backlog->name)))))
			return true;
	}
	return false;
}

static bool still_stuck(const struct top *top, const struct backlog *old, struct backlogs now)
{
	const char *peer = top->options->tracer.peer;

	if (peer && strcmp(peer, old->name) != 0)
		return false;
	for (unsigned int i = 0; i < now.count; i++)
		if (!strcmp(now.items[i].name, old->name))
			return now.items[i].requests >= old->requests && !may_have_moved(top, old);
	return false;
}

/* They have waited at least since the start. */
static void place_stuck(struct top *top, const struct backlog *stuck)
{
	struct place place = { intern_string(stuck->name), PLACE_PEER, stuck->protocol, SIDE_CLIENT };

	/* BPF's walk has shown them one by one. */
	if (agents_covered(top->agents) & BIT(stuck->protocol))
		return;
	if (protocol_info(stuck->protocol)->serves_disks)
		place.kind = PLACE_DISK;
	places_add(&top->places, place, &(struct place_sums){
		.pending = stuck->requests,
		.oldest_pending_ns = top->monitor.now_ns - top->started_ns,
	});
}

static void follow_stuck(struct top *top)
{
	struct backlogs now = top->stuck.count ? backlogs_read() : (struct backlogs){};
	struct backlog *stuck = top->stuck.items;
	unsigned int kept = 0;
	u64 most = 0;

	top->view.unseen = 0;
	for (unsigned int i = 0; i < top->stuck.count; i++)
		if (still_stuck(top, &stuck[i], now))
			stuck[kept++] = stuck[i];
	top->stuck.count = kept;
	free(now.items);
	for (unsigned int i = 0; i < kept; i++) {
		const struct backlog *each = &stuck[i];

		place_stuck(top, each);
		top->view.unseen += each->requests;
		if (each->requests > most) {
			most = each->requests;
			top->view.unseen_where = each->name;
		}
	}
}

static void close_window(struct top *top)
{
	agents_update(top->agents);
	top->view.sources = agents_describe(top->agents);
	monitor_each_pending(&top->monitor, &top->recent.observer);
	monitor_each_pending(&top->monitor, &top->who.observer);
	recent_who_close_window(&top->who);
	recent_close_window(&top->recent, top->monitor.now_ns);
	follow_stuck(top);
	places_close_window(&top->places, top->monitor.now_ns);
	/* A disk that is full now may not be later, and the old file stays meanwhile. */
	top->failed = top->options->metrics && !write_metrics(top);
}

/* False if that was the last. */
static bool update(struct top *top)
{
	close_window(top);
	recorder_consider(&top->recorder, &top->recent);
	note_drivers(top);
	/* The wall clock can be set, as it is early in a boot. */
	session_edit_host(top->monitor.session, 0)->wall_offset_ns = live_wall_offset();
	if (top->screen)
		top_screen_update(top->screen);
	if (top->options->batch) {
		if (top->updates)
			putchar('\n');
		top_write_text(stdout, &top->view);
		if (fflush(stdout))
			return false;
	}
	if (monitor_is_cluttered(&top->monitor)) {
		agents_stop(top->agents);
		recent_stop(&top->recent);
		recent_who_stop(&top->who);
		monitor_renew(&top->monitor);
		top->renewed_ns = top->monitor.now_ns;
		start_counting(top);
	}
	return ++top->updates != top->options->count;
}

static void watch(struct top *top)
{
	struct monitor *monitor = &top->monitor;

	for (;;) {
		s64 left = top->recent.end_ns + top->options->interval_ns - monitor->now_ns;
		struct wakeup wakeup;

		if (left <= 0) {
			if (!update(top))
				return;
			continue;
		}
		wakeup = signals_wait(min64(monitor->rest_ns, left),
				      top->screen ? STDIN_FILENO : -1);
		if (wakeup.stop || (top->screen && !top_screen_poll(top->screen)))
			break;
		if (!monitor_read(monitor)) {
			top->failed = true;
			return;
		}
		recorder_poll(&top->recorder, monitor->now_ns);
		agents_poll(top->agents);
		/* That may have freed a reason, which a key would show. */
		top->view.sources = agents_describe(top->agents);
	}
	/* So that the file's last counts are complete. */
	monitor_read_now(monitor);
	close_window(top);
}

int top_run(const struct top_options *options)
{
	struct top top = { .options = options, .view = { .sort = options->sort } };
	const struct thresholds *limits = &options->thresholds;
	struct tracer_options tracing = options->tracer;
	struct tracer *tracer;

	require_tracefs();
	top.recorder = (struct recorder){ options->record, options->record_ns, options->screen };
	recorder_prepare(&top.recorder);
	process_prepare();
	top.agents = agents_open(options->source,
				   min64(limits->slow_server_ns, limits->slow_network_ns));
	tracing.left_out = agents_covered(top.agents);
	tracing.sample_every_ns = min64(options->interval_ns / 4, SAMPLES_RAREST_NS);
	tracer = tracer_start(&tracing);
	monitor_open(&top.monitor, tracer, (struct page_tap){});
	facts_write(tracer);
	start_counting(&top);
	top.stuck = backlogs_read();
	top.started_ns = top.monitor.now_ns;
	top.view.places = &top.places;
	top.view.recent = &top.recent;
	top.view.sources = agents_describe(top.agents);
	top.view.who = &top.who;
	note_drivers(&top);
	if (options->metrics && !write_metrics(&top))
		exit(EXIT_BAD_INPUT);
	if (options->screen)
		top.screen = top_screen_open(&top.view);

	watch(&top);

	if (top.screen)
		top_screen_close(top.screen);
	recorder_finish(&top.recorder);
	agents_stop(top.agents);
	agents_close(top.agents);
	recent_stop(&top.recent);
	recent_who_stop(&top.who);
	places_clear(&top.places);
	monitor_close(&top.monitor);
	tracer_close(tracer);
	free(top.stuck.items);
	free(top.lacks);
	free(top.drivers);
	return top.failed ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
