// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rtrs-log.h"
+#include "rtrs-srv-events.h"

// A path's life

@r_path_init@
@@
	uuid_copy(&srv_path->s.uuid, uuid);
+	rtrs_srv_trace_path_init(srv_path, cm_id);

@r_path_connect@
@@
	__add_path_to_srv(srv, srv_path);
+	rtrs_srv_trace_path_connect(srv_path);

@r_path_open@
@@
+	rtrs_srv_trace_path_open(srv_path);
	rtrs_srv_start_hb(srv_path);

@r_path_state@
@@
-	if (changed)
+	if (changed) {
		srv_path->state = new_state;
+		rtrs_srv_trace_state(srv_path, old_state);
+	}

@r_path_close@
@@
 rtrs_srv_close_work(...)
 {
	...
/* patch: rtrs_replay */
+	rtrs_live_del(&srv_path->s.trace.live);
/* patch: end */
/* patch: rtrs_fastreg */
+	rtrs_srv_drain_signaled(srv_path);
/* patch: end */
	unmap_cont_bufs(srv_path);
	...
+	trace_rtrs_srv_path_close(&srv_path->s);
	free_path(srv_path);
 }

@r_cm_event@
statement S, FIRST;
@@
 rtrs_srv_rdma_cm_handler(...)
 {
	... when != S
+	trace_rtrs_srv_cm_event(cm_id->context, ev);
	FIRST
	... when any
 }

// Rejected connect requests

@r_reject_request@
@@
	if (\(len < sizeof(*msg)\|le16_to_cpu(msg->magic) != RTRS_MAGIC\)) {
+		trace_rtrs_srv_con_reject(cm_id, NULL, NULL, RTRS_REJECT_BAD_REQUEST, err);
		...
	}

@r_reject_version@
expression VERSION;
@@
	if (VERSION != RTRS_PROTO_VER_MAJOR) {
+		trace_rtrs_srv_con_reject(cm_id, msg, NULL, RTRS_REJECT_BAD_VERSION, err);
		...
	}

@r_reject_cid@
constant LIMIT;
@@
	if (\(con_num > LIMIT\|cid >= con_num\)) {
+		trace_rtrs_srv_con_reject(cm_id, msg, NULL, RTRS_REJECT_BAD_CID, err);
		...
	}

@r_reject_no_path@
@@
	err = PTR_ERR(\(srv\|srv_path\));
+	rtrs_srv_trace_no_path(cm_id, msg, err);

@r_reject_old_path@
@@
 rtrs_rdma_connect(...)
 {
	<...
(
	if (srv_path->state != RTRS_SRV_CONNECTING) {
+		trace_rtrs_srv_con_reject(cm_id, msg, srv_path, RTRS_REJECT_PATH_STATE, err);
		...
	}
|
	if (con_num != s->con_num || ...) {
+		trace_rtrs_srv_con_reject(cm_id, msg, srv_path, RTRS_REJECT_BAD_CID, err);
		...
	}
|
	if (s->con[cid]) {
+		trace_rtrs_srv_con_reject(cm_id, msg, srv_path, RTRS_REJECT_CON_EXISTS, err);
		...
	}
)
	...>
 }

@r_reject_con@
@@
	err = create_con(...);
	if (err) {
+		rtrs_srv_trace_no_con(cm_id, msg, srv_path, RTRS_REJECT_NO_RESOURCES, err);
		...
	}

@r_reject_accept@
@@
	err = rtrs_rdma_do_accept(...);
	if (err) {
+		rtrs_srv_trace_no_con(cm_id, msg, srv_path, RTRS_REJECT_ACCEPT_FAILED, err);
		...
	}

// Why a path stops

@r_con_error@
identifier F = {rtrs_srv_reg_mr_done, rtrs_srv_inv_rkey_done, rtrs_srv_rdma_done, rtrs_srv_info_rsp_done};
@@
 F(...)
 {
	<...
	if (wc->status != IB_WC_SUCCESS) {
+		rtrs_srv_trace_con_error(con, wc);
		...
	}
	...>
 }

@r_stop_completion@
identifier LOG;
@@
	LOG(..., ib_wc_status_msg(wc->status), ...);
+	rtrs_srv_trace_stop_wc(srv_path, wc);

@r_stop_bad_info@
@@
	if (\(wc->byte_len < sizeof(*msg)\|le16_to_cpu(msg->type) != RTRS_MSG_INFO_REQ\)) {
+		rtrs_srv_trace_stop(srv_path, RTRS_STOP_BAD_MESSAGE, 0);
		...
	}

@r_stop_info_refused@
@@
	err = process_info_req(...);
-	if (err)
+	if (err) {
+		rtrs_srv_trace_stop(srv_path, RTRS_STOP_CONNECT_FAILED, err);
		goto close;
+	}

@r_stop_recv@
@@
	err = rtrs_post_recv_empty(...);
	if (err) {
		...
+		rtrs_srv_trace_recv_failed(con, wc, err);
		close_path(srv_path);
		...
	}

@r_stop_heartbeat@
@@
+	rtrs_srv_trace_stop_hb(c->path);
	close_path(to_srv_path(c->path));

@r_stop_cm@
@@
 rtrs_srv_rdma_cm_handler(...)
 {
	<...
+	rtrs_srv_trace_stop_cm(srv_path, ev);
	close_path(srv_path);
	...>
 }

@r_stop_session@
iterator name list_for_each_entry;
@@
-	list_for_each_entry(srv_path, &srv->paths_list, s.entry)
+	list_for_each_entry(srv_path, &srv->paths_list, s.entry) {
+		rtrs_srv_trace_stop(srv_path, RTRS_STOP_SESSION_CLOSE, 0);
		close_path(srv_path);
+	}

// Memory regions

@r_mr_create@
@@
	srv_mr->mr = mr;
+	trace_rtrs_srv_mr_create(&srv_path->s, srv_mr - srv_path->mrs, mr);

@r_mr_destroy@
@@
+	trace_rtrs_srv_mr_destroy(&srv_path->s, i, srv_mr->mr);
	ib_dereg_mr(srv_mr->mr);

@r_local_inv@
@@
	mr->inv_cqe.done = rtrs_srv_inv_rkey_done;
+	trace_rtrs_srv_local_inv(con->c.path, mr->msg_id, mr->mr);

@r_local_inv_done@
statement S;
@@
 rtrs_srv_inv_rkey_done(...)
 {
	...
+	trace_rtrs_srv_local_inv_done(s, mr->msg_id, mr->mr, wc);
	if (wc->status != IB_WC_SUCCESS) S
	...
 }

@r_reg@
@@
	msg->rkey = cpu_to_le32(srv_mr->mr->rkey);
+	rtrs_srv_trace_reg(id, srv_mr, &rwr);

// Requests

@r_arrive@
statement S1, S2;
@@
 rtrs_srv_rdma_done(...)
 {
	<...
+	trace_rtrs_srv_arrive(srv_path, &con->c, msg_id);
	if (always_invalidate) S1 else S2
	...>
 }

@r_dispatch@
@@
+	trace_rtrs_srv_dispatch(id, data_len);
	ret = ctx->ops.rdma_ev(...);

@r_response_with_data@
@@
+	trace_rtrs_srv_response(id, 0, plist->length, need_inval ? &inv_wr : NULL);
	err = ib_post_send(id->con->c.qp, &id->tx_wr.wr, NULL);

@r_response@
@@
+	trace_rtrs_srv_response(id, errno, 0, need_inval ? &inv_wr : NULL);
	err = ib_post_send(id->con->c.qp, wr, NULL);

@r_sq_full@
@@
+	trace_rtrs_srv_sq_full(id);
	atomic_add(1, &con->c.sq_wr_avail);

// Requests that get no reply

@r_drop_request@
identifier F = {process_read, process_write};
@@
 F(...)
 {
	<...
(
	if (srv_path->state != RTRS_SRV_CONNECTED) {
+		trace_rtrs_srv_drop(&con->c, buf_id, RTRS_DROP_PATH_STATE, 0);
		...
	}
|
	if (<+... msg->sg_cnt ...+>) {
+		trace_rtrs_srv_drop(&con->c, buf_id, RTRS_DROP_BAD_SG_COUNT, le16_to_cpu(msg->sg_cnt));
		...
	}
|
-	pr_debug(...);
+	trace_rtrs_srv_drop(&con->c, buf_id, RTRS_DROP_BAD_USR_LEN, usr_len);
|
+	rtrs_srv_trace_fatal(con, buf_id, RTRS_DROP_RESPONSE_FAILED, ret);
	close_path(srv_path);
)
	...>
 }

@r_drop_type@
@@
 process_io_req(...)
 {
	<...
+	rtrs_srv_trace_fatal(con, id, RTRS_DROP_BAD_TYPE, type);
	close_path(srv_path);
	...>
 }

@r_drop_buffer@
@@
	if (msg_id >= srv->queue_depth || ...) {
+		rtrs_srv_trace_fatal(con, msg_id, RTRS_DROP_BAD_BUFFER, off);
		...
	}

@r_drop_inv@
@@
	err = rtrs_srv_inv_rkey(con, mr);
	if (err) {
+		rtrs_srv_trace_fatal(con, msg_id, RTRS_DROP_POST_FAILED, err);
		...
	}

@r_drop_response@
@@
 rtrs_srv_resp_rdma(...)
 {
	<...
(
	if (srv_path->state != RTRS_SRV_CONNECTED) {
+		trace_rtrs_srv_drop(&con->c, id->msg_id, RTRS_DROP_RESPONSE_PATH_STATE, status);
		...
	}
|
+	rtrs_srv_trace_fatal(con, id->msg_id, RTRS_DROP_RESPONSE_FAILED, err);
	close_path(srv_path);
)
	...>
 }
