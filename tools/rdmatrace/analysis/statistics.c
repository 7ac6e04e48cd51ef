// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/lost_time.h"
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

static void count_request(struct tally *tally, const struct request *request, bool timed)
{
	u64 times = request_weight(request);

	if (request->attempts > 1)
		tally->retransmits += (request->attempts - 1) * times;
	if (request->outcome == OUTCOME_PENDING) {
		tally->pending += times;
		return;
	}
	tally->bytes = add_known(tally->completed ? tally->bytes : UNKNOWN,
				 repeated(request->bytes, times));
	tally->completed += times;
	tally->errors += request->outcome == OUTCOME_FAILED ? times : 0;
	tally->both_sides += request->sides == SIDE_BOTH ? times : 0;
	if (!timed)
		return;
	histogram_add(&tally->latency, request->latency_ns, times);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		tally->stage_sum_ns[stage] = add_known(tally->stage_sum_ns[stage],
						       repeated(request->stage_ns[stage], times));
}

/* How long a receive was posted says nothing of the service, so only its own row has that. */
static void tally_add(struct tally *tally, const struct request *request)
{
	count_request(tally, request, is_timed(request) && !(request->flags & REQUEST_OPEN_ENDED));
}

void tally_merge(struct tally *into, const struct tally *from)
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

/* No key has both a name and a connection. */
static u64 key_pointer(struct who key)
{
	return (uintptr_t)key.name | (uintptr_t)key.connection;
}

static struct group *find_group(const struct table *rows, struct who key)
{
	return table_get(rows, key_pointer(key), key.number);
}

static struct group *get_group(struct table *rows, struct who key)
{
	struct group *group = find_group(rows, key);

	if (!group) {
		group = table_new(rows, sizeof(*group), UINT32_MAX, key_pointer(key), key.number);
		group->key = key;
		group->tally.bytes = UNKNOWN;
	}
	return group;
}

static void delete_group(struct table *rows, struct group *group)
{
	for (enum stage stage = 0; group->stages && stage < STAGE_COUNT; stage++)
		histogram_clear(&group->stages[stage]);
	histogram_clear(&group->tally.latency);
	table_delete_all(&group->latency_bins);
	free(group->stages);
	table_delete(rows, group);
}

static void delete_groups(struct table *rows)
{
	while (rows->oldest)
		delete_group(rows, (struct group *)rows->oldest);
}

/* Adds @group to the row with @key, unless it is that row. */
static void move_group(struct table *rows, struct group *group, struct who key)
{
	struct group *into = get_group(rows, key);

	if (into == group)
		return;
	tally_merge(&into->tally, &group->tally);
	lost_time_move(&into->latency_bins, &group->latency_bins);
	delete_group(rows, group);
}

/* @compare is given pointers to pointers to rows. */
static void sort_rows(struct table *rows, int (*compare)(const void *, const void *))
{
	struct entry **sorted = xreallocarray(NULL, table_count(rows), sizeof(void *));
	unsigned int count = 0;

	for (struct entry *row = rows->oldest; row; row = table_newer(row))
		sorted[count++] = row;
	qsort(sorted, count, sizeof(void *), compare);
	for (unsigned int i = 0; i < count; i++)
		table_add(rows, sorted[i], sorted[i]->key[0], sorted[i]->key[1]);
	free(sorted);
}

static int by_key(const struct group *a, const struct group *b)
{
	return compare(a->key.number, b->key.number) ?:
	       compare(a->key.connection ? a->key.connection->number : 0,
		       b->key.connection ? b->key.connection->number : 0) ?:
	       strcmp(a->key.name ?: "", b->key.name ?: "");
}

static s64 requests_of(const struct group *group)
{
	return (s64)(group->tally.completed + group->tally.pending);
}

static int by_number_then_busiest(const void *left, const void *right)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(a->key.number, b->key.number) ?: compare(requests_of(b), requests_of(a)) ?:
	       by_key(a, b);
}

static bool is_others(const struct group *group)
{
	return group->key.name && !strcmp(group->key.name, OTHERS_NAME);
}

static int worst_first(const void *left, const void *right)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(is_others(a), is_others(b)) ?: compare(b->lost_ns, a->lost_ns) ?:
	       compare((s64)b->tally.errors, (s64)a->tally.errors) ?:
	       compare(b->tally.latency.sum, a->tally.latency.sum) ?:
	       compare(requests_of(b), requests_of(a)) ?: by_key(a, b);
}

static bool is_routine(const struct status_count *row)
{
	return !row->failed && !(row->flags & (REQUEST_TURNED_AWAY | REQUEST_REFUSED));
}

const char *status_meaning(const struct status_count *row)
{
	if (is_routine(row))
		return "routine";
	if (row->flags & REQUEST_TURNED_AWAY)
		return "try_again";
	return row->failed ? "failed" : "refused";
}

static int faults_first(const void *left, const void *right)
{
	const struct status_count *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(is_routine(a), is_routine(b)) ?: compare((s64)b->count, (s64)a->count) ?:
	       strcmp(a->status, b->status) ?: strcmp(a->op, b->op);
}

/* Returns the operation's name as its row has it. */
static const char *add_to_operation(struct statistics *statistics, const struct request *request)
{
	struct who key = { intern_string(request->op), .number = request->protocol };
	struct table *rows = &statistics->operations;
	struct group *operation;

	if (table_count(rows) >= OPERATIONS_MAX && !find_group(rows, key))
		key.name = intern_string(OTHERS_NAME);
	operation = get_group(rows, key);
	if (!operation->stages)
		operation->stages = xzalloc(STAGE_COUNT * sizeof(*operation->stages));
	count_request(&operation->tally, request, is_timed(request));
	for (enum stage stage = 0; is_timed(request) && stage < STAGE_COUNT; stage++) {
		if (known(request->stage_ns[stage]))
			histogram_add(&operation->stages[stage], request->stage_ns[stage],
				      request_weight(request));
	}
	return key.name;
}

static struct status_count *get_status(struct table *rows, unsigned int limit, const char *status,
				       const char *op)
{
	struct status_count *row = table_get(rows, (uintptr_t)status, (uintptr_t)op) ?:
		table_new(rows, sizeof(*row), limit, (uintptr_t)status, (uintptr_t)op);

	if (row) {
		row->status = status;
		row->op = op;
	}
	return row;
}

static void add_to_status(struct table *rows, const struct request *request, const char *op)
{
	struct status_count *row = get_status(rows, STATUSES_MAX, intern_string(request->status), op) ?:
				   get_status(rows, UINT32_MAX, intern_string(OTHERS_NAME), op);

	if (!row)
		return;
	row->count += request_weight(request);
	row->failed += request->outcome == OUTCOME_FAILED ? request_weight(request) : 0;
	row->flags |= request->flags;
}

static struct group *get_interval(struct statistics *statistics, s64 time)
{
	s64 into = time % statistics->interval_ns;

	if (into < 0)
		into += statistics->interval_ns;
	return get_group(&statistics->intervals, (struct who){ .number = add_saturating(time, -into) });
}

struct statistics statistics_wider_intervals(const struct statistics *statistics, s64 least_ns)
{
	struct statistics wider = { .interval_ns = statistics->interval_ns };

	while (wider.interval_ns < least_ns)
		wider.interval_ns = add_saturating(wider.interval_ns, wider.interval_ns);
	for_each_group(interval, statistics->intervals)
		tally_merge(&get_interval(&wider, interval->key.number)->tally, &interval->tally);
	return wider;
}

static void widen_intervals(struct statistics *statistics)
{
	s64 twice = add_saturating(statistics->interval_ns, statistics->interval_ns);
	struct statistics wider = statistics_wider_intervals(statistics, twice);

	delete_groups(&statistics->intervals);
	statistics->intervals = wider.intervals;
	statistics->interval_ns = twice;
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
	while (table_count(&statistics->intervals) > limit ||
	       statistics->interval_buckets > INTERVAL_BUCKETS_MAX)
		widen_intervals(statistics);
}

/* Merges the rows that have turned out to be one: see who_resolve(). */
static void resolve_keys(struct table *rows, enum group_by by)
{
	struct group *group;

	table_for_each(group, rows, entry)
		move_group(rows, group, who_resolve(group->key, by));
}

static void rank_groups(struct statistics *statistics)
{
	struct group *group;

	resolve_keys(&statistics->groups, statistics->by);
	lost_time_settle(&statistics->request_kinds,
			 histogram_percentile(&statistics->total.latency, 50));
	table_for_each(group, &statistics->groups, entry)
		group->lost_ns = lost_time_of(&group->latency_bins);
	sort_rows(&statistics->groups, worst_first);
}

static void fold_groups(struct statistics *statistics)
{
	static const struct who others = { OTHERS_NAME };
	unsigned int rank = 0;
	struct group *group;

	rank_groups(statistics);
	table_for_each(group, &statistics->groups, entry) {
		if (rank++ < GROUPS_MAX / 2 || who_equal(group->key, others))
			continue;
		move_group(&statistics->groups, group, others);
		statistics->groups_folded++;
	}
}

static void add_to_group(struct statistics *statistics, const struct request *request)
{
	struct group *group = get_group(&statistics->groups, who_of(request, statistics->by));

	tally_add(&group->tally, request);
	lost_time_add(&statistics->request_kinds, &group->latency_bins, request);
	group->process = request->process ?: group->process;
	if (table_count(&statistics->groups) > GROUPS_MAX)
		fold_groups(statistics);
}

void statistics_add(struct statistics *statistics, const struct request *request)
{
	struct who connection = { .connection = connection_resolve(request->connection) };
	const char *op;

	tally_add(&statistics->total, request);
	if (statistics->total_only)
		return;
	op = add_to_operation(statistics, request);
	if (!statistics->without_connections)
		tally_add(&get_group(&statistics->connections, connection)->tally, request);
	if (request->status && request->outcome != OUTCOME_PENDING)
		add_to_status(&statistics->statuses, request, op);
	if (statistics->by)
		add_to_group(statistics, request);
	if (statistics->interval_ns && known(request_time(request)))
		add_to_interval(statistics, request);
}

void statistics_settle(struct statistics *statistics)
{
	resolve_keys(&statistics->connections, BY_CONNECTION);
	rank_groups(statistics);
	sort_rows(&statistics->operations, by_number_then_busiest);
	sort_rows(&statistics->intervals, by_number_then_busiest);
	sort_rows(&statistics->statuses, faults_first);
	if (!statistics->total.completed)
		statistics->total.bytes = UNKNOWN;
}

void statistics_clear(struct statistics *statistics)
{
	delete_groups(&statistics->operations);
	delete_groups(&statistics->connections);
	delete_groups(&statistics->groups);
	delete_groups(&statistics->intervals);
	table_delete_all(&statistics->statuses);
	lost_time_free_kinds(&statistics->request_kinds);
	histogram_clear(&statistics->total.latency);
	statistics->total = (struct tally){};
	statistics->groups_folded = 0;
	statistics->interval_buckets = 0;
}

const struct group *statistics_operation(const struct statistics *statistics,
					 enum protocol_id protocol, const char *op)
{
	return find_group(&statistics->operations,
			  (struct who){ intern_string(op), .number = protocol });
}

const struct tally *statistics_connection(const struct statistics *statistics,
					  struct connection *connection)
{
	const struct group *group = find_group(&statistics->connections,
					       (struct who){ .connection = connection });

	return group ? &group->tally : NULL;
}
