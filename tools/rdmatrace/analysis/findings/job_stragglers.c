// SPDX-License-Identifier: GPL-2.0
/*
 * Ranks that held the others up. Every wait has been traced to the rank behind it
 * (protocol/user/wait.c). In any job some rank is last at each step, so a rank is a
 * straggler only if all of these hold:
 *
 * - It did harm: others waited for it through a fifth of the job, again and again,
 *   or once for a second.
 * - It stands out: it cost four times what the typical rank did.
 * - If it was late to post, then most ranks waited, and it waited far less itself.
 *
 * Example: three ranks each wait 4.0 s of 4.4 s for rank 2, which waits 0.2 s: it is a
 * straggler. A master waits as long for the first of three equal workers, but the
 * other two wait for nobody: there is none.
 */
#include <stdlib.h>

#include "analysis/findings/job.h"

#define STRAGGLERS_LISTED	4
#define TIMES_TYPICAL		4
#define HELD_MIN_NS		(100 * NSEC_PER_MSEC)
/* In a long job a smaller share is harm enough. */
#define HELD_SHARE		0.2
#define LONG_HELD_SHARE		0.05
#define LONG_NS			NSEC_PER_SEC
#define REPEATS_MIN		3
#define SLOW_MESSAGES_SHARE	0.1

struct straggler {
	const struct rank *rank;
	enum holdup_kind kind;
};

/* What the ranks have of something, in rising order. */
struct spread {
	s64 *values;
	unsigned int count;
};

static int by_value(const void *a, const void *b)
{
	return compare(*(const s64 *)a, *(const s64 *)b);
}

static s64 cost_of(const struct rank *rank)
{
	return rank->holdups[HOLDUP_LATE].waited_ns + rank->holdups[HOLDUP_LINK].waited_ns;
}

static s64 waits_of(const struct rank *rank)
{
	return rank->waited_ns;
}

static struct spread spread_of(const struct job_view *view, s64 (*value)(const struct rank *))
{
	struct spread spread = { xreallocarray(NULL, view->count, sizeof(s64)) };

	for (unsigned int i = 0; i < view->count; i++)
		if (known(view->ranks[i]->active_ns))
			spread.values[spread.count++] = value(view->ranks[i]);
	qsort(spread.values, spread.count, sizeof(s64), by_value);
	return spread;
}

/* The median of all but one, which has @own. Of two middle ones it takes the @upper or the lower. */
static s64 typical(const struct spread *spread, s64 own, bool upper)
{
	unsigned int middle = (spread->count - 2 + upper) / 2;

	return spread->values[middle + (own <= spread->values[middle])];
}

static bool is_repeated(const struct holdup *holdup)
{
	return stretch_length(holdup->longest) <= holdup->held_ns / REPEATS_MIN;
}

static bool did_harm(const struct job_view *view, const struct holdup *holdup)
{
	double share = (double)holdup->held_ns / (double)(view->job->last_ns - view->job->first_ns + 1);

	if (holdup->longest_polled_ns >= view->diagnosis->thresholds.overdue_ns)
		return true;
	if (holdup->held_ns < HELD_MIN_NS ||
	    share < (holdup->held_ns >= LONG_NS ? LONG_HELD_SHARE : HELD_SHARE))
		return false;
	return is_repeated(holdup) || holdup->longest_polled_ns >= LONG_NS;
}

/* Whether it holds up a rank that hears from nobody else, and so has nobody to compare it with. */
static bool holds_up_a_partner(const struct job_view *view, const struct rank *rank)
{
	for (unsigned int i = 0; i < view->count; i++) {
		const struct rank_pair *pair = job_pair(view->job, rank, view->ranks[i]);

		if (pair && pair->to->sources == 1 && pair->waited_ns >= 2 * rank->waited_ns &&
		    pair->waited_ns >= rank->holdups[HOLDUP_LATE].held_ns / 2)
			return true;
	}
	return false;
}

static bool is_late(const struct job_view *view, const struct rank *rank, const struct spread *waits)
{
	const struct holdup *holdup = &rank->holdups[HOLDUP_LATE];
	s64 others_ns = typical(waits, rank->waited_ns, false);

	/* One long wait is enough, whatever the waits of the rest of the job. */
	if (!is_repeated(holdup))
		return others_ns >= holdup->held_ns / 4 || holds_up_a_partner(view, rank);
	return (others_ns >= 2 * rank->waited_ns && others_ns >= holdup->held_ns / 4) ||
	       holds_up_a_partner(view, rank);
}

static bool has_slow_link(const struct job_view *view, const struct rank *rank)
{
	return is_repeated(&rank->holdups[HOLDUP_LINK]) &&
	       rank->sent_slowly >= (u64)view->diagnosis->thresholds.slow_count &&
	       (double)rank->sent_slowly >= SLOW_MESSAGES_SHARE * (double)rank->sent;
}

static void name_victims(const struct job_view *view, struct finding *finding,
			 struct straggler straggler)
{
	unsigned int listed = 0;

	for (unsigned int i = 0; i < view->count && listed < RANKS_LISTED; i++) {
		const struct rank_pair *pair = job_pair(view->job, straggler.rank, view->ranks[i]);
		s64 lost_ns = pair ? pair->caused_ns[straggler.kind] : 0;

		/* Those with at least half of an even share. */
		if (!lost_ns || lost_ns < finding->lost_ns / (2LL * view->count))
			continue;
		listed++;
		finding_note(finding, UNKNOWN, "%s waited %s%s", rank_name(pair->to).text,
			     format_duration(lost_ns).text,
			     pair->waited_ns >= lost_ns / 2 ? " for it" : ", through other ranks");
		finding_name_rank(finding, ROLE_VICTIM, pair->to,
				  (double)lost_ns / (double)finding->lost_ns);
	}
}

static unsigned int count_victims(const struct job_view *view, struct straggler straggler)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < view->count; i++) {
		const struct rank_pair *pair = job_pair(view->job, straggler.rank, view->ranks[i]);

		count += pair && pair->caused_ns[straggler.kind];
	}
	return count;
}

static void set_pattern(const struct job_view *view, struct finding *finding,
			const struct holdup *holdup)
{
	unsigned int count = min64(holdup->count, HOLDUP_TIMES);
	struct interval times[HOLDUP_TIMES];

	for (unsigned int i = 0; i < count; i++)
		times[i] = (struct interval){ holdup->first[i].start_ns, holdup->first[i].end_ns };
	finding->pattern = pattern_of(times, count, &finding->period_ns);
	if (finding->pattern == PATTERN_STRETCH &&
	    finding->end_ns - finding->time_ns >= (view->job->last_ns - view->job->first_ns) / 5 * 4)
		finding->pattern = PATTERN_STEADY;
}

static void explain_lateness(struct finding *finding, const struct rank *rank)
{
	const struct holdup *holdup = &rank->holdups[HOLDUP_LATE];

	finding->party = PARTY_CLIENT;
	finding_note(finding, UNKNOWN, "rank %lld itself waited %s for others", rank->number,
		     format_duration(rank->waited_ns).text);
	if (rank->polled_in_vain_ns >= holdup->held_ns / 2)
		finding_note(finding, UNKNOWN,
			     "it was polling meanwhile, so it may have waited for something that is not traced, such as shared memory");
}

static void explain_link(struct finding *finding, const struct rank *rank)
{
	finding->party = PARTY_NETWORK;
	finding_note(finding, UNKNOWN, "%llu of its %llu messages were slow, and %llu that it received",
		     rank->sent_slowly, rank->sent, rank->received_slowly);
	finding_set_advice(finding,
			   "check that host's port and its counters (rdmatrace status); over a provider that moves data only when polled, also whether that rank polls");
}

static void report_straggler(const struct job_view *view, struct straggler straggler)
{
	const struct rank *rank = straggler.rank;
	const struct holdup *holdup = &rank->holdups[straggler.kind];
	bool once = stretch_length(holdup->longest) >= holdup->held_ns / 5 * 4;
	bool hung = once && holdup->longest_polled_ns >= view->diagnosis->thresholds.overdue_ns;
	struct finding *finding = waiting_finding(view, hung ? CAUSE_HUNG : CAUSE_STRAGGLER,
						  (once ? holdup->longest : *holdup->first).start_ns,
						  (once ? holdup->longest : holdup->latest).end_ns);
	unsigned int victims = count_victims(view, straggler);

	finding->lost_ns = holdup->waited_ns;
	finding->recovered = once ? RECOVERY_YES : RECOVERY_UNKNOWN;
	if (!once)
		set_pattern(view, finding, holdup);
	finding->summary = xasprintf("%s %s, and held up %u rank%s for %s", rank_name(rank).text,
				     straggler.kind == HOLDUP_LINK ? "posted in time, but its link was slow" :
				     hung ? "hung before it posted" : "was late to post",
				     victims, plural(victims), format_duration(holdup->held_ns).text);
	finding_name_rank(finding, ROLE_SOURCE, rank, (double)holdup->waited_ns /
			  (double)max64(view->job->waited_ns, holdup->waited_ns));
	finding_note(finding, holdup->longest.start_ns, "the longest wait for it begins: %s",
		     format_duration(stretch_length(holdup->longest)).text);
	name_victims(view, finding, straggler);
	if (straggler.kind == HOLDUP_LINK)
		explain_link(finding, rank);
	else
		explain_lateness(finding, rank);
}

static int costliest_first(const void *left, const void *right)
{
	const struct straggler *a = left, *b = right;

	return by_value(&b->rank->holdups[b->kind].waited_ns, &a->rank->holdups[a->kind].waited_ns) ?:
	       by_value(&a->rank->number, &b->rank->number);
}

/* A slow port delays what it receives too, which must not count against the senders. */
static bool sends_into_slow_link(const struct job_view *view, const struct rank *rank)
{
	for (unsigned int i = 0; i < view->count; i++) {
		const struct rank *peer = view->ranks[i];
		const struct rank_pair *pair = job_pair(view->job, rank, peer);

		if (pair && pair->transfers && has_slow_link(view, peer) &&
		    peer->received_slowly >= rank->sent_slowly &&
		    rank->received_slowly < rank->sent_slowly / 2)
			return true;
	}
	return false;
}

static bool straggles(const struct job_view *view, struct straggler suspect,
		      const struct spread *costs, const struct spread *waits)
{
	const struct rank *rank = suspect.rank;
	const struct holdup *holdup = &rank->holdups[suspect.kind];
	/* The neighbour that sends into a slow port has a cost too. */
	bool upper = suspect.kind == HOLDUP_LATE;

	if (!did_harm(view, holdup) ||
	    holdup->waited_ns / TIMES_TYPICAL < typical(costs, cost_of(rank), upper))
		return false;
	if (suspect.kind == HOLDUP_LINK)
		return has_slow_link(view, rank) && !sends_into_slow_link(view, rank);
	return is_late(view, rank, waits);
}

void report_stragglers(const struct job_view *view)
{
	struct spread costs = spread_of(view, cost_of), waits = spread_of(view, waits_of);
	struct straggler *found = xreallocarray(NULL, view->count, HOLDUP_KINDS * sizeof(*found));
	struct diagnosis *diagnosis = view->diagnosis;
	unsigned int count = 0;

	for (unsigned int i = 0; costs.count > 1 && i < view->count; i++) {
		for (enum holdup_kind kind = 0; kind < HOLDUP_KINDS; kind++) {
			found[count] = (struct straggler){ view->ranks[i], kind };
			count += straggles(view, found[count], &costs, &waits);
		}
	}
	qsort(found, count, sizeof(*found), costliest_first);
	for (unsigned int i = 0; i < count && i < STRAGGLERS_LISTED; i++)
		report_straggler(view, found[i]);
	if (count > STRAGGLERS_LISTED)
		finding_note(&diagnosis->findings[diagnosis->count - 1], UNKNOWN,
			     "%u more straggled less: see \"ranks\" in report --json",
			     count - STRAGGLERS_LISTED);
	free(found);
	free(costs.values);
	free(waits.values);
}
