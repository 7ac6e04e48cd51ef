// SPDX-License-Identifier: GPL-2.0

@session_overflow@
@@
+	rpcrdma_session_blame_xprt(xprt, RPCRDMA_CLOSE_BACKCHANNEL_OVERFLOW);
	xprt_force_disconnect(xprt);
