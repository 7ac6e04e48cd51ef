// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/filter.h"
#include "analysis/statistics.h"
#include "lib/units.h"

#define IPV4_MAPPED_BITS	96

bool time_bound_parse(struct time_bound *bound, const char *text)
{
	if (clock_time_parse(&bound->clock_time, text)) {
		bound->kind = BOUND_CLOCK_TIME;
		return true;
	}
	bound->kind = *text == '+' ? BOUND_FROM_START : BOUND_TIMESTAMP;
	return parse_duration(text + (*text == '+'), &bound->ns);
}

static bool to_binary(const char *host, struct in6_addr *binary)
{
	char text[INET6_ADDRSTRLEN + 8];

	snprintf(text, sizeof(text), "%s%.*s", strchr(host, ':') ? "" : "::ffff:",
		 (int)strcspn(host, "%"), host);
	return inet_pton(AF_INET6, text, binary) == 1;
}

static unsigned int mask_bits(const struct peer_filter *peer)
{
	return peer->prefix_bits + (strchr(peer->host, ':') ? 0 : IPV4_MAPPED_BITS);
}

bool peer_filter_parse(struct peer_filter *peer, const char *text)
{
	const char *slash = strchrnul(text, '/');
	struct address address;
	char *end;

	if (!address_from_text(&address, text, slash - text))
		return false;
	*peer = (struct peer_filter){ address.host, address.port, .is_subnet = *slash };
	if (!peer->is_subnet)
		return true;
	peer->prefix_bits = strtoul(slash + 1, &end, 10);
	return isdigit((u8)slash[1]) && !*end && end - slash <= 4 && mask_bits(peer) <= 128 &&
	       to_binary(peer->host, &peer->network);
}

static bool is_named(const struct peer_filter *peer)
{
	struct in6_addr binary;

	return peer->host && !to_binary(peer->host, &binary);
}

bool filter_needs_resolving(const struct filter *filter)
{
	return filter->since.kind == BOUND_CLOCK_TIME || filter->until.kind == BOUND_CLOCK_TIME ||
	       is_named(&filter->peer);
}

s64 wall_time_ns(const struct session *session, s64 time_ns)
{
	for (unsigned int i = 0; known(time_ns) && i < session_host_count(session); i++) {
		s64 offset = session_host(session, i)->wall_offset_ns;

		if (known(offset))
			return add_saturating(time_ns, offset);
	}
	return UNKNOWN;
}

static bool resolve_bound(struct time_bound *bound, const struct session *session)
{
	s64 start = wall_time_ns(session, session_start_ns(session));
	s64 end = wall_time_ns(session, session_end_ns(session));

	if (bound->kind != BOUND_CLOCK_TIME)
		return true;
	if (!known(start))
		return false;
	bound->kind = BOUND_TIMESTAMP;
	bound->ns = add_saturating(clock_time_ns(&bound->clock_time, start, end),
				   -wall_time_ns(session, 0));
	return true;
}

/* Either may lack the domain. */
static bool is_same_host(const char *a, const char *b)
{
	size_t length = min64((s64)strlen(a), (s64)strlen(b));

	return !strncasecmp(a, b, length) && strchr(".", a[length]) && strchr(".", b[length]);
}

static void resolve_host_name(struct peer_filter *peer, const struct session *session)
{
	struct connection *first = session_connections(session);

	for (const struct connection *each = first; each; each = each->next)
		peer->connection_count = each->number + 1;
	peer->connections = xzalloc(peer->connection_count * sizeof(*peer->connections));
	for (struct connection *each = first; each; each = each->next) {
		const char *name = host_fact(session_host(session, each->host), "hostname");

		if (name && is_same_host(name, peer->host))
			peer->connections[connection_resolve(each)->number] = true;
	}
	/* On the next reading, its other end will again seem to be a connection of its own. */
	for (struct connection *each = first; each; each = each->next)
		peer->connections[each->number] = peer->connections[connection_resolve(each)->number];
}

bool filter_resolve(struct filter *filter, const struct session *session)
{
	if (is_named(&filter->peer))
		resolve_host_name(&filter->peer, session);
	return resolve_bound(&filter->since, session) && resolve_bound(&filter->until, session);
}

void filter_free(struct filter *filter)
{
	free(filter->peer.connections);
}

bool filter_is_set(const struct filter *filter)
{
	return filter->since.kind || filter->until.kind || filter->peer.host ||
	       filter->connection || filter->ops || filter->pid;
}

static s64 bound_time(const struct time_bound *bound, const struct session *session)
{
	if (bound->kind == BOUND_FROM_START)
		return add_saturating(session_start_ns(session), bound->ns);
	return bound->ns;
}

void filter_window(const struct filter *filter, const struct session *session, s64 *start, s64 *end)
{
	*start = session_start_ns(session);
	*end = session_end_ns(session);
	if (filter->since.kind)
		*start = max64(*start, bound_time(&filter->since, session));
	if (filter->until.kind)
		*end = min64(*end, bound_time(&filter->until, session));
}

bool filter_times(const struct filter *filter, const struct session *session, s64 start, s64 end)
{
	if (filter->since.kind && end < bound_time(&filter->since, session))
		return false;
	return !filter->until.kind || start < bound_time(&filter->until, session);
}

static bool is_in_subnet(const struct peer_filter *peer, const char *host)
{
	unsigned int bytes = mask_bits(peer) / 8, bits = mask_bits(peer) % 8;
	struct in6_addr binary;

	return to_binary(host, &binary) && !memcmp(&binary, &peer->network, bytes) &&
	       (!bits || !((binary.s6_addr[bytes] ^ peer->network.s6_addr[bytes]) >> (8 - bits)));
}

static bool is_peer(const struct peer_filter *peer, const struct connection *connection,
		    const struct address *end)
{
	if (peer->port && peer->port != end->port)
		return false;
	if (connection->number < peer->connection_count && peer->connections[connection->number])
		return true;
	if (!end->host)
		return false;
	return peer->is_subnet ? is_in_subnet(peer, end->host) :
				 !strcasecmp(end->host, peer->host);
}

static bool is_listed(const char *list, const char *name)
{
	for (;;) {
		size_t length = strcspn(list, ",");

		if (!strncasecmp(list, name, length) && !name[length])
			return true;
		if (!list[length])
			return false;
		list += length + 1;
	}
}

bool filter_connection(const struct filter *filter, struct connection *connection)
{
	connection = connection_resolve(connection);
	if (!connection)
		return !filter->connection && !filter->peer.host;
	if (filter->connection && filter->connection != connection->number)
		return false;
	return !filter->peer.host ||
	       is_peer(&filter->peer, connection, &connection->client) ||
	       is_peer(&filter->peer, connection, &connection->server);
}

bool filter_request(const struct filter *filter, const struct session *session,
		    const struct request *request)
{
	s64 time = request_time(request);

	if ((filter->since.kind || filter->until.kind) &&
	    (!known(time) || !filter_times(filter, session, time, time)))
		return false;
	if (filter->pid && (s32)filter->pid != request->pid && (s32)filter->pid != request->tid)
		return false;
	if (filter->ops && !is_listed(filter->ops, request->op))
		return false;
	return filter_connection(filter, request->connection);
}

bool filter_finding(const struct filter *filter, const struct session *session,
		    const struct finding *finding)
{
	bool goes_on = !known(finding->end_ns) || finding->recovered == RECOVERY_NO;

	if (known(finding->time_ns) &&
	    !filter_times(filter, session, finding->time_ns,
			  goes_on ? INT64_MAX : finding->end_ns))
		return false;
	if (finding->connection)
		return filter_connection(filter, finding->connection);
	for (unsigned int i = 0; i < finding->scope.count; i++) {
		if (filter_connection(filter, finding->scope.all[i]))
			return true;
	}
	return !finding->scope.count;
}
