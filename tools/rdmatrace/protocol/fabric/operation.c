// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "protocol/fabric/operation.h"
#include "protocol/user/ranks.h"

#define SHUTDOWN_RECENT_NS	(10 * NSEC_PER_SEC)

const struct symbol operation_kinds[] = {
	{ "SEND", OP_SEND }, { "RECV", OP_RECV }, { "TSEND", OP_TSEND }, { "TRECV", OP_TRECV },
	{ "READ", OP_READ }, { "WRITE", OP_WRITE }, {}
};

struct fabric_process *fabric_of(struct process *process)
{
	if (!process->fabric)
		process->fabric = xzalloc(sizeof(*process->fabric));
	return process->fabric;
}

bool fabric_has_worked(const struct process *process)
{
	return process->fabric && process->fabric->has_worked;
}

struct endpoint *endpoint_get(struct user_state *user, struct process *process, u32 id)
{
	struct fabric_process *fabric = fabric_of(process);
	struct endpoint *endpoint = table_get(&fabric->endpoints, 0, id);

	if (endpoint)
		return endpoint;
	endpoint = user_object_new(user, &fabric->endpoints, sizeof(*endpoint), 0, id);
	if (!endpoint)
		return NULL;
	endpoint->id = id;
	endpoint->tx_size = UNKNOWN;
	endpoint->opened_ns = UNKNOWN;
	endpoint->completed_ns = UNKNOWN;
	endpoint->peer_closed_ns = UNKNOWN;
	return endpoint;
}

struct caller *caller_get(struct user_state *user, struct process *process, s32 tid)
{
	struct fabric_process *fabric = fabric_of(process);
	struct caller *caller = table_get(&fabric->callers, 0, tid);

	if (caller)
		return caller;
	caller = user_object_new(user, &fabric->callers, sizeof(*caller), 0, tid);
	if (caller)
		caller->begun_ns = UNKNOWN;
	return caller;
}

struct connection *endpoint_connection(struct user_state *user, const struct process *process,
				       struct endpoint *endpoint)
{
	if (endpoint->connection)
		return endpoint->connection;
	endpoint->connection = user_new_connection(user, process, PROTOCOL_FABRIC,
						   endpoint->domain);
	if (endpoint->connection) {
		endpoint->connection->credits = endpoint->tx_size;
		endpoint->connection->opened_ns = endpoint->opened_ns;
	}
	return endpoint->connection;
}

s64 endpoint_peer_closed(const struct endpoint *endpoint, s64 now_ns)
{
	if (endpoint->has_many_peers && endpoint->peer_closed_ns < now_ns - SHUTDOWN_RECENT_NS)
		return UNKNOWN;
	return endpoint->peer_closed_ns;
}

void endpoint_lose(struct user_state *user, const struct process *process,
		   struct endpoint *endpoint, s64 now_ns)
{
	struct signal_origin at = user_origin(user, endpoint_connection(user, process, endpoint),
					      &endpoint->life, now_ns);
	char detail[64];

	if (endpoint->life.lost || endpoint->closing)
		return;
	if (known(endpoint_peer_closed(endpoint, now_ns))) {
		at.time_ns = endpoint->peer_closed_ns;
		signal_printf(&at, SIGNAL_PEER_CLOSED, CAUSE_NONE,
			      "%sthe peer shut down its connection to endpoint %u",
			      ranks_prefix(at.connection).text, endpoint->id);
	}
	snprintf(detail, sizeof(detail), "endpoint %u lost its peer", endpoint->id);
	life_lost(&at, detail);
}

static void describe(const struct user_state *user, const struct process *process,
		     const struct operation *operation, s64 now_ns, struct request *request)
{
	user_request_init(user, process, request, PROTOCOL_FABRIC);
	request->op = operation_name(operation->kind);
	request->tag = user_tag(operation->context);
	request->salt = operation->serial;
	request->connection = operation->endpoint ? operation->endpoint->connection : NULL;
	request->start_ns = operation->called_ns;
	request->bytes = operation->bytes;
	request->events = operation->events;
	if (is_receive(operation->kind))
		request->flags |= REQUEST_OPEN_ENDED;
	if (!known(operation->called_ns))
		request->flags |= REQUEST_BEGAN_EARLIER;
	/* Without the doorbell, time in the provider cannot be told from time on the wire. */
	if (request_add_span(request, STAGE_CLIENT_QUEUE, operation->posted_ns))
		request_add_span(request, STAGE_REMOTE, now_ns);
	else
		request_add_span(request, STAGE_UNKNOWN, now_ns);
}

static void note_peak(const struct endpoint *endpoint)
{
	if (endpoint && endpoint->connection)
		endpoint->connection->in_flight_peak = max64(endpoint->connection->in_flight_peak,
							     endpoint->transmits);
}

void operation_emit(struct user_state *user, const struct process *process,
		    struct operation *operation, const char *status, unsigned int flags,
		    const struct event *event)
{
	struct request request;

	if (event)
		user_keep_event(user, &operation->events, event);
	describe(user, process, operation, event ? event->time : UNKNOWN, &request);
	request.end_ns = event ? event->time : UNKNOWN;
	request.outcome = status ? OUTCOME_FAILED : OUTCOME_OK;
	request.status = status;
	request.flags |= flags;
	if (status)
		request.bytes = UNKNOWN;
	else
		operation_note_transfer(user, process, operation);
	note_peak(operation->endpoint);
	session_emit(user->session, &request);
}

void operation_free(struct user_state *user, struct process *process, struct operation *operation)
{
	if (entry_in_table(&operation->entry))
		operation->endpoint->transmits -= !is_receive(operation->kind);
	table_remove(&process->fabric->expecting, &operation->entry);
	if (operation->caller)
		operation->caller->latest = NULL;
	DL_DELETE(operation->endpoint->operations, operation);
	user->requests--;
	request_events_free(&operation->events);
	free(operation);
}

/* The call has returned without an error, and if it brings no completion, that is all. */
static void settle(struct user_state *user, struct process *process, struct operation *operation)
{
	if (operation->caller)
		operation->caller->latest = NULL;
	operation->caller = NULL;
	if (entry_in_table(&operation->entry))
		return;
	operation_emit(user, process, operation, NULL, 0, NULL);
	operation_free(user, process, operation);
}

struct operation *operation_begin(struct user_state *user, struct process *process,
				  struct endpoint *endpoint, enum operation_kind kind,
				  const struct event *event)
{
	struct caller *caller = caller_get(user, process, event->tid);
	struct operation *operation;

	if (!caller || !endpoint)
		return NULL;
	if (caller->latest)
		settle(user, process, caller->latest);
	if (user->requests == IN_FLIGHT_MAX) {
		session_over_limit(user->session, "libfabric operations in flight", IN_FLIGHT_MAX);
		process->seen_whole = false;
		if (!endpoint->operations)
			return NULL;
		operation_free(user, process, endpoint->operations);
	}
	user->requests++;
	process->fabric->has_worked = true;
	process_rank(user, process, event->time);
	endpoint_connection(user, process, endpoint);
	operation = xzalloc(sizeof(*operation));
	operation->endpoint = endpoint;
	operation->caller = caller;
	operation->serial = ++user->serial;
	operation->kind = kind;
	operation->called_ns = event->time;
	operation->posted_ns = UNKNOWN;
	operation->bytes = UNKNOWN;
	user_keep_event(user, &operation->events, event);
	DL_APPEND(endpoint->operations, operation);
	caller->latest = operation;
	return operation;
}

void operation_expect(struct process *process, struct operation *operation, u64 key)
{
	table_add(&process->fabric->expecting, &operation->entry, is_receive(operation->kind), key);
	operation->endpoint->transmits += !is_receive(operation->kind);
}

struct operation *operation_expecting(const struct process *process, u64 key, bool receives,
				      bool transmits)
{
	const struct table *expecting = &process->fabric->expecting;

	return operation_older(receives ? table_get(expecting, true, key) : NULL,
			       transmits ? table_get(expecting, false, key) : NULL);
}

static void settle_endpoint(struct user_state *user, struct process *process,
			    struct endpoint *endpoint)
{
	struct operation *operation, *next;

	DL_FOREACH_SAFE(endpoint->operations, operation, next)
		settle(user, process, operation);
	note_peak(endpoint);
	/* A shutdown is the normal end, unless it left something unsent. */
	if (known(endpoint->peer_closed_ns) && endpoint->transmits && !endpoint->has_many_peers)
		endpoint_lose(user, process, endpoint, endpoint->peer_closed_ns);
	refusals_end(user, process, endpoint, NULL, true);
}

static void emit_pending(struct user_state *user, const struct process *process,
			 const struct endpoint *endpoint, s64 now_ns, bool abandoned)
{
	const struct operation *operation;

	DL_FOREACH(endpoint->operations, operation) {
		struct request request;

		if (!entry_in_table(&operation->entry) ||
		    (abandoned && is_receive(operation->kind)))
			continue;
		describe(user, process, operation, now_ns, &request);
		if (abandoned || operation->may_end_unseen)
			request.flags |= REQUEST_OPEN_ENDED;
		session_emit(user->session, &request);
	}
}

static void free_operations(struct user_state *user, struct process *process,
			    struct endpoint *endpoint)
{
	struct operation *operation, *next;

	DL_FOREACH_SAFE(endpoint->operations, operation, next)
		operation_free(user, process, operation);
	refusals_end(user, process, endpoint, NULL, false);
}

void endpoint_close(struct user_state *user, struct process *process, struct endpoint *endpoint,
		    s64 now_ns)
{
	if (endpoint->connection && numbered(process)) {
		rank_stalled(user, process, now_ns, true);
		process->rank->rank.left |= !endpoint->peer_name;
	}
	settle_endpoint(user, process, endpoint);
	emit_pending(user, process, endpoint, now_ns, true);
	if (!endpoint->life.lost)
		user_signal(user, endpoint->connection, SIGNAL_CLOSED, now_ns, CAUSE_NONE,
			    "endpoint %u closed", endpoint->id);
	free_operations(user, process, endpoint);
	user_object_delete(user, &process->fabric->endpoints, endpoint);
}

void fabric_forget_requests(struct user_state *user, struct process *process)
{
	struct endpoint *each;

	for_each_endpoint(each, process)
		free_operations(user, process, each);
}

void fabric_finish(struct user_state *user, struct process *process)
{
	struct endpoint *each;

	for_each_endpoint(each, process)
		settle_endpoint(user, process, each);
}

void fabric_each_pending(struct user_state *user, struct process *process, s64 now_ns)
{
	struct endpoint *each;

	for_each_endpoint(each, process)
		emit_pending(user, process, each, now_ns, process->exited);
}

void fabric_free(struct user_state *user, struct process *process)
{
	struct fabric_process *fabric = process->fabric;

	if (!fabric)
		return;
	fabric_forget_requests(user, process);
	user_objects_delete(user, &fabric->endpoints);
	user_objects_delete(user, &fabric->callers);
	fabric_free_vectors(user, fabric);
	free(fabric);
}
