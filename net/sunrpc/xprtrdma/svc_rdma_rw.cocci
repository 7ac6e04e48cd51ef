// SPDX-License-Identifier: GPL-2.0

@session_rdma_failed@
identifier FAILED = {trace_svcrdma_wc_read_flush, trace_svcrdma_wc_read_err,
		     trace_svcrdma_wc_write_flush, trace_svcrdma_wc_write_err,
		     trace_svcrdma_wc_reply_flush, trace_svcrdma_wc_reply_err};
@@
	FAILED(wc, ...);
+	svc_rdma_blame_wc(cq->cq_context, wc);

@session_post_failed@
@@
	trace_svcrdma_sq_post_err(...);
+	svc_rdma_blame(rdma, RPCRDMA_CLOSE_POST_FAILED, ret);

@rqst_include@
@@
 #include <trace/events/rpcrdma.h>
+#include "rqst_trace.h"

@rqst_read@
@@
+	trace_svcrdma_rqst_read(rdma, head, &cc->cc_cid);
	trace_svcrdma_post_read_chunk(...);

@rqst_write@
@@
+	trace_svcrdma_rqst_write(rdma, rctxt, &cc->cc_cid);
	trace_svcrdma_post_write_chunk(...);

// No kernel passes the request to the function that builds those Writes.
@rqst_write_static@
identifier WRITE = {svc_rdma_send_write_chunk, svc_rdma_prepare_write_chunk};
@@
 static int WRITE(struct svcxprt_rdma *rdma,
+		  const struct svc_rdma_recv_ctxt *rctxt,
		  ...) { ... }

@rqst_write_caller@
identifier rqst_write_static.WRITE;
@@
	WRITE(rdma,
+	      rctxt,
	      ...)

// See rqst_trace.h.
@rqst_write_extern depends on !rqst_write_static@
@@
 int
-	svc_rdma_send_write_chunk
+	svc_rdma_send_rqst_write_chunk
	(struct svcxprt_rdma *rdma,
+	const struct svc_rdma_recv_ctxt *rctxt,
	...) { ... }

// Some kernels pass only the request's chunk lists for the Reply chunk.
@rqst_write_reply_request@
@@
 svc_rdma_prepare_reply_chunk(..., const struct svc_rdma_pcl *reply_pcl, ...)
 {
+	const struct svc_rdma_recv_ctxt *rctxt = svc_rdma_reply_rctxt(reply_pcl);
	...
 }

@rqst_write_reply@
@@
+	trace_svcrdma_rqst_write_reply(rdma, rctxt, &cc->cc_cid);
	trace_svcrdma_post_reply_chunk(...);
