/* SPDX-License-Identifier: GPL-2.0 */
/* The client's part of the state in state.h: for each thread, each host, and the session. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_STATE_H
#define RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_STATE_H

#include "protocol/common/pending.h"

#define NO_CQ		UINT32_MAX
/*
 * An id is in use once on each adapter, and no host has this many. So a search by id stops
 * after so many connections, newest first: the rest have gone without an event to say so.
 */
#define CQ_SHARERS	256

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

/* The Receive that a thread is handling. */
struct receive_note {
	u32 cq;				/* NO_CQ if there is none */
	struct transport *replied_on;	/* set between the reply's event and the repost */
	/* What the repost told of its transport, if that came before the reply's event. */
	bool reposted;
	u64 name;
	struct address peer;
};

/* An MR whose event named no task, as up to Linux 5.10. */
struct mapping {
	u64 id, offset;
	s64 time_ns;
	u32 handle;			/* 0 if there is none */
};

struct client_thread {
	struct receive_note receive;
	struct mapping mapping;
	struct transport *connecting;	/* it has just asked for a connect */
	struct transport *has_connected;
	struct transport *closing;	/* a probe has shown that it disconnects this next */
	bool skip_disconnect;		/* it follows a failed connect, or our own event */
	enum close_intent intent;
	struct address intent_peer;
	struct file_io next_io;		/* for the task that it starts next */
	u64 ended_task;
};

#define CLIENT_THREAD_INIT \
	((struct client_thread){ .receive.cq = NO_CQ, .next_io = FILE_IO_UNKNOWN })

/* A disconnect that neither a completion nor the peer brought on. */
struct forced_close {
	struct address peer;		/* unknown if there is none */
	struct transport *transport;	/* once it has gone down */
	const char *process;
	s32 pid;
	s64 time_ns;
};

/* A disconnect that sunrpc has announced, and rpcrdma has not yet shown. */
struct sunrpc_close {
	enum close_intent intent;	/* INTENT_UNKNOWN if there is none */
	struct address peer;
	s64 time_ns;
};

/* A work request that did not succeed. */
struct failed_wr {
	const char *subject;		/* such as "Send" */
	s64 time_ns, status;
	u64 id;				/* its completion id, or its buffer's address */
	u32 cq, vendor_error;
};

/* One that fits several transports equally well. */
struct unplaced_error {
	struct transport *likeliest;	/* NULL if there is none */
	struct failed_wr completion;
};

struct client_host {
	s64 reported_ns, measured_ns;	/* the same latencies, by the kernel and by the trace */
	/* Which kinds of event it has shown. */
	bool has_tasks, has_ends, has_stats, has_receives, has_unmaps, has_own_mrs;
	bool has_rpcrdma, has_old_cm_events, has_bare_mrs, has_reply_ports;
	bool has_marshals, has_sleeps, has_answers;
	bool replies_stand_in;		/* for the ends of tasks, which it does not show */
	u64 sends;
	u32 connects;
	unsigned int unknown_peers;	/* transports whose server is not known */
	u64 unproven_rpcs;		/* left out, as nothing shows that they went over RDMA */
	u64 unproven_failures;		/* those of them that failed, or could not be sent */
	struct transport *draining;	/* the last to go down, whose flushes come next */
	s64 draining_ns;

	struct forced_close forced;
	struct sunrpc_close close;
	struct unplaced_error error;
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

	unsigned int transport_count;
	struct table transports_by_send_cq, transports_by_receive_cq;
	struct table transports_by_series, transports_by_peer;
	struct table aliases;
	struct table probed;
};

#endif
