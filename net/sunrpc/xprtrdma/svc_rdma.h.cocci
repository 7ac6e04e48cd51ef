// SPDX-License-Identifier: GPL-2.0

@session_include@
@@
 #include <linux/sunrpc/svcsock.h>
+#include <linux/sunrpc/rdma_session.h>

// No other module knows this structure's layout.
@session_member@
@@
 struct svcxprt_rdma {
	...
	atomic_t sc_completion_ids;
+	struct rpcrdma_session sc_session;
	...
 };
