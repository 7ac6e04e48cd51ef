// SPDX-License-Identifier: GPL-2.0
//
// A rule's prefix says which patch of scripts/kernel/series it belongs to.

@event_include_types@
@@
 #include <linux/nvme-rdma.h>
+#include <linux/nvme-rdma-trace.h>

@event_include@
@@
 struct nvmet_rdma_device { ... };
+
+#include "rdma-trace.h"

@event_queue_member@
@@
 struct nvmet_rdma_queue {
	...
	int host_qid;
+	u16 cntlid;
	...
 };

// How a queue opens

@event_device_add@
@@
	list_add(&ndev->entry, &device_list);
+	trace_nvmet_rdma_device_add(ndev);

@event_device_print@
@@
-	pr_debug(..., ndev->device->name);

@event_cm@
@@
-	pr_debug(..., event->status, cm_id);
+	trace_nvmet_rdma_cm_event(queue, cm_id, event);

@event_reject@
@@
-	pr_debug(..., nvme_rdma_cm_msg(status));
+	trace_nvmet_rdma_reject(cm_id, status);

@event_rejected@
@@
-	pr_debug(..., rdma_reject_msg(...));
+	trace_nvmet_rdma_rejected(queue, cm_id, event);

@event_queue_create@
@@
-	pr_debug(..., qp_attr.cap.max_send_wr, ...);
+	trace_nvmet_rdma_queue_create(queue, &qp_attr.cap);

@event_accept_failed@
@@
	queue->cm_id = NULL;
+	trace_nvmet_rdma_accept_failed(queue, ret);

@event_queue_open@
@@
 struct nvmet_fabrics_ops nvmet_rdma_ops = {
	.delete_ctrl = nvmet_rdma_delete_ctrl,
+	.install_queue = nvmet_rdma_install_queue,
 };

@event_qp@
statement S, FIRST;
@@
 nvmet_rdma_qp_event(...)
 {
	... when != S
+	trace_nvmet_rdma_qp_event(queue, event);
	FIRST
	... when any
 }

@event_qp_print@
@@
-	pr_debug(..., queue);

// Why it closes

@event_queue_close@
@@
 __nvmet_rdma_queue_disconnect(struct nvmet_rdma_queue *queue
+	, enum nvme_rdma_reason reason
	)
 {
	<...
-	pr_debug(...);
+	nvmet_rdma_trace_close(queue, reason);
	...>
 }

@event_pass_reason@
@@
 void nvmet_rdma_queue_disconnect(struct nvmet_rdma_queue *queue
+	, enum nvme_rdma_reason reason
	)
 {
	<...
	__nvmet_rdma_queue_disconnect(queue
+		, reason
		);
	...>
 }

@event_reason_error@
@@
 nvmet_rdma_error_comp(...)
 {
	<...
	nvmet_rdma_queue_disconnect(queue
+		, NVME_RDMA_WHY_QUEUE_ERROR
		);
	...>
 }

@event_reason_cm@
@@
 nvmet_rdma_cm_handler(...)
 {
	<...
	nvmet_rdma_queue_disconnect(queue
+		, nvme_rdma_cm_reason(event)
		);
	...>
 }

@event_reason_delete@
@@
 nvmet_rdma_delete_ctrl(...)
 {
	<...
	__nvmet_rdma_queue_disconnect(queue
+		, nvmet_rdma_delete_reason(ctrl)
		);
	...>
 }

@event_reason_port@
@@
 nvmet_rdma_destroy_port_queues(...)
 {
	<...
	__nvmet_rdma_queue_disconnect(queue
+		, NVME_RDMA_WHY_PORT_DISABLED
		);
	...>
 }

@event_reason_removal@
identifier F = {nvmet_rdma_device_removal, nvmet_rdma_remove_one};
identifier DISCONNECT = {nvmet_rdma_queue_disconnect, __nvmet_rdma_queue_disconnect};
@@
 F(...)
 {
	<...
	DISCONNECT(queue
+		, NVME_RDMA_WHY_DEVICE_REMOVED
		);
	...>
 }

// A caller that the rules above don't know. The manifest then stops the build.
@event_reason_unknown@
identifier DISCONNECT = {nvmet_rdma_queue_disconnect, __nvmet_rdma_queue_disconnect};
expression QUEUE;
@@
	DISCONNECT(QUEUE
+		, nvme_rdma_cm_reason(NULL)
		);

@event_connect_failed@
@@
 nvmet_rdma_queue_connect_fail(...)
 {
	<...
+	nvmet_rdma_trace_close(queue, NVME_RDMA_WHY_CONNECT_FAILED);
	queue_work(...);
	...>
 }

@event_queue_free@
@@
 nvmet_rdma_free_queue(...)
 {
-	pr_debug(...);
	...
	nvmet_rdma_destroy_queue_ib(queue);
+	trace_nvmet_rdma_queue_free(queue);
	...
 }

// A command arrives

@event_recv_error@
statement S, FIRST;
@@
 nvmet_rdma_recv_done(...)
 {
	... when != S
+	nvmet_rdma_trace_wc(queue, wc, "RECV");
	FIRST
	... when any
 }

@event_recv_short@
@@
	if (<+... wc->byte_len ...+>) {
+		trace_nvmet_rdma_recv_drop(queue, wc, NVMET_RDMA_DROP_SHORT);
		...
	}

@event_recv_no_memory@
@@
	nvmet_rdma_post_recv(queue->dev, cmd);
+	trace_nvmet_rdma_recv_drop(queue, wc, NVMET_RDMA_DROP_NO_MEMORY);

@event_recv_not_live@
identifier F = {nvmet_rdma_recv_not_live, nvmet_rdma_recv_done};
@@
 F(...)
 {
	<...
	spin_lock_irqsave(&queue->state_lock, ...);
+	trace_nvmet_rdma_recv_not_live(queue);
	...>
 }

@event_recv@
statement S;
@@
+	trace_nvmet_rdma_recv(queue, cmd->req.cmd);
	if (!nvmet_req_init(...)) S

@event_map_inline@
@@
	nvmet_rdma_use_inline_sg(...);
+	trace_nvmet_rdma_map(rsp->queue, rsp->req.cmd, NVME_RDMA_MAP_INLINE, rsp->req.sg_cnt);

@event_map_keyed@
@@
	rsp->n_rdma += ret;
+	trace_nvmet_rdma_map(rsp->queue, rsp->req.cmd, NVME_RDMA_MAP_KEYED, rsp->req.sg_cnt);

// It runs

@event_sq_wait@
@@
-	pr_debug(..., 1 + rsp->n_rdma, ...);
	atomic_add(...);
+	trace_nvmet_rdma_sq_wait(queue, rsp);

@event_read@
expression list ARGS;
expression FAIL;
@@
	if (nvmet_rdma_need_data_in(rsp)) {
-		if (rdma_rw_ctx_post(ARGS))
-			FAIL;
+		int ret;
+
+		trace_nvmet_rdma_read(queue, rsp);
+		ret = rdma_rw_ctx_post(ARGS);
+		if (ret) {
+			trace_nvmet_rdma_post_failed(queue, nvmet_rdma_cmd_cid(rsp), "READ", ret);
+			FAIL;
+		}
	} else { ... }

@event_read_done@
statement S, FIRST;
@@
 nvmet_rdma_read_data_done(...)
 {
	... when != S
+	trace_nvmet_rdma_read_done(queue, nvmet_rdma_cmd_cid(rsp), wc);
+	nvmet_rdma_trace_wc(queue, wc, "READ");
	FIRST
	... when any
 }

@event_execute@
@@
-	rsp->req.execute(&rsp->req);
+	nvmet_rdma_execute(rsp);

// Its response

@event_write@
@@
	if (nvmet_rdma_need_data_out(rsp)) {
+		trace_nvmet_rdma_write(rsp->queue, rsp);
		...
	} else { ... }

@event_write_done@
@@
 nvmet_rdma_write_data_done(...)
 {
	<...
+	trace_nvmet_rdma_write_done(queue, nvmet_rdma_rsp_cid(rsp), wc);
+	nvmet_rdma_trace_wc(queue, wc, "WRITE");
	WARN_ON(...);
	...>
 }

@event_response@
@@
+	nvmet_rdma_trace_response(rsp);
	nvmet_rdma_post_recv(rsp->queue->dev, rsp->cmd);

@event_send_failed@
expression QP, WR;
@@
-	ib_post_send(QP, WR, NULL)
+	nvmet_rdma_post_response(rsp, QP, WR)

@event_recv_failed@
identifier LOG;
@@
 nvmet_rdma_post_recv(...)
 {
	<...
-	if (unlikely(ret))
+	if (unlikely(ret)) {
+		trace_nvmet_rdma_post_failed(cmd->queue, -1, "RECV", ret);
		LOG(...);
+	}
	...>
 }

@event_send_done@
statement S, FIRST;
@@
 nvmet_rdma_send_done(...)
 {
	... when != S
+	trace_nvmet_rdma_send_done(queue, nvmet_rdma_rsp_cid(rsp), wc);
+	nvmet_rdma_trace_wc(queue, wc, "SEND");
	FIRST
	... when any
 }

// emit_state

@replay_include@
@@
 nvmet_rdma_remove_one(...) { ... }
+
+#include "rdma-replay.h"

@replay_init@
@@
 nvmet_rdma_init(...)
 {
	<...
+	nvmet_rdma_replay_init();
	return 0;
	...>
 }

@replay_exit@
@@
+	nvmet_rdma_replay_exit();
	nvmet_unregister_transport(...);
