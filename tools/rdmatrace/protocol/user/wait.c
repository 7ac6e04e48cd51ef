// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each wait to the rank that is behind it.
 *
 * A rank waits from its last post or completion until its next completion, if it
 * polls meanwhile. How long the receive had been posted does not matter. The wait is
 * cut where the peer posted its side.
 *
 * Before that, the peer was late. The two were in step when this rank last waited for
 * it. So as far as the peer has waited longer than this rank since then, it only passes
 * a delay on, and that goes to whoever was behind its latest waits. The rest is its own.
 * After the cut, the time is the link's, if the message took far longer than its like.
 *
 * Example: in a ring, each step takes 100 ms, and rank 2's 150. Rank 3 waits 50 ms for
 * rank 2, which has not waited: that is rank 2's. Rank 0 then waits 50 ms while rank 3
 * computes. Rank 3 had waited as long, so that is rank 2's too.
 */
#include "protocol/user/ranks.h"

/* Shorter silences are the ordinary time between two calls. */
#define WAIT_MIN_NS		(20 * NSEC_PER_USEC)
/* The probes report polling from 1 ms on. Below twice that, only its count is known. */
#define POLLING_TOLD_NS		(2 * NSEC_PER_MSEC)
/* One empty poll is usual even when the completion is ready: it drives the provider. */
#define EMPTY_POLLS_MIN		2
#define SLOW_LINK_TIMES		20

static struct stretch overlap(struct stretch a, struct stretch b)
{
	return (struct stretch){ max64(a.start_ns, b.start_ns), min64(a.end_ns, b.end_ns) };
}

static void holdup_add(struct holdup *holdup, struct stretch time, bool polled)
{
	struct stretch *latest = &holdup->latest;

	if (polled)
		holdup->longest_polled_ns = max64(holdup->longest_polled_ns, stretch_length(time));
	/* Others have waited through an earlier stretch too, so it has been counted. */
	if (holdup->count && time.end_ns <= latest->start_ns)
		return;
	if (!holdup->count || time.start_ns > latest->end_ns) {
		holdup->before_latest_ns = holdup->count++ ? latest->end_ns : UNKNOWN;
		*latest = (struct stretch){ time.start_ns, time.start_ns };
	}
	holdup->held_ns -= stretch_length(*latest);
	latest->start_ns = max64(min64(latest->start_ns, time.start_ns), holdup->before_latest_ns);
	latest->end_ns = max64(latest->end_ns, time.end_ns);
	holdup->held_ns += stretch_length(*latest);
	if (holdup->count <= HOLDUP_TIMES)
		holdup->first[holdup->count - 1] = *latest;
	if (stretch_length(*latest) >= stretch_length(holdup->longest))
		holdup->longest = *latest;
}

/* The one to forget is the shortest for its age, which explains least of any later wait. */
static void forget_a_wait(struct rank_state *rank, s64 now_ns)
{
	struct past_wait *least = NULL, *end = rank->waits + WAITS_KEPT;
	double least_share = 0;

	for (struct past_wait *each = rank->waits; each < end; each++) {
		double share = (double)each->ns / (double)max64(now_ns - each->end_ns + each->ns, 1);

		if (!least || share < least_share) {
			least = each;
			least_share = share;
		}
	}
	memmove(least, least + 1, (end - least - 1) * sizeof(*least));
	rank->wait_count--;
}

struct wait {
	struct user_state *user;
	struct rank_state *rank;
	struct stretch time;
	bool polled;			/* else it is only inferred */
};

static void charge(const struct wait *wait, struct rank_state *root, enum holdup_kind kind, s64 ns)
{
	struct rank_state *rank = wait->rank;
	struct rank_pair *pair;

	if (ns <= 0)
		return;
	if (!root && kind == HOLDUP_LATE)
		wait->user->job.untraced_ns += ns;
	pair = pair_get(wait->user, root, rank);
	if (root && pair) {
		pair->caused_ns[kind] += ns;
		root->rank.holdups[kind].waited_ns += ns;
	}
	if (rank->wait_count == WAITS_KEPT)
		forget_a_wait(rank, wait->time.end_ns);
	rank->waits[rank->wait_count++] = (struct past_wait){ wait->time.end_ns, ns, root, kind };
}

static void charge_directly(const struct wait *wait, struct rank_state *root, enum holdup_kind kind,
			    struct stretch time)
{
	charge(wait, root, kind, stretch_length(time));
	if (stretch_length(time) > 0)
		holdup_add(&root->rank.holdups[kind], time, wait->polled);
}

/* By @posted_ns, @peer had waited for @peer_waited_ns in all. */
static void charge_peer(const struct wait *wait, struct rank_state *peer, s64 posted_ns,
			s64 peer_waited_ns)
{
	struct stretch late = { wait->time.start_ns, min64(posted_ns, wait->time.end_ns) };
	struct rank_pair *pair = pair_get(wait->user, peer, wait->rank);
	s64 lead_ns = peer_waited_ns - wait->rank->rank.waited_ns, passed_ns;

	if (!pair)
		return;
	passed_ns = max64(min64(lead_ns - pair->lead_ns, stretch_length(late)), 0);
	pair->lead_ns = lead_ns - stretch_length(wait->time);
	late.start_ns += passed_ns;
	for (unsigned int i = peer->wait_count; i-- && passed_ns;) {
		const struct past_wait *part = &peer->waits[i];

		if (part->end_ns > posted_ns)
			continue;
		charge(wait, part->root, part->kind, min64(part->ns, passed_ns));
		passed_ns -= min64(part->ns, passed_ns);
	}
	charge(wait, NULL, HOLDUP_LINK, passed_ns);
	charge_directly(wait, peer, HOLDUP_LATE, late);
}

/* The least time that a message of about this size has taken, with this one. */
static s64 quickest_like(struct user_state *user, const struct arrival *arrival)
{
	s64 *quickest = &user->quickest_ns[63 - __builtin_clzll(max64(arrival->bytes, 1))];
	s64 took_ns = max64(arrival->time_ns - arrival->sent_ns, 1);

	if (!*quickest || took_ns < *quickest)
		*quickest = took_ns;
	return *quickest;
}

static void charge_link(const struct wait *wait, const struct arrival *arrival, s64 quickest_ns)
{
	struct stretch time = { max64(wait->time.start_ns, arrival->sent_ns), wait->time.end_ns };
	bool slow = wait->polled && stretch_length(time) >= SLOW_LINK_MIN_NS &&
		    stretch_length(time) / SLOW_LINK_TIMES >= quickest_ns;

	arrival->peer->rank.sent_slowly += slow;
	wait->rank->rank.received_slowly += slow;
	if (slow)
		charge_directly(wait, arrival->peer, HOLDUP_LINK, time);
	else
		charge(wait, NULL, HOLDUP_LINK, stretch_length(time));
}

/* The part of its silence for which the rank is known to have polled; it may be empty. */
static struct wait begin_wait(struct user_state *user, struct rank_state *rank,
			      const struct arrival *arrival)
{
	struct wait wait = { user, rank, { rank->rank.active_ns, arrival->time_ns }, true };
	bool counted = arrival->empty_polls >= EMPTY_POLLS_MIN;
	bool seen = arrival->time_ns >= rank->seen_since_ns;

	rank->counts_polls |= counted;
	if (!known(wait.time.start_ns))
		wait.time.start_ns = known(rank->polling_since_ns) ? rank->polling_since_ns :
								     arrival->time_ns;
	if (seen && known(rank->polling_since_ns))
		wait.time.start_ns = max64(wait.time.start_ns, rank->polling_since_ns);
	else if (!seen || !counted ||
		 (rank->rank.shows_polling && stretch_length(wait.time) >= POLLING_TOLD_NS))
		wait.time.start_ns = arrival->time_ns;
	return wait;
}

/* Where polls tell nothing, a rank that takes a message the moment it is sent was waiting. */
static void infer_wait(struct wait *wait, s64 posted_ns)
{
	const struct rank_state *rank = wait->rank;
	s64 since_ns = rank->rank.active_ns, now_ns = wait->time.end_ns;

	if (stretch_length(wait->time) > 0 || rank->counts_polls || rank->rank.shows_polling ||
	    now_ns < rank->seen_since_ns || !known(since_ns) || !known(posted_ns) ||
	    now_ns - posted_ns > (now_ns - since_ns) / 10)
		return;
	wait->time.start_ns = since_ns;
	wait->polled = false;
}

static void count_wait(const struct wait *wait, struct rank_state *peer)
{
	struct rank_pair *pair = pair_get(wait->user, peer, wait->rank);

	wait->rank->rank.waited_ns += stretch_length(wait->time);
	wait->user->job.waited_ns += stretch_length(wait->time);
	if (pair)
		pair->waited_ns += stretch_length(wait->time);
}

/* Ends a silence. The rank was away until @looking_ns. */
static void note_activity(struct user_state *user, struct rank_state *rank, s64 looking_ns,
			  s64 now_ns)
{
	s64 *longest = rank->rank.silences_ns, since_ns = rank->rank.active_ns;

	if (known(since_ns) && now_ns >= rank->seen_since_ns) {
		longest[1] = max64(longest[1], min64(longest[0], now_ns - since_ns));
		longest[0] = max64(longest[0], now_ns - since_ns);
		if (looking_ns - since_ns >= POLLING_TOLD_NS / 2)
			rank->away = (struct stretch){ since_ns, looking_ns };
	}
	rank->rank.active_ns = now_ns;
	rank->polling_since_ns = UNKNOWN;
	rank->polled_ns = UNKNOWN;
	rank->asleep = false;
	user->job.first_ns = min_known(user->job.first_ns, now_ns);
	user->job.last_ns = max64(user->job.last_ns, now_ns);
}

void rank_posted(struct user_state *user, const struct process *process, s64 now_ns)
{
	struct rank_state *rank = numbered(process);

	if (!rank)
		return;
	if (known(rank->polling_since_ns))
		rank->rank.polled_in_vain_ns += rank->polled_ns - rank->polling_since_ns;
	note_activity(user, rank, min_known(rank->polling_since_ns, now_ns), now_ns);
}

void rank_posted_receive(struct user_state *user, const struct process *process,
			 struct rank_state *peer, s64 now_ns)
{
	struct rank_pair *pair = pair_get(user, peer, process->rank);

	if (pair)
		pair->receive_posted_ns = now_ns;
	else if (!peer)
		process->rank->any_receive_posted_ns = now_ns;
}

void rank_polled(const struct process *process, s64 since_ns, s64 now_ns, bool asleep)
{
	struct rank_state *rank = numbered(process);

	if (!rank)
		return;
	since_ns = max64(since_ns, rank->rank.active_ns);
	/* A new run of polls starts the wait anew, unless the rank slept in between. */
	if (!known(rank->polling_since_ns) || (!rank->asleep && since_ns > rank->polled_ns))
		rank->polling_since_ns = since_ns;
	rank->polled_ns = now_ns;
	rank->asleep |= asleep;
}

void rank_received(struct user_state *user, const struct process *process,
		   const struct arrival *arrival)
{
	struct rank_state *rank = process->rank, *peer = arrival->peer;
	s64 quickest_ns = known(arrival->sent_ns) ? quickest_like(user, arrival) : 0;
	struct wait wait = begin_wait(user, rank, arrival);

	infer_wait(&wait, arrival->sent_ns);
	if (peer)
		peer->rank.sent++;
	if (stretch_length(wait.time) >= WAIT_MIN_NS) {
		if (!peer || !peer->rank.pid || peer == rank) {
			charge(&wait, NULL, HOLDUP_LATE, stretch_length(wait.time));
		} else if (!known(arrival->sent_ns)) {
			charge_peer(&wait, peer, arrival->time_ns, peer->rank.waited_ns);
		} else {
			charge_peer(&wait, peer, arrival->sent_ns, arrival->peer_waited_ns);
			charge_link(&wait, arrival, quickest_ns);
		}
		count_wait(&wait, peer);
	}
	note_activity(user, rank, wait.time.start_ns, arrival->time_ns);
	rank_resumed(rank);
}

/* A long message moves only once its receive is posted. UNKNOWN if it did not wait for that. */
static s64 receive_awaited(const struct user_state *user, const struct rank_state *rank,
			   const struct rank_state *peer, struct stretch time)
{
	const struct rank_pair *pair = peer ? job_pair(&user->job, &rank->rank, &peer->rank) : NULL;
	s64 posted_ns = peer ? max64(pair ? pair->receive_posted_ns : UNKNOWN,
				     peer->any_receive_posted_ns) : UNKNOWN;

	return posted_ns > time.start_ns + stretch_length(time) / 2 ? posted_ns : UNKNOWN;
}

bool rank_sent(struct user_state *user, const struct process *process,
	       const struct arrival *arrival)
{
	struct stretch life = { arrival->started_ns, arrival->time_ns };
	struct rank_state *rank = process->rank;
	struct wait wait = begin_wait(user, rank, arrival);

	if (stretch_length(wait.time) >= WAIT_MIN_NS) {
		s64 posted_ns = receive_awaited(user, rank, arrival->peer, wait.time);

		if (known(posted_ns))
			charge_peer(&wait, arrival->peer, posted_ns, arrival->peer->rank.waited_ns);
		charge(&wait, NULL, HOLDUP_LINK,
		       wait.time.end_ns - max64(wait.time.start_ns, posted_ns));
		count_wait(&wait, arrival->peer);
	}
	/* A count of 0 from a rank that never shows another is no sign that it was away. */
	note_activity(user, rank, rank->counts_polls || rank->rank.shows_polling ?
				  wait.time.start_ns : rank->rank.active_ns, arrival->time_ns);
	rank_resumed(rank);
	return known(life.start_ns) &&
	       (known(receive_awaited(user, rank, arrival->peer, life)) ||
		stretch_length(overlap(life, rank->away)) > stretch_length(life) / 2);
}
