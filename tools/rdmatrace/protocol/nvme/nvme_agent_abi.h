/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What NVMe puts in an agent's records: see protocol/common/agent_abi.h. A request's @op is an
 * enum nvme_op, its @status NVMe's, and its @name its disk. A controller's number is the @tag
 * of AGENT_OPEN, and the @place of an event.
 */
#ifndef RDMATRACE_PROTOCOL_NVME_NVME_AGENT_ABI_H
#define RDMATRACE_PROTOCOL_NVME_NVME_AGENT_ABI_H

#include "protocol/common/agent_abi.h"

#define NVME_AGENT_ADMIN	0x100
#define NVME_AGENT_FABRICS	0x200

enum nvme_agent_event {
	NVME_EVENT_STATE,	/* the controller has entered @tag */
	NVME_EVENT_CM,		/* @tag, with @status */
	NVME_EVENT_TIMEOUT,	/* of a command whose operation is @tag */
	NVME_EVENT_FAILOVER,
};

/* As the kernel's enum nvme_ctrl_state. */
enum nvme_agent_state {
	NVME_STATE_NEW,
	NVME_STATE_LIVE,
	NVME_STATE_RESETTING,
	NVME_STATE_CONNECTING,
	NVME_STATE_DELETING,
};

#endif
