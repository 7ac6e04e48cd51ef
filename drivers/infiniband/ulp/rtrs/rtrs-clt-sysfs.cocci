// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rtrs-log.h"
+#include "rtrs-clt-events.h"

@r_disconnect@
@@
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_USER, 0);
	rtrs_clt_close_conns(clt_path, true);

@r_remove@
@@
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_USER, 0);
	ret = rtrs_clt_remove_path_from_sysfs(...);

@r_reconnect@
@@
+	rtrs_clt_trace_stop(clt_path, RTRS_STOP_USER_RECONNECT, 0);
	ret = rtrs_clt_reconnect_from_sysfs(...);
