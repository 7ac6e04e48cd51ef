// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/hash.h"
#include "protocol/session.h"
#include "record/choice.h"
#include "record/facts.h"
#include "record/files.h"
#include "record/signalling.h"
#include "record/tracer.h"

#define REFRESH_EVERY	NSEC_PER_SEC
#define REST_SHORTEST	NSEC_PER_MSEC
#define REST_LONGEST	(100 * NSEC_PER_MSEC)
#define DEBUGFS		"/sys/kernel/debug"

static struct tracer *active;
static pid_t active_pid;

static void close_at_exit(void)
{
	if (active && active_pid == getpid())
		tracer_close(active);
}

/* NULL if the event has just gone, or its id is that of another in this trace. */
static struct traced_event *remember_event(struct tracer *tracer, const char *system,
					   const char *name)
{
	char *format = read_text("%s/%s/%s/format", tracer->events_path, system, name);
	const char *id_line = format ? strstr(format, "\nID: ") : NULL;
	struct traced_event *event;
	int id;

	if (!id_line) {
		free(format);
		return NULL;
	}
	id = strtol(id_line + strlen("\nID: "), NULL, 10);
	LL_SEARCH_SCALAR(tracer->events, event, id, id);
	if (event) {
		bool same = !strcmp(event->format, format);

		free(format);
		tracer->ids_clash |= !same;
		return same ? event : NULL;
	}
	event = xzalloc(sizeof(*event));
	event->system = xstrdup(system);
	event->name = xstrdup(name);
	event->format = format;
	event->id = id;
	LL_APPEND(tracer->events, event);
	return event;
}

static void enable_event(void *context, const char *system, const char *name)
{
	struct tracer *tracer = context;
	struct traced_event *event = remember_event(tracer, system, name);
	const char *events = tracer->events_path;
	char *filter;

	if (!event)
		return;
	filter = kernel_filter_for(&tracer->filter, system, name, event->format);
	if ((filter || event->filtered) &&
	    !write_text(filter ?: "0", "%s/%s/%s/filter", events, system, name))
		warning("%s:%s is not filtered: %s", system, name, strerror(errno));
	event->filtered = filter;
	free(filter);
	if (!write_text("1", "%s/%s/%s/enable", events, system, name))
		warning("cannot enable %s:%s: %s", system, name, strerror(errno));
}

static void enable_events(struct tracer *tracer)
{
	u64 before;

	lock_setup(tracer->instance.tracefs);
	/* A module that loads meanwhile must not pass for one that was seen to. */
	do {
		before = choice_fingerprint(tracer->events_path);
		choose_events(tracer->events_path, session_event_table(), tracer->options.full,
			      enable_event, tracer);
		tracer->fingerprint = choice_fingerprint(tracer->events_path);
	} while (tracer->fingerprint != before);
	unlock_setup();
}

static void name_processes_cheaply(struct tracer *tracer)
{
	const struct traced_event *rename = remember_event(tracer, "task", "task_rename");

	lock_setup(tracer->instance.tracefs);
	if (rename) {
		instance_forgo_names(&tracer->instance);
		process_names_follow_renames(tracer->pages->names, rename->format);
		enable_event(tracer, rename->system, rename->name);
	}
	unlock_setup();
}

char *tracer_drivers(const struct tracer *tracer)
{
	char *text = NULL;

	for (enum driver driver = 0; driver < DRIVER_COUNT; driver++) {
		enum driver_build build = driver_build(tracer->events_path, driver);
		char *longer;

		if (build == BUILD_ABSENT)
			continue;
		longer = xasprintf("%s%s%s (%s)", text ?: "", text ? ", " : "", driver_name(driver),
				   build == BUILD_STOCK ? "stock" : "instrumented");
		free(text);
		text = longer;
	}
	return text ?: xstrdup("no driver yet");
}

static bool any_driver(const struct tracer *tracer)
{
	for (enum driver driver = 0; driver < DRIVER_COUNT; driver++)
		if (driver_build(tracer->events_path, driver) != BUILD_ABSENT)
			return true;
	return false;
}

static bool claim_signalling(const struct tracer *tracer)
{
	bool supported;

	lock_setup(tracer->instance.tracefs);
	supported = signalling_claim();
	unlock_setup();
	return supported;
}

/* Instrumented drivers name a connection once, so a late start needs their replay. */
static void check_debugfs(const struct tracer *tracer)
{
	for (enum driver driver = 0; driver < DRIVER_COUNT; driver++) {
		if (driver_build(tracer->events_path, driver) == BUILD_INSTRUMENTED &&
		    !path_exists(DEBUGFS "/%s", driver == DRIVER_NFS ? "rpcrdma" : "rtrs")) {
			warning("open connections will lack detail; for that, run: "
				"mount -t debugfs none " DEBUGFS);
			return;
		}
	}
}

struct tracer *tracer_start(const struct tracer_options *options)
{
	const char *tracefs = require_tracefs();
	struct tracer *tracer = xzalloc(sizeof(*tracer));

	lock_setup(tracefs);
	instances_clear_stale(tracefs);
	signalling_release();
	instance_create(&tracer->instance, tracefs);
	unlock_setup();

	tracer->options = *options;
	tracer->events_path = xasprintf("%s/events", tracer->instance.path);
	active = tracer;
	active_pid = getpid();
	atexit(close_at_exit);

	if (!any_driver(tracer) && !options->wait_for_drivers)
		die("neither NFS over RDMA nor RNBD is loaded; run \"modprobe rpcrdma\", or "
		    "modprobe rnbd-client or rnbd-server");
	if (options->signal_fastreg && !claim_signalling(tracer))
		warning("--signal-fastreg has no effect on stock modules; it needs those of "
			"\"make modules\"");
	check_debugfs(tracer);

	instance_configure(&tracer->instance, options->buffer_bytes);
	tracer->pages = live_pages_open(tracer->instance.handle);
	kernel_filter_init(&tracer->filter, options->peer, options->full);
	if (!options->full && tracer->pages->names)
		name_processes_cheaply(tracer);
	remember_event(tracer, "ftrace", "print");
	enable_events(tracer);
	tracer->refreshed_ns = live_now();
	if (tracefs_trace_on(tracer->instance.handle))
		die("cannot start tracing in %s: %s", tracer->instance.path, strerror(errno));
	return tracer;
}

bool tracer_refresh(struct tracer *tracer)
{
	s64 now = live_now();

	if (now - tracer->refreshed_ns < REFRESH_EVERY)
		return true;
	tracer->refreshed_ns = now;
	if (!kernel_filter_update(&tracer->filter) &&
	    choice_fingerprint(tracer->events_path) == tracer->fingerprint)
		return true;

	enable_events(tracer);
	if (tracer->ids_clash)
		return false;
	if (tracer->options.signal_fastreg)
		claim_signalling(tracer);
	facts_write(tracer);
	return true;
}

s64 tracer_rest(const struct tracer *tracer, u64 pages, s64 elapsed_ns)
{
	double to_fill = (double)elapsed_ns * tracer->pages->pages_per_cpu / max64(pages, 1);

	/* A quarter leaves room for a burst. */
	return to_fill / 4 < REST_LONGEST ? max64(to_fill / 4, REST_SHORTEST) : REST_LONGEST;
}

void tracer_replay_connections(struct tracer *tracer)
{
	write_text("1", DEBUGFS "/rpcrdma/emit_state");
	write_text("1", DEBUGFS "/rtrs/emit_state");
}

void tracer_stop(struct tracer *tracer)
{
	tracefs_trace_off(tracer->instance.handle);
}

void tracer_close(struct tracer *tracer)
{
	active = NULL;
	if (tracer->ids_clash)
		warning("this run ended early: a module was replaced, and its events changed their "
			"numbers");
	if (tracer->pages)
		live_pages_close(tracer->pages);
	lock_setup(tracer->instance.tracefs);
	signalling_release();
	instance_remove(&tracer->instance);
	unlock_setup();

	while (tracer->events) {
		struct traced_event *event = tracer->events;

		tracer->events = event->next;
		free(event->system);
		free(event->name);
		free(event->format);
		free(event);
	}
	free(tracer->events_path);
	free(tracer);
}
