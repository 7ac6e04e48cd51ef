// SPDX-License-Identifier: GPL-2.0
/* The requests of an agent: single ones, the batches in its cells, and those that a walk finds. */
#include <stdlib.h>
#include <string.h>

#include "protocol/common/agent.h"

/* Events can be lost, so a walk has the last word on a connection, once it has said it twice. */
#define WALKS_TO_BELIEVE	2

const char *agent_record_name(const struct agent_record *record)
{
	size_t length = strnlen(record->names.name, sizeof(record->names.name));

	return length ? intern(record->names.name, length) : NULL;
}

static s64 duration_of(const struct agent_record *record)
{
	u64 ns = 0;

	for (enum agent_time stage = 0; stage < AGENT_STAGES; stage++)
		ns += record->stages & BIT(stage) ? record->ns[stage] : 0;
	return (s64)ns;
}

static void set_times(struct request *request, const struct agent_record *record)
{
	static const enum stage stages[AGENT_STAGES] = {
		[TIME_CLIENT_QUEUE] = STAGE_CLIENT_QUEUE,
		[TIME_TO_SERVER] = STAGE_TO_SERVER,
		[TIME_SERVER_QUEUE] = STAGE_SERVER_QUEUE,
		[TIME_RDMA_READ] = STAGE_RDMA_READ,
		[TIME_SERVER_EXECUTE] = STAGE_SERVER_EXECUTE,
		[TIME_TO_CLIENT] = STAGE_TO_CLIENT,
		[TIME_REMOTE] = STAGE_REMOTE,
		[TIME_CLIENT_FINISH] = STAGE_CLIENT_FINISH,
	};
	s64 time_ns = (s64)record->time_ns - duration_of(record);
	/* The kernel has only the last attempt's times, and puts the others with the queue. */
	bool resent = record->attempts > 1;

	request->start_ns = time_ns;
	if (record->kind == AGENT_ENDED)
		request->end_ns = (s64)record->time_ns;
	for (enum agent_time each = 0; each < AGENT_STAGES; each++) {
		if (!(record->stages & BIT(each)))
			continue;
		time_ns += (s64)record->ns[each];
		request_add_span(request, resent && each == TIME_CLIENT_QUEUE ? STAGE_RETRY :
										 stages[each], time_ns);
	}
	if (resent)
		return;
	request->credit_wait_ns = (s64)record->ns[TIME_CREDIT_WAIT];
	request->slot_wait_ns = (s64)record->ns[TIME_SLOT_WAIT];
	request->mr_wait_ns = (s64)record->ns[TIME_MR_WAIT];
}

/* Set @request->batch before this, if it is one. */
static void build_request(struct agent *agent, const struct agent_record *record,
			  struct request *request)
{
	request->tag = record->tag;
	request->sides = record->flags & AGENT_LOCAL  ? SIDE_BOTH :
			 record->flags & AGENT_SERVER ? SIDE_SERVER :
							SIDE_CLIENT;
	request->outcome = record->kind == AGENT_ENDED ? OUTCOME_OK : OUTCOME_PENDING;
	request->flags = REQUEST_CHUNKS_UNSEEN;
	request->attempts = record->attempts;
	request->executions = !!(record->stages & BIT(TIME_SERVER_EXECUTE));
	request->bytes = (s64)record->bytes;
	request->mrs = record->mrs;
	request->pid = (s32)record->pid;
	set_times(request, record);
	request->salt = request->start_ns;
	if (request->pid && agent->name_owner)
		agent->name_owner(agent, request);
	agent->ops->request(agent, record, request);
}

static void emit(struct agent *agent, const struct agent_record *record, u64 batch, s64 since_ns)
{
	struct request request;

	request_init(&request, agent->protocol);
	request.batch = batch;
	request.batch_since_ns = since_ns;
	build_request(agent, record, &request);
	session_emit(agent->session, &request);
}

void agent_take_record(struct agent *agent, const struct agent_record *record)
{
	if (record->kind == AGENT_EVENT)
		agent->ops->event(agent, record);
	else
		emit(agent, record, 0, 0);
}

void agent_take_cell(struct agent *agent, const struct agent_cell *cell)
{
	struct agent_record mean = cell->first;
	s64 since_ns = (s64)mean.time_ns - duration_of(&mean);
	u64 larger;

	emit(agent, &cell->first, 0, 0);
	if (!cell->count)
		return;
	if (cell->is_mixed) {
		mean.connection = 0;
		mean.pid = 0;
		mean.place = 0;
	}
	mean.time_ns = cell->last_ns;
	for (enum agent_time each = 0; each < AGENT_TIMES; each++)
		mean.ns[each] = cell->ns[each] / cell->count;
	/* Two sizes that are a byte apart keep the sum exact. */
	mean.bytes = cell->bytes / cell->count;
	larger = cell->bytes % cell->count;
	emit(agent, &mean, cell->count - larger, since_ns);
	mean.bytes++;
	if (larger)
		emit(agent, &mean, larger, since_ns);
}

static void take_open(struct agent *agent, const struct agent_record *record)
{
	bool is_new = !agent_find_link(agent, record);
	struct agent_link *link = agent_get_link(agent, record);
	struct signal_origin at = agent_origin(agent, link, record);

	if ((record->flags & AGENT_SERVER) && (record->flags & AGENT_LOCAL))
		return;
	link->walks_seen++;
	link->walks_missed = 0;
	agent_count_mrs(agent, link, record->bytes);
	if (agent->ops->open)
		agent->ops->open(record, link->connection);
	if (record->status && is_new && link->life.phase == PHASE_UP) {
		link->life.phase = PHASE_CLOSED;
		link->connection->state = CONNECTION_CLOSED;
	} else if (!record->status && link->life.phase != PHASE_UP &&
		   link->life.phase_ns < agent->walk_ns) {
		agent_link_up(agent, link, &at);
	}
}

static void close_missing_links(struct agent *agent, s64 now_ns)
{
	struct agent_link *link;

	table_for_each(link, &agent->links, entry) {
		struct signal_origin at = {
			agent->session, link->connection,
			link->connection->sides == SIDE_SERVER ? SIDE_SERVER : SIDE_CLIENT, now_ns,
			&link->life
		};

		if (link->walks_missed++ < WALKS_TO_BELIEVE)
			continue;
		if (link->freed_ns) {
			if (!entry_in_table(&link->vacancy))
				table_delete(&agent->links, link);
			continue;
		}
		/* A server's lost client may yet return. */
		if (at.side == SIDE_CLIENT || !link->life.lost)
			life_closed(&at);
		agent_free_link(agent, link, now_ns, at.side == SIDE_SERVER);
	}
}

/* One of the records of a walk. */
struct walked_call {
	struct entry entry;
	const struct agent_record *record;
};

static bool is_local_call(const struct agent_record *record)
{
	return record->kind == AGENT_PENDING && (record->flags & AGENT_SERVER) &&
	       (record->flags & AGENT_LOCAL);
}

/* Says where a client's request is on a server that is this host too. */
static void join_local_call(struct agent_record *record, const struct table *calls)
{
	const struct walked_call *call = table_get(calls, record->connection, record->tag);

	if (!call || (record->stages & BIT(TIME_CLIENT_FINISH)) ||
	    !(record->stages & BIT(TIME_REMOTE)) ||
	    duration_of(call->record) > (s64)record->ns[TIME_REMOTE])
		return;
	record->ns[TIME_TO_SERVER] = record->ns[TIME_REMOTE] - duration_of(call->record);
	for (enum agent_time stage = TIME_SERVER_QUEUE; stage <= TIME_SERVER_EXECUTE; stage++)
		record->ns[stage] = call->record->ns[stage];
	record->stages = BIT(TIME_CLIENT_QUEUE) | BIT(TIME_TO_SERVER) | call->record->stages;
	record->flags |= AGENT_LOCAL;
}

static void take_pending(struct agent *agent, struct agent_record record, struct table *walked,
			 const struct table *calls)
{
	s64 start_ns = (s64)record.time_ns - duration_of(&record);
	struct request *request = &agent->pending[agent->pending_count];

	table_new(walked, sizeof(struct entry), UINT32_MAX, record.connection, start_ns);
	/* If it is that old and the last walk did not show it, it may be freed memory. */
	if (!agent->has_walked ||
	    (start_ns < agent->walk_ns && !table_find(&agent->walked, record.connection, start_ns)))
		return;
	join_local_call(&record, calls);
	request_init(request, agent->protocol);
	build_request(agent, &record, request);
	agent->pending_count++;
}

void agent_take_walk(struct agent *agent, const struct agent_record *records, unsigned int count,
		     s64 now_ns, bool whole)
{
	struct mr_totals *mrs = session_edit_mrs(agent->session, agent->protocol);
	const struct agent_record *record, *end = records + count;
	struct table calls = {}, walked = {};

	for (record = records; record < end; record++) {
		struct walked_call *call;

		if (record->kind == AGENT_OPEN)
			take_open(agent, record);
		if (!is_local_call(record))
			continue;
		call = table_new(&calls, sizeof(*call), UINT32_MAX, record->connection, record->tag);
		call->record = record;
	}
	agent->pending = xreallocarray(agent->pending, count, sizeof(*agent->pending));
	agent->pending_count = 0;
	mrs->held_now = 0;
	for (record = records; record < end; record++) {
		if (record->kind == AGENT_PENDING && !is_local_call(record))
			take_pending(agent, *record, &walked, &calls);
		mrs->held_now += record->mrs;
	}
	mrs->held_peak = max64((s64)mrs->held_peak, (s64)mrs->held_now);
	if (whole)
		close_missing_links(agent, now_ns);
	table_delete_all(&calls);
	table_delete_all(&agent->walked);
	agent->walked = walked;
	agent->walk_ns = now_ns;
	agent->has_walked = true;
}

void agent_each_pending(struct agent *agent)
{
	for (unsigned int i = 0; i < agent->pending_count; i++) {
		struct request request = agent->pending[i];

		session_emit(agent->session, &request);
	}
}
