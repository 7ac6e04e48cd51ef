/* SPDX-License-Identifier: GPL-2.0 */
/* The ledger as a report reads it: by server and by time, each line beside its normal. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_BASELINE_H
#define RDMATRACE_ANALYSIS_FINDINGS_BASELINE_H

#include "analysis/findings/ledger.h"

/* Below this many times its normal a request is healthy. */
#define HEALTHY_FACTOR	3
/* Connections are outliers among their peers if they are at most one in so many. */
#define OUTLIER_SHARE	4

/* What to expect of a request. */
struct normal {
	double ns[LEDGER_COLUMNS];
	double measured_ns[PLACES_IN_FLIGHT];	/* the same, before it was raised to a floor */
	double best_ns[PLACES_IN_FLIGHT];
	double flight_ns, median_flight_ns, best_flight_ns;
};

struct class_baseline {
	struct normal normal;
	double requests;
	double transfer_ns;		/* of its data, at the least rate that is allowed */
	double depth;			/* how many run at once when they are healthy */
	double anonymous;		/* requests that have lost their owner */
	unsigned int stamp;
};

struct connection_baseline {
	struct entry entry;
	double requests, waited_ns;
	double round_trip_ns;		/* the least normal of its classes; 0 if none has one */
	unsigned int stamp;
};

/* The requests of one class, from one process on one mount and connection. */
struct flow {
	struct normal normal;
	struct class_baseline *class;
	struct connection_baseline *connection;
	double requests, waited_ns;
	double work_ns, server_work_ns;	/* what one takes with nothing queued before it */
	double slow;			/* requests, in the place being looked at */
	double others_ns;		/* that the rest spent there */
	s64 start_ns, end_ns;
	bool anonymous;
	bool slow_path;			/* its normal is that of a faster path to the same data */
	bool borrowed;			/* its normal on the network is from other classes */
	unsigned int counted;		/* the stamp of the last episode that it was beside */
	unsigned int stamp;		/* marks it as part of the episode being looked at */
};

enum pace {
	PACE_UNCLEAR,
	PACE_HEALTHY,
	PACE_SLOW,
	PACE_ALWAYS_SLOW,		/* its normal is over the limit too */
};

/* A line of the ledger, with the means of its requests. */
struct cohort {
	const struct ledger_line *line;
	const struct request_class *class;
	struct connection *connection;
	struct flow *flow;
	/* The line's too. Sorting would miss the cache on each look at that. */
	const char *process;
	s64 mount_id;
	uintptr_t server;
	s64 start_ns, end_ns;
	s64 latest_end_ns;		/* of this and all of its server's before it */
	double requests;
	float ns[LEDGER_COLUMNS];
	float flight_ns;
	enum pace pace;			/* in the place being looked at */
	int stalled_host;		/* that PLACE_HOST's time is put down to, or -1 */
};

struct baseline {
	struct diagnosis *diagnosis;
	const struct thresholds *thresholds;
	bool anonymous;
	struct cohort *cohorts;		/* by protocol, server and start */
	unsigned int count;
	struct class_baseline *classes;
	struct flow *flows;
	struct table connections;
	unsigned int stamp;		/* the last that was given out */
};

/* The cohorts of one server. */
struct server_history {
	struct baseline *baseline;
	struct cohort *first, *end;
	enum protocol_id protocol;
	unsigned int connections;
	double requests;
	double slow;			/* of them, in the place being looked at */
};

#define for_each_cohort(cohort, server) \
	for (struct cohort *(cohort) = (server)->first; (cohort) < (server)->end; (cohort)++)

void baseline_build(struct baseline *baseline, struct diagnosis *diagnosis,
		    const struct ledger *ledger);
void baseline_clear(struct baseline *baseline);
/* Moves @server, which starts as zeroes, on to the next. False after the last. */
bool baseline_next_server(struct baseline *baseline, struct server_history *server);

/* The threshold for @place, before any allowance for round trips or size. */
s64 place_threshold(const struct thresholds *thresholds, enum place place);
/* The delay in @place that is slow whatever the normal is. */
double cohort_limit(const struct baseline *baseline, const struct cohort *cohort, enum place place);

/* servers.c. Gives each class of @ledger, by its number, that of its server. */
void number_servers(const struct ledger *ledger, uintptr_t *numbers);

/* pace.c */
enum pace cohort_pace(const struct baseline *baseline, const struct cohort *cohort,
		      enum place place);
/* Whether a slow @cohort is so far out that even a rare one is no jitter. */
bool cohort_stalled(const struct baseline *baseline, const struct cohort *cohort, enum place place);
/* What each of a slow @cohort's requests lost in @place. */
double cohort_excess(const struct baseline *baseline, const struct cohort *cohort,
		     enum place place);
/* Moves time from the place that the events give it to the one that held the request up. */
void reassign_delays(struct server_history *server);

#endif
