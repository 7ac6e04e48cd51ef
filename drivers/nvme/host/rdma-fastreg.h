/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracing the completion of the NVMe over RDMA host's memory registrations.
 */
#ifndef _NVME_RDMA_FASTREG_H
#define _NVME_RDMA_FASTREG_H

#include <rdma/ib_verbs.h>

/*
 * A signaled registration cannot use the request's reg_cqe. The response can be
 * handled first, and a Local Invalidate then takes reg_cqe over: the
 * registration's completion would end the request early. Where two CPUs poll one
 * queue, the request may even serve another command by then, hence the snapshot.
 */
struct nvme_rdma_reg_signal {
	struct ib_cqe cqe;
	void (*on_error)(struct ib_cq *cq, struct ib_wc *wc);
	unsigned long busy;	/* bit 0: all else is in use */
	u64 posted_ns;
	int ctrl_id;
	u32 mr;
	u32 rkey;
	u16 qid;
	u16 cid;
};

#include <trace/events/nvme_rdma_fastreg.h>

void nvme_rdma_signal_fastreg(struct nvme_rdma_reg_signal *signal,
			      struct ib_reg_wr *wr, int ctrl_id, u16 qid, u16 cid);

#endif /* _NVME_RDMA_FASTREG_H */
