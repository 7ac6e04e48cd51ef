/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the NVMe reader keeps. NVMe calls its client a host, but everywhere in
 * this program a host is a machine, so the code says client and target.
 */
#ifndef RDMATRACE_PROTOCOL_NVME_STATE_H
#define RDMATRACE_PROTOCOL_NVME_STATE_H

#include "protocol/common/cm.h"
#include "protocol/common/life.h"
#include "protocol/common/pending.h"
#include "protocol/common/thread.h"
#include "protocol/nvme/stores/wire.h"

enum nvme_transport {
	TRANSPORT_UNKNOWN,
	TRANSPORT_RDMA,
	TRANSPORT_OTHER,
};

/* What held a command until its client gave up. */
struct nvme_stall {
	enum { STALL_UNKNOWN, STALL_DATA, STALL_DISK, STALL_RESPONSE } place;
	const char *disk;		/* the target's, with STALL_DISK */
};

/* What a controller's queues add up to, through all its reconnects: one connection. */
struct association {
	struct entry entry;		/* by its host and side, and its peer's address */
	struct pending closing;		/* its queues are going, for a reason yet to be seen */
	unsigned int host;
	enum side side;
	struct life life;
	struct connection *connection;	/* made when it is first needed */
	struct address client, server;
	struct controller *controller;	/* of its own side, once a command has shown which */
	bool knows_admin_queue;
	/* The latest step of connecting its queues, from the admin queue's on; else UNKNOWN. */
	s64 building_ns;
	bool has_io_queue;		/* among those steps */

	/* Either may turn out to have been the removal of a device. */
	bool closed_by_worker;
	s32 target_closer;		/* the process that closed the target's end, or 0 */
	s64 target_closed_ns;

	/* While it is @closing. */
	bool peer_closed, cancelled;
	unsigned int failed_over;
	char *in_flight;		/* what it held when its queues began to go */
	struct nvme_stall stall;	/* of the oldest of those */
};

/* A client's nvmeN, or a target's controller of one cntlid. The two numbers differ. */
struct controller {
	struct entry entry;
	unsigned int host;
	enum side side;
	u64 id;
	enum nvme_transport transport;
	s64 asked_ns;			/* when the host's facts were last searched for that */
	s64 first_ns;
	s64 cntlid;
	const char *subsystem;		/* its NQN, which only our events give */
	struct controller *peer;	/* its other end */
	struct association *association;
	struct association *former;	/* on a target, whose disk may finish commands after a close */
	unsigned int generation;	/* goes up when its queues have gone */
	bool overflowed;		/* requests were dropped while its transport was unknown */
	bool queueless;			/* its Connect found no RDMA connection to claim */
	u64 uncounted;
	struct pending_list in_flight;	/* a client's commands */
	s64 deleted_ns;			/* on a client; UNKNOWN while it exists */
	bool shut_down;			/* on a target: its client has said that it is leaving */
	/* From our event for the last command that timed out. */
	unsigned int timeout_ms;
	bool timed_out_unacknowledged;
};

struct controller_name {
	char text[32];
};

/* An RDMA connection: the admin queue of an association, or one of its I/O queues. */
struct nvme_queue {
	struct entry entry;		/* by cm.id */
	struct entry by_client;		/* a client's, by its address: its target finds it so */
	struct pending unclaimed;	/* established, and no Connect has been seen on it */
	enum side side;
	struct address client, server;
	const char *device;
	s64 qp_number;
	struct association *association;
	bool for_io;			/* as far as can be told before its Connect */
	bool is_admin;
	bool failed;
	s64 begun_ns;			/* of a client's attempt */
	struct controller *controller;	/* of a target's admin queue, in this @generation */
	unsigned int generation;
};

/* A client's path to a namespace, such as nvme0c1n1, or a target's backing device. */
struct nvme_disk {
	struct entry entry;
	struct entry by_dev;		/* a client's */
	const char *name;
	struct nvme_disk *head;		/* what programs open: nvme0n1; itself without multipath */
	struct controller *controller;	/* that a head's latest command went to */
	u32 dev;			/* 0 until a block event has shown it */
	int lba_shift;			/* log2 of the sectors in a block; -1 until seen */
	s64 served_ns;			/* when the latest command that has succeeded was sent */
};

/* What the two halves of a request have in common. */
struct nvme_half {
	struct entry by_id, by_wire, by_range;
	struct pending pending;
	struct thread_link thread;
	struct nvme_capsule capsule;
	u16 status;
	unsigned int flags;		/* enum request_flag */
	struct controller *controller;
	struct nvme_disk *disk;
	s64 bytes, offset;
	u64 salt;
	struct request_event *events;
};

/* The client's half, over all its attempts and paths. */
struct nvme_command {
	struct nvme_half half;
	struct pending on_controller;
	struct nvme_execution *exec;	/* of the latest attempt */
	s64 start_ns, first_sent_ns, sent_ns, end_ns, mr_since_ns;
	unsigned int attempts, executions, mrs;
	bool opens_controller;		/* it is the Connect of an admin queue */
	bool reconnects;		/* it is one of the steps that end an outage */
	bool delivered, responded;	/* its Send has completed; its response has come */
	bool found_no_path;		/* it failed while it waited to be sent */
	int error;			/* what the block layer then reported, or 0 */
	struct association *left;	/* the first path that failed under it */
	struct submitter submitter;
};

/* The target's half of one attempt. */
struct nvme_execution {
	struct nvme_half half;
	struct nvme_command *command;
	unsigned int generation;
	bool counted;			/* as part of a command that has moved on */
	bool opens_controller;
	s64 arrived_ns, fetching_ns, started_ns, done_ns;
	bool fetched;			/* with an RDMA Read, which ended at @started_ns */
	bool waited;			/* for the send queue, until @fetching_ns or @started_ns */
};

/* What a probe has shown of a failure that its thread is about to act on. */
struct probed_reason {
	unsigned int reason;		/* enum nvme_reason */
	s64 status, time_ns;
};

struct nvme_thread {
	struct thread_entry entry;
	struct thread_link sent, completed;	/* to a command */
	struct thread_link received;		/* to an execution */
	struct probed_reason probed;
	struct association *disconnected;
	s64 disconnected_ns;
	u32 answering_id;			/* 1 + the cm.id that its peer has disconnected */
	u64 remapped_from, remapped_to;		/* the sectors of its last bio */
	struct nvme_disk *unsent;		/* has just ended a command that never left */
	bool failed_command;			/* and the block layer has yet to say so */
	u32 mapped_bytes;			/* of the command that it is about to send */
	bool registered;			/* the same */
};

/* Which of the two stock events of a command one side has given. */
struct nvme_evidence {
	bool starts, ends;
	bool reused_id;			/* which shows that a command has ended */
	bool orphans;			/* ends with no start */
};

struct nvme_host {
	s64 gap_ns;			/* when its events were last lost, or 0 */
	bool saw_commands, saw_executions, saw_cm;
	struct nvme_evidence evidence[SIDE_BOTH];	/* by side */
	/* Once our events say what happens to controllers, the connection manager's need not. */
	bool own_client, own_target;
	bool saw_send_done;
	unsigned int port;		/* of NVMe, if not the usual one */
	struct pending_list unclaimed[SIDE_BOTH];	/* queues, by side */
	/* The last of a target's queues to go whose controller is not known. */
	struct {
		s64 time_ns;
		struct address client, server;
		bool by_peer;
		struct submitter asker;
	} disconnect;
};

struct nvme {
	struct session *session;
	struct nvme_host *hosts;
	struct thread_table threads;
	struct table controllers, associations, queues, queues_by_client;
	struct table disks, disks_by_dev, submitters;
	struct pending_list closing;
	u64 lost_events;

	struct table commands_by_id, commands_by_wire, commands_by_range;
	struct table execs_by_id, execs_by_wire, execs_by_range;
	/* joins/release.c says what each of these holds. */
	struct pending_list sent, retrying, failed, moved, answered, unproven_commands;
	struct pending_list running, done, unproven_execs;
};

static inline struct nvme_thread *nvme_thread(struct nvme *nvme, const struct event *event)
{
	return thread_get(&nvme->threads, event);
}

/* Whether the kernel acts for reasons of its own, and not because this process has asked. */
static inline bool nvme_is_worker(const char *process)
{
	return !process || *process == '<' || !strncmp(process, "kworker", strlen("kworker"));
}

static inline void nvme_keep(struct nvme *nvme, struct nvme_half *half, const struct event *event)
{
	session_keep_event_in(nvme->session, &half->events, event);
}

/* controller.c. What makes an object returns NULL past the limit. */
struct controller *nvme_controller(struct nvme *nvme, const struct event *event, enum side side,
				   u64 id);
/* "nvme1", or "nvmet7" on a target. */
struct controller_name nvme_controller_name(const struct controller *controller);
/* Also asks what the recorder or the user has said, if that was not done lately. */
bool nvme_is_rdma(struct nvme *nvme, struct controller *controller, s64 now_ns);
/* A new controller has taken the number of @controller, and was not seen to use RDMA. */
void nvme_forget_transport(struct nvme *nvme, struct controller *controller);
struct nvme_disk *nvme_disk(struct nvme *nvme, unsigned int host, const char *name);
/* Makes a client's @disk the one that has this device number. */
void nvme_disk_set_dev(struct nvme *nvme, unsigned int host, struct nvme_disk *disk, u32 dev);
struct nvme_disk *nvme_disk_of_dev(const struct nvme *nvme, unsigned int host, u32 dev);
/* Either address may be unknown. */
struct association *nvme_association_new(struct nvme *nvme, unsigned int host, enum side side,
					 struct address client, struct address server);
void nvme_association_set_ends(struct nvme *nvme, struct association *association,
			       struct address client, struct address server);
/* The oldest of one host's associations with @peer, and the next after @association. */
struct association *nvme_associations_with(struct nvme *nvme, unsigned int host, enum side side,
					   const struct address *peer);
struct association *nvme_association_next(const struct association *association);
/* This proves that @controller is RDMA's. */
void nvme_bind(struct controller *controller, struct association *association);
/* That of an RDMA controller, new if need be. */
struct association *nvme_association_of(struct nvme *nvme, struct controller *controller);
struct connection *nvme_connection(struct nvme *nvme, struct association *association);
/* @association may be NULL. */
struct signal_origin nvme_origin(struct nvme *nvme, struct association *association, enum side side,
				 s64 time_ns);
/* Replaces any that has the key. */
struct nvme_queue *nvme_queue_new(struct nvme *nvme, u64 high, u64 low, enum side side,
				  struct address client, struct address server);
void nvme_queue_free(struct nvme *nvme, struct nvme_queue *queue);

/* half.c */
struct nvme_command *nvme_command_new(struct nvme *nvme, const struct event *event,
				      struct controller *controller);
struct nvme_command *nvme_command_find(struct nvme *nvme, const struct controller *controller,
				       u16 qid, u16 cid);
/* Begins an attempt: the command is now in flight under the ids of its capsule. */
void nvme_command_send(struct nvme *nvme, struct nvme_command *command, s64 time_ns);
void nvme_command_leave_queue(struct nvme *nvme, struct nvme_command *command, s64 time_ns);
void nvme_command_unjoin(struct nvme *nvme, struct nvme_command *command);
void nvme_command_free(struct nvme *nvme, struct nvme_command *command);
struct nvme_execution *nvme_exec_new(struct nvme *nvme, const struct event *event,
				     struct controller *controller,
				     const struct nvme_capsule *capsule);
struct nvme_execution *nvme_exec_find(struct nvme *nvme, const struct controller *controller,
				      u16 qid, u16 cid);
void nvme_exec_free(struct nvme *nvme, struct nvme_execution *exec);

/* With the first block, this is the key of a half's @by_range. */
static inline u64 nvme_range_key(unsigned int host, unsigned int op)
{
	return key_pair(host, op);
}

static inline struct nvme_evidence *nvme_evidence(const struct nvme *nvme,
						  const struct controller *controller)
{
	return &nvme->hosts[controller->host].evidence[controller->side];
}

static inline bool nvme_exec_ran(const struct nvme_execution *exec)
{
	return known(exec->arrived_ns) && (known(exec->started_ns) || known(exec->done_ns));
}

#endif
