// SPDX-License-Identifier: GPL-2.0
/* This project's events for the life of a path, on either side. */
#include "lib/units.h"
#include "protocol/rnbd/handlers/handlers.h"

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

static const char *name_of(const struct symbol *symbols, const struct event *event,
			   unsigned int slot)
{
	const char *name = event_has(event, slot) ?
			   symbol_name(symbols, event_number(event, slot)) : NULL;

	return name ? name : "unknown";
}

static struct signal_origin path_origin(struct rnbd *rnbd, const struct event *event)
{
	enum side side = strcmp(event->spec->system, "rtrs_clt") ? SIDE_SERVER : SIDE_CLIENT;
	struct signal_origin at = rnbd_event_origin(rnbd, event, side);

	rnbd->hosts[event->host].our_server_paths |= side == SIDE_SERVER;
	if (at.life)
		at.life->sides |= side;
	return at;
}

static bool in_state(const struct signal_origin *at, const struct event *event,
		     enum client_state client, enum server_state server)
{
	s64 state = event_number(event, SLOT_STATE);

	return at->side == SIDE_CLIENT ? state == client : state == server;
}

static s64 time_in_state(const struct event *event)
{
	return (u32)event_number(event, SLOT_STATE_MS) * NSEC_PER_MSEC;
}

static void take_addresses(struct rnbd *rnbd, const struct signal_origin *at,
			   const struct event *event)
{
	struct connection *connection = connection_resolve(at->connection);
	struct address client, server;

	event_address(event, SLOT_CLIENT, &client);
	event_address(event, SLOT_SERVER, &server);
	rnbd_path_set_ends(rnbd, path_of(at), (struct ends){ client.host, server.host });
	connection = connection_resolve(connection);
	if (client.port)
		connection->client.port = client.port;
	if (server.port)
		connection->server.port = server.port;
}

static void describe_path(struct rnbd *rnbd, const struct signal_origin *at,
			  const struct event *event)
{
	const char *device = event_string(event, SLOT_DEVICE);

	take_addresses(rnbd, at, event);
	if (device && at->side == SIDE_CLIENT)
		connection_resolve(at->connection)->client_device = device;
	else if (device)
		connection_resolve(at->connection)->server_device = device;
	/* Until the handshake, the server calls the session by its addresses. */
	if (at->side == SIDE_CLIENT || event_number(event, SLOT_STATE) == SERVER_CONNECTED)
		rnbd_event_describes(path_of(at)->sess, event);
}

static void path_connect(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);

	if (!at.life)
		return;
	describe_path(state, &at, event);
	if (at.side == SIDE_SERVER)
		path_of(&at)->server_connecting_ns = event->time;
	rnbd_path_connecting(&at, UNKNOWN);
}

/* A recording that starts late is told of each path, in whatever state it is. */
static void replay_path(const struct signal_origin *at, const struct event *event)
{
	struct path *path = path_of(at);
	s64 since_ns = event->time - time_in_state(event);

	if (known(path->life.phase_ns))
		return;
	if (in_state(at, event, CLIENT_CONNECTING, SERVER_CONNECTING)) {
		if (at->side == SIDE_SERVER)
			path->server_connecting_ns = since_ns;
		rnbd_path_connecting(at, since_ns);
	} else if (at->side == SIDE_CLIENT &&
		   (event_number(event, SLOT_STATE) == CLIENT_RECONNECTING ||
		    event_number(event, SLOT_STATE) == CLIENT_CONNECTING_ERR)) {
		rnbd_path_lost(at);
	} else if (!in_state(at, event, CLIENT_CONNECTED, SERVER_CONNECTED)) {
		life_closed(at);
	}
}

static void path_open(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);

	if (!at.life)
		return;
	describe_path(state, &at, event);
	if (event_number(event, SLOT_REPLAY)) {
		replay_path(&at, event);
		return;
	}
	if (at.side == SIDE_SERVER)
		path_of(&at)->server_connecting_ns = UNKNOWN;
	if (path_of(&at)->sess)
		path_of(&at)->sess->left_quietly = NULL;
	life_up(&at);
}

static void signal_cause(const struct signal_origin *at, const struct event *event)
{
	struct path *path = path_of(at);

	if (at->side == SIDE_SERVER)
		path->server_failed_first = event_number(event, SLOT_REASON) == STOP_COMPLETION;
	switch (event_number(event, SLOT_REASON)) {
	case STOP_HEARTBEAT_LOST:
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_HEARTBEAT_LOST,
			      "the peer stopped answering heartbeats");
		break;
	case STOP_COMPLETION:
		life_completion_failed(at, event_number(event, SLOT_STATUS));
		break;
	case STOP_CM_EVENT:
		/* A server whose queue pair has failed hangs up too, but that is no cause. */
		if (!at->life->lost || !path->server_failed_first ||
		    event_number(event, SLOT_CM_EVENT) != CM_DISCONNECTED)
			life_cm_event(at, event_number(event, SLOT_CM_EVENT));
		break;
	case STOP_POST_FAILED:
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_POST_FAILED, "a post failed with %s",
			      errno_name(rnbd_error(event)));
		break;
	case STOP_BAD_MESSAGE:
		if (!path->dropped)
			signal_printf(at, SIGNAL_PROTOCOL_ERROR, CAUSE_BAD_MESSAGE,
				      "the peer sent a message that RTRS could not take");
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_PROTOCOL_ERROR,
			      "RTRS closed the path after a bad message");
		break;
	default:
		break;
	}
}

static void stop_connecting(const struct signal_origin *at, const struct event *event)
{
	s64 reason = event_number(event, SLOT_REASON), cm = event_number(event, SLOT_CM_EVENT);
	s64 since_ns = path_of(at)->server_connecting_ns;
	const char *why = name_of(stop_reasons, event, SLOT_REASON);

	if (reason == STOP_CM_EVENT)
		why = cm_event_name(cm);
	else if (reason == STOP_COMPLETION)
		why = wc_status_name(event_number(event, SLOT_STATUS));

	if (at->side == SIDE_CLIENT)
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED, "the attempt ended with %s", why);
	else if (!(at->life->sides & SIDE_CLIENT))
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED,
				    "the server's path left CONNECTING with %s, after %s", why,
				    known(since_ns) ? format_duration(event->time - since_ns).text :
						      "an unknown time");
}

static void path_stop(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);
	s64 reason = event_number(event, SLOT_REASON);

	if (!at.life)
		return;
	rnbd_thread(state, event)->stopped = path_of(&at);
	if (reason == STOP_USER_RECONNECT && at.life->lost)
		return;
	if (reason == STOP_RECONNECT_LIMIT) {
		at.life->refused = false;
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
				    "gave up at max_reconnect_attempts");
	} else if (reason <= STOP_SESSION_CLOSE || reason == STOP_CONNECT_FAILED) {
		life_closed(&at);
	} else if (in_state(&at, event, CLIENT_CONNECTING, SERVER_CONNECTING)) {
		stop_connecting(&at, event);
	} else if (!in_state(&at, event, CLIENT_CONNECTED, SERVER_CONNECTED) ||
		   !life_seems_up(&at)) {
		/* An echo of the failure. */
	} else if (at.side == SIDE_SERVER && reason == STOP_CM_EVENT &&
		   event_number(event, SLOT_CM_EVENT) == CM_DISCONNECTED) {
		rnbd_path_client_left(state, &at);
	} else {
		signal_cause(&at, event);
		rnbd_path_lost(&at);
	}
}

static void con_error(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);

	life_completion_failed(&at, event_number(event, SLOT_STATUS));
}

static void qp_event(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);
	s64 kind = event_number(event, SLOT_VALUE);

	if (is_fatal_qp_event(kind) && life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR, "the device reported %s",
			      qp_event_name(kind));
}

static void connect_failed(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);

	life_attempt_failed(&at, SIGNAL_CONNECT_FAILED, "%s while %s",
			    errno_name(rnbd_error(event)),
			    event_number(event, SLOT_STEP) == STEP_HANDSHAKE ?
			    "waiting for the server's buffers" : "making the connections");
}

static void con_rejected(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);
	const char *reason = reject_reason_text((s32)event_number(event, SLOT_CM_STATUS));

	if (rnbd_error(event))
		life_attempt_failed(&at, SIGNAL_CONNECT_REJECTED, "%s: %s", reason,
				    errno_name(rnbd_error(event)));
	else
		life_attempt_failed(&at, SIGNAL_CONNECT_REJECTED, "%s", reason);
}

/* The server knows more of its reason than it tells the client. */
static void con_reject(void *state, const struct event *event)
{
	struct signal_origin at = path_origin(state, event);
	const char *reason = name_of(reject_reasons, event, SLOT_REASON);

	if (!at.life)
		return;
	if (!connection_resolve(at.connection)->client.host)
		take_addresses(state, &at, event);
	/* The client's event for this refusal comes next, and says less. */
	at.life->refused = at.life->sides & SIDE_CLIENT;
	if (event_number(event, SLOT_STATE) > SERVER_CLOSED) {
		signal_printf(&at, SIGNAL_CONNECT_REJECTED, CAUSE_NONE, "the server said %s",
			      reason);
		if (!known(at.life->phase_ns))
			life_closed(&at);
		return;
	}
	signal_printf(&at, SIGNAL_CONNECT_REJECTED, CAUSE_STALE_CONNECTION,
		      "the server said %s: its old path has been in %s for %s", reason,
		      name_of(rtrs_server_states, event, SLOT_STATE),
		      format_duration(time_in_state(event)).text);
	/* That ends the new attempt, but not the old one. */
	if (event_number(event, SLOT_STATE) == SERVER_CONNECTING &&
	    !(at.life->sides & SIDE_CLIENT)) {
		at.life->phase = PHASE_DOWN;
		path_of(&at)->server_connecting_ns = event->time - time_in_state(event);
		rnbd_path_connecting(&at, path_of(&at)->server_connecting_ns);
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
	  { OPEN_FIELDS(states) }, .needs = "sess path state replay" },		\
	{ system, system "_path_open", path_open, PROFILE_DEFAULT,		\
	  { OPEN_FIELDS(states) }, .needs = "sess path state replay" },		\
	{ system, system "_path_stop", path_stop, PROFILE_DEFAULT,		\
	  { STOP_FIELDS(states) }, .needs = "sess path state reason status" },	\
	{ system, system "_con_error", con_error, PROFILE_DEFAULT,		\
	  { PATH_FIELDS, STATUS_FIELD } },					\
	{ system, system "_qp_event", qp_event, PROFILE_DEFAULT,		\
	  { PATH_FIELDS, SYMBOL("event", SLOT_VALUE, qp_events) } },		\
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
