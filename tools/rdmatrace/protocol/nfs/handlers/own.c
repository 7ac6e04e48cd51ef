// SPDX-License-Identifier: GPL-2.0
/* What this project's own events have in common on the client and the server. */
#include "protocol/nfs/handlers/own.h"

const struct symbol close_reasons[] = {
	{ "UNKNOWN", CLOSE_UNKNOWN }, { "SHUTDOWN", CLOSE_SHUTDOWN }, { "IDLE", CLOSE_IDLE },
	{ "REQUESTED", CLOSE_REQUESTED }, { "RPC_TIMEOUT", CLOSE_RPC_TIMEOUT },
	{ "PEER_CLOSED", CLOSE_PEER_CLOSED }, { "COMPLETION_ERROR", CLOSE_COMPLETION_ERROR },
	{ "FLUSHED", CLOSE_FLUSHED }, { "QP_ERROR", CLOSE_QP_ERROR },
	{ "DEVICE_REMOVED", CLOSE_DEVICE_REMOVED }, { "ADDRESS_CHANGED", CLOSE_ADDRESS_CHANGED },
	{ "POST_FAILED", CLOSE_POST_FAILED }, { "RETRANSMIT", CLOSE_RETRANSMIT },
	{ "REQUEST_FAILED", CLOSE_REQUEST_FAILED },
	{ "BACKCHANNEL_OVERFLOW", CLOSE_BACKCHANNEL_OVERFLOW }, { "INJECTED", CLOSE_INJECTED }, {}
};

const struct symbol connect_steps[] = {
	{ "RESOLVE_ADDRESS", 1 }, { "RESOLVE_ROUTE", 2 }, { "CHECK_DEVICE", 3 }, { "ALLOC_PD", 4 },
	{ "ALLOC_CQ", 5 }, { "CREATE_QP", 6 }, { "POST_RECEIVES", 7 }, { "NEGOTIATE", 8 },
	{ "CONNECT", 9 }, { "ACCEPT", 10 }, { "ALLOC_BUFFERS", 11 }, {}
};

/* The reasons that no stock event shows. */
const struct further_cause further_causes[CLOSE_REASONS] = {
	[CLOSE_RPC_TIMEOUT] = { CAUSE_RPC_TIMEOUT, "an RPC timed out" },
	[CLOSE_QP_ERROR] = { CAUSE_QP_ERROR, "its queue pair reported an error" },
	[CLOSE_ADDRESS_CHANGED] = { CAUSE_ADDRESS_CHANGED, "its address moved to another port" },
	[CLOSE_POST_FAILED] = { CAUSE_POST_FAILED, "a work request was refused" },
	[CLOSE_RETRANSMIT] = { CAUSE_RPC_TIMEOUT, "an RPC had to be sent again" },
	[CLOSE_REQUEST_FAILED] = { CAUSE_REQUEST_FAILED,
				   "it could not transfer a request or reply" },
	[CLOSE_BACKCHANNEL_OVERFLOW] = { CAUSE_BACKCHANNEL_OVERFLOW,
					 "too many callbacks came at once" },
	[CLOSE_INJECTED] = { CAUSE_INJECTED, "a fault was injected" },
};

struct endpoints session_endpoints(const struct event *event)
{
	struct endpoints endpoints = {
		.device = event_string(event, F_DEVICE),
		.qp_number = event_number(event, F_QP) ? (u32)event_number(event, F_QP) : UNKNOWN,
	};

	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	return endpoints;
}

enum close_reason close_reason(const struct event *event)
{
	u64 reason = event_number(event, F_REASON);

	return reason < CLOSE_REASONS ? reason : CLOSE_UNKNOWN;
}

void join_ends(struct nfs *nfs, struct transport *transport, struct link *link)
{
	if (link->endpoints.remote.port && transport->connected &&
	    same_address(&transport->connection->client, &link->endpoints.remote) &&
	    same_address(&transport->connection->server, &link->endpoints.local)) {
		link_join(link, transport);
		if (link->transport == transport)
			link_connection(nfs, link);
	}
}
