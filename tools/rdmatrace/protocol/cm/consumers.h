/* SPDX-License-Identifier: GPL-2.0 */
/* What probes on the RDMA core show of every kernel consumer. */
#ifndef RDMATRACE_PROTOCOL_CM_CONSUMERS_H
#define RDMATRACE_PROTOCOL_CM_CONSUMERS_H

#include "model/recording.h"
#include "protocol/protocol.h"

/* A failed completion, or a fatal event, of a queue pair. */
struct qp_trouble {
	const struct event *event;
	const char *module, *device;
	u32 qp_number;
	struct address local, remote;	/* unknown if the connection manager has not told */
	bool is_completion;
	s64 status;			/* of the completion, or else the event's type */
	u32 send_cq;			/* known for an event only */
};

extern const struct protocol consumer_tracker;
extern const struct protocol_recording core_recording;

#endif
