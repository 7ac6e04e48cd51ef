/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the numbers that all RDMA protocols share. */
#ifndef RDMATRACE_PROTOCOL_RDMA_H
#define RDMATRACE_PROTOCOL_RDMA_H

#include "input/event.h"
#include "model/cause.h"

#define WC_SUCCESS		0
#define WC_LOCAL_LENGTH		1
#define WC_LOCAL_PROTECTION	4
#define WC_FLUSHED		5
#define WC_REMOTE_ACCESS	10
#define WC_RETRY_EXCEEDED	12
#define WC_RNR_RETRY_EXCEEDED	13

enum cm_event {
	CM_ADDR_RESOLVED,
	CM_ADDR_ERROR,
	CM_ROUTE_RESOLVED,
	CM_ROUTE_ERROR,
	CM_CONNECT_REQUEST,
	CM_CONNECT_RESPONSE,
	CM_CONNECT_ERROR,
	CM_UNREACHABLE,
	CM_REJECTED,
	CM_ESTABLISHED,
	CM_DISCONNECTED,
	CM_DEVICE_REMOVAL,
	CM_MULTICAST_JOIN,
	CM_MULTICAST_ERROR,
	CM_ADDR_CHANGE,
	CM_TIMEWAIT_EXIT,
};

extern const struct symbol wc_statuses[];
extern const struct symbol cm_events[];
extern const struct symbol qp_events[];

/* These never return NULL, and what they return lasts. */
const char *wc_status_name(s64 status);
const char *cm_event_name(s64 event);
const char *qp_event_name(s64 event);
const char *reject_reason_text(s64 reason);
const char *errno_name(s64 error);	/* of either sign */

/* For the SIGNAL_COMPLETION_ERROR of a work request with this status. */
enum cause completion_cause(s64 status);

static inline bool cm_event_ends_attempt(enum cm_event event)
{
	return event == CM_ADDR_ERROR || event == CM_ROUTE_ERROR || event == CM_CONNECT_ERROR ||
	       event == CM_UNREACHABLE || event == CM_REJECTED;
}

/* Whether an asynchronous event leaves its queue pair unusable. */
bool is_fatal_qp_event(s64 event);

#endif
