// SPDX-License-Identifier: GPL-2.0

@session_include@
@@
 #include <trace/events/rpcrdma.h>
+#include <trace/events/rpcrdma_session.h>

@session_start@
@@
+	svc_rdma_session_init(newxprt);
	svc_rdma_parse_connect_private(...);

@session_peer_limits@
@@
 svc_rdma_parse_connect_private(...)
 {
	<...
-	dprintk(...);
+	trace_svcrdma_peer_limits(&newxprt->sc_session, pmsg);
	...>
 }

// The prints after rdma_accept() are inside an #if: see dprintk.subst.
@session_qp_prints@
@@
 svc_rdma_accept(...)
 {
	<...
(
-	dprintk(...);
|
-	sap = ...;
)
	...>
 }

@session_qp_request@
@@
	qp_attr.recv_cq = ...;
+	svc_rdma_session_qp_request(newxprt, &qp_attr.cap);

@session_step_pd@
@@
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_ALLOC_PD);
	newxprt->sc_pd = ib_alloc_pd(...);

@session_step_cq@
@@
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_ALLOC_CQ);
	newxprt->sc_sq_cq = ...;

@session_step_fabric@
@@
	newxprt->sc_qp = newxprt->sc_cm_id->qp;
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_CHECK_DEVICE);

@session_step_receives@
statement S;
@@
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_POST_RECEIVES);
	if (!svc_rdma_post_recvs(newxprt)) S

@session_step_negotiate@
@@
	set_bit(RDMAXPRT_CONN_PENDING, &newxprt->sc_flags);
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_NEGOTIATE);

@session_step_accept@
@@
+	rpcrdma_session_step(&newxprt->sc_session, RPCRDMA_STEP_ACCEPT);
	ret = rdma_accept(...);

@session_accepted@
@@
+	svc_rdma_session_accepted(newxprt, &conn_param);
	return &newxprt->sc_xprt;

@session_failed@
@@
 errout:
+	svc_rdma_session_failed(newxprt, ret);

@session_close@
statement S;
@@
 svc_rdma_detach(...)
 {
	... when != S
+	svc_rdma_session_close(rdma);
	if (...) rdma_disconnect(...);
	...
 }

@session_cm_event@
statement S, FIRST;
@@
 svc_rdma_cma_handler(...)
 {
	... when != S
+	svc_rdma_session_cm_event(rdma, event);
	FIRST
	...
 }

@session_device_removal@
@@
	trace_svcrdma_device_removal(...);
+	svc_rdma_blame(rdma, RPCRDMA_CLOSE_DEVICE_REMOVED, 0);

@session_qp_event@
@@
	trace_svcrdma_qp_error(...);
+	svc_rdma_session_qp_event(xprt, event);

@session_qp_error@
identifier CLOSE = {svc_xprt_deferred_close, svc_rdma_xprt_deferred_close};
@@
 qp_event_handler(...)
 {
	<...
+	svc_rdma_blame_qp(xprt);
	CLOSE(...);
	...>
 }
