// SPDX-License-Identifier: GPL-2.0
/*
 * Lines up the clocks of a job's hosts, which start out placed by their wall clocks.
 *
 * No message arrives before it is sent. So the quickest one from host A to host B
 * bounds how far B's clock is ahead of A's. If the receiver was polling, the bound is
 * also close to the truth, and so holds the other way too. The bounds are solved as
 * shortest paths (Bellman-Ford), with the least slack that lets them all hold. Clocks
 * that no message contradicts are left alone, so that a slow link still shows.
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

/* The nth message that is sent with an envelope is the nth that is received. */
struct channel {
	struct entry entry;
	u64 counts[2];			/* sent and received */
};

struct message_sighting {
	struct entry entry;
	struct machine *machine;
	s64 time_ns;
	bool polled;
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

static void add_bound(struct user_state *user, const struct message_sighting *sent,
		      const struct message_sighting *received)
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

void skew_note(struct user_state *user, const struct process *process,
	       const struct envelope *envelope, bool received, bool polled, s64 now_ns)
{
	struct message_sighting own = {
		.machine = process->tracer->origin->machine, .time_ns = now_ns, .polled = polled,
	};
	u64 key = channel_key(envelope), number;
	struct message_sighting *other;
	struct channel *channel;

	if (!process->seen_whole || !envelope->from || !envelope->to)
		return;
	channel = table_get(&user->channels, 0, key) ?:
		  table_new(&user->channels, sizeof(*channel), SIGHTINGS_MAX, 0, key);
	if (!channel)
		return;
	number = ++channel->counts[received];
	if (!is_sampled(number))
		return;
	other = table_get(&user->sightings, key, number);
	if (other) {
		add_bound(user, received ? other : &own, received ? &own : other);
		table_delete(&user->sightings, other);
	} else if (number > channel->counts[!received]) {
		other = table_new_evicting(&user->sightings, sizeof(*other), SIGHTINGS_MAX, key, number);
		own.entry = other->entry;
		*other = own;
	}
}

void skew_take_back(struct user_state *user, const struct envelope *envelope)
{
	u64 key = channel_key(envelope);
	struct channel *channel = table_get(&user->channels, 0, key);

	if (channel && channel->counts[false])
		table_delete(&user->sightings,
			     table_get(&user->sightings, key, channel->counts[false]--));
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

void skew_correct(struct user_state *user)
{
	struct solution solution = {};
	struct host_bound *bound;

	table_for_each(bound, &user->bounds, entry) {
		bound->least_ns = max64(min64(bound->least_ns, INT64_MAX / 16), -INT64_MAX / 16);
		shift_of(&solution, bound->from);
		shift_of(&solution, bound->to);
		solution.doubt_ns = max64(solution.doubt_ns, -2 * bound->least_ns);
	}
	/* Slack as large as the error would mend nothing. */
	for (s64 slack_ns = 0; 4 * slack_ns < solution.doubt_ns; slack_ns += slack_ns / 2 + 500) {
		if (solve(&user->bounds, &solution, slack_ns)) {
			apply(&solution);
			break;
		}
	}
	table_delete_all(&solution.machines);
}

void skew_free(struct user_state *user)
{
	table_delete_all(&user->channels);
	table_delete_all(&user->sightings);
	table_delete_all(&user->bounds);
}
