/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows a job's messages from rank to rank. The verbs and libfabric handlers
 * call these for any process: they do nothing for one that is not a rank.
 */
#ifndef RDMATRACE_PROTOCOL_USER_RANKS_H
#define RDMATRACE_PROTOCOL_USER_RANKS_H

#include "protocol/user/user.h"

/* A message that takes less is never blamed on its link. */
#define SLOW_LINK_MIN_NS	(500 * NSEC_PER_USEC)

#define RANKS_MAX	65536
#define WAITS_KEPT	32

/*
 * A part of a rank's own waiting, and who was behind it. With no @root, it was an
 * unknown peer that was late, or a link that took its ordinary time.
 */
struct past_wait {
	s64 end_ns, ns;
	struct rank_state *root;
	enum holdup_kind kind;
};

struct rank_state {
	struct rank rank;
	const char *launcher;		/* the variable that gave its number */
	struct machine *machine;
	s64 seen_since_ns;		/* messages from before this may have arrived unseen */
	s64 any_receive_posted_ns;	/* the last one that named no peer */

	/* Since rank.active_ns; UNKNOWN if it has not polled. */
	s64 polling_since_ns, polled_ns;
	bool asleep;
	bool counts_polls;		/* a completion of it has followed empty polls */
	struct stretch away;		/* its last silence in which it did not poll */

	struct past_wait waits[WAITS_KEPT];	/* in order of time */
	unsigned int wait_count;
	unsigned int awaited_room;
};

/*
 * What a receive is matched by. The ends are names: numbers that both ranks derive
 * alike from an address. @from is 0 for a receive that takes any peer's message.
 */
struct envelope {
	u64 from, to, tag;
	bool guessed;			/* see job.guesses_right */
};

/* A transfer that has completed. */
struct arrival {
	s64 time_ns;
	s64 started_ns;			/* when this rank posted it */
	s64 bytes;
	u64 empty_polls;
	bool peeked;			/* the message is still to be received */
	/* For a receive, these are set by message_received(). */
	struct rank_state *peer;	/* or NULL */
	s64 sent_ns;			/* or UNKNOWN */
	s64 peer_waited_ns;		/* in all, by then */
};

/* NULL unless the process has a number, and has begun to communicate. */
static inline struct rank_state *numbered(const struct process *process)
{
	return process->rank && known(process->rank->rank.number) ? process->rank : NULL;
}

static inline u64 name_of(u64 high, u64 low)
{
	return hash64(hash64(high) ^ low) ?: 1;
}

/* rank.c */
extern const struct event_family rank_family;

/* Call for each event about a connection. Makes it on first use; NULL past the limit. */
struct rank_state *process_rank(struct user_state *user, struct process *process, s64 now_ns);
void rank_add_name(struct user_state *user, struct rank_state *rank, u64 name);
/* NULL if no rank has that name, or two have. */
struct rank_state *rank_named(const struct user_state *user, u64 name);
/* The name of rank @number of @own's job, for a trace with no addresses; or 0. */
u64 rank_guess_name(struct user_state *user, const struct rank_state *own, s64 number);
/* Makes it if it is new. NULL past the limit, or if @from and @to are not two ranks. */
struct rank_pair *pair_get(struct user_state *user, struct rank_state *from, struct rank_state *to);
void pair_count(struct user_state *user, struct rank_state *from, struct rank_state *to, s64 bytes);
/* "rank 3 to rank 2: ", as far as that is known; for the start of a signal's detail. */
struct rank_name ranks_prefix(const struct connection *connection);
void ranks_free(struct user_state *user);

/* message.c */
void message_posted(struct user_state *user, const struct process *process,
		    const struct envelope *envelope, s64 now_ns);
/* Takes back the last one posted. */
void message_refused(struct user_state *user, const struct process *process,
		     const struct envelope *envelope);
void message_received(struct user_state *user, const struct process *process,
		      const struct envelope *envelope, struct arrival *arrival);
/* Who has posted one that is yet to be received; or NULL. */
struct rank_state *message_on_its_way(const struct user_state *user,
				      const struct envelope *envelope);
void messages_free(struct user_state *user);

/* skew.c: in a preview, messages only serve to line up the hosts' clocks. */
void skew_note(struct user_state *user, const struct process *process,
	       const struct envelope *envelope, bool received, bool polled, s64 now_ns);
void skew_take_back(struct user_state *user, const struct envelope *envelope);
void skew_correct(struct user_state *user);
void skew_free(struct user_state *user);

/* wait.c */
void rank_posted(struct user_state *user, const struct process *process, s64 now_ns);
/* @peer is NULL if any may send. */
void rank_posted_receive(struct user_state *user, const struct process *process,
			 struct rank_state *peer, s64 now_ns);
void rank_polled(const struct process *process, s64 since_ns, s64 now_ns, bool asleep);
void rank_received(struct user_state *user, const struct process *process,
		   const struct arrival *arrival);
/* True if most of its latency was this rank not polling, or the peer not receiving. */
bool rank_sent(struct user_state *user, const struct process *process,
	       const struct arrival *arrival);

/* stall.c */
/* Notes what the process is waiting for, before an error, a close or its end clears that. */
void rank_stalled(struct user_state *user, struct process *process, s64 now_ns, bool giving_up);
void rank_awaits(struct rank_state *rank, struct awaited awaited);
void rank_lost_events(struct rank_state *rank, s64 until_ns);
void rank_resumed(struct rank_state *rank);
void rank_lost_peer(struct user_state *user, struct process *process, struct rank_state *peer,
		    s64 now_ns);

#endif
