/* SPDX-License-Identifier: GPL-2.0 */
/* A process's queues, as the probes' events and the providers' own both drive them. */
#ifndef RDMATRACE_PROTOCOL_VERBS_QUEUE_H
#define RDMATRACE_PROTOCOL_VERBS_QUEUE_H

#include "protocol/verbs/verbs.h"

#define SEND_SIGNALLED	0x2
#define WC_RECV		128
#define WC_UNKNOWN	255
#define RAW_OPCODES	16

struct work {
	struct entry entry;
	u64 id;
	u64 serial;
	s64 posted_ns;
	s64 bytes;
	const char *op;		/* NULL where only @raw_opcode is known */
	struct request_event *events;
	s32 tid;
	u8 raw_opcode;
	bool signalled;
	bool is_message;	/* it takes one of the peer's receives */
	bool is_read;
};

struct stock {
	struct stocked {
		u64 id;
		u64 serial;
		s64 posted_ns;
		s32 tid;
	} *ring;
	unsigned int first, count, room;
};

struct work_queue {
	struct table works;	/* by whether each is signalled, and its id */
	struct stock stock;	/* the receives after those */
	unsigned int peak;
	u32 capacity;		/* 0 when unknown */
	u32 max_sge;
	u32 cq;
	bool receives;
	bool whole;		/* every request in it was seen being posted */
	s64 completed_ns;	/* when the program last polled one */
};

/* A queue pair, or a shared receive queue, which has only @recv. */
struct qp {
	struct entry entry;
	const char *device;
	u32 number;
	bool is_srq;
	struct process *process;
	struct connection *connection;
	struct address local, remote;
	struct work_queue send, recv;
	u32 srq;		/* 0 if none, or unknown */
	s64 state;
	s64 created_ns;
	bool described;		/* by the probes: its capacities, CQs and sq_sig_all */
	bool signals_all;
	bool has_signalled;
	bool connectionless;
	bool closing;		/* the program asked for the error state */
	bool is_beneath;	/* libfabric */
	u64 name, peer_name;	/* as in struct envelope; 0 until it is paired */
	struct life life;
	const char **op_by_raw;	/* RAW_OPCODES of them, learnt from completions */
};

struct verbs_process {
	struct table qps, regions;
	struct table unpolled_cqs;	/* made unseen, and with no completion yet */
	struct table ports;
	unsigned int srq_count;
	s64 registered_ns;	/* its first MR */
	bool has_registered, has_worked;
	bool has_connected;	/* a QP that ibv_create_qp() made */
	bool probed;		/* so the provider's own events only repeat ours */
};

struct completion {
	u64 id;
	s64 status;
	s64 opcode;		/* WC_UNKNOWN if the status leaves it undefined */
	s64 bytes;
	u32 cq;			/* 0 when unknown */
	u32 vendor_error;
	u64 empty_polls;
};

extern const struct symbol wr_opcodes[];
extern const struct symbol wc_opcodes[];

/* The one posted before @work, or the last of @queue for NULL. */
struct work *work_before(const struct work_queue *queue, const struct work *work);

struct verbs_process *verbs_of(struct process *process);

#define for_each_qp(qp, process) \
	for_each_owner(qp, entry, (process)->verbs ? (process)->verbs->qps.oldest : NULL, \
		       table_newer)

/* Makes it if it is new. NULL past the limit on objects. */
struct qp *qp_get(struct user_state *user, struct process *process, const char *device, u32 number,
		  bool is_srq);
struct qp *qp_find(const struct process *process, const char *device, u32 number, bool is_srq);
struct connection *qp_connection(struct user_state *user, struct qp *qp);
/* Empties its queues: what was posted will never complete. */
void qp_abandon(struct user_state *user, struct qp *qp, s64 now_ns);
void qp_free(struct user_state *user, struct qp *qp);
void qp_lose(struct user_state *user, struct qp *qp, s64 now_ns);

/* Takes the id, op, bytes and signalled of @posted. */
void queue_post(struct user_state *user, struct qp *qp, struct work_queue *queue,
		const struct work *posted, const struct event *event);
/* Removes the last @count requests that the thread of @event posted. */
void queue_take_back(struct user_state *user, struct qp *qp, struct work_queue *queue, u64 count,
		     const struct event *event);
void qp_complete(struct user_state *user, struct qp *qp, const struct completion *completion,
		 const struct event *event);

/* stock.c */
void stock_add(struct user_state *user, struct stock *stock, const struct work *work);
struct work stock_peek(const struct stock *stock, unsigned int index);
/* Removes the oldest. */
struct work stock_take(struct user_state *user, struct stock *stock);
void stock_clear(struct user_state *user, struct stock *stock);

/* peers.c. These do nothing unless the process is a rank. */
void qp_pair(struct user_state *user, struct qp *qp, u32 remote_number);
struct rank_state *qp_peer(const struct user_state *user, const struct qp *qp);
/* For the send queue. */
void qp_note_post(struct user_state *user, struct qp *qp, const struct work *work, s64 now_ns);
void qp_note_refusal(struct user_state *user, struct qp *qp, const struct work *work);
void qp_note_transfer(struct user_state *user, struct qp *qp, const struct work *work);
/* @work may be NULL. True if its latency is only an upper bound. */
bool qp_note_completion(struct user_state *user, struct qp *qp, const struct work *work,
			const struct completion *completion, s64 now_ns);

/* bypass.c */
void verbs_note_foreign_cq(struct user_state *user, struct process *process, u32 cq);
void verbs_note_polled_cq(struct user_state *user, struct process *process, u32 cq);
/* Whether its completions seem to be taken unseen. */
bool qp_is_bypassed(const struct qp *qp);
void qp_report_bypass(struct user_state *user, struct qp *qp, s64 now_ns);
void verbs_report_bypass(struct user_state *user, struct process *process, s64 now_ns);

/* regions.c */
void region_register(struct user_state *user, struct process *process, u64 id, u64 bytes,
		     bool may_leak, s64 now_ns);
void region_deregister(struct user_state *user, struct process *process, u64 id, s64 now_ns);
void regions_report_leaks(struct user_state *user, const struct process *process);

#endif
