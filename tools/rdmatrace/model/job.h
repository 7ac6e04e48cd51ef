/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ranks of a parallel job, and how they waited for each other. A session has one
 * struct job, even if it holds several. All of it lasts as long as the connections do.
 */
#ifndef RDMATRACE_MODEL_JOB_H
#define RDMATRACE_MODEL_JOB_H

#include "lib/table.h"

#define HOLDUP_TIMES	32

enum holdup_kind {
	HOLDUP_LATE,		/* it had not posted yet, and waited for no rank itself */
	HOLDUP_LINK,		/* it had posted, and the message was slow to arrive */
	HOLDUP_KINDS
};

struct stretch {
	s64 start_ns, end_ns;
};

/* The waits that lead back to one rank, directly or through others. */
struct holdup {
	s64 waited_ns;		/* summed over the ranks that waited */
	s64 held_ns;		/* the time in which any waited for it directly */
	u64 count;		/* of separate stretches */
	struct stretch first[HOLDUP_TIMES], latest, longest;
	s64 before_latest_ns;	/* when the stretch before it ended */
	s64 longest_polled_ns;	/* of a rank that was seen to poll */
};

enum await_kind {
	AWAIT_MESSAGE,		/* a receive that names its peer */
	AWAIT_DELIVERY,		/* a send, read or write */
	AWAIT_ANYTHING,		/* receives that may only be a stock of buffers */
};

/* An operation in flight. */
struct awaited {
	const struct rank *peer;	/* or NULL */
	const char *op;
	enum await_kind kind;
	bool peer_is_done;		/* it has sent this message, or received it */
};

/* A rank's last silence: no transfer of it has succeeded since. */
struct stall {
	s64 since_ns, until_ns;		/* UNKNOWN if there is none */
	bool polling;			/* to the end, or asleep on its CQ */
	bool given_up;			/* it closed its queues or exited */
	struct awaited *awaited;
	unsigned int count;
};

/* A process that has connections. Only those with a number take part in the waits. */
struct rank {
	struct entry entry;
	unsigned int index;		/* from 0, in order of appearance */
	s64 number;
	const char *job;
	const char *host;		/* as its trace names it */
	bool among_hosts;		/* its trace has others too */
	const char *process;
	s32 pid;			/* 0 if only its peers were recorded */
	bool shows_polling;		/* its probes say when it polls in vain */

	s64 active_ns;			/* its last post or completion */
	s64 silences_ns[2];		/* the longest two between those */
	s64 waited_ns;
	s64 polled_in_vain_ns;		/* and then posted something */
	u64 sent, sent_slowly, received_slowly;
	unsigned int sources;		/* ranks that have sent it anything */
	struct holdup holdups[HOLDUP_KINDS];
	struct stall stall;

	bool left;			/* in order: it closed its endpoint, or exited */
	s64 missed_ns;			/* when a peer first lost its connection to it */
	const struct rank *missed_by;
	/* From its recorder. */
	s64 ended_ns;
	bool was_stopped;		/* the recorder was told to end, as a launcher does */
	int exit_status, exit_signal;
};

struct rank_pair {
	struct entry entry;
	const struct rank *from, *to;
	u64 transfers, bytes;
	s64 waited_ns;			/* by @to, for @from itself */
	s64 caused_ns[HOLDUP_KINDS];	/* the waits of @to that lead back to @from */
	s64 lead_ns;			/* how much longer @from had waited, when last in step */
	s64 receive_posted_ns;		/* when @to last asked for a message of @from */
};

struct job {
	struct table ranks, pairs;
	unsigned int numbered;
	s64 first_ns, last_ns;		/* of the transfers */
	s64 stopped_ns;			/* by a recorder that ran the launcher itself */
	s64 waited_ns, untraced_ns;	/* all waiting, and that for a peer that is not known */
	/* With no addresses recorded, libfabric's peer N is taken for rank N. */
	u64 guesses_right, guesses_wrong;
};

struct rank_name {
	char text[400];
};

/* "rank 2 (node1, pid 783)" */
struct rank_name rank_name(const struct rank *rank);

static inline bool is_rank(const struct rank *rank)
{
	return rank && known(rank->number);
}

/* Whether the messages that were received bear the peers out. */
static inline bool job_peers_are_known(const struct job *job)
{
	return job->guesses_right >= 4 * job->guesses_wrong;
}

static inline s64 stretch_length(struct stretch stretch)
{
	return stretch.end_ns - stretch.start_ns;
}

/* Those that have a number, in its order. The caller frees the array of job.numbered. */
const struct rank **job_ranks(const struct job *job);
/* NULL if nothing has passed between them. */
struct rank_pair *job_pair(const struct job *job, const struct rank *from, const struct rank *to);

#endif
