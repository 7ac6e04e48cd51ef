/* SPDX-License-Identifier: GPL-2.0 */
/* What the log reader keeps: notes.c collects it, and conclude.c makes signals of it. */
#ifndef RDMATRACE_PROTOCOL_LOG_STATE_H
#define RDMATRACE_PROTOCOL_LOG_STATE_H

#include <stdlib.h>

#include "lib/hash.h"
#include "protocol/log/lines.h"
#include "protocol/protocol.h"
#include "protocol/rdma.h"

#define TROUBLES_MAX	1024
/* Lines and events this close in time are about one failure. */
#define SAME_FAILURE_NS	(5 * NSEC_PER_SEC)
#define SAME_OUTAGE_NS	(60 * NSEC_PER_SEC)

/* A host as a log names it. One file may hold thousands. */
struct log_host {
	UT_hash_handle hh;
	const char *key;		/* its name, or else its source's */
	const char *name;		/* may be NULL */
	unsigned int index;		/* among the session's hosts */
	bool recorded;			/* its lines are markers in a recording */
	unsigned int groups;		/* of the recorder's facts, so far */
	s64 began_ns;			/* the first of those */
	bool down_throughout;		/* some subject of it */
	struct log_message begun;	/* a message whose next line is awaited */
	s64 begun_ns;
	bool continued;
};

/* What lines of a host are about: a connection, a port or an adapter. */
struct log_subject {
	UT_hash_handle hh;
	struct log_subject_key {
		struct log_host *host;
		const char *name;	/* NULL if the lines do not tell one from another */
		u32 protocol;
		u16 side;
		u16 of_adapter;
	} key;
	const char *label, *device;
	struct address local, peer;
	bool proven_rdma, not_rdma;
	bool in_trouble, was_up;
	unsigned int groups_down;	/* the recorder found it so in each, from the first on */
	/* For each meaning, the note that repeats are counted in, from 1. Flushes come last. */
	u32 open_notes[LOG_NOT_RDMA + 2];

	/* For conclude.c. */
	struct connection *connection;
	struct log_peer *accused;
	bool down, troubled;
};

/* A line, and its repeats. */
struct log_note {
	struct log_subject *subject;
	struct log_message message;
	s64 time_ns, last_ns;		/* UNKNOWN in a log with no times */
	u64 count;
	bool earlier;			/* than the recording that holds it */
	bool dropped;
};

/* A time in which the events show a protocol's connections in trouble. */
struct traced_trouble {
	enum protocol_id protocol;
	s64 since_ns, until_ns;
};

struct log_reader {
	struct session *session;
	struct log_host *hosts;
	struct log_subject *subjects;
	struct log_note *notes;
	bool taking_earlier;
	unsigned int note_count;

	struct observer observer;
	bool signalling;		/* what the observer sees is this reader's own */
	struct traced_trouble troubles[TROUBLES_MAX];
	unsigned int trouble_count;
	struct connection *last_lost;
	s64 last_lost_ns, last_cause_ns;
	unsigned int last_error;	/* a note, from 1 */
};

static inline bool is_flush(const struct log_message *message)
{
	return message->format->meaning == LOG_COMPLETION && message->status == WC_FLUSHED;
}

static inline bool is_failed_work(const struct log_message *message)
{
	return message->format->meaning == LOG_COMPLETION && !is_flush(message);
}

/* Without times, only the order of the lines is left to go by. */
static inline bool are_within(s64 a_ns, s64 b_ns, s64 limit_ns)
{
	return known(a_ns) && known(b_ns) ? llabs(a_ns - b_ns) <= limit_ns : a_ns == b_ns;
}

/* For what a recorder found down, as if a line had said so. By enum side, less 1. */
extern const struct log_format found_down_formats[2];

/* conclude.c */
void log_signal_failed_work(struct log_reader *reader, const struct log_note *note,
			    struct connection *connection);
void log_conclude(struct log_reader *reader);

#endif
