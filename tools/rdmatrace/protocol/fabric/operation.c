// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "protocol/fabric/operation.h"

struct key_bucket {
	UT_hash_handle hh;
	u64 key;
	struct operation *operations;
};

/* An operation that has a key to itself takes about twice the room of a work request. */
#define OPERATION_WEIGHT	2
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

static struct endpoint *first_endpoint(const struct process *process)
{
	return process->fabric ? process->fabric->endpoints : NULL;
}

struct endpoint *endpoint_get(struct user_state *user, struct process *process, u32 id)
{
	struct fabric_process *fabric = fabric_of(process);
	struct endpoint *endpoint;

	HASH_FIND(hh, fabric->endpoints, &id, sizeof(id), endpoint);
	if (endpoint || !user_take_object(user))
		return endpoint;
	endpoint = xzalloc(sizeof(*endpoint));
	endpoint->id = id;
	endpoint->tx_size = UNKNOWN;
	endpoint->opened_ns = UNKNOWN;
	endpoint->completed_ns = UNKNOWN;
	endpoint->peer_closed_ns = UNKNOWN;
	HASH_ADD(hh, fabric->endpoints, id, sizeof(id), endpoint);
	return endpoint;
}

struct caller *caller_get(struct user_state *user, struct process *process, s32 tid)
{
	struct fabric_process *fabric = fabric_of(process);
	struct caller *caller;

	HASH_FIND(hh, fabric->callers, &tid, sizeof(tid), caller);
	if (caller || !user_take_object(user))
		return caller;
	caller = xzalloc(sizeof(*caller));
	caller->tid = tid;
	caller->begun_ns = UNKNOWN;
	HASH_ADD(hh, fabric->callers, tid, sizeof(tid), caller);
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
	struct connection *connection = endpoint_connection(user, process, endpoint);

	if (endpoint->lost || endpoint->closing)
		return;
	endpoint->lost = true;
	if (known(endpoint_peer_closed(endpoint, now_ns))) {
		now_ns = endpoint->peer_closed_ns;
		user_signal(user, connection, SIGNAL_PEER_CLOSED, now_ns, CAUSE_NONE,
			    "the peer shut down its connection to endpoint %u", endpoint->id);
	}
	user_signal(user, connection, SIGNAL_LOST, now_ns, CAUSE_NONE, "endpoint %u lost its peer",
		    endpoint->id);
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
	note_peak(operation->endpoint);
	session_emit(user->session, &request);
}

void operation_free(struct user_state *user, struct process *process, struct operation *operation)
{
	struct key_bucket *bucket = operation->bucket;

	if (bucket) {
		operation->endpoint->transmits -= !is_receive(operation->kind);
		DL_DELETE2(bucket->operations, operation, prev_alike, next_alike);
		if (!bucket->operations) {
			HASH_DEL(process->fabric->buckets, bucket);
			free(bucket);
		}
	}
	if (operation->caller)
		operation->caller->latest = NULL;
	DL_DELETE(operation->endpoint->operations, operation);
	user->requests -= OPERATION_WEIGHT;
	request_events_free(&operation->events);
	free(operation);
}

/* The call has returned without an error, and if it brings no completion, that is all. */
static void settle(struct user_state *user, struct process *process, struct operation *operation)
{
	if (operation->caller)
		operation->caller->latest = NULL;
	operation->caller = NULL;
	if (operation->bucket)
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
	if (user->requests + OPERATION_WEIGHT > USER_REQUESTS_MAX) {
		session_over_limit(user->session, "libfabric operations in flight",
				   USER_REQUESTS_MAX / OPERATION_WEIGHT);
		process->seen_whole = false;
		if (!endpoint->operations)
			return NULL;
		operation_free(user, process, endpoint->operations);
	}
	user->requests += OPERATION_WEIGHT;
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
	struct key_bucket *bucket;

	HASH_FIND(hh, process->fabric->buckets, &key, sizeof(key), bucket);
	if (!bucket) {
		bucket = xzalloc(sizeof(*bucket));
		bucket->key = key;
		HASH_ADD(hh, process->fabric->buckets, key, sizeof(key), bucket);
	}
	DL_APPEND2(bucket->operations, operation, prev_alike, next_alike);
	operation->bucket = bucket;
	operation->endpoint->transmits += !is_receive(operation->kind);
}

struct operation *operations_expecting(const struct process *process, u64 key)
{
	struct key_bucket *bucket;

	HASH_FIND(hh, process->fabric->buckets, &key, sizeof(key), bucket);
	return bucket ? bucket->operations : NULL;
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

		if (!operation->bucket || (abandoned && is_receive(operation->kind)))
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
	settle_endpoint(user, process, endpoint);
	emit_pending(user, process, endpoint, now_ns, true);
	if (!endpoint->lost)
		user_signal(user, endpoint->connection, SIGNAL_CLOSED, now_ns, CAUSE_NONE,
			    "endpoint %u closed", endpoint->id);
	free_operations(user, process, endpoint);
	HASH_DEL(process->fabric->endpoints, endpoint);
	user->objects--;
	free(endpoint);
}

void fabric_forget_requests(struct user_state *user, struct process *process)
{
	for (struct endpoint *each = first_endpoint(process); each; each = each->hh.next)
		free_operations(user, process, each);
}

void fabric_finish(struct user_state *user, struct process *process)
{
	for (struct endpoint *each = first_endpoint(process); each; each = each->hh.next)
		settle_endpoint(user, process, each);
}

void fabric_each_pending(struct user_state *user, struct process *process, s64 now_ns)
{
	for (struct endpoint *each = first_endpoint(process); each; each = each->hh.next)
		emit_pending(user, process, each, now_ns, process->exited);
}

void fabric_free(struct user_state *user, struct process *process)
{
	struct fabric_process *fabric = process->fabric;

	if (!fabric)
		return;
	fabric_forget_requests(user, process);
	user->objects -= HASH_COUNT(fabric->endpoints) + HASH_COUNT(fabric->callers);
	FREE_HASH(fabric->endpoints);
	FREE_HASH(fabric->callers);
	free(fabric);
}
