// SPDX-License-Identifier: GPL-2.0
/*
 * Load is no fault while those who wait are those who asked. This finds the
 * case where they are not: a few clients, jobs or processes put most of the
 * work into a queue, and others, who put in little, wait behind it.
 *
 * For example, backup keeps 60 WRITEs queued, which is 99% of the work, and each
 * request of a shell takes 500 ms instead of 0.1 ms.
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

struct crowd {
	enum group_by by;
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

static bool is_victim(const struct crowd *crowd, const struct cohort *cohort)
{
	struct request owner = ledger_line_owner(cohort->line);
	struct who who = who_of(&owner, crowd->by);

	return who_known(who) && blame_share(&crowd->load, crowd->by, who) < VICTIM_SHARE;
}

static void count_victims(struct crowd *crowd, const struct episode *episode)
{
	for_each_member(cohort, episode) {
		struct request owner;

		if (!is_victim(crowd, cohort))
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
	if (crowd->by == BY_PID ||
	    (crowd->by == BY_PROCESS && !strncmp(source->who.name, "kworker/", strlen("kworker/"))))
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
	if (crowd->by != BY_PROCESS)
		finding_name_by(finding, diagnosis, &crowd->load, ROLE_SOURCE, BY_PROCESS,
				SOURCES_SHARE);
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
		if (!is_queue(episode))
			continue;
		count_victims(crowd, episode);
		for_each_during(cohort, episode)
			if (cohort->flow->stamp == baseline->stamp && is_victim(crowd, cohort))
				crowd->victim_requests += share_during(episode, cohort);
	}
	return did_harm(crowd, baseline->thresholds);
}

void report_crowding(const struct episode *episodes, unsigned int count)
{
	static const enum group_by keys[] = { BY_CLIENT, BY_JOB, BY_PROCESS, BY_PID };
	const struct episode *largest = NULL;
	struct blame load = {};
	bool found = false;

	for (unsigned int i = 0; i < count; i++) {
		const struct episode *episode = &episodes[i];

		if (!is_queue(episode))
			continue;
		if (!largest || episode->sums.lost_ns > largest->sums.lost_ns)
			largest = episode;
		for_each_during(cohort, episode) {
			double work_ns = work_alongside(episode, cohort);
			struct request owner;

			if (!work_ns)
				continue;
			owner = ledger_line_owner(cohort->line);
			blame_add(&load, &owner, work_ns);
		}
	}
	for (size_t i = 0; largest && !found && i < ARRAY_SIZE(keys); i++) {
		struct crowd crowd = { keys[i], load };

		found = find_victims(&crowd, episodes, count);
		if (found)
			report_crowd(largest, &crowd);
		scope_clear(&crowd.scope);
	}
}
