/* SPDX-License-Identifier: GPL-2.0 */
/* Whose a request is: its value for each key of --by. Tables and findings share these. */
#ifndef RDMATRACE_ANALYSIS_WHO_H
#define RDMATRACE_ANALYSIS_WHO_H

#include "protocol/session.h"

enum group_by {
	BY_NOTHING,
	BY_OP,
	BY_PEER,
	BY_CONNECTION,
	BY_DEVICE,
	BY_PROCESS,
	BY_PID,
	BY_USER,
	BY_JOB,
	BY_MOUNT,
	BY_EXPORT,
	BY_FILE,
	BY_HOST,
	BY_CLIENT,
	BY_RANK,
	BY_COUNT
};

/*
 * One value of a key. It has no padding, so it can be hashed and compared as
 * bytes, and it lasts as long as the session. All zeroes is "unknown".
 */
struct who {
	const char *name;
	struct connection *connection;
	s64 number;
};

struct who_name {
	char text[640];
};

/* "process", "mount", ...; NULL for BY_NOTHING. */
const char *group_by_name(enum group_by by);

/* Takes a few instructions, so it can be called for every request. */
struct who who_of(const struct request *request, enum group_by by);

/*
 * A connection's addresses can show up after its first requests, and two
 * connections can turn out to be the ends of one. This gives the value as it is
 * known now: pass kept values through it, and merge those that have become equal.
 */
struct who who_resolve(struct who who, enum group_by by);

/* "backup", "4711", "192.0.2.7". Empty if it is unknown. Not yet escaped. */
struct who_name who_name(const struct session *session, struct who who, enum group_by by);

static inline bool who_known(struct who who)
{
	return who.name || who.connection || who.number;
}

static inline bool who_equal(struct who a, struct who b)
{
	return a.name == b.name && a.connection == b.connection && a.number == b.number;
}

#endif
