// SPDX-License-Identifier: GPL-2.0

@session_send_failed@
@@
	trace_xprtrdma_post_send_err(...);
+	rpcrdma_session_blame(&ep->re_session, RPCRDMA_CLOSE_POST_FAILED, ret);

@session_invalidate_failed@
@@
	trace_xprtrdma_post_linv_err(...);
+	rpcrdma_session_blame(&ep->re_session, RPCRDMA_CLOSE_POST_FAILED, rc);

@rqst_include@
@@
 #include <trace/events/rpcrdma.h>
+#include <trace/events/rpcrdma_rqst.h>

@rqst_send@
@@
+	trace_xprtrdma_inline_send(r_xprt, req);
	trace_xprtrdma_post_send(req);

@mr_include@
@@
 #include <trace/events/rpcrdma.h>
+#include <trace/events/rpcrdma_mr.h>

@mr_create@
@@
	mr->mr_sg = sg;
+	mr->mr_session_id = ep->re_session.id;
+	trace_xprtrdma_mr_create(mr);

@mr_destroy@
@@
 frwr_mr_release(...)
 {
	...
+	trace_xprtrdma_mr_destroy(mr);
	frwr_mr_unmap(...);
	...
 }

@fastreg_signal@
@@
+	if (trace_xprtrdma_fastreg_done_enabled())
+		frwr_signal_fastreg(mr);
	post_wr = &mr->mr_regwr.wr;

@mr_failed@
@@
	trace_xprtrdma_wc_fastreg(...);
+	frwr_trace_unsignaled(mr, wc);

@fastreg_write_pad@
@@
 frwr_wp_create(...)
 {
	<...
	trace_xprtrdma_mr_fastreg(mr);
+	frwr_trace_write_pad(mr);
	...>
 }
