// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/statistics.h"

/* About 5 MB of histograms, over all intervals. */
#define INTERVAL_BUCKETS_MAX	(1 << 19)

enum stage longest_stage(const s64 stage_ns[STAGE_COUNT])
{
	enum stage longest = STAGE_COUNT;
	s64 most = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (stage_ns[stage] > most) {
			most = stage_ns[stage];
			longest = stage;
		}
	}
	return longest;
}

static s64 add_known(s64 a, s64 b)
{
	return known(a) && known(b) ? add_saturating(a, b) : max64(a, b);
}

static bool is_timed(const struct request *request)
{
	return request->outcome != OUTCOME_PENDING && known(request->latency_ns);
}

static void tally_add(struct tally *tally, const struct request *request)
{
	if (request->attempts > 1)
		tally->retransmits += request->attempts - 1;
	if (request->outcome == OUTCOME_PENDING) {
		tally->pending++;
		return;
	}
	tally->bytes = add_known(tally->completed ? tally->bytes : UNKNOWN, request->bytes);
	tally->completed++;
	tally->errors += request->outcome == OUTCOME_FAILED;
	tally->both_sides += request->sides == SIDE_BOTH;
	if (!is_timed(request))
		return;
	histogram_add(&tally->latency, request->latency_ns, 1);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		tally->stage_sum_ns[stage] = add_known(tally->stage_sum_ns[stage],
						       request->stage_ns[stage]);
}

static void tally_merge(struct tally *into, const struct tally *from)
{
	if (from->completed)
		into->bytes = add_known(into->completed ? into->bytes : UNKNOWN, from->bytes);
	into->completed += from->completed;
	into->pending += from->pending;
	into->errors += from->errors;
	into->retransmits += from->retransmits;
	into->both_sides += from->both_sides;
	histogram_merge(&into->latency, &from->latency);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		into->stage_sum_ns[stage] = add_saturating(into->stage_sum_ns[stage],
							   from->stage_sum_ns[stage]);
}

/* Keys are hashed as bytes, so any padding must be zero too. */
static void set_key(struct group_key *key, const char *name, struct connection *connection,
		    s64 number)
{
	memset(key, 0, sizeof(*key));
	key->name = name;
	key->connection = connection;
	key->number = number;
}

static struct group *find_group(struct group *table, const char *name,
				struct connection *connection, s64 number)
{
	struct group_key key;
	struct group *group;

	set_key(&key, name, connection, number);
	HASH_FIND(hh, table, &key, sizeof(key), group);
	return group;
}

static struct group *get_group(struct group **table, unsigned int limit, const char *name,
			       struct connection *connection, s64 number)
{
	struct group *group = find_group(*table, name, connection, number);

	if (!group && HASH_COUNT(*table) >= limit) {
		name = intern_string(OTHERS_NAME);
		connection = NULL;
		group = find_group(*table, name, connection, number);
	}
	if (group)
		return group;
	group = xzalloc(sizeof(*group));
	set_key(&group->key, name, connection, number);
	HASH_ADD(hh, *table, key, sizeof(group->key), group);
	return group;
}

/* Empties @table, and returns its rows as a list for take_group(). */
static struct group *detach_groups(struct group **table)
{
	struct group *first = *table;

	HASH_CLEAR(hh, *table);
	return first;
}

/* Frees @group, having added it to @heir if there is one. Returns the next. */
static struct group *take_group(struct group *group, struct group *heir)
{
	struct group *next = group->hh.next;

	if (heir)
		tally_merge(&heir->tally, &group->tally);
	for (enum stage stage = 0; group->stages && stage < STAGE_COUNT; stage++)
		histogram_clear(&group->stages[stage]);
	histogram_clear(&group->tally.latency);
	free(group->stages);
	free(group);
	return next;
}

static void free_groups(struct group **table)
{
	for (struct group *group = detach_groups(table); group;)
		group = take_group(group, NULL);
}

static void add_to_operation(struct statistics *statistics, const struct request *request)
{
	struct group *operation = get_group(&statistics->operations, OPERATIONS_MAX,
					    intern_string(request->op), NULL, request->protocol);

	if (!operation->stages)
		operation->stages = xzalloc(STAGE_COUNT * sizeof(*operation->stages));
	tally_add(&operation->tally, request);
	for (enum stage stage = 0; is_timed(request) && stage < STAGE_COUNT; stage++) {
		if (known(request->stage_ns[stage]))
			histogram_add(&operation->stages[stage], request->stage_ns[stage], 1);
	}
}

static struct group *get_interval(struct statistics *statistics, s64 time)
{
	s64 into = time % statistics->interval_ns;

	if (into < 0)
		into += statistics->interval_ns;
	return get_group(&statistics->intervals, UINT32_MAX, NULL, NULL,
			 add_saturating(time, -into));
}

static void widen_intervals(struct statistics *statistics)
{
	struct group *old = detach_groups(&statistics->intervals);

	statistics->interval_ns = add_saturating(statistics->interval_ns, statistics->interval_ns);
	while (old)
		old = take_group(old, get_interval(statistics, old->key.number));
	statistics->interval_buckets = 0;
	for_each_group(interval, statistics->intervals)
		statistics->interval_buckets += interval->tally.latency.used;
}

static void add_to_interval(struct statistics *statistics, const struct request *request)
{
	struct tally *tally = &get_interval(statistics, request_time(request))->tally;
	unsigned int limit = statistics->intervals_max ?: INTERVALS_MAX;

	statistics->interval_buckets -= tally->latency.used;
	tally_add(tally, request);
	statistics->interval_buckets += tally->latency.used;
	while (HASH_COUNT(statistics->intervals) > limit ||
	       statistics->interval_buckets > INTERVAL_BUCKETS_MAX)
		widen_intervals(statistics);
}

static void add_to_named(struct statistics *statistics, const char *name,
			 const struct request *request)
{
	tally_add(&get_group(&statistics->groups, GROUPS_MAX, name, NULL, 0)->tally, request);
}

void statistics_add(struct statistics *statistics, const struct request *request)
{
	struct connection *connection = connection_resolve(request->connection);

	tally_add(&statistics->total, request);
	add_to_operation(statistics, request);
	if (!statistics->without_connections)
		tally_add(&get_group(&statistics->connections, GROUPS_MAX, NULL, connection,
				     0)->tally, request);
	if (statistics->by == BY_OP || statistics->by == BY_DEVICE || statistics->by == BY_PROCESS)
		add_to_named(statistics, who_of(request, statistics->by).name, request);
	if (statistics->interval_ns && known(request_time(request)))
		add_to_interval(statistics, request);
}

/* Two connections may have turned out to be the ends of one. */
static void join_connections(struct statistics *statistics)
{
	struct group *old = detach_groups(&statistics->connections);

	while (old)
		old = take_group(old, get_group(&statistics->connections, UINT32_MAX, old->key.name,
						connection_resolve(old->key.connection), 0));
}

/* Done last, as a connection's addresses can show up after its first requests. */
static void group_connections(struct statistics *statistics)
{
	free_groups(&statistics->groups);
	for_each_group(row, statistics->connections) {
		struct connection *connection = row->key.connection;
		const char *name = row->key.name;
		struct group *group;

		if (connection && statistics->by == BY_PEER) {
			name = connection_peer(connection)->host;
			connection = NULL;
		}
		group = get_group(&statistics->groups, UINT32_MAX, name, connection, 0);
		tally_merge(&group->tally, &row->tally);
	}
}

static int by_number(const struct group *a, const struct group *b)
{
	return (a->key.number > b->key.number) - (a->key.number < b->key.number);
}

static int busiest_first(const struct group *a, const struct group *b)
{
	u64 count_a = a->tally.completed + a->tally.pending;
	u64 count_b = b->tally.completed + b->tally.pending;

	if (a->key.number != b->key.number)
		return by_number(a, b);
	if (count_a != count_b)
		return count_a > count_b ? -1 : 1;
	if (a->key.connection && b->key.connection)
		return a->key.connection->number < b->key.connection->number ? -1 : 1;
	return strcmp(a->key.name ?: "", b->key.name ?: "");
}

static void sort_groups(struct group **table,
			int (*compare)(const struct group *, const struct group *))
{
	HASH_SORT(*table, compare);
	for (struct group *group = *table; group; group = group->hh.next) {
		if (!group->tally.completed)
			group->tally.bytes = UNKNOWN;
	}
}

void statistics_settle(struct statistics *statistics)
{
	join_connections(statistics);
	if (statistics->by == BY_PEER || statistics->by == BY_CONNECTION)
		group_connections(statistics);
	sort_groups(&statistics->operations, busiest_first);
	sort_groups(&statistics->connections, busiest_first);
	sort_groups(&statistics->groups, busiest_first);
	sort_groups(&statistics->intervals, by_number);
	if (!statistics->total.completed)
		statistics->total.bytes = UNKNOWN;
}

void statistics_clear(struct statistics *statistics)
{
	free_groups(&statistics->operations);
	free_groups(&statistics->connections);
	free_groups(&statistics->groups);
	free_groups(&statistics->intervals);
	histogram_clear(&statistics->total.latency);
	statistics->total = (struct tally){};
	statistics->interval_buckets = 0;
}

const struct group *statistics_operation(const struct statistics *statistics,
					 enum protocol_id protocol, const char *op)
{
	return find_group(statistics->operations, intern_string(op), NULL, protocol);
}

const struct tally *statistics_connection(const struct statistics *statistics,
					  struct connection *connection)
{
	const struct group *group = find_group(statistics->connections, NULL, connection, 0);

	return group ? &group->tally : NULL;
}
