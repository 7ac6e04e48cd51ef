// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a queue pair. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "verbs/verbs.h"

DEFINE_REGISTRY(verbs_qps, struct qp_record);

#define trace_qp(name, known)								\
	trace(verbs, name, .device = (known)->device.text, .qp_num = (known)->qp_num,	\
	      .type = (known)->type, .send_cq = (known)->send_cq,			\
	      .recv_cq = (known)->recv_cq, .srq = (known)->srq,				\
	      .max_send_wr = (known)->cap.max_send_wr,					\
	      .max_recv_wr = (known)->cap.max_recv_wr,					\
	      .max_send_sge = (known)->cap.max_send_sge,				\
	      .max_recv_sge = (known)->cap.max_recv_sge,				\
	      .max_inline_data = (known)->cap.max_inline_data,				\
	      .sq_sig_all = (known)->sq_sig_all)

static const char *format_gid(const union ibv_gid *gid, char text[INET6_ADDRSTRLEN])
{
	struct in6_addr address;

	memcpy(&address, gid->raw, sizeof(address));
	if (IN6_IS_ADDR_UNSPECIFIED(&address))
		return "";
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return inet_ntop(AF_INET, gid->raw + 12, text, INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
}

static void trace_state(const struct qp_record *known, enum ibv_qp_state old_state, int error)
{
	char local[INET6_ADDRSTRLEN], remote[INET6_ADDRSTRLEN];

	if (known->local_lid)
		trace(verbs, port_lid, .device = known->device.text, .port = known->port,
		      .lid = known->local_lid);
	trace(verbs, qp_state, .device = known->device.text, .qp_num = known->qp_num,
	      .old_state = old_state, .new_state = known->state, .port = known->port,
	      .remote_qp_num = known->remote_qp_num, .remote_lid = known->remote_lid,
	      .local_gid = format_gid(&known->local_gid, local),
	      .remote_gid = format_gid(&known->remote_gid, remote),
	      .sl = known->route.sl, .traffic_class = known->route.traffic_class, .error = error);
}

static void dump_qp(const void *record)
{
	const struct qp_record *known = record;

	trace_qp(qp_live, known);
	trace_state(known, known->state, 0);
}

void dump_qps(void)
{
	registry_visit(&verbs_qps, dump_qp);
}

static struct qp_record describe(struct ibv_qp *qp, const struct ibv_qp_cap *cap, int sq_sig_all)
{
	/* The receiving end of XRC has no queues, and these pointers need not be set. */
	bool has_queues = qp->qp_type != IBV_QPT_XRC_RECV;
	bool receives = has_queues && qp->qp_type != IBV_QPT_XRC_SEND;

	return (struct qp_record){
		.context = qp->context,
		.device = copy_device_name(qp->context),
		.qp_num = qp->qp_num,
		.type = qp->qp_type,
		.state = qp->state,
		.send_cq = has_queues ? cq_id(qp->send_cq) : 0,
		.recv_cq = receives ? cq_id(qp->recv_cq) : 0,
		.srq = receives ? srq_id(qp->srq) : 0,
		.cap = *cap,
		.sq_sig_all = sq_sig_all,
		.route = UNKNOWN_ROUTE,
	};
}

static uint16_t query_lid(struct ibv_context *context, const struct ibv_ah_attr *path)
{
	static void *cache;
	int (*query)(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr) =
		find_real(&cache, "ibv_query_port", "IBVERBS_1.1");
	struct ibv_port_attr port = {};

	if (!query || query(context, path->port_num, &port))
		return 0;
	return port.lid | (path->src_path_bits & ((1 << port.lmc) - 1));
}

static void note_attributes(struct qp_record *known, struct ibv_context *context,
			    const struct ibv_qp_attr *attr, int mask)
{
	const struct ibv_ah_attr *path = &attr->ah_attr;

	KEEP_ERRNO();

	if (mask & IBV_QP_PORT)
		known->port = attr->port_num;
	if (mask & IBV_QP_DEST_QPN)
		known->remote_qp_num = attr->dest_qp_num;
	if (!(mask & IBV_QP_AV))
		return;

	known->route = route_of_attr(path);
	known->remote_lid = path->dlid;
	known->local_lid = 0;
	known->local_gid = (union ibv_gid){};
	known->remote_gid = (union ibv_gid){};
	if (!path->is_global) {
		known->local_lid = query_lid(context, path);
	} else {
		__auto_type query = real_verb(ibv_query_gid, "IBVERBS_1.1");
		union ibv_gid gid;

		known->remote_gid = path->grh.dgid;
		if (query && !query(context, path->port_num, path->grh.sgid_index, &gid))
			known->local_gid = gid;
	}
}

static void free_batch(struct qp_record *known)
{
	KEEP_ERRNO();

	free(__atomic_exchange_n(&known->batch.requests, NULL, __ATOMIC_RELAXED));
	known->batch = (struct batch){};
}

/* For a QP from a provider's own create call, or from verbs found with dlsym(). */
struct qp_record *adopt_qp(struct ibv_qp *qp, const struct qp_record *stale)
{
	bool connected = (qp->qp_type == IBV_QPT_RC || qp->qp_type == IBV_QPT_UC) &&
			 qp->state >= IBV_QPS_RTR;
	/* Not IBV_QP_STATE: asking for that would change qp->state under the program. */
	int mask = IBV_QP_CAP | (connected ? IBV_QP_PORT | IBV_QP_DEST_QPN | IBV_QP_AV : 0);
	struct qp_record initial, *known;
	struct ibv_qp_init_attr init = {};
	struct ibv_qp_attr attr = {};

	KEEP_ERRNO();

	__auto_type query = real_verb(ibv_query_qp, "IBVERBS_1.1");

	if (!query || query(qp, &attr, mask, &init)) {
		init = (struct ibv_qp_init_attr){};
		mask = 0;
	}
	initial = describe(qp, &init.cap, init.sq_sig_all);
	note_attributes(&initial, qp->context, &attr, mask);
	known = registry_adopt(&verbs_qps, qp, &initial, stale ? stale->record.id : 0);
	if (known)
		dump_qp(known);
	return known;
}

static struct ibv_qp_ex *hook_if_extended(struct ibv_qp *qp, uint64_t send_ops)
{
	__auto_type real = real_verb(ibv_qp_to_qp_ex, "IBVERBS_1.6");
	struct ibv_qp_ex *extended = real ? real(qp) : NULL;

	if (extended)
		hook_wr_calls(extended, send_ops);
	return extended;
}

exported struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	return hook_if_extended(qp, 0);
}

static void created(struct ibv_qp *qp, const struct ibv_qp_cap *cap, int sq_sig_all)
{
	struct qp_record initial = describe(qp, cap, sq_sig_all);

	registry_add(&verbs_qps, qp, &initial);
	trace_qp(qp_create, &initial);
}

exported struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	__auto_type real = real_verb(ibv_create_qp, "IBVERBS_1.1");
	struct ibv_qp *qp = real ? real(pd, qp_init_attr) : NULL;

	if (qp)
		created(qp, &qp_init_attr->cap, qp_init_attr->sq_sig_all);
	return qp;
}

DEFINE_HOOK(struct ibv_qp *, create_qp_ex, ALWAYS,
	    (struct ibv_context *context, struct ibv_qp_init_attr_ex *attr), (context, attr))
{
	struct ibv_qp *qp = real(context, attr);

	if (!qp)
		return NULL;
	created(qp, &attr->cap, attr->sq_sig_all);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		hook_if_extended(qp, attr->send_ops_flags);
	return qp;
}

exported int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	__auto_type real = real_verb(ibv_modify_qp, "IBVERBS_1.1");
	enum ibv_qp_state old_state = qp->state;
	struct qp_record *known, asked;
	int result;

	if (!real)
		return errno;
	watch_context(qp->context, false);
	known = qp_record(qp);
	if (!known)
		return real(qp, attr, attr_mask);

	asked = *known;
	note_attributes(&asked, qp->context, attr, attr_mask);
	if (attr_mask & IBV_QP_STATE)
		asked.state = attr->qp_state;
	/* Before the call, or another thread could poll the flushes before their reason shows. */
	if (attr_mask & IBV_QP_STATE && asked.state == IBV_QPS_ERR)
		trace_state(&asked, old_state, 0);

	result = real(qp, attr, attr_mask);
	if (attr_mask & IBV_QP_STATE && (result || asked.state != IBV_QPS_ERR))
		trace_state(&asked, old_state, error_of(result));
	if (!result) {
		/* Field by field: another thread may be building a batch. */
		known->state = asked.state;
		known->port = asked.port;
		known->remote_qp_num = asked.remote_qp_num;
		known->remote_lid = asked.remote_lid;
		known->local_lid = asked.local_lid;
		known->route = asked.route;
		known->local_gid = asked.local_gid;
		known->remote_gid = asked.remote_gid;
	}
	return result;
}

exported int ibv_destroy_qp(struct ibv_qp *qp)
{
	__auto_type real = real_verb(ibv_destroy_qp, "IBVERBS_1.1");
	struct qp_record *known = registry_find(&verbs_qps, qp);
	uint32_t id;
	int result;

	if (!real)
		return errno;
	if (!known)
		return real(qp);

	/* Before the call, after which another thread may be given the same number. */
	trace(verbs, qp_destroy, .device = known->device.text, .qp_num = qp->qp_num);
	free_batch(known);
	id = known->record.id;
	result = real(qp);
	if (result)
		dump_qp(known);
	else
		registry_remove(&verbs_qps, qp, id);
	return result;
}

void hook_qp_calls(struct ibv_context *context)
{
	hook_extended(create_qp_ex, context);
}
