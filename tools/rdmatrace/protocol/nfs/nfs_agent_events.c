// SPDX-License-Identifier: GPL-2.0
/*
 * What the agent's events mean for a connection. Each names its transport exactly, so
 * nothing needs guessing, as it does in a trace.
 *
 * A client's connection is lost when the kernel forces it down. The cause is what came
 * just before: a failed completion, the peer's disconnect or a timeout. With none of those,
 * someone asked for it. A server cannot tell an unmount from a client that gave up, so it
 * calls a connection lost only on an error, or when a call was left without its reply.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/nfs/nfs_agent.h"
#include "protocol/rdma.h"

/* The agent does not give HZ, so allow for the longest jiffy. */
#define JIFFY_MAX_NS	(10 * NSEC_PER_MSEC)

/* Whether it is up, or is still going down: errors can come after the first flush. */
static bool may_show_cause(const struct agent_link *link)
{
	return link->life.phase == PHASE_UP ||
	       (link->life.phase == PHASE_DOWN && link->life.lost && !link->life.refused);
}

static void signal_completion(const struct signal_origin *at, const struct agent_record *record)
{
	char *vendor = record->tag ? xasprintf(" (vendor error 0x%x)", record->tag) : NULL;

	if (record->status == WC_FLUSHED)
		signal_plain(at, SIGNAL_FLUSH, "");
	else
		signal_printf(at, SIGNAL_COMPLETION_ERROR, completion_cause(record->status),
			      "%s on a %s %s%s", wc_status_name(record->status), side_noun(at->side),
			      agent_record_name(record), vendor ?: "");
	free(vendor);
}

static void client_gets_cm_event(struct agent_link *link, const struct signal_origin *at,
				 const struct agent_record *record)
{
	enum cm_event event = record->tag;

	if (link->life.phase == PHASE_CONNECTING &&
	    (event == CM_REJECTED || event == CM_UNREACHABLE || event == CM_CONNECT_ERROR ||
	     event == CM_ADDR_ERROR || event == CM_ROUTE_ERROR)) {
		life_attempt_ended(at, event, record->status);
		return;
	}
	if (!may_show_cause(link))
		return;
	if (event == CM_DEVICE_REMOVAL)
		signal_device_removed(at, link->connection->client_device);
	else if (event == CM_ADDR_CHANGE)
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_ADDRESS_CHANGED,
			      "the client's address moved to another device");
	else if (event == CM_DISCONNECTED && !link->notes.leaving)
		signal_plain(at, SIGNAL_PEER_CLOSED, "the client was disconnected by the server");
	else
		return;
	life_lost(at, "");
}

static void client_connect_ends(struct agent *agent, struct agent_link *link,
				const struct signal_origin *at, int status)
{
	if (!status)
		agent_link_up(agent, link, at);
	else if (status == -ECONNREFUSED)
		life_attempt_failed(at, SIGNAL_CONNECT_REJECTED, "the reason was not recorded");
	else
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED, "%s", errno_name(status));
}

static void client_event(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = agent_find_link(agent, record);
	struct signal_origin at;

	/* Its last events come after it is destroyed. Another at its address connects first. */
	if (link && link->freed_ns && record->op != NFS_CONNECTING)
		return;
	link = agent_get_link(agent, record);
	if (!link)
		return;
	at = agent_origin(agent, link, record);
	agent_count_mrs(agent, link, record->bytes);
	switch (record->op) {
	case NFS_CONNECTING:
		if (link->life.phase == PHASE_CONNECTING)
			life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
					    "it ended before the peer was reached");
		life_connecting(&at, at.time_ns + (u16)record->ns[0] * JIFFY_MAX_NS, "");
		break;
	case NFS_CONNECT_STATUS:
		if (link->life.phase == PHASE_CONNECTING)
			client_connect_ends(agent, link, &at, record->status);
		break;
	case NFS_CONNECT_ENDED:
		client_connect_ends(agent, link, &at, record->status);
		break;
	case NFS_CM_EVENT:
		client_gets_cm_event(link, &at, record);
		break;
	case NFS_COMPLETION:
		if (may_show_cause(link)) {
			signal_completion(&at, record);
			life_lost(&at, "");
		}
		break;
	case NFS_TIMED_OUT:
		/* RPC over RDMA may not send a call twice on one connection. */
		if (link->life.phase == PHASE_UP) {
			signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_RPC_TIMEOUT,
				      "the client disconnected because xid 0x%08x timed out",
				      record->tag);
			link->notes.explained = true;
		}
		break;
	case NFS_FORCED:
		if (link->life.phase == PHASE_UP && !link->notes.explained)
			signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_LOCAL_REQUEST,
				      "%s (pid %u) on the client asked to disconnect",
				      agent_record_name(record) ?: "a process", record->pid);
		life_lost(&at, "");
		break;
	case NFS_DISCONNECTING:
		link->notes.leaving = true;
		if (record->status)
			life_lost(&at, "");
		else if (link->life.phase == PHASE_UP)
			life_closed(&at);
		break;
	case NFS_DESTROYED:
		life_closed(&at);
		agent_free_link(agent, link, at.time_ns, false);
		break;
	}
}

void nfs_agent_call_cut_off(struct agent *agent, struct agent_link *link,
			    const struct agent_record *record)
{
	struct signal_origin at = agent_origin(agent, link, record);
	enum connection_state state = link->connection->state;

	if (link->life.lost)
		return;
	/* It seemed to close in good order, and its client may be back already. */
	at.time_ns = link->freed_ns ?: at.time_ns;
	link->life.phase = PHASE_UP;
	if (link->notes.peer_left)
		signal_plain(&at, SIGNAL_PEER_CLOSED, "the client disconnected");
	life_lost(&at, "");
	if (!link->continued_ns || state == CONNECTION_LOST)
		return;
	at.time_ns = link->continued_ns;
	signal_plain(&at, SIGNAL_CONNECTED, NULL);
	if (state == CONNECTION_CLOSED)
		signal_plain(&at, SIGNAL_CLOSED, NULL);
}

/* Returns whether that was the end of the connection. */
static bool server_shows_cause(struct agent_link *link, const struct signal_origin *at,
			       const struct agent_record *record)
{
	const char *process = agent_record_name(record);

	switch (record->op) {
	case NFS_COMPLETION:
		if (record->status == WC_FLUSHED && link->notes.peer_left)
			return false;
		signal_completion(at, record);
		return true;
	case NFS_QP_EVENT:
		if (!is_fatal_qp_event(record->tag))
			return false;
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
			      "the server's queue pair reported %s", qp_event_name(record->tag));
		return true;
	case NFS_CM_EVENT:
		link->notes.peer_left |= record->tag == CM_DISCONNECTED;
		if (record->tag == CM_DEVICE_REMOVAL)
			signal_device_removed(at, link->connection->server_device);
		return record->tag == CM_DEVICE_REMOVAL;
	case NFS_DETACHED:
		/* An nfsd thread closes what others have asked it to; anyone else is asking. */
		if (process && strcmp(process, "nfsd") != 0 && !link->notes.peer_left)
			signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_PEER_CLOSED,
				      "%s (pid %u) on the server closed the connection", process,
				      record->pid);
		return false;
	default:
		return false;
	}
}

static void server_event(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = agent_find_link(agent, record);
	bool is_local = record->flags & AGENT_LOCAL, ends;
	struct signal_origin at;

	if (record->op == NFS_ACCEPTED && !is_local) {
		if (link && !link->freed_ns)
			agent_free_link(agent, link, (s64)record->time_ns - 1, false);
		link = agent_get_link(agent, record);
		at = agent_origin(agent, link, record);
		link->life.phase = PHASE_CONNECTING;
		agent_link_up(agent, link, &at);
		return;
	}
	if (link && record->op == NFS_CUT_OFF && !is_local)
		nfs_agent_call_cut_off(agent, link, record);
	if (!link || link->freed_ns)
		return;
	at = agent_origin(agent, link, record);
	ends = may_show_cause(link) && server_shows_cause(link, &at, record);
	/* A client on this host knows better whether it meant to leave. */
	if (is_local)
		return;
	if (ends)
		life_lost(&at, "");
	if (record->op != NFS_DETACHED)
		return;
	if (!link->life.lost)
		life_closed(&at);
	agent_free_link(agent, link, at.time_ns, true);
}

static void signal_fault(struct agent *agent, const struct agent_record *record)
{
	struct signal_origin at = agent_origin(agent, agent_find_link(agent, record), record);
	const char *name = agent_record_name(record), *side = side_noun(at.side);

	switch (record->op) {
	case NFS_ACCEPT_FAILED:
		signal_printf(&at, SIGNAL_CONNECT_FAILED, CAUSE_NONE,
			      "the server could not accept a client (%s: %s)", name,
			      errno_name(record->status));
		break;
	case NFS_POST_FAILED:
		if (record->status)
			signal_post_failed(&at, name, record->status);
		else
			signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_REFUSED, "%s", name);
		break;
	case NFS_NO_MEMORY:
		signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_REFUSED,
			      "%s: the server could not allocate or map memory for a transfer", name);
		break;
	case NFS_MARSHAL_FAILED:
		signal_printf(&at, SIGNAL_PROTOCOL_ERROR, CAUSE_MARSHAL_FAILED,
			      "the client could not encode xid 0x%08x: %s", record->tag,
			      errno_name(record->status));
		break;
	case NFS_BAD_CHUNK:
		signal_printf(&at, SIGNAL_PROTOCOL_ERROR, CAUSE_BAD_CHUNK,
			      "the server could not use a call's chunks (%s on the %s)", name, side);
		break;
	default:
		signal_printf(&at, SIGNAL_PROTOCOL_ERROR,
			      record->op == NFS_BAD_VERSION ? CAUSE_BAD_VERSION : CAUSE_BAD_HEADER,
			      "a message's header was refused (%s on the %s)", name, side);
	}
}

void nfs_agent_event(struct agent *agent, const struct agent_record *record)
{
	if (record->op >= NFS_FIRST_FAULT)
		signal_fault(agent, record);
	else if (record->flags & AGENT_SERVER)
		server_event(agent, record);
	else
		client_event(agent, record);
}
