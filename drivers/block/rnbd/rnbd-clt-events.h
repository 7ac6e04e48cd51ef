/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RNBD client's events, and the helpers that its call sites use.
 */
#ifndef RNBD_CLT_EVENTS_H
#define RNBD_CLT_EVENTS_H

#include "rnbd-clt.h"

#include <trace/events/rnbd_clt.h>

void rnbd_clt_trace_sess_init(struct rnbd_clt_session *sess);
void rnbd_clt_trace_sess_open(struct rnbd_clt_session *sess);
void rnbd_clt_trace_sess_close(struct rnbd_clt_session *sess);
void rnbd_clt_trace_dev_map(struct rnbd_clt_dev *dev);
void rnbd_clt_trace_dev_unmap(struct rnbd_clt_dev *dev);

#endif /* RNBD_CLT_EVENTS_H */
