// SPDX-License-Identifier: GPL-2.0
#include "protocol/rnbd/rnbd_advice.h"

const struct protocol_advice rnbd_advice = { {
	[ADVICE_STALE_CONNECTION] =
		"disconnect the old path on the server, in /sys/class/rtrs-server",
	[ADVICE_REQUEST_DROPPED] = "check that both hosts have one byte order and one RTRS version",
	[ADVICE_CREDITS] = "raise the rtrs-server module's sess_queue_depth",
} };
