/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RTRS client's events, and the helpers that its call sites use.
 */
#ifndef RTRS_CLT_EVENTS_H
#define RTRS_CLT_EVENTS_H

#include "rtrs-clt.h"

#include <trace/events/rtrs_clt.h>

void rtrs_clt_trace_path_init(struct rtrs_clt_path *clt_path);
void rtrs_clt_trace_path_connect(struct rtrs_clt_path *clt_path);
void rtrs_clt_trace_path_open(struct rtrs_clt_path *clt_path);
void rtrs_clt_trace_path_close(struct rtrs_clt_path *clt_path);
/* patch: rtrs_fastreg */
void rtrs_clt_signal_reg(struct rtrs_clt_io_req *req, struct ib_reg_wr *wr);
/* patch: end */

/* Call with the state lock held, once the state has changed. */
static inline void rtrs_clt_trace_state(struct rtrs_clt_path *clt_path,
					enum rtrs_clt_state old_state)
{
	trace_rtrs_clt_path_state(&clt_path->s, old_state, clt_path->state);
	WRITE_ONCE(clt_path->s.trace.state_since, jiffies);
}

static inline void rtrs_clt_trace_stop(const struct rtrs_clt_path *clt_path,
				       enum rtrs_stop_reason reason, int error)
{
	trace_rtrs_clt_path_stop(&clt_path->s, clt_path->state, reason, error,
				 NULL, NULL);
}

static inline void rtrs_clt_trace_con_error(struct rtrs_clt_con *con,
					    const struct ib_wc *wc)
{
	if (!trace_rtrs_clt_con_error_enabled() || con->c.error_traced ||
	    READ_ONCE(to_clt_path(con->c.path)->state) != RTRS_CLT_CONNECTED)
		return;
	con->c.error_traced = true;
	trace_rtrs_clt_con_error(&con->c, wc);
}

static inline void rtrs_clt_trace_stop_wc(struct rtrs_clt_con *con,
					  const struct ib_wc *wc)
{
	trace_rtrs_clt_path_stop(con->c.path, to_clt_path(con->c.path)->state,
				 RTRS_STOP_COMPLETION, 0, wc, NULL);
}

static inline void rtrs_clt_trace_stop_cm(const struct rtrs_clt_path *clt_path,
					  const struct rdma_cm_event *ev,
					  int error)
{
	trace_rtrs_clt_path_stop(&clt_path->s, clt_path->state,
				 RTRS_STOP_CM_EVENT, error, NULL, ev);
}

/* The heartbeat has one handler for silence and for a failed send. */
static inline void rtrs_clt_trace_stop_hb(struct rtrs_path *s)
{
	rtrs_clt_trace_stop(to_clt_path(s),
			    s->hb_missed_cnt > s->hb_missed_max ?
			    RTRS_STOP_HEARTBEAT_LOST : RTRS_STOP_POST_FAILED, 0);
}

/* The info response was handled, and the path is about to enter @state. */
static inline void rtrs_clt_trace_info_rsp(struct rtrs_clt_con *con,
					   const struct ib_wc *wc,
					   enum rtrs_clt_state state)
{
	if (wc->status != IB_WC_SUCCESS)
		rtrs_clt_trace_stop_wc(con, wc);
	else if (state != RTRS_CLT_CONNECTED)
		rtrs_clt_trace_stop(to_clt_path(con->c.path),
				    RTRS_STOP_BAD_MESSAGE, 0);
}

static inline void rtrs_clt_trace_reg(struct rtrs_clt_io_req *req,
				      struct ib_reg_wr *wr)
{
	trace_rtrs_clt_reg(req->con->c.path, req->permit->mem_id, req->mr);
/* patch: rtrs_fastreg */
	if (trace_rtrs_clt_reg_done_enabled())
		rtrs_clt_signal_reg(req, wr);
/* patch: end */
}

#endif /* RTRS_CLT_EVENTS_H */
