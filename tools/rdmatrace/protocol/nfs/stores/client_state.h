/* SPDX-License-Identifier: GPL-2.0 */
/* The client's part of the state in state.h: for each thread, each host, and the session. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_STATE_H
#define RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_STATE_H

#include "protocol/common/pending.h"

#define NO_CQ		UINT32_MAX

/* What the file system's events say about a request. */
struct file_io {
	const char *device;
	s64 file_id, file_hash, offset, bytes;
};

#define FILE_IO_UNKNOWN	((struct file_io){ NULL, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

enum close_intent {
	INTENT_UNKNOWN,
	INTENT_DESTROY,
	INTENT_IDLE,
	INTENT_FORCED,
};

struct client_thread {
	u32 receive_cq;			/* of the reply being handled */
	struct transport *replied_on;
	struct transport *connecting;	/* it has just asked for a connect */
	struct transport *has_connected;
	bool skip_disconnect;		/* it follows a failed connect, or our own event */
	enum close_intent intent;
	struct address intent_peer;
	struct file_io next_io;		/* for the task that it starts next */
	u64 ended_task;
};

#define CLIENT_THREAD_INIT \
	((struct client_thread){ .receive_cq = NO_CQ, .next_io = FILE_IO_UNKNOWN })

/* A disconnect that neither a completion nor the peer brought on. */
struct forced_close {
	struct address peer;		/* unknown if there is none */
	struct transport *transport;	/* once it has gone down */
	const char *process;
	s32 pid;
	s64 time_ns;
};

struct client_host {
	s64 reported_ns, measured_ns;	/* the same latencies, by the kernel and by the trace */
	/* Which kinds of event it has shown. */
	bool has_tasks, has_ends, has_stats, has_receives, has_unmaps, has_own_mrs;
	struct forced_close forced;
};

struct client_store {
	struct table rpcs_by_task;
	struct pending_list running;
	struct pending_list replied;	/* on a host that has shown no task's end */
	struct pending_list ended;	/* waiting for late events */
	struct pending_list held;	/* turned away, and waiting for the next try */
	struct pending_list doubtful;	/* ended, over RDMA or perhaps over TCP */
	struct table paused_threads;
	struct table mrs;
};

#endif
