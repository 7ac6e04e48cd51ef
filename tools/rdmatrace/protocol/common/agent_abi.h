/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a protocol's BPF programs, its agent, share with the command. Both are built
 * together, so this is no stored format.
 *
 * An agent adds each request that ends to a cell of a table. Requests share a cell only
 * if they have one connection, operation, process and result, and about the same size and
 * times. The command empties the table every second, and takes each cell for a batch:
 *
 *	READ, 4 KiB, pid 812, 25 to 30 us	first: xid 0x1f3a9c04	8,211 more, 229 ms in all
 *
 * So the cost in user space grows with the variety of requests, and not with their number.
 * Slow or failed requests, connection events and the results of a walk go through a ring.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_AGENT_ABI_H
#define RDMATRACE_PROTOCOL_COMMON_AGENT_ABI_H

#include "lib/base.h"

/* Between two collections. Further requests are added to cells; further events are lost. */
#define AGENT_REQUESTS_MAX	1024
#define AGENT_EVENTS_MAX	8192
/* In one walk. Past the first limit, it shows only the oldest few of each list. */
#define AGENT_PENDING_MAX	8192
#define AGENT_WALKED_MAX	16384

enum agent_time {
	/* In order. Those that a request has add up to its latency. */
	TIME_CLIENT_QUEUE,
	TIME_TO_SERVER,
	TIME_SERVER_QUEUE,
	TIME_RDMA_READ,
	TIME_SERVER_EXECUTE,
	TIME_TO_CLIENT,
	TIME_REMOTE,
	TIME_CLIENT_FINISH,
	AGENT_STAGES,
	/* Parts of the first. */
	TIME_CREDIT_WAIT = AGENT_STAGES,
	TIME_SLOT_WAIT,
	TIME_MR_WAIT,
	AGENT_TIMES
};

enum agent_kind {
	AGENT_ENDED,			/* a request */
	AGENT_PENDING,			/* a request that a walk found */
	AGENT_OPEN,			/* a connection that a walk found */
	AGENT_EVENT,			/* @op says which, in the protocol's own terms */
};

enum agent_flag {
	AGENT_SERVER		= 1 << 0,	/* seen from that side */
	AGENT_LOCAL		= 1 << 1,	/* both ends are on this host */
	AGENT_UNUSUAL		= 1 << 2,	/* worth a record of its own, however fast */
	AGENT_WAITED		= 1 << 3,	/* it has one of the parts of the client's queue */
	AGENT_FIRST_OWN_FLAG	= 1 << 4,	/* a protocol may define three more */
};

#define AGENT_SOCKADDR_BYTES	24

struct agent_record {
	u64 ns[AGENT_TIMES];
	u64 connection;			/* a kernel address that stands for it, or 0 */
	u64 time_ns;			/* of its end, or of the event or the walk */
	u64 bytes;			/* AGENT_OPEN: MRs registered so far */
	u64 hash;			/* of the cell that it did not find, or 0 */
	u32 op;
	u32 pid;
	u32 place;			/* a mount's or a disk's number */
	s32 status;
	u32 tag;
	u32 credits;			/* of the connection, or 0 */
	u8 kind, flags, attempts;
	u8 stages;			/* a bit for each of @ns that it has */
	u32 mrs;			/* held by a pending request */
	/* The rest is costly to find, and is filled in only if the record is kept. */
	struct agent_names {
		char name[32];		/* of the operation or the event */
		u8 client[AGENT_SOCKADDR_BYTES], server[AGENT_SOCKADDR_BYTES];
		u32 device;		/* of the file system, or 0 */
	} names;
};

struct agent_cell {
	u64 hash;			/* of what its requests have in common; 0 if it is free */
	u32 older;			/* the cell that was started before it, from 1; or 0 */
	u32 is_mixed;			/* of several connections, processes and mounts */
	/* Of the requests after the first. */
	u64 count, bytes, last_ns;
	u64 ns[AGENT_TIMES];
	struct agent_record first;
};

#define AGENT_CGROUP_LEVELS	6

/* A process that has made a request. It may be gone by the time that the command asks. */
struct agent_owner {
	u64 stamp;			/* changes with any of the rest */
	u32 uid;
	u32 is_kernel;
	char name[16];
	char cgroups[AGENT_CGROUP_LEVELS][80];	/* its own, then each parent */
};

/* An agent's .bss, which the command maps. */
struct agent_control {
	/* The command sets these. */
	u64 counting;			/* 0 while another source does */
	u64 slow_ns;
	u32 round;			/* counts the collections of cells */
	/* It resets these at each collection. */
	u32 newest_cell[2];		/* of even and odd rounds, from 1; or 0 */
	u64 cells_used, requests_sent, events_sent;
	/* These only grow. */
	u64 lost;			/* events, and requests that no cell had room for */
	u64 summed;			/* slow or failed requests that got no record */
	u64 mr_waits;
	/* Of the last walk. */
	u64 walked, walk_left_out;
	u64 in_use;			/* connections and listeners */
};

#endif
