// SPDX-License-Identifier: GPL-2.0
/* Pairs connected QPs across ranks, and tells the job of their messages. */
#include "protocol/user/ranks.h"
#include "protocol/verbs/queue.h"

/* QP numbers repeat from adapter to adapter, so a name has both ends, with their addresses. */
static u64 end_name(const char *own, u32 own_number, const char *other, u32 other_number)
{
	return name_of(name_of((uintptr_t)own, (uintptr_t)other), key_pair(own_number, other_number));
}

void qp_pair(struct user_state *user, struct qp *qp, u32 remote_number)
{
	const char *local = qp->local.host;
	/* A QP that does not know its own address is paired by the numbers, if they are unique. */
	const char *remote = local ? qp->remote.host : NULL;

	if (!numbered(qp->process) || qp->connectionless || !remote_number)
		return;
	qp->name = end_name(local, qp->number, remote, remote_number);
	qp->peer_name = end_name(remote, remote_number, local, qp->number);
	rank_add_name(user, qp->process->rank, qp->name);
}

struct rank_state *qp_peer(const struct user_state *user, const struct qp *qp)
{
	struct rank_state *peer = rank_named(user, qp->peer_name);

	if (peer == qp->process->rank)
		return NULL;
	if (peer && qp->connection)
		qp->connection->peer_rank = &peer->rank;
	return peer;
}

static struct envelope outgoing(const struct qp *qp)
{
	return (struct envelope){ qp->name, qp->peer_name };
}

static struct envelope incoming(const struct qp *qp)
{
	return (struct envelope){ qp->peer_name, qp->name };
}

/* Under libfabric, the operations above tell of the same messages. */
static bool takes_part(const struct qp *qp)
{
	const struct qp *srq = qp->srq ? qp_find(qp->process, qp->device, qp->srq, true) : NULL;

	return numbered(qp->process) && !qp->is_beneath && !(srq && srq->is_beneath);
}

void verbs_note_beneath(struct process *process, const char *device, u32 number, bool is_srq)
{
	struct qp *qp = qp_find(process, device, number, is_srq);

	if (qp)
		qp->is_beneath = true;
}

void qp_note_post(struct user_state *user, struct qp *qp, const struct work *work, s64 now_ns)
{
	struct envelope envelope = outgoing(qp);

	if (!takes_part(qp))
		return;
	rank_posted(user, qp->process, now_ns);
	if (work->is_message && qp->name)
		message_posted(user, qp->process, &envelope, now_ns);
}

void qp_note_refusal(struct user_state *user, struct qp *qp, const struct work *work)
{
	struct envelope envelope = outgoing(qp);

	if (takes_part(qp) && work->is_message && qp->name)
		message_refused(user, qp->process, &envelope);
}

void qp_note_transfer(struct user_state *user, struct qp *qp, const struct work *work)
{
	struct rank_state *own = qp->process->rank, *peer = takes_part(qp) ? qp_peer(user, qp) : NULL;

	pair_count(user, work->is_read ? peer : own, work->is_read ? own : peer, work->bytes);
}

bool qp_note_completion(struct user_state *user, struct qp *qp, const struct work *work,
			const struct completion *completion, s64 now_ns)
{
	struct envelope envelope = incoming(qp);
	struct arrival arrival = {
		.time_ns = now_ns,
		.started_ns = work ? work->posted_ns : UNKNOWN,
		.bytes = completion->bytes,
		.empty_polls = completion->empty_polls,
		.sent_ns = UNKNOWN,
	};

	if (!takes_part(qp))
		return false;
	arrival.peer = qp_peer(user, qp);
	if (completion->status) {
		if (!qp->closing)
			rank_lost_peer(user, qp->process, NULL, now_ns);
		return false;
	}
	if (completion->opcode < WC_RECV)
		return rank_sent(user, qp->process, &arrival);
	if (qp->name)
		message_received(user, qp->process, &envelope, &arrival);
	rank_received(user, qp->process, &arrival);
	return false;
}

static const struct work *oldest_signalled(const struct work_queue *queue)
{
	const struct work *work;

	table_for_each(work, &queue->works, entry)
		if (work->signalled)
			return work;
	return NULL;
}

static bool has_receives(const struct qp *qp)
{
	const struct qp *srq = qp->srq ? qp_find(qp->process, qp->device, qp->srq, true) : NULL;

	return (srq ?: qp)->recv.works.oldest;
}

void verbs_note_awaited(struct user_state *user, struct process *process)
{
	struct qp *qp;

	for_each_qp(qp, process) {
		struct envelope in = incoming(qp), out = outgoing(qp);
		const struct work *send = oldest_signalled(&qp->send);
		const struct rank_state *peer = qp_peer(user, qp);

		if (qp->is_srq || !takes_part(qp) || qp->closing || qp_is_bypassed(qp))
			continue;
		/* The peer's adapter serves a read or a write, whatever its program does. */
		if (send)
			rank_awaits(process->rank, (struct awaited){
				peer && send->is_message ? &peer->rank : NULL, send->op ?: "UNKNOWN",
				AWAIT_DELIVERY,
				peer && send->is_message && !message_on_its_way(user, &out),
			});
		if (has_receives(qp))
			rank_awaits(process->rank, (struct awaited){
				peer ? &peer->rank : NULL, "RECV", AWAIT_ANYTHING,
				peer && message_on_its_way(user, &in),
			});
	}
}
