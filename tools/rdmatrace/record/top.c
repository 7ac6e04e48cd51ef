// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "output/atomic_file.h"
#include "protocol/protocol.h"
#include "record/facts.h"
#include "record/monitor.h"
#include "record/process.h"
#include "record/top.h"

struct top {
	const struct top_options *options;
	struct monitor monitor;
	struct recent recent;
	struct top_view view;
	struct top_screen *screen;
	char *drivers;
	unsigned int updates;
	bool failed;
};

static void start_counting(struct top *top)
{
	struct filter filter = { .peer.host = top->options->tracer.peer };

	recent_start(&top->recent, top->monitor.session, &filter, &top->options->thresholds,
		     top->monitor.now_ns);
}

static void note_drivers(struct top *top)
{
	free(top->drivers);
	top->drivers = tracer_drivers(top->monitor.tracer);
	top->view.drivers = top->drivers;
}

static bool write_metrics(struct top *top)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, top->options->metrics);

	if (!error) {
		top_write_metrics(file.stream, &top->recent);
		error = atomic_file_commit(&file);
	}
	if (error && !top->failed)
		warning("cannot write %s: %s", top->options->metrics, strerror(-error));
	return !error;
}

static void close_window(struct top *top)
{
	monitor_each_pending(&top->monitor, &top->recent.observer);
	recent_close_window(&top->recent, top->monitor.now_ns);
	/* A disk that is full now may not be later, and the old file stays meanwhile. */
	top->failed = top->options->metrics && !write_metrics(top);
}

/* False if that was the last. */
static bool update(struct top *top)
{
	close_window(top);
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
		recent_stop(&top->recent);
		monitor_renew(&top->monitor);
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
		wakeup = signals_wait(min64(monitor->rest_ns, left), top->screen ? STDIN_FILENO : -1);
		if (wakeup.stop || (top->screen && !top_screen_poll(top->screen)))
			break;
		if (!monitor_read(monitor)) {
			top->failed = true;
			return;
		}
	}
	/* So that the file's last counts are complete. */
	monitor_read_now(monitor);
	close_window(top);
}

int top_run(const struct top_options *options)
{
	struct top top = { .options = options, .view = { .sort = options->sort } };
	struct tracer *tracer;

	require_tracefs();
	process_prepare();
	tracer = tracer_start(&options->tracer);
	monitor_open(&top.monitor, tracer, (struct page_tap){});
	facts_write(tracer);
	start_counting(&top);
	top.view.recent = &top.recent;
	note_drivers(&top);
	if (options->metrics && !write_metrics(&top))
		exit(EXIT_BAD_INPUT);
	if (options->screen)
		top.screen = top_screen_open(&top.view);

	watch(&top);

	if (top.screen)
		top_screen_close(top.screen);
	recent_stop(&top.recent);
	monitor_close(&top.monitor);
	tracer_close(tracer);
	free(top.drivers);
	return top.failed ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
