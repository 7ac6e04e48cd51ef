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
+	struct rcu_head		re_rcu;
	...
 };

@session_of_transport@
attribute name __rcu;
@@
 struct rpcrdma_xprt {
	...
	struct rpcrdma_ep *rx_ep;
+	struct rpcrdma_session __rcu *rx_session;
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
/* patch: rpcrdma_fastreg */
+	struct frwr_signal	mr_signal;
/* patch: end */
	...
 };
