// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "protocol/common/cm.h"
#include "protocol/common/pending.h"
#include "protocol/state.h"

/* A recording need not have cm_id_destroy, so the oldest make way. */
#define CM_IDS_MAX	(2 * CONNECTIONS_MAX)

enum { ID, LOCAL, REMOTE, DEVICE, QP, KIND, STATUS };

struct cm_id {
	struct entry entry;
	const char *device;
	s64 qp_number;
	enum side side;
	bool disconnected;
};

struct cm_state {
	struct session *session;
	struct table ids;
	struct table attached;	/* ids that have a device, and no number yet */
};

static struct cm_id *id_new(struct table *table, u64 high, u64 low)
{
	struct cm_id *id = table_new_evicting(table, sizeof(*id), CM_IDS_MAX, high, low);

	id->qp_number = UNKNOWN;
	return id;
}

/*
 * An id is numbered just after cm_id_attach, so only its addresses lead from that
 * event to the next. One that is bound first has only its local address by then.
 * Numbers repeat across devices, which the local address tells apart.
 */
static struct cm_id *id_of(struct cm_state *cm, const struct cm_message *message)
{
	const struct address *local = &message->local, *remote = &message->remote;
	u64 no_ports = key_pair(message->event->host, 0), bound = hash64((uintptr_t)local->host);
	u64 ports = no_ports | (remote->port ? local->port << 16 | remote->port : 0);
	u64 hosts = bound + (remote->port ? (uintptr_t)remote->host : 0);
	u64 number = key_pair(message->event->host, message->id);
	struct cm_id *attached = table_get(&cm->attached, ports, hosts), *id, *source;

	if (message->step == CM_STEP_ATTACH) {
		id = attached ? attached : id_new(&cm->attached, ports, hosts);
		id->device = event_string(message->event, DEVICE);
		return id;
	}
	if (!remote->port)
		attached = NULL;
	id = table_get(&cm->ids, number, (uintptr_t)local->host);
	if (id && !attached)
		return id;
	table_delete(&cm->ids, id);
	id = id_new(&cm->ids, number, (uintptr_t)local->host);
	source = attached ?: table_get(&cm->attached, no_ports, bound);
	id->device = source ? source->device : NULL;
	table_delete(&cm->attached, attached);
	return id;
}

enum protocol_id protocol_of_port(unsigned int port)
{
	enum protocol_id id = 0;

	while (id < PROTOCOL_COUNT && (!port || protocol_info(id)->reader->port != port))
		id++;
	return id;
}

static void deliver(struct cm_state *cm, const struct cm_message *message)
{
	const struct registry *registry = registry_get();

	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->cm)
			registry->readers[i]->cm(cm->session->run.states[i], message);
}

static void publish(struct cm_state *cm, const struct event *event, enum cm_step step)
{
	struct cm_message message = {
		.event = event,
		.step = step,
		.id = event_number(event, ID),
		.kind = event_number(event, KIND),
		.status = (s32)event_number(event, STATUS),
	};
	struct cm_id *id;

	event_address(event, LOCAL, &message.local);
	event_address(event, REMOTE, &message.remote);
	id = id_of(cm, &message);
	if (event_has(event, QP))
		id->qp_number = (u32)event_number(event, QP);
	if (step == CM_STEP_EVENT && message.kind <= CM_CONNECT_REQUEST)
		id->side = message.kind == CM_CONNECT_REQUEST ? SIDE_SERVER : SIDE_CLIENT;
	message.side = id->side;
	message.device = id->device;
	message.qp_number = id->qp_number;
	message.disconnected = id->disconnected;
	id->disconnected |= step == CM_STEP_DISCONNECT;
	if (step == CM_STEP_DESTROY)
		table_delete(&cm->ids, id);
	deliver(cm, &message);
}

static void id_attach(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_ATTACH);
}

static void qp_create(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_CREATE_QP);
}

static void event_handler(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_EVENT);
}

static void event_done(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_EVENT_DONE);
}

static void disconnect(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_DISCONNECT);
}

static void id_destroy(void *cm, const struct event *event)
{
	publish(cm, event, CM_STEP_DESTROY);
}

static void remove_one(void *cm, const struct event *event)
{
	deliver(cm, &(struct cm_message){
		.event = event, .step = CM_STEP_REMOVE_DEVICE, .device = event_string(event, DEVICE),
	});
}

#define ID_FIELDS	NUMBER("cm_id", ID), ADDRESS("srcaddr", LOCAL), ADDRESS("dstaddr", REMOTE)
/* An address that is not yet set may print as nothing. */
#define ID_TEXT(rest)	{ "cm.id={cm_id} src={srcaddr} dst={dstaddr} " rest, \
			  "cm.id={cm_id} src={srcaddr} dst= " rest, "cm.id={cm_id} src= dst= " rest }

static const struct event_spec specs[] = {
	{ "rdma_cma", "cm_id_attach", id_attach, PROFILE_DEFAULT,
	  { ID_FIELDS, STRING("devname", DEVICE) }, ID_TEXT("device={devname}"), "devname" },
	{ "rdma_cma", "cm_qp_create", qp_create, PROFILE_DEFAULT,
	  { ID_FIELDS, NUMBER("qp_num", QP) }, ID_TEXT("*qp_num={qp_num}"), "dstaddr" },
	{ "rdma_cma", "cm_event_handler", event_handler, PROFILE_DEFAULT,
	  { ID_FIELDS, NUMBER("event", KIND), NUMBER("status", STATUS) },
	  ID_TEXT("*({event}/{status})"), "dstaddr event status" },
	{ "rdma_cma", "cm_event_done", event_done, PROFILE_DEFAULT_STOCK,
	  { ID_FIELDS }, ID_TEXT("tos"), "" },
	{ "rdma_cma", "cm_disconnect", disconnect, PROFILE_DEFAULT,
	  { ID_FIELDS }, ID_TEXT("tos"), "dstaddr" },
	{ "rdma_cma", "cm_id_destroy", id_destroy, PROFILE_DEFAULT_STOCK,
	  { ID_FIELDS }, ID_TEXT("tos"), "" },
	{ "rdma_cma", "cm_remove_one", remove_one, PROFILE_DEFAULT, { STRING("name", DEVICE) } },
	{}
};

const struct event_family cm_family = {
	.coverage.adds = "why connections failed or closed",
	.specs = specs,
};

static void *create(struct session *session)
{
	struct cm_state *cm = xzalloc(sizeof(*cm));

	cm->session = session;
	return cm;
}

static void destroy(void *state)
{
	struct cm_state *cm = state;

	table_delete_all(&cm->ids);
	table_delete_all(&cm->attached);
	free(cm);
}

const struct protocol cm_tracker = {
	.families = (const struct event_family *const[]){ &cm_family, NULL },
	.create = create,
	.destroy = destroy,
};
