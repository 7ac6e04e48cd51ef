// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ibv_wr_*() calls. A request is spread over several, and may yet be
 * aborted, so a batch is collected and announced at ibv_wr_complete().
 */
#include <stdlib.h>

#include "verbs/verbs.h"

/* Newer than some headers. The library at run time has them if a QP was made with them. */
#define WITH_FLUSH		(1 << 11)
#define WITH_ATOMIC_WRITE	(1 << 12)

struct newer_calls {
	void (*wr_abort)(struct ibv_qp_ex *qp);
	void (*wr_atomic_write)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
				const void *value);
	void (*wr_flush)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t remote_addr,
			 size_t length, uint8_t type, uint8_t level);
};

/*
 * The gate of all but wr_start, which sets it: 0 while tracing is off, and a new
 * number each time that it comes on. A batch counts only if it lies in one epoch.
 */
static unsigned int epoch;

static unsigned int update_epoch(void)
{
	static unsigned int last_epoch;
	unsigned int current = __atomic_load_n(&epoch, __ATOMIC_RELAXED);

	if (unlikely(!SENDS_ON)) {
		__atomic_store_n(&epoch, 0, __ATOMIC_RELAXED);
		return 0;
	}
	if (unlikely(!current)) {
		unsigned int next = count_up(&last_epoch);

		if (__atomic_compare_exchange_n(&epoch, &current, next, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return next;
	}
	return current;
}

static inline struct qp_record *in_batch(struct ibv_qp_ex *qp)
{
	struct qp_record *known = registry_find(&verbs_qps, qp);

	return known && known->batch.epoch && known->batch.epoch == epoch ? known : NULL;
}

static noinline bool grow(struct batch *batch)
{
	unsigned int capacity = batch->capacity ? 2 * batch->capacity : 4;
	void *requests;

	KEEP_ERRNO();

	requests = reallocarray(batch->requests, capacity, sizeof(*batch->requests));
	if (!requests)
		return false;
	batch->requests = requests;
	batch->capacity = capacity;
	return true;
}

static inline struct verbs_post_send *add_request(struct ibv_qp_ex *qp, uint32_t opcode,
						  uint32_t rkey, uint64_t remote_addr)
{
	struct qp_record *known = in_batch(qp);
	struct batch *batch;

	if (!known)
		return NULL;
	batch = &known->batch;
	if (batch->count == batch->capacity && !grow(batch)) {
		batch->epoch = 0;
		return NULL;
	}
	batch->wants_data = opcode != IBV_WR_LOCAL_INV && opcode != IBV_WR_BIND_MW &&
			    opcode != OPCODE_FLUSH && opcode != OPCODE_ATOMIC_WRITE;
	batch->requests[batch->count] = (struct verbs_post_send){
		.device = known->device.text,
		.qp_num = known->qp_num,
		.remote_qp_num = known->remote_qp_num,
		.wr_id = qp->wr_id,
		.opcode = opcode,
		.flags = qp->wr_flags,
		.sl = known->route.sl,
		.traffic_class = known->route.traffic_class,
		.remote_addr = remote_addr,
		.rkey = rkey,
	};
	return &batch->requests[batch->count++];
}

/* A provider's own builder, which we do not see, is followed by these calls too. */
static void set_data(struct qp_record *known, uint64_t length, size_t count, uint32_t flags)
{
	if (known && known->batch.wants_data) {
		struct verbs_post_send *request = &known->batch.requests[known->batch.count - 1];

		request->length = length;
		request->num_sge = count;
		request->flags |= flags;
		known->batch.wants_data = false;
	}
}

DEFINE_HOOK(void, wr_send, epoch, (struct ibv_qp_ex *qp), (qp))
{
	add_request(qp, IBV_WR_SEND, 0, 0);
	real(qp);
}

DEFINE_HOOK(void, wr_send_imm, epoch, (struct ibv_qp_ex *qp, __be32 data), (qp, data))
{
	add_request(qp, IBV_WR_SEND_WITH_IMM, 0, 0);
	real(qp, data);
}

DEFINE_HOOK(void, wr_send_inv, epoch, (struct ibv_qp_ex *qp, uint32_t rkey), (qp, rkey))
{
	add_request(qp, IBV_WR_SEND_WITH_INV, 0, 0);
	real(qp, rkey);
}

DEFINE_HOOK(void, wr_send_tso, epoch,
	    (struct ibv_qp_ex *qp, void *header, uint16_t size, uint16_t mss),
	    (qp, header, size, mss))
{
	add_request(qp, IBV_WR_TSO, 0, 0);
	real(qp, header, size, mss);
}

DEFINE_HOOK(void, wr_rdma_read, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr), (qp, rkey, addr))
{
	add_request(qp, IBV_WR_RDMA_READ, rkey, addr);
	real(qp, rkey, addr);
}

DEFINE_HOOK(void, wr_rdma_write, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr), (qp, rkey, addr))
{
	add_request(qp, IBV_WR_RDMA_WRITE, rkey, addr);
	real(qp, rkey, addr);
}

DEFINE_HOOK(void, wr_rdma_write_imm, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, __be32 data),
	    (qp, rkey, addr, data))
{
	add_request(qp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, addr);
	real(qp, rkey, addr, data);
}

DEFINE_HOOK(void, wr_atomic_cmp_swp, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, uint64_t compare, uint64_t swap),
	    (qp, rkey, addr, compare, swap))
{
	add_request(qp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, addr);
	real(qp, rkey, addr, compare, swap);
}

DEFINE_HOOK(void, wr_atomic_fetch_add, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, uint64_t add),
	    (qp, rkey, addr, add))
{
	add_request(qp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, addr);
	real(qp, rkey, addr, add);
}

DEFINE_HOOK(void, wr_atomic_write, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, const void *value),
	    (qp, rkey, addr, value))
{
	struct verbs_post_send *request = add_request(qp, OPCODE_ATOMIC_WRITE, rkey, addr);

	if (request)
		request->length = sizeof(uint64_t);
	real(qp, rkey, addr, value);
}

DEFINE_HOOK(void, wr_flush, epoch,
	    (struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, size_t length, uint8_t type,
	     uint8_t level),
	    (qp, rkey, addr, length, type, level))
{
	struct verbs_post_send *request = add_request(qp, OPCODE_FLUSH, rkey, addr);

	if (request)
		request->length = length;
	real(qp, rkey, addr, length, type, level);
}

DEFINE_HOOK(void, wr_local_inv, epoch, (struct ibv_qp_ex *qp, uint32_t rkey), (qp, rkey))
{
	add_request(qp, IBV_WR_LOCAL_INV, 0, 0);
	real(qp, rkey);
}

DEFINE_HOOK(void, wr_bind_mw, epoch,
	    (struct ibv_qp_ex *qp, struct ibv_mw *mw, uint32_t rkey,
	     const struct ibv_mw_bind_info *info),
	    (qp, mw, rkey, info))
{
	add_request(qp, IBV_WR_BIND_MW, 0, 0);
	real(qp, mw, rkey, info);
}

DEFINE_HOOK(void, wr_set_ud_addr, epoch,
	    (struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t qp_num, uint32_t qkey),
	    (qp, ah, qp_num, qkey))
{
	struct qp_record *known = in_batch(qp);

	if (known && known->batch.count) {
		struct verbs_post_send *request = &known->batch.requests[known->batch.count - 1];
		struct route route = route_of_ah(ah);

		request->remote_qp_num = qp_num;
		request->sl = route.sl;
		request->traffic_class = route.traffic_class;
	}
	real(qp, ah, qp_num, qkey);
}

DEFINE_HOOK(void, wr_set_sge, epoch,
	    (struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length),
	    (qp, lkey, addr, length))
{
	set_data(in_batch(qp), length, 1, 0);
	real(qp, lkey, addr, length);
}

DEFINE_HOOK(void, wr_set_sge_list, epoch,
	    (struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *list), (qp, count, list))
{
	struct qp_record *known = in_batch(qp);

	if (known)
		set_data(known, sge_length(list, count, known->cap.max_send_sge), count, 0);
	real(qp, count, list);
}

DEFINE_HOOK(void, wr_set_inline_data, epoch,
	    (struct ibv_qp_ex *qp, void *addr, size_t length), (qp, addr, length))
{
	set_data(in_batch(qp), length, 1, IBV_SEND_INLINE);
	real(qp, addr, length);
}

DEFINE_HOOK(void, wr_set_inline_data_list, epoch,
	    (struct ibv_qp_ex *qp, size_t count, const struct ibv_data_buf *list),
	    (qp, count, list))
{
	uint64_t length = 0;

	for (size_t i = 0; i < count; i++)
		length += list[i].length;
	set_data(in_batch(qp), length, count, IBV_SEND_INLINE);
	real(qp, count, list);
}

DEFINE_HOOK(int, wr_complete, epoch, (struct ibv_qp_ex *qp), (qp))
{
	struct qp_record *known = in_batch(qp);
	unsigned int count = known ? known->batch.count : 0;
	struct verbs_post_send first;
	int result;

	if (!count)
		return real(qp);

	for (unsigned int i = 0; i < count; i++)
		announce_send(&known->batch.requests[i]);
	/* The call unlocks the QP, after which the batch may be another thread's. */
	first = known->batch.requests[0];
	known->batch.epoch = 0;
	result = real(qp);
	if (unlikely(result))
		trace_refused_send(&first, count, error_of(result));
	return result;
}

DEFINE_HOOK(void, wr_start, SENDS_ON | epoch, (struct ibv_qp_ex *qp), (qp))
{
	struct qp_record *known;

	notice_usdt_tools();
	known = qp_record(&qp->qp_base);
	real(qp);
	/* mlx5 replaces wr_complete as the QP changes state, also in calls that we do not see. */
	if (!is_hooked(wr_complete, qp->wr_complete))
		hook_call(wr_complete, qp->wr_complete);
	if (known) {
		known->batch.epoch = update_epoch();
		known->batch.count = 0;
		known->batch.wants_data = false;
	}
}

void hook_wr_calls(struct ibv_qp_ex *qp, uint64_t send_ops)
{
	struct newer_calls *newer = (void *)&qp->wr_abort;

	if (send_ops & WITH_ATOMIC_WRITE)
		hook_call(wr_atomic_write, newer->wr_atomic_write);
	if (send_ops & WITH_FLUSH)
		hook_call(wr_flush, newer->wr_flush);

	/* Some programs convert their QP for every post. */
	if (is_hooked(wr_start, qp->wr_start))
		return;
	hook_call(wr_send, qp->wr_send);
	hook_call(wr_send_imm, qp->wr_send_imm);
	hook_call(wr_send_inv, qp->wr_send_inv);
	hook_call(wr_send_tso, qp->wr_send_tso);
	hook_call(wr_rdma_read, qp->wr_rdma_read);
	hook_call(wr_rdma_write, qp->wr_rdma_write);
	hook_call(wr_rdma_write_imm, qp->wr_rdma_write_imm);
	hook_call(wr_atomic_cmp_swp, qp->wr_atomic_cmp_swp);
	hook_call(wr_atomic_fetch_add, qp->wr_atomic_fetch_add);
	hook_call(wr_local_inv, qp->wr_local_inv);
	hook_call(wr_bind_mw, qp->wr_bind_mw);
	hook_call(wr_set_ud_addr, qp->wr_set_ud_addr);
	hook_call(wr_set_sge, qp->wr_set_sge);
	hook_call(wr_set_sge_list, qp->wr_set_sge_list);
	hook_call(wr_set_inline_data, qp->wr_set_inline_data);
	hook_call(wr_set_inline_data_list, qp->wr_set_inline_data_list);
	hook_call(wr_start, qp->wr_start);
}
