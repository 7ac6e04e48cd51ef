// SPDX-License-Identifier: GPL-2.0
/*
 * Works out what is normal. A normal is the 10th percentile of a place's time,
 * so it holds while a fault covers up to nine tenths of the requests.
 *
 * A flow is held against itself where it has requests enough, so that a slow
 * mount, path or process hides no other's fault and is no fault itself. It is
 * held against its whole class where it has too few, and where its connection
 * is one of a few that are far slower than their peers. Where a process reaches
 * one mount or disk over several paths, a far slower one is held against the fastest.
 *
 * For example, one mount's READs take 5 ms throughout, and another's 30 us and
 * later 3 ms. The normals are 5 ms and 30 us, and only the 3 ms are slow.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/baseline.h"

#define NORMAL_QUANTILE		0.1
/* A place's normal is at least this much of its request's: a coarse clock can make it 0. */
#define LEAST_SHARE		0.02
/* With no rate recorded, a link may be as slow as soft-RoCE in a virtual machine. */
#define DEFAULT_BYTES_PER_SEC	10e6
#define LINK_RATE_SHARE		0.01
/* A request that was never seen by itself may take one part in so many of the limit. */
#define UNSEEN_WORK_SHARE	30
#define STEPS			256

s64 place_threshold(const struct thresholds *thresholds, enum place place)
{
	switch (place) {
	case PLACE_SERVER:
		return thresholds->slow_server_ns;
	case PLACE_NETWORK:
		return thresholds->slow_network_ns;
	case PLACE_REMOTE:
		return min64(thresholds->slow_server_ns, thresholds->slow_network_ns);
	default:
		return thresholds->slow_queue_ns;
	}
}

double cohort_limit(const struct baseline *baseline, const struct cohort *cohort, enum place place)
{
	double limit_ns = (double)place_threshold(baseline->thresholds, place);

	if (place != PLACE_NETWORK && place != PLACE_REMOTE)
		return limit_ns;
	return limit_ns * cohort->class->round_trips + cohort->flow->class->transfer_ns;
}

/* Four steps to a doubling, from the exponent and the top of the fraction. */
static unsigned int step_of(float ns)
{
	u32 bits;

	memcpy(&bits, &ns, sizeof(bits));
	return ns < 1 ? 0 : min64((bits >> 21) - (127 << 2), STEPS - 1);
}

/* A quantile of a column, or of the time in flight for LEDGER_COLUMNS. */
static double quantile(const struct cohort *first, const struct cohort *end, unsigned int column,
		       double share)
{
	float requests[STEPS] = {}, least_ns[STEPS] = {};
	double total = 0, below = 0;
	unsigned int step;

	for (; first < end; first++) {
		float ns = column < LEDGER_COLUMNS ? first->ns[column] : first->flight_ns;

		step = step_of(ns);
		if (!requests[step] || ns < least_ns[step])
			least_ns[step] = ns;
		requests[step] += (float)first->requests;
		total += first->requests;
	}
	for (step = 0; step < STEPS; step++) {
		below += requests[step];
		if (requests[step] && below >= share * total)
			return least_ns[step];
	}
	return 0;
}

static struct normal normal_of(const struct cohort *first, const struct cohort *end)
{
	static const unsigned int columns[] = {
		PLACE_SERVER, PLACE_NETWORK, PLACE_REMOTE, PLACE_HIDDEN, PLACE_THREADS,
		PART_TO_SERVER, PART_TO_CLIENT,
	};
	struct normal normal = {
		.flight_ns = fmax(1, quantile(first, end, LEDGER_COLUMNS, NORMAL_QUANTILE)),
		.median_flight_ns = quantile(first, end, LEDGER_COLUMNS, 0.5),
		.best_flight_ns = first->flight_ns,
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		double ns = quantile(first, end, columns[i], NORMAL_QUANTILE);

		normal.ns[columns[i]] = fmax(ns, normal.flight_ns * LEAST_SHARE);
		if (columns[i] < PLACES_IN_FLIGHT)
			normal.measured_ns[columns[i]] = ns;
	}
	for (const struct cohort *each = first; each < end; each++) {
		normal.best_flight_ns = fmin(normal.best_flight_ns, each->flight_ns);
		for (enum place place = 0; place < PLACES_IN_FLIGHT; place++)
			if (each == first || each->ns[place] < normal.best_ns[place])
				normal.best_ns[place] = each->ns[place];
	}
	return normal;
}

static int compare_flows(const struct cohort *a, const struct cohort *b)
{
	return compare(a->class->number, b->class->number) ?:
	       compare((uintptr_t)a->connection, (uintptr_t)b->connection) ?:
	       compare(a->mount_id, b->mount_id) ?:
	       compare((uintptr_t)a->process, (uintptr_t)b->process);
}

static int by_flow(const void *a, const void *b)
{
	return compare_flows(a, b);
}

static int by_server_and_start(const void *left, const void *right)
{
	const struct cohort *a = left, *b = right;

	return compare(a->server, b->server) ?: compare(a->start_ns, b->start_ns) ?:
	       compare(a->line->worst_tag, b->line->worst_tag);
}

static struct connection_baseline *connection_of(struct baseline *baseline,
						 const struct connection *connection)
{
	return table_get(&baseline->connections, 0, (uintptr_t)connection) ?:
	       table_new(&baseline->connections, sizeof(struct connection_baseline), UINT32_MAX, 0,
			 (uintptr_t)connection);
}

static void add_cohort(struct baseline *baseline, const struct ledger_line *line, uintptr_t server)
{
	struct cohort *cohort = &baseline->cohorts[baseline->count++];

	*cohort = (struct cohort){
		.line = line,
		.class = line->class,
		.connection = connection_resolve(line->owner.connection),
		.process = line->owner.process,
		.mount_id = line->owner.mount_id,
		.server = server,
		.start_ns = line->start_ns,
		.end_ns = line->end_ns,
		.requests = (double)line->requests,
		.stalled_host = -1,
	};
	for (unsigned int column = 0; column < LEDGER_COLUMNS; column++)
		cohort->ns[column] = (float)(line->ns[column] / cohort->requests);
	for (enum place place = 0; place < PLACES_IN_FLIGHT; place++)
		cohort->flight_ns += cohort->ns[place];
}

/* Fills in @flow from the cohorts from @first on. Returns the first of the next flow. */
static struct cohort *measure_flow(struct baseline *baseline, struct flow *flow,
				   struct cohort *first, const struct cohort *class_end)
{
	struct cohort *end = first;

	flow->class = &baseline->classes[first->class->number];
	flow->connection = connection_of(baseline, first->connection);
	flow->anonymous = baseline->anonymous && !first->connection && !first->line->owner.process;
	flow->start_ns = flow->end_ns = first->start_ns;
	for (; end < class_end && compare_flows(first, end) == 0; end++) {
		flow->start_ns = min64(flow->start_ns, end->start_ns);
		flow->end_ns = max64(flow->end_ns, end->end_ns);
		end->flow = flow;
		flow->requests += end->requests;
		for (enum place place = 0; place < PLACES; place++)
			flow->waited_ns += end->line->ns[place];
	}
	flow->class->requests += flow->requests;
	flow->class->anonymous += flow->anonymous ? flow->requests : 0;
	if (baseline->anonymous || flow->requests < (double)baseline->thresholds->slow_count)
		flow->normal = flow->class->normal;
	else
		flow->normal = normal_of(first, end);
	return end;
}

static bool is_far_behind(const struct baseline *baseline, const struct flow *flow,
			  const struct normal *other)
{
	return flow->normal.flight_ns >= baseline->thresholds->slow_factor * other->flight_ns;
}

/* The flows are one class's, in order of their connections. */
static void hold_outliers_to_class(const struct baseline *baseline, struct flow *first,
				   const struct flow *end)
{
	const struct connection_baseline *counted = NULL;
	unsigned int connections = 0, behind = 0;

	for (const struct flow *flow = first; flow < end; flow++) {
		connections += flow == first || flow->connection != flow[-1].connection;
		if (is_far_behind(baseline, flow, &flow->class->normal) && flow->connection != counted) {
			counted = flow->connection;
			behind++;
		}
	}
	for (; behind * OUTLIER_SHARE <= connections && first < end; first++)
		if (is_far_behind(baseline, first, &first->class->normal))
			first->normal = first->class->normal;
}

struct fastest_path {
	struct entry entry;
	const struct flow *flow;
};

/* Of @cohort's process, to its mount or disk. NULL if the trace does not say which that is. */
static struct fastest_path *fastest_path_of(struct table *paths, const struct cohort *cohort)
{
	const struct request_owner *owner = &cohort->line->owner;
	const struct request_class *class = cohort->class;
	const u64 words[] = {
		(uintptr_t)class->disk, (uintptr_t)class->export, (uintptr_t)owner->process,
		owner->mount_id, owner->host,
	};
	u64 traits = class->entry.key[0], where = 0;

	if (!cohort->connection || !(class->sides & SIDE_CLIENT) ||
	    (!class->disk && !known(owner->mount_id)))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		where = hash_mix(where, words[i]);
	/* There is at most one for each line of the ledger. */
	return table_get(paths, traits, where) ?:
	       table_new(paths, sizeof(struct fastest_path), UINT32_MAX, traits, where);
}

static void hold_paths_to_fastest(struct baseline *baseline)
{
	const struct cohort *each, *end = baseline->cohorts + baseline->count;
	struct fastest_path *path;
	struct table paths = {};

	for (each = baseline->cohorts; each < end; each++) {
		path = fastest_path_of(&paths, each);
		if (path && (!path->flow || each->flow->normal.flight_ns < path->flow->normal.flight_ns))
			path->flow = each->flow;
	}
	for (each = baseline->cohorts; each < end; each++) {
		struct flow *flow = each->flow;

		path = fastest_path_of(&paths, each);
		/* A mount's id is used again once it is gone. */
		if (path && is_far_behind(baseline, flow, &path->flow->normal) &&
		    overlaps(flow->start_ns, flow->end_ns, path->flow->start_ns, path->flow->end_ns)) {
			flow->normal = path->flow->normal;
			flow->slow_path = true;
		}
	}
	table_delete_all(&paths);
}

static enum place wire_place(const struct cohort *cohort)
{
	return cohort->flow->normal.best_ns[PLACE_REMOTE] > 0 ? PLACE_REMOTE : PLACE_NETWORK;
}

/*
 * A class that was seen only during a fault takes the fault for its normal. But
 * the network does not know one operation from another: two of the connection's
 * best round trips and the time for the data should do for any.
 */
static void cap_network_normal(struct flow *flow)
{
	double cap_ns = 2 * flow->connection->round_trip_ns + flow->class->transfer_ns;
	double over_ns = flow->normal.ns[PLACE_NETWORK] - cap_ns;

	if (!flow->connection->round_trip_ns || over_ns < (HEALTHY_FACTOR - 1) * cap_ns)
		return;
	flow->borrowed = true;
	flow->normal.ns[PLACE_NETWORK] = cap_ns;
	flow->normal.flight_ns = fmax(cap_ns, flow->normal.flight_ns - over_ns);
	flow->normal.ns[PART_TO_SERVER] = fmin(flow->normal.ns[PART_TO_SERVER], cap_ns);
	flow->normal.ns[PART_TO_CLIENT] = fmin(flow->normal.ns[PART_TO_CLIENT], cap_ns);
}

/* A disk's server alone sees its wait behind data on the wire, but not that data move. */
static void allow_for_unseen_data(struct flow *flow)
{
	double ns = flow->class->transfer_ns / HEALTHY_FACTOR;

	flow->normal.ns[PLACE_NETWORK] += ns;
	flow->normal.flight_ns += ns;
	flow->normal.median_flight_ns += ns;
	flow->work_ns += ns;
}

/*
 * The normal stands for an empty queue, unless it is near the limit itself. Then
 * the best time does. If that is slow too, the queue was never seen empty, and a
 * request is allowed a little time on the wire, and some for its data.
 */
static double unloaded(const struct baseline *baseline, const struct cohort *cohort,
		       enum place place)
{
	const struct flow *flow = cohort->flow;
	double normal_ns = fmin(flow->normal.ns[place], flow->normal.measured_ns[place]);
	double sound_ns = cohort_limit(baseline, cohort, place) / 2;

	/* A client alone must allow for a disk that the server's own trace would call sound. */
	if (place == PLACE_REMOTE)
		sound_ns = fmax(sound_ns, cohort_limit(baseline, cohort, PLACE_SERVER) / 2);
	if (normal_ns < sound_ns)
		return normal_ns;
	if (flow->class->normal.best_ns[place] < sound_ns)
		return flow->class->normal.best_ns[place];
	if (place == PLACE_SERVER)
		return 0;
	return (double)place_threshold(baseline->thresholds, place) / UNSEEN_WORK_SHARE +
	       flow->class->transfer_ns / HEALTHY_FACTOR;
}

static void settle_flows(struct baseline *baseline)
{
	const struct cohort *end = baseline->cohorts + baseline->count;

	for (const struct cohort *each = baseline->cohorts; each < end; each++) {
		struct flow *flow = each->flow;
		double *best_ns = &flow->connection->round_trip_ns;

		/* A server alone times the network only for the calls whose data it fetches. */
		if (each->class->sides == SIDE_BOTH && flow->normal.best_ns[PLACE_NETWORK] > 0 &&
		    flow->requests >= (double)baseline->thresholds->slow_count &&
		    (!*best_ns || flow->normal.ns[PLACE_NETWORK] < *best_ns))
			*best_ns = flow->normal.ns[PLACE_NETWORK];
	}
	for (const struct cohort *each = baseline->cohorts; each < end; each++) {
		struct flow *flow = each->flow;

		if (each > baseline->cohorts && each[-1].flow == flow)
			continue;
		cap_network_normal(flow);
		flow->server_work_ns = unloaded(baseline, each, PLACE_SERVER);
		flow->work_ns = flow->server_work_ns + unloaded(baseline, each, wire_place(each));
		if (each->class->sides == SIDE_SERVER && each->class->disk)
			allow_for_unseen_data(flow);
	}
}

static void measure_classes(struct baseline *baseline)
{
	struct cohort *cohort = baseline->cohorts, *all_end = cohort + baseline->count;
	double rate = (double)baseline->thresholds->slow_rate;
	struct flow *flow;
	unsigned int flows = 0;

	if (!rate)
		rate = fmax(DEFAULT_BYTES_PER_SEC,
			    (double)slowest_link_rate(baseline->diagnosis) / 8 * LINK_RATE_SHARE);
	for (unsigned int i = 0; i < baseline->count; i++)
		flows += !i || compare_flows(&cohort[i - 1], &cohort[i]) != 0;
	baseline->flows = xzalloc((flows + 1) * sizeof(*flow));
	flow = baseline->flows;

	while (cohort < all_end) {
		struct class_baseline *class = &baseline->classes[cohort->class->number];
		struct flow *first_flow = flow;
		struct cohort *end = cohort;

		while (end < all_end && end->class == cohort->class)
			end++;
		class->normal = normal_of(cohort, end);
		class->transfer_ns = (double)cohort->class->bytes * NSEC_PER_SEC / rate;
		while (cohort < end)
			cohort = measure_flow(baseline, flow++, cohort, end);
		hold_outliers_to_class(baseline, first_flow, flow);
	}
}

/* Little's law: the work of a class's healthy requests, over the time in which any ran. */
static void measure_depths(struct baseline *baseline, unsigned int classes)
{
	struct {
		double work_ns, busy_ns;
		s64 until_ns;
	} *sums = xzalloc((classes + 1) * sizeof(*sums));

	for (unsigned int i = 0; i < baseline->count; i++) {
		const struct cohort *cohort = &baseline->cohorts[i];
		typeof(sums) sum = &sums[cohort->class->number];

		if (cohort->flight_ns >= HEALTHY_FACTOR * cohort->flow->normal.flight_ns)
			continue;
		if (!sum->busy_ns || sum->until_ns < cohort->start_ns)
			sum->until_ns = cohort->start_ns;
		sum->work_ns += cohort->requests * fmin(cohort->flow->work_ns, cohort->flight_ns);
		sum->busy_ns += (double)max64(0, cohort->end_ns - sum->until_ns);
		sum->until_ns = max64(sum->until_ns, cohort->end_ns);
		cohort->flow->class->depth = sum->work_ns / fmax(1, sum->busy_ns);
	}
	free(sums);
}

void baseline_build(struct baseline *baseline, struct diagnosis *diagnosis,
		    const struct ledger *ledger)
{
	unsigned int classes = table_count(&ledger->classes), lines = 0;
	uintptr_t *servers = xzalloc((classes + 1) * sizeof(*servers));
	const struct connection_totals *totals;
	const struct ledger_line *line;

	for (unsigned int page = 0; page < LEDGER_PAGES; page++)
		lines += table_count(&ledger->pages[page].lines);
	*baseline = (struct baseline){
		.diagnosis = diagnosis,
		.thresholds = &diagnosis->thresholds,
		.anonymous = ledger->anonymous,
		.cohorts = xreallocarray(NULL, lines + 1, sizeof(struct cohort)),
		.classes = xzalloc((classes + 1) * sizeof(struct class_baseline)),
	};
	table_for_each(totals, &ledger->connections, entry) {
		struct connection_baseline *connection =
			connection_of(baseline, connection_resolve(totals->connection));

		for (unsigned int page = 0; page < LEDGER_PAGES; page++)
			connection->requests += (double)totals->requests[page];
		connection->waited_ns += totals->waited_ns;
	}
	number_servers(ledger, servers);
	for (unsigned int page = 0; page < LEDGER_PAGES; page++)
		table_for_each(line, &ledger->pages[page].lines, entry)
			add_cohort(baseline, line, servers[line->class->number]);
	free(servers);

	qsort(baseline->cohorts, lines, sizeof(struct cohort), by_flow);
	measure_classes(baseline);
	hold_paths_to_fastest(baseline);
	settle_flows(baseline);
	qsort(baseline->cohorts, lines, sizeof(struct cohort), by_server_and_start);
	measure_depths(baseline, classes);
}

void baseline_clear(struct baseline *baseline)
{
	free(baseline->cohorts);
	free(baseline->classes);
	free(baseline->flows);
	table_delete_all(&baseline->connections);
}

bool baseline_next_server(struct baseline *baseline, struct server_history *server)
{
	struct cohort *first = server->end ?: baseline->cohorts, *end = first;
	const struct cohort *all_end = baseline->cohorts + baseline->count;
	unsigned int stamp = ++baseline->stamp;

	if (first == all_end)
		return false;
	*server = (struct server_history){ baseline, first, .protocol = first->class->protocol };
	for (; end < all_end && end->server == first->server; end++) {
		end->latest_end_ns = max64(end->end_ns, end > first ? end[-1].latest_end_ns : UNKNOWN);
		server->requests += end->requests;
		server->connections += end->connection && end->flow->connection->stamp != stamp;
		end->flow->connection->stamp = stamp;
	}
	server->end = end;
	/* Most connections are then in no line, and the ledger does not say whose they are. */
	if (baseline->anonymous)
		server->connections = table_count(&baseline->connections) - 1;
	return true;
}
