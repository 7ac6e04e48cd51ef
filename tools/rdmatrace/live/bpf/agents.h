/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides, for each protocol, whether top has it from BPF or from tracefs, and changes over.
 *
 * tracefs has whatever BPF does not. It always runs, for the facts about the host, so a
 * protocol whose agent is not loaded is traced, and never unwatched. An agent pins the modules
 * that it hooks. So it is loaded only while its protocol is in use, and lets go soon after.
 */
#ifndef RDMATRACE_LIVE_BPF_AGENTS_H
#define RDMATRACE_LIVE_BPF_AGENTS_H

#include "output/top.h"
#include "record/tracefs/monitor.h"

enum source_choice {
	SOURCE_AUTO,
	SOURCE_BPF,			/* a failure to load ends the run */
	SOURCE_TRACEFS,
};

struct agents;

/*
 * Loads the agents that can be loaded now. A request gets a record of its own from @slow_ns on.
 * Start the tracer next, without the protocols of agents_covered(), and then agents_start().
 */
struct agents *agents_open(enum source_choice choice, s64 slow_ns);
void agents_close(struct agents *agents);
/* A bit for each protocol that BPF has. */
u64 agents_covered(const struct agents *agents);

/* Stop before the session is closed or rewound. */
void agents_start(struct agents *agents, struct monitor *monitor);
void agents_stop(struct agents *agents);

/* Collects, and follows the modules, if it is time. Cheap enough for every turn of a loop. */
void agents_poll(struct agents *agents);
/* For the end of a window: collects up to now, and finds the requests in flight. */
void agents_update(struct agents *agents);

/* Valid until the next call of any of these. */
const struct top_sources *agents_describe(struct agents *agents);

#endif
