// SPDX-License-Identifier: GPL-2.0

@session_receive_failed@
identifier CLOSE = {svc_xprt_deferred_close, svc_rdma_xprt_deferred_close};
@@
 svc_rdma_wc_receive(...)
 {
	<...
+	svc_rdma_blame_wc(rdma, wc);
	CLOSE(...);
	...>
 }

@session_pull_failed@
identifier CLOSE = {svc_xprt_deferred_close, svc_rdma_xprt_deferred_close};
@@
 svc_rdma_recvfrom(...)
 {
	<...
+	svc_rdma_blame(rdma_xprt, RPCRDMA_CLOSE_REQUEST_FAILED, ret);
	CLOSE(...);
	...>
 }
