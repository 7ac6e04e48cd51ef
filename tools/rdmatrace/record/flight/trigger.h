/* SPDX-License-Identifier: GPL-2.0 */
/* Watches a session for the faults that make the flight recorder save. */
#ifndef RDMATRACE_RECORD_FLIGHT_TRIGGER_H
#define RDMATRACE_RECORD_FLIGHT_TRIGGER_H

#include "lib/table.h"
#include "protocol/session.h"

struct trigger_conditions {
	bool disconnect;
	bool error;
	s64 latency_ns;			/* 0 for none */
	s64 holdoff_ns;			/* the calm that each needs before it fires again */
};

/* Adds a list such as "disconnect,latency=50ms". False if it is not one. */
bool trigger_parse(struct trigger_conditions *conditions, const char *text);

enum condition {
	CONDITION_DISCONNECT,
	CONDITION_ERROR,
	CONDITION_LATENCY,
	CONDITION_COUNT
};

struct trigger {
	/* Give it the pending requests too: one that never returns is slow. */
	struct observer observer;
	struct trigger_conditions conditions;
	const char *peer;		/* or NULL for any */
	s64 armed_ns;			/* faults up to here are in a file already */
	s64 calm_ns[CONDITION_COUNT];	/* faults before this only prolong the last */
	struct table ports;

	const char *fired;		/* the condition, or NULL while armed */
	s64 since_ns;			/* when the trouble began */
	char detail[512];		/* holds text from the trace */
};

void trigger_init(struct trigger *trigger, const struct trigger_conditions *conditions,
		  const char *peer);
void trigger_release(struct trigger *trigger);
/* Does nothing if it has fired already. */
__printf(4, 5) void trigger_fire(struct trigger *trigger, const char *condition, s64 since_ns,
				 const char *detail, ...);
void trigger_rearm(struct trigger *trigger, s64 now_ns);

#endif
