// SPDX-License-Identifier: GPL-2.0
/* Lists RDMA CM connections, as "rdma resource show cm_id" does. */
#include "record/host/facts.h"
#include "record/host/nldev.h"

struct connection_walk {
	void (*each)(void *context, const struct cm_connection *connection);
	void *context;
};

static void visit_cm_id(void *context, const struct nldev_entry *entry)
{
	const struct connection_walk *walk = context;
	s64 qp_number = nldev_number(entry, RDMA_NLDEV_ATTR_RES_LQPN);
	struct cm_connection found = {
		.module = nldev_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME),
		.device = nldev_string(entry, RDMA_NLDEV_ATTR_DEV_NAME),
		.qp_number = qp_number,
	};

	/* Listeners have no queue pair, and programs' connections no module. */
	if (found.module && found.device && known(qp_number) &&
	    nldev_address(entry, RDMA_NLDEV_ATTR_RES_SRC_ADDR, &found.local) &&
	    nldev_address(entry, RDMA_NLDEV_ATTR_RES_DST_ADDR, &found.remote))
		walk->each(walk->context, &found);
}

void each_cm_connection(void (*each)(void *context, const struct cm_connection *connection),
			void *context)
{
	nldev_each(NLDEV_CM_IDS, NULL, visit_cm_id, &(struct connection_walk){ each, context });
}
