// SPDX-License-Identifier: GPL-2.0
#include "analysis/recent.h"

static void take_pending(struct recent *recent, const struct request *request)
{
	struct request once = *request;

	/* One that was near a loss may have ended unseen, and would wait for ever. */
	if ((request->flags & (REQUEST_OPEN_ENDED | REQUEST_NEAR_LOSS)) ||
	    !filter_request(&recent->total.filter, recent->total.session, request))
		return;
	slowest_add(&recent->waiting, request);
	statistics_add(&recent->open, request);
	/* This gives its operation a row. Its retransmits count when it ends. */
	once.attempts = 1;
	statistics_add(&recent->total.statistics, &once);
}

static void take_request(struct observer *observer, const struct request *request)
{
	struct recent *recent = container_of(observer, struct recent, observer);

	if (request->outcome == OUTCOME_PENDING) {
		take_pending(recent, request);
	} else if (summary_add(&recent->total, request)) {
		slowest_add(&recent->completed[0], request);
		statistics_add(&recent->open, request);
	}
}

static struct diagnosis *new_diagnosis(struct recent *recent)
{
	struct diagnosis *diagnosis = diagnosis_new(recent->total.session, &recent->thresholds);

	diagnosis_forget_old_outages(diagnosis);
	diagnosis_reserve_memory(diagnosis);
	return diagnosis;
}

void recent_start(struct recent *recent, struct session *session, const struct filter *filter,
		  const struct thresholds *thresholds, s64 now_ns)
{
	*recent = (struct recent){
		.total = { .session = session, .filter = *filter },
		.end_ns = now_ns,
		.slow.limit = RECENT_SLOW_MAX,
		.observer.request = take_request,
		.handover_ns = now_ns + RECENT_FINDINGS_AGE_NS,
		.thresholds = *thresholds,
		.waiting.limit = RECENT_SLOW_MAX,
		.completed = { { .limit = RECENT_SLOW_MAX }, { .limit = RECENT_SLOW_MAX } },
		.completed_since_ns = now_ns,
	};
	/* Those of the window will do, and these would grow with each new connection. */
	recent->total.statistics.without_connections = true;
	session_observe(session, &recent->observer);
	recent->diagnosis = new_diagnosis(recent);
}

void recent_stop(struct recent *recent)
{
	summary_clear(&recent->total);
	statistics_clear(&recent->window);
	statistics_clear(&recent->open);
	slowest_clear(&recent->slow);
	slowest_clear(&recent->waiting);
	slowest_clear(&recent->completed[0]);
	slowest_clear(&recent->completed[1]);
	diagnosis_free(recent->diagnosis);
	if (recent->successor)
		diagnosis_free(recent->successor);
}

static void add_all(struct slowest *into, struct slowest *from)
{
	slowest_settle(from);
	for (unsigned int i = 0; i < from->count; i++)
		slowest_add(into, &from->requests[i]);
}

static void settle_slow(struct recent *recent, s64 now_ns)
{
	slowest_clear(&recent->slow);
	add_all(&recent->slow, &recent->waiting);
	add_all(&recent->slow, &recent->completed[0]);
	add_all(&recent->slow, &recent->completed[1]);
	slowest_settle(&recent->slow);

	recent->oldest_pending_ns = 0;
	if (recent->waiting.count)
		recent->oldest_pending_ns = max64(request_duration(recent->waiting.requests), 0);
	slowest_clear(&recent->waiting);

	if (now_ns - recent->completed_since_ns >= RECENT_SLOW_AGE_NS) {
		slowest_clear(&recent->completed[1]);
		recent->completed[1] = recent->completed[0];
		recent->completed[0] = (struct slowest){ .limit = RECENT_SLOW_MAX };
		recent->completed_since_ns = now_ns;
	}
}

/* The totals have had each pending request once for every window that it spanned. */
static void settle_pending(struct recent *recent)
{
	struct statistics *total = &recent->total.statistics;
	struct group *each;

	total->total.pending = recent->window.total.pending;
	table_for_each(each, &total->operations, entry) {
		const struct group *now = statistics_operation(&recent->window, each->key.number,
							       each->key.name);

		each->tally.pending = now ? now->tally.pending : 0;
	}
}

static void age_findings(struct recent *recent, s64 now_ns)
{
	if (now_ns < recent->handover_ns)
		return;
	if (recent->successor) {
		/* Observers are listed as they came, so the older diagnosis follows ours. */
		recent->observer.next = recent->observer.next->next;
		diagnosis_free(recent->diagnosis);
		recent->diagnosis = recent->successor;
	}
	recent->successor = new_diagnosis(recent);
	recent->handover_ns = now_ns + RECENT_FINDINGS_AGE_NS;
}

void recent_close_window(struct recent *recent, s64 now_ns)
{
	statistics_clear(&recent->window);
	recent->window = recent->open;
	recent->open = (struct statistics){};
	statistics_settle(&recent->window);
	recent->window_ns = now_ns - recent->end_ns;
	recent->end_ns = now_ns;

	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		u64 registered = session_mrs(recent->total.session, protocol)->registered;

		recent->registrations[protocol] = registered - recent->registered[protocol];
		recent->registered[protocol] = registered;
	}
	settle_slow(recent, now_ns);
	settle_pending(recent);
	age_findings(recent, now_ns);
	summary_settle(&recent->total, recent->diagnosis);
}
