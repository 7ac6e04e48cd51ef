/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the command knows of NFS over RDMA. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_H
#define RDMATRACE_PROTOCOL_NFS_NFS_H

#include "protocol/protocol.h"

extern const struct protocol nfs_protocol;

#endif
