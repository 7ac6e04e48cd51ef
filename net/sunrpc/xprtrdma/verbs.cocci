// SPDX-License-Identifier: GPL-2.0

@session_failed_completion@
@@
 rpcrdma_flush_disconnect(...)
 {
	<...
+	rpcrdma_session_blame_wc(&r_xprt->rx_ep->re_session, wc);
	rpcrdma_force_disconnect(...);
	...>
 }

@session_cm_event@
@@
 rpcrdma_cm_event_handler(...)
 {
	...
	might_sleep();
+	rpcrdma_ep_cm_event(ep, id, event);
	...
 }

@session_device_removal@
@@
	trace_xprtrdma_device_removal(ep->re_id);
+	rpcrdma_session_blame(&ep->re_session, RPCRDMA_CLOSE_DEVICE_REMOVED, 0);

@session_start@
@@
	kref_init(&ep->re_kref);
+	rpcrdma_ep_session_init(ep);

@session_unresolved@
@@
+	rpcrdma_ep_connect_done(ep, PTR_ERR(id));
	kfree(ep);
	return PTR_ERR(id);

@session_watch_qp@
@@
	ep->re_attr.srq = NULL;
+	rpcrdma_ep_watch_qp(ep);

@session_step_cq@
@@
+	rpcrdma_session_step(&ep->re_session, RPCRDMA_STEP_ALLOC_CQ);
	ep->re_attr.send_cq = ib_alloc_cq_any(...);

@session_step_pd@
@@
+	rpcrdma_session_step(&ep->re_session, RPCRDMA_STEP_ALLOC_PD);
	ep->re_pd = ib_alloc_pd(...);

@session_step_qp@
@@
+	rpcrdma_session_step(&ep->re_session, RPCRDMA_STEP_CREATE_QP);
	rc = rdma_create_qp(...);

@session_created@
@@
+	rpcrdma_ep_create_done(ep, 0);
	r_xprt->rx_ep = ep;

@session_not_created@
@@
+	rpcrdma_ep_create_done(ep, rc);
	rpcrdma_ep_put(ep);
	rdma_destroy_id(id);

@session_connected@
@@
	trace_xprtrdma_connect(r_xprt, rc);
+	rpcrdma_ep_connect_done(ep, rc);

@session_close@
@@
+	rpcrdma_ep_session_close(ep);
	rc = rdma_disconnect(id);

// rpcrdma_session_blame_xprt() may still be looking at the session.
@session_free@
@@
 rpcrdma_ep_destroy(...)
 {
	...
-	kfree(ep);
+	kfree_rcu(ep, re_rcu);
	...
 }
