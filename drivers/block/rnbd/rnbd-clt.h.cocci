// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include <rtrs.h>
+#include <rtrs-events.h>

@r_iu@
@@
 struct rnbd_iu {
	...
	int errno;
+	u32 trace_sess;
	...
 };

@r_session@
@@
 struct rnbd_clt_session {
	...
	refcount_t refcount;
+	u32 trace_id;
+	int trace_owes_close;
/* patch: rnbd_replay */
+	struct rtrs_live live;
/* patch: end */
	...
 };

@r_device@
@@
 struct rnbd_clt_dev {
	...
	struct gendisk *gd;
+	int trace_owes_close;
/* patch: rnbd_replay */
+	struct rtrs_live live;
/* patch: end */
	...
 };
