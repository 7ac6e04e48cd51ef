// SPDX-License-Identifier: GPL-2.0
/*
 * The RTRS client's events.
 */
#include <linux/module.h>

#include "rtrs-clt-events.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rtrs_clt.h>

/* patch: rtrs_fastreg */
static bool signal_fastreg;
module_param(signal_fastreg, bool, 0644);
MODULE_PARM_DESC(signal_fastreg,
		 "Signal memory registrations while the rtrs_clt_reg_done event is on (default: N)");

static void reg_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rtrs_reg_signal *signal =
		container_of(wc->wr_cqe, struct rtrs_reg_signal, cqe);

	trace_rtrs_clt_reg_done(signal, wc);
	rtrs_reg_signal_end(signal, cq, wc);
}

void rtrs_clt_signal_reg(struct rtrs_clt_io_req *req, struct ib_reg_wr *wr)
{
	const struct rtrs_path *s = req->con->c.path;
	u32 buf = req->permit->mem_id;

	if (READ_ONCE(signal_fastreg) &&
	    !rtrs_reg_signal_arm(&req->reg_signal, wr, s, buf, reg_done))
		trace_rtrs_clt_reg_skipped(s, buf, req->mr);
}

/* patch: end */
static struct rtrs_path_info describe(const struct rtrs_clt_path *clt_path,
				      bool replay)
{
	return (struct rtrs_path_info) {
		.client = &clt_path->s.src_addr,
		.server = &clt_path->s.dst_addr,
		.device = clt_path->hca_name,
		.queue_depth = clt_path->queue_depth,
		.buf_size = clt_path->chunk_size,
		.port = clt_path->hca_port,
		.state = READ_ONCE(clt_path->state),
		.always_invalidate = clt_path->flags & RTRS_MSG_NEW_RKEY_F,
		.replay = replay,
	};
}

/* patch: rtrs_replay */
static void replay_path(struct rtrs_live *live)
{
	struct rtrs_clt_path *clt_path =
		container_of(live, struct rtrs_clt_path, s.trace.live);
	struct rtrs_path_info info = describe(clt_path, true);

	trace_rtrs_clt_path_open(&clt_path->s, &info);
}

/* patch: end */
static void qp_event(const struct rtrs_con *con, const struct ib_event *ev)
{
	trace_rtrs_clt_qp_event(con, ev);
}

void rtrs_clt_trace_path_init(struct rtrs_clt_path *clt_path)
{
	struct rtrs_path_trace *trace = &clt_path->s.trace;

	/* Readers of recordings know the states by number. */
	BUILD_BUG_ON(RTRS_CLT_CONNECTED != 3 || RTRS_CLT_DEAD != 6);

	trace->sess = rtrs_trace_id(&clt_path->clt->paths_uuid);
	trace->path = rtrs_trace_id(&clt_path->s.uuid);
	trace->state_since = jiffies;
	trace->qp_event = qp_event;
	trace->owes_close = 1;
/* patch: rtrs_replay */
	rtrs_live_add(&trace->live, replay_path);
/* patch: end */
}

void rtrs_clt_trace_path_connect(struct rtrs_clt_path *clt_path)
{
	struct rtrs_path_info info = describe(clt_path, false);

	trace_rtrs_clt_path_connect(&clt_path->s, &info);
}

void rtrs_clt_trace_path_open(struct rtrs_clt_path *clt_path)
{
	struct rtrs_path_info info = describe(clt_path, false);

	trace_rtrs_clt_path_open(&clt_path->s, &info);
}

void rtrs_clt_trace_path_close(struct rtrs_clt_path *clt_path)
{
/* patch: rtrs_replay */
	rtrs_live_del(&clt_path->s.trace.live);
/* patch: end */
	if (xchg(&clt_path->s.trace.owes_close, 0))
		trace_rtrs_clt_path_close(&clt_path->s);
}

u32 rtrs_clt_trace_sess_id(const struct rtrs_clt_sess *clt)
{
	return rtrs_trace_id(&clt->paths_uuid);
}
EXPORT_SYMBOL_GPL(rtrs_clt_trace_sess_id);

u32 rtrs_clt_trace_buf_id(const struct rtrs_permit *permit)
{
	return permit->mem_id;
}
EXPORT_SYMBOL_GPL(rtrs_clt_trace_buf_id);
