// SPDX-License-Identifier: GPL-2.0
#include "model/job.h"
#include "output/json.h"
#include "output/json_build.h"
#include "output/redact.h"
#include "output/safe.h"
#include "output/words.h"

static json_object *stages_json(const struct request *request)
{
	json_object *stages = json_new_object();

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (known(request->stage_ns[stage]))
			json_set(stages, stage_name(stage), json_number(request->stage_ns[stage]));
	}
	return stages;
}

static json_object *flags_json(const struct request *request)
{
	json_object *flags = json_new_array();

	for (unsigned int bit = 0; bit < REQUEST_FLAG_COUNT; bit++) {
		if (request->flags & BIT(bit))
			json_append(flags, json_word(request_flag_name(bit)));
	}
	return flags;
}

static json_object *chunks_json(const struct request *request)
{
	json_object *chunks = json_new_object();

	for (enum chunk_kind kind = 0; kind < CHUNK_KINDS; kind++) {
		json_object *chunk;

		if (!request->chunks[kind].segments)
			continue;
		chunk = json_new_object();
		json_set(chunk, "segments", json_count(request->chunks[kind].segments));
		json_set(chunk, "bytes", json_count(request->chunks[kind].bytes));
		json_set(chunks, chunk_name(kind), chunk);
	}
	return chunks;
}

static json_object *spans_json(const struct request *request)
{
	json_object *spans = json_new_array();

	for (unsigned int i = 0; i < request->span_count; i++) {
		json_object *span = json_new_object();

		json_set(span, "stage", json_word(stage_name(request->spans[i].stage)));
		json_set(span, "duration_ns", json_number(request->spans[i].ns));
		json_append(spans, span);
	}
	return spans;
}

static json_object *events_json(const struct request *request)
{
	json_object *events = json_new_array();

	for (const struct request_event *event = request->events; event; event = event->next) {
		json_object *row = json_new_object();

		json_set(row, "time_ns", json_number(event->time));
		json_set(row, "host", json_count(event->source));
		json_set(row, "name", json_word(event->name));
		json_set(row, "process", json_name(event->process));
		json_set(row, "pid", json_number(event->pid));
		json_set(row, "text",
			 event->text ? json_word(redact_recorded(event->text).text) : NULL);
		json_append(events, row);
	}
	return events;
}

void json_write_request(FILE *out, const struct request *request, bool with_events)
{
	const struct connection *connection = connection_resolve(request->connection);
	bool pending = request->outcome == OUTCOME_PENDING;
	json_object *row = json_new_object();

	json_set(row, "id", json_word(request_id(request).text));
	json_set(row, "protocol", json_word(protocol_name(request->protocol)));
	json_set(row, "op", json_word(request->op));
	json_set(row, "start_ns", json_number(request->start_ns));
	json_set(row, "end_ns", json_number(pending ? UNKNOWN : request->end_ns));
	json_set(row, "latency_ns", json_number(request->latency_ns));
	json_set(row, "stages", stages_json(request));
	json_set(row, "outcome", json_word(outcome_name(request->outcome)));
	json_set(row, "status", json_word(request->status));
	json_set(row, "flags", flags_json(request));
	json_set(row, "sides", json_word(side_name(request->sides)));
	json_set(row, "connection",
		 connection ? json_name(connection_name(connection).text) : NULL);
	json_set(row, "connection_id", connection ? json_count(connection->number) : NULL);
	json_set(row, "peer", connection ? json_name(connection_peer(connection)->host) : NULL);
	json_set(row, "tag", json_count(request->tag));
	json_set(row, "attempts", json_count(request->attempts));
	json_set(row, "executions", request->executions ? json_count(request->executions) : NULL);
	json_set(row, "bytes", json_number(request->bytes));
	json_set(row, "offset", json_number(request->offset));
	json_set(row, "device", json_name(request->device));
	json_set(row, "file_id", known(request->file_id) ? json_count(request->file_id) : NULL);
	json_set(row, "file_hash", redacting() ? NULL : json_number(request->file_hash));
	json_set(row, "process", json_name(request->process));
	json_set(row, "pid", request->pid ? json_number(request->pid) : NULL);
	json_set(row, "tid", request->tid ? json_number(request->tid) : NULL);
	json_set(row, "user", json_name(request->user));
	json_set(row, "job", json_name(request->job));
	json_set(row, "rank", json_number(request->rank ? request->rank->number : UNKNOWN));
	json_set(row, "mount", json_name(request->mount));
	json_set(row, "export", json_name(request->export));
	json_set(row, "file", json_name(request->file));
	json_set(row, "mrs", json_count(request->mrs));
	json_set(row, "chunks", chunks_json(request));
	json_set(row, "credit_wait_ns", json_number(request->credit_wait_ns));
	json_set(row, "mr_wait_ns", json_number(request->mr_wait_ns));
	json_set(row, "slot_wait_ns", json_number(request->slot_wait_ns));
	json_set(row, "backoff_ns", json_number(request->backoff_ns));
	json_set(row, "deferral", json_word(deferral_name(request->deferral)));
	json_set(row, "deferrals", json_count(request->deferrals));
	if (with_events) {
		json_set(row, "spans", spans_json(request));
		json_set(row, "events", events_json(request));
	}
	json_print(out, row);
	fputc('\n', out);
}
