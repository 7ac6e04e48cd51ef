// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What every data transfer goes through, from its call to its return. */
#include "fabric/fabric.h"
#include "fabric/link.h"

#define IDS_PER_BLOCK 1024

bool ops_seen;

static __thread struct thread_ops {
	struct operation *current;
	uint64_t last_id;
} this_thread;

/* Threads take ids a block at a time, so as not to contend for the counter. */
static uint64_t next_id(struct thread_ops *thread)
{
	static uint64_t taken;

	if (thread->last_id % IDS_PER_BLOCK == 0)
		thread->last_id = __atomic_fetch_add(&taken, IDS_PER_BLOCK, __ATOMIC_RELAXED);
	return ++thread->last_id;
}

/* A provider also refills its receive queue during a send; that is no part of the send. */
static struct operation *parent_of(const struct operation *op)
{
	struct operation *parent = op->parent;

	if (parent && is_receive_op(parent->event.op) == is_receive_op(op->event.op))
		return parent;
	return NULL;
}

/* Emits the events of @op and its ancestors that are still owed, outermost first. */
static void announce(struct operation *op)
{
	while (!op->event.op_id) {
		struct operation *first = op, *parent;

		while ((parent = parent_of(first)) && !parent->event.op_id)
			first = parent;
		first->event.parent_id = parent ? parent->event.op_id : 0;
		first->event.op_id = next_id(op->thread);
		emit_fabric_op(&first->event);
	}
}

static bool will_complete(const struct fabric_op *event, const struct ep_record *ep,
			  const struct direction *direction)
{
	if (event->form == FORM_INJECT || event->form == FORM_INJECT_DATA)
		return false;
	/* A shared context's receives complete on the CQs of the endpoints that use it. */
	if (!direction->cq && ep->type != EP_SHARED_RX)
		return false;
	return !direction->selective || event->flags & FI_COMPLETION;
}

bool op_begin(struct operation *op, struct fid_ep *ep)
{
	struct thread_ops *thread = &this_thread;
	struct fabric_op *event = &op->event;
	const struct direction *direction;
	struct ep_record *known;

	notice_usdt_tools();
	known = registry_find(&fabric_eps, ep);
	op->parent = thread->current;
	/* Some providers turn one form of a call into another on the same endpoint. */
	if (!known || (op->parent && op->parent->ep == known))
		return false;

	direction = is_receive_op(event->op) ? &known->rx : &known->tx;
	event->ep = known->record.id;
	event->layer = op->parent ? 1 : known->layer;
	if (known->type == FI_EP_MSG)
		event->peer = -1;
	if (event->form != FORM_MSG)
		event->flags = direction->op_flags;
	event->completes = will_complete(event, known, direction);
	op->ep = known;
	op->thread = thread;
	op->retry = unlikely(__atomic_load_n(&known->runs, __ATOMIC_RELAXED)) && in_run(op);
	if (!op->retry)
		announce(op);
	if (unlikely(!ops_seen))
		ops_seen = true;
	thread->current = op;
	return true;
}

ssize_t op_end(struct operation *op, ssize_t result)
{
	const struct fabric_op *event = &op->event;

	op->thread->current = op->parent;
	if (likely(!result && !op->retry))
		return 0;

	if (op->retry && result != -FI_EAGAIN) {
		end_run(op, result < 0 ? RUN_FAILED : RUN_ACCEPTED);
		announce(op);
	}
	if (result < 0 && event->op_id)
		trace(fabric, op_failed, .ep = event->ep, .layer = event->layer,
		      .op_id = event->op_id, .op = event->op, .context = event->context,
		      .peer = event->peer, .error = -result);
	if (result == -FI_EAGAIN)
		extend_run(op);
	return result;
}

bool in_operation(void)
{
	return this_thread.current;
}

struct operation *announce_current_op(bool receive)
{
	struct operation *op = this_thread.current;

	if (!op || is_receive_op(op->event.op) != receive)
		return NULL;
	announce(op);
	return op;
}

void link_request(const struct operation *op, const char *device, uint32_t queue_num,
		  bool is_srq, uint64_t wr_id)
{
	const struct operation *top = op;

	while (parent_of(top))
		top = top->parent;
	trace(fabric, op_wr, .op_id = op->event.op_id, .top_op_id = top->event.op_id,
	      .device = device, .queue_num = queue_num, .is_srq = is_srq, .wr_id = wr_id);
}
