// SPDX-License-Identifier: GPL-2.0

@r_include@
@@
 #include "rnbd-clt.h"
+#include "rnbd-clt-events.h"

// Sessions

@r_sess_init@
@@
 find_and_get_or_create_sess(...)
 {
	<...
+	rnbd_clt_trace_sess_init(sess);
	err = rtrs_clt_query(...);
	...>
 }

@r_sess_open@
@@
+	rnbd_clt_trace_sess_open(sess);
	wake_up_rtrs_waiters(sess);
	return sess;

@r_sess_close@
@@
+	rnbd_clt_trace_sess_close(sess);
	destroy_mq_tags(sess);

@r_link_down@
@@
+	trace_rnbd_clt_link_down(sess);
	set_dev_states_to_disconnected(sess);

@r_link_up@
@@
+	trace_rnbd_clt_link_up(sess);
	remap_devs(sess);

// Devices. rnbd_clt_dev_map says all that the debug prints did.

@r_debug@
identifier F = {rnbd_clt_setup_gen_disk, rnbd_clt_map_device};
@@
 F(...)
 {
	<...
-	pr_debug(...);
	...>
 }

@r_map@
@@
+	rnbd_clt_trace_dev_map(dev);
	mutex_unlock(&dev->lock);
	kfree(rsp);

@r_remap@
@@
	dev->device_id = le32_to_cpu(rsp->device_id);
+	if (dev->dev_state == DEV_STATE_MAPPED_DISCONNECTED)
+		trace_rnbd_clt_dev_remap(dev, false);

@r_resize@
@@
	set_capacity_and_notify(...);
+	trace_rnbd_clt_dev_resize(dev, false);

@r_unmap@
identifier DESTROY = {destroy_sysfs, rnbd_destroy_sysfs};
@@
+	rnbd_clt_trace_dev_unmap(dev);
	DESTROY(dev, sysfs_self);

// Control messages

@r_msg_init@
@@
	iu->permit = permit;
+	iu->trace_sess = sess->trace_id;

@r_msg_send@
@@
+	trace_rnbd_clt_msg_send(iu, vec->iov_base);
	err = rtrs_clt_request(dir, ...);
+	if (err)
+		trace_rnbd_clt_msg_done(iu, err);

@r_msg_done@
@@
+	trace_rnbd_clt_msg_done(iu, errno);
	schedule_work(&iu->work);

// Block I/O

@r_offline@
@@
-	if (dev->dev_state != DEV_STATE_MAPPED)
+	if (dev->dev_state != DEV_STATE_MAPPED) {
+		trace_rnbd_clt_io_offline(dev, rq);
		return BLK_STS_IOERR;
+	}

@r_wait@
@@
	if (!iu->permit) {
+		trace_rnbd_clt_io_wait(dev, rq);
		...
	}

@r_submit@
@@
+	trace_rnbd_clt_io_submit(dev, rq, iu);
	err = rnbd_client_xfer_request(...);

@r_failed@
@@
+	trace_rnbd_clt_io_failed(dev, rq, iu, err);
	rnbd_put_permit(dev->sess, iu->permit);

@r_done@
@@
+	trace_rnbd_clt_io_done(dev, rq, iu, errno);
	blk_mq_complete_request(rq);
