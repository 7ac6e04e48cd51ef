// SPDX-License-Identifier: GPL-2.0

@session_injected@
@@
	trace_xprtrdma_op_inject_dsc(r_xprt);
+	rpcrdma_session_blame_xprt(xprt, RPCRDMA_CLOSE_INJECTED);

@session_shutdown@
@@
	cancel_delayed_work_sync(&r_xprt->rx_connect_worker);
+	rpcrdma_session_blame_xprt(xprt, RPCRDMA_CLOSE_SHUTDOWN);

@session_timeout@
@@
 xprt_rdma_timer(...)
 {
+	rpcrdma_session_blame_xprt(xprt, RPCRDMA_CLOSE_RPC_TIMEOUT);
	...
 }

@session_dropped@
@@
+	rpcrdma_session_blame_rqst(rqst);
	xprt_rdma_close(xprt);

@replay_register exists@
@@
 xprt_rdma_init(...)
 {
	... when any
+	rpcrdma_sessions_register();
	return 0;
 }

@replay_unregister@
@@
 xprt_rdma_cleanup(...)
 {
	...
	xprt_unregister_transport(&xprt_rdma);
+	rpcrdma_sessions_unregister();
	...
 }
