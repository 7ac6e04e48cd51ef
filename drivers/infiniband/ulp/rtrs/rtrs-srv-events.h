/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RTRS server's events, and the helpers that its call sites use.
 */
#ifndef RTRS_SRV_EVENTS_H
#define RTRS_SRV_EVENTS_H

#include "rtrs-srv.h"

#include <trace/events/rtrs_srv.h>

void rtrs_srv_trace_path_init(struct rtrs_srv_path *srv_path,
			      const struct rdma_cm_id *cm_id);
void rtrs_srv_trace_path_connect(struct rtrs_srv_path *srv_path);
void rtrs_srv_trace_path_open(struct rtrs_srv_path *srv_path);
void rtrs_srv_trace_recv_failed(struct rtrs_srv_con *con,
				const struct ib_wc *wc, int error);
/* patch: rtrs_fastreg */
void rtrs_srv_signal_reg(struct rtrs_srv_op *id, struct rtrs_srv_mr *srv_mr,
			 struct ib_reg_wr *wr);
void rtrs_srv_drain_signaled(struct rtrs_srv_path *srv_path);
/* patch: end */

/* Call with the state lock held, once the state has changed. */
static inline void rtrs_srv_trace_state(struct rtrs_srv_path *srv_path,
					enum rtrs_srv_state old_state)
{
	trace_rtrs_srv_path_state(&srv_path->s, old_state, srv_path->state);
	WRITE_ONCE(srv_path->s.trace.state_since, jiffies);
}

static inline void rtrs_srv_trace_stop(const struct rtrs_srv_path *srv_path,
				       enum rtrs_stop_reason reason, int error)
{
	trace_rtrs_srv_path_stop(&srv_path->s, srv_path->state, reason, error,
				 NULL, NULL);
}

static inline void rtrs_srv_trace_con_error(struct rtrs_srv_con *con,
					    const struct ib_wc *wc)
{
	if (!trace_rtrs_srv_con_error_enabled() || con->c.error_traced ||
	    READ_ONCE(to_srv_path(con->c.path)->state) != RTRS_SRV_CONNECTED)
		return;
	con->c.error_traced = true;
	trace_rtrs_srv_con_error(&con->c, wc);
}

static inline void rtrs_srv_trace_stop_wc(const struct rtrs_srv_path *srv_path,
					  const struct ib_wc *wc)
{
	trace_rtrs_srv_path_stop(&srv_path->s, srv_path->state,
				 RTRS_STOP_COMPLETION, 0, wc, NULL);
}

static inline void rtrs_srv_trace_stop_cm(const struct rtrs_srv_path *srv_path,
					  const struct rdma_cm_event *ev)
{
	trace_rtrs_srv_path_stop(&srv_path->s, srv_path->state,
				 RTRS_STOP_CM_EVENT, 0, NULL, ev);
}

/* The heartbeat has one handler for silence and for a failed send. */
static inline void rtrs_srv_trace_stop_hb(struct rtrs_path *s)
{
	rtrs_srv_trace_stop(to_srv_path(s),
			    s->hb_missed_cnt > s->hb_missed_max ?
			    RTRS_STOP_HEARTBEAT_LOST : RTRS_STOP_POST_FAILED, 0);
}

/* A request is dropped, and takes its path with it. */
static inline void rtrs_srv_trace_fatal(struct rtrs_srv_con *con, u32 buf,
					enum rtrs_drop_reason reason, int value)
{
	struct rtrs_srv_path *srv_path = to_srv_path(con->c.path);

	trace_rtrs_srv_drop(&con->c, buf, reason, value);
	if (reason == RTRS_DROP_POST_FAILED || reason == RTRS_DROP_RESPONSE_FAILED)
		rtrs_srv_trace_stop(srv_path, RTRS_STOP_POST_FAILED, value);
	else
		rtrs_srv_trace_stop(srv_path, RTRS_STOP_BAD_MESSAGE, 0);
}

/* A connect request is rejected because its session or path can't be had. */
static inline void rtrs_srv_trace_no_path(const struct rdma_cm_id *cm_id,
					  const struct rtrs_msg_conn_req *msg,
					  int error)
{
	enum rtrs_reject_reason reason = RTRS_REJECT_NO_RESOURCES;

	if (error == -ENXIO)
		reason = RTRS_REJECT_NO_SESSION;
	else if (error == -EEXIST)
		reason = RTRS_REJECT_ADDR_IN_USE;
	trace_rtrs_srv_con_reject(cm_id, msg, NULL, reason, error);
}

/* A connect request is rejected, and takes its path with it. */
static inline void rtrs_srv_trace_no_con(const struct rdma_cm_id *cm_id,
					 const struct rtrs_msg_conn_req *msg,
					 const struct rtrs_srv_path *srv_path,
					 enum rtrs_reject_reason reason, int error)
{
	trace_rtrs_srv_con_reject(cm_id, msg, srv_path, reason, error);
	rtrs_srv_trace_stop(srv_path, RTRS_STOP_CONNECT_FAILED, error);
}

static inline void rtrs_srv_trace_reg(struct rtrs_srv_op *id,
				      struct rtrs_srv_mr *srv_mr,
				      struct ib_reg_wr *wr)
{
	trace_rtrs_srv_reg(id->con->c.path, id->msg_id, srv_mr->mr);
/* patch: rtrs_fastreg */
	if (trace_rtrs_srv_reg_done_enabled())
		rtrs_srv_signal_reg(id, srv_mr, wr);
/* patch: end */
}

#endif /* RTRS_SRV_EVENTS_H */
