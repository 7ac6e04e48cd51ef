// SPDX-License-Identifier: GPL-2.0
/*
 * Load is no fault while those who wait are those who asked. This finds the
 * case where they are not: a few clients, jobs or processes put most of the
 * work into a queue, and others, who put in little, wait behind it.
 *
 * For example, backup keeps 60 WRITEs queued, which is 99% of the work, and each
 * request of a shell takes 500 ms instead of 0.1 ms.
 *
 * A client alone sees no queue, and may not know how long backup's WRITEs should
 * take. A flood is then told by its onset: the delay begins as a newcomer puts
 * many requests in flight, and the first of those is far quicker than the rest.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/episode.h"

/* Shares of the work in the queue: of each source, of all sources, and the most of a victim. */
#define SOURCE_SHARE	0.2
#define SOURCES_SHARE	(2.0 / 3)
#define VICTIM_SHARE	0.1
/* A wait below the limit is harm from this many times the victim's normal. */
#define HARM_FACTOR	30
/* A flood keeps this many in flight, which take this many times as long as its first. */
#define FLOOD_DEPTH	8
#define FLOOD_RAMP	4

struct crowd {
	enum group_by by;
	bool flood;
	struct blame load, victims;
	struct delay_sums sums;
	struct scope scope;
	double victim_requests;		/* slow or not, while the queue was full */
};

static bool is_queue(const struct episode *episode)
{
	return episode->kind == EPISODE_LOAD ||
	       (episode->kind == EPISODE_LASTING && episode->place >= PLACE_THREADS &&
		episode->place <= PLACE_SLOTS);
}

static bool is_flood(const struct episode *episode)
{
	const struct delay_sums *sums = &episode->sums;
	double delay_ns = sums->delay_ns / sums->requests, new_ns = 0;
	const struct cohort *quickest = NULL;
	enum place place = episode->place;

	if (episode->kind != EPISODE_LASTING || place > PLACE_REMOTE)
		return false;
	for_each_during(cohort, episode) {
		if (fabs((double)(cohort->flow->start_ns - sums->start_ns)) > delay_ns)
			continue;
		new_ns += cohort->requests * cohort->ns[place];
		if (cohort->class == sums->worst->class &&
		    (!quickest || cohort->ns[place] < quickest->ns[place]))
			quickest = cohort;
	}
	if (!quickest || new_ns < FLOOD_DEPTH * sums->busy_ns ||
	    quickest->ns[place] * FLOOD_RAMP > delay_ns)
		return false;
	/* If like requests were far quicker before, something has slowed down after all. */
	return quickest->ns[place] < episode->server->baseline->thresholds->slow_factor *
				     quickest->flow->class->normal.best_ns[place];
}

static struct request owner_behind(const struct cohort *cohort)
{
	struct request owner = ledger_line_owner(cohort->line);

	/* The block layer's workers, such as kworker/0:1H, pass on what others have queued. */
	if (is_kernel_worker(owner.process) && strchr(owner.process, 'H')) {
		owner.process = NULL;
		owner.pid = 0;
	}
	return owner;
}

static bool is_victim(const struct crowd *crowd, const struct cohort *cohort)
{
	struct request owner = owner_behind(cohort);
	struct who who = who_of(&owner, crowd->by);

	return who_known(who) && blame_share(&crowd->load, crowd->by, who) < VICTIM_SHARE;
}

/* When the first source joined this queue. Whoever waited before that is not its victim. */
static s64 sources_arrival(const struct crowd *crowd, const struct episode *episode)
{
	s64 first_ns = INT64_MAX;

	for_each_during(cohort, episode) {
		struct request owner = owner_behind(cohort);

		if (blame_share(&crowd->load, crowd->by, who_of(&owner, crowd->by)) >= VICTIM_SHARE)
			first_ns = min64(first_ns, cohort->start_ns);
	}
	return first_ns;
}

static void count_victims(struct crowd *crowd, const struct episode *episode)
{
	s64 since_ns = sources_arrival(crowd, episode);

	for_each_member(cohort, episode) {
		struct request owner;

		if (cohort->end_ns < since_ns || !is_victim(crowd, cohort))
			continue;
		owner = ledger_line_owner(cohort->line);
		delay_sums_add(&crowd->sums, episode->server->baseline, cohort, episode->place);
		blame_add(&crowd->victims, &owner, cohort->requests * cohort->ns[episode->place]);
		scope_add(&crowd->scope, cohort->connection);
		cohort->flow->stamp = episode->server->baseline->stamp;
	}
}

static bool did_harm(const struct crowd *crowd, const struct thresholds *thresholds)
{
	const struct delay_sums *sums = &crowd->sums;
	const struct blame_share *source = blame_rank(&crowd->load, crowd->by, 0);

	if (sums->requests < (double)thresholds->slow_count ||
	    2 * sums->requests < crowd->victim_requests)
		return false;
	if (sums->delay_ns >= sums->limit_ns)
		return true;
	/* Threads of one program, and the kernel's write-back, may well work for the victim. */
	if (crowd->by == BY_PID || (crowd->by == BY_PROCESS && is_kernel_worker(source->who.name)))
		return false;
	return sums->delay_ns >= HARM_FACTOR * sums->normal_flight_ns;
}

static double sources_share(const struct crowd *crowd, unsigned int *count)
{
	const struct blame_share *source;
	double share = 0;

	for (*count = 0; (source = blame_rank(&crowd->load, crowd->by, *count)); ++*count) {
		if (blame_share(&crowd->load, crowd->by, source->who) < SOURCE_SHARE)
			break;
		share += blame_share(&crowd->load, crowd->by, source->who);
	}
	return share;
}

static void report_crowd(const struct episode *episode, const struct crowd *crowd)
{
	static const enum group_by source_keys[] = { BY_JOB, BY_PROCESS, BY_USER };
	struct diagnosis *diagnosis = episode->server->baseline->diagnosis;
	const struct delay_sums *sums = &crowd->sums;
	struct finding *finding = slow_finding(diagnosis, FINDING_CROWDED_OUT, SEVERITY_WARNING,
					       sums, episode->place);
	struct who_name source = who_name(diagnosis->session,
					  blame_rank(&crowd->load, crowd->by, 0)->who, crowd->by);
	struct who program = blame_rank(&crowd->load, BY_PROCESS, 0) ?
			     blame_rank(&crowd->load, BY_PROCESS, 0)->who : (struct who){};
	bool named = crowd->by == BY_PID && who_known(program);
	unsigned int sources;
	double share = sources_share(crowd, &sources);

	finding_set_cause(finding, crowd->flood ? CAUSE_FLOOD : CAUSE_NONE);
	finding->pattern = episode->pattern;
	finding->recovered = episode->recovered ? RECOVERY_YES : RECOVERY_UNKNOWN;
	finding->summary = xasprintf(
		"%s %s%s%s%s%s made %.0f%% of the load, and %llu requests of others spent a mean %s %s",
		group_by_name(crowd->by), source.text, named ? " (" : "",
		named ? who_name(diagnosis->session, program, BY_PROCESS).text : "",
		named ? ")" : "", sources > 1 ? " and its like" : "", 100 * share,
		finding->requests, format_mean(sums->delay_ns, sums->requests).text,
		place_phrase(episode->place));
	finding->advice = xstrdup(advice_for(finding->kind, CAUSE_NONE, episode->server->protocol));
	finding_note(finding, UNKNOWN, "by themselves they take %s",
		     format_mean(sums->normal_flight_ns, sums->requests).text);
	finding_name_by(finding, diagnosis, &crowd->load, ROLE_SOURCE, crowd->by, SOURCE_SHARE);
	finding_name_by(finding, diagnosis, &crowd->victims, ROLE_VICTIM, crowd->by, VICTIM_SHARE);
	for (size_t i = 0; i < ARRAY_SIZE(source_keys); i++)
		if (source_keys[i] != crowd->by)
			finding_name_by(finding, diagnosis, &crowd->load, ROLE_SOURCE, source_keys[i],
					SOURCES_SHARE);
	if (crowd->by == BY_CLIENT || crowd->by == BY_JOB)
		finding_name_by(finding, diagnosis, &crowd->victims, ROLE_VICTIM, BY_PROCESS,
				VICTIM_SHARE);
	finding_set_scope(finding, &crowd->scope, episode->server->connections);
}

static bool find_victims(struct crowd *crowd, const struct episode *episodes, unsigned int count)
{
	struct baseline *baseline = episodes->server->baseline;
	unsigned int sources;

	if (sources_share(crowd, &sources) < SOURCES_SHARE)
		return false;
	baseline->stamp++;
	for (const struct episode *episode = episodes; episode < episodes + count; episode++) {
		if (!crowd->flood && !is_queue(episode))
			continue;
		count_victims(crowd, episode);
		for_each_during(cohort, episode)
			if (cohort->flow->stamp == baseline->stamp && is_victim(crowd, cohort))
				crowd->victim_requests += share_during(episode, cohort);
	}
	return did_harm(crowd, baseline->thresholds);
}

/* A flood's work is not known, so its time in the queue stands for that. */
static bool report_load(const struct episode *episodes, unsigned int count, bool flood)
{
	static const enum group_by keys[] = { BY_CLIENT, BY_JOB, BY_PROCESS, BY_PID };
	const struct episode *largest = NULL;
	struct blame load = {};
	bool found = false;

	for (const struct episode *episode = episodes; episode < episodes + count; episode++) {
		if (!flood && !is_queue(episode))
			continue;
		if (!largest || episode->sums.lost_ns > largest->sums.lost_ns)
			largest = episode;
		for_each_during(cohort, episode) {
			double work_ns = flood ? cohort->line->ns[episode->place] :
						 work_alongside(episode, cohort);
			struct request owner;

			if (!work_ns)
				continue;
			owner = owner_behind(cohort);
			blame_add(&load, &owner, work_ns);
		}
	}
	for (size_t i = 0; largest && !found && i < ARRAY_SIZE(keys); i++) {
		struct crowd crowd = { keys[i], flood, load };

		found = find_victims(&crowd, episodes, count);
		if (found)
			report_crowd(largest, &crowd);
		scope_clear(&crowd.scope);
	}
	return found;
}

void report_crowding(const struct episode *episodes, unsigned int count)
{
	bool found = report_load(episodes, count, false);

	for (unsigned int i = 0; !found && i < count; i++)
		found = is_flood(&episodes[i]) && report_load(&episodes[i], 1, true);
}
