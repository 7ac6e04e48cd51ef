// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/nfs/nfs.h"
#include "protocol/nfs/nfs_advice.h"
#include "protocol/nfs/nfs_record.h"

static const struct event_group event_groups[] = {
	{ "xprtrdma_", { "xprtrdma_post_send", "xprtrdma_wc_receive", "xprtrdma_reply" },
	  "how long the client waited for each reply" },
	{ "svcrdma_", { "svcrdma_wc_recv|svcrdma_wc_receive", "svcrdma_decode_rqst",
			"svcrdma_post_send", "svcrdma_wc_send" },
	  "how long each call waited and ran on the server" },
	{ "svcrdma_", { "svcrdma_decode_rseg", "svcrdma_post_read_chunk|svcrdma_post_chunk",
			"svcrdma_wc_read" },
	  "how long the server's RDMA Reads took" },
	{}
};

const struct protocol_info nfs_info = {
	.name = "nfs",
	.reader = &nfs_protocol,
	.event_groups = event_groups,
	.log_formats = nfs_log_formats,
	.advice = &nfs_advice,
	.recording = &nfs_recording,
	.in_kernel = true,
	.has_chunks = true,
	.has_server_threads = true,
	.connects_on_demand = true,
};
