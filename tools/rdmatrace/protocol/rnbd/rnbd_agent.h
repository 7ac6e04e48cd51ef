/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_PROTOCOL_RNBD_RNBD_AGENT_H
#define RDMATRACE_PROTOCOL_RNBD_RNBD_AGENT_H

#include "protocol/common/agent.h"

extern const struct agent_image rnbd_agent_image;
extern const struct protocol_agent rnbd_agent;

#endif
