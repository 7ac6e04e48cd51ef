// SPDX-License-Identifier: GPL-2.0
/*
 * The family that accounts for lost time. Requests go into the ledger (ledger.c).
 * A report sets each line beside its normal (baseline.c, pace.c), finds the
 * episodes for each server and place (episode.c), and decides here whether
 * together they did harm. All that did are one finding.
 *
 * For example, ten stalls of 200 ms are ten episodes, none of which is worth a
 * warning. Together they are four fifths of all that the requests waited.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/episode.h"

/* A lasting episode matters if it cost this share of all waiting, or this long. */
#define LASTING_SHARE	0.01
#define LASTING_NS	NSEC_PER_SEC
/* Stalls add up to a fault from this many, with this share of all waiting. */
#define STALLS_REPEATED	3
#define STALLS_SHARE	0.03
/* Beside a lasting episode, those that cost less than this share of the largest are left out. */
#define STRAY_SHARE	0.1

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	if (request->outcome == OUTCOME_OK && known(request->latency_ns) &&
	    known(request->start_ns) &&
	    !(request->flags & (REQUEST_OPEN_ENDED | REQUEST_FAILED_OVER | REQUEST_NEAR_LOSS |
				REQUEST_UPPER_BOUND | REQUEST_CALLBACK)))
		ledger_add(state, request);
	return true;
}

/* The slow requests of some episodes, and all that their flows waited in the whole trace. */
struct harm {
	struct delay_sums sums;
	double waited_ns;
};

static struct harm harm_of(const struct episode *episodes, unsigned int count)
{
	struct baseline *baseline = episodes->server->baseline;
	unsigned int stamp = ++baseline->stamp;
	struct harm harm = {};

	for (const struct episode *episode = episodes; episode < episodes + count; episode++) {
		for_each_member(cohort, episode) {
			struct flow *flow = cohort->flow;

			delay_sums_add(&harm.sums, baseline, cohort, episode->place);
			if (baseline->anonymous && !flow->anonymous) {
				if (flow->connection->stamp != stamp)
					harm.waited_ns += flow->connection->waited_ns;
			} else if (flow->stamp != stamp) {
				harm.waited_ns += flow->waited_ns;
			}
			flow->stamp = stamp;
			flow->connection->stamp = stamp;
		}
	}
	return harm;
}

static bool is_extreme(const struct thresholds *thresholds, const struct delay_sums *sums)
{
	return sums->delay_ns >=
	       thresholds->slow_factor * thresholds->slow_factor * sums->normal_flight_ns;
}

static bool stalls_did_harm(const struct episode *stalls, unsigned int count,
			    const struct harm *harm)
{
	const struct thresholds *thresholds = stalls->server->baseline->thresholds;
	const struct delay_sums *sums = &harm->sums;
	bool costly = sums->lost_ns >= STALLS_SHARE * harm->waited_ns;
	double limit_ns = sums->limit_ns / sums->requests, very_long = 0;
	s64 period_ns;

	for (unsigned int i = 0; i < count; i++) {
		if (stalls[i].sums.worst->ns[stalls->place] >= (double)thresholds->overdue_ns)
			return true;
		if (stalls[i].sums.delay_ns >= thresholds->slow_factor * stalls[i].sums.limit_ns)
			very_long += stalls[i].sums.requests;
	}
	if (very_long > 1)
		return true;
	for (unsigned int i = 0; i < count; i++)
		if (stalls[i].sums.requests >= (double)thresholds->slow_count &&
		    2 * stalls[i].sums.delay_ns >= (double)thresholds->slow_count * stalls[i].sums.busy_ns &&
		    is_extreme(thresholds, &stalls[i].sums) &&
		    (costly || 2 * stalls[i].sums.worst->ns[stalls->place] >= limit_ns))
			return true;
	/* Requests that stalled side by side are one stall, and one after another are several. */
	if (fmax(count, round(sums->busy_ns * sums->requests / sums->delay_ns)) < STALLS_REPEATED)
		return false;
	if (episodes_pattern(stalls, count, &period_ns) == PATTERN_PERIODIC)
		return costly || sums->delay_ns >= sums->limit_ns;
	/* A server's times have a long tail by nature, and a network's do not. */
	return costly && (sums->delay_ns >= sums->limit_ns ||
			  (stalls->place == PLACE_NETWORK && is_extreme(thresholds, sums)));
}

/* Moves those of @kinds to the front, in order, and returns how many they are. */
static unsigned int keep_episodes(struct episode *episodes, unsigned int count, u64 kinds)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < count; i++)
		if (kinds & BIT(episodes[i].kind))
			episodes[kept++] = episodes[i];
	return kept;
}

static bool lasting_did_harm(const struct episode *episodes, unsigned int count,
			     const struct harm *harm)
{
	double lost_ns = 0;

	for (unsigned int i = 0; i < count; i++)
		lost_ns += episodes[i].kind == EPISODE_LASTING ? episodes[i].sums.delay_ns : 0;
	return lost_ns > 0 && lost_ns >= fmin(LASTING_SHARE * harm->waited_ns, LASTING_NS);
}

static void judge_faults(struct episode *episodes, unsigned int count)
{
	const struct thresholds *thresholds = episodes->server->baseline->thresholds;
	struct harm harm = harm_of(episodes, count);
	const struct episode *worst = episodes;
	double largest_ns = 0;

	if (lasting_did_harm(episodes, count, &harm)) {
		/* A stray stall at another time is no part of it, and must not stretch it. */
		for (unsigned int i = 0; i < count; i++)
			largest_ns = fmax(largest_ns, episodes[i].sums.lost_ns);
		for (unsigned int i = 0; i < count; i++)
			if (episodes[i].sums.lost_ns < STRAY_SHARE * largest_ns)
				episodes[i].kind = EPISODE_JITTER;
		report_episodes(episodes, keep_episodes(episodes, count, ~BIT(EPISODE_JITTER)),
				SEVERITY_WARNING);
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		episodes[i].kind = episodes[i].stalled ? EPISODE_STALL : EPISODE_JITTER;
	count = keep_episodes(episodes, count, BIT(EPISODE_STALL));
	if (!count)
		return;
	harm = harm_of(episodes, count);
	if (stalls_did_harm(episodes, count, &harm)) {
		report_episodes(episodes, count, SEVERITY_WARNING);
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		if (episodes[i].sums.lost_ns > worst->sums.lost_ns)
			worst = &episodes[i];
	if (is_extreme(thresholds, &worst->sums) && worst->sums.delay_ns >= worst->sums.limit_ns)
		report_episodes(worst, 1, SEVERITY_INFO);
}

static void judge_place(struct server_history *server, enum place place)
{
	unsigned int count;
	struct episode *episodes = find_episodes(server, place, &count);

	report_crowding(episodes, count);
	count = keep_episodes(episodes, count, BIT(EPISODE_STALL) | BIT(EPISODE_LASTING));
	if (count)
		judge_faults(episodes, count);
	free(episodes);
}

static void report(void *state, struct diagnosis *diagnosis)
{
	const struct ledger *ledger = state;
	struct server_history server = {};
	struct baseline baseline;

	if (ledger->overflowed)
		report_over_limit(diagnosis, "the trace has too many servers, disks and operations");
	baseline_build(&baseline, diagnosis, ledger);
	while (baseline_next_server(&baseline, &server)) {
		reassign_delays(&server);
		for (enum place place = 0; place < PLACES; place++)
			judge_place(&server, place);
	}
	baseline_clear(&baseline);
}

static void clear(void *state)
{
	ledger_clear(state);
}

const struct finding_family slowness_family = {
	.size = sizeof(struct ledger),
	.request = take_request,
	.report = report,
	.clear = clear,
};

void diagnosis_reserve_memory(struct diagnosis *diagnosis)
{
	ledger_reserve(family_state(diagnosis, &slowness_family));
}
