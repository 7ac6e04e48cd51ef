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
	[ADVICE_SLOTS] =
		"raise the nfs module's max_session_slots and mount again; the server may grant fewer",
	[ADVICE_DELAY] =
		"look in the server's /proc/locks for a lease or delegation on the file, as Samba holds",
	[ADVICE_JUKEBOX] =
		"look in the server's /proc/locks for a lease on the file, or for storage that is fetching it",
	[ADVICE_GRACE] =
		"the server restarted, and opens nothing in its grace period: shorten that with rpc.nfsd --grace-time",
	[ADVICE_CALLBACKS] =
		"read the callback state in /proc/fs/nfsd/clients/*/info on the server; a remount makes a new session, and fs.leases-enable=0 there stops delegations",
} };
