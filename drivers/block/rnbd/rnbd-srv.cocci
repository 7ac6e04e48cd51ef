// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rnbd-srv.h"
+#include "rnbd-srv-events.h"

// Sessions and devices

@r_sess_open@
@@
	rtrs_srv_set_sess_priv(...);
+	rnbd_srv_trace_sess_open(srv_sess);

@r_sess_close@
@@
	xa_destroy(&srv_sess->index_idr);
+	rnbd_srv_trace_sess_close(srv_sess);

@r_dev_open@
@@
 rnbd_srv_fill_msg_open_rsp(...)
 {
	...
+	rnbd_srv_trace_dev_open(sess_dev, bdev);
 }

@r_open_failed@
@@
 process_msg_open(...)
 {
	<...
+	rnbd_srv_trace_open_failed(srv_sess, open_msg, ret);
	return ret;
	...>
 }

@r_dev_close@
statement S1, S2;
@@
+	rnbd_srv_trace_dev_close(sess_dev);
	if (keep_id) S1 else S2

// Requests

@r_msg@
@@
	type = le16_to_cpu(hdr->type);
+	trace_rnbd_srv_msg(id, type);

@r_submit@
@@
+	trace_rnbd_srv_io_submit(id, msg, bio);
	submit_bio(bio);

@r_reject_no_memory@
@@
-	if (!priv)
+	if (!priv) {
+		trace_rnbd_srv_io_reject(id, msg, -ENOMEM);
		return -ENOMEM;
+	}

@r_reject@
@@
	kfree(priv);
+	trace_rnbd_srv_io_reject(id, msg, err);

@r_done@
@@
 rnbd_dev_bi_end_io(...)
 {
	...
+	trace_rnbd_srv_io_done(rnbd_priv->id, sess_dev, bio);
	rnbd_put_sess_dev(sess_dev);
	...
 }
