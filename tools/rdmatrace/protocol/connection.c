// SPDX-License-Identifier: GPL-2.0
/* A session's connections, what happens to them, and its MR totals. */
#include <stdio.h>

#include "model/job.h"
#include "protocol/state.h"

const char *connection_state_name(enum connection_state state)
{
	static const char *const names[] = {
		[CONNECTION_UP] = "up",
		[CONNECTION_CONNECTING] = "connecting",
		[CONNECTION_LOST] = "lost",
		[CONNECTION_CLOSED] = "closed",
	};

	return names[state];
}

struct connection_name connection_name(const struct connection *connection)
{
	struct address_text client = address_format(&connection->client);
	struct address_text server = address_format(&connection->server);
	const char *label = connection->label;
	struct connection_name name;

	if (connection->client.host || connection->server.host)
		snprintf(name.text, sizeof(name.text), "#%u %s -> %s", connection->number,
			 client.text, server.text);
	else
		snprintf(name.text, sizeof(name.text), "#%u %s", connection->number,
			 label ? label : protocol_name(connection->protocol));
	if (is_rank(connection->rank))
		snprintf(name.text + strlen(name.text), sizeof(name.text) - strlen(name.text),
			 " of rank %lld", connection->rank->number);
	return name;
}

const struct address *connection_peer(const struct connection *connection)
{
	return connection->sides == SIDE_SERVER ? &connection->client : &connection->server;
}

struct connection *session_connections(const struct session *session)
{
	return session->run.connections;
}

struct connection *session_new_connection(struct session *session, enum protocol_id protocol,
					  unsigned int host, enum side side)
{
	struct connection *connection = xzalloc(sizeof(*connection));
	struct connection *last = session->run.last_connection;

	*connection = (struct connection){
		.number = last ? last->number + 1 : 1,
		.protocol = protocol,
		.host = host,
		.sides = side,
		.qp_number = UNKNOWN,
		.credits = UNKNOWN,
		.in_flight_peak = UNKNOWN,
		.opened_ns = UNKNOWN,
		.closed_ns = UNKNOWN,
	};
	if (last)
		last->next = connection;
	else
		session->run.connections = connection;
	session->run.last_connection = connection;
	session->run.protocols_connected |= BIT(protocol);
	return connection;
}

static void fill_name(const char **name, const char *from)
{
	if (!*name)
		*name = from;
}

static void fill_address(struct address *address, const struct address *from)
{
	fill_name(&address->host, from->host);
	if (!address->port && address->host == from->host)
		address->port = from->port;
}

void connection_merge(struct connection *connection, struct connection *other)
{
	connection = connection_resolve(connection);
	other = connection_resolve(other);
	if (connection == other)
		return;

	other->same_as = connection;
	connection->sides |= other->sides;
	fill_address(&connection->client, &other->client);
	fill_address(&connection->server, &other->server);
	fill_name(&connection->client_device, other->client_device);
	fill_name(&connection->server_device, other->server_device);
	fill_name(&connection->label, other->label);
	if (!known(connection->qp_number))
		connection->qp_number = other->qp_number;
	if (!known(connection->credits))
		connection->credits = other->credits;
	connection->in_flight_peak = max64(connection->in_flight_peak, other->in_flight_peak);
}

static void track_state(struct connection *connection, const struct signal *signal)
{
	switch (signal->kind) {
	case SIGNAL_CONNECTING:
		if (connection->state != CONNECTION_LOST)
			connection->state = CONNECTION_CONNECTING;
		break;
	case SIGNAL_CONNECTED:
		if (connection->state == CONNECTION_LOST)
			connection->reconnects++;
		else if (!known(connection->opened_ns) && !known(connection->closed_ns))
			connection->opened_ns = signal->time_ns;
		connection->state = CONNECTION_UP;
		connection->closed_ns = UNKNOWN;
		break;
	case SIGNAL_LOST:
	case SIGNAL_CLOSED:
		if (!known(connection->closed_ns))
			connection->closed_ns = signal->time_ns;
		connection->state = signal->kind == SIGNAL_LOST ? CONNECTION_LOST :
								  CONNECTION_CLOSED;
		break;
	default:
		break;
	}
}

void session_signal(struct session *session, const struct signal *signal)
{
	struct signal seen = *signal;

	seen.connection = connection_resolve(signal->connection);
	if (!session->has_time) {
		seen.time_ns = UNKNOWN;
		seen.since_ns = UNKNOWN;
	}
	if (seen.connection)
		track_state(seen.connection, &seen);
	for (struct observer *each = session->run.observers; each; each = each->next)
		if (each->signal)
			each->signal(each, &seen);
}

const struct job *session_job(const struct session *session)
{
	return session->run.job;
}

void session_set_job(struct session *session, const struct job *job)
{
	session->run.job = job;
}

const struct mr_totals *session_mrs(const struct session *session, enum protocol_id protocol)
{
	return &session->run.mrs[protocol];
}

struct mr_totals *session_edit_mrs(struct session *session, enum protocol_id protocol)
{
	return &session->run.mrs[protocol];
}

void session_mr_registered(struct session *session, enum protocol_id protocol)
{
	struct mr_totals *totals = &session->run.mrs[protocol];

	totals->registered++;
	if (++totals->held_now > totals->held_peak)
		totals->held_peak = totals->held_now;
}

void session_mr_released(struct session *session, enum protocol_id protocol, s64 held_ns)
{
	struct mr_totals *totals = &session->run.mrs[protocol];

	totals->released++;
	if (!known(held_ns))
		return;
	if (totals->held_now)
		totals->held_now--;
	if (!session->has_time)
		return;
	totals->timed++;
	totals->held_sum_ns += held_ns;
	totals->held_max_ns = max64(totals->held_max_ns, held_ns);
}
