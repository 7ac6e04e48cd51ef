// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rtrs-log.h"
+#include "rtrs-clt-events.h"

// A path's life

@r_path_init@
@@
 alloc_path(...)
 {
	<...
+	rtrs_clt_trace_path_init(clt_path);
	return clt_path;
	...>
 }

@r_path_connect@
@@
	clt_path->s.recon_cnt++;
+	rtrs_clt_trace_path_connect(clt_path);

@r_path_open@
@@
+	rtrs_clt_trace_path_open(clt_path);
	rtrs_clt_path_up(clt_path);

@r_path_state@
@@
	clt_path->state = new_state;
+	rtrs_clt_trace_state(clt_path, old_state);

@r_path_close@
@@
 free_path(...)
 {
+	rtrs_clt_trace_path_close(clt_path);
	...
 }

@r_connect_failed@
@@
	err = init_conns(clt_path);
	if (err) {
+		trace_rtrs_clt_connect_failed(&clt_path->s, RTRS_STEP_CONNECT, err);
		...
	}

@r_handshake_failed@
@@
	err = rtrs_send_path_info(clt_path);
	if (err) {
+		trace_rtrs_clt_connect_failed(&clt_path->s, RTRS_STEP_HANDSHAKE, err);
		...
	}

@r_cm_event@
statement S, FIRST;
@@
 rtrs_clt_rdma_cm_handler(...)
 {
	... when != S
+	trace_rtrs_clt_cm_event(&con->c, ev);
	FIRST
	... when any
 }

@r_rejected@
@@
	msg = rdma_consumer_reject_data(...);
+	trace_rtrs_clt_con_rejected(&con->c, status, rej_msg, msg, data_len);

// Why a path stops

@r_con_error@
identifier F = {rtrs_clt_fast_reg_done, rtrs_clt_inv_rkey_done, rtrs_clt_rdma_done};
@@
 F(...)
 {
	<...
	if (wc->status != IB_WC_SUCCESS) {
+		rtrs_clt_trace_con_error(con, wc);
		...
	}
	...>
 }

@r_stop_completion@
identifier LOG;
@@
	LOG(..., ib_wc_status_msg(wc->status));
+	rtrs_clt_trace_stop_wc(con, wc);
(
	rtrs_rdma_error_recovery(con);
|
	rtrs_clt_change_state_get_old(...);
)

@r_stop_info_rsp@
@@
+	rtrs_clt_trace_info_rsp(con, wc, state);
	rtrs_clt_change_state_get_old(clt_path, state, NULL);

@r_stop_post@
@@
	err = \(rtrs_iu_post_recv(&con->c, iu)\|rtrs_post_recv_empty(...)\|post_recv_io(...)\);
	if (err) {
+		rtrs_clt_trace_stop(clt_path, RTRS_STOP_POST_FAILED, err);
		...
	}

@r_stop_bad_rkey_rsp@
@@
 rtrs_clt_rkey_rsp_done(...)
 {
	<...
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_BAD_MESSAGE, 0);
	rtrs_rdma_error_recovery(con);
	...>
 }

@r_stop_bad_rsp@
@@
	if (!process_io_rsp(...)) {
+		rtrs_clt_trace_stop(clt_path, RTRS_STOP_BAD_MESSAGE, 0);
		...
	}

@r_stop_heartbeat@
@@
 rtrs_clt_hb_err_handler(...)
 {
	...
+	rtrs_clt_trace_stop_hb(c->path);
	rtrs_rdma_error_recovery(con);
 }

@r_stop_cm@
@@
+	rtrs_clt_trace_stop_cm(clt_path, ev, cm_err);
	flag_error_on_conn(con, cm_err);

@r_stop_removal@
@@
 rtrs_clt_rdma_cm_handler(...)
 {
	<...
+	rtrs_clt_trace_stop_cm(clt_path, ev, 0);
	rtrs_clt_close_conns(...);
	...>
 }

@r_stop_limit@
@@
 rtrs_clt_reconnect_work(...)
 {
	<...
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_RECONNECT_LIMIT, 0);
	rtrs_clt_close_conns(...);
	...>
 }

@r_stop_new_path@
identifier F = {rtrs_clt_open, rtrs_clt_create_path_from_sysfs};
@@
 F(...)
 {
	<...
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_CONNECT_FAILED, err);
	rtrs_clt_close_conns(...);
	...>
 }

@r_stop_session@
@@
 rtrs_clt_close(...)
 {
	<...
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_SESSION_CLOSE, 0);
	rtrs_clt_close_conns(...);
	...>
 }

// Memory regions

@r_mr_create@
@@
	init_completion(&req->inv_comp);
+	req->trace_path = clt_path->s.trace.path;
+	trace_rtrs_clt_mr_create(&clt_path->s, i, req->mr);

@r_mr_destroy@
@@
-	if (req->mr)
+	if (req->mr) {
+		trace_rtrs_clt_mr_destroy(&clt_path->s, i, req->mr);
		ib_dereg_mr(req->mr);
+	}

@r_reg@
@@
	wr = &rwr.wr;
+	rtrs_clt_trace_reg(req, &rwr);

@r_local_inv@
@@
	req->inv_cqe.done = rtrs_clt_inv_rkey_done;
+	trace_rtrs_clt_local_inv(con->c.path, req->permit->mem_id, req->mr);

@r_local_inv_done@
statement S;
@@
 rtrs_clt_inv_rkey_done(...)
 {
	...
+	trace_rtrs_clt_local_inv_done(con->c.path, req->permit->mem_id, req->mr, wc);
	if (wc->status != IB_WC_SUCCESS) S
	...
 }

// Requests

@r_post@
@@
	rtrs_clt_update_all_stats(...);
+	trace_rtrs_clt_post(clt_path, req);

@r_post_failed@
identifier F = {rtrs_clt_request, rtrs_clt_failover_req};
@@
 F(...)
 {
	<...
+	trace_rtrs_clt_post_failed(req->con->c.path, req->permit->mem_id, err);
	req->in_use = false;
	...>
 }

@r_response@
@@
+	trace_rtrs_clt_response(&clt_path->s, msg_id, errno);
+	if (trace_rtrs_clt_remote_inv_enabled() && w_inval)
+		trace_rtrs_clt_remote_inv(&clt_path->s, msg_id, req->mr);
	complete_rdma_req(req, errno, true, false);

@r_complete@
@@
-	if (notify)
+	if (notify) {
+		trace_rtrs_clt_complete(&clt_path->s, req->permit->mem_id, errno);
		req->conf(...);
+	}

@r_failover@
@@
+	trace_rtrs_clt_failover(fail_req, &alive_path->s);
	req = rtrs_clt_get_copy_req(...);

@r_failover_failed@
@@
	err = rtrs_clt_failover_req(...);
-	if (err)
+	if (err) {
+		trace_rtrs_clt_failover_failed(&clt_path->s, i, err);
		req->conf(...);
+	}
