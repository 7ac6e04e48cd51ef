// SPDX-License-Identifier: GPL-2.0

@session_send_failed@
identifier CLOSE = {svc_xprt_deferred_close, svc_rdma_xprt_deferred_close};
@@
 svc_rdma_wc_send(...)
 {
	<...
+	svc_rdma_blame_wc(rdma, wc);
	CLOSE(...);
	...>
 }

@session_post_failed@
@@
	trace_svcrdma_sq_post_err(...);
+	svc_rdma_blame(rdma, RPCRDMA_CLOSE_POST_FAILED, ret);

@session_reply_failed@
@@
	trace_svcrdma_send_err(...);
+	svc_rdma_blame(rdma, RPCRDMA_CLOSE_REQUEST_FAILED, ret);

@rqst_include@
@@
 #include <trace/events/rpcrdma.h>
+#include "rqst_trace.h"

@rqst_send@
identifier REPLY = {svc_rdma_send_reply_msg, svc_rdma_send_error_msg};
identifier POST = {svc_rdma_send, svc_rdma_post_send};
statement S;
@@
 REPLY(...)
 {
	<...
(
+	trace_svcrdma_rqst_send(rdma, rctxt, &sctxt->sc_cid);
	return POST(rdma, sctxt);
|
+	trace_svcrdma_rqst_send(rdma, rctxt, &sctxt->sc_cid);
	ret = POST(rdma, sctxt);
|
+	trace_svcrdma_rqst_send(rdma, rctxt, &sctxt->sc_cid);
	if (POST(rdma, sctxt)) S
)
	...>
 }

// See rqst_trace.h.
@rqst_write_caller@
@@
-	svc_rdma_send_write_chunk
+	svc_rdma_send_rqst_write_chunk
	(rdma,
+	rctxt,
	...)
