/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the verbs probes tie a work request to the libfabric call that posts it. */
#ifndef PROBES_FABRIC_LINK_H
#define PROBES_FABRIC_LINK_H

#include "core/trace.h"

struct operation;

struct operation *announce_current_op(bool receive);
void link_request(const struct operation *op, const char *device, uint32_t queue_num,
		  bool is_srq, uint64_t wr_id);

/* Whether any libfabric operation has been traced. It spares verbs programs a call. */
extern bool ops_seen __attribute__((visibility("hidden")));

bool in_operation(void);
bool in_read(void);

static inline bool in_fabric_call(void)
{
	if (!ops_seen)
		return false;
	return in_read() || in_operation();
}

/* The operation in that direction whose call this thread is in, or NULL. */
static inline struct operation *op_to_link(bool receive)
{
	return ops_seen ? announce_current_op(receive) : NULL;
}

#endif
