// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/log/formats.h"
#include "protocol/user/user.h"
#include "protocol/user/user_advice.h"

const struct protocol_info verbs_info = {
	.name = "verbs",
	.reader = &user_protocol,
	.log_formats = verbs_log_formats,
	.advice = &user_advice,
};
