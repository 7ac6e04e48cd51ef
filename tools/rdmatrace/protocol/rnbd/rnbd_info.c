// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/rnbd/rnbd.h"

const struct protocol_info rnbd_info = {
	.name = "rnbd",
	.reader = &rnbd_protocol,
	.in_kernel = true,
	.serves_disks = true,
	.label_is_private = true,
};
