// SPDX-License-Identifier: GPL-2.0
/* A request, from its first span to the observers. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/hash.h"
#include "protocol/recording.h"
#include "protocol/state.h"

/* A request that is resent for hours must not fill the memory. */
#define KEPT_EVENTS_MAX	2000

const char *stage_name(enum stage stage)
{
	static const char *const names[STAGE_COUNT] = {
		[STAGE_CLIENT_QUEUE] = "client_queue",
		[STAGE_RETRY] = "retry",
		[STAGE_TO_SERVER] = "to_server",
		[STAGE_SERVER_QUEUE] = "server_queue",
		[STAGE_RDMA_READ] = "rdma_read",
		[STAGE_SERVER_EXECUTE] = "server_execute",
		[STAGE_TO_CLIENT] = "to_client",
		[STAGE_NETWORK] = "network",
		[STAGE_REMOTE] = "remote",
		[STAGE_CLIENT_FINISH] = "client_finish",
		[STAGE_UNKNOWN] = "unknown",
	};

	return names[stage];
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = {
		[OUTCOME_PENDING] = "pending",
		[OUTCOME_OK] = "ok",
		[OUTCOME_FAILED] = "failed",
	};

	return names[outcome];
}

const char *chunks_phrase(unsigned int kinds)
{
	static const char *const phrases[1 << CHUNK_KINDS] = {
		"no chunks", "Read chunk", "Write chunk", "Read and Write chunks", "Reply chunk",
		"Read and Reply chunks", "Write and Reply chunks", "Read, Write and Reply chunks",
	};

	return phrases[kinds];
}

unsigned int chunk_kinds(const struct chunk *chunks)
{
	unsigned int kinds = 0;

	for (unsigned int kind = 0; kind < CHUNK_KINDS; kind++)
		kinds |= !!chunks[kind].segments << kind;
	return kinds;
}

struct request_id request_id(const struct request *request)
{
	struct request_id id;

	snprintf(id.text, sizeof(id.text), "%08x-%06llx", request->tag,
		 hash64(request->salt) & 0xffffff);
	return id;
}

void request_init(struct request *request, enum protocol_id protocol)
{
	*request = (struct request){
		.protocol = protocol,
		.op = "UNKNOWN",
		.start_ns = UNKNOWN,
		.end_ns = UNKNOWN,
		.latency_ns = UNKNOWN,
		.bytes = UNKNOWN,
		.offset = UNKNOWN,
		.file_id = UNKNOWN,
		.file_hash = UNKNOWN,
		.mount_id = UNKNOWN,
		.sent_ns = UNKNOWN,
		.arrived_ns = UNKNOWN,
		.replied_ns = UNKNOWN,
		.answered_ns = UNKNOWN,
	};
}

void request_events_free(struct request_event **list)
{
	struct request_event *event;

	while ((event = *list)) {
		*list = event->next;
		free(event->text);
		free(event);
	}
}

s64 request_spans_ns(const struct request *request)
{
	s64 total = 0;

	for (unsigned int i = 0; i < request->span_count; i++)
		total += request->spans[i].ns;
	return total;
}

static void append_span(struct request *request, enum stage stage, s64 ns)
{
	unsigned int count = request->span_count;

	if (count == REQUEST_SPANS_MAX && request->spans[count - 1].stage != stage)
		request->spans[count - 1].stage = STAGE_UNKNOWN;
	else if (!count || request->spans[count - 1].stage != stage)
		request->spans[request->span_count++] = (struct span){ .stage = stage };
	request->spans[request->span_count - 1].ns += ns;
}

bool request_add_span(struct request *request, enum stage stage, s64 time_ns)
{
	if (!known(time_ns) || !known(request->start_ns))
		return false;
	time_ns = min_known(time_ns, request->end_ns);
	append_span(request, stage,
		    max64(0, time_ns - request->start_ns - request_spans_ns(request)));
	return true;
}

static void settle_times(struct request *request)
{
	s64 uncovered;

	if (request->outcome == OUTCOME_PENDING) {
		request->latency_ns = UNKNOWN;
	} else if (known(request->start_ns) && known(request->end_ns)) {
		request->latency_ns = max64(0, request->end_ns - request->start_ns);
		uncovered = request->latency_ns - request_spans_ns(request);
		if (uncovered > 0 || !request->span_count)
			append_span(request, STAGE_UNKNOWN, uncovered);
	} else {
		request->latency_ns = UNKNOWN;
		request->span_count = 0;
	}
}

static void forget_times(struct request *request)
{
	request->start_ns = UNKNOWN;
	request->end_ns = UNKNOWN;
	request->credit_wait_ns = 0;
	request->mr_wait_ns = 0;
	request->slot_wait_ns = 0;
	request->connect_wait_ns = 0;
	request->backoff_ns = 0;
	if (!known(request->latency_ns))
		request->span_count = 0;
}

/* Observers never see these names under --redact, and so cannot print them. */
static void hide_owner(struct request *request)
{
	secret_learn(SECRET_DEVICE, request->device, EXPOSED_IN_SENTENCES);
	request->process = stand_in(SECRET_PROCESS, request->process);
	request->user = stand_in(SECRET_USER, request->user);
	request->job = stand_in(SECRET_JOB, request->job);
	request->mount = stand_in(SECRET_PATH, request->mount);
	request->export = stand_in(SECRET_PATH, request->export);
	request->file = stand_in(SECRET_PATH, request->file);
}

void session_emit(struct session *session, struct request *request)
{
	s64 left_ns = session->run.left_ns[request->protocol];

	if (left_ns && request->end_ns >= left_ns)
		return;
	if (session->has_time)
		settle_times(request);
	else
		forget_times(request);

	for (unsigned int stage = 0; stage < STAGE_COUNT; stage++)
		request->stage_ns[stage] = UNKNOWN;
	for (unsigned int i = 0; i < request->span_count; i++) {
		s64 *sum = &request->stage_ns[request->spans[i].stage];

		*sum = max64(*sum, 0) + request->spans[i].ns;
	}
	request->connection = connection_resolve(request->connection);
	session->run.protocols_emitted |= BIT(request->protocol);
	recording_add_owners(session, request);
	if (redacting())
		hide_owner(request);

	for (struct observer *each = session->run.observers; each; each = each->next)
		if (each->request)
			each->request(each, request);
}

void session_keep_events(struct session *session, s64 since_ns, s64 until_ns)
{
	session->run.keeping_events = true;
	session->run.keep_since_ns = since_ns;
	session->run.keep_until_ns = known(until_ns) ? until_ns : INT64_MAX;
}

void session_keep_event_in(struct session *session, struct request_event **list,
			   const struct event *event)
{
	struct request_event *kept;
	int count;

	if (!session->run.keeping_events || event->time < session->run.keep_since_ns ||
	    event->time > session->run.keep_until_ns)
		return;
	DL_COUNT(*list, kept, count);
	if (count > KEPT_EVENTS_MAX)
		return;

	kept = xzalloc(sizeof(*kept));
	kept->time = session->has_time ? event->time : UNKNOWN;
	kept->source = event->source_index;
	kept->name = event->spec->name;
	kept->process = event_process(event);
	kept->pid = event->pid;
	kept->text = count < KEPT_EVENTS_MAX ? event_describe(event) :
		     xasprintf("(left out, with all later ones: the limit is %d events)",
			       KEPT_EVENTS_MAX);
	DL_APPEND(*list, kept);
}

static int by_time(const struct request_event *a, const struct request_event *b)
{
	return compare(a->time, b->time);
}

void request_events_move(struct request_event **to, struct request_event **from)
{
	if (!*from)
		return;
	DL_CONCAT(*to, *from);
	DL_SORT(*to, by_time);
	*from = NULL;
}
