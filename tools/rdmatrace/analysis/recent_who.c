// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/recent_who.h"
#include "analysis/slowest.h"
#include "lib/table.h"

struct open_requester {
	struct entry entry;
	struct requester sums;
};

static struct requester_names names_of(const struct request *request)
{
	struct requester_names names = { request->process, request->user, request->job };

	if (request->sides == SIDE_SERVER && request->connection)
		names.name = request->connection->client.host;
	names.place = request->mount ?: request->export ?: request->device;
	return names;
}

static struct open_requester *find_row(struct table *rows, const struct requester_names *names)
{
	struct open_requester *row;

	table_for_each_equal(row, rows, entry, hash_bytes(names, sizeof(*names)), 0)
		if (!memcmp(&row->sums.names, names, sizeof(*names)))
			return row;
	return NULL;
}

static struct requester *sums_of(struct table *rows, struct requester_names names, s32 pid)
{
	struct open_requester *row = find_row(rows, &names);

	if (!row && table_count(rows) >= REQUESTERS_MAX) {
		names = (struct requester_names){ OTHER_REQUESTERS };
		row = find_row(rows, &names);
	}
	if (row)
		return &row->sums;
	row = xzalloc(sizeof(*row));
	table_add(rows, &row->entry, hash_bytes(&names, sizeof(names)), 0);
	row->sums = (struct requester){ names, pid, .bytes = UNKNOWN, .longest_ns = UNKNOWN };
	return &row->sums;
}

static void take_request(struct observer *observer, const struct request *request)
{
	struct recent_who *who = container_of(observer, struct recent_who, observer);
	bool pending = request->outcome == OUTCOME_PENDING;
	u64 times = request_weight(request);
	struct requester *row;

	if ((pending && (request->flags & (REQUEST_OPEN_ENDED | REQUEST_NEAR_LOSS))) ||
	    !filter_request(who->filter, who->session, request))
		return;
	if (who->places)
		places_add_request(who->places, request);
	row = sums_of(who->open, names_of(request), request->pid);
	row->pid = row->pid == request->pid ? row->pid : 0;
	row->pending += pending ? times : 0;
	row->completed += pending ? 0 : times;
	row->errors += request->outcome == OUTCOME_FAILED ? times : 0;
	row->longest_ns = max64(row->longest_ns, request_duration(request));
	if (!pending && known(request->bytes))
		row->bytes = max64(row->bytes, 0) + request->bytes * (s64)times;
}

void recent_who_start(struct recent_who *who, struct session *session, const struct filter *filter)
{
	*who = (struct recent_who){
		.observer.request = take_request,
		.session = session,
		.filter = filter,
		.open = xzalloc(sizeof(*who->open)),
	};
	session_observe(session, &who->observer);
}

void recent_who_stop(struct recent_who *who)
{
	table_delete_all(who->open);
	free(who->open);
	free(who->requesters);
}

void recent_who_close_window(struct recent_who *who)
{
	struct open_requester *row;

	who->requesters = xreallocarray(who->requesters, table_count(who->open),
					sizeof(*who->requesters));
	who->count = 0;
	table_for_each(row, who->open, entry)
		who->requesters[who->count++] = row->sums;
	table_delete_all(who->open);
}
