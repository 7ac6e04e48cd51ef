// SPDX-License-Identifier: GPL-2.0
/* Controllers, the associations that they belong to, and disks. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/nvme/stores/state.h"

#define DISKS_MAX	262144
#define QUEUES_MAX	(4 * CONNECTIONS_MAX)
#define ASK_EVERY_NS	(100 * NSEC_PER_MSEC)

struct controller *nvme_controller(struct nvme *nvme, const struct event *event, enum side side,
				   u64 id)
{
	u64 key = key_pair(event->host, side);
	struct controller *controller = table_get(&nvme->controllers, key, id);

	if (controller)
		return controller;
	controller = session_table_new(nvme->session, &nvme->controllers, sizeof(*controller),
				       2 * CONNECTIONS_MAX, "NVMe controllers", key, id);
	if (!controller)
		return NULL;
	controller->host = event->host;
	controller->side = side;
	controller->id = id;
	controller->asked_ns = UNKNOWN;
	controller->deleted_ns = UNKNOWN;
	controller->first_ns = event->time;
	/* In older kernels, a target's binary events have a pointer in place of the cntlid. */
	controller->cntlid = side == SIDE_SERVER && id <= UINT16_MAX ? (s64)id : UNKNOWN;
	return controller;
}

static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (; list; list = strchr(list, ',')) {
		list += *list == ',';
		if (!strncmp(list, name, length) && (!list[length] || list[length] == ','))
			return true;
	}
	return false;
}

struct controller_name nvme_controller_name(const struct controller *controller)
{
	struct controller_name name = { "nvmet" };

	if (controller->side == SIDE_CLIENT || known(controller->cntlid))
		snprintf(name.text, sizeof(name.text), "nvme%s%llu",
			 controller->side == SIDE_SERVER ? "t" : "", controller->id);
	return name;
}

/* Whether the user has said that it is RDMA's. */
static bool is_named(const struct nvme *nvme, const struct controller *controller)
{
	const char *named = host_fact(session_host(nvme->session, controller->host),
				      "nvme_controllers");

	return is_listed(named, nvme_controller_name(controller).text) ||
	       (controller->side == SIDE_SERVER && is_listed(named, "nvmet"));
}

/* The recorder writes "rdma ADDRESS" or another transport, for nvmeN and for a whole target. */
static const char *noted_transport(const struct nvme *nvme, const struct controller *controller)
{
	char fact[64];

	snprintf(fact, sizeof(fact), "nvme %s",
		 controller->side == SIDE_SERVER ? "nvmet" : nvme_controller_name(controller).text);
	return host_fact(session_host(nvme->session, controller->host), fact);
}

static void ask_facts(struct nvme *nvme, struct controller *controller)
{
	const char *noted = noted_transport(nvme, controller) ?: "mixed";
	const char *address = strchr(noted, ' ');
	struct address server = {};

	if (is_named(nvme, controller) || !strncmp(noted, "rdma", strlen("rdma")))
		controller->transport = TRANSPORT_RDMA;
	else if (strcmp(noted, "mixed") != 0)
		controller->transport = TRANSPORT_OTHER;
	if (!address || !address_from_text(&server, address + 1, strlen(address + 1)))
		return;
	if (server.port != NVME_RDMA_PORT && server.port != NVME_DISCOVERY_PORT)
		nvme->hosts[controller->host].port = server.port;
	nvme_bind(controller, nvme_association_new(nvme, controller->host, SIDE_CLIENT,
						   (struct address){}, server));
}

/* What the recorder has noted of a client's number may be about the controller before. */
void nvme_forget_transport(struct nvme *nvme, struct controller *controller)
{
	const char *noted = controller->side == SIDE_SERVER ? noted_transport(nvme, controller) : NULL;
	bool would_be_seen = nvme->hosts[controller->host].saw_cm && !nvme->lost_events;

	controller->association = NULL;
	controller->former = NULL;
	controller->asked_ns = UNKNOWN;
	controller->queueless = true;
	if (is_named(nvme, controller) || (noted && !strcmp(noted, "rdma")))
		controller->transport = TRANSPORT_RDMA;
	else
		controller->transport = would_be_seen ? TRANSPORT_OTHER : TRANSPORT_UNKNOWN;
}

bool nvme_is_rdma(struct nvme *nvme, struct controller *controller, s64 now_ns)
{
	if (controller->transport == TRANSPORT_UNKNOWN &&
	    controller->asked_ns < now_ns - ASK_EVERY_NS) {
		controller->asked_ns = now_ns;
		ask_facts(nvme, controller);
	}
	return controller->transport == TRANSPORT_RDMA;
}

struct nvme_disk *nvme_disk(struct nvme *nvme, unsigned int host, const char *name)
{
	struct nvme_disk *disk = name ? table_get(&nvme->disks, host, (uintptr_t)name) : NULL;
	const char *path, *namespace;
	char head[32];

	if (disk || !name)
		return disk;
	disk = session_table_new(nvme->session, &nvme->disks, sizeof(*disk), DISKS_MAX,
				 "NVMe disks", host, (uintptr_t)name);
	if (!disk)
		return NULL;
	disk->name = name;
	disk->lba_shift = -1;
	disk->served_ns = UNKNOWN;

	/* nvme0c1n2 is the path through controller 1 to nvme0n2. */
	path = strncmp(name, "nvme", strlen("nvme")) ? NULL : strchr(name, 'c');
	namespace = path ? strchr(path, 'n') : NULL;
	if (namespace && isdigit((u8)path[1]) && strlen(name) < sizeof(head)) {
		snprintf(head, sizeof(head), "%.*s%s", (int)(path - name), name, namespace);
		disk->head = nvme_disk(nvme, host, intern_string(head));
	}
	if (!disk->head)
		disk->head = disk;
	return disk;
}

struct nvme_disk *nvme_disk_of_dev(const struct nvme *nvme, unsigned int host, u32 dev)
{
	return owner_of(table_find(&nvme->disks_by_dev, host, dev), struct nvme_disk, by_dev);
}

void nvme_disk_set_dev(struct nvme *nvme, unsigned int host, struct nvme_disk *disk, u32 dev)
{
	struct nvme_disk *before;

	if (disk->dev == dev)
		return;
	before = nvme_disk_of_dev(nvme, host, dev);
	if (before) {
		table_remove(&nvme->disks_by_dev, &before->by_dev);
		before->dev = 0;
	}
	disk->dev = dev;
	table_add(&nvme->disks_by_dev, &disk->by_dev, host, dev);
}

/* A client's port changes with each connect, so a target knows it by its address alone. */
static u64 peer_key(unsigned int host, enum side side, const struct address *peer)
{
	return key_pair(host, side == SIDE_CLIENT ? peer->port + 1 : 0);
}

void nvme_association_set_ends(struct nvme *nvme, struct association *association,
			       struct address client, struct address server)
{
	const struct address *peer = association->side == SIDE_CLIENT ? &server : &client;
	struct connection *connection = connection_resolve(association->connection);

	association->client = client;
	association->server = server;
	table_add(&nvme->associations, &association->entry,
		  peer_key(association->host, association->side, peer), (uintptr_t)peer->host);
	if (connection && client.host)
		connection->client = client;
	if (connection && server.host)
		connection->server = server;
}

struct association *nvme_association_new(struct nvme *nvme, unsigned int host, enum side side,
					 struct address client, struct address server)
{
	struct association *association = session_table_new(nvme->session, &nvme->associations,
							    sizeof(*association),
							    2 * CONNECTIONS_MAX,
							    "NVMe associations", 0, 0);

	if (!association)
		return NULL;
	association->host = host;
	association->side = side;
	association->life = LIFE_ASSUMED_UP;
	association->building_ns = UNKNOWN;
	nvme_association_set_ends(nvme, association, client, server);
	return association;
}

struct association *nvme_associations_with(struct nvme *nvme, unsigned int host, enum side side,
					   const struct address *peer)
{
	return table_get(&nvme->associations, peer_key(host, side, peer), (uintptr_t)peer->host);
}

struct association *nvme_association_next(const struct association *association)
{
	return owner_of(table_find_next(&association->entry), struct association, entry);
}

void nvme_bind(struct controller *controller, struct association *association)
{
	if (controller->association && controller->association->controller == controller)
		controller->association->controller = NULL;
	controller->transport = TRANSPORT_RDMA;
	controller->association = association;
	if (association && association->side == controller->side)
		association->controller = controller;
}

struct association *nvme_association_of(struct nvme *nvme, struct controller *controller)
{
	struct controller *owner = controller;

	if (controller->association)
		return controller->association;
	/* Their commands may have paired the two ends before either was known to use RDMA. */
	if (controller->side == SIDE_SERVER && controller->peer)
		owner = controller->peer;
	if (!owner->association)
		nvme_bind(owner, nvme_association_new(nvme, owner->host, owner->side,
						      (struct address){}, (struct address){}));
	nvme_bind(controller, owner->association);
	return controller->association;
}

struct connection *nvme_connection(struct nvme *nvme, struct association *association)
{
	struct connection *connection;

	if (!association)
		return NULL;
	if (!association->connection) {
		association->connection = session_new_connection(nvme->session, PROTOCOL_NVME,
								 association->host,
								 association->side);
		association->connection->client = association->client;
		association->connection->server = association->server;
	}
	connection = connection_resolve(association->connection);
	if (!connection->label && association->controller)
		connection->label = intern_string(nvme_controller_name(association->controller).text);
	return connection;
}

struct signal_origin nvme_origin(struct nvme *nvme, struct association *association, enum side side,
				 s64 time_ns)
{
	return (struct signal_origin){
		nvme->session, nvme_connection(nvme, association), side, time_ns,
		association ? &association->life : NULL
	};
}

void nvme_queue_free(struct nvme *nvme, struct nvme_queue *queue)
{
	if (!queue)
		return;
	pending_remove(&queue->unclaimed);
	table_remove(&nvme->queues_by_client, &queue->by_client);
	table_delete(&nvme->queues, queue);
}

struct nvme_queue *nvme_queue_new(struct nvme *nvme, u64 high, u64 low, enum side side,
				  struct address client, struct address server)
{
	struct nvme_queue *queue;

	nvme_queue_free(nvme, table_get(&nvme->queues, high, low));
	/* A recording need not have cm_id_destroy. A queue that is not known is still followed. */
	if (table_count(&nvme->queues) == QUEUES_MAX)
		nvme_queue_free(nvme, container_of(nvme->queues.oldest, struct nvme_queue, entry));
	queue = table_new(&nvme->queues, sizeof(*queue), QUEUES_MAX, high, low);
	queue->side = side;
	queue->client = client;
	queue->server = server;
	if (side == SIDE_CLIENT)
		table_add(&nvme->queues_by_client, &queue->by_client, (uintptr_t)client.host,
			  client.port);
	return queue;
}
