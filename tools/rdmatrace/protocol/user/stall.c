// SPDX-License-Identifier: GPL-2.0
/*
 * What each rank was waiting for when it last got anything done. A hang ends with the
 * job being killed, and the errors and closes of that empty the queues. So the
 * operations in flight are noted just before the first of those.
 */
#include "protocol/fabric/fabric.h"
#include "protocol/user/ranks.h"
#include "protocol/verbs/verbs.h"

/* The probes report four times a second that a rank is still polling. */
#define STILL_POLLING_NS	(1500 * NSEC_PER_MSEC)
/* Queues are closed all the time, and errors come in bursts. Less than this is not worth a look. */
#define STALL_STEP_NS		(100 * NSEC_PER_MSEC)

void rank_awaits(struct rank_state *rank, struct awaited awaited)
{
	struct stall *stall = &rank->rank.stall;

	stall->awaited = xgrow(stall->awaited, stall->count, &rank->awaited_room, sizeof(awaited));
	stall->awaited[stall->count++] = awaited;
}

static bool may_stall(const struct user_state *user, const struct process *process)
{
	const struct rank_state *rank = numbered(process);

	return rank && process->pid == rank->rank.pid && known(rank->rank.active_ns) &&
	       !known(rank->rank.ended_ns) && !known(user->job.stopped_ns);
}

/* One peer's leaving need not end a wait, so a later note replaces one that it adds to. */
void rank_stalled(struct user_state *user, struct process *process, s64 now_ns, bool giving_up)
{
	struct rank_state *rank = process->rank;
	unsigned int noted;
	struct stall *stall;
	s64 least_ns;

	if (!may_stall(user, process) || !known(now_ns))
		return;
	stall = &rank->rank.stall;
	least_ns = known(stall->until_ns) ? stall->until_ns - stall->since_ns + STALL_STEP_NS :
		   giving_up ? STALL_STEP_NS : 0;
	if (now_ns - rank->rank.active_ns < least_ns)
		return;
	noted = stall->count;
	verbs_note_awaited(user, process);
	fabric_note_awaited(user, process);
	if (noted && (stall->count < 2 * noted || (giving_up && !stall->given_up))) {
		stall->count = noted;
		return;
	}
	stall->count -= noted;
	if (noted)
		memmove(stall->awaited, stall->awaited + noted, stall->count * sizeof(struct awaited));
	stall->since_ns = rank->rank.active_ns;
	stall->until_ns = now_ns;
	stall->polling = rank->asleep || rank->polled_ns >= now_ns - STILL_POLLING_NS;
	stall->given_up = giving_up;
}

/* A gap is no silence. */
void rank_lost_events(struct rank_state *rank, s64 until_ns)
{
	rank->seen_since_ns = max64(rank->seen_since_ns, until_ns);
	if (known(rank->rank.active_ns))
		rank->rank.active_ns = max64(rank->rank.active_ns, until_ns);
	rank->polling_since_ns = UNKNOWN;
}

void rank_resumed(struct rank_state *rank)
{
	rank->rank.stall.since_ns = UNKNOWN;
	rank->rank.stall.until_ns = UNKNOWN;
	rank->rank.stall.polling = false;
	rank->rank.stall.count = 0;
}

void rank_lost_peer(struct user_state *user, struct process *process, struct rank_state *peer,
		    s64 now_ns)
{
	if (!numbered(process))
		return;
	rank_stalled(user, process, now_ns, false);
	if (peer && peer != process->rank && !known(peer->rank.missed_ns)) {
		peer->rank.missed_ns = now_ns;
		peer->rank.missed_by = &process->rank->rank;
	}
}
