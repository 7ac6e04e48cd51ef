/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording says about its host, as trace_marker lines. They are a stored
 * format: see Documentation/recording-format.rst and protocol/recording.c.
 */
#ifndef RDMATRACE_RECORD_FACTS_H
#define RDMATRACE_RECORD_FACTS_H

#include "model/model.h"
#include "record/tracer.h"

/* Writes every fact, and replays the live connections. A trace may begin here. */
void facts_write(struct tracer *tracer);
__printf(3, 4) void fact_write(struct tracer *tracer, const char *name, const char *value, ...);

struct counter {
	char name[64];
	u64 value;
};

/* One reading of a port's or a mount's counters. */
typedef void counters_fn(void *context, const char *kind, const char *object,
			 const struct counter *counters, unsigned int count);

void each_port_counters(counters_fn *each, void *context);
/* Takes the NFS over RDMA mounts from the text of /proc/self/mountstats, and alters it. */
void each_mount_counters(char *mountstats, counters_fn *each, void *context);

/* Requests that wait in the kernel. A trace has no event of one that hangs all through it. */
struct backlog {
	enum protocol_id protocol;
	char name[64];			/* a server's address, or a disk */
	u64 requests;
};

#define BACKLOGS_MAX	64

/* Fills in those that are not empty, and returns their number. */
unsigned int read_backlogs(struct backlog backlogs[BACKLOGS_MAX]);

struct cm_connection {
	const char *module;
	const char *device;
	u32 qp_number;
	struct address local, remote;
};

/* The kernel's established RDMA CM connections. */
void each_cm_connection(void (*each)(void *context, const struct cm_connection *connection),
			void *context);

#endif
