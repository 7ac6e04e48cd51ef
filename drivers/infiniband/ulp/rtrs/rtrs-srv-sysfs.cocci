// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rtrs-log.h"
+#include "rtrs-srv-events.h"

@r_disconnect@
@@
+	rtrs_srv_trace_stop(srv_path, RTRS_STOP_USER, 0);
	close_path(srv_path);
