// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that rdma-core's providers have themselves, and the copy of
 * efa's with which libfabric drives that device directly.
 */
#include "protocol/rdma.h"
#include "protocol/verbs/queue.h"

enum { DEVICE, ID, QUEUE, RECEIVING_QP, IS_SRQ, OPCODE, FLAGS, LENGTH, STATUS, VENDOR_ERROR };

static const struct symbol efa_ops[] = {
	{ "SEND", 0 }, { "RDMA_READ", 1 }, { "RDMA_WRITE", 2 }, {}
};

static struct qp *event_qp(struct user_state *user, const struct event *event, unsigned int slot)
{
	struct process *process = user_process(user, event);

	/* libfabric's direct path goes round the probes, so nothing repeats its events. */
	if (verbs_of(process)->probed && strcmp(event->spec->system, "efa"))
		return NULL;
	return qp_get(user, process, event_string(event, DEVICE), event_number(event, slot),
		      event_number(event, IS_SRQ));
}

static s64 event_length(const struct event *event)
{
	return event_has(event, LENGTH) ? (s64)(u32)event_number(event, LENGTH) : UNKNOWN;
}

static void post_recv(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, QUEUE);

	if (qp)
		queue_post(user, qp, &qp->recv, &(struct work){
			.id = event_number(event, ID), .op = "RECV", .bytes = UNKNOWN,
		}, event);
}

static void complete(struct user_state *user, struct qp *qp, s64 opcode, const struct event *event)
{
	qp_complete(user, qp, &(struct completion){
		.id = event_number(event, ID),
		.status = event_number(event, STATUS),
		.opcode = opcode,
		.bytes = event_length(event),
		.vendor_error = event_number(event, VENDOR_ERROR),
	}, event);
}

/* efa takes only signalled requests, and completes them in any order. */
static void efa_post_send(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, QUEUE);
	const char *op = event_has(event, OPCODE) ?
			 symbol_name(efa_ops, event_number(event, OPCODE)) : NULL;

	if (qp)
		queue_post(user, qp, &qp->send, &(struct work){
			.id = event_number(event, ID),
			.op = op ? op : "UNKNOWN",
			.bytes = event_length(event),
			.signalled = true,
		}, event);
}

/* The local QP is the source of a send, and the destination of a receive. */
static void efa_completion(void *user, const struct event *event)
{
	s64 opcode = event_number(event, OPCODE);
	struct qp *qp = event_qp(user, event, opcode & WC_RECV ? RECEIVING_QP : QUEUE);

	if (!qp)
		return;
	qp->connectionless = true;
	complete(user, qp, opcode, event);
}

/*
 * hns logs libibverbs' opcode from ibv_post_send() and the hardware's from
 * ibv_wr_*(), and nothing tells which. So the completions name the requests.
 */
static void hns_post_send(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, QUEUE);

	if (qp)
		queue_post(user, qp, &qp->send, &(struct work){
			.id = event_number(event, ID),
			.raw_opcode = event_number(event, OPCODE),
			.bytes = event_length(event),
			.signalled = event_number(event, FLAGS) & SEND_SIGNALLED,
		}, event);
}

static void hns_poll_cq(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, QUEUE);

	if (qp)
		complete(user, qp,
			 event_number(event, STATUS) ? WC_UNKNOWN : event_number(event, OPCODE),
			 event);
}

#define EVENT(provider, event, handler, needed, ...)					\
	{ provider, event, handler, .needs = "wr_id " needed,				\
	  .tells = "which work requests were posted, and how they ended",		\
	  .fields = { STRING("dev_name", DEVICE), NUMBER("wr_id", ID), __VA_ARGS__ } }
#define EFA_EVENTS(provider, prefix)							\
	EVENT(provider, prefix "post_send", efa_post_send, "src_qp_num",		\
	      NUMBER("src_qp_num", QUEUE),						\
	      SYMBOL("op_type", OPCODE, efa_ops), NUMBER("length", LENGTH)),		\
	EVENT(provider, prefix "post_recv", post_recv, "qp_num",			\
	      NUMBER("qp_num", QUEUE)),							\
	EVENT(provider, prefix "process_completion", efa_completion,			\
	      "status opcode src_qp_num dst_qp_num",					\
	      SYMBOL("status", STATUS, wc_statuses), SYMBOL("opcode", OPCODE, wc_opcodes), \
	      NUMBER("src_qp_num", QUEUE), NUMBER("dst_qp_num", RECEIVING_QP),		\
	      NUMBER("length", LENGTH))

static const struct event_spec specs[] = {
	EFA_EVENTS("rdma_core_efa", ""),
	EFA_EVENTS("efa", "data_path_direct_"),
	EVENT("rdma_core_hns", "post_send", hns_post_send, "lqpn opcode send_flags",
	      NUMBER("lqpn", QUEUE),
	      NUMBER("opcode", OPCODE), NUMBER("send_flags", FLAGS), NUMBER("msg_len", LENGTH)),
	EVENT("rdma_core_hns", "post_recv", post_recv, "rqn is_srq", NUMBER("rqn", QUEUE),
	      NUMBER("is_srq", IS_SRQ)),
	EVENT("rdma_core_hns", "poll_cq", hns_poll_cq, "lqpn status opcode", NUMBER("lqpn", QUEUE),
	      SYMBOL("status", STATUS, wc_statuses), SYMBOL("opcode", OPCODE, wc_opcodes),
	      NUMBER("vendor_err", VENDOR_ERROR), NUMBER("byte_len", LENGTH)),
	/* With no id and no completion, these show only that the probes would have more. */
	{ "rdma_core_mlx5", "post_send" },
	{ "rdma_core_rxe", "post_send" },
	{}
};

const struct event_family verbs_provider_family = {
	.coverage = { .protocol = PROTOCOL_VERBS },
	.proves_rdma = true,
	.specs = specs,
};
