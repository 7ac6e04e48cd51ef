// SPDX-License-Identifier: GPL-2.0
/*
 * The RNBD client's events.
 */

/* For the session's UUID and a permit's buffer id, which only tracing needs. */
#include <rtrs-clt.h>

#include "rnbd-clt-events.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rnbd_clt.h>

/* Keep a copy of the id: sess->rtrs goes before the session does. */
void rnbd_clt_trace_sess_init(struct rnbd_clt_session *sess)
{
	sess->trace_id = rtrs_trace_id(&sess->rtrs->paths_uuid);
}

static void replay_sess(struct rtrs_live *live)
{
	trace_rnbd_clt_sess_open(container_of(live, struct rnbd_clt_session, live),
				 true);
}

void rnbd_clt_trace_sess_open(struct rnbd_clt_session *sess)
{
	rtrs_live_add(&sess->live, replay_sess);
	trace_rnbd_clt_sess_open(sess, false);
}

void rnbd_clt_trace_sess_close(struct rnbd_clt_session *sess)
{
	if (rtrs_live_del(&sess->live))
		trace_rnbd_clt_sess_close(sess);
}

static void replay_dev(struct rtrs_live *live)
{
	trace_rnbd_clt_dev_map(container_of(live, struct rnbd_clt_dev, live), true);
}

void rnbd_clt_trace_dev_map(struct rnbd_clt_dev *dev)
{
	rtrs_live_add(&dev->live, replay_dev);
	trace_rnbd_clt_dev_map(dev, false);
}

void rnbd_clt_trace_dev_unmap(struct rnbd_clt_dev *dev)
{
	if (rtrs_live_del(&dev->live))
		trace_rnbd_clt_dev_unmap(dev, false);
}
