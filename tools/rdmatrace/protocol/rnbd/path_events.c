// SPDX-License-Identifier: GPL-2.0
/* This project's events for the life of a path, on either side. */
#include "lib/units.h"
#include "protocol/rnbd/state.h"

enum stop_reason {
	STOP_USER = 1,
	STOP_USER_RECONNECT,
	STOP_SESSION_CLOSE,
	STOP_HEARTBEAT_LOST,
	STOP_COMPLETION,
	STOP_CM_EVENT,
	STOP_POST_FAILED,
	STOP_BAD_MESSAGE,
	STOP_CONNECT_FAILED,
	STOP_RECONNECT_LIMIT,
};

static const struct symbol stop_reasons[] = {
	{ "USER", STOP_USER }, { "USER_RECONNECT", STOP_USER_RECONNECT },
	{ "SESSION_CLOSE", STOP_SESSION_CLOSE }, { "HEARTBEAT_LOST", STOP_HEARTBEAT_LOST },
	{ "COMPLETION", STOP_COMPLETION }, { "CM_EVENT", STOP_CM_EVENT },
	{ "POST_FAILED", STOP_POST_FAILED }, { "BAD_MESSAGE", STOP_BAD_MESSAGE },
	{ "CONNECT_FAILED", STOP_CONNECT_FAILED }, { "RECONNECT_LIMIT", STOP_RECONNECT_LIMIT }, {}
};

static const struct symbol reject_reasons[] = {
	{ "BAD_REQUEST", 1 }, { "BAD_VERSION", 2 }, { "BAD_CID", 3 }, { "NO_SESSION", 4 },
	{ "PATH_STATE", 5 }, { "CON_EXISTS", 6 }, { "ADDR_IN_USE", 7 }, { "NO_RESOURCES", 8 },
	{ "ACCEPT_FAILED", 9 }, {}
};

#define STEP_HANDSHAKE	2

static const struct symbol connect_steps[] = {
	{ "CONNECT", 1 }, { "HANDSHAKE", STEP_HANDSHAKE }, {}
};

/* The queue pair's events that put it in error. */
static const struct symbol qp_errors[] = {
	{ "QP_FATAL", 1 }, { "QP_REQ_ERR", 2 }, { "QP_ACCESS_ERR", 3 }, {}
};

static const char *name_of(const struct symbol *symbols, const struct event *event,
			   unsigned int slot)
{
	const char *name = event_has(event, slot) ?
			   symbol_name(symbols, event_number(event, slot)) : NULL;

	return name ? name : "unknown";
}

static struct news path_news(struct rnbd *rnbd, const struct event *event)
{
	struct host_state *host = rnbd_enter(rnbd, event);
	enum side side = strcmp(event->spec->system, "rtrs_clt") ? SIDE_SERVER : SIDE_CLIENT;
	struct news news = { rnbd, rnbd_path_by_id(rnbd, event, side), side };

	host->our_server_paths |= side == SIDE_SERVER;
	if (news.path)
		news.path->sides |= side;
	return news;
}

static bool in_state(const struct news *news, const struct event *event,
		     enum client_state client, enum server_state server)
{
	s64 state = event_number(event, SLOT_STATE);

	return news->side == SIDE_CLIENT ? state == client : state == server;
}

static s64 time_in_state(const struct event *event)
{
	return (u32)event_number(event, SLOT_STATE_MS) * NSEC_PER_MSEC;
}

static void take_addresses(const struct news *news, const struct event *event)
{
	struct connection *connection = path_connection(news->path);
	struct address client, server;

	event_address(event, SLOT_CLIENT, &client);
	event_address(event, SLOT_SERVER, &server);
	rnbd_path_set_ends(news->rnbd, news->path, (struct ends){ client.host, server.host });
	connection = connection_resolve(connection);
	if (client.port)
		connection->client.port = client.port;
	if (server.port)
		connection->server.port = server.port;
}

static void describe_path(const struct news *news, const struct event *event)
{
	const char *device = event_string(event, SLOT_DEVICE);

	take_addresses(news, event);
	if (device && news->side == SIDE_CLIENT)
		path_connection(news->path)->client_device = device;
	else if (device)
		path_connection(news->path)->server_device = device;
	/* Until the handshake, the server calls the session by its addresses. */
	if (news->side == SIDE_CLIENT || event_number(event, SLOT_STATE) == SERVER_CONNECTED)
		rnbd_group_describe(news->path->group, event);
}

static void path_connect(void *state, const struct event *event)
{
	struct news news = path_news(state, event);

	if (!news.path)
		return;
	describe_path(&news, event);
	if (news.side == SIDE_SERVER)
		news.path->server_connecting_ns = event->time;
	rnbd_path_connecting(&news, UNKNOWN);
}

/* A recording that starts late is told of each path, in whatever state it is. */
static void replay_path(const struct news *news, const struct event *event)
{
	struct path *path = news->path;
	s64 since_ns = event->time - time_in_state(event);

	if (known(path->phase_ns))
		return;
	if (in_state(news, event, CLIENT_CONNECTING, SERVER_CONNECTING)) {
		if (news->side == SIDE_SERVER)
			path->server_connecting_ns = since_ns;
		rnbd_path_connecting(news, since_ns);
	} else if (news->side == SIDE_CLIENT &&
		   (event_number(event, SLOT_STATE) == CLIENT_RECONNECTING ||
		    event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)) {
		rnbd_path_lost(news);
	} else if (!in_state(news, event, CLIENT_CONNECTED, SERVER_CONNECTED)) {
		rnbd_path_closed(news);
	}
}

static void path_open(void *state, const struct event *event)
{
	struct news news = path_news(state, event);

	if (!news.path)
		return;
	describe_path(&news, event);
	if (event_number(event, SLOT_REPLAY)) {
		replay_path(&news, event);
		return;
	}
	if (news.side == SIDE_SERVER)
		news.path->server_connecting_ns = UNKNOWN;
	if (news.path->group)
		news.path->group->left_quietly = NULL;
	rnbd_path_up(&news);
}

static void signal_cause(const struct news *news, const struct event *event)
{
	switch (event_number(event, SLOT_REASON)) {
	case STOP_HEARTBEAT_LOST:
		rnbd_signal(news, SIGNAL_OTHER_CAUSE, CAUSE_HEARTBEAT_LOST,
			    "the peer stopped answering heartbeats");
		break;
	case STOP_COMPLETION:
		rnbd_signal_completion(news, event_number(event, SLOT_STATUS));
		break;
	case STOP_CM_EVENT:
		rnbd_signal_cm_event(news, event_number(event, SLOT_CM_EVENT));
		break;
	case STOP_POST_FAILED:
		rnbd_signal(news, SIGNAL_OTHER_CAUSE, CAUSE_POST_FAILED, "a post failed with %s",
			    errno_name(rnbd_error(event)));
		break;
	case STOP_BAD_MESSAGE:
		if (!news->path->dropped)
			rnbd_signal(news, SIGNAL_PROTOCOL_ERROR, CAUSE_BAD_MESSAGE,
				    "the peer sent a message that RTRS could not take");
		rnbd_signal(news, SIGNAL_OTHER_CAUSE, CAUSE_PROTOCOL_ERROR,
			    "RTRS closed the path after a bad message");
		break;
	default:
		break;
	}
}

static void stop_connecting(const struct news *news, const struct event *event)
{
	s64 reason = event_number(event, SLOT_REASON), cm = event_number(event, SLOT_CM_EVENT);
	s64 since_ns = news->path->server_connecting_ns;
	const char *why = name_of(stop_reasons, event, SLOT_REASON);

	if (reason == STOP_CM_EVENT)
		why = cm_event_name(cm);
	else if (reason == STOP_COMPLETION)
		why = wc_status_name(event_number(event, SLOT_STATUS));

	if (news->side == SIDE_CLIENT)
		rnbd_attempt_failed(news, SIGNAL_CONNECT_FAILED, "the attempt ended with %s", why);
	else if (!(news->path->sides & SIDE_CLIENT))
		rnbd_attempt_failed(news, SIGNAL_CONNECT_FAILED,
				    "the server's path left CONNECTING with %s, after %s", why,
				    known(since_ns) ? format_duration(event->time - since_ns).text :
						      "an unknown time");
}

static void path_stop(void *state, const struct event *event)
{
	struct news news = path_news(state, event);
	s64 reason = event_number(event, SLOT_REASON);

	if (!news.path)
		return;
	rnbd_task(rnbd_enter(state, event), event)->stopped = news.path;
	if (reason == STOP_USER_RECONNECT && news.path->lost)
		return;
	if (reason == STOP_RECONNECT_LIMIT) {
		news.path->refused = false;
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED,
				    "gave up at max_reconnect_attempts");
	} else if (reason <= STOP_SESSION_CLOSE || reason == STOP_CONNECT_FAILED) {
		rnbd_path_closed(&news);
	} else if (in_state(&news, event, CLIENT_CONNECTING, SERVER_CONNECTING)) {
		stop_connecting(&news, event);
	} else if (!in_state(&news, event, CLIENT_CONNECTED, SERVER_CONNECTED) ||
		   !rnbd_path_seems_up(&news)) {
		/* An echo of the failure. */
	} else if (news.side == SIDE_SERVER && reason == STOP_CM_EVENT &&
		   event_number(event, SLOT_CM_EVENT) == CM_DISCONNECTED) {
		rnbd_path_client_left(&news);
	} else {
		signal_cause(&news, event);
		rnbd_path_lost(&news);
	}
}

static void con_error(void *state, const struct event *event)
{
	struct news news = path_news(state, event);

	rnbd_signal_completion(&news, event_number(event, SLOT_STATUS));
}

static void qp_event(void *state, const struct event *event)
{
	struct news news = path_news(state, event);
	const char *name = event_has(event, SLOT_VALUE) ?
			   symbol_name(qp_errors, event_number(event, SLOT_VALUE)) : NULL;

	if (name && rnbd_path_seems_up(&news))
		rnbd_signal(&news, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR, "the device reported %s",
			    name);
}

static void connect_failed(void *state, const struct event *event)
{
	struct news news = path_news(state, event);

	rnbd_attempt_failed(&news, SIGNAL_CONNECT_FAILED, "%s while %s",
			    errno_name(rnbd_error(event)),
			    event_number(event, SLOT_STEP) == STEP_HANDSHAKE ?
			    "waiting for the server's buffers" : "making the connections");
}

static void con_rejected(void *state, const struct event *event)
{
	struct news news = path_news(state, event);
	const char *reason = reject_reason_text((s32)event_number(event, SLOT_CM_STATUS));

	if (rnbd_error(event))
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_REJECTED, "%s: %s", reason,
				    errno_name(rnbd_error(event)));
	else
		rnbd_attempt_failed(&news, SIGNAL_CONNECT_REJECTED, "%s", reason);
}

/* The server knows more of its reason than it tells the client. */
static void con_reject(void *state, const struct event *event)
{
	struct news news = path_news(state, event);
	const char *reason = name_of(reject_reasons, event, SLOT_REASON);

	if (!news.path)
		return;
	if (!path_connection(news.path)->client.host)
		take_addresses(&news, event);
	/* The client's own word of this refusal comes next, and says less. */
	news.path->refused = news.path->sides & SIDE_CLIENT;
	if (event_number(event, SLOT_STATE) > SERVER_CLOSED) {
		rnbd_signal(&news, SIGNAL_CONNECT_REJECTED, CAUSE_NONE, "the server said %s",
			    reason);
		if (!known(news.path->phase_ns))
			rnbd_path_closed(&news);
		return;
	}
	rnbd_signal(&news, SIGNAL_CONNECT_REJECTED, CAUSE_STALE_CONNECTION,
		    "the server said %s: its old path has been in %s for %s", reason,
		    name_of(rtrs_server_states, event, SLOT_STATE),
		    format_duration(time_in_state(event)).text);
	/* That ends the new attempt, but not the old one. */
	if (event_number(event, SLOT_STATE) == SERVER_CONNECTING &&
	    !(news.path->sides & SIDE_CLIENT)) {
		news.path->phase = PHASE_DOWN;
		news.path->server_connecting_ns = event->time - time_in_state(event);
		rnbd_path_connecting(&news, news.path->server_connecting_ns);
	}
}

#define ADDRESS_FIELDS	ADDRESS("client", SLOT_CLIENT), ADDRESS("server", SLOT_SERVER)
#define STATE_FIELDS(states) \
	SYMBOL("state", SLOT_STATE, states), NUMBER("state_ms", SLOT_STATE_MS)
#define OPEN_FIELDS(states)							\
	PATH_FIELDS, STATE_FIELDS(states), ADDRESS_FIELDS, SESSNAME_FIELD,	\
	NUMBER("queue_depth", SLOT_DEPTH), NUMBER("replay", SLOT_REPLAY),	\
	STRING("device", SLOT_DEVICE)
#define STOP_FIELDS(states)							\
	PATH_FIELDS, SYMBOL("state", SLOT_STATE, states), ERROR_FIELD,		\
	SYMBOL("reason", SLOT_REASON, stop_reasons), STATUS_FIELD,		\
	SYMBOL("cm_event", SLOT_CM_EVENT, cm_events)

#define PATH_EVENTS(system, states)						\
	{ system, system "_path_connect", path_connect, PROFILE_DEFAULT,	\
	  { OPEN_FIELDS(states) } },						\
	{ system, system "_path_open", path_open, PROFILE_DEFAULT,		\
	  { OPEN_FIELDS(states) } },						\
	{ system, system "_path_stop", path_stop, PROFILE_DEFAULT,		\
	  { STOP_FIELDS(states) }, .needs = "sess path state reason status" },	\
	{ system, system "_con_error", con_error, PROFILE_DEFAULT,		\
	  { PATH_FIELDS, STATUS_FIELD } },					\
	{ system, system "_qp_event", qp_event, PROFILE_DEFAULT,		\
	  { PATH_FIELDS, SYMBOL("event", SLOT_VALUE, qp_errors) } },		\
	{ system, system "_path_state", NULL, PROFILE_DEFAULT },		\
	{ system, system "_path_close" },					\
	{ system, system "_cm_event" }

static const struct event_spec client_specs[] = {
	PATH_EVENTS("rtrs_clt", rtrs_client_states),
	{ "rtrs_clt", "rtrs_clt_connect_failed", connect_failed, PROFILE_DEFAULT,
	  { PATH_FIELDS, ERROR_FIELD, SYMBOL("step", SLOT_STEP, connect_steps) } },
	{ "rtrs_clt", "rtrs_clt_con_rejected", con_rejected, PROFILE_DEFAULT,
	  { PATH_FIELDS, ERROR_FIELD, NUMBER("cm_status", SLOT_CM_STATUS) } },
	{}
};

static const struct event_spec server_specs[] = {
	PATH_EVENTS("rtrs_srv", rtrs_server_states),
	{ "rtrs_srv", "rtrs_srv_con_reject", con_reject, PROFILE_DEFAULT,
	  { PATH_FIELDS, STATE_FIELDS(rtrs_server_states), ADDRESS_FIELDS,
	    SYMBOL("reason", SLOT_REASON, reject_reasons) } },
	{}
};

/* A healthy recording may have none of these, so they are listed with the transport's. */
const struct event_family rtrs_client_path_family = {
	.coverage = { .protocol = PROTOCOL_RNBD, .side = SIDE_CLIENT, .ours = true },
	.proves_rdma = true,
	.specs = client_specs,
};

const struct event_family rtrs_server_path_family = {
	.coverage = { .protocol = PROTOCOL_RNBD, .side = SIDE_SERVER, .ours = true },
	.proves_rdma = true,
	.specs = server_specs,
};
