/* SPDX-License-Identifier: GPL-2.0 */
/* Traces the running kernel for record and top. A process has one at most. */
#ifndef RDMATRACE_RECORD_TRACEFS_TRACER_H
#define RDMATRACE_RECORD_TRACEFS_TRACER_H

#include "input/live_pages.h"
#include "model/recording.h"
#include "record/tracefs/probes.h"

struct tracer_options {
	bool full;			/* the profile */
	const char *peer;		/* a numeric address, or NULL */
	bool signal_fastreg;
	bool no_probes;
	bool completions;		/* probe those of every consumer */
	s64 buffer_bytes;		/* for each CPU; 0 for the default */
	s64 sample_every_ns;		/* of ports and names; 0 for twice a second */
	bool wait_for_drivers;		/* start even though none is loaded */
	u64 left_out;			/* a bit for each protocol that is watched otherwise */
};

/* The format of an event that is, or was, enabled. Its module may have gone. */
struct traced_event {
	struct traced_event *next;	/* in the order of first enabling */
	char *system, *name;
	char *format;
	int id;
	bool filtered;
	u64 choice;			/* the last that took it; 0 if it is no driver's, or off */
};

struct tracer {
	struct tracer_options options;
	struct instance instance;
	char *events_path;
	struct live_pages *pages;
	struct traced_event *events;
	struct probes probes;
	struct fact_sink marker;	/* writes into the trace */
	struct sampler *sampler;
	struct owners *owners;
	char *lacks;			/* what the trace cannot show on this host, or NULL */
	u64 fingerprint;
	s64 uevents, watch_modules_until_ns;
	u64 choices;			/* how often the events have been chosen */
	s64 refreshed_ns;
	bool ids_clash;
};

/* Dies, saying what is missing, if it cannot. Whatever calls exit() cleans up. */
struct tracer *tracer_start(const struct tracer_options *options);
void tracer_stop(struct tracer *tracer);
/* Puts the host back as it was. */
void tracer_close(struct tracer *tracer);

/*
 * Follows modules that come and go; cheap enough for every turn of a loop.
 * False if the run must end because one trace cannot hold both the old events
 * and the new; tracer_close() says so.
 */
bool tracer_refresh(struct tracer *tracer);
/* Changes options.left_out, and turns events on and off to match. */
void tracer_leave_out(struct tracer *tracer, u64 protocols);

/*
 * How long a reader may sleep, given that its busiest CPU filled @pages in
 * @elapsed_ns. Readers poll by time, since wake-ups would cost the traced path.
 */
s64 tracer_rest(const struct tracer *tracer, u64 pages, s64 elapsed_ns);

/*
 * Has instrumented drivers trace the state of their live connections. Also renews
 * @tracer->lacks, with a warning if it has changed.
 */
void tracer_replay_connections(struct tracer *tracer);

/* "NFS (stock), RNBD client (instrumented)", for the caller to free. */
char *tracer_drivers(const struct tracer *tracer);

#endif
