// SPDX-License-Identifier: GPL-2.0
/*
 * Lines up the clocks of a job's hosts, which start out placed by their wall clocks.
 *
 * No message arrives before it is sent. So the quickest one from host A to host B
 * bounds how far B's clock is ahead of A's. If the receiver was polling, the bound is
 * also close to the truth, and so holds the other way too. The bounds are solved as
 * shortest paths (Bellman-Ford), with the least slack that lets them all hold.
 *
 * One way, a clock that is ahead looks like a slow link. Only a round trip in which every
 * receiver waited tells them apart. So a steady delay is taken for the clocks' unless there
 * is such a trip, and without one it would hold nobody up. If there is, clocks that no
 * message contradicts are left alone, so that the slow link still shows.
 *
 * Example: the quickest message from A to B seems to take -3.000 s, and the quickest
 * from B to A 3.002 s. B's clock is behind by 3.001 s, give or take 1 ms.
 */
#include <stdlib.h>

#include "protocol/clock_fit.h"
#include "protocol/user/ranks.h"

#define SIGHTINGS_MAX	IN_FLIGHT_MAX
/* Of the messages with one envelope, about four are kept for each doubling of their count. */
#define SAMPLED_BITS	3
#define RELAXATIONS_MAX	(1 << 24)

struct sighting_time {
	struct machine *machine;
	s64 time_ns;
	bool polled;
};

/* The nth message that is sent with an envelope is the nth that is received. */
struct channel {
	struct entry entry;
	u64 counts[2];			/* sent and received */
	struct sighting_time latest[2];
	/* A send counts once the next is posted, as it may yet be refused. No machine if none. */
	struct sighting_time unsettled;
};

struct message_sighting {
	struct entry entry;
	struct sighting_time seen;
};

struct host_bound {
	struct entry entry;
	struct machine *from, *to;
	s64 least_ns;			/* that a message seemed to take */
	bool tight;
};

static u64 channel_key(const struct envelope *envelope)
{
	return name_of(envelope->from, name_of(envelope->to, envelope->tag));
}

static bool is_sampled(u64 number)
{
	return !(number >> __builtin_ctzll(number) >> SAMPLED_BITS);
}

static void add_bound(struct user_state *user, const struct sighting_time *sent,
		      const struct sighting_time *received)
{
	uintptr_t from = (uintptr_t)sent->machine, to = (uintptr_t)received->machine;
	struct host_bound *bound = table_get(&user->bounds, from, to);
	s64 took_ns = received->time_ns - sent->time_ns;

	if (from == to || (bound && bound->least_ns <= took_ns)) {
		if (bound)
			bound->tight |= received->polled;
		return;
	}
	bound = bound ?: table_new(&user->bounds, sizeof(*bound), SIGHTINGS_MAX, from, to);
	if (!bound)
		return;
	bound->from = sent->machine;
	bound->to = received->machine;
	bound->least_ns = took_ns;
	bound->tight |= received->polled;
}

static void count_message(struct user_state *user, struct channel *channel, bool received,
			  struct sighting_time own)
{
	u64 key = (uintptr_t)channel, number = ++channel->counts[received];
	struct message_sighting *other;

	channel->latest[received] = own;
	/* A rank that waits takes the newest message, and that needs no sample. */
	if (number == channel->counts[!received])
		add_bound(user, &channel->latest[false], &channel->latest[true]);
	if (!is_sampled(number))
		return;
	other = table_get(&user->sightings, key, number);
	if (other) {
		add_bound(user, received ? &other->seen : &own, received ? &own : &other->seen);
		table_delete(&user->sightings, other);
	} else if (number > channel->counts[!received]) {
		other = table_new_evicting(&user->sightings, sizeof(*other), SIGHTINGS_MAX, key, number);
		other->seen = own;
	}
}

static void settle_send(struct user_state *user, struct channel *channel)
{
	if (channel->unsettled.machine)
		count_message(user, channel, false, channel->unsettled);
}

void skew_note(struct user_state *user, const struct process *process,
	       const struct envelope *envelope, bool received, bool polled, s64 now_ns)
{
	struct sighting_time own = { process->tracer->origin->machine, now_ns, polled };
	u64 key = channel_key(envelope);
	struct channel *channel;

	if (!process->seen_whole || !envelope->from || !envelope->to)
		return;
	channel = table_get(&user->channels, 0, key) ?:
		  table_new(&user->channels, sizeof(*channel), SIGHTINGS_MAX, 0, key);
	if (!channel)
		return;
	if (received) {
		count_message(user, channel, true, own);
	} else {
		settle_send(user, channel);
		channel->unsettled = own;
	}
}

void skew_take_back(struct user_state *user, const struct envelope *envelope)
{
	struct channel *channel = table_get(&user->channels, 0, channel_key(envelope));

	if (!channel)
		return;
	/* Several of one batch can be refused. */
	if (!channel->unsettled.machine && channel->counts[false])
		table_delete(&user->sightings,
			     table_get(&user->sightings, (uintptr_t)channel, channel->counts[false]--));
	channel->unsettled.machine = NULL;
}

struct solution {
	struct table machines;		/* of struct machine_shift */
	s64 doubt_ns;			/* a delay up to this may be all the clocks' doing */
};

struct machine_shift {
	struct entry entry;
	struct machine *machine;
	s64 ahead_ns;
};

static struct machine_shift *shift_of(struct solution *solution, struct machine *machine)
{
	struct machine_shift *shift = table_get(&solution->machines, 0, (uintptr_t)machine) ?:
		table_new(&solution->machines, sizeof(*shift), UINT32_MAX, 0, (uintptr_t)machine);

	shift->machine = machine;
	return shift;
}

static bool lower_to(s64 *value, s64 limit)
{
	if (*value <= limit || limit < -INT64_MAX / 4)
		return *value > limit;
	*value = limit;
	return true;
}

static bool solve(const struct table *bounds, struct solution *solution, s64 slack_ns)
{
	s64 rounds = min64(table_count(&solution->machines), RELAXATIONS_MAX / table_count(bounds));
	const struct host_bound *bound;
	struct machine_shift *shift;
	bool changed = true;

	table_for_each(shift, &solution->machines, entry)
		shift->ahead_ns = 0;
	while (changed && rounds-- >= 0) {
		changed = false;
		table_for_each(bound, bounds, entry) {
			s64 *from = &shift_of(solution, bound->from)->ahead_ns;
			s64 *to = &shift_of(solution, bound->to)->ahead_ns;

			changed |= lower_to(to, *from + bound->least_ns + slack_ns);
			if (bound->tight && bound->least_ns <= solution->doubt_ns)
				changed |= lower_to(from, *to - bound->least_ns + slack_ns);
		}
	}
	return !changed;
}

/* Most hosts are taken to be right. */
static void apply(struct solution *solution)
{
	double *values = xreallocarray(NULL, table_count(&solution->machines), sizeof(*values));
	struct machine_shift *shift;
	size_t count = 0;
	s64 middle_ns;

	table_for_each(shift, &solution->machines, entry)
		values[count++] = (double)shift->ahead_ns;
	middle_ns = (s64)median(values, count);
	table_for_each(shift, &solution->machines, entry)
		shift->machine->ahead_ns += shift->ahead_ns - middle_ns;
	free(values);
}

static bool solve_within(const struct table *bounds, struct solution *solution, s64 most_slack_ns)
{
	if (most_slack_ns <= 0 || !solve(bounds, solution, most_slack_ns))
		return false;
	for (s64 slack_ns = 0; slack_ns < most_slack_ns; slack_ns += slack_ns / 2 + 500)
		if (solve(bounds, solution, slack_ns))
			return true;
	return solve(bounds, solution, most_slack_ns);
}

void skew_correct(struct user_state *user)
{
	s64 steady_ns = 0, backwards_ns = 0;
	struct solution solution = {};
	struct host_bound *bound;
	struct channel *channel;
	bool solved;

	table_for_each(channel, &user->channels, entry)
		settle_send(user, channel);
	table_for_each(bound, &user->bounds, entry) {
		bound->least_ns = max64(min64(bound->least_ns, INT64_MAX / 16), -INT64_MAX / 16);
		shift_of(&solution, bound->from);
		shift_of(&solution, bound->to);
		backwards_ns = max64(backwards_ns, -bound->least_ns);
		if (bound->tight)
			steady_ns = max64(steady_ns, bound->least_ns);
	}
	/* A round trip gets the slack once for each host, and must not hide a slow link in it. */
	solution.doubt_ns = steady_ns;
	solved = steady_ns >= SLOW_LINK_MIN_NS &&
		 solve_within(&user->bounds, &solution,
			      steady_ns / (4 * max64(table_count(&solution.machines), 1)));
	/* Slack as large as the error would mend nothing. */
	solution.doubt_ns = 2 * backwards_ns;
	if (solved || solve_within(&user->bounds, &solution, backwards_ns / 2))
		apply(&solution);
	table_delete_all(&solution.machines);
}

void skew_free(struct user_state *user)
{
	table_delete_all(&user->channels);
	table_delete_all(&user->sightings);
	table_delete_all(&user->bounds);
}
