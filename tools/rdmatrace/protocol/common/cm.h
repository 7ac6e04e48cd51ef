/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The connection manager's events, decoded once for every protocol that sets
 * protocol.cm. They are the same for all users of RDMA, in the kernel or not,
 * so a protocol must tell by ports and threads which are its own.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_CM_H
#define RDMATRACE_PROTOCOL_COMMON_CM_H

#include "protocol/protocol.h"
#include "protocol/rdma.h"

enum cm_step {
	CM_STEP_ATTACH,		/* to a device; @remote may be unknown */
	CM_STEP_CREATE_QP,	/* only kernel drivers have the manager do this */
	CM_STEP_EVENT,		/* the user's handler is about to get @kind, in this thread */
	CM_STEP_EVENT_DONE,
	CM_STEP_DISCONNECT,	/* this end asks for it, or answers the peer */
	CM_STEP_DESTROY,
	CM_STEP_REMOVE_DEVICE,	/* after its users have let go of it; only @device is set */
};

struct cm_message {
	const struct event *event;
	enum cm_step step;
	u32 id;				/* cm.id: unique on its device; 0 until after the attach */
	struct address local, remote;
	enum cm_event kind;
	int status;			/* a negative errno, or InfiniBand's reason for a reject */

	/* What earlier events said of this id. */
	const char *device;
	s64 qp_number;
	enum side side;			/* 0 if it connected before the trace */
	bool disconnected;		/* this end had called rdma_disconnect() */
};

extern const struct protocol cm_tracker;
extern const struct event_family cm_family;

/* The protocol that IANA has given @port to; PROTOCOL_COUNT if none. */
enum protocol_id protocol_of_port(unsigned int port);

#endif
