// SPDX-License-Identifier: GPL-2.0
/* For programs that use libibverbs or libfabric, and so run their own queues. */
#include "protocol/user/user_advice.h"

const struct protocol_advice user_advice = { {
	[ADVICE_IO_ERRORS] = "look at the first one's status: the rest may only follow from it",
	[ADVICE_QUEUE_FULL] =
		"make the queue deeper or poll it sooner: an unsignalled request keeps its slot until a later one completes",
	[ADVICE_SLOW_REMOTE] =
		"this includes the time until the program polled: check that it had a CPU, then the link",
} };
