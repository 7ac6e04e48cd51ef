// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the probes on the RDMA core. A queue pair's trouble goes to the protocol whose
 * module owns it. For any other module, such as iSER's or SRP's, the first error is the
 * loss of a connection here, since an error ends a reliable queue pair. Flushes alone are
 * none: an orderly close has them too.
 *
 * Example: ib_srp's qp 19 gets RETRY_EXC_ERR and then 60 flushes, and 9 s later another
 * connection to that target is established. That is one loss, which recovered.
 */
#include <stdlib.h>

#include "protocol/cm/consumers.h"
#include "protocol/common/cm.h"
#include "protocol/common/life.h"
#include "protocol/common/pending.h"
#include "protocol/recording.h"
#include "protocol/state.h"

#define QPS_MAX		(2 * CONNECTIONS_MAX)

enum { EVENT_DEVICE_FATAL = 8, EVENT_PORT_ACTIVE, EVENT_PORT_ERROR };
enum { KIND, PORT, DEVICE, QP, SEND_CQ, MODULE, HANDLER, STATUS, VENDOR_ERR };

/* One that was made during the trace. */
struct known_qp {
	struct entry entry;
	struct address local, remote;
	enum side side;
};

/* All the queue pairs between this host and one service or client. */
struct consumer_peer {
	struct entry entry;
	struct life life;
	struct connection *connection;
};

struct consumers {
	struct session *session;
	struct table qps, peers;
};

static void port_event(void *state, const struct event *event)
{
	const char *device = event_string(event, DEVICE);
	s64 kind = event_number(event, KIND);
	struct consumers *consumers = state;
	s64 time_ns = session_host(consumers->session, event->host)->has_time ? event->time : UNKNOWN;
	struct measurement measurement = {
		MEASURED_PORT_UP, event->host, time_ns, time_ns, device,
		.value = kind == EVENT_PORT_ACTIVE,
	};
	char *port;

	if (!device || kind < EVENT_DEVICE_FATAL || kind > EVENT_PORT_ERROR)
		return;
	if (kind == EVENT_DEVICE_FATAL) {
		/* No sample has said that the device as a whole was up. */
		measurement.value = 1;
		session_measure(consumers->session, &measurement);
		measurement.value = 0;
	} else {
		port = xasprintf("%s/%u", device, (u8)event_number(event, PORT));
		measurement.object = intern_string(port);
		free(port);
	}
	session_measure(consumers->session, &measurement);
}

static struct consumer_peer *find_peer(struct consumers *consumers, unsigned int host,
				       const struct known_qp *qp)
{
	const struct address *server = qp->side == SIDE_CLIENT ? &qp->remote : &qp->local;

	return table_get(&consumers->peers, key_pair(host << 2 | qp->side, server->port),
			 (uintptr_t)qp->remote.host);
}

static struct signal_origin peer_origin(struct consumers *consumers, struct consumer_peer *peer,
					s64 time_ns)
{
	return (struct signal_origin){
		consumers->session, peer->connection, peer->connection->sides, time_ns, &peer->life
	};
}

static void note_qp(struct consumers *consumers, const struct cm_message *cm, bool exists)
{
	u64 key = key_pair(cm->event->host, cm->qp_number), device = (uintptr_t)cm->device;
	struct known_qp *qp;

	if (!cm->device || !known(cm->qp_number))
		return;
	table_delete(&consumers->qps, table_get(&consumers->qps, key, device));
	if (!exists)
		return;
	qp = table_new_evicting(&consumers->qps, sizeof(*qp), QPS_MAX, key, device);
	qp->local = cm->local;
	qp->remote = cm->remote;
	qp->side = cm->side;
}

/* SRP makes its queue pairs itself, so a connection can come back with no number. */
static void on_cm(void *state, const struct cm_message *cm)
{
	bool established = cm->step == CM_STEP_EVENT && cm->kind == CM_ESTABLISHED;
	struct known_qp ends = { .local = cm->local, .remote = cm->remote, .side = cm->side };
	struct consumer_peer *peer = established ? find_peer(state, cm->event->host, &ends) : NULL;

	if (established || cm->step == CM_STEP_CREATE_QP || cm->step == CM_STEP_DESTROY)
		note_qp(state, cm, cm->step != CM_STEP_DESTROY);
	if (peer) {
		struct signal_origin at = peer_origin(state, peer, cm->event->time);

		life_up(&at);
	}
}

static struct known_qp describe_qp(struct consumers *consumers, const struct qp_trouble *trouble)
{
	unsigned int host = trouble->event->host;
	const struct known_qp *made = table_get(&consumers->qps, key_pair(host, trouble->qp_number),
						(uintptr_t)trouble->device);
	const struct listed_connection *listed =
		recording_connection(consumers->session, host, trouble->device, trouble->qp_number);
	struct known_qp qp = {};

	if (made)
		qp = *made;
	else if (listed)
		qp = (struct known_qp){ .local = listed->local, .remote = listed->remote };
	/* Clients get their ports from a range above those that servers listen on. */
	if (!qp.side)
		qp.side = qp.local.port < qp.remote.port ? SIDE_SERVER : SIDE_CLIENT;
	return qp;
}

/* With no addresses, all of a module's queue pairs share one. */
static struct consumer_peer *peer_of(struct consumers *consumers, const struct qp_trouble *trouble,
				     struct known_qp qp, bool create)
{
	unsigned int host = trouble->event->host;
	struct address client = qp.side == SIDE_CLIENT ? qp.local : qp.remote;
	struct address server = qp.side == SIDE_CLIENT ? qp.remote : qp.local;
	struct connection *connection;
	struct consumer_peer *peer;

	qp.remote.host = qp.remote.host ?: trouble->module;
	peer = find_peer(consumers, host, &qp);
	if (!create)
		return peer;
	if (!peer) {
		peer = session_table_new(consumers->session, &consumers->peers, sizeof(*peer),
					 CONNECTIONS_MAX, "peers of other consumers",
					 key_pair(host << 2 | qp.side, server.port),
					 (uintptr_t)qp.remote.host);
		if (!peer)
			return NULL;
		peer->life = LIFE_ASSUMED_UP;
		peer->connection = session_new_connection(consumers->session, PROTOCOL_CM, host,
							  qp.side);
	}
	if (peer->life.phase != PHASE_UP)
		return peer;
	connection = peer->connection;
	connection->label = trouble->module;
	connection->client = client;
	connection->server = server;
	connection->qp_number = trouble->qp_number;
	*(qp.side == SIDE_CLIENT ? &connection->client_device : &connection->server_device) =
		trouble->device;
	/* As with a log, nothing would say that it came back. */
	connection->from_log = !server.host;
	return peer;
}

static void report_other(struct consumers *consumers, const struct qp_trouble *trouble,
			 const struct known_qp *qp)
{
	const struct event *event = trouble->event;
	bool flushed = trouble->is_completion && trouble->status == WC_FLUSHED;
	struct consumer_peer *peer = peer_of(consumers, trouble, *qp, !flushed);
	struct signal_origin at;

	if (!peer)
		return;
	at = peer_origin(consumers, peer, event->time);
	if (flushed) {
		if (peer->life.lost)
			signal_plain(&at, SIGNAL_FLUSH, NULL);
		return;
	}
	if (trouble->is_completion)
		signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(trouble->status),
			      "%s in %s's %s, on qp %u, vendor error %#x",
			      wc_status_name(trouble->status), trouble->module,
			      event_string(event, HANDLER) ?: "handler", trouble->qp_number,
			      (u32)event_number(event, VENDOR_ERR));
	else
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR, "%s's queue pair %u reported %s",
			      trouble->module, trouble->qp_number, qp_event_name(trouble->status));
	life_lost(&at, NULL);
}

static const struct protocol *reader_of(const char *module)
{
	for (enum protocol_id id = 0; id < PROTOCOL_COUNT; id++) {
		const struct protocol_info *info = protocol_info(id);

		for_each_name(each, info->recording ? info->recording->modules : NULL)
			if (!strcmp(*each, module))
				return info->reader;
	}
	return NULL;
}

static void take_trouble(struct consumers *consumers, const struct event *event, bool is_completion)
{
	const struct registry *registry = registry_get();
	struct qp_trouble trouble = {
		event, event_string(event, MODULE), event_string(event, DEVICE),
		event_number(event, QP), .is_completion = is_completion,
		.status = event_number(event, is_completion ? STATUS : KIND),
		.send_cq = event_number(event, SEND_CQ),
	};
	const struct protocol *owner;
	struct known_qp qp;

	if (!trouble.module || !trouble.device)
		return;
	qp = describe_qp(consumers, &trouble);
	trouble.local = qp.local;
	trouble.remote = qp.remote;
	owner = reader_of(trouble.module);
	if (!owner)
		report_other(consumers, &trouble, &qp);
	for (unsigned int i = 0; owner && owner->qp_trouble && i < registry->reader_count; i++)
		if (registry->readers[i] == owner)
			owner->qp_trouble(consumers->session->run.states[i], &trouble);
}

static void qp_event(void *state, const struct event *event)
{
	if (is_fatal_qp_event(event_number(event, KIND)))
		take_trouble(state, event, false);
}

static void wc_error(void *state, const struct event *event)
{
	if (event_number(event, STATUS) != WC_SUCCESS)
		take_trouble(state, event, true);
}

static void *create(struct session *session)
{
	struct consumers *consumers = xzalloc(sizeof(*consumers));

	consumers->session = session;
	return consumers;
}

static void destroy(void *state)
{
	struct consumers *consumers = state;

	table_delete_all(&consumers->qps);
	table_delete_all(&consumers->peers);
	free(consumers);
}

#define QP_FIELDS	NUMBER("qp_num", QP), STRING("device", DEVICE), STRING("module", MODULE)

static const struct event_family family = {
	.coverage = { .protocol = PROTOCOL_CM, .adds = "what failed in the RDMA core" },
	.specs = (const struct event_spec[]){
		{ PROBE_SYSTEM, "probe_port_event", port_event, PROFILE_DEFAULT,
		  { NUMBER("event", KIND), NUMBER("port_num", PORT), STRING("device", DEVICE) } },
		{ PROBE_SYSTEM, "probe_qp_event", qp_event, PROFILE_DEFAULT,
		  { QP_FIELDS, NUMBER("event", KIND), NUMBER("send_cq_id", SEND_CQ) } },
		{ PROBE_SYSTEM, "probe_wc_error", wc_error, PROFILE_DEFAULT,
		  { QP_FIELDS, NUMBER("status", STATUS), NUMBER("vendor_err", VENDOR_ERR),
		    STRING("handler", HANDLER) } },
		{}
	},
};

const struct protocol consumer_tracker = {
	.families = (const struct event_family *const[]){ &family, NULL },
	.create = create,
	.destroy = destroy,
	.cm = on_cm,
};
