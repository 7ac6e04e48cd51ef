// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/nvme/nvme.h"

const struct protocol_info nvme_info = {
	.name = "nvme",
	.reader = &nvme_protocol,
	.advice = &nvme_advice,
	.recording = &nvme_recording,
	.in_kernel = true,
	.serves_disks = true,
};
