// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/hash.h"
#include "record/host/facts.h"
#include "record/host/owners.h"
#include "record/host/sampler.h"
#include "record/tracefs/choice.h"
#include "record/tracefs/signalling.h"
#include "record/tracefs/tracer.h"

#define REFRESH_EVERY	NSEC_PER_SEC
/* Before Linux 5.11, a module sends its uevent before it has started. */
#define MODULE_START_NS	(5 * NSEC_PER_SEC)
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

static void write_marker(struct fact_sink *sink, const char *line)
{
	const struct tracer *tracer = container_of(sink, struct tracer, marker);

	write_text(line, "%s/trace_marker", tracer->instance.path);
}

/* NULL if its id is that of another event in this trace. */
static struct traced_event *remember_event(struct tracer *tracer, const char *system,
					   const char *name, const char *format)
{
	const char *id_line = format ? strstr(format, "\nID: ") : NULL;
	struct traced_event *event;
	int id;

	if (!id_line)
		return NULL;
	id = strtol(id_line + strlen("\nID: "), NULL, 10);
	LL_SEARCH_SCALAR(tracer->events, event, id, id);
	if (event) {
		/* While a module loads, the kernel still rewrites the enums in its print formats. */
		const char *print = strstr(format, "\nprint fmt:") ?: strchr(format, '\0');

		if (strncmp(event->format, format, print - format + 1) != 0) {
			tracer->ids_clash = true;
			return NULL;
		}
		free(event->format);
		event->format = xstrdup(format);
		return event;
	}
	event = xzalloc(sizeof(*event));
	event->system = xstrdup(system);
	event->name = xstrdup(name);
	event->format = xstrdup(format);
	event->id = id;
	LL_APPEND(tracer->events, event);
	return event;
}

/* For an event that no driver lists. NULL if the kernel lacks it. */
static struct traced_event *remember_by_name(struct tracer *tracer, const char *system,
					     const char *name)
{
	char *format = read_text("%s/%s/%s/format", tracer->events_path, system, name);
	struct traced_event *event = remember_event(tracer, system, name, format);

	free(format);
	return event;
}

static void enable_event(struct tracer *tracer, struct traced_event *event, const char *filter)
{
	const char *events = tracer->events_path, *system = event->system, *name = event->name;

	if ((filter || event->filtered) &&
	    !write_text(filter ?: "0", "%s/%s/%s/filter", events, system, name))
		warning("%s:%s is not filtered: %s", system, name, strerror(errno));
	event->filtered = filter;
	if (!write_text("1", "%s/%s/%s/enable", events, system, name))
		warning("cannot enable %s:%s: %s", system, name, strerror(errno));
}

static void take_chosen(void *tracer, const struct event_choice *choice, const char *filter)
{
	struct traced_event *event = remember_event(tracer, choice->system, choice->name,
						    choice->format);

	if (!event)
		return;
	enable_event(tracer, event, filter);
	event->choice = ((struct tracer *)tracer)->choices;
}

/* A probe is not worth ending the run for. */
static bool accept_probe(void *context, const char *name, const char *format)
{
	struct tracer *tracer = context;
	bool clashed = tracer->ids_clash;
	bool accepted = remember_event(tracer, PROBE_SYSTEM, name, format);

	tracer->ids_clash = clashed;
	return accepted;
}

static u64 modules_fingerprint(const struct tracer *tracer)
{
	return choice_fingerprint(tracer->events_path) + probes_fingerprint();
}

/* How many the kernel has sent since it booted, or UNKNOWN. */
static s64 count_uevents(void)
{
	char *text = read_line("/sys/kernel/uevent_seqnum");
	s64 count = text ? strtoll(text, NULL, 10) : UNKNOWN;

	free(text);
	return count;
}

/*
 * For a fingerprint, the kernel goes through all its events once for each system. So one is
 * taken only after a uevent, which every module sends when it comes and when it goes.
 */
static bool modules_have_changed(struct tracer *tracer, s64 now)
{
	s64 uevents = count_uevents();

	if (!known(uevents) || uevents != tracer->uevents)
		tracer->watch_modules_until_ns = now + MODULE_START_NS;
	tracer->uevents = uevents;
	return now < tracer->watch_modules_until_ns &&
	       modules_fingerprint(tracer) != tracer->fingerprint;
}

static void enable_events(struct tracer *tracer)
{
	struct event_choice choice = {
		.events = tracer->events_path,
		.full = tracer->options.full,
		.any_consumer = tracer->options.completions,
		.peer = tracer->options.peer,
	};
	u64 before;

	lock_setup(tracer->instance.tracefs);
	/* A module that loads meanwhile must not pass for one that was seen to. */
	do {
		before = modules_fingerprint(tracer);
		tracer->choices++;
		choose_events(choice, tracer->options.left_out, take_chosen, tracer);
		if (!tracer->options.no_probes)
			probes_update(&tracer->probes, tracer->options.left_out);
		tracer->fingerprint = modules_fingerprint(tracer);
	} while (tracer->fingerprint != before);
	unlock_setup();
}

/* These two events name the processes that are too brief to be found in /proc. */
static void follow_processes(struct tracer *tracer)
{
	struct traced_event *rename = remember_by_name(tracer, "task", "task_rename");
	struct traced_event *birth = remember_by_name(tracer, "task", "task_newtask");

	lock_setup(tracer->instance.tracefs);
	if (rename && birth) {
		if (!tracer->options.full)
			instance_forgo_names(&tracer->instance);
		process_names_follow_renames(tracer->pages->names, rename->format);
		enable_event(tracer, rename, NULL);
		enable_event(tracer, birth, NULL);
	}
	unlock_setup();
}

static void open_pages(struct tracer *tracer)
{
	const struct traced_event *print = remember_by_name(tracer, "ftrace", "print");
	struct live_pages *pages = live_pages_open(tracer->instance.path);

	tracer->pages = pages;
	if (print)
		pages->notes = page_notes_new(&pages->layout, pages->cpu_count, print->format);
	tracer->owners = owners_new(pages, tracer->options.full);
	if (pages->names)
		follow_processes(tracer);
}

char *tracer_drivers(const struct tracer *tracer)
{
	static const char *const builds[] = {
		[BUILD_UNTRACED] = "without tracepoints",
		[BUILD_STOCK] = "stock",
		[BUILD_INSTRUMENTED] = "instrumented",
	};
	char *text = NULL;

	for_each_driver(driver) {
		enum driver_build build = driver_build(tracer->events_path, driver);

		if (build != BUILD_ABSENT)
			list_append(&text, ", ", "%s (%s)", driver->name, builds[build]);
	}
	return text ?: xstrdup("no driver yet");
}

static void require_driver(const struct tracer *tracer)
{
	char *commands = NULL;

	for_each_driver(driver)
		if (driver_build(tracer->events_path, driver) != BUILD_ABSENT)
			return;
	for_each_driver(driver)
		list_append(&commands, ", ", "\"modprobe %s\" (%s)", driver->module, driver->name);
	die("no driver that can be traced is loaded; run one of %s", commands);
}

static bool survey_host(const struct tracer *tracer, bool first)
{
	bool changed = false;

	for_each_recording(recording)
		changed |= recording->survey && recording->survey(tracer->options.peer, first);
	return changed;
}

static bool claim_signalling(const struct tracer *tracer)
{
	bool supported;

	lock_setup(tracer->instance.tracefs);
	supported = signalling_claim();
	unlock_setup();
	return supported;
}

struct tracer *tracer_start(const struct tracer_options *options)
{
	const char *tracefs = require_tracefs();
	struct tracer *tracer = xzalloc(sizeof(*tracer));

	lock_setup(tracefs);
	instances_clear_stale(tracefs);
	probes_clear_stale(tracefs);
	signalling_release();
	instance_create(&tracer->instance, tracefs);
	unlock_setup();

	tracer->options = *options;
	tracer->marker.write = write_marker;
	tracer->events_path = xasprintf("%s/events", tracer->instance.path);
	tracer->probes = (struct probes){
		&tracer->instance, options->peer, options->completions, accept_probe, tracer
	};
	active = tracer;
	active_pid = getpid();
	atexit(close_at_exit);

	if (!options->wait_for_drivers && !options->completions)
		require_driver(tracer);
	if (options->signal_fastreg && !claim_signalling(tracer))
		warning("--signal-fastreg has no effect on stock modules; it needs those of "
			"\"make modules\"");

	instance_configure(&tracer->instance, options->buffer_bytes);
	open_pages(tracer);
	survey_host(tracer, true);
	tracer->uevents = count_uevents();
	enable_events(tracer);
	tracer->refreshed_ns = live_now();
	if (!instance_set_tracing(&tracer->instance, true))
		die("cannot start tracing in %s: %s", tracer->instance.path, strerror(errno));
	tracer->sampler = sampler_start(&tracer->marker, options->sample_every_ns);
	return tracer;
}

bool tracer_refresh(struct tracer *tracer)
{
	s64 now = live_now();

	if (now - tracer->refreshed_ns < REFRESH_EVERY)
		return true;
	tracer->refreshed_ns = now;
	if (!survey_host(tracer, false) && !modules_have_changed(tracer, now))
		return true;

	enable_events(tracer);
	if (tracer->ids_clash)
		return false;
	if (tracer->options.signal_fastreg)
		claim_signalling(tracer);
	facts_write(tracer);
	return true;
}

void tracer_leave_out(struct tracer *tracer, u64 protocols)
{
	struct traced_event *event;

	tracer->options.left_out = protocols;
	enable_events(tracer);
	LL_FOREACH(tracer->events, event) {
		if (!event->choice || event->choice == tracer->choices)
			continue;
		write_text("0", "%s/%s/%s/enable", tracer->events_path, event->system, event->name);
		event->choice = 0;
	}
	tracer->fingerprint = modules_fingerprint(tracer);
}

s64 tracer_rest(const struct tracer *tracer, u64 pages, s64 elapsed_ns)
{
	double to_fill = (double)elapsed_ns * tracer->pages->pages_per_cpu / max64(pages, 1);

	/* A quarter leaves room for a burst. */
	return to_fill / 4 < REST_LONGEST ? max64(to_fill / 4, REST_SHORTEST) : REST_LONGEST;
}

/* Instrumented drivers name a connection once, so a late start needs their replay. */
static void replay(const struct traced_driver *driver, char **lacks)
{
	const char *remedy = "";
	int error;

	if (write_text("1", DEBUGFS "/%s/emit_state", driver->debugfs))
		return;
	error = errno;
	if (error == ENOENT)
		remedy = "; run: mount -t debugfs none " DEBUGFS;
	else if (error == EPERM)
		remedy = "; a kernel in lockdown, as with Secure Boot, refuses it";
	list_append(lacks, ". ",
		    "%s connections that were open already lack detail: cannot write "
		    DEBUGFS "/%s/emit_state: %s%s", driver->name, driver->debugfs, strerror(error),
		    remedy);
}

void tracer_replay_connections(struct tracer *tracer)
{
	const char *replayed = "";
	char *lacks = NULL;

	for_each_driver(driver) {
		enum driver_build build = driver_build(tracer->events_path, driver);

		if (build == BUILD_UNTRACED)
			list_append(&lacks, ". ", "%s has no tracepoints here, which hides %s",
				    driver->module, driver->untraced_lacks);
		/* A client and a server may share the file. */
		if (build == BUILD_INSTRUMENTED && strcmp(driver->debugfs, replayed) != 0) {
			replay(driver, &lacks);
			replayed = driver->debugfs;
		}
	}
	probes_explain(&tracer->probes, &lacks);
	if (!tracer->pages->names)
		list_append(&lacks, ". ", "in a PID namespace, users and jobs cannot be seen");
	if (lacks && strcmp(lacks, tracer->lacks ?: "") != 0)
		warning("%s", lacks);
	free(tracer->lacks);
	tracer->lacks = lacks;
}

static void stop_sampler(struct tracer *tracer)
{
	if (tracer->sampler)
		sampler_stop(tracer->sampler);
	tracer->sampler = NULL;
}

void tracer_stop(struct tracer *tracer)
{
	instance_set_tracing(&tracer->instance, false);
	stop_sampler(tracer);
}

void tracer_close(struct tracer *tracer)
{
	active = NULL;
	stop_sampler(tracer);
	if (tracer->ids_clash)
		warning("this run ended early: a module was replaced, and its events changed their "
			"numbers");
	if (tracer->owners)
		owners_free(tracer->owners);
	if (tracer->pages)
		live_pages_close(tracer->pages);
	lock_setup(tracer->instance.tracefs);
	signalling_release();
	instance_remove(&tracer->instance);
	probes_clear_stale(tracer->instance.tracefs);
	unlock_setup();
	probes_free(&tracer->probes);

	while (tracer->events) {
		struct traced_event *event = tracer->events;

		tracer->events = event->next;
		free(event->system);
		free(event->name);
		free(event->format);
		free(event);
	}
	free(tracer->lacks);
	free(tracer->events_path);
	free(tracer);
}
