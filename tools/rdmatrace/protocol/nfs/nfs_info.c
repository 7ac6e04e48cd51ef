// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/nfs/nfs.h"
#include "protocol/nfs/nfs_advice.h"
#include "protocol/nfs/nfs_record.h"

const struct protocol_info nfs_info = {
	.name = "nfs",
	.reader = &nfs_protocol,
	.log_formats = nfs_log_formats,
	.advice = &nfs_advice,
	.recording = &nfs_recording,
	.in_kernel = true,
	.has_chunks = true,
	.has_server_threads = true,
};
