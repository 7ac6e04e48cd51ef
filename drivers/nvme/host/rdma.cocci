// SPDX-License-Identifier: GPL-2.0
//
// A rule's prefix says which patch of scripts/kernel/series it belongs to.

@event_include_types@
@@
 #include <linux/nvme-rdma.h>
+#include <linux/nvme-rdma-trace.h>

@event_include@
@@
 nvme_rdma_inline_data_size(...) { ... }
+
+#include "rdma-trace.h"

@event_queue_member@
@@
 struct nvme_rdma_queue {
	...
	bool pi_support;
+	bool timed_out;
	...
 };

@event_ctrl_members@
@@
 struct nvme_rdma_ctrl {
	...
	bool use_inline_data;
+	u8 stop_reason;
+	u8 delete_reason;
	...
 };

// A controller's life

@event_ctrl_connect@
@@
+	nvme_rdma_trace_connect(ctrl);
	ret = nvme_rdma_configure_admin_queue(...);
-	if (ret)
+	if (ret) {
+		trace_nvme_rdma_ctrl_failed(ctrl, ret);
		return ret;
+	}

@event_ctrl_failed@
@@
 nvme_rdma_setup_ctrl(...)
 {
	<...
	nvme_rdma_teardown_admin_queue(...);
+	trace_nvme_rdma_ctrl_failed(ctrl, ret);
	...>
 }

@event_ctrl_open@
@@
+	trace_nvme_rdma_ctrl_open(ctrl, false);
	nvme_start_ctrl(...);

@event_reconnect_wait@
@@
+	trace_nvme_rdma_reconnect_wait(ctrl);
	queue_delayed_work(nvme_wq, &ctrl->reconnect_work, ...);

@event_reset@
@@
+	nvme_rdma_trace_reset(ctrl);
	nvme_stop_ctrl(...);

@event_gave_up@
@@
 nvme_rdma_reconnect_or_remove(...)
 {
	<...
+	nvme_rdma_note_delete(ctrl, NVME_RDMA_WHY_GAVE_UP);
	nvme_delete_ctrl(...);
	...>
 }

@event_device_removed@
@@
 nvme_rdma_remove_one(...)
 {
	<...
+	nvme_rdma_note_delete(ctrl, NVME_RDMA_WHY_DEVICE_REMOVED);
	nvme_delete_ctrl(...);
	...>
 }

@event_unload@
@@
+	nvme_rdma_unloading = true;
	nvmf_unregister_transport(...);

@event_ctrl_close@
@@
+	nvme_rdma_trace_delete(to_rdma_ctrl(ctrl));
	nvme_rdma_shutdown_ctrl(to_rdma_ctrl(ctrl), true);

@event_never_opened@
@@
+	trace_nvme_rdma_ctrl_close(ctrl, NVME_RDMA_WHY_CONNECT_FAILED);
	nvme_uninit_ctrl(...);

// Why recovery starts

@event_recovery@
@@
 nvme_rdma_error_recovery(struct nvme_rdma_ctrl *ctrl
+	, struct nvme_rdma_cause cause
	)
 {
	<...
+	nvme_rdma_trace_recovery(ctrl, cause);
	queue_work(...);
	...>
 }

@event_cause_completion@
@@
 nvme_rdma_wr_error(...)
 {
	<...
+	trace_nvme_rdma_wc_error(queue, wc, op);
+	trace_nvme_rdma_wc_flush(queue, wc, op);
	nvme_rdma_error_recovery(ctrl
+		, nvme_rdma_wc_cause(queue, wc)
		);
	...>
 }

@event_cause_cid@
identifier LOG;
@@
	if (!rq) {
		LOG(...);
		nvme_rdma_error_recovery(queue->ctrl
+			, nvme_rdma_cause(queue, NVME_RDMA_WHY_BAD_CID)
			);
		...
	}

@event_cause_invalidate@
identifier LOG;
@@
	if (<+... wc->ex.invalidate_rkey ...+>) {
		LOG(...);
		nvme_rdma_error_recovery(queue->ctrl
+			, nvme_rdma_cause(queue, NVME_RDMA_WHY_BAD_RKEY)
			);
		...
	}

@event_cause_post@
identifier LOG;
@@
	ret = nvme_rdma_inv_rkey(...);
	if (...) {
		LOG(...);
+		trace_nvme_rdma_post_failed(queue, nvme_rdma_cid(req), "LOCAL_INV", ret);
		nvme_rdma_error_recovery(queue->ctrl
+			, nvme_rdma_cause(queue, NVME_RDMA_WHY_POST_FAILED)
			);
	}

@event_cause_short@
identifier LOG;
@@
	LOG(..., wc->byte_len);
	nvme_rdma_error_recovery(queue->ctrl
+		, nvme_rdma_cause(queue, NVME_RDMA_WHY_SHORT_RESPONSE)
		);

@event_cause_cm@
@@
 nvme_rdma_cm_handler(...)
 {
	<...
	nvme_rdma_error_recovery(queue->ctrl
+		, nvme_rdma_cm_cause(queue, ev)
		);
	...>
 }

@event_cause_timeout@
@@
 nvme_rdma_timeout(...)
 {
	<...
	nvme_rdma_error_recovery(ctrl
+		, nvme_rdma_timeout_cause(req)
		);
	...>
 }

// A caller that the rules above don't know. The manifest then stops the build.
@event_cause_unknown@
expression CTRL;
@@
	nvme_rdma_error_recovery(CTRL
+		, nvme_rdma_cause(queue, NVME_RDMA_WHY_UNKNOWN)
		);

// A queue's life

@event_cm@
@@
-	dev_dbg(..., ev->status, cm_id);
+	trace_nvme_rdma_cm_event(queue, cm_id, ev);

@event_cm_prints@
@@
 nvme_rdma_cm_handler(...)
 {
	<...
-	dev_dbg(...);
	...>
 }

@event_rejected@
@@
+	trace_nvme_rdma_rejected(queue, cm_id, ev);
	rej_msg = rdma_reject_msg(...);

@event_qp@
@@
-	pr_debug(..., event->event);
+	trace_nvme_rdma_qp_event(context, event);

@event_cm_failed@
@@
 nvme_rdma_alloc_queue(...)
 {
	<...
+	trace_nvme_rdma_cm_failed(queue, ret);
	mutex_destroy(...);
	...>
 }

@event_queue_open@
@@
+	nvme_rdma_trace_queue_open(queue);
	set_bit(NVME_RDMA_Q_LIVE, ...);

@event_connect_failed@
@@
+	trace_nvme_rdma_connect_failed(queue, ret);
	if (test_bit(NVME_RDMA_Q_ALLOCATED, ...))
		__nvme_rdma_stop_queue(queue);

@event_queue_close@
@@
-	if (test_and_clear_bit(NVME_RDMA_Q_LIVE, &queue->flags))
+	if (test_and_clear_bit(NVME_RDMA_Q_LIVE, &queue->flags)) {
+		trace_nvme_rdma_queue_close(queue);
		__nvme_rdma_stop_queue(queue);
+	}

@event_queue_timed_out@
@@
+	WRITE_ONCE(queue->timed_out, true);
	nvme_rdma_stop_queue(queue);
	nvmf_complete_timed_out_request(rq);

// Commands

@event_map_inline@
@@
	req->num_sge += count;
+	trace_nvme_rdma_map(queue, c, NVME_RDMA_MAP_INLINE, count);

@event_map_single@
@@
 nvme_rdma_map_sg_single(...)
 {
	...
+	trace_nvme_rdma_map(queue, c, NVME_RDMA_MAP_SINGLE, 1);
	return 0;
 }

@event_map_frwr@
@@
 nvme_rdma_map_sg_fr(...)
 {
	<...
	sg->type = ...;
+	trace_nvme_rdma_map(queue, c, NVME_RDMA_MAP_FRWR, count);
+	trace_nvme_rdma_reg(req);
	...>
 }

@event_map_pi@
@@
 nvme_rdma_map_sg_pi(...)
 {
	<...
	sg->type = ...;
+	trace_nvme_rdma_map(queue, c, NVME_RDMA_MAP_PI, count);
+	trace_nvme_rdma_reg(req);
	...>
 }

@event_map_failed@
@@
	err = nvme_rdma_map_data(...);
	if (...) {
+		trace_nvme_rdma_post_failed(queue, nvme_rdma_cid(req), "MAP", err);
		...
	}

@event_send@
@@
+	trace_nvme_rdma_send(queue, c);
	err = nvme_rdma_post_send(...);

@event_send_failed@
@@
	ret = ib_post_send(queue->qp, first, NULL);
	if (...) {
+		nvme_rdma_trace_send_failed(queue, qe->data, ret);
		...
	}

@event_recv_failed@
@@
	ret = ib_post_recv(...);
	if (...) {
+		trace_nvme_rdma_post_failed(queue, -1, "RECV", ret);
		...
	}

@event_send_done@
statement S, FIRST;
@@
 nvme_rdma_send_done(...)
 {
	... when != S
+	trace_nvme_rdma_send_done(req->queue, nvme_rdma_cid(req), wc);
	FIRST
	... when any
 }

@event_response@
@@
+	nvme_rdma_trace_response(queue, cqe, wc);
	rq = nvme_find_rq(...);

@event_timeout@
statement S, FIRST;
@@
 nvme_rdma_timeout(...)
 {
	... when != S
+	trace_nvme_rdma_timeout(req);
	FIRST
	... when any
 }

// Memory regions

@event_remote_inv@
statement CHECK, LOCAL;
@@
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE) {
		CHECK
+		trace_nvme_rdma_remote_inv(req);
	} else LOCAL

@event_local_inv@
@@
+	trace_nvme_rdma_local_inv(req);
	ret = nvme_rdma_inv_rkey(...);

@event_local_inv_done@
statement S, FIRST;
@@
 nvme_rdma_inv_rkey_done(...)
 {
	... when != S
+	trace_nvme_rdma_local_inv_done(req->queue, nvme_rdma_cid(req), wc);
	FIRST
	... when any
 }

@event_mr_release@
@@
+	trace_nvme_rdma_mr_release(req);
	ib_mr_pool_put(queue->qp, pool, req->mr);

// Signaled registrations

@fastreg_include@
@@
 #include "fabrics.h"
+#include "rdma-fastreg.h"

@fastreg_member@
@@
 struct nvme_rdma_request {
	...
	bool use_sig_mr;
+	struct nvme_rdma_reg_signal reg_signal;
	...
 };

@fastreg_signal@
@@
	trace_nvme_rdma_reg(req);
+	if (trace_nvme_rdma_reg_done_enabled())
+		nvme_rdma_signal_fastreg(&req->reg_signal, &req->reg_wr, queue->ctrl->ctrl.instance, nvme_rdma_queue_idx(queue), nvme_rdma_cid(req));

// emit_state

@replay_include@
@@
 nvme_rdma_remove_one(...) { ... }
+
+#include "rdma-replay.h"

@replay_member@
@@
 struct nvme_rdma_queue {
	...
	struct mutex queue_lock;
+	struct nvme_rdma_endpoint endpoint;
	...
 };

@replay_snapshot@
@@
+	nvme_rdma_describe(queue, &queue->endpoint);
	nvme_rdma_trace_queue_open(queue);

@replay_init@
@@
 nvme_rdma_init_module(...)
 {
	<...
+	nvme_rdma_replay_init();
	return 0;
	...>
 }

@replay_exit@
@@
+	nvme_rdma_replay_exit();
	nvmf_unregister_transport(...);
