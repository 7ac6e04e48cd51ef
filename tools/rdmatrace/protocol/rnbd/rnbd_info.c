// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/rnbd/rnbd.h"
#include "protocol/rnbd/rnbd_advice.h"

const struct protocol_info rnbd_info = {
	.name = "rnbd",
	.reader = &rnbd_protocol,
	.advice = &rnbd_advice,
	.in_kernel = true,
	.serves_disks = true,
	.label_is_private = true,
};
