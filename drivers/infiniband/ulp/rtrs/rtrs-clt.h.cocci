// SPDX-License-Identifier: GPL-2.0

@r_request@
@@
 struct rtrs_clt_io_req {
	...
	refcount_t ref;
+	u32 trace_path;
/* patch: rtrs_fastreg */
+	struct rtrs_reg_signal reg_signal;
/* patch: end */
	...
 };
