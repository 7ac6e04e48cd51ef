// SPDX-License-Identifier: GPL-2.0
/* The events of this project's libfabric hook. Only the program's own layer has requests. */
#include <errno.h>

#include "protocol/fabric/operation.h"
#include "protocol/rdma.h"
#include "protocol/user/ranks.h"
#include "protocol/verbs/verbs.h"

enum {
	EP, LAYER, DOMAIN, TX_SIZE, TX_CQ, RX_CQ, CQ, TYPE, ERROR, PROVIDER_ERROR, ID, KIND,
	CONTEXT, LENGTH, PEER, FLAGS, COMPLETES, COUNT, DURATION, STATE, PARENT, FORM, TAG,
	EMPTY_POLLS, DEVICE, QUEUE, IS_SRQ,
};

enum { EP_CONNECTED, EP_SHUTDOWN, EP_LOCAL_SHUTDOWN, EP_ERROR };
enum { RUN_ONGOING, RUN_ACCEPTED };

/* From <rdma/fabric.h>. */
#define FI_TAGGED	BIT(3)
#define FI_READ		BIT(8)
#define FI_WRITE	BIT(9)
#define FI_RECV		BIT(10)
#define FI_SEND		BIT(11)
#define FI_REMOTE_READ	BIT(12)
#define FI_REMOTE_WRITE	BIT(13)
#define FI_MULTI_RECV	BIT(16)
#define FI_PEEK		BIT(19)
#define FI_ETRUNC	265

/* How many operations with one context are passed over in search of the right one. */
#define PASSED_MAX	8192
#define RECENT_MAX	64
/* Peeks that find nothing, and are no further apart than this, are one wait. */
#define PEEK_GAP_NS	NSEC_PER_MSEC

static const struct symbol forms[] = {
	{ "PLAIN", 0 }, { "VECTOR", 1 }, { "MSG", 2 }, { "INJECT", 3 }, { "DATA", 4 },
	{ "INJECT_DATA", 5 }, {}
};

static const struct symbol fabric_errors[] = {
	{ "EOTHER", 256 }, { "ETOOSMALL", 257 }, { "EOPBADSTATE", 258 }, { "EAVAIL", 259 },
	{ "EBADFLAGS", 260 }, { "ENOEQ", 261 }, { "EDOMAIN", 262 }, { "ENOCQ", 263 },
	{ "ECRC", 264 }, { "ETRUNC", 265 }, { "ENOKEY", 266 }, { "ENOAV", 267 },
	{ "EOVERRUN", 268 }, { "ENORX", 269 }, {}
};

static const char *error_name(s64 error)
{
	const char *name = symbol_name(fabric_errors, error);

	return name ? name : errno_name(error);
}

static bool means_no_peer(s64 error)
{
	return error == ENOTCONN || error == ECONNRESET || error == ECONNABORTED ||
	       error == EPIPE || error == ESHUTDOWN || error == ETIMEDOUT ||
	       error == EHOSTUNREACH || error == ENETUNREACH || error == EHOSTDOWN ||
	       error == ECONNREFUSED || error == ENETDOWN || error == ENETRESET;
}

/*
 * The verbs provider says EIO whatever the work request's status, which it gives as its
 * own error. And once a peer has gone, any error but a short buffer follows from that.
 */
static bool ends_connection(const struct endpoint *endpoint, const struct event *event)
{
	s64 error = event_number(event, ERROR), status = event_number(event, PROVIDER_ERROR);

	return error == ECANCELED || means_no_peer(error) ||
	       (error == EIO && (status == WC_FLUSHED || completion_cause(status) == CAUSE_RETRY_EXCEEDED)) ||
	       (error != FI_ETRUNC && known(endpoint_peer_closed(endpoint, event->time)));
}

static struct process *probed_process(struct user_state *user, const struct event *event)
{
	struct process *process = user_process(user, event);

	fabric_of(process)->probed = true;
	return process;
}

/* NULL for an endpoint of a lower layer. */
static struct endpoint *event_endpoint(struct user_state *user, const struct event *event,
				       struct process **process)
{
	*process = probed_process(user, event);
	if (event_number(event, LAYER))
		return NULL;
	return endpoint_get(user, *process, event_number(event, EP));
}

static void ep_open(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);

	if (!endpoint)
		return;
	process_rank(user, process, event->time);
	endpoint->domain = event_string(event, DOMAIN);
	endpoint->tx_size = event_number(event, TX_SIZE) > 0 ? event_number(event, TX_SIZE) :
							       UNKNOWN;
	if (!strcmp(event->spec->name, "ep_open"))
		endpoint->opened_ns = event->time;
}

static void ep_bind(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);

	if (!endpoint)
		return;
	endpoint->tx_cq = event_number(event, TX_CQ);
	endpoint->rx_cq = event_number(event, RX_CQ);
}

static void ep_close(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);
	struct endpoint *endpoint = endpoint_get(user, process, event_number(event, EP));

	if (endpoint)
		endpoint_close(user, process, endpoint, event->time);
}

static void connection_error(struct user_state *user, struct process *process,
			     struct endpoint *endpoint, const struct event *event)
{
	s64 error = event_number(event, ERROR);
	bool was_up = endpoint->connected || known(endpoint->completed_ns);
	enum signal_kind kind = was_up ? SIGNAL_OTHER_CAUSE :
				error == ECONNREFUSED ? SIGNAL_CONNECT_REJECTED :
							SIGNAL_CONNECT_FAILED;

	user_signal(user, endpoint_connection(user, process, endpoint), kind, event->time,
		    was_up ? CAUSE_ENDPOINT_ERROR : CAUSE_NONE,
		    "%s on endpoint %u (provider error %lld)",
		    error_name(error), endpoint->id, event_number(event, PROVIDER_ERROR));
	if (was_up)
		endpoint_lose(user, process, endpoint, event->time);
}

/* The program's endpoint that one of a lower layer works for, if that can be told. */
static struct endpoint *upper_endpoint(struct user_state *user, struct process *process, u32 id)
{
	struct endpoint *lower = endpoint_get(user, process, id), *upper = NULL, *each;

	if (!lower)
		return NULL;
	lower->is_beneath = true;
	if (lower->upper_id)
		return table_get(&process->fabric->endpoints, 0, lower->upper_id);
	table_for_each(each, &process->fabric->endpoints, entry) {
		if (each->is_beneath)
			continue;
		if (upper)
			return NULL;
		upper = each;
	}
	return upper;
}

/* Connections come and go under a connectionless endpoint, and matter only after a loss. */
static void cm_event_beneath(struct user_state *user, struct process *process,
			     const struct event *event)
{
	struct endpoint *upper = upper_endpoint(user, process, event_number(event, EP));
	s64 type = event_number(event, TYPE), error = event_number(event, ERROR);
	const struct endpoint *lower;

	if (!upper)
		return;
	upper->has_many_peers = true;
	lower = table_get(&process->fabric->endpoints, 0, event_number(event, EP));
	if (type == EP_SHUTDOWN)
		endpoint_note_loss(user, process, upper, lower->peer_name, event->time);
	if (type == EP_SHUTDOWN && !upper->life.lost) {
		upper->peer_closed_ns = event->time;
	} else if (type == EP_CONNECTED && upper->life.lost) {
		struct signal_origin at = user_origin(user, upper->connection, &upper->life,
						      event->time);

		upper->peer_closed_ns = UNKNOWN;
		life_up(&at);
	} else if (type == EP_ERROR && upper->life.lost) {
		user_signal(user, upper->connection,
			    error == ECONNREFUSED ? SIGNAL_CONNECT_REJECTED : SIGNAL_CONNECT_FAILED,
			    event->time, CAUSE_NONE, "%s on a connection of endpoint %u",
			    error_name(error), upper->id);
	}
}

static void op_beneath(struct user_state *user, struct process *process, const struct event *event)
{
	const struct caller *caller = caller_get(user, process, event->tid);
	struct endpoint *lower;

	if (!caller || !caller->latest || caller->latest->id != (u64)event_number(event, PARENT))
		return;
	lower = endpoint_get(user, process, event_number(event, EP));
	if (lower && lower != caller->latest->endpoint) {
		lower->is_beneath = true;
		lower->upper_id = caller->latest->endpoint->id;
		if (!is_receive(caller->latest->kind))
			lower->peer_name = caller->latest->peer_name;
	}
}

static void cm_event(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);
	s64 type = event_number(event, TYPE);

	if (!endpoint) {
		cm_event_beneath(user, process, event);
	} else if (type == EP_CONNECTED) {
		endpoint->connected = true;
		user_signal(user, endpoint_connection(user, process, endpoint), SIGNAL_CONNECTED,
			    event->time, CAUSE_NONE, "endpoint %u connected", endpoint->id);
	} else if (type == EP_SHUTDOWN) {
		endpoint_note_loss(user, process, endpoint, 0, event->time);
		endpoint->peer_closed_ns = event->time;
	} else if (type == EP_LOCAL_SHUTDOWN) {
		endpoint->closing |= !known(endpoint->peer_closed_ns);
	} else {
		connection_error(user, process, endpoint, event);
	}
}

static void op(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);
	struct operation *operation;

	if (!endpoint) {
		op_beneath(user, process, event);
		return;
	}
	operation = operation_begin(user, process, endpoint, event_number(event, KIND), event);
	if (!operation)
		return;
	operation->id = event_number(event, ID);
	operation->context = event_number(event, CONTEXT);
	if (is_receive(operation->kind))
		operation->multi_recv = event_number(event, FLAGS) & FI_MULTI_RECV;
	else
		operation->bytes = max64(event_number(event, LENGTH), 0);
	if (event_number(event, COMPLETES))
		operation_expect(process, operation, operation->context);
	operation->tag = event_number(event, TAG);
	/* MPI_Probe() peeks again and again, which is a way of polling and takes no message. */
	operation->peeks = operation->kind == OP_TRECV && event_number(event, FLAGS) & FI_PEEK;
	operation_note_post(user, process, operation, event_number(event, PEER));
}

static struct operation *find_by_id(struct user_state *user, struct process *process,
				    const struct event *event)
{
	const struct caller *caller = caller_get(user, process, event->tid);
	struct operation *operation = caller ? caller->latest : NULL;
	u64 id = event_number(event, ID);

	if (operation && operation->id == id)
		return operation;
	/* A trace without thread ids mixes the threads' calls, but the call is a recent one. */
	for (int receives = 0; receives <= 1; receives++) {
		struct entry *entry = table_find_newest(&process->fabric->expecting, receives,
							event_number(event, CONTEXT));

		for (int left = RECENT_MAX; entry && left--; entry = table_find_previous(entry))
			if (container_of(entry, struct operation, entry)->id == id)
				return container_of(entry, struct operation, entry);
	}
	return NULL;
}

static void op_wr(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct process *process = probed_process(user, event);
	struct operation *operation = find_by_id(user, process, event);

	if (numbered(process))
		verbs_note_beneath(process, event_string(event, DEVICE), event_number(event, QUEUE),
				   event_number(event, IS_SRQ));
	if (!operation)
		return;
	operation->posted_ns = min_known(operation->posted_ns, event->time);
	user_keep_event(user, &operation->events, event);
}

static void op_failed(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);
	struct operation *operation;
	s64 error = event_number(event, ERROR);

	if (!endpoint)
		return;
	operation = find_by_id(user, process, event);
	if (operation) {
		if (error != EAGAIN && !is_receive(operation->kind) && means_no_peer(error))
			endpoint_note_loss(user, process, endpoint, operation->peer_name, event->time);
		operation_note_refusal(user, process, operation);
		operation_free(user, process, operation);
	}
	if (error == EAGAIN || endpoint->closing)
		return;
	if (known(endpoint_peer_closed(endpoint, event->time)) &&
	    !is_receive(event_number(event, KIND)))
		endpoint_lose(user, process, endpoint, event->time);
	user_signal(user, endpoint_connection(user, process, endpoint), SIGNAL_POST_FAILED,
		    event->time, CAUSE_REFUSED, "endpoint %u refused %s with %s", endpoint->id,
		    operation_name(event_number(event, KIND)), error_name(error));
}

static void eagain(void *user, const struct event *event)
{
	struct process *process;
	struct endpoint *endpoint = event_endpoint(user, event, &process);
	s64 state = event_number(event, STATE);
	struct refusals run = {
		.peer = event_number(event, PEER),
		.kind = event_number(event, KIND),
		.count = event_number(event, COUNT) & INT64_MAX,
		.since_ns = event->time - (event_number(event, DURATION) & (BIT(60) - 1)),
		.until_ns = event->time,
	};

	if (!endpoint)
		return;
	refusals_note(user, endpoint, &run);
	if (state != RUN_ONGOING)
		refusals_end(user, process, endpoint, &run, state != RUN_ACCEPTED);
}

static struct operation *first_on_cq(struct user_state *user, const struct process *process,
				     bool receives, const struct event *event)
{
	struct operation *operation;
	unsigned int passed = 0;

	table_for_each_equal(operation, &process->fabric->expecting, entry, receives,
			     event_number(event, CONTEXT)) {
		u32 cq = receives ? operation->endpoint->rx_cq : operation->endpoint->tx_cq;

		if (!cq || cq == event_number(event, CQ))
			return operation;
		if (++passed == PASSED_MAX) {
			session_over_limit(user->session,
					   "operations with one context on other CQs", PASSED_MAX);
			break;
		}
	}
	return NULL;
}

/* A context may be shared, or 0. The CQ and the flags narrow it down. */
static struct operation *find_completed(struct user_state *user, const struct process *process,
					const struct event *event)
{
	u64 flags = event_number(event, FLAGS);
	struct operation *receive = flags & (FI_SEND | FI_READ | FI_WRITE) ? NULL :
				    first_on_cq(user, process, true, event);
	struct operation *transmit = flags & FI_RECV ? NULL :
				     first_on_cq(user, process, false, event);

	return operation_older(receive, transmit);
}

static void emit_unseen(struct user_state *user, struct process *process, const char *status,
			unsigned int request_flags, const struct event *event)
{
	u64 flags = event_number(event, FLAGS);
	bool tagged = flags & FI_TAGGED;
	struct operation operation = {
		.context = event_number(event, CONTEXT),
		.serial = ++user->serial,
		.called_ns = UNKNOWN,
		.posted_ns = UNKNOWN,
		.bytes = flags & FI_RECV ? max64(event_number(event, LENGTH), 0) : UNKNOWN,
		.kind = flags & FI_RECV ? (tagged ? OP_TRECV : OP_RECV) :
			flags & FI_SEND ? (tagged ? OP_TSEND : OP_SEND) :
			flags & FI_READ ? OP_READ : flags & FI_WRITE ? OP_WRITE : OP_UNKNOWN,
	};

	operation_emit(user, process, &operation, status, request_flags, event);
	request_events_free(&operation.events);
}

static void completion(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);
	u64 flags = event_number(event, FLAGS);
	struct operation *operation;

	if (event_number(event, LAYER) || flags & (FI_REMOTE_READ | FI_REMOTE_WRITE))
		return;
	operation = find_completed(user, process, event);
	if (!operation) {
		if (!process->seen_whole)
			emit_unseen(user, process, NULL, 0, event);
		return;
	}
	operation->endpoint->completed_ns = event->time;
	/* The CQ's format may have no flags, and then it has no length. */
	if (flags & FI_RECV)
		operation->bytes = max64(event_number(event, LENGTH), 0);
	if (operation->kind == OP_TRECV && event_number(event, TAG))
		operation->tag = event_number(event, TAG);
	if (!operation->multi_recv || flags != FI_MULTI_RECV) {
		bool inexact = operation_note_completion(user, process, operation,
							 event_number(event, EMPTY_POLLS), event->time);

		operation_emit(user, process, operation, NULL, inexact ? REQUEST_UPPER_BOUND : 0,
			       event);
	}
	if (!operation->multi_recv || flags & FI_MULTI_RECV) {
		operation_free(user, process, operation);
		return;
	}
	/* The buffer takes further messages, and each is a request. */
	operation->serial = ++((struct user_state *)user)->serial;
	operation->called_ns = event->time;
	operation->posted_ns = UNKNOWN;
	request_events_free(&operation->events);
}

static void lose_to_error(struct user_state *user, struct process *process,
			  struct endpoint *endpoint, const struct operation *operation,
			  const struct event *event)
{
	struct connection *connection = endpoint_connection(user, process, endpoint);
	s64 error = event_number(event, ERROR);

	endpoint_note_loss(user, process, endpoint, operation ? operation->peer_name : 0, event->time);
	user_signal(user, connection, error == ECANCELED ? SIGNAL_FLUSH : SIGNAL_COMPLETION_ERROR,
		    event->time, CAUSE_NONE, "%s%s on %s with context %s (provider error %lld)",
		    ranks_prefix(connection).text, error_name(error),
		    operation_name(operation ? operation->kind : OP_UNKNOWN),
		    format_pointer(event_number(event, CONTEXT)).text,
		    event_number(event, PROVIDER_ERROR));
	endpoint_lose(user, process, endpoint, event->time);
}

/* An inject has no context, and so its error is known only by its CQ. */
static void unmatched_error(struct user_state *user, struct process *process,
			    const struct event *event)
{
	struct endpoint *each, *endpoint = NULL;
	unsigned int count = 0;
	bool broken;

	for_each_endpoint(each, process) {
		if (!each->is_beneath && each->tx_cq == event_number(event, CQ)) {
			endpoint = each;
			count++;
		}
	}
	broken = count == 1 && !endpoint->closing && ends_connection(endpoint, event);
	if (broken)
		lose_to_error(user, process, endpoint, NULL, event);
	emit_unseen(user, process, error_name(event_number(event, ERROR)),
		    broken ? REQUEST_FLUSHED : 0, event);
}

static void completion_error(void *user, const struct event *event)
{
	struct process *process = probed_process(user, event);
	s64 error = event_number(event, ERROR);
	struct operation *operation;
	struct endpoint *endpoint;

	if (event_number(event, LAYER))
		return;
	operation = find_completed(user, process, event);
	if (!operation) {
		if (error != ECANCELED)
			unmatched_error(user, process, event);
		return;
	}
	endpoint = operation->endpoint;
	if (operation->peeks && error == ENOMSG) {
		rank_polled(process, operation->called_ns - PEEK_GAP_NS, event->time, false);
	} else if (is_receive(operation->kind) && (error == ECANCELED || endpoint->closing)) {
		/* Receives are cancelled whenever an endpoint ends, and by fi_cancel(). */
		rank_stalled(user, process, event->time, true);
	} else {
		bool broken = ends_connection(endpoint, event);

		if (broken && !endpoint->closing)
			lose_to_error(user, process, endpoint, operation, event);
		operation_emit(user, process, operation, error_name(error),
			       broken ? REQUEST_FLUSHED : 0, event);
	}
	operation_free(user, process, operation);
}

#define EVENT(event, handler, ...) \
	{ "rdmatrace_fabric", event, handler, .fields = { NUMBER("layer", LAYER), __VA_ARGS__ } }
#define ENDPOINT	NUMBER("ep", EP)
#define OPERATION	SYMBOL("op", KIND, operation_kinds)
#define ERRORS		NUMBER("error", ERROR), NUMBER("provider_error", PROVIDER_ERROR)
#define ENTRY		NUMBER("cq", CQ), NUMBER("context", CONTEXT), NUMBER("flags", FLAGS), \
			NUMBER("length", LENGTH)

static const struct event_spec specs[] = {
	EVENT("ep_open", ep_open, ENDPOINT, STRING("domain", DOMAIN), NUMBER("tx_size", TX_SIZE)),
	EVENT("ep_live", ep_open, ENDPOINT, STRING("domain", DOMAIN), NUMBER("tx_size", TX_SIZE)),
	EVENT("ep_bind", ep_bind, ENDPOINT, NUMBER("tx_cq", TX_CQ), NUMBER("rx_cq", RX_CQ)),
	EVENT("ep_close", ep_close, ENDPOINT),
	EVENT("cm_event", cm_event, ENDPOINT, NUMBER("type", TYPE), ERRORS),
	EVENT("op", op, ENDPOINT, NUMBER("op_id", ID), OPERATION, NUMBER("context", CONTEXT),
	      NUMBER("length", LENGTH), NUMBER("flags", FLAGS), NUMBER("completes", COMPLETES),
	      NUMBER("parent_id", PARENT), SYMBOL("form", FORM, forms), NUMBER("peer", PEER),
	      NUMBER("tag", TAG)),
	{ "rdmatrace_fabric", "op_wr", op_wr,
	  .fields = { NUMBER("top_op_id", ID), STRING("device", DEVICE), NUMBER("queue_num", QUEUE),
		      NUMBER("is_srq", IS_SRQ) } },
	EVENT("op_failed", op_failed, ENDPOINT, NUMBER("op_id", ID), OPERATION,
	      NUMBER("context", CONTEXT), NUMBER("error", ERROR)),
	EVENT("eagain", eagain, ENDPOINT, OPERATION, NUMBER("peer", PEER), NUMBER("count", COUNT),
	      NUMBER("duration_ns", DURATION), NUMBER("state", STATE)),
	EVENT("completion", completion, ENTRY, NUMBER("tag", TAG), NUMBER("empty_polls", EMPTY_POLLS)),
	EVENT("completion_error", completion_error, ENTRY, ERRORS),
	{}
};

const struct event_family fabric_probe_family = {
	.coverage = {
		.protocol = PROTOCOL_FABRIC,
		.name = "fabric_probes",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "rdmatrace record --fabric -- PROGRAM",
		.adds = "endpoints, errors and runs of EAGAIN",
	},
	.proves_rdma = true,
	.specs = specs,
};
