/* SPDX-License-Identifier: GPL-2.0 */
/* Carries what one loaded agent gathers into a live session. */
#ifndef RDMATRACE_LIVE_BPF_COLLECTOR_H
#define RDMATRACE_LIVE_BPF_COLLECTOR_H

#include "live/bpf/object.h"
#include "record/tracefs/monitor.h"

struct collector {
	struct loaded_agent *object;	/* NULL while the protocol is left to tracefs */
	struct monitor *monitor;
	struct agent agent;
	struct table owners;
	u64 collections;
	s64 collected_ns, checked_ns;
	/* How much of the object's counters has been passed on. */
	struct collector_counts {
		u64 lost, misses, summed, mr_waits;
	} seen;
	u64 summed;			/* over all objects */
};

/* Give it an object first. Stop before the session is closed or rewound. */
void collector_start(struct collector *collector, struct monitor *monitor, enum protocol_id protocol,
		     const struct protocol_agent *ops);
void collector_stop(struct collector *collector);

/* Passes on the requests that have ended, and the connections' events. */
void collector_empty(struct collector *collector);
/* Renews the connections, and the requests that agent_each_pending() gives. */
void collector_walk(struct collector *collector);

#endif
