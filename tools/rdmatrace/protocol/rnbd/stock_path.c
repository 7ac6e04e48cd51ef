// SPDX-License-Identifier: GPL-2.0
/*
 * Paths on a stock kernel. The client's three events say that a path failed or
 * closed, but not why nor when it came back; the connection manager's add that.
 * The server has none of its own.
 */
#include "lib/units.h"
#include "protocol/rnbd/state.h"

#define RTRS_PORT	1234
/* No I/O that took this long on a path that then failed was answered on that path. */
#define STALL_NS	(200 * NSEC_PER_MSEC)
/* Closing a path and posting its requests again takes less than this. */
#define FAILOVER_NS	(5 * NSEC_PER_SEC)

static bool is_rtrs_port(const struct host_state *host, unsigned int port)
{
	return port == RTRS_PORT || (port && port == host->rtrs_port);
}

static struct cm_note read_cm_event(const struct event *event)
{
	struct cm_note note = {
		.event = (int)event_number(event, SLOT_CM_EVENT),
		.status = (int)event_number(event, SLOT_CM_STATUS),
	};

	event_address(event, SLOT_SOURCE, &note.source);
	note.valid = event_address(event, SLOT_DESTINATION, &note.destination);
	return note;
}

/*
 * The path that a connection manager's event is about, if our events do not
 * tell its story. Programs use RTRS's port too, so only an event that they
 * cannot cause may @create one, unless the host is known to run that side.
 */
static struct news cm_news(struct rnbd *rnbd, const struct event *event,
			   const struct cm_note *note, bool create)
{
	bool ending = !create &&
		      (note->event == CM_DISCONNECTED || note->event == CM_DEVICE_REMOVAL);
	const struct host_state *host = rnbd->hosts[event->host];
	const struct address *client = &note->source, *server = &note->destination;
	struct news news = { rnbd, NULL, SIDE_CLIENT };
	struct ends ends;

	if (!is_rtrs_port(host, server->port)) {
		client = &note->destination;
		server = &note->source;
		news.side = SIDE_SERVER;
	}
	ends = (struct ends){ client->host, server->host };
	create |= news.side == SIDE_CLIENT ?
			  host->client_disks || rnbd_stated_major(rnbd, event->host) :
			  !!host->server_group;
	if (!note->valid || !is_rtrs_port(host, server->port) ||
	    (news.side == SIDE_CLIENT ? host->our_client_paths : host->our_server_paths) ||
	    (!create && !rnbd_path_find(rnbd, ends)))
		return news;
	news.path = rnbd_path_by_ends(rnbd, event, ends, news.side);
	if (!news.path)
		return news;
	path_connection(news.path)->client.port = client->port;
	path_connection(news.path)->server.port = server->port;
	/* A path that was up before the trace began, on a server with one session. */
	if (news.side == SIDE_SERVER && !news.path->group && !host->several_groups &&
	    !known(news.path->phase_ns) && ending)
		rnbd_path_set_group(news.path, host->server_group);
	return news;
}

static void client_lost(const struct news *news, const struct event *event)
{
	rnbd_path_lost(news);
	news->rnbd->hosts[event->host]->lost_path = news->path;
}

static void cm_attempt_failed(const struct news *news, const struct cm_note *note)
{
	if (note->event == CM_REJECTED)
		rnbd_attempt_failed(news, SIGNAL_CONNECT_REJECTED, "%s",
				    reject_reason_text(note->status));
	else
		rnbd_attempt_failed(news, SIGNAL_CONNECT_FAILED,
				    "the connection manager reported %s",
				    cm_event_name(note->event));
}

static void cm_failure(const struct news *news, const struct event *event,
		       const struct cm_note *note)
{
	if (news->path->phase == PHASE_CONNECTING) {
		if (news->side == SIDE_CLIENT || !(news->path->sides & SIDE_CLIENT))
			cm_attempt_failed(news, note);
	} else if (news->side == SIDE_SERVER && note->event == CM_DISCONNECTED) {
		rnbd_path_client_left(news);
	} else {
		rnbd_signal_cm_event(news, note->event);
		if (news->side == SIDE_CLIENT)
			client_lost(news, event);
		else
			rnbd_path_lost(news);
	}
}

static void cm_event_handler(void *state, const struct event *event)
{
	struct task *task = rnbd_task(rnbd_enter(state, event), event);
	struct news news;

	task->cm = read_cm_event(event);
	news = cm_news(state, event, &task->cm, false);
	if (!news.path)
		return;
	switch (task->cm.event) {
	case CM_ESTABLISHED:
		if (news.path->phase == PHASE_CONNECTING)
			rnbd_path_up(&news);
		if (news.side == SIDE_SERVER && known(news.path->phase_ns))
			rnbd_enter(state, event)->accepted_path = news.path;
		break;
	case CM_ADDR_ERROR:
	case CM_ROUTE_ERROR:
		/* No queue pair was made, so this is the first sign of the attempt. */
		if (news.path->phase != PHASE_UP || !known(news.path->phase_ns)) {
			rnbd_path_connecting(&news, UNKNOWN);
			cm_attempt_failed(&news, &task->cm);
		}
		break;
	case CM_CONNECT_ERROR:
	case CM_UNREACHABLE:
	case CM_REJECTED:
	case CM_DISCONNECTED:
	case CM_DEVICE_REMOVAL:
	case CM_ADDR_CHANGE:
		cm_failure(&news, event, &task->cm);
		break;
	default:
		break;
	}
}

static void cm_event_done(void *state, const struct event *event)
{
	rnbd_task(rnbd_enter(state, event), event)->cm.valid = false;
}

/* Only a driver has the connection manager make its queue pairs. */
static void cm_qp_create(void *state, const struct event *event)
{
	struct cm_note note = read_cm_event(event);
	struct news news;

	rnbd_enter(state, event);
	news = cm_news(state, event, &note, true);
	/* A path has several connections, and is called up from the first. */
	if (news.path && (news.path->phase != PHASE_UP || !known(news.path->phase_ns)))
		rnbd_path_connecting(&news, UNKNOWN);
}

/* An unmap waits for its disk's I/O before it disconnects. */
static bool has_stalled_io(struct rnbd *rnbd, const struct event *event)
{
	const struct io *io;

	DL_FOREACH(rnbd->ios.head, io)
		if (io->half.host == event->host && io->half.disk && known(io->sent_ns) &&
		    !(io->half.flags & REQUEST_NEAR_LOSS) &&
		    rnbd_is_client(rnbd, event->host, io->half.disk->dev))
			return rnbd->hosts[event->host]->client_disks == 1 &&
			       event->time - io->sent_ns >= STALL_NS;
	return false;
}

/* Whoever disconnects first does not say why. */
static void cm_disconnect(void *state, const struct event *event)
{
	struct cm_note note = read_cm_event(event);
	struct news news;

	rnbd_enter(state, event);
	note.event = CM_DISCONNECTED;
	news = cm_news(state, event, &note, false);
	if (news.path && news.path->phase == PHASE_CONNECTING && news.side == SIDE_CLIENT)
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED, "the client gave up after %s",
				    format_duration(event->time - news.path->phase_ns).text);
	if (!news.path || news.path->phase != PHASE_UP)
		return;
	if (news.side == SIDE_CLIENT && (rnbd_path_in_use(&news) || has_stalled_io(state, event)))
		client_lost(&news, event);
	else if (!rnbd_path_in_use(&news))
		rnbd_path_closed(&news);
	else if (!(news.path->sides & SIDE_CLIENT))
		rnbd_path_lost(&news);
}

/* A path's further connections are bound to the port of its first, by the task that connects. */
static void cm_id_attach(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct rnbd *rnbd = state;
	struct cm_note note = read_cm_event(event);
	struct news news = cm_news(rnbd, event, &note, false);
	unsigned int steps = 0;

	if (news.path && news.side == SIDE_SERVER)
		path_connection(news.path)->server_device = event_string(event, SLOT_DEVICE);
	if (note.valid || !note.source.port || host->our_client_paths)
		return;
	for (struct path *path = rnbd->paths; path && steps++ < SEARCH_MAX; path = path->next) {
		struct connection *connection = path_connection(path);

		if (connection->client.host != note.source.host ||
		    connection->client.port != note.source.port)
			continue;
		connection->client_device = event_string(event, SLOT_DEVICE);
		host->mapper_pid = event->pid;
		host->mapper_ns = event->time;
		return;
	}
}

static void cm_id_destroy(void *state, const struct event *event)
{
	struct cm_note note = read_cm_event(event);

	rnbd_task(rnbd_enter(state, event), event)->destroyed =
		(struct ends){ note.source.host, note.destination.host };
}

/* A path has no name until it has connected once; the event being handled has its addresses. */
static struct news client_news(struct rnbd *rnbd, const struct event *event, struct cm_note *note)
{
	struct host_state *host = rnbd_enter(rnbd, event);
	struct task *task = rnbd_task(host, event);
	struct ends ends = rnbd_path_name_ends(event);
	struct news news = { rnbd, NULL, SIDE_CLIENT };

	*note = task->cm;
	task->cm.valid = false;
	if (host->our_client_paths) {
		if (task->stopped && !task->stopped->ends.server)
			rnbd_path_set_ends(rnbd, task->stopped, ends);
		task->stopped = NULL;
		return news;
	}
	if (note->valid && !ends.server)
		ends = (struct ends){ note->source.host, note->destination.host };
	/* A first connect that timed out had no event, but its task has just cleaned up. */
	if (!ends.server && event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)
		ends = task->destroyed;
	note->valid &= ends.client == note->source.host && ends.server == note->destination.host;
	news.path = rnbd_path_by_ends(rnbd, event, ends, SIDE_CLIENT);
	if (!news.path)
		return news;
	if (note->valid) {
		host->rtrs_port = note->destination.port;
		path_connection(news.path)->server.port = note->destination.port;
	}
	news.path->sides |= SIDE_CLIENT;
	/* It must have come back unseen. */
	if (event_number(event, SLOT_STATE) == CLIENT_CONNECTED &&
	    (news.path->retrying || news.path->phase == PHASE_CONNECTING))
		rnbd_path_up(&news);
	return news;
}

/* The recording has begun in the middle of an outage. */
static void lost_earlier(const struct news *news, const struct event *event)
{
	if (news->path->phase == PHASE_UP && !known(news->path->phase_ns))
		client_lost(news, event);
}

static void error_recovery(void *state, const struct event *event)
{
	struct cm_note note;
	struct news news = client_news(state, event, &note);

	if (!news.path)
		return;
	switch (event_number(event, SLOT_STATE)) {
	case CLIENT_CONNECTED:
		if (note.valid && note.event != CM_ESTABLISHED)
			rnbd_signal_cm_event(&news, note.event);
		client_lost(&news, event);
		break;
	case CLIENT_CONNECTING:
		if (note.valid && note.event != CM_ESTABLISHED)
			cm_attempt_failed(&news, &note);
		else
			rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED,
					    "the stock events do not say why");
		break;
	case CLIENT_RECONNECTING:
		lost_earlier(&news, event);
		break;
	default:
		break;
	}
}

static void close_conns(void *state, const struct event *event)
{
	struct cm_note note;
	struct news news = client_news(state, event, &note);

	if (!news.path)
		return;
	if (note.valid && note.event == CM_DEVICE_REMOVAL) {
		rnbd_signal_cm_event(&news, note.event);
		client_lost(&news, event);
	}
	if (event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED,
				    "the stock events do not say why");
	/* A path that is lost is also closed on the way to reconnecting it. */
	if (!news.path->lost)
		rnbd_path_closed(&news);
}

/* An attempt that succeeds logs nothing more, so this alone must not look like one that hangs. */
static void reconnect_work(void *state, const struct event *event)
{
	u32 limit = event_number(event, SLOT_ATTEMPTS_MAX);
	struct cm_note note;
	struct news news = client_news(state, event, &note);

	if (!news.path || event_number(event, SLOT_STATE) != CLIENT_RECONNECTING)
		return;
	lost_earlier(&news, event);
	if (news.path->retrying)
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED,
				    "the stock events do not say why");
	news.path->refused = false;
	if ((u32)event_number(event, SLOT_ATTEMPTS) >= limit)
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED, "gave up after %u attempts",
				    limit);
	else
		news.path->retrying = true;
}

static void took_other_path(struct host_state *host, const struct io *io)
{
	host->several_paths = true;
	if (io->half.disk->export && io->half.disk->export == host->lost_path->group)
		io->half.disk->export->unseen_path = true;
}

void rnbd_stock_io_succeeded(struct rnbd *rnbd, struct io *io)
{
	struct host_state *host = rnbd->hosts[io->half.host];
	struct news news = { rnbd, host->lost_path, SIDE_CLIENT };
	struct path *path = news.path;

	if (!path || !path->lost || !io->half.disk || !known(io->sent_ns) ||
	    io->end_ns < path->lost_ns)
		return;
	if (io->sent_ns > path->lost_ns) {
		if (!path->retrying && path->phase != PHASE_CONNECTING)
			took_other_path(host, io);
		else if (!host->several_paths && host->client_disks == 1)
			rnbd_path_up(&news);
		return;
	}
	if (io->end_ns - path->lost_ns > FAILOVER_NS)
		return;
	/* Where the server is recorded it shows the second attempt; else the stall does. */
	if (io->run ? io->run->arrived_ns < path->lost_ns ||
		      (io->executions < 2 && path->lost_ns - io->sent_ns < STALL_NS) :
		      path->lost_ns - io->sent_ns < STALL_NS)
		return;
	took_other_path(host, io);
	io->half.flags |= REQUEST_FAILED_OVER;
	io->attempts = 2;
	io->sent_ns = io->run ? io->run->arrived_ns : path->lost_ns;
	rnbd_signal(&news, SIGNAL_FAILOVER, CAUSE_NONE,
		    "a request that it held succeeded on another path");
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

#define CM_ADDRESSES	ADDRESS("srcaddr", SLOT_SOURCE), ADDRESS("dstaddr", SLOT_DESTINATION)

static const struct event_spec cm_specs[] = {
	{ "rdma_cma", "cm_event_handler", cm_event_handler, PROFILE_DEFAULT_STOCK,
	  { CM_ADDRESSES, NUMBER("event", SLOT_CM_EVENT), NUMBER("status", SLOT_CM_STATUS) },
	  { "cm.id=* src={srcaddr} dst={dstaddr} tos=*({event}/{status})" } },
	{ "rdma_cma", "cm_event_done", cm_event_done, PROFILE_DEFAULT_STOCK },
	{ "rdma_cma", "cm_qp_create", cm_qp_create, PROFILE_DEFAULT_STOCK,
	  { CM_ADDRESSES },
	  { "cm.id=* src={srcaddr} dst={dstaddr} tos=" } },
	{ "rdma_cma", "cm_disconnect", cm_disconnect, PROFILE_DEFAULT_STOCK,
	  { CM_ADDRESSES },
	  { "cm.id=* src={srcaddr} dst={dstaddr} tos=" } },
	{ "rdma_cma", "cm_id_destroy", cm_id_destroy, PROFILE_DEFAULT_STOCK,
	  { CM_ADDRESSES },
	  { "cm.id=* src={srcaddr} dst={dstaddr} tos=" } },
	{ "rdma_cma", "cm_id_attach", cm_id_attach, PROFILE_DEFAULT_STOCK,
	  { CM_ADDRESSES, STRING("devname", SLOT_DEVICE) },
	  { "cm.id=* src={srcaddr} dst={dstaddr} device={devname}",
	    "cm.id=* src={srcaddr} dst= device={devname}" } },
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
	.specs = cm_specs,
};
