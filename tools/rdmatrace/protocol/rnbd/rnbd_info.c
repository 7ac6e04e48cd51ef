// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/rnbd/rnbd.h"
#include "protocol/rnbd/rnbd_advice.h"
#include "protocol/rnbd/rnbd_record.h"

static const struct event_group event_groups[] = {
	{ "rnbd_clt_", { "rnbd_clt_io_submit", "rnbd_clt_io_done" }, "how long each I/O took" },
	{ "rtrs_clt_", { "rtrs_clt_post", "rtrs_clt_response" },
	  "how long the client waited for each response" },
	{ "rtrs_srv_", { "rtrs_srv_arrive", "rtrs_srv_response" },
	  "how long each I/O took on the server" },
	{ "rnbd_srv_", { "rtrs_srv_arrive", "rnbd_srv_io_submit" },
	  "how long the server's disk took" },
	{}
};

const struct protocol_info rnbd_info = {
	.name = "rnbd",
	.reader = &rnbd_protocol,
	.event_groups = event_groups,
	.log_formats = rnbd_log_formats,
	.advice = &rnbd_advice,
	.recording = &rnbd_recording,
	.in_kernel = true,
	.serves_disks = true,
	.label_is_private = true,
};
