// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"
#include "protocol/user/user.h"
#include "protocol/user/user_advice.h"

const struct protocol_info fabric_info = {
	.name = "fabric",
	.reader = &user_protocol,
	.advice = &user_advice,
};
