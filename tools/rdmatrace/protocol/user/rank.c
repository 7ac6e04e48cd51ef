// SPDX-License-Identifier: GPL-2.0
/* Which rank a process is, the names that its peers know it by, and how it ended. */
#include <stdio.h>

#include "protocol/user/ranks.h"

/* All to all among 1,448 ranks. */
#define PAIRS_MAX	(1 << 21)
/* The oldest go first: those of queue pairs that are long gone. */
#define NAMES_MAX	(2 * USER_OBJECTS_MAX)

enum { RANK, JOB, LAUNCHER, DURATION, ASLEEP, STATUS, SIGNAL, STOPPED, TRIGGER };

struct known_name {
	struct entry entry;
	struct rank_state *rank;
};

static struct rank_state *new_rank(struct user_state *user, const char *job, s64 number)
{
	struct table *ranks = &user->job.ranks;
	struct rank_state *state = session_table_new(user->session, ranks, sizeof(*state), RANKS_MAX,
						     "ranks", (uintptr_t)job, number);

	if (!state)
		return NULL;
	user->job.numbered += known(number);
	state->rank.index = table_count(ranks) - 1;
	state->rank.number = number;
	state->rank.job = job;
	state->rank.active_ns = UNKNOWN;
	state->rank.stall.since_ns = UNKNOWN;
	state->rank.stall.until_ns = UNKNOWN;
	state->rank.missed_ns = UNKNOWN;
	state->rank.ended_ns = UNKNOWN;
	state->seen_since_ns = UNKNOWN;
	state->any_receive_posted_ns = UNKNOWN;
	state->polling_since_ns = UNKNOWN;
	state->polled_ns = UNKNOWN;
	return state;
}

static struct rank_state *get_rank(struct user_state *user, const char *job, s64 number)
{
	return table_get(&user->job.ranks, (uintptr_t)job, number) ?: new_rank(user, job, number);
}

struct rank_state *process_rank(struct user_state *user, struct process *process, s64 now_ns)
{
	const struct trace_origin *origin = process->tracer->origin;
	struct rank_state *state = process->rank;

	if (state || !origin)
		return state;
	state = known(process->rank_number) ? get_rank(user, process->job, process->rank_number) :
					      new_rank(user, NULL, UNKNOWN);
	process->rank = state;
	/* A rank may have helpers. The first process to communicate stands for it. */
	if (!state || (state->rank.pid && !state->rank.left))
		return state;
	state->rank.pid = process->pid;
	state->rank.process = process->name;
	state->rank.host = origin->machine->name;
	state->rank.among_hosts = process->tracer->among_hosts;
	state->rank.shows_polling = process->launcher;
	state->rank.left = false;
	state->launcher = process->launcher;
	state->machine = origin->machine;
	if (!process->seen_whole)
		state->seen_since_ns = max64(now_ns, process->tracer->gap_end_ns);
	return state;
}

void rank_add_name(struct user_state *user, struct rank_state *rank, u64 name)
{
	struct known_name *entry = table_get(&user->names, 0, name);

	if (!entry) {
		entry = table_new_evicting(&user->names, sizeof(*entry), NAMES_MAX, 0, name);
		entry->rank = rank;
	} else if (entry->rank != rank) {
		entry->rank = entry->rank && entry->rank->rank.left ? rank : NULL;
	}
}

struct rank_state *rank_named(const struct user_state *user, u64 name)
{
	const struct known_name *entry = name ? table_get(&user->names, 0, name) : NULL;

	return entry ? entry->rank : NULL;
}

u64 rank_guess_name(struct user_state *user, const struct rank_state *own, s64 number)
{
	u64 name = name_of((uintptr_t)own->rank.job, number);
	struct rank_state *rank;

	if (number < 0 || number >= RANKS_MAX)
		return 0;
	rank = rank_named(user, name) ? NULL : get_rank(user, own->rank.job, number);
	if (rank)
		rank_add_name(user, rank, name);
	return name;
}

struct rank_pair *pair_get(struct user_state *user, struct rank_state *from, struct rank_state *to)
{
	struct rank_pair *pair;

	if (!from || !to || from == to)
		return NULL;
	pair = job_pair(&user->job, &from->rank, &to->rank);
	if (pair)
		return pair;
	pair = session_table_new(user->session, &user->job.pairs, sizeof(*pair), PAIRS_MAX,
				 "pairs of ranks", from->rank.index, to->rank.index);
	if (pair) {
		pair->from = &from->rank;
		pair->to = &to->rank;
		pair->receive_posted_ns = UNKNOWN;
	}
	return pair;
}

void pair_count(struct user_state *user, struct rank_state *from, struct rank_state *to, s64 bytes)
{
	struct rank_pair *pair = pair_get(user, from, to);

	if (!pair)
		return;
	to->rank.sources += !pair->transfers++;
	pair->bytes += max64(bytes, 0);
}

struct rank_name ranks_prefix(const struct connection *connection)
{
	struct rank_name prefix = {};

	if (!connection || !is_rank(connection->rank))
		return prefix;
	if (connection->peer_rank)
		snprintf(prefix.text, sizeof(prefix.text), "rank %lld to rank %lld: ",
			 connection->rank->number, connection->peer_rank->number);
	else
		snprintf(prefix.text, sizeof(prefix.text), "rank %lld: ", connection->rank->number);
	return prefix;
}

void ranks_free(struct user_state *user)
{
	struct rank *rank;

	table_for_each(rank, &user->job.ranks, entry)
		free(rank->stall.awaited);
	table_delete_all(&user->job.ranks);
	table_delete_all(&user->job.pairs);
	table_delete_all(&user->names);
	messages_free(user);
	skew_free(user);
}

static void rank_told(void *user, const struct event *event)
{
	struct process *process = user_process(user, event);

	if (event_number(event, RANK) < 0)
		return;
	process->rank_number = event_number(event, RANK);
	process->job = event_string(event, JOB);
	process->launcher = event_string(event, LAUNCHER);
}

static void polling(void *user, const struct event *event)
{
	rank_polled(user_process(user, event),
		    event->time - (event_number(event, DURATION) & (BIT(60) - 1)), event->time,
		    event_number(event, ASLEEP));
}

/* A recorder that runs a launcher, as "srun rdmatrace record -- torchrun" does, has no rank. */
static void program_end(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct rank_state *rank = table_get(&user->job.ranks, (uintptr_t)event_string(event, JOB),
					    event_number(event, RANK));
	struct process *process;

	if (rank && rank->launcher != event_string(event, LAUNCHER))
		rank = NULL;
	if (rank ? known(rank->rank.ended_ns) : !event_number(event, STOPPED))
		return;
	table_for_each(process, &user->processes, entry)
		if (rank ? process->rank == rank : !known(user->job.stopped_ns))
			rank_stalled(user, process, event->time, false);
	if (!rank) {
		user->job.stopped_ns = min_known(user->job.stopped_ns, event->time);
		return;
	}
	rank->rank.ended_ns = event->time;
	rank->rank.was_stopped = event_number(event, STOPPED);
	rank->rank.exit_status = event_number(event, STATUS);
	rank->rank.exit_signal = event_number(event, SIGNAL);
}

static void recording_saved(void *state, const struct event *event)
{
	const struct user_state *user = state;

	session_set_fact(user->session, event->host, "trigger", event_string(event, TRIGGER) ?: "?");
}

#define IDENTITY	NUMBER("rank", RANK), STRING("job", JOB), STRING("launcher", LAUNCHER)

const struct event_family rank_family = {
	.specs = (const struct event_spec[]){
		{ "rdmatrace_probe", "rank", rank_told, .fields = { IDENTITY } },
		{ "rdmatrace_probe", "polling", polling,
		  .fields = { NUMBER("duration_ns", DURATION), NUMBER("asleep", ASLEEP) } },
		{ "rdmatrace_recorder", "program_end", program_end,
		  .fields = { IDENTITY, NUMBER("status", STATUS), NUMBER("signal", SIGNAL),
			      NUMBER("stopped", STOPPED) } },
		{ "rdmatrace_recorder", "recording_saved", recording_saved,
		  .fields = { STRING("trigger", TRIGGER) } },
		{}
	},
};
