// SPDX-License-Identifier: GPL-2.0
/*
 * A stock client logs neither a failover nor a path's return. An I/O that
 * succeeds while the client's path is thought to be down shows one of the two.
 */
#include "protocol/rnbd/joins/joins.h"

/* Closing a path and posting its requests again takes less than this. */
#define FAILOVER_NS	(5 * NSEC_PER_SEC)

static void took_other_path(struct rnbd_host *host, const struct io *io)
{
	host->several_paths = true;
	if (io->half.disk->export && io->half.disk->export == host->lost_path->sess)
		io->half.disk->export->unseen_path = true;
}

void rnbd_stock_io_succeeded(struct rnbd *rnbd, struct io *io)
{
	struct rnbd_host *host = &rnbd->hosts[io->half.host];
	struct path *path = host->lost_path;
	struct signal_origin at = rnbd_origin(rnbd, path, SIDE_CLIENT);

	if (!path || !path->life.lost || !io->half.disk || !known(io->sent_ns) ||
	    io->end_ns < path->life.lost_ns)
		return;
	if (io->sent_ns > path->life.lost_ns) {
		if (!path->life.retrying && path->life.phase != PHASE_CONNECTING)
			took_other_path(host, io);
		else if (!host->several_paths && host->client_disks == 1)
			life_up(&at);
		return;
	}
	if (io->end_ns - path->life.lost_ns > FAILOVER_NS)
		return;
	/* Where the server is recorded it shows the second attempt; else the stall does. */
	if (io->exec ? io->exec->arrived_ns < path->life.lost_ns ||
		      (io->executions < 2 && path->life.lost_ns - io->sent_ns < STALL_NS) :
		      path->life.lost_ns - io->sent_ns < STALL_NS)
		return;
	took_other_path(host, io);
	io->half.flags |= REQUEST_FAILED_OVER;
	io->attempts = 2;
	io->sent_ns = io->exec ? io->exec->arrived_ns : path->life.lost_ns;
	signal_plain(&at, SIGNAL_FAILOVER, "a request that it held succeeded on another path");
}
