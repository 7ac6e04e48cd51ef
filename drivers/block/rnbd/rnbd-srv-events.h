/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RNBD server's events, and the helpers that its call sites use.
 */
#ifndef RNBD_SRV_EVENTS_H
#define RNBD_SRV_EVENTS_H

#include "rnbd-srv.h"

#include <trace/events/rnbd_srv.h>

void rnbd_srv_trace_sess_open(struct rnbd_srv_session *sess);
void rnbd_srv_trace_sess_close(struct rnbd_srv_session *sess);
void rnbd_srv_trace_dev_open(struct rnbd_srv_sess_dev *sess_dev,
			     struct block_device *bdev);
void rnbd_srv_trace_open_failed(const struct rnbd_srv_session *sess,
				const struct rnbd_msg_open *msg, int error);
void rnbd_srv_trace_dev_close(struct rnbd_srv_sess_dev *sess_dev);

#endif /* RNBD_SRV_EVENTS_H */
