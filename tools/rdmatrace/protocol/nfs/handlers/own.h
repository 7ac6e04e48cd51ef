/* SPDX-License-Identifier: GPL-2.0 */
/* This project's own events, which name each connection and say why it ended. */
#ifndef RDMATRACE_PROTOCOL_NFS_HANDLERS_OWN_H
#define RDMATRACE_PROTOCOL_NFS_HANDLERS_OWN_H

#include "protocol/nfs/handlers/handlers.h"

/* As in net/sunrpc/xprtrdma/session.h. */
enum close_reason {
	CLOSE_UNKNOWN, CLOSE_SHUTDOWN, CLOSE_IDLE, CLOSE_REQUESTED, CLOSE_RPC_TIMEOUT,
	CLOSE_PEER_CLOSED, CLOSE_COMPLETION_ERROR, CLOSE_FLUSHED, CLOSE_QP_ERROR,
	CLOSE_DEVICE_REMOVED, CLOSE_ADDRESS_CHANGED, CLOSE_POST_FAILED, CLOSE_RETRANSMIT,
	CLOSE_REQUEST_FAILED, CLOSE_BACKCHANNEL_OVERFLOW, CLOSE_INJECTED, CLOSE_REASONS
};

struct further_cause {
	enum cause cause;
	const char *phrase;
};

#define SESSION_FIELDS \
	NUMBER("conn", F_CONNECTION), ADDRESS("local", F_LOCAL), ADDRESS("peer", F_PEER), \
	STRING("device", F_DEVICE), NUMBER("qp_num", F_QP), NUMBER("send_cq_id", F_SEND_CQ), \
	NUMBER("recv_cq_id", F_CQ)
#define OPEN_FIELDS \
	{ SESSION_FIELDS, NUMBER("inline_recv", F_LENGTH), NUMBER("credits", F_CREDITS), \
	  NUMBER("replay", F_REPLAYED) }
#define CLOSE_FIELDS \
	{ SESSION_FIELDS, SYMBOL("reason", F_REASON, close_reasons), \
	  SYMBOL("wc_status", F_STATUS, wc_statuses) }
#define FAILED_FIELDS \
	{ SESSION_FIELDS, SYMBOL("step", F_STEP, connect_steps), NUMBER("error", F_STATUS), \
	  SYMBOL("cm_event", F_EVENT, cm_events), NUMBER("cm_status", F_REJECT) }

extern const struct symbol close_reasons[], connect_steps[];
extern const struct further_cause further_causes[CLOSE_REASONS];

struct endpoints session_endpoints(const struct event *event);
enum close_reason close_reason(const struct event *event);
/* Joins the two, if their addresses show that they are the ends of one connection. */
void join_ends(struct nfs *nfs, struct transport *transport, struct link *link);

#endif
