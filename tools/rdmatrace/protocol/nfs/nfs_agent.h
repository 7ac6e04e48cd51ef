/* SPDX-License-Identifier: GPL-2.0 */
/* The command's half of NFS's agent. The kernel's is in bpf/. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_AGENT_H
#define RDMATRACE_PROTOCOL_NFS_NFS_AGENT_H

#include "protocol/common/agent.h"
#include "protocol/nfs/nfs_agent_abi.h"

extern const struct agent_image nfs_agent_image;
extern const struct protocol_agent nfs_agent;

void nfs_agent_event(struct agent *agent, const struct agent_record *record);
/* A server's connection had closed before @record's call was answered. */
void nfs_agent_call_cut_off(struct agent *agent, struct agent_link *link,
			    const struct agent_record *record);

#endif
