/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the RDMA core for its devices and their resources, as "rdma resource show" does. */
#ifndef RDMATRACE_RECORD_HOST_NLDEV_H
#define RDMATRACE_RECORD_HOST_NLDEV_H

#include <rdma/rdma_netlink.h>

#include "lib/address.h"

/* A device, or one resource with its device's attributes. */
struct nldev_entry {
	const struct nlattr *attributes[RDMA_NLDEV_ATTR_MAX];
};

enum nldev_resource {
	NLDEV_CM_IDS,
	NLDEV_QPS,
	NLDEV_CQS,
	NLDEV_MRS,
};

typedef void nldev_visitor(void *context, const struct nldev_entry *entry);

/* Visits those of @device, or of all devices if that is NULL. Returns 0 or -errno. */
int nldev_each(enum nldev_resource resource, const char *device, nldev_visitor *visit,
	       void *context);

/* UNKNOWN, NULL or false if @entry lacks the attribute. */
s64 nldev_number(const struct nldev_entry *entry, enum rdma_nldev_attr type);
const char *nldev_string(const struct nldev_entry *entry, enum rdma_nldev_attr type);
bool nldev_address(const struct nldev_entry *entry, enum rdma_nldev_attr type,
		   struct address *address);

#endif
