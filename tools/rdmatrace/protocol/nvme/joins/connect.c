// SPDX-License-Identifier: GPL-2.0
/*
 * Ties RDMA connections to controllers. The connection manager names no controller,
 * and NVMe's stock events name no address or transport. But each queue is first
 * established, and then carries one Connect command. So a Connect claims a queue
 * that was just established and is unclaimed, which also proves that its controller
 * is RDMA's: TCP and loop controllers send Connect too, and have no such queue.
 *
 * Example: 192.0.2.2:38249 is established to 192.0.2.1:4420 at 18.448, and nvme0
 * sends the Connect of an admin queue at 18.455. That connection is nvme0's.
 */
#include "protocol/nvme/joins/joins.h"

/* A client may establish all its I/O queues before it sends the first of their Connects. */
#define ADMIN_CLAIM_NS	NSEC_PER_SEC
#define IO_CLAIM_NS	(60 * NSEC_PER_SEC)

static bool same_target(const struct address *a, const struct address *b)
{
	return !a->host || !b->host || (a->host == b->host && a->port == b->port);
}

struct association *nvme_association_to_connect(struct nvme *nvme, unsigned int host,
						struct address client, struct address server)
{
	struct association *each = nvme_associations_with(nvme, host, SIDE_CLIENT, &server);
	struct association *down = NULL;

	for (; each; each = nvme_association_next(each)) {
		if (each->closing.list && (each->cancelled || each->peer_closed))
			nvme_end_closing(nvme, each, each->closing.since_ns, true);
		if (each->life.phase == PHASE_DOWN &&
		    (!down || each->life.phase_ns < down->life.phase_ns))
			down = each;
	}
	return down ? down : nvme_association_new(nvme, host, SIDE_CLIENT, client, server);
}

/* The newest that was established in time, for an admin queue; else the oldest of @of. */
static struct nvme_queue *claim(struct nvme *nvme, unsigned int host, enum side side,
				const struct association *of, s64 time_ns)
{
	struct pending_list *unclaimed = &nvme->hosts[host].unclaimed[side];
	struct nvme_queue *queue, *best = NULL;

	while ((queue = pending_due(unclaimed, time_ns - IO_CLAIM_NS, CONNECTIONS_MAX,
				    struct nvme_queue, unclaimed)))
		pending_remove(&queue->unclaimed);
	pending_for_each_reverse(queue, unclaimed, unclaimed) {
		/* Its own Connect may be among the lost events. */
		if (!of && queue->unclaimed.since_ns < nvme->hosts[host].gap_ns)
			break;
		if (of ? same_target(&queue->server, &of->server) &&
			 (side == SIDE_CLIENT || !of->client.host ||
			  queue->client.host == of->client.host) :
			 queue->unclaimed.since_ns <= time_ns &&
			 (!best || (best->for_io && !queue->for_io)))
			best = queue;
		if (!of && queue->unclaimed.since_ns < time_ns - ADMIN_CLAIM_NS) {
			best = best == queue ? NULL : best;
			break;
		}
	}
	if (best) {
		pending_remove(&best->unclaimed);
		best->is_admin = !of;
	}
	return best;
}

void nvme_describe_association(struct nvme *nvme, struct association *association,
			       const struct nvme_queue *queue)
{
	struct connection *connection = nvme_connection(nvme, association);

	nvme_association_set_ends(nvme, association, queue->client, queue->server);
	connection->sides |= queue->side;
	if (queue->device && queue->side == SIDE_CLIENT)
		connection->client_device = queue->device;
	else if (queue->device)
		connection->server_device = queue->device;
	if (queue->side == association->side && known(queue->qp_number))
		connection->qp_number = queue->qp_number;
}

/* The attempt was taken for a new controller's, and turns out to be that of @own. */
static void fold_into(struct nvme *nvme, struct association *own, struct association *guessed,
		      s64 time_ns)
{
	struct signal_origin at = nvme_origin(nvme, guessed, SIDE_CLIENT, time_ns);

	if (guessed->controller)
		return;
	guessed->building_ns = UNKNOWN;
	life_up(&at);
	life_closed(&at);
	connection_merge(nvme_connection(nvme, own), at.connection);
}

static void take_admin_queue(struct nvme *nvme, struct controller *controller,
			     struct nvme_queue *queue, s64 time_ns)
{
	struct association *own = controller->association, *guessed = queue->association;
	struct signal_origin at;

	if (own && (own->life.phase == PHASE_CLOSED || !same_target(&own->server, &queue->server)))
		own = NULL;
	if (own && guessed && own != guessed && own->life.lost)
		fold_into(nvme, own, guessed, time_ns);
	else if (guessed && !guessed->controller)
		own = guessed;
	if (!own)
		own = nvme_association_new(nvme, controller->host, SIDE_CLIENT, queue->client,
					   queue->server);
	nvme_bind(controller, own);
	queue->association = own;
	if (!own)
		return;
	if (queue->server.port != NVME_RDMA_PORT && queue->server.port != NVME_DISCOVERY_PORT)
		nvme->hosts[controller->host].port = queue->server.port;
	own->knows_admin_queue = true;
	nvme_describe_association(nvme, own, queue);
	at = nvme_origin(nvme, own, SIDE_CLIENT, time_ns);
	if (own->life.phase != PHASE_UP || !known(own->life.phase_ns))
		life_connecting(&at, UNKNOWN, "the host is waiting for the reply to Connect");
}

/* Whether @controller's admin queue may have been established where the trace does not show it. */
static bool may_have_unseen_queue(struct nvme *nvme, const struct controller *controller)
{
	return !controller->queueless || nvme->lost_events ||
	       controller->first_ns - ADMIN_CLAIM_NS < session_host_start_ns(nvme->session,
									     controller->host);
}

/* In a trace that begins after the admin queue, each I/O queue was taken for a new controller's. */
static void take_io_queue(struct nvme *nvme, struct controller *controller, s64 time_ns)
{
	struct association *own = controller->association, *guessed;
	struct nvme_queue *queue = NULL;
	struct signal_origin at;

	if (own || may_have_unseen_queue(nvme, controller))
		queue = claim(nvme, controller->host, SIDE_CLIENT, own ?: &(struct association){},
			      time_ns);
	/* One from before its admin queue's Connect is another's, whose own Connect was lost. */
	if (queue && !own && controller->queueless && queue->unclaimed.since_ns < controller->first_ns)
		queue = NULL;
	guessed = queue && !queue->for_io ? queue->association : NULL;
	if (guessed && !own && !guessed->controller) {
		own = guessed;
		nvme_bind(controller, own);
	}
	if (!own)
		return;
	own->has_io_queue = true;
	if (queue)
		queue->association = own;
	if (!guessed || own->knows_admin_queue)
		return;
	queue->for_io = true;
	if (guessed != own)
		fold_into(nvme, own, guessed, time_ns);
	nvme_describe_association(nvme, own, queue);
	own->building_ns = time_ns;
	at = nvme_origin(nvme, own, SIDE_CLIENT, time_ns);
	life_up(&at);
}

void nvme_client_connects(struct nvme *nvme, struct controller *controller, bool admin, s64 time_ns)
{
	const struct nvme_host *host = &nvme->hosts[controller->host];
	struct association *own = controller->association;
	bool exists = own && own->life.phase != PHASE_CLOSED && own->controller == controller;
	struct nvme_queue *queue;

	if (host->own_client && exists)
		return;
	if (!admin) {
		take_io_queue(nvme, controller, time_ns);
		return;
	}
	/* It was not seen to close, and yet it connects again. */
	if (own && (own->closing.list || (own->life.phase == PHASE_UP && controller->first_ns < time_ns &&
					  !known(own->building_ns) && !nvme->lost_events)))
		nvme_end_closing(nvme, own, time_ns, true);
	controller->deleted_ns = UNKNOWN;
	controller->cntlid = UNKNOWN;
	queue = claim(nvme, controller->host, SIDE_CLIENT, NULL, time_ns);
	if (queue)
		take_admin_queue(nvme, controller, queue, time_ns);
	else if (!exists)
		nvme_forget_transport(nvme, controller);
}

void nvme_signal_connect_status(const struct signal_origin *at, unsigned int status)
{
	static const struct symbol reasons[] = {
		{ "it does not know this format of the command", 0x180 },
		{ "its controllers are busy", 0x181 },
		{ "a parameter is invalid, most often the subsystem's NQN", 0x182 },
		{ "discovery must start again", 0x183 },
		{ "this host's NQN is not allowed", 0x184 },
		{ "it requires authentication", 0x191 },
		{}
	};
	const char *reason = symbol_name(reasons, status & NVME_STATUS_CODE);

	if (nvme_is_path_error(status))
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED, "the Connect command got no answer");
	else
		life_attempt_failed(at, SIGNAL_CONNECT_REJECTED,
				    "the target refused Connect with status 0x%x%s%s", status,
				    reason ? ": " : "", reason ? reason : "");
}

void nvme_client_connected(struct nvme *nvme, struct controller *controller, bool admin,
			   unsigned int status, s64 time_ns)
{
	struct association *own;
	struct signal_origin at;

	if (nvme->hosts[controller->host].own_client || !nvme_is_rdma(nvme, controller, time_ns))
		return;
	own = nvme_association_of(nvme, controller);
	at = nvme_origin(nvme, own, SIDE_CLIENT, time_ns);
	if (!own)
		return;
	if (status) {
		own->life.refused &= own->knows_admin_queue && !admin;
		own->building_ns = UNKNOWN;
		nvme_signal_connect_status(&at, status);
		/* A first connect that fails frees the controller's number. */
		if (!own->life.lost)
			own->controller = NULL;
	} else if (admin) {
		own->building_ns = time_ns;
		own->has_io_queue = false;
		life_up(&at);
	}
}

/* The association of the client that is at the other end of a target's @queue, if recorded. */
static struct association *client_end(struct nvme *nvme, const struct nvme_queue *queue)
{
	struct nvme_queue *other = owner_of(table_find_newest(&nvme->queues_by_client,
							      (uintptr_t)queue->client.host,
							      queue->client.port),
					    struct nvme_queue, by_client);

	return other ? other->association : NULL;
}

/*
 * A client that comes back gets a new controller, so only its address shows who it is.
 * One whose address was never seen is taken to be the first that comes.
 */
static struct association *lost_target_end(struct nvme *nvme, unsigned int host,
					   const struct nvme_queue *queue)
{
	const struct address *clients[] = { &queue->client, &(struct address){} };
	struct association *each;

	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		for (each = nvme_associations_with(nvme, host, SIDE_SERVER, clients[i]); each;
		     each = nvme_association_next(each))
			if (each->side == SIDE_SERVER && each->life.phase == PHASE_DOWN &&
			    same_target(&each->server, &queue->server))
				return each;
	return NULL;
}

static struct association *target_end(struct nvme *nvme, unsigned int host,
				      const struct nvme_queue *queue)
{
	struct association *each = lost_target_end(nvme, host, queue);

	if (each)
		return each;
	each = nvme_association_new(nvme, host, SIDE_SERVER, queue->client, queue->server);
	if (each)
		each->life.phase = PHASE_CONNECTING;
	return each;
}

void nvme_target_opens(struct nvme *nvme, struct controller *controller, struct nvme_queue *queue,
		       s64 time_ns)
{
	struct association *association = client_end(nvme, queue);
	struct association *lost = NULL;
	struct signal_origin at;

	/* Both ends reported the loss, before anything had shown that they are one connection. */
	if (association && known(time_ns))
		lost = lost_target_end(nvme, controller->host, queue);
	if (lost) {
		at = nvme_origin(nvme, lost, SIDE_SERVER, time_ns);
		life_up(&at);
		connection_merge(nvme_connection(nvme, association), at.connection);
	}
	if (!association)
		association = controller->association ? controller->association :
							target_end(nvme, controller->host, queue);
	nvme_bind(controller, association);
	queue->association = association;
	if (!association)
		return;
	nvme_describe_association(nvme, association, queue);
	at = nvme_origin(nvme, association, SIDE_SERVER, time_ns);
	if (association->side == SIDE_SERVER && known(time_ns))
		life_up(&at);
	else if (association->side == SIDE_SERVER)
		association->life.phase = PHASE_UP;
	else if (association->controller)
		controller->peer = association->controller;
}

struct signal_origin nvme_refusal_origin(struct nvme *nvme, unsigned int host,
					 const struct nvme_queue *queue, s64 time_ns)
{
	struct association *association = client_end(nvme, queue) ? NULL :
					  target_end(nvme, host, queue);

	if (association)
		association->life.refused = false;
	return nvme_origin(nvme, association, SIDE_SERVER, time_ns);
}

void nvme_target_connected(struct nvme *nvme, const struct event *event,
			   struct controller *controller, bool admin, unsigned int status,
			   s64 arrived_ns)
{
	const struct nvme_host *host = &nvme->hosts[event->host];
	const struct association *own = controller && !admin ? controller->association : NULL;
	struct nvme_queue *queue = admin || own ?
				   claim(nvme, event->host, SIDE_SERVER, own, arrived_ns) : NULL;
	struct signal_origin at;

	/* Its admin queue may be in a gap. Left unclaimed, this one would pass for the next's. */
	if (!admin && !own && host->gap_ns)
		claim(nvme, event->host, SIDE_SERVER, &(struct association){}, arrived_ns);
	if (status && queue) {
		at = nvme_refusal_origin(nvme, event->host, queue, event->time);
		nvme_signal_connect_status(&at, status);
	}
	if (status || !controller || !admin)
		return;
	controller->shut_down = false;
	if (host->own_target && controller->association)
		return;
	/* The cntlid may have passed to another client, and another transport. */
	controller->generation++;
	controller->peer = NULL;
	nvme_forget_transport(nvme, controller);
	if (!queue) {
		struct nvme_queue unseen = { .side = SIDE_SERVER, .qp_number = UNKNOWN };

		if (controller->transport == TRANSPORT_RDMA && lost_target_end(nvme, event->host, &unseen))
			nvme_target_opens(nvme, controller, &unseen, event->time);
		return;
	}
	queue->controller = controller;
	queue->generation = controller->generation;
	nvme_target_opens(nvme, controller, queue, event->time);
}
