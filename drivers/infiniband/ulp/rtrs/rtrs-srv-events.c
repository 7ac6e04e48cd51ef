// SPDX-License-Identifier: GPL-2.0
/*
 * The RTRS server's events.
 */
#include <linux/module.h>

#include "rtrs-srv-events.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rtrs_srv.h>

/* patch: rtrs_fastreg */
static bool signal_fastreg;
module_param(signal_fastreg, bool, 0644);
MODULE_PARM_DESC(signal_fastreg,
		 "Signal memory registrations while the rtrs_srv_reg_done event is on (default: N)");

static void reg_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rtrs_reg_signal *signal =
		container_of(wc->wr_cqe, struct rtrs_reg_signal, cqe);

	trace_rtrs_srv_reg_done(signal, wc);
	rtrs_reg_signal_end(signal, cq, wc);
}

void rtrs_srv_signal_reg(struct rtrs_srv_op *id, struct rtrs_srv_mr *srv_mr,
			 struct ib_reg_wr *wr)
{
	const struct rtrs_path *s = id->con->c.path;

	if (READ_ONCE(signal_fastreg) &&
	    !rtrs_reg_signal_arm(&srv_mr->reg_signal, wr, s, id->msg_id, reg_done))
		trace_rtrs_srv_reg_skipped(s, id->msg_id, srv_mr->mr);
}

/* patch: end */
/* A Receive could not be posted again, so what @wc brought goes unhandled. */
void rtrs_srv_trace_recv_failed(struct rtrs_srv_con *con,
				const struct ib_wc *wc, int error)
{
	struct rtrs_srv_path *srv_path = to_srv_path(con->c.path);
	u32 type, payload;

	rtrs_from_imm(be32_to_cpu(wc->ex.imm_data), &type, &payload);
	if (type == RTRS_IO_REQ_IMM)
		trace_rtrs_srv_drop(&con->c, payload >> srv_path->mem_bits,
				    RTRS_DROP_POST_FAILED, error);
	rtrs_srv_trace_stop(srv_path, RTRS_STOP_POST_FAILED, error);
}

static struct rtrs_path_info describe(const struct rtrs_srv_path *srv_path,
				      bool replay)
{
	return (struct rtrs_path_info) {
		.client = &srv_path->s.dst_addr,
		.server = &srv_path->s.src_addr,
		.device = srv_path->s.dev->ib_dev->name,
		.queue_depth = srv_path->srv->queue_depth,
		.buf_size = srv_path->mrs[0].sgt.sgl->length,
		.port = srv_path->hca_port,
		.state = READ_ONCE(srv_path->state),
		.always_invalidate = srv_path->mrs[0].iu,
		.replay = replay,
	};
}

/* patch: rtrs_replay */
static void replay_path(struct rtrs_live *live)
{
	struct rtrs_srv_path *srv_path =
		container_of(live, struct rtrs_srv_path, s.trace.live);
	struct rtrs_path_info info = describe(srv_path, true);

	trace_rtrs_srv_path_open(&srv_path->s, &info);
}

/* patch: end */
static void qp_event(const struct rtrs_con *con, const struct ib_event *ev)
{
	trace_rtrs_srv_qp_event(con, ev);
}

void rtrs_srv_trace_path_init(struct rtrs_srv_path *srv_path,
			      const struct rdma_cm_id *cm_id)
{
	struct rtrs_path_trace *trace = &srv_path->s.trace;

	/* Readers of recordings know the states by number. */
	BUILD_BUG_ON(RTRS_SRV_CONNECTED != 1 || RTRS_SRV_CLOSED != 3);

	trace->sess = rtrs_trace_id(&srv_path->srv->paths_uuid);
	trace->path = rtrs_trace_id(&srv_path->s.uuid);
	trace->state_since = jiffies;
	trace->qp_event = qp_event;
	srv_path->hca_port = cm_id->port_num;
}

void rtrs_srv_trace_path_connect(struct rtrs_srv_path *srv_path)
{
	struct rtrs_path_info info = describe(srv_path, false);

/* patch: rtrs_replay */
	rtrs_live_add(&srv_path->s.trace.live, replay_path);
/* patch: end */
	trace_rtrs_srv_path_connect(&srv_path->s, &info);
}

void rtrs_srv_trace_path_open(struct rtrs_srv_path *srv_path)
{
	struct rtrs_path_info info = describe(srv_path, false);

	trace_rtrs_srv_path_open(&srv_path->s, &info);
}

u32 rtrs_srv_trace_sess_id(const struct rtrs_srv_sess *srv)
{
	return rtrs_trace_id(&srv->paths_uuid);
}
EXPORT_SYMBOL_GPL(rtrs_srv_trace_sess_id);

void rtrs_srv_trace_op_ids(const struct rtrs_srv_op *id, u32 *sess, u32 *path,
			   u32 *buf)
{
	*sess = id->con->c.path->trace.sess;
	*path = id->con->c.path->trace.path;
	*buf = id->msg_id;
}
EXPORT_SYMBOL_GPL(rtrs_srv_trace_op_ids);
/* patch: rtrs_fastreg */

static bool reg_pending(const struct rtrs_srv_path *srv_path)
{
	unsigned int i;

	for (i = 0; i < srv_path->mrs_num; i++)
		if (test_bit_acquire(0, &srv_path->mrs[i].reg_signal.busy))
			return true;

	return false;
}

/*
 * The path's MRs are about to be freed. A response that found the path still
 * connected can be posted after the driver's drain, and the flush of its
 * registration points into mrs[].
 */
void rtrs_srv_drain_signaled(struct rtrs_srv_path *srv_path)
{
	unsigned int cid;

	if (!reg_pending(srv_path))
		return;
	for (cid = 0; cid < srv_path->s.con_num; cid++)
		if (srv_path->s.con[cid])
			ib_drain_sq(srv_path->s.con[cid]->qp);
}
/* patch: end */
