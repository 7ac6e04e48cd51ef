// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one list of what the families found, in three steps:
 *
 * 1. Like findings are folded into the costliest of them.
 * 2. Each is linked to a finding that it follows from: one of a kind that its
 *    row lists, at the same time, and on one of the same connections.
 * 3. Each cause is listed with its consequences after it, and the causes are
 *    ordered by the most that any finding in that group cost.
 *
 * For example, a slow disk that cost 6 s and the wait for threads that it caused,
 * which cost 9 s, are listed in that order, and before a slow link that cost 7 s.
 */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* As long as the grace period of a server that has restarted. */
#define AFTERMATH_NS	(90 * NSEC_PER_SEC)

static bool is_loud(const struct finding *finding)
{
	return finding->severity >= SEVERITY_WARNING;
}

static bool are_alike(const struct finding *a, const struct finding *b)
{
	return a->kind == b->kind && is_loud(a) == is_loud(b) && a->party == b->party &&
	       a->variant == b->variant && strcmp(a->cause ?: "", b->cause ?: "") == 0 &&
	       (a->recovered == RECOVERY_NO) == (b->recovered == RECOVERY_NO) &&
	       (!a->scope.count || !b->scope.count ||
		a->scope.first->protocol == b->scope.first->protocol);
}

/* How much of @finding's lost time was that of @who. */
static double lost_by(const struct finding *finding, const struct finding_who *who)
{
	for (unsigned int i = 0; i < finding->who_count; i++) {
		const struct finding_who *each = &finding->who[i];

		if (each->role == who->role && each->kind == who->kind && !strcmp(each->name, who->name))
			return each->share * (double)max64(finding->lost_ns, 0);
	}
	return 0;
}

static void fold_into(struct finding *into, struct finding *from)
{
	if (from->severity > into->severity)
		into->severity = from->severity;
	into->time_ns = min_known(into->time_ns, from->time_ns);
	into->end_ns = max64(into->end_ns, from->end_ns);
	/* The names are those of the worst, and their shares are of the whole. */
	for (struct finding_who *who = into->who; who < into->who + into->who_count; who++)
		if (from->lost_ns > 0)
			who->share = (lost_by(into, who) + lost_by(from, who)) /
				     ((double)max64(into->lost_ns, 0) + (double)from->lost_ns);
	if (known(from->lost_ns))
		into->lost_ns = add_saturating(max64(into->lost_ns, 0), from->lost_ns);
	into->incidents += from->incidents;
	into->requests += from->requests;
	into->failed += from->failed;
	into->pending += from->pending;
	into->resent += from->resent;
	into->ran_twice += from->ran_twice;
	scope_merge(&into->scope, &from->scope);
	finding_release(from);
	from->id = 0;
}

static int by_start(const void *a, const void *b)
{
	const struct interval *left = a, *right = b;

	return compare(left->start_ns, right->start_ns);
}

static void drop_scope_note(struct finding *finding)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		if (finding->evidence[i].text == finding->scope_note)
			free(finding->evidence[i].text);
		else
			finding->evidence[kept++] = finding->evidence[i];
	}
	finding->evidence_count = kept;
	finding->scope_note = NULL;
}

static void describe_repeats(struct finding *finding, struct interval *times, unsigned int count)
{
	char *summary = finding->summary;

	qsort(times, count, sizeof(*times), by_start);
	finding->pattern = pattern_of(times, count, &finding->period_ns);
	finding->summary = xasprintf("%llu like incidents; the worst: %s", finding->incidents, summary);
	free(summary);
	if (finding->scope.count > 1) {
		finding->connection = NULL;
		drop_scope_note(finding);
		finding_note(finding, UNKNOWN, "the incidents were on %u connections in all",
			     finding->scope.count);
	}
}

static void fold_repeats(struct diagnosis *diagnosis)
{
	struct interval *times = xreallocarray(NULL, diagnosis->count + 1, sizeof(*times));
	struct finding *first = diagnosis->findings, *end = first + diagnosis->count, *each;

	for (diagnosis->count = 0; first < end; first++) {
		struct finding *worst = first;
		unsigned int count = 0;

		for (each = first; first->id && each < end; each++) {
			if (!each->id || !are_alike(first, each))
				continue;
			times[count++] = (struct interval){ each->time_ns, each->end_ns };
			worst = each->lost_ns > worst->lost_ns ? each : worst;
		}
		if (count >= diagnosis->thresholds.storm_count) {
			struct finding kept = *worst;

			worst->id = 0;
			for (each = first; each < end; each++)
				if (each->id && are_alike(&kept, each))
					fold_into(&kept, each);
			describe_repeats(&kept, times, count);
			*first = kept;
		}
		if (first->id) {
			diagnosis->findings[diagnosis->count] = *first;
			diagnosis->findings[diagnosis->count].id = diagnosis->count + 1;
			diagnosis->count++;
		}
	}
	free(times);
}

static bool have_one_server(const struct connection *a, const struct connection *b)
{
	if (a->server.host && b->server.host)
		return a->server.host == b->server.host;
	return a->sides & b->sides & SIDE_SERVER && a->host == b->host;
}

static bool may_follow(const struct diagnosis *diagnosis, const struct finding *effect,
		       const struct finding *cause, const struct origin *origin)
{
	s64 until_ns = cause->end_ns;

	if (origin->leads_to && known(until_ns))
		until_ns += AFTERMATH_NS;
	if (cause->kind != origin->kind || !is_loud(cause) ||
	    (origin->only && cause->reason != origin->only) ||
	    (origin->leads_to && effect->reason != origin->leads_to) ||
	    !overlaps(effect->time_ns, effect->end_ns, cause->time_ns, until_ns))
		return false;
	if (effect->time_ns < cause->time_ns && !finding_info(effect->kind)->dated_early)
		return false;
	for (const struct finding *each = cause; each;
	     each = each->caused_by ? &diagnosis->findings[each->caused_by - 1] : NULL)
		if (each == effect)
			return false;
	/* A finding with no connection at all, such as a bad header, could be on any. */
	if (!effect->scope.count || !cause->scope.count)
		return !origin->explains;
	return scopes_meet(&effect->scope, &cause->scope) ||
	       (origin->server_wide && have_one_server(effect->scope.first, cause->scope.first));
}

static void find_cause(struct diagnosis *diagnosis, struct finding *effect)
{
	const struct origin *origin = finding_info(effect->kind)->follows;

	/* A timeout or a flood comes first, whatever else is seen at the time. */
	if ((effect->kind == FINDING_UNANSWERED && effect->reason == CAUSE_RPC_TIMEOUT) ||
	    effect->reason == CAUSE_FLOOD)
		return;
	for (; origin && origin->kind != FINDING_KINDS; origin++) {
		for (unsigned int i = 0; i < diagnosis->count; i++) {
			const struct finding *cause = &diagnosis->findings[i];

			if (!may_follow(diagnosis, effect, cause, origin))
				continue;
			effect->caused_by = cause->id;
			if (origin->explains)
				effect->severity = SEVERITY_INFO;
			if (origin->lends_party)
				effect->party = cause->party;
			if (origin->advice)
				finding_set_advice(effect, origin->advice);
			return;
		}
	}
}

/* A finding's place in the list. All but the last two are those of its group. */
struct finding_rank {
	int standing;			/* 2 for a fault, 1 for the recording, 0 for info */
	bool failed;			/* requests did, or it has not ended: the cost is open */
	s64 lost_ns;
	enum severity severity;
	s64 time_ns;
	unsigned int root;
	unsigned int depth;
	const struct finding *finding;
};

static int by_rank(const void *left, const void *right)
{
	const struct finding_rank *a = left, *b = right;

	return compare(b->standing, a->standing) ?: compare(b->failed, a->failed) ?:
	       compare(b->lost_ns, a->lost_ns) ?: compare(b->severity, a->severity) ?:
	       compare(a->time_ns, b->time_ns) ?: compare(a->root, b->root) ?:
	       compare(a->depth, b->depth) ?: compare(b->finding->lost_ns, a->finding->lost_ns) ?:
	       compare(a->finding->id, b->finding->id);
}

static struct finding_rank *rank_findings(const struct finding *findings, unsigned int count)
{
	struct finding_rank *ranks = xzalloc((count + 1) * sizeof(*ranks));

	for (unsigned int i = 0; i < count; i++) {
		const struct finding *finding = &findings[i];
		struct finding_rank *root;

		ranks[i].finding = finding;
		ranks[i].root = i;
		for (; is_loud(finding) && findings[ranks[i].root].caused_by; ranks[i].depth++)
			ranks[i].root = findings[ranks[i].root].caused_by - 1;
		root = &ranks[ranks[i].root];
		root->standing = is_loud(finding) ? 2 - finding_info(finding->kind)->about_recording : 0;
		root->failed |= finding->failed || finding->recovered == RECOVERY_NO;
		root->lost_ns = max64(root->lost_ns, finding->lost_ns);
		root->severity = finding->severity > root->severity ? finding->severity :
								      root->severity;
		root->time_ns = findings[ranks[i].root].time_ns;
	}
	for (unsigned int i = 0; i < count; i++) {
		struct finding_rank own = ranks[i];

		ranks[i] = ranks[own.root];
		ranks[i].depth = own.depth;
		ranks[i].finding = own.finding;
	}
	qsort(ranks, count, sizeof(*ranks), by_rank);
	return ranks;
}

/* An event that could not be read never reached its protocol. */
static void doubt_absences(struct diagnosis *diagnosis)
{
	struct finding *each, *end = diagnosis->findings + diagnosis->count;
	bool unread = false;

	for (each = diagnosis->findings; each < end; each++)
		unread |= each->reason == CAUSE_UNKNOWN_FORMAT;
	for (each = diagnosis->findings; unread && each < end; each++)
		if (finding_info(each->kind)->from_absence)
			finding_note(each, UNKNOWN,
				     "its end may be among the events that could not be read");
}

void relate_findings(struct diagnosis *diagnosis)
{
	struct finding_rank *ranks;
	struct finding *ordered;
	unsigned int *new_ids;

	if (!diagnosis->count)
		return;
	fold_repeats(diagnosis);
	doubt_absences(diagnosis);
	for (unsigned int i = 0; i < diagnosis->count; i++)
		find_cause(diagnosis, &diagnosis->findings[i]);
	relate_job_findings(diagnosis);

	ranks = rank_findings(diagnosis->findings, diagnosis->count);
	ordered = xreallocarray(NULL, diagnosis->count, sizeof(*ordered));
	new_ids = xzalloc((diagnosis->count + 1) * sizeof(*new_ids));
	for (unsigned int i = 0; i < diagnosis->count; i++)
		new_ids[ranks[i].finding->id] = i + 1;
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		ordered[i] = *ranks[i].finding;
		ordered[i].id = i + 1;
		ordered[i].caused_by = new_ids[ordered[i].caused_by];
	}
	free(new_ids);
	free(ranks);
	free(diagnosis->findings);
	diagnosis->findings = ordered;
}
