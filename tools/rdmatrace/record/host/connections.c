// SPDX-License-Identifier: GPL-2.0
/* Lists RDMA CM connections over netlink, as "rdma resource show cm_id" does. */
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/host/facts.h"

#define REPLY_BYTES	32768

/* A run of attributes, or the value of one. */
struct nla_span {
	const char *data;
	size_t length;
};

struct nldev_query {
	int fd;
	u32 *devices;
	unsigned int device_count;
	void (*each)(void *context, const struct cm_connection *connection);
	void *context;
};

/* Takes the next attribute of @type off @rest. Its data is NULL if there is none. */
static struct nla_span take(struct nla_span *rest, int type)
{
	while (rest->length >= NLA_HDRLEN) {
		const struct nlattr *attribute = (const void *)rest->data;
		size_t step = min64(NLA_ALIGN(attribute->nla_len), rest->length);

		if (attribute->nla_len < NLA_HDRLEN || attribute->nla_len > rest->length)
			break;
		rest->data += step;
		rest->length -= step;
		if ((attribute->nla_type & NLA_TYPE_MASK) == type)
			return (struct nla_span){ (const char *)attribute + NLA_HDRLEN,
						 attribute->nla_len - NLA_HDRLEN };
	}
	return (struct nla_span){};
}

static struct nla_span find(struct nla_span attributes, int type)
{
	return take(&attributes, type);
}

static const char *find_string(struct nla_span attributes, int type)
{
	struct nla_span value = find(attributes, type);

	return value.length && !value.data[value.length - 1] ? value.data : NULL;
}

static bool find_u32(struct nla_span attributes, int type, u32 *number)
{
	struct nla_span value = find(attributes, type);

	if (value.length != sizeof(*number))
		return false;
	memcpy(number, value.data, sizeof(*number));
	return true;
}

static bool find_address(struct nla_span attributes, int type, struct address *address)
{
	struct nla_span value = find(attributes, type);

	return value.data && address_from_sockaddr(address, value.data, value.length);
}

static void note_device(struct nldev_query *query, struct nla_span message)
{
	query->devices = xreallocarray(query->devices, query->device_count + 1, sizeof(u32));
	if (find_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, &query->devices[query->device_count]))
		query->device_count++;
}

static void note_connections(struct nldev_query *query, struct nla_span message)
{
	struct nla_span table = find(message, RDMA_NLDEV_ATTR_RES_CM_ID), entry;

	while ((entry = take(&table, RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY)).data) {
		struct cm_connection found = {
			.module = find_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME),
			.device = find_string(message, RDMA_NLDEV_ATTR_DEV_NAME),
		};

		/* Listeners have no queue pair, and programs' connections no module. */
		if (found.module && found.device &&
		    find_u32(entry, RDMA_NLDEV_ATTR_RES_LQPN, &found.qp_number) &&
		    find_address(entry, RDMA_NLDEV_ATTR_RES_SRC_ADDR, &found.local) &&
		    find_address(entry, RDMA_NLDEV_ATTR_RES_DST_ADDR, &found.remote))
			query->each(query->context, &found);
	}
}

static void dump(struct nldev_query *query, int command, const u32 *device,
		 void (*note)(struct nldev_query *query, struct nla_span message))
{
	struct {
		struct nlmsghdr header;
		struct nlattr attribute;
		u32 device;
	} request = {
		.header.nlmsg_len = device ? sizeof(request) : NLMSG_HDRLEN,
		.header.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command),
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
		.attribute = { NLA_HDRLEN + sizeof(u32), RDMA_NLDEV_ATTR_DEV_INDEX },
		.device = device ? *device : 0,
	};
	struct nlmsghdr reply[REPLY_BYTES / sizeof(struct nlmsghdr)];
	ssize_t length;

	if (send(query->fd, &request, request.header.nlmsg_len, 0) < 0)
		return;
	/* The kernel queues each part before send() or the recv() before it returns. */
	while ((length = recv(query->fd, reply, sizeof(reply), MSG_DONTWAIT)) > 0)
		for (struct nlmsghdr *part = reply; NLMSG_OK(part, length);
		     part = NLMSG_NEXT(part, length))
			if (part->nlmsg_type >= NLMSG_MIN_TYPE)
				note(query, (struct nla_span){ NLMSG_DATA(part),
							      part->nlmsg_len - NLMSG_HDRLEN });
}

void each_cm_connection(void (*each)(void *context, const struct cm_connection *connection),
			void *context)
{
	struct nldev_query query = { .each = each, .context = context };

	/* To open the socket would load the RDMA core where nothing uses it. */
	if (access("/sys/class/infiniband", F_OK))
		return;
	query.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);
	if (query.fd < 0)
		return;
	dump(&query, RDMA_NLDEV_CMD_GET, NULL, note_device);
	for (unsigned int i = 0; i < query.device_count; i++)
		dump(&query, RDMA_NLDEV_CMD_RES_CM_ID_GET, &query.devices[i], note_connections);
	free(query.devices);
	close(query.fd);
}
