/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the files of the libibverbs probes share. */
#ifndef PROBES_VERBS_H
#define PROBES_VERBS_H

#include <infiniband/verbs.h>

#include "core/hook.h"
#include "core/registry.h"
#include "core/trace.h"
#include "fabric/link.h"

void *find_real(void **cache, const char *name, const char *version);

/* libibverbs' or a provider's own @name, or NULL with errno set. */
#define real_verb(name, version) ({				\
	static void *cache;					\
	(__typeof__(&(name)))find_real(&cache, #name, version);	\
})

struct device_name {
	char text[IBV_SYSFS_NAME_MAX];
};

static inline const char *device_of(const struct ibv_context *context)
{
	return context->device->name;
}

static inline struct device_name copy_device_name(const struct ibv_context *context)
{
	return *(const struct device_name *)device_of(context);
}

/* Verbs should return an errno, but some providers negate it and some return -1. */
static inline int error_of(int result)
{
	if (result == -1 && errno)
		return errno;
	return result < 0 ? -result : result;
}

/* Hooks a member of struct verbs_context, if the library at run time has it. */
#define hook_extended(call, context)							\
	do {										\
		struct verbs_context *extended = verbs_get_ctx_op(context, call);	\
											\
		if (extended)								\
			hook_call(call, extended->call);				\
	} while (0)

/* Where an address handle or a connected QP sends to. -1 is unknown. */
struct route {
	int16_t sl;
	int16_t traffic_class;
};

#define UNKNOWN_ROUTE ((struct route){ -1, -1 })

/* The requests built since ibv_wr_start(). The provider's lock, or the program's, guards it. */
struct batch {
	struct verbs_post_send *requests;
	unsigned int count, capacity;
	unsigned int epoch;	/* 0 outside a traced batch */
	bool wants_data;	/* the last request has not been given its buffers */
};

struct qp_record {
	struct record record;
	const struct ibv_context *context;
	uint32_t qp_num, remote_qp_num;
	struct route route;
	struct ibv_qp_cap cap;
	struct batch batch;
	enum ibv_qp_type type;
	enum ibv_qp_state state;
	uint32_t send_cq, recv_cq, srq;
	bool sq_sig_all;
	uint8_t port;
	uint16_t local_lid, remote_lid;
	union ibv_gid local_gid, remote_gid;
	struct device_name device;
};

struct srq_record {
	struct record record;
	uint32_t handle;
	uint32_t max_wr, max_sge;
	struct device_name device;
};

/* device.c. Returns whether the program's calls reach our symbols for this context. */
bool watch_context(struct ibv_context *context, bool through_symbols);

/* These describe an object on first sight if it was made unseen. NULL if memory is short. */
struct srq_record *srq_record(struct ibv_srq *srq);
struct qp_record *adopt_qp(struct ibv_qp *qp, const struct qp_record *stale);

extern struct registry verbs_qps __attribute__((visibility("hidden")));

static inline struct qp_record *qp_record(struct ibv_qp *qp)
{
	struct qp_record *known = registry_find(&verbs_qps, qp);

	if (likely(known && known->qp_num == qp->qp_num && known->context == qp->context))
		return known;
	return adopt_qp(qp, known);
}

/* 0 for NULL. */
uint32_t cq_id(struct ibv_cq *cq);
uint32_t srq_id(struct ibv_srq *srq);

struct route route_of_attr(const struct ibv_ah_attr *attr);
struct route route_of_ah(const struct ibv_ah *ah);

/* Providers' own calls. Their headers may be missing or older. */
struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				  void *own, uint32_t size);
struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				   void *own);
int mlx5dv_init_obj(void *objects, uint64_t kinds);

/* One of the calls that make an extended CQ, with its other arguments. */
struct cq_maker {
	struct ibv_cq_ex *(*make)(const struct cq_maker *maker, struct ibv_cq_init_attr_ex *attr);
	any_function real;
	struct ibv_context *context;
	void *own;
	uint32_t size;
};

struct ibv_cq_ex *create_extended_cq(const struct cq_maker *maker, struct ibv_cq_init_attr_ex *attr);

void hook_cq_calls(struct ibv_context *context);
void hook_srq_calls(struct ibv_context *context);
void hook_qp_calls(struct ibv_context *context);
void hook_post_calls(struct ibv_context *context);

/* @send_ops: the IBV_QP_EX_WITH_* flags that the QP is known to have. */
void hook_wr_calls(struct ibv_qp_ex *qp, uint64_t send_ops);

void dump_cqs(void);
void dump_srqs(void);
void dump_qps(void);

/* post.c */
#define SENDS_ON (event_on(verbs, post_send) | event_on(verbs, post_failed) | usdt_dumped)

uint64_t sge_length(const struct ibv_sge *list, size_t count, uint32_t max_sge);
void trace_refused_send(const struct verbs_post_send *request, uint32_t unposted, int error);

static inline void announce_send(const struct verbs_post_send *request)
{
	struct operation *op = op_to_link(false);

	emit_verbs_post_send(request);
	if (op)
		link_request(op, request->device, request->qp_num, false, request->wr_id);
}

#endif
