// SPDX-License-Identifier: GPL-2.0
/*
 * Paths on a stock kernel. The client's three events say that a path failed or
 * closed, but not why nor when it came back; the connection manager's add that.
 * The server has none of its own.
 */
#include "lib/units.h"
#include "protocol/cm/consumers.h"
#include "protocol/rnbd/handlers/handlers.h"

#define RTRS_PORT	1234

static bool is_rtrs_port(const struct rnbd_host *host, unsigned int port)
{
	return port == RTRS_PORT || (port && port == host->rtrs_port);
}

/*
 * The path that a connection manager's event is about, unless our events cover
 * it. Programs use RTRS's port too, so only an event that they cannot cause may
 * create a path, unless the host is known to run that side of RNBD.
 */
static struct signal_origin cm_origin(struct rnbd *rnbd, const struct cm_message *cm)
{
	const struct rnbd_host *host = &rnbd->hosts[cm->event->host];
	bool on_client = is_rtrs_port(host, cm->remote.port);
	const struct address *client = on_client ? &cm->local : &cm->remote;
	const struct address *server = on_client ? &cm->remote : &cm->local;
	enum side side = on_client ? SIDE_CLIENT : SIDE_SERVER;
	struct ends ends = { client->host, server->host };
	bool ending = cm->step == CM_STEP_DISCONNECT || cm->kind == CM_DISCONNECTED ||
		      cm->kind == CM_DEVICE_REMOVAL;
	bool create = cm->step == CM_STEP_CREATE_QP ||
		      (on_client ? host->client_disks || rnbd_stated_major(rnbd, cm->event->host) :
				   !!host->server_sess);
	struct path *path = NULL;

	if (is_rtrs_port(host, server->port) &&
	    !(on_client ? host->our_client_paths : host->our_server_paths) &&
	    (create || rnbd_path_find(rnbd, ends)))
		path = rnbd_path_by_ends(rnbd, cm->event->host, ends, side);
	if (path) {
		path_connection(path)->client.port = client->port;
		path_connection(path)->server.port = server->port;
		/* A path that was up before the trace began, on a server with one session. */
		if (!on_client && !path->sess && !host->several_sessions &&
		    !known(path->life.phase_ns) && ending)
			rnbd_path_set_sess(path, host->server_sess);
	}
	return rnbd_origin(rnbd, path, side);
}

static void client_lost(struct rnbd *rnbd, const struct signal_origin *at,
			const struct event *event)
{
	rnbd_path_lost(at);
	rnbd->hosts[event->host].lost_path = path_of(at);
}

static void cm_failure(struct rnbd *rnbd, const struct signal_origin *at,
		       const struct cm_message *cm)
{
	if (at->life->phase == PHASE_CONNECTING) {
		if (at->side == SIDE_CLIENT || !(at->life->sides & SIDE_CLIENT))
			life_attempt_ended(at, cm->kind, cm->status);
	} else if (at->side == SIDE_SERVER && cm->kind == CM_DISCONNECTED) {
		rnbd_path_client_left(rnbd, at);
	} else {
		life_cm_event(at, cm->kind);
		if (at->side == SIDE_CLIENT)
			client_lost(rnbd, at, cm->event);
		else
			rnbd_path_lost(at);
	}
}

static void cm_event_handler(struct rnbd *rnbd, const struct signal_origin *at,
			     const struct cm_message *cm)
{
	switch (cm->kind) {
	case CM_ESTABLISHED:
		if (at->life->phase == PHASE_CONNECTING)
			life_up(at);
		if (at->side == SIDE_SERVER && known(at->life->phase_ns))
			rnbd->hosts[cm->event->host].accepted_path = path_of(at);
		break;
	case CM_ADDR_ERROR:
	case CM_ROUTE_ERROR:
		/* No queue pair was made, so this is the first sign of the attempt. */
		if (at->life->phase != PHASE_UP || !known(at->life->phase_ns)) {
			rnbd_path_connecting(at, UNKNOWN);
			life_attempt_ended(at, cm->kind, cm->status);
		}
		break;
	case CM_CONNECT_ERROR:
	case CM_UNREACHABLE:
	case CM_REJECTED:
	case CM_DISCONNECTED:
	case CM_DEVICE_REMOVAL:
	case CM_ADDR_CHANGE:
		cm_failure(rnbd, at, cm);
		break;
	default:
		break;
	}
}

/* An unmap waits for its disk's I/O before it disconnects. */
static bool has_stalled_io(struct rnbd *rnbd, const struct event *event)
{
	const struct io *io;

	pending_for_each(io, &rnbd->ios, half.pending)
		if (io->half.host == event->host && io->half.disk && known(io->sent_ns) &&
		    !(io->half.flags & REQUEST_NEAR_LOSS) &&
		    rnbd_is_client(rnbd, event->host, io->half.disk->dev))
			return rnbd->hosts[event->host].client_disks == 1 &&
			       event->time - io->sent_ns >= STALL_NS;
	return false;
}

/* Whoever disconnects first does not say why. */
static void cm_disconnect(struct rnbd *rnbd, const struct signal_origin *at,
			  const struct event *event)
{
	bool in_use = rnbd_path_in_use(rnbd, path_of(at));

	if (at->life->phase == PHASE_CONNECTING && at->side == SIDE_CLIENT)
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED, "the client gave up after %s",
				    format_duration(event->time - at->life->phase_ns).text);
	if (at->life->phase != PHASE_UP)
		return;
	if (at->side == SIDE_CLIENT && (in_use || has_stalled_io(rnbd, event)))
		client_lost(rnbd, at, event);
	else if (!in_use)
		life_closed(at);
	else if (!(at->life->sides & SIDE_CLIENT))
		rnbd_path_lost(at);
}

/* The thread that connects binds a path's further connections to the port of its first. */
static void cm_bind(struct rnbd *rnbd, const struct cm_message *cm)
{
	struct rnbd_host *host = &rnbd->hosts[cm->event->host];
	struct entry *entry = rnbd->paths.oldest;

	if (!cm->local.port || host->our_client_paths)
		return;
	/* Newest first, since the path has just begun to connect. */
	for (int left = min64(table_count(&rnbd->paths), SEARCH_MAX); left; left--) {
		struct connection *connection;

		entry = entry->older;
		connection = path_connection(container_of(entry, struct path, entry));
		if (connection->client.host != cm->local.host ||
		    connection->client.port != cm->local.port)
			continue;
		connection->client_device = cm->device;
		host->mapper_pid = cm->event->pid;
		host->mapper_ns = cm->event->time;
		return;
	}
}

void rnbd_on_cm(void *state, const struct cm_message *cm)
{
	struct rnbd_thread *thread = rnbd_thread(state, cm->event);
	struct signal_origin at = {};

	if (cm->step == CM_STEP_EVENT)
		thread->cm = *cm;
	if (cm->step == CM_STEP_EVENT_DONE)
		thread->cm.remote.host = NULL;
	else if (cm->step == CM_STEP_DESTROY)
		thread->destroyed = (struct ends){ cm->local.host, cm->remote.host };
	else if (cm->remote.host)
		at = cm_origin(state, cm);
	else if (cm->step == CM_STEP_ATTACH)
		cm_bind(state, cm);
	if (!at.life)
		return;

	if (cm->step == CM_STEP_EVENT)
		cm_event_handler(state, &at, cm);
	else if (cm->step == CM_STEP_DISCONNECT)
		cm_disconnect(state, &at, cm->event);
	else if (cm->step == CM_STEP_ATTACH && at.side == SIDE_SERVER)
		at.connection->server_device = cm->device;
	/* A path has several connections, and is called up from the first. */
	else if (cm->step == CM_STEP_CREATE_QP &&
		 (at.life->phase != PHASE_UP || !known(at.life->phase_ns)))
		rnbd_path_connecting(&at, UNKNOWN);
}

/* The path's disconnect follows, from a worker that does not say why. */
void rnbd_on_qp_trouble(void *state, const struct qp_trouble *trouble)
{
	struct cm_message cm = {
		trouble->event, CM_STEP_EVENT, .local = trouble->local, .remote = trouble->remote,
	};
	struct signal_origin at;

	if (!trouble->remote.host || (trouble->is_completion && trouble->status == WC_FLUSHED))
		return;
	at = cm_origin(state, &cm);
	if (trouble->is_completion)
		life_completion_failed(&at, trouble->status);
	else if (life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR, "the %s's queue pair reported %s",
			      side_noun(at.side), qp_event_name(trouble->status));
}

/*
 * A path has no name until it has connected once; the connection manager's event
 * that is being handled has its addresses. @cm is set to that, or to no address.
 */
static struct signal_origin client_origin(struct rnbd *rnbd, const struct event *event,
					  struct cm_message *cm)
{
	struct rnbd_thread *thread = rnbd_thread(rnbd, event);
	struct rnbd_host *host = &rnbd->hosts[event->host];
	struct ends ends = rnbd_path_name_ends(event);
	struct signal_origin at;

	*cm = thread->cm;
	thread->cm.remote.host = NULL;
	if (host->our_client_paths) {
		if (thread->stopped && !thread->stopped->ends.server)
			rnbd_path_set_ends(rnbd, thread->stopped, ends);
		thread->stopped = NULL;
		return rnbd_origin(rnbd, NULL, SIDE_CLIENT);
	}
	if (cm->remote.host && !ends.server)
		ends = (struct ends){ cm->local.host, cm->remote.host };
	/* A first connect that timed out had no event, but its thread has just cleaned up. */
	if (!ends.server && event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)
		ends = thread->destroyed;
	if (ends.client != cm->local.host || ends.server != cm->remote.host)
		cm->remote.host = NULL;
	at = rnbd_origin(rnbd, rnbd_path_by_ends(rnbd, event->host, ends, SIDE_CLIENT),
			 SIDE_CLIENT);
	if (!at.life)
		return at;
	if (cm->remote.host) {
		host->rtrs_port = cm->remote.port;
		at.connection->server.port = cm->remote.port;
	}
	at.life->sides |= SIDE_CLIENT;
	/* It must have come back unseen. */
	if (event_number(event, SLOT_STATE) == CLIENT_CONNECTED &&
	    (at.life->retrying || at.life->phase == PHASE_CONNECTING))
		life_up(&at);
	return at;
}

/* The recording has begun in the middle of an outage. */
static void lost_earlier(struct rnbd *rnbd, const struct signal_origin *at,
			 const struct event *event)
{
	if (at->life->phase == PHASE_UP && !known(at->life->phase_ns))
		client_lost(rnbd, at, event);
}

static void error_recovery(void *state, const struct event *event)
{
	struct cm_message cm;
	struct signal_origin at = client_origin(state, event, &cm);

	if (!at.life)
		return;
	switch (event_number(event, SLOT_STATE)) {
	case CLIENT_CONNECTED:
		if (cm.remote.host && cm.kind != CM_ESTABLISHED)
			life_cm_event(&at, cm.kind);
		client_lost(state, &at, event);
		break;
	case CLIENT_CONNECTING:
		if (cm.remote.host && cm.kind != CM_ESTABLISHED)
			life_attempt_ended(&at, cm.kind, cm.status);
		else
			life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
					    "the stock events do not say why");
		break;
	case CLIENT_RECONNECTING:
		lost_earlier(state, &at, event);
		break;
	case CLIENT_CLOSING:
		/* The recording has begun in the middle of an unmap, and this is the server's answer. */
		if (!at.life->lost)
			life_closed(&at);
		break;
	default:
		break;
	}
}

static void close_conns(void *state, const struct event *event)
{
	struct cm_message cm;
	struct signal_origin at = client_origin(state, event, &cm);

	if (!at.life)
		return;
	if (cm.remote.host && cm.kind == CM_DEVICE_REMOVAL) {
		life_cm_event(&at, cm.kind);
		client_lost(state, &at, event);
	}
	if (event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
				    "the stock events do not say why");
	/* A path that is lost is also closed on the way to reconnecting it. */
	if (!at.life->lost)
		life_closed(&at);
}

/* An attempt that succeeds logs nothing more, so this alone must not look like one that hangs. */
static void reconnect_work(void *state, const struct event *event)
{
	u32 limit = event_number(event, SLOT_ATTEMPTS_MAX);
	struct cm_message cm;
	struct signal_origin at = client_origin(state, event, &cm);

	if (!at.life || event_number(event, SLOT_STATE) != CLIENT_RECONNECTING)
		return;
	lost_earlier(state, &at, event);
	if (at.life->retrying)
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
				    "the stock events do not say why");
	at.life->refused = false;
	if ((u32)event_number(event, SLOT_ATTEMPTS) >= limit)
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED, "gave up after %u attempts",
				    limit);
	else
		at.life->retrying = true;
}

#define CLIENT_EVENT(name, handler)							\
	{ "rtrs_clt", name, handler, PROFILE_DEFAULT_STOCK,				\
	  { STRING("sessname", SLOT_PATHNAME),						\
	    SYMBOL("state", SLOT_STATE, rtrs_client_states),				\
	    NUMBER("reconnect_attempts", SLOT_ATTEMPTS),				\
	    NUMBER("max_reconnect_attempts", SLOT_ATTEMPTS_MAX) },			\
	  { "RTRS-CLT: sess='{sessname}' " CLIENT_STATE, "RTRS-CLT: sess=* " CLIENT_STATE } }
#define CLIENT_STATE \
	"state={state} attempts='{reconnect_attempts}' max-attempts='{max_reconnect_attempts}'"

static const struct event_spec client_specs[] = {
	CLIENT_EVENT("rtrs_rdma_error_recovery", error_recovery),
	CLIENT_EVENT("rtrs_clt_close_conns", close_conns),
	CLIENT_EVENT("rtrs_clt_reconnect_work", reconnect_work),
	{}
};

const struct event_family rnbd_stock_path_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "client_recovery",
		.side = SIDE_CLIENT,
		.events = "-e rtrs_clt",
		.adds = "paths that fail or close (but a failed map then oopses a stock kernel)",
	},
	.proves_rdma = true,
	.specs = client_specs,
};

const struct event_family rnbd_cm_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "connection_manager",
		.side = SIDE_BOTH,
		.events = "-e rdma_cma",
		.adds = "who closed a stock path, why a connect failed, and when it was back",
	},
	.tracked_by = &cm_family,
};
