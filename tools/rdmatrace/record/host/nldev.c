// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libmnl/libmnl.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "record/host/nldev.h"

#define REPLY_BYTES	32768

static const struct resource_dump {
	int command, table;
} dumps[] = {
	[NLDEV_CM_IDS] = { RDMA_NLDEV_CMD_RES_CM_ID_GET, RDMA_NLDEV_ATTR_RES_CM_ID },
	[NLDEV_QPS] = { RDMA_NLDEV_CMD_RES_QP_GET, RDMA_NLDEV_ATTR_RES_QP },
	[NLDEV_CQS] = { RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_ATTR_RES_CQ },
	[NLDEV_MRS] = { RDMA_NLDEV_CMD_RES_MR_GET, RDMA_NLDEV_ATTR_RES_MR },
};

struct nldev_query {
	const struct resource_dump *dump;
	const char *device;
	nldev_visitor *visit;
	void *context;
	u32 *indices;			/* of the devices that are wanted */
	unsigned int count;
};

s64 nldev_number(const struct nldev_entry *entry, enum rdma_nldev_attr type)
{
	const struct nlattr *attribute = entry->attributes[type];

	switch (attribute ? mnl_attr_get_payload_len(attribute) : 0) {
	case sizeof(u8):
		return mnl_attr_get_u8(attribute);
	case sizeof(u32):
		return mnl_attr_get_u32(attribute);
	case sizeof(u64):
		return (s64)(mnl_attr_get_u64(attribute) & INT64_MAX);
	default:
		return UNKNOWN;
	}
}

const char *nldev_string(const struct nldev_entry *entry, enum rdma_nldev_attr type)
{
	const struct nlattr *attribute = entry->attributes[type];

	return attribute && !mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING) ?
	       mnl_attr_get_str(attribute) : NULL;
}

bool nldev_address(const struct nldev_entry *entry, enum rdma_nldev_attr type,
		   struct address *address)
{
	const struct nlattr *attribute = entry->attributes[type];

	*address = (struct address){};
	return attribute && address_from_sockaddr(address, mnl_attr_get_payload(attribute),
						  mnl_attr_get_payload_len(attribute));
}

static int keep_attribute(const struct nlattr *attribute, void *data)
{
	struct nldev_entry *entry = data;

	if (mnl_attr_get_type(attribute) < ARRAY_SIZE(entry->attributes))
		entry->attributes[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

static int take_device(const struct nlmsghdr *message, void *data)
{
	struct nldev_query *query = data;
	struct nldev_entry device = {};

	mnl_attr_parse(message, 0, keep_attribute, &device);
	if (query->device &&
	    strcmp(query->device, nldev_string(&device, RDMA_NLDEV_ATTR_DEV_NAME) ?: "") != 0)
		return MNL_CB_OK;
	query->indices = xreallocarray(query->indices, query->count + 1, sizeof(u32));
	query->indices[query->count++] = nldev_number(&device, RDMA_NLDEV_ATTR_DEV_INDEX);
	return MNL_CB_OK;
}

static int take_resources(const struct nlmsghdr *message, void *data)
{
	const struct nldev_query *query = data;
	struct nldev_entry device = {};
	const struct nlattr *table;
	struct nlattr *row;

	mnl_attr_parse(message, 0, keep_attribute, &device);
	table = device.attributes[query->dump->table];
	if (!table)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(row, table) {
		struct nldev_entry entry = device;

		mnl_attr_parse_nested(row, keep_attribute, &entry);
		query->visit(query->context, &entry);
	}
	return MNL_CB_OK;
}

/* A dump that fails half-way says so in its last message, which libmnl would take as success. */
static int take_end(const struct nlmsghdr *message, void *data)
{
	const int *error = mnl_nlmsg_get_payload(message);

	if (mnl_nlmsg_get_payload_len(message) < sizeof(*error) || !*error)
		return MNL_CB_STOP;
	errno = abs(*error);
	return MNL_CB_ERROR;
}

static int dump(struct mnl_socket *socket, int command, const u32 *index, mnl_cb_t take,
		struct nldev_query *query)
{
	static mnl_cb_t ends[] = { [NLMSG_ERROR] = take_end, [NLMSG_DONE] = take_end };
	struct nlmsghdr buffer[REPLY_BYTES / sizeof(struct nlmsghdr)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	ssize_t result;

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	if (index)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, *index);
	result = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (result > 0) {
		result = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (result > 0)
			result = mnl_cb_run2(buffer, result, 0, 0, take, query, ends,
					     ARRAY_SIZE(ends));
	}
	return result < 0 ? -errno : 0;
}

int nldev_each(enum nldev_resource resource, const char *device, nldev_visitor *visit,
	       void *context)
{
	struct nldev_query query = { &dumps[resource], device, visit, context };
	struct mnl_socket *socket;
	int error;

	/* To open the socket would load the RDMA core where nothing uses it. */
	if (!path_exists("/sys/class/infiniband"))
		return -ENODEV;
	socket = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
	if (!socket)
		return -errno;
	error = dump(socket, RDMA_NLDEV_CMD_GET, NULL, take_device, &query);
	if (!error && device && !query.count)
		error = -ENODEV;
	/* One device that fails must not hide the others. */
	for (unsigned int i = 0; i < query.count; i++)
		error = dump(socket, query.dump->command, &query.indices[i], take_resources,
			     &query) ?: error;
	free(query.indices);
	mnl_socket_close(socket);
	return error;
}
