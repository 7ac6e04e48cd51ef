/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up a live session, both since its start and a window at a time. */
#ifndef RDMATRACE_ANALYSIS_RECENT_H
#define RDMATRACE_ANALYSIS_RECENT_H

#include "analysis/summary.h"

#define RECENT_SLOW_MAX		32
/* A request stays among the slow ones for one to two of these. */
#define RECENT_SLOW_AGE_NS	(30 * NSEC_PER_SEC)
/* And findings are remembered for one to two of these. */
#define RECENT_FINDINGS_AGE_NS	(1800 * NSEC_PER_SEC)

struct recent {
	/* As of the last recent_close_window(). */
	struct summary total;		/* since the start, with the findings */
	struct statistics window;	/* with the requests in flight at its end */
	s64 window_ns, end_ns;
	struct slowest slow;		/* completed or not */
	s64 oldest_pending_ns;		/* how long it has waited; or 0 */
	u64 registrations[PROTOCOL_COUNT];	/* in the window */

	/* Show this the requests in flight just before closing a window. */
	struct observer observer;

	/* A diagnosis has room for only so many incidents, so a younger one takes over. */
	struct diagnosis *diagnosis, *successor;
	s64 handover_ns;
	struct thresholds thresholds;
	struct statistics open;
	struct slowest waiting, completed[2];
	s64 completed_since_ns;
	u64 registered[PROTOCOL_COUNT];
};

/* Starts to observe @session. Stop before that is closed or rewound. */
void recent_start(struct recent *recent, struct session *session, const struct filter *filter,
		  const struct thresholds *thresholds, s64 now_ns);
void recent_stop(struct recent *recent);

void recent_close_window(struct recent *recent, s64 now_ns);

static inline s64 recent_last_seen(const struct finding *finding)
{
	return max64(finding->time_ns, finding->end_ns);
}

#endif
