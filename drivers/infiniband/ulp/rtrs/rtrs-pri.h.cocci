// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rtrs.h"
+#include "rtrs-events.h"

@r_con@
@@
 struct rtrs_con {
	...
	atomic_t sq_wr_avail;
+	bool error_traced;
	...
 };

@r_path@
@@
 struct rtrs_path {
	...
	ktime_t hb_cur_latency;
+	struct rtrs_path_trace trace;
	...
 };
