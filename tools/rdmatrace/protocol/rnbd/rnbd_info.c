// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/rnbd/rnbd.h"
#include "protocol/rnbd/rnbd_advice.h"
#include "protocol/rnbd/rnbd_record.h"

const struct protocol_info rnbd_info = {
	.name = "rnbd",
	.reader = &rnbd_protocol,
	.log_formats = rnbd_log_formats,
	.advice = &rnbd_advice,
	.recording = &rnbd_recording,
	.in_kernel = true,
	.serves_disks = true,
	.label_is_private = true,
};
