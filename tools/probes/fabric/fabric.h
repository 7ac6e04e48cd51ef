/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the libfabric probes share. */
#ifndef PROBES_FABRIC_H
#define PROBES_FABRIC_H

#include <pthread.h>

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "core/hook.h"
#include "core/registry.h"
#include "core/trace.h"
#include "fabric/link.h"

/* Hooks a member of one of libfabric's tables, which begin with their size. */
#define hook_op(call, table, member)							\
	do {										\
		if ((table) && (table)->size > offsetof(__typeof__(*(table)), member))	\
			hook_call(call, (table)->member);				\
	} while (0)

struct run;
struct thread_ops;

struct direction {
	uint32_t cq;
	bool selective;		/* only operations with FI_COMPLETION complete */
	uint64_t op_flags;
	uint64_t size;
};

struct ep_record {
	struct record record;
	uint8_t layer;
	uint8_t type;
	uint32_t av;
	struct direction tx, rx;
	struct run *runs;	/* of FI_EAGAIN, by peer and direction */
	pthread_mutex_t runs_lock;
	char provider[64];
	char domain[64];
};

struct cq_record {
	struct record record;
	uint8_t layer;
	enum fi_cq_format format;
	uint64_t empty_polls;
};

/* An operation, for the length of its call. */
struct operation {
	struct fabric_op event;
	struct ep_record *ep;
	struct operation *parent;
	struct thread_ops *thread;
	bool retry;		/* after FI_EAGAIN: announced only if it gets somewhere */
};

static inline bool is_receive_op(enum op_kind kind)
{
	return kind == OP_RECV || kind == OP_TRECV;
}

extern __attribute__((visibility("hidden"))) struct registry fabric_eps, fabric_cqs, fabric_avs;

/* provider.c */
void hook_close(struct fid *fid);

/* endpoint.c */
void watch_endpoint(struct fid_ep *ep, const struct ep_record *initial);
void endpoint_closed(struct ep_record *last);
void fabric_dump(void);

/* address.c */
void watch_av(struct fid_av *av);
void hook_addresses(struct fid_ep *ep);
void trace_connected_addresses(struct fid_ep *ep, const struct ep_record *known);

/* queues.c */
void watch_cq(struct fid_cq *cq, enum fi_cq_format format, uint8_t layer);
void watch_eq(struct fid_eq *eq);

/* transfers.c */
void hook_transfers(struct fid_ep *ep);

/* op.c. Call op_end() only if op_begin() returns true. */
#define OPS_ON (event_on(fabric, op) | event_on(fabric, op_failed) | \
		event_on(fabric, eagain) | usdt_dumped | open_runs)

bool op_begin(struct operation *op, struct fid_ep *ep);
ssize_t op_end(struct operation *op, ssize_t result);

/*
 * eagain.c. A run is followed to its end even if tracing stops, or the next
 * trace would take it to have lasted all the while.
 */
extern unsigned int open_runs __attribute__((visibility("hidden")));

bool in_run(const struct operation *op);
void extend_run(const struct operation *op);
void end_run(const struct operation *op, enum run_state state);
void close_runs(struct ep_record *ep);

#endif
