// SPDX-License-Identifier: GPL-2.0
/*
 * The RNBD client's events.
 */

#include "rnbd-clt-events.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rnbd_clt.h>

/* Keep a copy of the id: sess->rtrs goes before the session does. */
void rnbd_clt_trace_sess_init(struct rnbd_clt_session *sess)
{
	sess->trace_id = rtrs_clt_trace_sess_id(sess->rtrs);
}

/* patch: rnbd_replay */
static void replay_sess(struct rtrs_live *live)
{
	trace_rnbd_clt_sess_open(container_of(live, struct rnbd_clt_session, live),
				 true);
}

/* patch: end */
void rnbd_clt_trace_sess_open(struct rnbd_clt_session *sess)
{
	sess->trace_owes_close = 1;
/* patch: rnbd_replay */
	rtrs_live_add(&sess->live, replay_sess);
/* patch: end */
	trace_rnbd_clt_sess_open(sess, false);
}

void rnbd_clt_trace_sess_close(struct rnbd_clt_session *sess)
{
/* patch: rnbd_replay */
	rtrs_live_del(&sess->live);
/* patch: end */
	if (xchg(&sess->trace_owes_close, 0))
		trace_rnbd_clt_sess_close(sess);
}

/* patch: rnbd_replay */
static void replay_dev(struct rtrs_live *live)
{
	trace_rnbd_clt_dev_map(container_of(live, struct rnbd_clt_dev, live), true);
}

/* patch: end */
void rnbd_clt_trace_dev_map(struct rnbd_clt_dev *dev)
{
	dev->trace_owes_close = 1;
/* patch: rnbd_replay */
	rtrs_live_add(&dev->live, replay_dev);
/* patch: end */
	trace_rnbd_clt_dev_map(dev, false);
}

void rnbd_clt_trace_dev_unmap(struct rnbd_clt_dev *dev)
{
/* patch: rnbd_replay */
	rtrs_live_del(&dev->live);
/* patch: end */
	if (xchg(&dev->trace_owes_close, 0))
		trace_rnbd_clt_dev_unmap(dev, false);
}
