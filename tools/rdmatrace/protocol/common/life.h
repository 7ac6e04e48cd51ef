/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The life of a connection, and the signals that report it.
 *
 * A failure shows as many events on both hosts. struct life turns them into one
 * signal for each change of phase:
 *
 *	CONNECTING --life_up--> UP --life_lost--> DOWN --life_connecting--> CONNECTING
 *	CONNECTING --life_attempt_failed--> DOWN	any --life_closed--> CLOSED
 *
 * Only the client knows whether it meant to leave and when it is back. So once
 * a client has reported on a connection, a server may only report its loss.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_LIFE_H
#define RDMATRACE_PROTOCOL_COMMON_LIFE_H

#include "protocol/protocol.h"

enum phase {
	PHASE_UP,
	PHASE_CONNECTING,
	PHASE_DOWN,
	PHASE_CLOSED,
};

struct life {
	enum phase phase;
	s64 phase_ns;		/* UNKNOWN while it is only assumed to be up */
	s64 lost_ns;
	enum side sides;	/* those that have reported on it */
	enum side lost_by;	/* the client, once it has noticed */
	bool lost;		/* and not yet back */
	bool retrying;		/* an attempt has begun whose end may not be logged */
	bool refused;		/* the failure of this attempt has been signalled */
};

#define LIFE_ASSUMED_UP	((struct life){ .phase_ns = UNKNOWN })

/* Which side of which connection is reporting, and when. */
struct signal_origin {
	struct session *session;
	struct connection *connection;	/* may be NULL */
	enum side side;
	s64 time_ns;
	struct life *life;		/* for the life_*() calls, which do nothing without it */
};

static inline const char *side_noun(enum side side)
{
	return side == SIDE_SERVER ? "server" : "client";
}

/* These always signal. */
void signal_plain(const struct signal_origin *at, enum signal_kind kind, const char *detail);
__printf(4, 5) void signal_printf(const struct signal_origin *at, enum signal_kind kind,
				  enum cause cause, const char *format, ...);
void signal_connecting(const struct signal_origin *at, s64 since_ns, const char *detail);
/* "WHAT: ENOMEM", with the cause queue_full or refused. @error has either sign. */
void signal_post_failed(const struct signal_origin *at, const char *what, int error);
/* "the client's device mlx5_0 was removed"; @device may be NULL. */
void signal_device_removed(const struct signal_origin *at, const char *device);

/* Whether trouble that this side reports is new: the connection is up, as far as it knows. */
bool life_seems_up(const struct signal_origin *at);
/* Symptoms, signalled only if life_seems_up(). */
void life_completion_failed(const struct signal_origin *at, s64 status);
void life_cm_event(const struct signal_origin *at, s64 cm_event);

/* Notes that this side reports on it. False for a server's report, if the client does too. */
bool life_decides(const struct signal_origin *at);
void life_connecting(const struct signal_origin *at, s64 since_ns, const char *detail);
void life_up(const struct signal_origin *at);
void life_lost(const struct signal_origin *at, const char *detail);
void life_closed(const struct signal_origin *at);
/* An attempt may have several queues, and has two ends, but is signalled once. */
__printf(3, 4) void life_attempt_failed(const struct signal_origin *at, enum signal_kind kind,
					const char *format, ...);
/* The same for one that the connection manager's @cm_event has ended. */
void life_attempt_ended(const struct signal_origin *at, s64 cm_event, int status);

#endif
