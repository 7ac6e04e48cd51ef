// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include <rtrs.h>
+#include <rtrs-events.h>

@r_session@
@@
 struct rnbd_srv_session {
	...
	int queue_depth;
+	u32 trace_id;
+	int trace_owes_close;
/* patch: rnbd_replay */
+	struct rtrs_live live;
/* patch: end */
	...
 };

// Kernels differ in how they hold the backing device.
@r_device@
@@
 struct rnbd_srv_sess_dev {
	...
	enum rnbd_access_mode access_mode;
+	struct block_device *trace_bdev;
+	int trace_owes_close;
/* patch: rnbd_replay */
+	struct rtrs_live live;
/* patch: end */
	...
 };
