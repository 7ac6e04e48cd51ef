// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stands in for fabric/ in a build without libfabric: no verb is part of an operation. */
#include <stddef.h>

#include "fabric/link.h"

bool ops_seen;

bool in_read(void)
{
	return false;
}

bool in_operation(void)
{
	return false;
}

struct operation *announce_current_op(bool receive)
{
	return NULL;
}

void link_request(const struct operation *op, const char *device, uint32_t queue_num,
		  bool is_srq, uint64_t wr_id)
{
}
