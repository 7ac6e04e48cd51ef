/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the trace events of the NVMe over RDMA host and target have in common.
 */
#ifndef _LINUX_NVME_RDMA_TRACE_H
#define _LINUX_NVME_RDMA_TRACE_H

#include <linux/nvme-rdma.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

/* Recordings hold the numbers below: add to them, but never change one. */

/* Why recovery starts, or why a queue or a controller closes. */
enum nvme_rdma_reason {
	NVME_RDMA_WHY_UNKNOWN		= 0,
	NVME_RDMA_WHY_PEER_CLOSED	= 1,
	NVME_RDMA_WHY_ADDRESS_CHANGED	= 2,
	NVME_RDMA_WHY_CM_EVENT		= 3,	/* any other event of the CM */
	NVME_RDMA_WHY_DEVICE_REMOVED	= 4,
	NVME_RDMA_WHY_CONNECT_FAILED	= 5,
	NVME_RDMA_WHY_DELETED		= 6,	/* through sysfs or configfs */

	/* The host's */
	NVME_RDMA_WHY_COMPLETION	= 7,	/* a failed work completion */
	NVME_RDMA_WHY_TIMEOUT		= 8,
	NVME_RDMA_WHY_KEEP_ALIVE	= 9,	/* a Keep Alive timed out */
	NVME_RDMA_WHY_BAD_CID		= 10,
	NVME_RDMA_WHY_BAD_RKEY		= 11,	/* in a remote invalidation */
	NVME_RDMA_WHY_SHORT_RESPONSE	= 12,
	NVME_RDMA_WHY_POST_FAILED	= 13,
	NVME_RDMA_WHY_RESET		= 14,	/* through the NVMe core */
	NVME_RDMA_WHY_GAVE_UP		= 15,	/* no further reconnect */
	NVME_RDMA_WHY_UNLOAD		= 16,

	/* The target's */
	NVME_RDMA_WHY_QUEUE_ERROR	= 17,	/* before it had a controller */
	NVME_RDMA_WHY_CTRL_FATAL	= 18,	/* CSTS.CFS is set */
	NVME_RDMA_WHY_PORT_DISABLED	= 19,
};

/* How a command's data is described to the target. */
enum nvme_rdma_mapping {
	NVME_RDMA_MAP_INLINE		= 1,	/* in the command's capsule */
	NVME_RDMA_MAP_SINGLE		= 2,	/* under the global key */
	NVME_RDMA_MAP_FRWR		= 3,
	NVME_RDMA_MAP_PI		= 4,	/* an integrity MR */
	NVME_RDMA_MAP_KEYED		= 5,	/* any of those three, to the target */
};

/* A connected queue, as its open event shows it. */
struct nvme_rdma_endpoint {
	struct sockaddr_in6 local;
	struct sockaddr_in6 peer;
	char device[IB_DEVICE_NAME_MAX];
	u32 port;
	u32 qp_num;
	u32 cq_id;
	u32 queue_size;
	u32 inline_size;
};

/* Fill a field of the size of sockaddr_in6 with something that %pISpc prints. */
static inline void nvme_rdma_copy_addr(void *field,
				       const struct sockaddr_storage *addr)
{
	struct sockaddr_in6 copy = { .sin6_family = AF_INET };

	if (addr->ss_family == AF_INET)
		memcpy(&copy, addr, sizeof(struct sockaddr_in));
	else if (addr->ss_family == AF_INET6)
		memcpy(&copy, addr, sizeof(copy));
	memcpy(field, &copy, sizeof(copy));
}

/* A peer chooses its NQN, and a blank in it would pass for a further field. */
static inline void nvme_rdma_copy_name(char *field, size_t size,
				       const char *name)
{
	char *c;

	strscpy_pad(field, name, size);
	for (c = field; *c; c++)
		if ((u8)*c <= ' ' || *c == 0x7f)
			*c = '_';
}

static inline void nvme_rdma_endpoint_init(struct nvme_rdma_endpoint *ep,
					   const struct rdma_cm_id *cm_id,
					   u32 queue_size, u32 inline_size)
{
	nvme_rdma_copy_addr(&ep->local, &cm_id->route.addr.src_addr);
	nvme_rdma_copy_addr(&ep->peer, &cm_id->route.addr.dst_addr);
	strscpy(ep->device, cm_id->device->name, sizeof(ep->device));
	ep->port = cm_id->port_num;
	ep->qp_num = cm_id->qp->qp_num;
	ep->cq_id = cm_id->qp->recv_cq->res.id;
	ep->queue_size = queue_size;
	ep->inline_size = inline_size;
}

static inline enum nvme_rdma_reason
nvme_rdma_cm_reason(const struct rdma_cm_event *ev)
{
	switch (ev->event) {
	case RDMA_CM_EVENT_DISCONNECTED:
		return NVME_RDMA_WHY_PEER_CLOSED;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return NVME_RDMA_WHY_ADDRESS_CHANGED;
	default:
		return NVME_RDMA_WHY_CM_EVENT;
	}
}

/* NVMe's status in a reject, or 0: the private data may be absent or short. */
static inline u16 nvme_rdma_reject_status(struct rdma_cm_id *cm_id,
					  struct rdma_cm_event *ev)
{
	const struct nvme_rdma_cm_rej *rej;
	u8 len;

	rej = rdma_consumer_reject_data(cm_id, ev, &len);
	return rej && len >= sizeof(*rej) ? le16_to_cpu(rej->sts) : 0;
}

#endif /* _LINUX_NVME_RDMA_TRACE_H */
