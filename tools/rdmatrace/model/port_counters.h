/* SPDX-License-Identifier: GPL-2.0 */
/* What the counters of RDMA ports mean, by their names in sysfs. */
#ifndef RDMATRACE_MODEL_PORT_COUNTERS_H
#define RDMATRACE_MODEL_PORT_COUNTERS_H

#include "lib/base.h"

/* The gravest first. */
enum counter_class {
	COUNTER_LINK_DOWN,
	COUNTER_DAMAGE,			/* packets were corrupted or thrown away */
	COUNTER_GAVE_UP,		/* a queue pair ran out of retries */
	COUNTER_FAILED,			/* work failed in some other way */
	/* Healthy ports count a few of the rest. */
	COUNTER_RETRY,
	COUNTER_PEER_NOT_READY,
	COUNTER_NOT_READY,
	COUNTER_CONGESTION,
	COUNTER_ROUTINE,		/* an orderly close raises it too */
	COUNTER_PACKETS_SENT,
};

struct port_counter {
	enum counter_class class;
	const char *meaning;
	const char *names[6];
	u64 ceiling;			/* at which InfiniBand's own stop; or 0 */
};

/* NULL for one that tells of no trouble. */
const struct port_counter *port_counter(const char *name);
const char *counter_class_name(enum counter_class class);

#endif
