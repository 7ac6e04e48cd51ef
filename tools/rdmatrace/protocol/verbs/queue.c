// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "protocol/rdma.h"
#include "protocol/user/ranks.h"
#include "protocol/verbs/queue.h"

/* A refused post is logged right after it, with few posts of other threads between. */
#define PASSED_MAX	4096
/* Of receives, at 32 bytes each. */
#define STOCKED_MAX	(1 << 24)
/* Of a QP whose completions are taken unseen. */
#define UNPOLLED_MAX	1024

const struct symbol wr_opcodes[] = {
	{ "RDMA_WRITE", 0 }, { "RDMA_WRITE_WITH_IMM", 1 }, { "SEND", 2 }, { "SEND_WITH_IMM", 3 },
	{ "RDMA_READ", 4 }, { "ATOMIC_CMP_AND_SWP", 5 }, { "ATOMIC_FETCH_AND_ADD", 6 },
	{ "LOCAL_INV", 7 }, { "BIND_MW", 8 }, { "SEND_WITH_INV", 9 }, { "TSO", 10 },
	{ "DRIVER1", 11 }, { "FLUSH", 14 }, { "ATOMIC_WRITE", 15 }, { "RECV", WC_RECV }, {}
};

/* Spelt as the requests are, so that an operation has one name. */
const struct symbol wc_opcodes[] = {
	{ "SEND", 0 }, { "RDMA_WRITE", 1 }, { "RDMA_READ", 2 }, { "ATOMIC_CMP_AND_SWP", 3 },
	{ "ATOMIC_FETCH_AND_ADD", 4 }, { "BIND_MW", 5 }, { "LOCAL_INV", 6 }, { "TSO", 7 },
	{ "FLUSH", 8 }, { "ATOMIC_WRITE", 9 }, { "RECV", WC_RECV }, { "RECV_RDMA_WITH_IMM", 129 },
	{ "UNKNOWN", WC_UNKNOWN }, {}
};

struct verbs_process *verbs_of(struct process *process)
{
	if (!process->verbs)
		process->verbs = xzalloc(sizeof(*process->verbs));
	return process->verbs;
}

struct qp *qp_find(const struct process *process, const char *device, u32 number, bool is_srq)
{
	if (!process->verbs)
		return NULL;
	return table_get(&process->verbs->qps, (uintptr_t)device, key_pair(is_srq, number));
}

struct qp *qp_get(struct user_state *user, struct process *process, const char *device, u32 number,
		  bool is_srq)
{
	struct qp *qp = qp_find(process, device, number, is_srq);
	struct verbs_process *verbs = verbs_of(process);

	if (qp)
		return qp;
	qp = user_object_new(user, &verbs->qps, sizeof(*qp), (uintptr_t)device,
			     key_pair(is_srq, number));
	if (!qp)
		return NULL;
	verbs->srq_count += is_srq;
	qp->device = device;
	qp->number = number;
	qp->is_srq = is_srq;
	qp->process = process;
	qp->state = UNKNOWN;
	qp->created_ns = UNKNOWN;
	qp->send.completed_ns = UNKNOWN;
	qp->recv.completed_ns = UNKNOWN;
	qp->recv.receives = true;
	return qp;
}

/* Programs make QPs by the thousand that they never use, so this waits for a use. */
struct connection *qp_connection(struct user_state *user, struct qp *qp)
{
	struct connection *connection = qp->connection;

	if (connection || qp->is_srq)
		return connection;
	connection = user_new_connection(user, qp->process, PROTOCOL_VERBS, qp->device);
	if (!connection)
		return NULL;
	connection->qp_number = qp->number;
	connection->client = qp->local;
	connection->server = qp->remote;
	connection->credits = qp->send.capacity ? qp->send.capacity : UNKNOWN;
	connection->opened_ns = qp->created_ns;
	qp->connection = connection;
	return connection;
}

/* A post is announced before it is accepted, so the count is only true at other times. */
static void note_peak(struct qp *qp)
{
	qp->send.peak = max64(qp->send.peak, table_count(&qp->send.works));
	if (qp->connection)
		qp->connection->in_flight_peak = qp->send.peak;
}

static void remove_work(struct user_state *user, struct work_queue *queue, struct work *work)
{
	user->requests--;
	request_events_free(&work->events);
	table_delete(&queue->works, work);
}

static void clear_queue(struct user_state *user, struct work_queue *queue)
{
	struct work *work;

	table_for_each(work, &queue->works, entry)
		remove_work(user, queue, work);
	stock_clear(user, &queue->stock);
}

static void add_work(struct user_state *user, struct work_queue *queue, struct work posted)
{
	struct work *work;

	if (user->requests == IN_FLIGHT_MAX) {
		session_over_limit(user->session, "work requests in flight", IN_FLIGHT_MAX);
		queue->whole = false;
		if (!queue->works.oldest) {
			request_events_free(&posted.events);
			return;
		}
		remove_work(user, queue, container_of(queue->works.oldest, struct work, entry));
	}
	work = xreallocarray(NULL, 1, sizeof(*work));
	*work = posted;
	table_add(&queue->works, &work->entry, work->signalled, work->id);
	user->requests++;
}

/* For what needs to look past the oldest receive. */
static void unstock(struct user_state *user, struct work_queue *queue)
{
	while (queue->stock.count)
		add_work(user, queue, stock_take(user, &queue->stock));
}

struct work *work_before(const struct work_queue *queue, const struct work *work)
{
	const struct entry *entry = work ? &work->entry : queue->works.oldest;

	if (!entry || (work && entry == queue->works.oldest))
		return NULL;
	return container_of(entry->older, struct work, entry);
}

void queue_take_back(struct user_state *user, struct qp *qp, struct work_queue *queue, u64 count,
		     const struct event *event)
{
	struct work *work;

	/* A preview has no requests to count by, and so loses step with this QP's messages. */
	if (session_is_preview(user->session) && !queue->receives)
		qp->name = 0;
	unstock(user, queue);
	work = work_before(queue, NULL);
	for (int passed = 0; work && count && passed < PASSED_MAX;) {
		struct work *before = work_before(queue, work);

		if (work->tid == event->tid) {
			qp_note_refusal(user, qp, work);
			remove_work(user, queue, work);
			count--;
		} else {
			passed++;
		}
		work = before;
	}
}

static const char *op_of(const struct qp *qp, const struct work *work)
{
	if (work->op)
		return work->op;
	if (qp->op_by_raw && qp->op_by_raw[work->raw_opcode % RAW_OPCODES])
		return qp->op_by_raw[work->raw_opcode % RAW_OPCODES];
	return "UNKNOWN";
}

static void describe_work(struct user_state *user, struct qp *qp, const struct work_queue *queue,
			  const struct work *work, struct request *request)
{
	user_request_init(user, qp->process, request, PROTOCOL_VERBS);
	request->op = op_of(qp, work);
	request->tag = user_tag(work->id);
	request->salt = work->serial;
	request->connection = qp->connection;
	request->start_ns = work->posted_ns;
	request->bytes = work->bytes;
	/* A receive waits for as long as the peer has nothing to say. */
	if (queue->receives)
		request->flags |= REQUEST_OPEN_ENDED;
}

static void emit_one_pending(struct user_state *user, struct qp *qp, const struct work_queue *queue,
			     const struct work *work, s64 now_ns, bool abandoned)
{
	struct request request;

	describe_work(user, qp, queue, work, &request);
	if (abandoned || !work->signalled)
		request.flags |= REQUEST_OPEN_ENDED;
	request.events = work->events;
	request_add_span(&request, STAGE_REMOTE, now_ns);
	session_emit(user->session, &request);
}

static void emit_oldest_unpolled(struct user_state *user, struct qp *qp, s64 now_ns)
{
	struct work *oldest = container_of(qp->send.works.oldest, struct work, entry);

	emit_one_pending(user, qp, &qp->send, oldest, now_ns, true);
	remove_work(user, &qp->send, oldest);
}

static void emit_pending(struct user_state *user, struct qp *qp, const struct work_queue *queue,
			 s64 now_ns, bool abandoned)
{
	const struct work *work;

	abandoned |= qp_is_bypassed(qp);
	table_for_each(work, &queue->works, entry)
		emit_one_pending(user, qp, queue, work, now_ns, abandoned);
	for (unsigned int i = 0; i < queue->stock.count; i++) {
		struct work receive = stock_peek(&queue->stock, i);

		emit_one_pending(user, qp, queue, &receive, now_ns, abandoned);
	}
}

void queue_post(struct user_state *user, struct qp *qp, struct work_queue *queue,
		const struct work *posted, const struct event *event)
{
	struct work work = *posted;

	process_rank(user, qp->process, event->time);
	qp->process->verbs->has_worked = true;
	if (!queue->receives)
		qp_note_post(user, qp, posted, event->time);
	else if (!qp->is_beneath)
		rank_posted(user, qp->process, event->time);
	/* A preview is for the messages alone. */
	if (session_is_preview(user->session))
		return;

	qp_connection(user, qp);
	work.serial = ++user->serial;
	work.posted_ns = event->time;
	work.tid = event->tid;
	work.signalled |= queue->receives || qp->signals_all;
	qp->has_signalled |= work.signalled && !queue->receives;
	user_keep_event(user, &work.events, event);
	if (queue->receives && !qp->is_srq && queue->works.oldest && !work.events &&
	    user->stocked < STOCKED_MAX) {
		stock_add(user, &queue->stock, &work);
		return;
	}
	unstock(user, queue);
	add_work(user, queue, work);
	if (table_count(&queue->works) > max64(UNPOLLED_MAX, queue->capacity) && !queue->receives &&
	    qp_is_bypassed(qp))
		emit_oldest_unpolled(user, qp, event->time);
}

void qp_abandon(struct user_state *user, struct qp *qp, s64 now_ns)
{
	note_peak(qp);
	rank_stalled(user, qp->process, now_ns, true);
	qp_report_bypass(user, qp, now_ns);
	emit_pending(user, qp, &qp->send, now_ns, true);
	clear_queue(user, &qp->send);
	clear_queue(user, &qp->recv);
}

void qp_free(struct user_state *user, struct qp *qp)
{
	clear_queue(user, &qp->send);
	clear_queue(user, &qp->recv);
	free(qp->op_by_raw);
	qp->process->verbs->srq_count -= qp->is_srq;
	user_object_delete(user, &qp->process->verbs->qps, qp);
}

void qp_lose(struct user_state *user, struct qp *qp, s64 now_ns)
{
	struct signal_origin at = user_origin(user, qp_connection(user, qp), &qp->life, now_ns);
	char detail[64];

	snprintf(detail, sizeof(detail), "QP %u went to the error state", qp->number);
	life_lost(&at, detail);
}

static struct work *find_work(const struct work_queue *queue, u64 id, bool signalled_only)
{
	struct work *signalled = table_get(&queue->works, true, id);
	struct work *other = signalled_only ? NULL : table_get(&queue->works, false, id);

	return other && (!signalled || other->serial < signalled->serial) ? other : signalled;
}

/* The providers' own events do not say which shared queue a QP has. */
static struct work_queue *receive_queue(struct qp *qp, u64 id)
{
	struct qp *srq = qp->srq ? qp_find(qp->process, qp->device, qp->srq, true) : NULL;
	unsigned int left = qp->process->verbs->srq_count;

	if (srq || qp->described || qp->recv.works.oldest)
		return srq ? &srq->recv : &qp->recv;
	for_each_qp(srq, qp->process) {
		if (!left)
			break;
		left -= srq->is_srq;
		if (srq->is_srq && srq->device == qp->device && find_work(&srq->recv, id, false))
			return &srq->recv;
	}
	return &qp->recv;
}

/* Only the requester learns of these: remote errors, and retries that ran out. */
static bool is_send_status(s64 status)
{
	return status == 6 || status == 7 || status == 12 || status == 13;
}

static struct work_queue *choose_queue(struct qp *qp, const struct completion *completion)
{
	bool sends;

	if (completion->opcode != WC_UNKNOWN)
		sends = completion->opcode < WC_RECV;
	else if (completion->cq && qp->send.cq != qp->recv.cq)
		sends = completion->cq == qp->send.cq;
	else
		sends = is_send_status(completion->status) ||
			find_work(&qp->send, completion->id, false);
	return sends ? &qp->send : receive_queue(qp, completion->id);
}

static void emit_ended(struct user_state *user, struct work *work, struct request *request,
		       const struct event *event)
{
	request->end_ns = event->time;
	request_add_span(request, STAGE_REMOTE, event->time);
	user_keep_event(user, &work->events, event);
	request->events = work->events;
	session_emit(user->session, request);
}

/* A send queue completes in order, so the unsignalled requests before @last are over. */
static void retire_unsignalled(struct user_state *user, struct qp *qp, const struct work *last,
			       const struct event *event)
{
	struct work *work;

	table_for_each(work, &qp->send.works, entry) {
		struct request request;

		if (work == last)
			break;
		if (work->signalled)
			continue;
		describe_work(user, qp, &qp->send, work, &request);
		request.outcome = OUTCOME_OK;
		request.flags |= REQUEST_UPPER_BOUND;
		emit_ended(user, work, &request, event);
		qp_note_transfer(user, qp, work);
		remove_work(user, &qp->send, work);
	}
}

static struct work *match(struct user_state *user, struct qp *qp, struct work_queue *queue,
			  const struct completion *completion)
{
	bool failed = completion->status != WC_SUCCESS;
	struct work *work = find_work(queue, completion->id, !failed);

	if (!work && queue->stock.count) {
		unstock(user, queue);
		work = find_work(queue, completion->id, false);
	}
	/* No event of a provider's shows sq_sig_all. */
	if (!work && !qp->described && !qp->has_signalled)
		work = find_work(queue, completion->id, false);
	if (work && !work->op && !failed) {
		if (!qp->op_by_raw)
			qp->op_by_raw = xzalloc(RAW_OPCODES * sizeof(*qp->op_by_raw));
		qp->op_by_raw[work->raw_opcode % RAW_OPCODES] = symbol_name(wc_opcodes,
									    completion->opcode);
	}
	return work;
}

static void report_error(struct user_state *user, struct qp *qp, const char *op,
			 const struct completion *completion, s64 now_ns)
{
	struct connection *connection = qp_connection(user, qp);

	if (completion->status == WC_FLUSHED) {
		user_signal(user, connection, SIGNAL_FLUSH, now_ns, CAUSE_NONE,
			    "%s with wr_id %s flushed on QP %u", op,
			    format_pointer(completion->id).text, qp->number);
	} else {
		user_signal(user, connection, SIGNAL_COMPLETION_ERROR, now_ns,
			    completion_cause(completion->status),
			    "%s%s on %s with wr_id %s of QP %u (vendor error 0x%x)",
			    ranks_prefix(connection).text, wc_status_name(completion->status), op,
			    format_pointer(completion->id).text, qp->number,
			    completion->vendor_error);
	}
	/* A datagram QP goes on after an error. */
	if (!qp->connectionless)
		qp_lose(user, qp, now_ns);
}

void qp_complete(struct user_state *user, struct qp *qp, const struct completion *completion,
		 const struct event *event)
{
	struct work_queue *queue = choose_queue(qp, completion);
	struct work *work = match(user, qp, queue, completion);
	const bool flushed = completion->status == WC_FLUSHED, asked_for = flushed && qp->closing;
	struct work unseen = {
		.id = completion->id,
		.serial = ++user->serial,
		.posted_ns = UNKNOWN,
		.bytes = UNKNOWN,
		.op = completion->opcode >= WC_RECV && completion->opcode != WC_UNKNOWN ? "RECV" :
		      symbol_name(wc_opcodes, completion->opcode),
	};
	struct request request;
	bool inexact;

	process_rank(user, qp->process, event->time);
	qp->process->verbs->has_worked = true;
	qp_connection(user, qp);
	inexact = qp_note_completion(user, qp, work, completion, event->time);
	if (session_is_preview(user->session))
		return;
	note_peak(qp);
	queue->completed_ns = event->time;
	if (work && !queue->receives && !flushed)
		retire_unsignalled(user, qp, work, event);
	describe_work(user, qp, queue, work ? work : &unseen, &request);
	request.flags |= (work ? 0 : REQUEST_BEGAN_EARLIER) | (flushed ? REQUEST_FLUSHED : 0);
	request.outcome = completion->status == WC_SUCCESS ? OUTCOME_OK : OUTCOME_FAILED;
	if (request.outcome == OUTCOME_FAILED) {
		request.status = wc_status_name(completion->status);
		request.bytes = UNKNOWN;
		if (!asked_for)
			report_error(user, qp, request.op, completion, event->time);
	} else if (queue->receives) {
		request.bytes = completion->bytes;
	} else if (work) {
		request.flags |= inexact ? REQUEST_UPPER_BOUND : 0;
		qp_note_transfer(user, qp, work);
	}
	/* Taking back the buffers of a QP that is being closed is no request's end. */
	if ((work || !queue->whole) && !(asked_for && queue->receives))
		emit_ended(user, work ? work : &unseen, &request, event);
	request_events_free(&unseen.events);
	if (work)
		remove_work(user, queue, work);
	if (!queue->works.oldest && queue->stock.count)
		add_work(user, queue, stock_take(user, &queue->stock));
}

void verbs_forget_requests(struct user_state *user, struct process *process)
{
	struct qp *qp;

	for_each_qp(qp, process) {
		clear_queue(user, &qp->send);
		clear_queue(user, &qp->recv);
		qp->send.whole = false;
		qp->recv.whole = false;
	}
}

void verbs_finish(struct user_state *user, struct process *process, s64 now_ns)
{
	struct qp *qp;

	for_each_qp(qp, process) {
		note_peak(qp);
		qp_report_bypass(user, qp, now_ns);
	}
	verbs_report_bypass(user, process, now_ns);
	if (process->verbs)
		regions_report_leaks(user, process);
}

void verbs_each_pending(struct user_state *user, struct process *process, s64 now_ns)
{
	struct qp *qp;

	for_each_qp(qp, process) {
		emit_pending(user, qp, &qp->send, now_ns, process->exited);
		if (!process->exited && !qp->closing)
			emit_pending(user, qp, &qp->recv, now_ns, false);
	}
}

void verbs_free(struct user_state *user, struct process *process)
{
	struct qp *qp;

	for_each_qp(qp, process)
		qp_free(user, qp);
	if (!process->verbs)
		return;
	user_objects_delete(user, &process->verbs->regions);
	user_objects_delete(user, &process->verbs->unpolled_cqs);
	user_objects_delete(user, &process->verbs->ports);
	free(process->verbs);
}
