/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the server's handlers share. Its completion events have had three forms:
 *
 *   5.4, RHEL 8.3		a pointer, and the status
 *   5.10, 5.15, VAST's driver	a CQ and completion id, and the status
 *   6.1 on, RHEL 8.10 and 9	the ids; a failure is an event of its own, *_err or *_flush
 */
#ifndef RDMATRACE_PROTOCOL_NFS_HANDLERS_SERVER_H
#define RDMATRACE_PROTOCOL_NFS_HANDLERS_SERVER_H

#include "protocol/nfs/handlers/handlers.h"

#define XID_FIELD	NUMBER("xid", F_XID)

/* link.c */
void completion_fails(void *state, const struct event *event);
/* For a completion event that may have a status. Deals with a failure, and returns false. */
bool completion_succeeded(struct nfs *nfs, const struct event *event);

#endif
