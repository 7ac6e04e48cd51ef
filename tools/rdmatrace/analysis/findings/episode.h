/* SPDX-License-Identifier: GPL-2.0 */
/* A run of requests that were slow in one place, on one server. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_EPISODE_H
#define RDMATRACE_ANALYSIS_FINDINGS_EPISODE_H

#include "analysis/findings/baseline.h"

/* With fewer requests executing than this, no thread was in use all the time. */
#define THREAD_IN_USE	0.75

/* Sums over slow requests. */
struct delay_sums {
	double requests;
	double always_slow;		/* of them */
	double delay_ns, lost_ns, normal_ns, limit_ns;
	double latency_ns, flight_ns, normal_flight_ns, best_flight_ns;
	double to_server_ns, to_client_ns;	/* over their normals */
	double elsewhere_ns;		/* lost in stages that this place does not hold up */
	double others_ns;		/* that as many of their flows' other requests took */
	double busy_ns;			/* in which at least one was running */
	s64 start_ns, end_ns;
	const struct cohort *worst;
};

enum episode_kind {
	EPISODE_JITTER,
	EPISODE_LOAD,			/* the requests before them account for the wait */
	EPISODE_STALL,			/* brief, but far beyond jitter */
	EPISODE_LASTING,
};

struct episode {
	struct server_history *server;
	enum place place;
	struct cohort *first, *last;	/* its members are the slow ones among these */
	double floor_ns;		/* that took at least this long */
	struct delay_sums sums;
	enum episode_kind kind;
	enum pattern pattern;
	bool stalled;			/* most of its time was lost in stalls */
	bool recovered;
	double executing;		/* requests that the server was running at once */
	/* The flows, classes and connections of its members carry @stamp. */
	unsigned int stamp, flows, connections;
	double connection_share;	/* of the server's requests */
	double flow_requests, flow_slow, healthy_depth;
};

static inline bool is_member(const struct episode *episode, const struct cohort *cohort)
{
	return cohort->pace >= PACE_SLOW && cohort->ns[episode->place] >= episode->floor_ns;
}

/* The first member from @cohort on, or NULL. */
static inline struct cohort *member_from(const struct episode *episode, struct cohort *cohort)
{
	while (cohort <= episode->last && !is_member(episode, cohort))
		cohort++;
	return cohort <= episode->last ? cohort : NULL;
}

#define for_each_member(cohort, episode)					\
	for (struct cohort *(cohort) = member_from(episode, (episode)->first);	\
	     (cohort); (cohort) = member_from(episode, (cohort) + 1))

/* Visits the cohorts that may have been running during @episode; see share_during(). */
#define for_each_during(cohort, episode)					\
	for (struct cohort *(cohort) = earliest_during(episode);		\
	     (cohort) < (episode)->server->end &&				\
	     (cohort)->start_ns <= (episode)->sums.end_ns; (cohort)++)

struct cohort *earliest_during(const struct episode *episode);
/* How many of @cohort's requests ran during @episode, counting parts of them. */
double share_during(const struct episode *episode, const struct cohort *cohort);
/* The work that @cohort got done, if it was in the same queue as @episode's members. */
double work_alongside(const struct episode *episode, const struct cohort *cohort);

/* Cohorts must be added in order of their start. */
void delay_sums_add(struct delay_sums *sums, const struct baseline *baseline,
		    const struct cohort *cohort, enum place place);

/* Sets each cohort's pace, and returns the episodes in order, but for jitter. Free them. */
struct episode *find_episodes(struct server_history *server, enum place place,
			      unsigned int *count);

/* trend.c: makes the requests of a steady rise slow, and sets its bounds if there is one. */
void find_trend(struct server_history *server, enum place place, struct cohort **first,
		struct cohort **last);

/* crowding.c */
void report_crowding(const struct episode *episodes, unsigned int count);

/* slow_report.c: writes one finding of @episodes. */
void report_episodes(const struct episode *episodes, unsigned int count, enum severity severity);
/* "on the network", to follow "they spent 5 ms". */
const char *place_phrase(enum place place);
/* Starts a finding with the times, counts and worst request of @sums. */
struct finding *slow_finding(struct diagnosis *diagnosis, enum finding_kind kind,
			     enum severity severity, const struct delay_sums *sums,
			     enum place place);
enum pattern episodes_pattern(const struct episode *episodes, unsigned int count, s64 *period_ns);

#endif
