/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Completions of the NVMe over RDMA host's memory registrations. They need the
 * module parameter signal_fastreg.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvme_rdma

#if !defined(_TRACE_EVENTS_NVME_RDMA_FASTREG_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_NVME_RDMA_FASTREG_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>
#include <trace/misc/rdma.h>

/* A registration completed, well or not. */
TRACE_EVENT(nvme_rdma_reg_done,
	TP_PROTO(const struct nvme_rdma_reg_signal *signal,
		 const struct ib_wc *wc),

	TP_ARGS(signal, wc),

	TP_STRUCT__entry(
		__field(u64, post_to_cqe_ns)
		__field(int, ctrl_id)
		__field(int, qid)
		__field(u32, mr)
		__field(u32, rkey)
		__field(u16, cid)
		__field(u8, status)
	),

	TP_fast_assign(
		__entry->post_to_cqe_ns = ktime_get_ns() - signal->posted_ns;
		__entry->ctrl_id = signal->ctrl_id;
		__entry->qid = signal->qid;
		__entry->mr = signal->mr;
		__entry->rkey = signal->rkey;
		__entry->cid = signal->cid;
		__entry->status = wc->status;
	),

	TP_printk("ctrl_id=%d qid=%d cid=%u mr=%u rkey=0x%08x status=%s post_to_cqe_ns=%llu",
		  __entry->ctrl_id, __entry->qid, __entry->cid, __entry->mr,
		  __entry->rkey, rdma_show_wc_status(__entry->status),
		  __entry->post_to_cqe_ns)
);

/* No nvme_rdma_reg_done will follow: this request's last one is still to come. */
TRACE_EVENT(nvme_rdma_reg_skipped,
	TP_PROTO(int ctrl_id, int qid, u16 cid),

	TP_ARGS(ctrl_id, qid, cid),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(int, qid)
		__field(u16, cid)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl_id;
		__entry->qid = qid;
		__entry->cid = cid;
	),

	TP_printk("ctrl_id=%d qid=%d cid=%u",
		  __entry->ctrl_id, __entry->qid, __entry->cid)
);

#endif /* _TRACE_EVENTS_NVME_RDMA_FASTREG_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE nvme_rdma_fastreg
#include <trace/define_trace.h>
