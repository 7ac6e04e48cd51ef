/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_PROTOCOL_NVME_NVME_AGENT_H
#define RDMATRACE_PROTOCOL_NVME_NVME_AGENT_H

#include "protocol/common/agent.h"

extern const struct agent_image nvme_agent_image;
extern const struct protocol_agent nvme_agent;

#endif
