// SPDX-License-Identifier: GPL-2.0

@session_include@
@@
 #include <linux/llist.h>
+#include "session.h"

@session_member@
@@
 struct rpcrdma_ep {
	...
	atomic_t re_completion_ids;
+	struct rpcrdma_session	re_session;
	...
 };

@mr_include@
@@
 #include "session.h"
+#include "frwr_trace.h"

@mr_members@
@@
 struct rpcrdma_mr {
	...
	struct rpc_rdma_cid mr_cid;
+	u32			mr_session_id;
+	struct frwr_signal	mr_signal;
	...
 };
