// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "analysis/filter.h"
#include "analysis/statistics.h"

bool filter_is_set(const struct filter *filter)
{
	return filter->since.set || filter->until.set || filter->peer.host ||
	       filter->connection || filter->ops || filter->pid;
}

static s64 bound_time(const struct time_bound *bound, const struct session *session)
{
	return bound->relative ? add_saturating(session_start_ns(session), bound->ns) : bound->ns;
}

void filter_window(const struct filter *filter, const struct session *session, s64 *start, s64 *end)
{
	*start = session_start_ns(session);
	*end = session_end_ns(session);
	if (filter->since.set)
		*start = max64(*start, bound_time(&filter->since, session));
	if (filter->until.set)
		*end = min64(*end, bound_time(&filter->until, session));
}

static bool overlaps(const struct filter *filter, const struct session *session, s64 start,
		     s64 end)
{
	if (filter->since.set && end < bound_time(&filter->since, session))
		return false;
	return !filter->until.set || start < bound_time(&filter->until, session);
}

static bool is_peer(const struct address *wanted, const struct address *address)
{
	return address->host && !strcasecmp(address->host, wanted->host) &&
	       (!wanted->port || wanted->port == address->port);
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
	return !filter->peer.host || is_peer(&filter->peer, &connection->client) ||
	       is_peer(&filter->peer, &connection->server);
}

bool filter_request(const struct filter *filter, const struct session *session,
		    const struct request *request)
{
	s64 time = request_time(request);

	if ((filter->since.set || filter->until.set) &&
	    (!known(time) || !overlaps(filter, session, time, time)))
		return false;
	if (filter->pid && (s32)filter->pid != request->pid)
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
	    !overlaps(filter, session, finding->time_ns, goes_on ? INT64_MAX : finding->end_ns))
		return false;
	return !finding->connection || filter_connection(filter, finding->connection);
}
