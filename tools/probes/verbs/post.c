// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * ibv_post_send(), ibv_post_recv() and ibv_post_srq_recv().
 *
 * A request is announced before it is posted: afterwards another thread may
 * have polled its completion already, and freed it.
 */
#include "verbs/verbs.h"

#define RECEIVES_ON (event_on(verbs, post_recv) | event_on(verbs, post_failed) | usdt_dumped)

/* A provider refuses too long a list unread, so such a list may not exist in full. */
uint64_t sge_length(const struct ibv_sge *list, size_t count, uint32_t max_sge)
{
	uint64_t length = 0;

	if (!list || count > (max_sge ?: 1))
		return 0;
	for (size_t i = 0; i < count; i++)
		length += list[i].length;
	return length;
}

void trace_refused_send(const struct verbs_post_send *request, uint32_t unposted, int error)
{
	trace(verbs, post_failed, .device = request->device, .queue = QUEUE_SEND,
	      .queue_num = request->qp_num, .wr_id = request->wr_id, .opcode = request->opcode,
	      .flags = request->flags, .length = request->length, .num_sge = request->num_sge,
	      .unposted = unposted, .error = error);
}

static void describe_send(struct verbs_post_send *event, const struct qp_record *qp,
			  const struct ibv_send_wr *wr)
{
	*event = (struct verbs_post_send){
		.device = qp->device.text,
		.qp_num = qp->qp_num,
		.remote_qp_num = qp->remote_qp_num,
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.flags = wr->send_flags,
		.sl = qp->route.sl,
		.traffic_class = qp->route.traffic_class,
	};

	switch (event->opcode) {
	case IBV_WR_LOCAL_INV:
	case IBV_WR_BIND_MW:
		/* These carry no data, so their list need not be set. */
		return;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
	case IBV_WR_RDMA_READ:
	case OPCODE_ATOMIC_WRITE:
	case OPCODE_FLUSH:
		event->remote_addr = wr->wr.rdma.remote_addr;
		event->rkey = wr->wr.rdma.rkey;
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		event->remote_addr = wr->wr.atomic.remote_addr;
		event->rkey = wr->wr.atomic.rkey;
		break;
	default:
		if (qp->type == IBV_QPT_UD || qp->type == IBV_QPT_DRIVER) {
			struct route route = route_of_ah(wr->wr.ud.ah);

			event->remote_qp_num = wr->wr.ud.remote_qpn;
			event->sl = route.sl;
			event->traffic_class = route.traffic_class;
		}
	}
	event->num_sge = wr->num_sge;
	event->length = sge_length(wr->sg_list, event->num_sge, qp->cap.max_send_sge);
}

/*
 * Not every failure sets *bad_wr, and its old value may be anything. So the
 * provider gets a variable of ours that holds this mark, and whatever it stores
 * there is passed on.
 */
static union {
	struct ibv_send_wr send;
	struct ibv_recv_wr recv;
} untouched;

DEFINE_HOOK(int, post_send, SENDS_ON,
	    (struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr),
	    (qp, wr, bad_wr))
{
	struct ibv_send_wr *bad = &untouched.send;
	struct verbs_post_send event;
	const struct qp_record *known;
	uint32_t unposted = 0;
	int result;

	notice_usdt_tools();
	known = qp_record(qp);
	if (!known || !wr)
		return real(qp, wr, bad_wr);

	for (const struct ibv_send_wr *each = wr; each; each = each->next) {
		describe_send(&event, known, each);
		announce_send(&event);
	}
	result = real(qp, wr, bad_wr ? &bad : NULL);
	if (bad_wr && bad != &untouched.send)
		*bad_wr = bad;
	if (likely(!result))
		return 0;

	if (!bad || bad == &untouched.send)
		bad = wr;
	describe_send(&event, known, bad);
	for (; bad; bad = bad->next)
		unposted++;
	trace_refused_send(&event, unposted, error_of(result));
	return result;
}

struct receive_queue {
	const char *device;
	uint32_t number;
	uint32_t max_sge;
	bool is_srq;
};

static inline void announce_receives(const struct receive_queue *queue,
				     const struct ibv_recv_wr *wr)
{
	struct operation *op = op_to_link(true);

	for (; wr; wr = wr->next) {
		trace(verbs, post_recv, .device = queue->device, .queue_num = queue->number,
		      .wr_id = wr->wr_id, .num_sge = wr->num_sge, .is_srq = queue->is_srq,
		      .length = sge_length(wr->sg_list, wr->num_sge, queue->max_sge));
		if (op)
			link_request(op, queue->device, queue->number, queue->is_srq, wr->wr_id);
	}
}

static void trace_refused_receives(const struct receive_queue *queue,
				   const struct ibv_recv_wr *first,
				   const struct ibv_recv_wr *bad, int result)
{
	uint32_t unposted = 0;

	if (!bad || bad == &untouched.recv)
		bad = first;
	for (const struct ibv_recv_wr *each = bad; each; each = each->next)
		unposted++;
	trace(verbs, post_failed, .device = queue->device,
	      .queue = queue->is_srq ? QUEUE_SRQ : QUEUE_RECV, .queue_num = queue->number,
	      .wr_id = bad->wr_id, .opcode = OPCODE_RECV, .num_sge = bad->num_sge,
	      .length = sge_length(bad->sg_list, bad->num_sge, queue->max_sge),
	      .unposted = unposted, .error = error_of(result));
}

DEFINE_HOOK(int, post_recv, RECEIVES_ON,
	    (struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr),
	    (qp, wr, bad_wr))
{
	struct ibv_recv_wr *bad = &untouched.recv;
	const struct qp_record *known;
	struct receive_queue queue;
	int result;

	notice_usdt_tools();
	known = qp_record(qp);
	if (!known || !wr)
		return real(qp, wr, bad_wr);

	queue = (struct receive_queue){ known->device.text, qp->qp_num, known->cap.max_recv_sge };
	announce_receives(&queue, wr);
	result = real(qp, wr, bad_wr ? &bad : NULL);
	if (bad_wr && bad != &untouched.recv)
		*bad_wr = bad;
	if (unlikely(result))
		trace_refused_receives(&queue, wr, bad, result);
	return result;
}

DEFINE_HOOK(int, post_srq_recv, RECEIVES_ON,
	    (struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr),
	    (srq, wr, bad_wr))
{
	struct ibv_recv_wr *bad = &untouched.recv;
	const struct srq_record *known;
	struct receive_queue queue;
	int result;

	notice_usdt_tools();
	known = srq_record(srq);
	if (!known || !wr)
		return real(srq, wr, bad_wr);

	queue = (struct receive_queue){
		known->device.text, known->record.id, known->max_sge, true
	};
	announce_receives(&queue, wr);
	result = real(srq, wr, bad_wr ? &bad : NULL);
	if (bad_wr && bad != &untouched.recv)
		*bad_wr = bad;
	if (unlikely(result))
		trace_refused_receives(&queue, wr, bad, result);
	return result;
}

void hook_post_calls(struct ibv_context *context)
{
	hook_call(post_send, context->ops.post_send);
	hook_call(post_recv, context->ops.post_recv);
	hook_call(post_srq_recv, context->ops.post_srq_recv);
}
