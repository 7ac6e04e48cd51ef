// SPDX-License-Identifier: GPL-2.0
/*
 * The RNBD server's events.
 */

#include "rnbd-srv-events.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rnbd_srv.h>

/* patch: rnbd_replay */
static void replay_sess(struct rtrs_live *live)
{
	trace_rnbd_srv_sess_open(container_of(live, struct rnbd_srv_session, live),
				 true);
}

/* patch: end */
void rnbd_srv_trace_sess_open(struct rnbd_srv_session *sess)
{
	sess->trace_id = rtrs_srv_trace_sess_id(sess->rtrs);
	sess->trace_owes_close = 1;
/* patch: rnbd_replay */
	rtrs_live_add(&sess->live, replay_sess);
/* patch: end */
	trace_rnbd_srv_sess_open(sess, false);
}

void rnbd_srv_trace_sess_close(struct rnbd_srv_session *sess)
{
/* patch: rnbd_replay */
	rtrs_live_del(&sess->live);
/* patch: end */
	if (xchg(&sess->trace_owes_close, 0))
		trace_rnbd_srv_sess_close(sess, false);
}

static void emit_dev_open(const struct rnbd_srv_sess_dev *sess_dev, bool replay)
{
	trace_rnbd_srv_dev_open(sess_dev->sess, sess_dev, sess_dev->pathname,
				sess_dev->access_mode, 0, replay);
}

/* patch: rnbd_replay */
static void replay_dev(struct rtrs_live *live)
{
	emit_dev_open(container_of(live, struct rnbd_srv_sess_dev, live), true);
}

/* patch: end */
/* A client may open a device that it has open, and gets the same id again. */
void rnbd_srv_trace_dev_open(struct rnbd_srv_sess_dev *sess_dev,
			     struct block_device *bdev)
{
	sess_dev->trace_bdev = bdev;
	sess_dev->trace_owes_close = 1;
/* patch: rnbd_replay */
	rtrs_live_add(&sess_dev->live, replay_dev);
/* patch: end */
	emit_dev_open(sess_dev, false);
}

void rnbd_srv_trace_open_failed(const struct rnbd_srv_session *sess,
				const struct rnbd_msg_open *msg, int error)
{
	trace_rnbd_srv_dev_open(sess, NULL, (const char *)msg->dev_name,
				msg->access_mode, error, false);
}

void rnbd_srv_trace_dev_close(struct rnbd_srv_sess_dev *sess_dev)
{
/* patch: rnbd_replay */
	rtrs_live_del(&sess_dev->live);
/* patch: end */
	if (xchg(&sess_dev->trace_owes_close, 0))
		trace_rnbd_srv_dev_close(sess_dev);
}
