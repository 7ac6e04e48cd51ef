// SPDX-License-Identifier: GPL-2.0
/*
 * The connection manager's events, which are all that stock drivers show of their
 * queues. joins/connect.c says how a queue is tied to its controller.
 */
#include "protocol/nvme/handlers/handlers.h"

/* From an admin queue's Connect to the start of the I/O queues. */
#define BUILDING_NS	(5 * NSEC_PER_SEC)
/* From the close of a controller to the removal of the device that was waiting for it. */
#define REMOVAL_NS	(2 * NSEC_PER_SEC)

static bool is_nvme_port(const struct nvme_host *host, unsigned int port)
{
	return port == NVME_RDMA_PORT || port == NVME_DISCOVERY_PORT || (port && port == host->port);
}

static struct nvme_queue *find_queue(struct nvme *nvme, const struct cm_message *cm)
{
	return table_get(&nvme->queues, key_pair(cm->event->host, cm->id), (uintptr_t)cm->local.host);
}

static struct nvme_queue *queue_new(struct nvme *nvme, const struct cm_message *cm, enum side side)
{
	return nvme_queue_new(nvme, key_pair(cm->event->host, cm->id), (uintptr_t)cm->local.host, side,
			      side == SIDE_CLIENT ? cm->local : cm->remote,
			      side == SIDE_CLIENT ? cm->remote : cm->local);
}

/* A new queue is an I/O queue if some controller of that target is just being set up. */
static void begin_attempt(struct nvme *nvme, const struct cm_message *cm, struct nvme_queue *queue)
{
	struct association *each = nvme_associations_with(nvme, cm->event->host, SIDE_CLIENT,
							  &cm->remote);
	struct signal_origin at;

	queue->begun_ns = cm->event->time;
	for (; each; each = nvme_association_next(each)) {
		if (each->life.phase == PHASE_UP && each->building_ns > cm->event->time - BUILDING_NS) {
			each->building_ns = cm->event->time;
			queue->association = each;
			queue->for_io = true;
			return;
		}
	}
	queue->association = nvme_association_to_connect(nvme, cm->event->host, cm->local, cm->remote);
	at = nvme_origin(nvme, queue->association, SIDE_CLIENT, cm->event->time);
	life_connecting(&at, UNKNOWN, "the host is waiting for the target to accept its admin queue");
}

/*
 * The association of a queue that was connected before the trace began: the only one
 * with this target that could own it, or else one that stands for them all until a
 * command shows whose it is.
 */
static struct association *unknown_queues_owner(struct nvme *nvme, const struct cm_message *cm)
{
	struct association *each = nvme_associations_with(nvme, cm->event->host, SIDE_CLIENT,
							  &cm->remote);
	struct association *only = NULL;
	unsigned int count = 0;

	for (; each; each = nvme_association_next(each)) {
		if (each->life.phase != PHASE_UP && cm->event->time - each->life.phase_ns < BUILDING_NS)
			return NULL;
		if (each->life.phase != PHASE_UP || each->knows_admin_queue)
			continue;
		if (!each->controller || each->closing.list)
			return each;
		only = each;
		count++;
	}
	return count == 1 ? only :
	       nvme_association_new(nvme, cm->event->host, SIDE_CLIENT, cm->local, cm->remote);
}

static void client_disconnects(struct nvme *nvme, const struct cm_message *cm,
			       const struct nvme_queue *queue)
{
	struct association *association = queue ? queue->association : unknown_queues_owner(nvme, cm);
	struct nvme_thread *thread = nvme_thread(nvme, cm->event);
	bool own_call = cm->step == CM_STEP_DISCONNECT;

	if (!association)
		return;
	if (own_call) {
		thread->disconnected = association;
		thread->disconnected_ns = cm->event->time;
	}
	/* The peer's answer to this end's disconnect looks just like one of its own. */
	if (!own_call && cm->disconnected)
		return;
	nvme_begin_closing(nvme, association, cm->event->time);
	if (!association->closing.list)
		return;
	if (!own_call && cm->kind == CM_ADDR_CHANGE) {
		struct signal_origin at = nvme_origin(nvme, association, SIDE_CLIENT, cm->event->time);

		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_ADDRESS_CHANGED,
			      "the host's address moved to another port");
	} else if (!own_call && association->closing.since_ns == cm->event->time) {
		association->peer_closed = true;
	}
	if (queue && queue->is_admin)
		nvme_end_closing(nvme, association, cm->event->time,
				 !own_call || association->peer_closed ||
				 nvme->hosts[cm->event->host].saw_commands);
}

static void attempt_fails(struct nvme *nvme, const struct cm_message *cm, struct nvme_queue *queue)
{
	struct signal_origin at = nvme_origin(nvme, queue->association, SIDE_CLIENT, cm->event->time);

	if (!at.life || (at.life->phase == PHASE_UP && !queue->for_io))
		return;
	at.life->refused &= at.life->phase != PHASE_UP;
	queue->association->building_ns = UNKNOWN;
	if (cm->step == CM_STEP_EVENT)
		life_attempt_ended(&at, cm->kind, cm->status);
	else
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
				    "the host gave up waiting for the target");
}

/* Whether steps in connecting @queue's controller may be among lost events. */
static bool is_near_gap(const struct nvme_host *host, const struct nvme_queue *queue)
{
	return host->gap_ns && host->gap_ns > queue->begun_ns - BUILDING_NS;
}

static void client_event(struct nvme *nvme, const struct cm_message *cm, struct nvme_queue *queue)
{
	const struct nvme_host *host = &nvme->hosts[cm->event->host];
	struct association *association = queue ? queue->association : NULL;
	bool is_event = cm->step == CM_STEP_EVENT;

	if (cm->step == CM_STEP_DISCONNECT ||
	    (is_event && (cm->kind == CM_DISCONNECTED || cm->kind == CM_ADDR_CHANGE))) {
		client_disconnects(nvme, cm, queue);
	} else if (!association) {
		return;
	} else if (is_event && cm->kind == CM_ESTABLISHED) {
		struct signal_origin at = nvme_origin(nvme, association, SIDE_CLIENT, cm->event->time);

		/* No Connect may ever be seen. */
		if ((!host->saw_commands || is_near_gap(host, queue)) && !queue->for_io) {
			association->building_ns = cm->event->time;
			life_up(&at);
		}
	} else if (is_event ? cm_event_ends_attempt(cm->kind) :
			      cm->step == CM_STEP_DESTROY && !queue->for_io &&
			      association->life.phase == PHASE_CONNECTING && !queue->failed &&
			      host->gap_ns <= queue->begun_ns) {
		attempt_fails(nvme, cm, queue);
		queue->failed = true;
	}
}

static void target_event(struct nvme *nvme, const struct cm_message *cm,
			 const struct nvme_queue *queue)
{
	struct nvme_host *host = &nvme->hosts[cm->event->host];
	const char *process = event_process(cm->event);
	bool by_peer = cm->step == CM_STEP_EVENT && cm->kind == CM_DISCONNECTED;
	struct nvme_thread *thread;

	if (cm->disconnected || (!by_peer && cm->step != CM_STEP_DISCONNECT))
		return;
	/* The driver answers the peer with a disconnect of its own. */
	thread = nvme_thread(nvme, cm->event);
	if (!by_peer && thread->answering_id == cm->id + 1)
		return;
	thread->answering_id = by_peer ? cm->id + 1 : 0;
	if (by_peer || nvme_is_worker(process))
		process = NULL;
	host->disconnect = (typeof(host->disconnect)){
		cm->event->time, cm->remote, cm->local, by_peer, { process, cm->event->pid }
	};
	if (queue && queue->controller && !host->own_target &&
	    queue->generation == queue->controller->generation)
		nvme_target_closed(nvme, queue->controller, cm->event->time, by_peer,
				   process ? &host->disconnect.asker : NULL);
}

/* Whether the client has just deleted the controller, because the device is going. */
static bool left_with_device(const struct association *association, const struct cm_message *cm)
{
	const char *device = connection_resolve(association->connection)->client_device;

	return association->host == cm->event->host && association->life.phase == PHASE_CLOSED &&
	       association->closed_by_worker && (!device || device == cm->device) &&
	       cm->event->time - association->life.phase_ns <= REMOVAL_NS;
}

/* The drivers close a device's controllers as if asked to, and only then is the device gone. */
static void device_removed(struct nvme *nvme, const struct cm_message *cm)
{
	struct association *association;
	struct signal_origin at;

	table_for_each(association, &nvme->associations, entry) {
		if (!association->connection)
			continue;
		if (left_with_device(association, cm)) {
			at = nvme_origin(nvme, association, SIDE_CLIENT, association->life.phase_ns);
			association->life.phase = PHASE_UP;
			signal_device_removed(&at, cm->device);
			life_lost(&at, NULL);
		} else if (association->target_closer && association->target_closer == cm->event->pid &&
			   cm->event->time - association->target_closed_ns <= REMOVAL_NS) {
			at = nvme_origin(nvme, association, SIDE_SERVER, association->target_closed_ns);
			signal_device_removed(&at, cm->device);
		}
	}
}

void nvme_on_cm(void *state, const struct cm_message *cm)
{
	struct nvme *nvme = state;
	struct nvme_host *host = &nvme->hosts[cm->event->host];
	bool is_event = cm->step == CM_STEP_EVENT;
	bool to_target = is_nvme_port(host, cm->remote.port);
	struct nvme_queue *queue;

	host->saw_cm = true;
	/* An idle trace has too few events for this to be done in time otherwise. */
	nvme_settle_closing(nvme, cm->event->time, false);
	if (cm->step == CM_STEP_REMOVE_DEVICE && cm->device)
		device_removed(nvme, cm);
	if (cm->step == CM_STEP_ATTACH || !cm->remote.port)
		return;

	/* A queue to any other port is followed too, in case a Connect should claim it. */
	queue = find_queue(nvme, cm);
	if (is_event && cm->kind == CM_CONNECT_REQUEST) {
		queue = queue_new(nvme, cm, SIDE_SERVER);
	} else if (is_event && (cm->kind == CM_ADDR_RESOLVED || cm->kind == CM_ADDR_ERROR ||
				(!queue && to_target && (cm_event_ends_attempt(cm->kind) ||
							 cm->kind == CM_ESTABLISHED)))) {
		queue = queue_new(nvme, cm, SIDE_CLIENT);
		if (to_target && !host->own_client)
			begin_attempt(nvme, cm, queue);
	}
	if (queue && is_event && cm->kind == CM_ESTABLISHED &&
	    (is_nvme_port(host, queue->server.port) ||
	     (known(cm->qp_number) && protocol_of_port(queue->server.port) == PROTOCOL_COUNT))) {
		queue->device = cm->device;
		queue->qp_number = cm->qp_number;
		pending_move(&queue->unclaimed, &host->unclaimed[queue->side], cm->event->time);
	}

	if ((queue ? queue->side == SIDE_CLIENT : to_target) && !host->own_client)
		client_event(nvme, cm, queue);
	else if ((queue && queue->controller) || is_nvme_port(host, cm->local.port))
		target_event(nvme, cm, queue);
	if (cm->step == CM_STEP_DESTROY)
		nvme_queue_free(nvme, queue);
}

const struct event_family nvme_cm_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "connection_manager",
		.side = SIDE_BOTH,
		.events = "-e rdma_cma",
		.adds = "which controllers are RDMA's, who disconnected, and why a connect failed",
	},
	.tracked_by = &cm_family,
};
