// SPDX-License-Identifier: GPL-2.0
/*
 * The log lines of NFS over RDMA. During Linux 5.x trace events replaced most of
 * them, and a current kernel prints only that a server does not respond.
 */
#include "protocol/log/formats.h"

#define CONNECTION	"rpcrdma: connection to {peer} "

const struct log_format nfs_log_formats[] = {
	/* net/sunrpc/clnt.c */
	{ "nfs: server {peer} not responding", LOG_LOST, SIDE_CLIENT,
	  "the server did not answer in time", CAUSE_RPC_TIMEOUT, LOG_ANY_TRANSPORT },
	{ "nfs: server {peer} OK", LOG_CONNECTED, SIDE_CLIENT, .flags = LOG_ANY_TRANSPORT },

	/* net/sunrpc/xprtrdma/verbs.c, frwr_ops.c and backchannel.c */
	{ CONNECTION "closed (-111)", LOG_REJECTED, SIDE_CLIENT, "ECONNREFUSED" },
	{ CONNECTION "closed (-103)", LOG_LOST, SIDE_CLIENT,
	  "it was closed, which an unmount or five idle minutes also do" },
	{ CONNECTION "closed ({error})", LOG_CONNECT_FAILED, SIDE_CLIENT, "it ended" },
	{ CONNECTION "rejected: {reason:*}", LOG_REJECTED, SIDE_CLIENT },
	{ CONNECTION "on {device}, memreg", LOG_CONNECTED, SIDE_CLIENT },
	{ "rpcrdma: removing device {device} for {peer}", LOG_LOST, SIDE_CLIENT,
	  "the device was removed", CAUSE_DEVICE_REMOVED },
	{ "rpcrdma: {work}: * ({status}/0x", LOG_COMPLETION, SIDE_CLIENT },
	{ "RPC/RDMA backchannel overflow", LOG_LOST, SIDE_CLIENT,
	  "the server sent more callbacks than it may", CAUSE_BACKCHANNEL_OVERFLOW },

	/* net/sunrpc/xprtrdma/svc_rdma_*.c */
	{ "svcrdma: write ctx: * ({status}/0x", LOG_COMPLETION, SIDE_SERVER, "RDMA Write" },
	{ "svcrdma: read ctx: * ({status}/0x", LOG_COMPLETION, SIDE_SERVER, "RDMA Read" },
	{ "svcrdma: {work}: * ({status}/0x", LOG_COMPLETION, SIDE_SERVER },
	{}
};
