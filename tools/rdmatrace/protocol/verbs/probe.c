// SPDX-License-Identifier: GPL-2.0
/* The events of this project's libibverbs probes. */
#include <errno.h>
#include <stdio.h>

#include "lib/units.h"
#include "protocol/rdma.h"
#include "protocol/user/ranks.h"
#include "protocol/verbs/queue.h"

enum {
	DEVICE, NUMBER_OF_QUEUE, IS_SRQ, QUEUE, ID, OPCODE, FLAGS, LENGTH, SGES, UNPOSTED, ERROR,
	CQ, STATUS, VENDOR_ERROR, TYPE, SEND_CQ, RECV_CQ, SRQ, MAX_SEND, MAX_RECV, MAX_SEND_SGE,
	MAX_RECV_SGE, SIGNALS_ALL, OLD_STATE, NEW_STATE, LOCAL_GID, REMOTE_GID, REMOTE_LID, VISIBLE,
	REMOTE_QP, PORT, LID, EMPTY_POLLS,
};

enum { QUEUE_SEND, QUEUE_RECV, QUEUE_SRQ };
enum { QP_RESET, QP_INIT, QP_RTR, QP_RTS, QP_SQD, QP_SQE, QP_ERR };
enum { WR_WRITE_WITH_IMM = 1, WR_SEND, WR_SEND_WITH_IMM, WR_READ, WR_SEND_WITH_INV = 9 };
enum { QP_UD = 4, QP_RAW_PACKET = 8, QP_DRIVER = 255 };
enum {
	ASYNC_CQ_ERR, ASYNC_QP_FATAL, ASYNC_QP_REQ_ERR, ASYNC_QP_ACCESS_ERR,
	ASYNC_DEVICE_FATAL = 8, ASYNC_PORT_ERR = 10,
};

struct local_port {
	struct entry entry;
	const char *lid;
};

static const struct symbol qp_states[] = {
	{ "RESET", QP_RESET }, { "INIT", QP_INIT }, { "RTR", QP_RTR }, { "RTS", QP_RTS },
	{ "SQD", QP_SQD }, { "SQE", QP_SQE }, { "ERR", QP_ERR }, {}
};

static struct process *probed_process(struct user_state *user, const struct event *event)
{
	struct process *process = user_process(user, event);

	verbs_of(process)->probed = true;
	return process;
}

static struct qp *event_qp(struct user_state *user, const struct event *event, bool is_srq)
{
	return qp_get(user, probed_process(user, event), event_string(event, DEVICE),
		      event_number(event, NUMBER_OF_QUEUE), is_srq);
}

static void destroy(struct user_state *user, const struct event *event, bool is_srq)
{
	struct qp *qp = qp_find(probed_process(user, event), event_string(event, DEVICE),
				event_number(event, NUMBER_OF_QUEUE), is_srq);

	if (!qp)
		return;
	qp_abandon(user, qp, event->time);
	if (!qp->life.lost && !qp->closing)
		user_signal(user, qp->connection, SIGNAL_CLOSED, event->time, CAUSE_NONE,
			    "QP %u destroyed", qp->number);
	qp_free(user, qp);
}

static struct qp *describe(struct user_state *user, const struct event *event, bool is_srq)
{
	struct qp *qp = event_qp(user, event, is_srq);
	s64 type = event_number(event, TYPE);

	if (!qp)
		return NULL;
	qp->send.capacity = event_number(event, MAX_SEND);
	qp->send.max_sge = event_number(event, MAX_SEND_SGE);
	qp->send.cq = event_number(event, SEND_CQ);
	qp->recv.capacity = event_number(event, MAX_RECV);
	qp->recv.max_sge = event_number(event, MAX_RECV_SGE);
	qp->recv.cq = event_number(event, RECV_CQ);
	qp->srq = event_number(event, SRQ);
	qp->signals_all = event_number(event, SIGNALS_ALL);
	qp->connectionless = type == QP_UD || type == QP_RAW_PACKET || type == QP_DRIVER;
	qp->described = qp->send.capacity || qp->recv.capacity;
	return qp;
}

static void create(struct user_state *user, const struct event *event, bool is_srq)
{
	struct qp *qp;

	destroy(user, event, is_srq);
	qp = describe(user, event, is_srq);
	if (!qp)
		return;
	qp->created_ns = event->time;
	qp->state = QP_RESET;
	qp->send.whole = true;
	qp->recv.whole = true;
}

static void qp_create(void *user, const struct event *event)
{
	create(user, event, false);
}

static void qp_live(void *user, const struct event *event)
{
	describe(user, event, false);
}

static void qp_destroy(void *user, const struct event *event)
{
	destroy(user, event, false);
}

static void srq_create(void *user, const struct event *event)
{
	create(user, event, true);
}

static void srq_live(void *user, const struct event *event)
{
	describe(user, event, true);
}

static void srq_destroy(void *user, const struct event *event)
{
	destroy(user, event, true);
}

static const char *lid_address(u16 lid)
{
	char text[16];

	snprintf(text, sizeof(text), "lid%u", lid);
	return lid ? intern_string(text) : NULL;
}

static void port_lid(void *user, const struct event *event)
{
	struct table *ports = &probed_process(user, event)->verbs->ports;
	uintptr_t device = (uintptr_t)event_string(event, DEVICE);
	struct local_port *port = table_get(ports, device, event_number(event, PORT)) ?:
		user_object_new(user, ports, sizeof(*port), device, event_number(event, PORT));

	if (port)
		port->lid = lid_address(event_number(event, LID));
}

static void note_addresses(struct qp *qp, const struct event *event)
{
	const struct local_port *port = table_get(&qp->process->verbs->ports, (uintptr_t)qp->device,
						  event_number(event, PORT));
	const char *local = event_string(event, LOCAL_GID);
	const char *remote = event_string(event, REMOTE_GID);

	if (!remote) {
		remote = lid_address(event_number(event, REMOTE_LID));
		local = local ?: port && remote ? port->lid : NULL;
	}
	if (local)
		qp->local.host = local;
	if (remote)
		qp->remote.host = remote;
	if (qp->connection) {
		qp->connection->client = qp->local;
		qp->connection->server = qp->remote;
	}
}

static void qp_state(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, false);
	s64 state = event_number(event, NEW_STATE), error = event_number(event, ERROR);

	if (!qp)
		return;
	note_addresses(qp, event);
	if (error) {
		if (state == QP_RTR || state == QP_RTS)
			user_signal(user, qp_connection(user, qp), SIGNAL_CONNECT_FAILED,
				    event->time, CAUSE_NONE, "QP %u could not be moved to %s: %s",
				    qp->number, symbol_name(qp_states, state),
				    errno_name(error));
		return;
	}
	qp->state = state;
	if (state == QP_RTR || state == QP_RTS) {
		process_rank(user, qp->process, event->time);
		qp->process->verbs->has_connected |= known(qp->created_ns);
		qp_pair(user, qp, event_number(event, REMOTE_QP));
	}
	if (state == event_number(event, OLD_STATE) && state != QP_ERR)
		return;
	if (state == QP_ERR || state == QP_RESET) {
		if (!qp->life.lost && !qp->closing)
			user_signal(user, qp->connection, SIGNAL_CLOSED, event->time, CAUSE_NONE,
				    "the program moved QP %u to %s", qp->number,
				    symbol_name(qp_states, state));
		rank_stalled(user, qp->process, event->time, true);
		qp->closing = true;
		if (state == QP_RESET)
			qp_abandon(user, qp, event->time);
	} else if (state == QP_RTR) {
		qp->closing = false;
		qp->life = LIFE_ASSUMED_UP;
		user_signal(user, qp->connection, SIGNAL_CONNECTED, event->time, CAUSE_NONE,
			    "QP %u is ready", qp->number);
	}
}

static void post_send(void *user, const struct event *event)
{
	struct qp *qp = event_qp(user, event, false);
	s64 opcode = event_number(event, OPCODE);
	const char *op = symbol_name(wr_opcodes, opcode);

	if (qp)
		queue_post(user, qp, &qp->send, &(struct work){
			.id = event_number(event, ID),
			.op = op ? op : "UNKNOWN",
			.bytes = max64(event_number(event, LENGTH), 0),
			.signalled = event_number(event, FLAGS) & SEND_SIGNALLED,
			.is_message = opcode == WR_SEND || opcode == WR_SEND_WITH_IMM ||
				      opcode == WR_SEND_WITH_INV || opcode == WR_WRITE_WITH_IMM,
			.is_read = opcode == WR_READ,
		}, event);
}

static void post_recv(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct qp *qp;

	/* Most of a large job's events are these, and they say nothing of the clocks. */
	if (session_is_preview(user->session))
		return;
	qp = event_qp(user, event, event_number(event, IS_SRQ));
	if (qp)
		queue_post(user, qp, &qp->recv, &(struct work){
			.id = event_number(event, ID), .op = "RECV", .bytes = UNKNOWN,
		}, event);
}

static void print_occupancy(FILE *out, const struct work_queue *queue, s64 now_ns)
{
	const struct work *work = NULL;
	unsigned int unsignalled = 0;

	/* A program may try again without end, so the count is of the newest only. */
	while (unsignalled < 4096 && (work = work_before(queue, work)) && !work->signalled)
		unsignalled++;
	fprintf(out, "it held %s%u", queue->whole ? "" : "at least ", table_count(&queue->works));
	if (queue->capacity)
		fprintf(out, " of %u", queue->capacity);
	fputs(" requests", out);
	if (unsignalled)
		fprintf(out, ", the last %u unsignalled", unsignalled);
	if (known(queue->completed_ns))
		fprintf(out, "; its last completion was polled %s before",
			format_duration(now_ns - queue->completed_ns).text);
	else if (queue->whole)
		fputs("; no completion of it had been polled", out);
}

/* Prints why a post was refused, and returns the cause. */
static enum cause explain_refusal(FILE *out, const struct qp *qp, const struct work_queue *queue,
				  const struct event *event)
{
	s64 error = event_number(event, ERROR), sges = event_number(event, SGES);
	const char *state = symbol_name(qp_states, qp->state);

	if (qp->is_srq)
		fprintf(out, "SRQ %u", qp->number);
	else
		fprintf(out, "the %s queue of QP %u", queue->receives ? "receive" : "send",
			qp->number);
	fprintf(out, " refused a post with %s", errno_name(error));
	if (queue->capacity && sges > queue->max_sge) {
		fprintf(out, ": it has %lld SGEs, and the queue takes %u", sges, queue->max_sge);
		return CAUSE_TOO_MANY_SGES;
	}
	/* Providers also say ENOMEM of inline data that is too long. */
	if ((error == ENOMEM || error == ENOSPC) &&
	    (!queue->whole || table_count(&queue->works) >= queue->capacity)) {
		fputs(": ", out);
		print_occupancy(out, queue, event->time);
		return CAUSE_QUEUE_FULL;
	}
	if (!qp->is_srq && state && qp->state < (queue->receives ? QP_INIT : QP_RTS)) {
		fprintf(out, ": the QP is in the state %s", state);
		return CAUSE_WRONG_STATE;
	}
	fputs("; ", out);
	print_occupancy(out, queue, event->time);
	return CAUSE_REFUSED;
}

static void post_failed(void *state, const struct event *event)
{
	struct user_state *user = state;
	s64 kind = event_number(event, QUEUE);
	struct qp *qp = event_qp(user, event, kind == QUEUE_SRQ);
	char detail[256] = "";
	struct work_queue *queue;
	struct signal_origin at;
	enum cause cause;
	FILE *out;

	if (!qp)
		return;
	queue = kind == QUEUE_SEND ? &qp->send : &qp->recv;
	queue_take_back(user, qp, queue, event_number(event, UNPOSTED), event);
	out = fmemopen(detail, sizeof(detail) - 1, "w");
	if (!out)
		die("out of memory");
	cause = explain_refusal(out, qp, queue, event);
	fclose(out);
	at = user_origin(user, qp_connection(user, qp), NULL, event->time);
	signal_printf(&at, SIGNAL_POST_FAILED, cause, "%s", detail);
}

static void poll_cq(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);
	struct qp *qp = qp_find(process, event_string(event, DEVICE),
				event_number(event, NUMBER_OF_QUEUE), false);

	verbs_note_polled_cq(user, process, event_number(event, CQ));
	/* A CQ may still hold the completions of a QP that has been destroyed. */
	if (!qp && !process->seen_whole && event_number(event, STATUS) != WC_FLUSHED)
		qp = event_qp(user, event, false);
	if (qp)
		qp_complete(user, qp, &(struct completion){
			.id = event_number(event, ID),
			.status = event_number(event, STATUS),
			.opcode = event_number(event, OPCODE),
			.bytes = (u32)event_number(event, LENGTH),
			.cq = event_number(event, CQ),
			.vendor_error = event_number(event, VENDOR_ERROR),
			.empty_polls = event_number(event, EMPTY_POLLS),
		}, event);
}

static void cq_live(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);

	if (process->seen_whole && !process->listed_again)
		verbs_note_foreign_cq(user, process, event_number(event, CQ));
}

/* A program that has armed its CQ sleeps in ibv_get_cq_event(), or in poll(). */
static void cq_sleep(void *user, const struct event *event)
{
	rank_polled(probed_process(user, event), event->time, event->time, true);
}

static bool concerns(const struct qp *qp, const struct event *event)
{
	s64 type = event_number(event, TYPE), cq = event_number(event, CQ);

	if (type == ASYNC_CQ_ERR)
		return cq && (qp->send.cq == cq || qp->recv.cq == cq);
	if (type == ASYNC_DEVICE_FATAL || type == ASYNC_PORT_ERR)
		return qp->connection;
	return type <= ASYNC_QP_ACCESS_ERR &&
	       qp->number == event_number(event, NUMBER_OF_QUEUE);
}

static void async_event(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);
	const char *device = event_string(event, DEVICE);
	s64 type = event_number(event, TYPE);
	enum cause cause = type == ASYNC_PORT_ERR ? CAUSE_PORT_DOWN :
			   type == ASYNC_CQ_ERR ? CAUSE_CQ_ERROR : CAUSE_QP_ERROR;
	struct qp *qp;

	table_for_each(qp, &process->verbs->qps, entry) {
		if (qp->is_srq || qp->device != device || qp->closing ||
		    !concerns(qp, event))
			continue;
		user_signal(user, qp_connection(user, qp),
			    type == ASYNC_DEVICE_FATAL ? SIGNAL_DEVICE_REMOVED : SIGNAL_OTHER_CAUSE,
			    event->time, cause, "asynchronous event %s for QP %u",
			    qp_event_name(type), qp->number);
		/* A QP outlives a short loss of its link. */
		if (type != ASYNC_PORT_ERR)
			qp_lose(user, qp, event->time);
	}
}

static void mr_reg(void *user, const struct event *event)
{
	if (!event_number(event, ERROR))
		region_register(user, probed_process(user, event), event_number(event, ID),
				event_number(event, LENGTH), event_number(event, VISIBLE),
				event->time);
}

static void mr_dereg(void *user, const struct event *event)
{
	if (!event_number(event, ERROR))
		region_deregister(user, probed_process(user, event), event_number(event, ID),
				  event->time);
}

#define EVENT(event, handler, ...) \
	{ "rdmatrace_verbs", event, handler, .fields = { STRING("device", DEVICE), __VA_ARGS__ } }
#define QP_NUMBER	NUMBER("qp_num", NUMBER_OF_QUEUE)
#define QP_EVENT(event)									\
	EVENT(#event, event, QP_NUMBER, NUMBER("type", TYPE), NUMBER("srq", SRQ),	\
	      NUMBER("send_cq", SEND_CQ), NUMBER("recv_cq", RECV_CQ),			\
	      NUMBER("max_send_wr", MAX_SEND), NUMBER("max_recv_wr", MAX_RECV),		\
	      NUMBER("max_send_sge", MAX_SEND_SGE), NUMBER("max_recv_sge", MAX_RECV_SGE), \
	      NUMBER("sq_sig_all", SIGNALS_ALL))
#define SRQ_EVENT(event)								\
	EVENT(#event, event, NUMBER("srq", NUMBER_OF_QUEUE), NUMBER("max_wr", MAX_RECV), \
	      NUMBER("max_sge", MAX_RECV_SGE))

static const struct event_spec specs[] = {
	QP_EVENT(qp_create),
	QP_EVENT(qp_live),
	EVENT("qp_destroy", qp_destroy, QP_NUMBER),
	EVENT("qp_state", qp_state, QP_NUMBER, SYMBOL("old_state", OLD_STATE, qp_states),
	      SYMBOL("new_state", NEW_STATE, qp_states), STRING("local_gid", LOCAL_GID),
	      STRING("remote_gid", REMOTE_GID), NUMBER("remote_lid", REMOTE_LID),
	      NUMBER("error", ERROR), NUMBER("remote_qp_num", REMOTE_QP), NUMBER("port", PORT)),
	EVENT("port_lid", port_lid, NUMBER("port", PORT), NUMBER("lid", LID)),
	EVENT("cq_live", cq_live, NUMBER("cq", CQ)),
	{ "rdmatrace_verbs", "cq_arm", cq_sleep },
	{ "rdmatrace_verbs", "cq_wait", cq_sleep },
	SRQ_EVENT(srq_create),
	SRQ_EVENT(srq_live),
	SRQ_EVENT(srq_destroy),
	EVENT("post_send", post_send, QP_NUMBER, NUMBER("wr_id", ID),
	      SYMBOL("opcode", OPCODE, wr_opcodes), NUMBER("flags", FLAGS),
	      NUMBER("length", LENGTH)),
	EVENT("post_recv", post_recv, NUMBER("queue_num", NUMBER_OF_QUEUE), NUMBER("wr_id", ID),
	      NUMBER("is_srq", IS_SRQ)),
	EVENT("post_failed", post_failed, NUMBER("queue", QUEUE),
	      NUMBER("queue_num", NUMBER_OF_QUEUE), NUMBER("num_sge", SGES),
	      NUMBER("unposted", UNPOSTED), NUMBER("error", ERROR)),
	EVENT("poll_cq", poll_cq, QP_NUMBER, NUMBER("cq", CQ), NUMBER("wr_id", ID),
	      SYMBOL("opcode", OPCODE, wc_opcodes), SYMBOL("status", STATUS, wc_statuses),
	      NUMBER("vendor_err", VENDOR_ERROR), NUMBER("length", LENGTH),
	      NUMBER("empty_polls", EMPTY_POLLS)),
	EVENT("async_event", async_event, SYMBOL("type", TYPE, qp_events), QP_NUMBER,
	      NUMBER("cq", CQ)),
	EVENT("mr_reg", mr_reg, NUMBER("mr", ID), NUMBER("length", LENGTH),
	      NUMBER("dereg_visible", VISIBLE), NUMBER("error", ERROR)),
	EVENT("mr_dereg", mr_dereg, NUMBER("mr", ID), NUMBER("error", ERROR)),
	{ "rdmatrace_verbs", "device_open" },
	{}
};

const struct event_family verbs_probe_family = {
	.coverage = {
		.protocol = PROTOCOL_VERBS,
		.name = "verbs_probes",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "rdmatrace record --verbs -- PROGRAM",
		.adds = "queue capacities, refused posts, peers and memory regions",
	},
	.proves_rdma = true,
	.specs = specs,
};
