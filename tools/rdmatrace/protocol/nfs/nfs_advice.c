// SPDX-License-Identifier: GPL-2.0
#include "protocol/nfs/nfs_advice.h"

const struct protocol_advice nfs_advice = { {
	[ADVICE_CONNECT_REJECTED] =
		"check that nfsd is running and has the rdma port in /proc/fs/nfsd/portlist",
	[ADVICE_LOCAL_REQUEST] =
		"record xprt_disconnect_force with a stack trace (trace-cmd record -T) to see who calls it",
	[ADVICE_SERVER_THREADS] =
		"find what keeps the threads busy; if the disks keep up, add threads in /proc/fs/nfsd/threads",
	[ADVICE_CREDITS] =
		"raise sunrpc.svc_rdma.max_requests on the server, or mount with nconnect",
	[ADVICE_CALLBACKS] =
		"read the callback state in /proc/fs/nfsd/clients/*/info on the server; a remount makes a new session, and fs.leases-enable=0 there stops delegations",
} };
