// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/slowest.h"
#include "lib/units.h"
#include "record/flight/trigger.h"

bool trigger_parse(struct trigger_conditions *conditions, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;
	bool valid = true;

	while (valid && rest) {
		char *value = strsep(&rest, ","), *name = strsep(&value, "=");

		if (!value && !strcmp(name, "disconnect"))
			conditions->disconnect = true;
		else if (!value && !strcmp(name, "error"))
			conditions->error = true;
		else
			valid = value && !strcmp(name, "latency") &&
				parse_duration(value, &conditions->latency_ns) &&
				conditions->latency_ns > 0;
	}
	free(copy);
	return valid;
}

void trigger_fire(struct trigger *trigger, const char *condition, s64 since_ns,
		  const char *detail, ...)
{
	va_list args;

	if (trigger->fired)
		return;
	trigger->fired = condition;
	trigger->since_ns = since_ns;
	va_start(args, detail);
	vsnprintf(trigger->detail, sizeof(trigger->detail), detail, args);
	va_end(args);
}

void trigger_rearm(struct trigger *trigger, s64 now_ns)
{
	trigger->fired = NULL;
	trigger->armed_ns = now_ns;
}

/* A fault whose peer is unknown may be the wanted one's, and a miss costs a week. */
static bool watched(const struct trigger *trigger, struct connection *connection)
{
	const char *client, *server;

	connection = connection_resolve(connection);
	if (!trigger->peer || !connection || !connection_peer(connection)->host)
		return true;
	client = connection->client.host ?: "";
	server = connection->server.host ?: "";
	return !strcmp(client, trigger->peer) || !strcmp(server, trigger->peer);
}

/* Notes a fault, and says whether it is one to fire for. */
static bool should_fire(struct trigger *trigger, enum condition condition, s64 time_ns,
		    struct connection *connection)
{
	s64 *calm = &trigger->calm_ns[condition];
	bool after_holdoff = time_ns >= *calm;

	if (time_ns <= trigger->armed_ns || !watched(trigger, connection))
		return false;
	if (trigger->conditions.holdoff_ns)
		*calm = max64(*calm, time_ns + trigger->conditions.holdoff_ns);
	return after_holdoff && !trigger->fired;
}

static bool is_slow(const struct request *request, s64 limit)
{
	/* After a loss, the request may have ended unseen. */
	if (request->outcome == OUTCOME_PENDING && (request->flags & REQUEST_NEAR_LOSS))
		return false;
	return limit && !(request->flags & REQUEST_OPEN_ENDED) && known(request->start_ns) &&
	       request_duration(request) > limit;
}

static void see_request(struct observer *observer, const struct request *request)
{
	struct trigger *trigger = container_of(observer, struct trigger, observer);
	s64 limit = trigger->conditions.latency_ns;

	if (trigger->conditions.error && request->outcome == OUTCOME_FAILED &&
	    should_fire(trigger, CONDITION_ERROR, request->end_ns, request->connection))
		trigger_fire(trigger, "error", min_known(request->start_ns, request->end_ns),
			     "%s %s failed with %s", request->op, request_id(request).text,
			     request->status ?: "an unknown status");
	/* The fault is the moment when it passed the limit, so each fires once. */
	if (is_slow(request, limit) &&
	    should_fire(trigger, CONDITION_LATENCY, request->start_ns + limit, request->connection))
		trigger_fire(trigger, "latency", request->start_ns, "%s %s %s %s", request->op,
			     request_id(request).text,
			     request->outcome == OUTCOME_PENDING ? "is unanswered after" : "took",
			     format_duration(request_duration(request)).text);
}

/* Flushes are no error: a clean unmount has hundreds. */
static const char *error_name(enum signal_kind kind)
{
	switch (kind) {
	case SIGNAL_COMPLETION_ERROR:
		return "a completion failed";
	case SIGNAL_CONNECT_REJECTED:
		return "a connect was rejected";
	case SIGNAL_CONNECT_FAILED:
		return "a connect failed";
	case SIGNAL_PROTOCOL_ERROR:
		return "a protocol error";
	case SIGNAL_POST_FAILED:
		return "a post failed";
	default:
		return NULL;
	}
}

static void see_signal(struct observer *observer, const struct signal *signal)
{
	struct trigger *trigger = container_of(observer, struct trigger, observer);
	struct connection *connection = connection_resolve(signal->connection);
	bool lost = trigger->conditions.disconnect && signal->kind == SIGNAL_LOST;
	const char *error = trigger->conditions.error ? error_name(signal->kind) : NULL;

	/* All through one outage, the loss and the failed connects repeat. */
	if (connection && connection->state == CONNECTION_LOST &&
	    known(connection->closed_ns) && connection->closed_ns <= trigger->armed_ns)
		return;
	if (!(lost || error) ||
	    !should_fire(trigger, lost ? CONDITION_DISCONNECT : CONDITION_ERROR, signal->time_ns,
		     connection))
		return;
	trigger_fire(trigger, lost ? "disconnect" : "error", signal->time_ns, "%s%s%s",
		     lost ? "a connection was lost" : error, connection ? ": " : "",
		     connection ? connection_name(connection).text : "");
}

struct watched_port {
	struct entry entry;
	bool up;
};

/* A server that is cut off gets no event from its idle connections, which only wait. */
static void see_measurement(struct observer *observer, const struct measurement *measurement)
{
	struct trigger *trigger = container_of(observer, struct trigger, observer);
	bool disconnect = trigger->conditions.disconnect;
	u64 key = (uintptr_t)measurement->object;
	struct watched_port *port;

	if (measurement->kind != MEASURED_PORT_UP || !(disconnect || trigger->conditions.error))
		return;
	/* The names are interned, and so have a limit. */
	port = table_get(&trigger->ports, key, 0) ?:
	       table_new(&trigger->ports, sizeof(*port), UINT32_MAX, key, 0);
	if (port->up && !measurement->value &&
	    should_fire(trigger, disconnect ? CONDITION_DISCONNECT : CONDITION_ERROR,
			measurement->time_ns, NULL))
		trigger_fire(trigger, disconnect ? "disconnect" : "error", measurement->time_ns,
			     "port %s went down", measurement->object);
	port->up = measurement->value;
}

void trigger_release(struct trigger *trigger)
{
	table_delete_all(&trigger->ports);
}

void trigger_init(struct trigger *trigger, const struct trigger_conditions *conditions,
		  const char *peer)
{
	*trigger = (struct trigger){
		.observer = { .request = see_request, .signal = see_signal,
			      .measurement = see_measurement },
		.conditions = *conditions,
		.peer = peer,
	};
}
