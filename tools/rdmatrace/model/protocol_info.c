// SPDX-License-Identifier: GPL-2.0
#include "model/protocol_info.h"

const struct protocol_info *protocol_info(enum protocol_id protocol)
{
	static const struct protocol_info *const descriptors[PROTOCOL_COUNT] = {
#define PROTOCOL(id, info) [id] = &(info),
#include "model/protocol_list.h"
#undef PROTOCOL
	};

	return descriptors[protocol];
}
