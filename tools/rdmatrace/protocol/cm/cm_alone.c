// SPDX-License-Identifier: GPL-2.0
/*
 * Connections that only the connection manager shows, whatever they carry. Its
 * events are noted as they come. If the trace turns out to have no protocol's
 * events, they are played back, and each peer that had trouble becomes a connection.
 *
 * Example: ADDR_ERROR for 192.0.2.40:20049 three times, and then ESTABLISHED, is one
 * connection with three failed attempts, which recovered.
 */
#include <stdlib.h>

#include "protocol/cm/consumers.h"
#include "protocol/common/cm.h"
#include "protocol/common/life.h"
#include "protocol/common/pending.h"

#define NOTES_MAX	262144
#define STATE_DREQ_SENT	11

enum { STATE, STATUS, REASON };

struct cm_note {
	s64 time_ns;
	unsigned int host;
	s32 pid;
	struct address client, server;	/* unknown in InfiniBand's own events */
	enum side side;
	enum cm_event kind;
	int status;
	int mad_status;			/* of the message that could not be sent; or 0 */
	bool asked;			/* this end had called rdma_disconnect() */
};

/* All the connections between two addresses, and to one port. */
struct cm_peer {
	struct entry entry;
	struct life life;
	struct connection *connection;
};

struct cm_notes {
	struct session *session;
	struct cm_note *notes;
	unsigned int count, room;
	bool unneeded, overflowed, saw_reject;
};

static struct cm_note *note_new(struct cm_notes *cm, const struct event *event)
{
	cm->unneeded = cm->unneeded || session_saw_rdma(cm->session);
	cm->overflowed |= cm->count == NOTES_MAX;
	if (cm->unneeded || cm->overflowed)
		return NULL;
	cm->notes = xgrow(cm->notes, cm->count, &cm->room, sizeof(*cm->notes));
	cm->notes[cm->count] = (struct cm_note){ event->time, event->host, event->pid };
	return &cm->notes[cm->count++];
}

/* Clients get their ports from a range above those that servers listen on. */
static enum side side_of(const struct cm_message *message)
{
	if (message->side)
		return message->side;
	if (protocol_of_port(message->remote.port) != protocol_of_port(message->local.port))
		return protocol_of_port(message->remote.port) < PROTOCOL_COUNT ? SIDE_CLIENT :
										 SIDE_SERVER;
	return message->local.port && message->local.port < message->remote.port ? SIDE_SERVER :
										   SIDE_CLIENT;
}

static void on_cm(void *state, const struct cm_message *message)
{
	struct cm_notes *cm = state;
	struct cm_note *note = cm->count ? &cm->notes[cm->count - 1] : NULL;
	enum cm_event kind = message->kind;

	if (message->step != CM_STEP_EVENT || !message->remote.port ||
	    !(cm_event_ends_attempt(kind) || kind == CM_ESTABLISHED || kind == CM_DISCONNECTED ||
	      kind == CM_DEVICE_REMOVAL))
		return;
	/* A message that could not be sent is followed by an event, which has the addresses. */
	if (!note || !note->mad_status || note->server.host || note->pid != message->event->pid ||
	    !message->status)
		note = note_new(cm, message->event);
	if (!note)
		return;
	note->side = side_of(message);
	note->client = note->side == SIDE_CLIENT ? message->local : message->remote;
	note->server = note->side == SIDE_CLIENT ? message->remote : message->local;
	note->kind = kind;
	note->status = message->status;
	note->asked = message->disconnected;
	cm->saw_reject |= kind == CM_REJECTED;
}

static void mad_send_err(void *state, const struct event *event)
{
	struct cm_note *note = note_new(state, event);

	if (!note)
		return;
	note->side = SIDE_CLIENT;
	note->kind = event_number(event, STATE) == STATE_DREQ_SENT ? CM_DISCONNECTED : CM_UNREACHABLE;
	note->mad_status = (int)event_number(event, STATUS);
}

static void send_rej(void *state, const struct event *event)
{
	struct cm_note *note = note_new(state, event);

	if (!note)
		return;
	note->side = SIDE_SERVER;
	note->kind = CM_REJECTED;
	note->status = (int)event_number(event, REASON);
}

/* Programs end by hanging up, but a storage server does not do that to its clients. */
static bool is_trouble(const struct cm_notes *cm, const struct cm_note *note)
{
	if (note->kind == CM_DISCONNECTED)
		return note->status || note->mad_status ||
		       (!note->asked && note->side == SIDE_CLIENT &&
			protocol_of_port(note->server.port) < PROTOCOL_COUNT);
	if (note->kind == CM_REJECTED && !note->server.host)
		return !cm->saw_reject;
	return note->kind != CM_ESTABLISHED;
}

static void signal_note(const struct cm_notes *cm, const struct signal_origin *at,
			const struct cm_note *note)
{
	const char *why = note->mad_status ? wc_status_name(note->mad_status) :
					     errno_name(note->status);

	if (note->kind == CM_ESTABLISHED) {
		life_up(at);
	} else if (!is_trouble(cm, note)) {
		if (at->life->phase == PHASE_UP)
			life_closed(at);
	} else if (cm_event_ends_attempt(note->kind)) {
		at->life->refused = false;
		if (note->kind == CM_REJECTED && !note->server.host)
			life_attempt_failed(at, SIGNAL_CONNECT_REJECTED, "this host refused a peer: %s",
					    note->status ? reject_reason_text(note->status) :
							   "the reason was not understood");
		else if (note->kind == CM_REJECTED)
			life_attempt_ended(at, note->kind, note->status);
		else
			life_attempt_failed(at, SIGNAL_CONNECT_FAILED,
					    "the connection manager reported %s (%s)",
					    cm_event_name(note->kind), why);
	} else {
		/* Another of the peer's connections may have closed in good order before. */
		if (at->life->phase == PHASE_CLOSED)
			at->life->phase = PHASE_UP;
		if (note->kind == CM_DEVICE_REMOVAL || !(note->status || note->mad_status))
			life_cm_event(at, note->kind);
		else if (life_seems_up(at))
			signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_CM_ERROR,
				      "the request to disconnect failed with %s", why);
		life_lost(at, NULL);
	}
}

static void finish(void *state)
{
	struct cm_notes *cm = state;
	struct table peers = {};

	if (session_saw_rdma(cm->session))
		return;
	if (cm->overflowed)
		session_over_limit(cm->session, "events of the connection manager", NOTES_MAX);
	for (const struct cm_note *note = cm->notes; note != cm->notes + cm->count; note++) {
		const struct address *far = note->side == SIDE_CLIENT ? &note->server : &note->client;
		u64 key = key_pair(note->host << 2 | note->side, note->server.port);
		struct cm_peer *peer = table_get(&peers, key, (uintptr_t)far->host);

		if (!peer && is_trouble(cm, note)) {
			peer = table_new(&peers, sizeof(*peer), NOTES_MAX, key, (uintptr_t)far->host);
			peer->life = LIFE_ASSUMED_UP;
			peer->connection = session_new_connection(cm->session, PROTOCOL_CM, note->host,
								  note->side);
		}
		if (!peer)
			continue;
		peer->connection->client = note->client;
		peer->connection->server = note->server;
		signal_note(cm, &(struct signal_origin){
			cm->session, peer->connection, note->side, note->time_ns, &peer->life
		}, note);
	}
	table_delete_all(&peers);
}

static void *create(struct session *session)
{
	struct cm_notes *cm = xzalloc(sizeof(*cm));

	cm->session = session;
	return cm;
}

static void destroy(void *cm)
{
	free(((struct cm_notes *)cm)->notes);
	free(cm);
}

/* The states in which a message waits for its answer. */
static const struct symbol states[] = {
	{ "REQ_SENT", 2 }, { "MRA_REQ_RCVD", 5 }, { "REP_SENT", 6 }, { "MRA_REP_RCVD", 9 },
	{ "DREQ_SENT", STATE_DREQ_SENT }, { "SIDR_REQ_SENT", 14 }, {}
};

static const struct symbol reasons[] = {
	{ "REJ_NO_QP", 1 }, { "REJ_NO_RESOURCES", 3 }, { "REJ_TIMEOUT", 4 },
	{ "REJ_INVALID_COMM_ID", 6 }, { "REJ_INVALID_SERVICE_ID", 8 }, { "REJ_STALE_CONN", 10 },
	{ "REJ_INVALID_GID", 12 }, { "REJ_INVALID_MTU", 26 },
	{ "REJ_INSUFFICIENT_RESP_RESOURCES", 27 }, { "REJ_CONSUMER_DEFINED", 28 }, {}
};

static const struct event_family ib_family = {
	.coverage = { .protocol = PROTOCOL_CM, .adds = "whether a connect or a disconnect failed" },
	.specs = (const struct event_spec[]){
		{ "ib_cma", "icm_mad_send_err", mad_send_err, PROFILE_DEFAULT,
		  { SYMBOL("state", STATE, states), SYMBOL("wc_status", STATUS, wc_statuses) },
		  { "state={state} completion status={wc_status}" } },
		{ "ib_cma", "icm_send_rej", send_rej, PROFILE_DEFAULT,
		  { SYMBOL("reason", REASON, reasons) }, .needs = "" },
		/* A reject follows it. */
		{ "ib_cma", "icm_no_listener_err" },
		{}
	},
};

static const struct protocol reader = {
	.families = (const struct event_family *const[]){ &ib_family, NULL },
	.create = create,
	.destroy = destroy,
	.cm = on_cm,
	.finish = finish,
};

const struct protocol_info cm_info = {
	.name = "rdma_cm",
	.reader = &reader,
	.recording = &core_recording,
	.in_kernel = true,
};
