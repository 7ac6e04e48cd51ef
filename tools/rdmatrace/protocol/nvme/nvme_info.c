// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/nvme/nvme.h"

const struct protocol_info nvme_info = {
	.name = "nvme",
	.reader = &nvme_protocol,
	.log_formats = nvme_log_formats,
	.advice = &nvme_advice,
	.recording = &nvme_recording,
	.in_kernel = true,
	.serves_disks = true,
};
