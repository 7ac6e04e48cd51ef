// SPDX-License-Identifier: GPL-2.0
/*
 * Finds each outage's cause, and groups outages into incidents: first the losses that
 * follow each other on one connection, then those of several with one time and cause.
 *
 * For example, a server restart that cuts 16 connections is 16 outages, and one incident.
 */
#include <stdlib.h>

#include "analysis/findings/outage_group.h"

#define TOGETHER_NS	(30 * NSEC_PER_SEC)

enum mark_kind leading_mark(const struct outage *outage)
{
	for (unsigned int kind = 0; kind <= MARK_PEER_CLOSED; kind++) {
		const struct mark *mark = &outage->marks[kind];
		const struct mark *other = &outage->marks[MARK_OTHER];
		const struct mark *closed = &outage->marks[MARK_PEER_CLOSED];

		if (!mark->count)
			continue;
		/* Work that is cut off by a close can fail with more than a flush. */
		if (kind == MARK_ERROR && ((closed->count && closed->first_ns < mark->first_ns) ||
					   (other->count && other->first_ns < mark->first_ns &&
					    other->cause != CAUSE_QP_ERROR)))
			continue;
		if (kind == MARK_OTHER && closed->count && closed->first_ns < mark->first_ns)
			continue;
		return kind;
	}
	return MARK_KINDS;
}

enum cause cause_of(const struct outage *outage)
{
	static const enum cause plain[MARK_KINDS + 1] = {
		[MARK_REMOVED] = CAUSE_DEVICE_REMOVED,
		[MARK_ERROR] = CAUSE_COMPLETION_ERROR,
		[MARK_PEER_CLOSED] = CAUSE_PEER_CLOSED,
	};
	enum mark_kind leading = leading_mark(outage);

	if ((leading == MARK_ERROR || leading == MARK_OTHER) && outage->marks[leading].cause)
		return outage->marks[leading].cause;
	return plain[leading] ?: CAUSE_UNKNOWN;
}

bool same_cause(const struct outage *a, const struct outage *b)
{
	return strcmp(cause_name(cause_of(a)), cause_name(cause_of(b))) == 0;
}

bool has_attempts(const struct outage *outage)
{
	return known(outage->connecting_ns) || outage->marks[MARK_REJECTED].count ||
	       outage->marks[MARK_FAILED].count;
}

/* Nothing has been sent on it since it was lost, so nothing has tried to make it again. */
static bool is_idle(const struct incident *incident)
{
	const struct outage *outage = &incident->outage;
	const struct connection *connection = outage->connection;

	if (!connection || !protocol_info(connection->protocol)->connects_on_demand)
		return false;
	/* A server's own trace shows no attempts, so it cannot tell idle from cut off. */
	if (!(connection->sides & SIDE_CLIENT) && cause_of(outage) != CAUSE_PEER_CLOSED)
		return false;
	return !incident->storm && outage->losses && !outage->ended && !outage->impact.requests &&
	       !has_attempts(outage);
}

/* An incident is over once every connection that is wanted is back. */
static void absorb_end(struct incident *into, const struct incident *from, bool same_connection)
{
	bool replace = same_connection || (into->idle && into->idle == into->scope.count);
	const struct outage *other = &from->outage;
	struct outage *outage = &into->outage;

	into->idle += from->idle;
	if (from->idle)
		return;
	outage->ended = other->ended && (replace || outage->ended);
	outage->recovered = other->recovered && (replace || outage->recovered);
	outage->end_ns = outage->ended ? max64(outage->end_ns, other->end_ns) : UNKNOWN;
}

static void absorb(struct incident *into, struct incident *from, bool same_connection)
{
	struct outage *outage = &into->outage;
	const struct outage *other = &from->outage;

	for (unsigned int kind = 0; kind < MARK_KINDS; kind++) {
		struct mark *mark = &outage->marks[kind];

		if (!other->marks[kind].count)
			continue;
		if (!mark->count) {
			*mark = other->marks[kind];
			continue;
		}
		for (unsigned int i = 0; kind >= MARK_REJECTED && i < MARK_OTHERS; i++) {
			const struct mark *more = &other->marks[kind];

			if (mark->others[i].text)
				continue;
			if (more->detail && mark->detail && strcmp(more->detail, mark->detail) != 0)
				mark->others[i] = (struct evidence){ more->first_ns, more->detail };
			break;
		}
		mark->count += other->marks[kind].count;
		mark->last_ns = max64(mark->last_ns, other->marks[kind].last_ns);
	}
	outage->losses += other->losses;
	outage->last_loss_ns = max64(outage->last_loss_ns, other->last_loss_ns);
	absorb_end(into, from, same_connection);
	if (!known(outage->connecting_ns)) {
		outage->connecting_ns = other->connecting_ns;
		outage->connecting_detail = other->connecting_detail;
	}
	if (same_connection)
		into->last = from->last;
	impact_merge(&outage->impact, &other->impact);
	impact_merge(&outage->held, &other->held);
	outage->held_since_ns = min_known(outage->held_since_ns, other->held_since_ns);
	scope_merge(&into->scope, &from->scope);
	from->absorbed = true;
}

void group_storms(struct incidents *incidents)
{
	const struct thresholds *thresholds = &incidents->diagnosis->thresholds;
	s64 gap_ns = thresholds->storm_window_ns / (thresholds->storm_count - 1);

	for (unsigned int i = incidents->count; i-- > 0;) {
		const struct outage *last = incidents->all[i].origin, *first = last;
		s64 losses = (s64)last->losses;

		if (incidents->all[i].absorbed || !losses)
			continue;
		while (first->earlier && first->earlier->losses &&
		       elapsed(first->earlier->last_loss_ns, first->start_ns) <= gap_ns) {
			first = first->earlier;
			losses += (s64)first->losses;
		}
		if (losses < thresholds->storm_count)
			continue;
		for (; last != first; last = last->earlier)
			absorb(&incidents->all[last->earlier->index], &incidents->all[last->index],
			       true);
		incidents->all[first->index].storm = true;
	}
}

static bool are_one(const struct incident *a, const struct incident *b)
{
	const struct outage *first = &a->outage, *second = &b->outage;

	return !a->absorbed && first->connection && second->connection &&
	       first->connection->protocol == second->connection->protocol &&
	       !scope_has(&a->scope, second->connection) && a->storm == b->storm &&
	       !first->losses == !second->losses &&
	       same_cause(first, second) &&
	       overlaps(first->start_ns, first->end_ns, second->start_ns, second->end_ns) &&
	       /* One that never came back does not explain all that follow it. */
	       (a->storm || elapsed(first->last_loss_ns, second->start_ns) <= TOGETHER_NS);
}

/* The server's end of a connection can be lost before it is known whose it is. */
static bool is_other_end(const struct incident *a, const struct incident *b)
{
	return b->outage.connection && b->outage.connection->same_as && !b->outage.impact.requests &&
	       scope_has(&a->scope, b->scope.first) && a->outage.losses &&
	       overlaps(a->outage.start_ns, a->outage.end_ns, b->outage.start_ns, b->outage.end_ns);
}

void group_simultaneous(struct incidents *incidents)
{
	struct incident **open = xreallocarray(NULL, incidents->count, sizeof(void *));
	unsigned int count = 0;

	for (struct incident *each = incidents->all; each < incidents->all + incidents->count;
	     each++) {
		each->idle = is_idle(each);
		for (unsigned int j = count; j-- > 0 && !each->absorbed;) {
			if (is_other_end(open[j], each))
				each->absorbed = true;
			else if (are_one(open[j], each))
				absorb(open[j], each, false);
		}
		if (!each->absorbed)
			open[count++] = each;
	}
	free(open);
}
