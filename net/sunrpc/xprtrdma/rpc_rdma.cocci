// SPDX-License-Identifier: GPL-2.0

@rqst_include@
@@
 #include <trace/events/rpcrdma.h>
+#include <trace/events/rpcrdma_rqst.h>

// Where each chunk's MRs will end on the request's list.
@rqst_chunk_start@
identifier ENCODE = {rpcrdma_encode_read_list, rpcrdma_encode_write_list,
		     rpcrdma_encode_reply_chunk};
@@
 ENCODE(...)
 {
+	const struct list_head *earlier = req->rl_registered.next;
	...
 }

@rqst_read_chunk@
@@
 rpcrdma_encode_read_list(...)
 {
	<...
+	trace_xprtrdma_read_chunk(r_xprt, req, earlier, pos);
 done:
	...>
 }

@rqst_write_chunk@
@@
 rpcrdma_encode_write_list(...)
 {
	<...
	*segcount = cpu_to_be32(nchunks);
+	trace_xprtrdma_write_chunk(r_xprt, req, earlier, nchunks);
	...>
 }

@rqst_reply_chunk@
@@
 rpcrdma_encode_reply_chunk(...)
 {
	<...
	*segcount = cpu_to_be32(nchunks);
+	trace_xprtrdma_reply_chunk(r_xprt, req, earlier, nchunks);
	...>
 }

@mr_wait@
@@
	trace_xprtrdma_nomrs_err(...);
+	frwr_trace_mr_wait(r_xprt, req);
