/* SPDX-License-Identifier: GPL-2.0 */
/* What the RNBD reader keeps of the whole session, of each host and of each thread. */
#ifndef RDMATRACE_PROTOCOL_RNBD_STATE_H
#define RDMATRACE_PROTOCOL_RNBD_STATE_H

#include "protocol/common/block.h"
#include "protocol/common/cm.h"
#include "protocol/common/pending.h"
#include "protocol/common/thread.h"

#define MAJORS		4096
/* No search among equal requests looks further, so a trace of them costs linear time. */
#define SEARCH_MAX	4096

/* Up to OP_WRITE_ZEROES, as on the wire. */
enum op {
	OP_READ = BLOCK_READ,
	OP_WRITE = BLOCK_WRITE,
	OP_FLUSH = BLOCK_FLUSH,
	OP_DISCARD = BLOCK_DISCARD,
	OP_SECURE_ERASE = BLOCK_SECURE_ERASE,
	OP_WRITE_ZEROES = BLOCK_WRITE_ZEROES,
	OP_SESS_INFO,
	OP_OPEN,
	OP_CLOSE,
	OP_UNKNOWN,
};

/* What is asked for. It is all that the stock events of the two sides share. */
struct content {
	u64 sector;		/* 0 for a flush */
	u32 bytes;
	enum op op;
};

/* The interned addresses of a path. */
struct ends {
	const char *client, *server;
};

/* What a thread did last, for the event that follows it. */
struct rnbd_thread {
	struct thread_entry entry;
	struct thread_link issued;	/* to an io */
	struct thread_link dispatched;	/* to an execution */
	struct path *path, *stopped;
	bool dispatching;		/* a request of @path */
	u32 buf;
	enum op message;		/* a control message being handled, or OP_UNKNOWN */
	struct rnbd_session *message_sess;
	s64 message_ns;
	struct cm_message cm;		/* being handled, if it has a remote address */
	struct ends destroyed;		/* of the last connection that it destroyed */
};

struct rnbd_host {
	/* Once our events are seen, the stock ones that say the same are left out. */
	bool our_client_io, our_server_io, our_client_paths, our_server_paths;
	bool saw_responses, saw_backing_done, saw_remote_inv, saw_local_inv;
	bool saw_rq_complete;
	unsigned int answered_unseen;	/* I/Os that only the server is seen to end */
	bool rnbd_majors[MAJORS];
	unsigned int client_disks;
	struct path *client_path;	/* the first */
	bool several_paths;
	struct path *lost_path;		/* the latest that a stock client lost */
	struct rnbd_session *server_sess;	/* the latest that a stock server named */
	bool several_sessions;
	struct pending_list due;	/* stock executions that are sure to get a response event */
	struct path *accepted_path;	/* the latest that a stock server took */
	unsigned int rtrs_port;		/* if not the usual one */
	s32 mapper_pid;
	s64 mapper_ns;
	u64 uncounted;
	u32 uncounted_dev;
};

struct rnbd {
	struct session *session;
	struct rnbd_host *hosts;
	struct thread_table threads;
	s64 now_ns;
	s64 server_since_ns;		/* the first request that a server logged */
	s64 emptied_ns;			/* when a stock session last closed its last device */
	bool saw_client;		/* some host has an RNBD disk */

	struct table sessions, paths, paths_by_ends, disks, submitters;
	struct table ios_by_content, ios_by_buffer, execs_by_content, execs_by_buffer;
	struct bio_watches backing_bios;
	/* half.c says what each of these holds. */
	struct pending_list ios, held_ios, suspect_ios, unproven_ios, execs, held_execs;
};

/* Every handler starts with one of these two. */
static inline struct rnbd_host *rnbd_enter(struct rnbd *rnbd, const struct event *event)
{
	rnbd->now_ns = event->time;
	return &rnbd->hosts[event->host];
}

static inline struct rnbd_thread *rnbd_thread(struct rnbd *rnbd, const struct event *event)
{
	rnbd_enter(rnbd, event);
	return thread_get(&rnbd->threads, event);
}

static inline bool is_message(enum op op)
{
	return op >= OP_SESS_INFO && op <= OP_CLOSE;
}

static inline bool same_content(const struct content *a, const struct content *b)
{
	return a->op == b->op && a->sector == b->sector && a->bytes == b->bytes;
}

#endif
