// SPDX-License-Identifier: GPL-2.0
/*
 * The JSON trace event format. A connection is a "process" there. Slices on one
 * "thread" must nest, so requests that overlap go on different lanes, and each
 * lane has a client thread and a server thread.
 */
#include <stdlib.h>

#include "output/charts.h"
#include "output/export.h"
#include "output/json_build.h"
#include "output/verdict.h"

/* Connections take the pids from FIRST_PID on; the first is for requests with none. */
#define FINDINGS_PID	1
#define FIRST_PID	2
/* Viewers take a thread whose tid is some pid for that process's main one. */
#define FIRST_TID	1000000
#define COUNTERS_PID	(FIRST_TID - 1)
/* Viewers hold times in doubles, which keep nanoseconds only up to a few times this. */
#define EXACT_TIME_MAX	(1000000 * NSEC_PER_SEC)

struct viewer_lane {
	s64 busy_until;
	unsigned int tid;		/* the client's; the server's is the next */
	bool has_server;
};

struct viewer_track {
	struct connection *connection;
	unsigned int pid;
	struct viewer_lane *lanes;
	unsigned int lane_count;
	UT_hash_handle hh;
};

struct perfetto {
	struct json_document document;
	struct viewer_track *tracks;
	s64 origin_ns;
	u64 flows, untimed;
	unsigned int lane_count;	/* in all tracks */
};

struct row {
	unsigned int pid, tid;
};

/* Written from the integer, as a double would round it. */
static json_object *microseconds(s64 ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%lld.%03lld", ns < 0 ? "-" : "", llabs(ns) / NSEC_PER_USEC,
		 llabs(ns) % NSEC_PER_USEC);
	return json_object_new_double_s((double)ns / NSEC_PER_USEC, text);
}

static json_object *new_event(const char *phase, const char *name, struct row place)
{
	json_object *event = json_new_object();

	json_set(event, "name", json_word(name));
	json_set(event, "ph", json_word(phase));
	json_set(event, "pid", json_count(place.pid));
	json_set(event, "tid", json_count(place.tid));
	return event;
}

/* Early enough for any request that began before the first one to end. */
static s64 choose_origin(s64 time)
{
	return max64(time / EXACT_TIME_MAX - 1, 0) * EXACT_TIME_MAX;
}

static json_object *timed_event(struct perfetto *perfetto, const char *phase, const char *category,
				const char *name, struct row place, s64 time)
{
	json_object *event = new_event(phase, name, place);

	if (!known(perfetto->origin_ns))
		perfetto->origin_ns = choose_origin(time);
	json_set(event, "cat", json_word(category));
	json_set(event, "ts", microseconds(add_saturating(time, -perfetto->origin_ns)));
	return event;
}

static void write_slice(struct perfetto *perfetto, const char *category, const char *name,
			struct row place, s64 start, s64 end, json_object *arguments)
{
	json_object *event = timed_event(perfetto, "X", category, name, place, start);

	json_set(event, "dur", microseconds(time_between(start, end)));
	if (arguments)
		json_set(event, "args", arguments);
	json_row(&perfetto->document, event);
}

static void write_name(struct perfetto *perfetto, const char *kind, struct row place,
		       json_object *name)
{
	json_object *event = new_event("M", kind, place), *arguments = json_new_object();

	json_set(arguments, "name", name);
	json_set(event, "args", arguments);
	json_row(&perfetto->document, event);
}

static struct viewer_track *get_track(struct perfetto *perfetto, struct connection *connection)
{
	struct viewer_track *track;

	HASH_FIND_PTR(perfetto->tracks, &connection, track);
	if (track)
		return track;
	track = xzalloc(sizeof(*track));
	track->connection = connection;
	track->pid = FIRST_PID + (connection ? connection->number : 0);
	HASH_ADD_PTR(perfetto->tracks, connection, track);
	return track;
}

/* Unique in the whole file, as viewers expect. The one after it is free too. */
static unsigned int new_tid(struct perfetto *perfetto)
{
	return FIRST_TID + 2 * perfetto->lane_count++;
}

/* The lane that fell free last, which leaves the others for longer requests. */
static unsigned int take_lane(struct perfetto *perfetto, struct viewer_track *track, s64 start, s64 end)
{
	unsigned int best = track->lane_count;

	for (unsigned int i = 0; i < track->lane_count; i++) {
		s64 until = track->lanes[i].busy_until;

		if (until < start &&
		    (best == track->lane_count || until > track->lanes[best].busy_until))
			best = i;
	}
	if (best == track->lane_count) {
		track->lanes = xreallocarray(track->lanes, ++track->lane_count,
					     sizeof(*track->lanes));
		track->lanes[best] = (struct viewer_lane){ .tid = new_tid(perfetto) };
	}
	track->lanes[best].busy_until = end;
	return best;
}

static struct row lane_place(const struct viewer_track *track, unsigned int lane, enum side side)
{
	return (struct row){ track->pid, track->lanes[lane].tid + (side == SIDE_SERVER) };
}

static json_object *request_arguments(const struct request *request)
{
	json_object *arguments = json_new_object();

	json_set(arguments, "id", json_word(request_id(request).text));
	json_set(arguments, "outcome", json_word(outcome_name(request->outcome)));
	json_set(arguments, "attempts", json_count(request->attempts));
	if (request->status)
		json_set(arguments, "status", json_word(request->status));
	if (known(request->bytes))
		json_set(arguments, "bytes", json_number(request->bytes));
	if (known(request->offset))
		json_set(arguments, "offset", json_number(request->offset));
	if (request->device)
		json_set(arguments, "device", json_name(request->device));
	if (request->process)
		json_set(arguments, "process", json_name(request->process));
	if (request->job)
		json_set(arguments, "job", json_name(request->job));
	if (request->file || request->mount)
		json_set(arguments, "path", json_name(request->file ?: request->mount));
	return arguments;
}

static bool is_on_server(enum stage stage)
{
	return stage == STAGE_SERVER_QUEUE || stage == STAGE_RDMA_READ ||
	       stage == STAGE_SERVER_EXECUTE;
}

static void write_flow(struct perfetto *perfetto, struct row from, s64 sent, struct row to,
		       s64 arrived)
{
	json_object *start = timed_event(perfetto, "s", "flow", "call", from, sent);
	json_object *finish = timed_event(perfetto, "f", "flow", "call", to, arrived);

	json_set(start, "id", json_count(++perfetto->flows));
	json_set(finish, "id", json_count(perfetto->flows));
	json_set(finish, "bp", json_word("e"));
	json_row(&perfetto->document, start);
	json_row(&perfetto->document, finish);
}

static void perfetto_request(struct export *export, const struct request *request)
{
	s64 start = request->start_ns, duration = request_duration(request), at = start, end;
	s64 sent = start, arrived = UNKNOWN, replied = UNKNOWN;
	struct perfetto *perfetto = export->state;
	struct row client, server;
	struct viewer_track *track;
	unsigned int lane;

	if (!known(start) || duration < 0) {
		perfetto->untimed++;
		return;
	}
	end = add_saturating(start, duration);
	track = get_track(perfetto, connection_resolve(request->connection));
	lane = take_lane(perfetto, track, start, end);
	client = lane_place(track, lane, SIDE_CLIENT);
	server = lane_place(track, lane, SIDE_SERVER);

	write_slice(perfetto, "request", request->op, client, start, end,
		    request_arguments(request));
	for (unsigned int i = 0; i < request->span_count; i++) {
		const struct span *span = &request->spans[i];
		s64 next = min64(add_saturating(at, max64(span->ns, 0)), end);

		if (next == at)
			continue;
		write_slice(perfetto, "stage", stage_name(span->stage), client, at, next, NULL);
		if (is_on_server(span->stage)) {
			arrived = min_known(arrived, at);
			replied = next;
		} else if (!known(arrived)) {
			sent = at;
		}
		at = next;
	}
	if (request->sides != SIDE_BOTH || !known(arrived))
		return;
	track->lanes[lane].has_server = true;
	write_slice(perfetto, "server", request->op, server, arrived, replied, NULL);
	/* From inside the stage that carries the call: at its edge, two slices would do. */
	write_flow(perfetto, client, sent + (arrived - sent) / 2, server, arrived);
}

static void perfetto_begin(struct export *export)
{
	struct perfetto *perfetto = xzalloc(sizeof(*perfetto));

	perfetto->document.out = export->out;
	perfetto->origin_ns = UNKNOWN;
	export->state = perfetto;
	chart_prepare(export->summary);
	json_member(&perfetto->document, "displayTimeUnit", json_word("ns"));
	json_begin_rows(&perfetto->document, "traceEvents");
}

static void write_findings(struct perfetto *perfetto, const struct summary *summary)
{
	if (summary->finding_count)
		write_name(perfetto, "process_name", (struct row){ FINDINGS_PID },
			   json_word("findings"));
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];
		s64 end = known(finding->end_ns) ? finding->end_ns :
						   session_end_ns(summary->session);
		struct row place = { FINDINGS_PID, new_tid(perfetto) };
		json_object *arguments;

		if (!known(finding->time_ns))
			continue;
		arguments = json_new_object();
		json_set(arguments, "summary", json_name(finding->summary));
		json_set(arguments, "advice", json_name(finding->advice));
		write_name(perfetto, "thread_name", place,
			   json_word(severity_name(finding->severity)));
		write_slice(perfetto, "finding", finding_kind_name(finding->kind), place,
			    finding->time_ns, max64(end, finding->time_ns), arguments);
	}
}

/* A counter keeps its value until the next one. */
static void write_counter(struct perfetto *perfetto, const char *name, s64 time, double value)
{
	json_object *event = timed_event(perfetto, "C", "counter", name,
					 (struct row){ COUNTERS_PID }, time);
	json_object *arguments = json_new_object();

	json_set(arguments, "value", json_decimal(value, "%.9g"));
	json_set(event, "args", arguments);
	json_row(&perfetto->document, event);
}

static void write_rates(struct perfetto *perfetto, const struct statistics *intervals, s64 time,
			const struct tally *tally)
{
	write_counter(perfetto, "requests/s", time,
		      chart_rate(intervals, (s64)(tally->completed + tally->pending)));
	write_counter(perfetto, "failed requests/s", time, chart_rate(intervals, (s64)tally->errors));
	write_counter(perfetto, "bytes/s", time, chart_rate(intervals, tally->bytes));
	write_counter(perfetto, "p99 latency, ms", time,
		      (double)max64(histogram_percentile(&tally->latency, 99), 0) / NSEC_PER_MSEC);
}

static void write_series(struct perfetto *perfetto, const struct session *session,
			 const struct series *series)
{
	const struct series_point *end = series->points + series->count;
	struct phrase name = series_name(session, series);

	phrase_add(&name, "%s", series_unit(series));
	for (const struct series_point *point = series->points; point < end; point++) {
		write_counter(perfetto, name.text, point->since_ns, series_level(series, point));
		if (!series_is_state(series) && (point + 1 == end || point[1].since_ns > point->time_ns))
			write_counter(perfetto, name.text, point->time_ns, 0);
	}
}

static void write_counters(struct perfetto *perfetto, const struct summary *summary)
{
	struct statistics intervals = chart_intervals(summary);
	static const struct tally idle;
	const struct series *series;

	write_name(perfetto, "process_name", (struct row){ COUNTERS_PID }, json_word("counters"));
	for_each_group(interval, intervals.intervals) {
		const struct group *next = (const struct group *)interval->entry.newer;
		s64 end = add_saturating(interval->key.number, intervals.interval_ns);

		write_rates(perfetto, &intervals, interval->key.number, &interval->tally);
		if (!next || next->key.number > end)
			write_rates(perfetto, &intervals, end, &idle);
	}
	statistics_clear(&intervals);
	table_for_each(series, &summary->measurements.all, entry) {
		if (series->count && (series->total.value || series_is_worth_plotting(series)))
			write_series(perfetto, summary->session, series);
	}
}

/* Last, as a connection's addresses can show up after its first requests. */
static void name_track(struct perfetto *perfetto, const struct viewer_track *track)
{
	const struct connection *connection = connection_resolve(track->connection);

	write_name(perfetto, "process_name", (struct row){ track->pid },
		   connection ? json_name(connection_name(connection).text) :
				json_word("unknown connection"));
	for (unsigned int i = 0; i < track->lane_count; i++) {
		write_name(perfetto, "thread_name", lane_place(track, i, SIDE_CLIENT),
			   json_word("requests"));
		if (track->lanes[i].has_server)
			write_name(perfetto, "thread_name", lane_place(track, i, SIDE_SERVER),
				   json_word("server"));
	}
}

static void perfetto_end(struct export *export)
{
	struct perfetto *perfetto = export->state;
	struct viewer_track *track = perfetto->tracks, *next;
	json_object *about = json_new_object();
	struct verdict verdict = verdict_of(export->summary);

	write_findings(perfetto, export->summary);
	write_counters(perfetto, export->summary);
	HASH_CLEAR(hh, perfetto->tracks);
	for (; track; track = next) {
		next = track->hh.next;
		name_track(perfetto, track);
		free(track->lanes);
		free(track);
	}
	json_end_rows(&perfetto->document);

	json_set(about, "verdict", json_word(verdict.word));
	json_set(about, "partial", json_flag(export->summary->partial));
	json_set(about, "origin_ns",
		 json_number(known(perfetto->origin_ns) ? perfetto->origin_ns : 0));
	json_set(about, "untimed_requests", json_count(perfetto->untimed));
	json_set(about, "measurements_left_out", json_count(export->summary->measurements.left_out));
	json_member(&perfetto->document, "otherData", about);
	json_end(&perfetto->document);
	free(perfetto);
}

const struct export_format perfetto_format = {
	.name = "perfetto",
	.begin = perfetto_begin,
	.request = perfetto_request,
	.end = perfetto_end,
};
