// SPDX-License-Identifier: GPL-2.0
/*
 * Groups slow requests into episodes, and tells faults from load and jitter.
 *
 * An episode starts at a slow request, and runs for as long as the slow ones
 * outnumber the healthy ones of the same flows. It is then weighed:
 *
 * Load. Requests that wait in one queue wait about equally long, and the queue
 * drains at full speed meanwhile. So take all that waited as long in that place,
 * and add up what each takes with nothing before it. If that work fills the
 * episode as well as it fills healthy times, nothing has slowed down.
 *
 * Jitter. What is left is a fault if it lasts, and is too dense to be a chance
 * run of the slow requests elsewhere in the trace; or if it is a stall.
 *
 * For example, READs of 0.2 ms come to take 20 ms. With 100 in flight, 5,000
 * complete in a second: a second's work, so that is load. With 4 in flight it
 * is 0.04 seconds' work, and the rest of the second was lost.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/episode.h"

/* This many healthy requests in a row end an episode. */
#define HEALTHY_RUN		16
/* A delay that is this many times less than the usual one is no part of the same trouble. */
#define SAME_TROUBLE		4
/* A busy host, and no fault: other stages grew by one part in so many of a delay near the limit. */
#define BUSY_HOST_SHARE		3
#define THREADS_FOR_SHORT_WAIT	2
/* A lasting episode outlives its requests this many times. */
#define GENERATIONS		3
/* The odds against a chance run, as a natural logarithm: a thousand to one. */
#define LOG_ODDS		7
/* With fewer slow requests than this for each, its flows are in an episode by chance. */
#define REQUESTS_PER_FLOW	3
/* An episode is steady if its flows have this few requests outside it, for each inside. */
#define STEADY_OUTSIDE		0.1
/* A request is in the same queue as others if it waits at least one part in so many as long. */
#define SAME_QUEUE		4
/* With fewer in flight on average, a request has none to wait behind. */
#define QUEUE_LENGTH		1.5
/* Load gets done at least one part in so many of the healthy work. */
#define LOAD_MARGIN		3
/* A server alone does not see what a request costs the client and the wire. */
#define SERVER_LOAD_MARGIN	12
/* More credits or slots would not help once round trips have grown by this much. */
#define MANY_IN_FLIGHT		24
#define SATURATED_WITH_FEW	20
#define SATURATED_WITH_MANY	4

void delay_sums_add(struct delay_sums *sums, const struct baseline *baseline,
		    const struct cohort *cohort, enum place place)
{
	const struct normal *normal = &cohort->flow->normal;
	double requests = cohort->requests, span_ns = (double)(cohort->end_ns - cohort->start_ns);

	if (!sums->worst)
		sums->start_ns = sums->end_ns = cohort->start_ns;
	if (!sums->worst || cohort->ns[place] > sums->worst->ns[place])
		sums->worst = cohort;
	sums->busy_ns += (double)max64(0, cohort->end_ns - max64(cohort->start_ns, sums->end_ns)) *
			 (double)cohort->line->busy_ns / fmax(1, span_ns);
	sums->end_ns = max64(sums->end_ns, cohort->end_ns);
	sums->requests += requests;
	if (cohort->pace == PACE_ALWAYS_SLOW)
		sums->always_slow += requests;
	else
		sums->normal_ns += requests * normal->ns[place];
	sums->delay_ns += requests * cohort->ns[place];
	sums->others_ns += requests * cohort->flow->others_ns /
			   fmax(1, cohort->flow->requests - cohort->flow->slow);
	sums->lost_ns += requests * cohort_excess(baseline, cohort, place);
	sums->limit_ns += requests * cohort_limit(baseline, cohort, place);
	for (enum place each = 0; each < PLACES; each++)
		sums->latency_ns += cohort->line->ns[each];
	sums->flight_ns += requests * cohort->flight_ns;
	sums->normal_flight_ns += requests * normal->flight_ns;
	sums->best_flight_ns += requests * cohort->flow->class->normal.best_flight_ns;
	sums->elsewhere_ns += requests * cohort->ns[PLACE_FINISHING];
	if (place == PLACE_NETWORK)
		sums->elsewhere_ns += requests * fmax(0, cohort->flight_ns - cohort->ns[place] -
							 normal->flight_ns + normal->ns[place]);
	sums->to_server_ns += requests * fmax(0, cohort->ns[PART_TO_SERVER] -
						 normal->ns[PART_TO_SERVER]);
	sums->to_client_ns += requests * fmax(0, cohort->ns[PART_TO_CLIENT] -
						 normal->ns[PART_TO_CLIENT]);
}

struct cohort *earliest_during(const struct episode *episode)
{
	struct cohort *cohort = episode->first;

	while (cohort > episode->server->first && cohort[-1].latest_end_ns > episode->sums.start_ns)
		cohort--;
	return cohort;
}

double share_during(const struct episode *episode, const struct cohort *cohort)
{
	s64 shared_ns = min64(cohort->end_ns, episode->sums.end_ns) -
			max64(cohort->start_ns, episode->sums.start_ns);

	if (shared_ns < 0)
		return 0;
	return cohort->requests * ((double)shared_ns + 1) /
	       ((double)(cohort->end_ns - cohort->start_ns) + 1);
}

/*
 * A host's processors serve all stages, so the whole request counts as work. But
 * a lack of them does not hold up a thread that is executing, nor any server for
 * as long as the limit: there, only the server's own work counts.
 */
static double work_of(const struct episode *episode, const struct flow *flow)
{
	if (episode->place == PLACE_SERVER &&
	    (protocol_info(episode->server->protocol)->has_server_threads ||
	     episode->sums.delay_ns >= episode->sums.limit_ns))
		return flow->server_work_ns;
	return flow->work_ns;
}

double work_alongside(const struct episode *episode, const struct cohort *cohort)
{
	if (cohort->ns[episode->place] * SAME_QUEUE * episode->sums.requests < episode->sums.delay_ns)
		return 0;
	return share_during(episode, cohort) * work_of(episode, cohort->flow);
}

static void start_stamping(struct episode *episode)
{
	*episode = (struct episode){
		episode->server, episode->place, episode->first, episode->last,
		.floor_ns = episode->floor_ns,
		.pattern = episode->pattern,
		.recovered = episode->recovered,
		.stamp = ++episode->server->baseline->stamp,
	};
}

static void stamp(struct episode *episode, struct flow *flow)
{
	if (flow->stamp == episode->stamp)
		return;
	flow->stamp = episode->stamp;
	flow->class->stamp = episode->stamp;
	episode->flows++;
	episode->flow_requests += flow->requests;
	episode->flow_slow += flow->slow;
	episode->healthy_depth = fmax(episode->healthy_depth, flow->class->depth);
	if (flow->anonymous)
		episode->connection_share = 1;
	if (flow->connection->stamp == episode->stamp)
		return;
	flow->connection->stamp = episode->stamp;
	episode->connections++;
	episode->connection_share = fmin(1, episode->connection_share +
					    flow->connection->requests / episode->server->requests);
}

/* How much of @cohort belongs to the episode's flows. With no owner, their usual share does. */
static double likeness(const struct episode *episode, const struct cohort *cohort)
{
	if (cohort->flow->stamp == episode->stamp)
		return 1;
	if (cohort->flow->anonymous && cohort->flow->class->stamp == episode->stamp)
		return episode->connection_share;
	return 0;
}

/*
 * Walks from @from towards @to, which it leaves out, and returns where the slow
 * requests were furthest ahead of the healthy ones of the episode's flows.
 */
static struct cohort *furthest_lead(struct episode *episode, struct cohort *from,
				    const struct cohort *to, double *healthy)
{
	struct cohort *furthest = from;
	double lead = 0, best = 0, slow = 0, logs = 0;

	for (*healthy = 0; from != to && lead >= 0 && *healthy < HEALTHY_RUN;
	     from += from < to ? 1 : -1) {
		if (is_member(episode, from)) {
			stamp(episode, from->flow);
			lead += from->requests;
			slow += from->requests;
			logs += from->requests * logf(from->ns[episode->place]);
			if (episode->place <= PLACE_REMOTE)
				episode->floor_ns = expf((float)(logs / slow)) / SAME_TROUBLE;
		} else if (from->pace == PACE_HEALTHY || from->ns[episode->place] < episode->floor_ns) {
			lead -= likeness(episode, from) * from->requests;
			*healthy += likeness(episode, from) * from->requests;
		}
		if (lead > best) {
			best = lead;
			furthest = from;
			*healthy = 0;
		}
	}
	return furthest;
}

/*
 * A stray slow request of a flow that does nothing else would run on into the
 * next episode. Walking back, with that episode's flows known, shows the gap.
 */
static void find_last(struct episode *episode)
{
	const struct cohort *end = episode->server->end;
	double healthy, gap;

	do {
		episode->floor_ns = 0;
		start_stamping(episode);
		episode->last = furthest_lead(episode, episode->first, end, &healthy);
		end = furthest_lead(episode, episode->last, episode->first, &gap);
	} while (gap > 1 && end > episode->first);
	episode->floor_ns = fmin(episode->floor_ns, episode->last->ns[episode->place]);
	episode->recovered = healthy > 1;
}

static void sum_members(struct episode *episode)
{
	const struct baseline *baseline = episode->server->baseline;
	double stalled_ns = 0;

	start_stamping(episode);
	for_each_member(cohort, episode) {
		stamp(episode, cohort->flow);
		delay_sums_add(&episode->sums, baseline, cohort, episode->place);
		if (cohort_stalled(baseline, cohort, episode->place))
			stalled_ns += cohort->requests * cohort->ns[episode->place];
	}
	episode->stalled = 2 * stalled_ns > episode->sums.delay_ns;
}

/* All that ran during an episode. */
struct surroundings {
	double requests;
	double like;			/* of them, of its flows */
	double work_ns;			/* done in the same queue */
	double own_work_ns;		/* of that, by its flows */
	double usual_work_ns;		/* and by healthy flows that do as much at other times */
	double flight_ns, executing_ns;
	double running_ns;		/* in flight on any connection */
};

/* What @flow does on average in the episode's time, if it also runs for as long outside it. */
static double usual_work(const struct episode *episode, struct flow *flow)
{
	double share = (double)(episode->sums.end_ns - episode->sums.start_ns) /
		       ((double)(flow->end_ns - flow->start_ns) + 1);

	if (flow->counted == episode->stamp || flow->stamp == episode->stamp || 2 * share > 1)
		return 0;
	flow->counted = episode->stamp;
	return share * flow->requests * work_of(episode, flow);
}

static struct surroundings surroundings_of(const struct episode *episode)
{
	struct surroundings all = {};

	for_each_during(cohort, episode) {
		double requests = share_during(episode, cohort);
		double work_ns = work_alongside(episode, cohort);

		all.requests += requests;
		all.like += requests * likeness(episode, cohort);
		all.work_ns += work_ns;
		all.own_work_ns += cohort->flow->stamp == episode->stamp ? work_ns : 0;
		if (work_ns && cohort->pace == PACE_HEALTHY)
			all.usual_work_ns += usual_work(episode, cohort->flow);
		all.executing_ns += requests * cohort->ns[PLACE_SERVER];
		all.running_ns += requests * cohort->flight_ns;
		if (cohort->flow->connection->stamp == episode->stamp)
			all.flight_ns += requests * cohort->flight_ns;
	}
	return all;
}

/*
 * Requests that arrive at their own pace keep a delayed server as busy as a
 * sound one. But a queue builds up while it drains, and a fault strikes at once:
 * nothing completes while its first victim waits.
 */
static bool struck_at_once(const struct episode *episode, const struct surroundings *all)
{
	const struct cohort *first = member_from(episode, episode->first);
	s64 quarter_ns = (s64)first->ns[episode->place] / 4;

	/* A server alone sees its send queue drain in batches, as acknowledgements come. */
	if (episode->place == PLACE_NETWORK && first->class->sides == SIDE_SERVER && first->class->disk)
		return false;
	if (!episode->stalled || 2 * all->own_work_ns < all->work_ns ||
	    first->flow->start_ns == first->start_ns)
		return false;
	for_each_during(cohort, episode)
		if (cohort->flow->stamp == episode->stamp &&
		    cohort->end_ns > first->start_ns + quarter_ns &&
		    cohort->end_ns < first->start_ns + 3 * quarter_ns)
			return false;
	return true;
}

static bool is_load(const struct episode *episode, const struct surroundings *all)
{
	const struct delay_sums *sums = &episode->sums;
	/* What went on just as well while these were healthy cannot be why they stayed slow. */
	double rate = (all->work_ns - (episode->kind == EPISODE_LASTING ? all->usual_work_ns : 0)) /
		      fmax(1, sums->busy_ns);
	double healthy_rate = episode->healthy_depth * episode->connection_share;
	double in_flight = all->flight_ns / fmax(1, sums->busy_ns) / episode->connections;

	switch (episode->place) {
	case PLACE_CREDITS:
	case PLACE_SLOTS:
		return sums->flight_ns > sums->best_flight_ns * (in_flight < MANY_IN_FLIGHT ?
						SATURATED_WITH_FEW : SATURATED_WITH_MANY);
	case PLACE_MRS:
	case PLACE_CONNECTING:
		return false;
	case PLACE_THREADS:
		/* A short wait beside a thread or two is one for a processor. */
		if (2 * sums->delay_ns < sums->limit_ns)
			return episode->executing < THREADS_FOR_SHORT_WAIT;
		if (episode->executing >= THREAD_IN_USE)
			return false;
		if (sums->delay_ns < episode->server->baseline->thresholds->slow_factor *
				     sums->normal_flight_ns)
			return true;
		break;
	default:
		break;
	}
	if (all->running_ns < QUEUE_LENGTH * sums->busy_ns || struck_at_once(episode, all))
		return false;
	return rate * (sums->worst->class->sides == SIDE_SERVER && sums->delay_ns < sums->limit_ns ?
		       SERVER_LOAD_MARGIN : LOAD_MARGIN) >= fmax(1, healthy_rate);
}

/* The log-likelihood, for each request, that a share @inside is no sample of @outside. */
static double divergence(double inside, double outside)
{
	if (inside <= outside)
		return 0;
	return inside * log(inside / outside) +
	       (inside < 1 ? (1 - inside) * log((1 - inside) / (1 - outside)) : 0);
}

static bool is_wait_for_limit(enum place place)
{
	return place == PLACE_THREADS || place == PLACE_CREDITS || place == PLACE_SLOTS;
}

/* Requests of the episode's flows in the whole trace. */
static double like_requests(const struct episode *episode)
{
	const struct server_history *server = episode->server;
	double requests = 0;

	if (!server->baseline->anonymous)
		return episode->flow_requests;
	for_each_cohort(cohort, server)
		requests += cohort->requests * likeness(episode, cohort);
	return requests;
}

static bool is_steady(const struct episode *episode, double outside, double inside)
{
	const struct server_history *server = episode->server;

	/* A borrowed normal comes from a time in which the network was sound. */
	if (episode->place == PLACE_NETWORK && episode->sums.worst->flow->borrowed) {
		inside = (double)(episode->sums.end_ns - episode->sums.start_ns);
		outside = (double)(server->end[-1].latest_end_ns - server->first->start_ns) - inside;
	}
	return outside <= STEADY_OUTSIDE * inside;
}

static bool is_lasting(struct episode *episode, const struct surroundings *all)
{
	const struct delay_sums *sums = &episode->sums;
	double like = fmax(all->like, sums->requests), inside = sums->requests / like;
	double generations = fmin(like, sums->busy_ns * like / sums->delay_ns);
	double others, outside;

	if (sums->requests < (double)episode->server->baseline->thresholds->slow_count ||
	    (inside < 0.5 && episode->pattern != PATTERN_TREND))
		return false;
	others = fmax(0, like_requests(episode) - like);
	if (episode->pattern != PATTERN_TREND && is_steady(episode, others, like))
		episode->pattern = PATTERN_STEADY;
	if (is_wait_for_limit(episode->place) || episode->pattern == PATTERN_TREND)
		return true;
	if (sums->busy_ns * sums->requests < GENERATIONS * sums->delay_ns)
		return false;
	/* Some requests of a class are always slower than others, as a cache's misses are. */
	if (episode->pattern == PATTERN_STEADY)
		return sums->delay_ns >= sums->limit_ns || episode->place == PLACE_MRS ||
		       sums->worst->flow->slow_path ||
		       episode->connections * OUTLIER_SHARE <= episode->server->connections;
	outside = (fmin(others, episode->flow_slow - sums->requests) + 1) / (others + 2);
	return generations * divergence(inside, outside) >= log(others) + LOG_ODDS;
}

/* A host that is short of processors is late in every stage at once. */
static bool is_busy_host(const struct episode *episode)
{
	const struct delay_sums *sums = &episode->sums;

	return episode->place <= PLACE_REMOTE && !episode->stalled &&
	       sums->delay_ns < HEALTHY_FACTOR * sums->limit_ns &&
	       sums->elsewhere_ns * BUSY_HOST_SHARE >= sums->lost_ns;
}

/* Where the other requests are erratic too, their worst stretch is no fault of its own. */
static bool is_peak_of_noise(const struct episode *episode)
{
	const struct delay_sums *sums = &episode->sums;

	return episode->place <= PLACE_REMOTE && episode->pattern != PATTERN_TREND &&
	       sums->delay_ns < sums->limit_ns &&
	       2 * sums->delay_ns < episode->server->baseline->thresholds->slow_factor * sums->others_ns;
}

/*
 * Where many flows each have a long tail, any few slow requests of different flows
 * outnumber those flows' healthy ones. They must then stand out among all requests.
 */
static bool is_tail_of_many(const struct episode *episode, const struct surroundings *all)
{
	const struct server_history *server = episode->server;
	const struct delay_sums *sums = &episode->sums;
	double inside = fmax(all->requests, sums->requests);
	double others = fmax(0, server->requests - inside);

	if (episode->place > PLACE_REMOTE || sums->delay_ns >= sums->limit_ns || episode->stalled ||
	    episode->flows < 2 || sums->requests < (double)server->baseline->thresholds->slow_count ||
	    sums->requests >= REQUESTS_PER_FLOW * episode->flows)
		return false;
	return inside * divergence(sums->requests / inside,
				   (server->slow - sums->requests + 1) / (others + 2)) <
	       log(others + 1) + LOG_ODDS;
}

static void weigh(struct episode *episode)
{
	const struct delay_sums *sums = &episode->sums;
	struct surroundings all;

	sum_members(episode);
	if (!sums->worst || (!episode->stalled &&
			     sums->requests < (double)episode->server->baseline->thresholds->slow_count))
		return;
	all = surroundings_of(episode);
	episode->executing = all.executing_ns / ((double)(sums->end_ns - sums->start_ns) + 1);
	if (is_busy_host(episode) || is_peak_of_noise(episode) || is_tail_of_many(episode, &all))
		episode->kind = EPISODE_JITTER;
	else if (is_lasting(episode, &all))
		episode->kind = EPISODE_LASTING;
	else if (episode->stalled)
		episode->kind = EPISODE_STALL;
	if (is_load(episode, &all))
		episode->kind = EPISODE_LOAD;
}

static void set_paces(struct server_history *server, enum place place)
{
	server->slow = 0;
	for_each_cohort(cohort, server) {
		cohort->pace = cohort_pace(server->baseline, cohort, place);
		server->slow += cohort->pace >= PACE_SLOW ? cohort->requests : 0;
		cohort->flow->slow = 0;
		cohort->flow->others_ns = 0;
	}
	for_each_cohort(cohort, server) {
		if (cohort->pace >= PACE_SLOW)
			cohort->flow->slow += cohort->requests;
		else
			cohort->flow->others_ns += cohort->requests * cohort->ns[place];
	}
}

struct episode *find_episodes(struct server_history *server, enum place place, unsigned int *count)
{
	struct cohort *trend_first = NULL, *trend_last = NULL;
	struct episode *episodes = NULL;

	*count = 0;
	set_paces(server, place);
	if (place <= PLACE_REMOTE)
		find_trend(server, place, &trend_first, &trend_last);
	for_each_cohort(cohort, server) {
		struct episode episode = { server, place, cohort, .pattern = PATTERN_STRETCH };

		if (cohort->pace < PACE_SLOW)
			continue;
		find_last(&episode);
		if (trend_first && episode.last >= trend_first) {
			episode.last = episode.last > trend_last ? episode.last : trend_last;
			episode.pattern = PATTERN_TREND;
			episode.floor_ns = 0;
			trend_first = NULL;
		}
		weigh(&episode);
		cohort = episode.last;
		if (episode.kind == EPISODE_JITTER)
			continue;
		episodes = xreallocarray(episodes, *count + 1, sizeof(episode));
		episodes[(*count)++] = episode;
	}
	return episodes;
}
