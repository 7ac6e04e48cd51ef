// SPDX-License-Identifier: GPL-2.0
/* The one next step for each trouble with a connection. */
#include "analysis/findings/outage.h"

struct tip {
	const char *clue;
	const char *step;
};

static const char *tip_for(const struct tip *tips, const char *text)
{
	while (tips->clue && !(text && strstr(text, tips->clue)))
		tips++;
	return tips->step;
}

static const struct tip status_tips[] = {
	{ "RNR_RETRY", "the peer had no Receive posted: check that it is running and keeps up" },
	{ "RETRY_EXC", "the peer stopped acknowledging: check that it was up, then both ports' "
		       "counters (rdma statistic) and the switch" },
	{ "LOC_LEN", "the peer sent more than the receive buffer holds: compare both ends' inline "
		     "sizes, and update the sender" },
	{ "REM_ACCESS", "a memory key was refused: look at the peer's dmesg for an MR that was "
			"invalidated early" },
	{ "LOC_PROT", "a local buffer was not mapped: look in dmesg for IOMMU or DMA faults" },
	{ NULL, "look up the status and vendor error for the device, and read both hosts' dmesg" },
};

static const struct tip cause_tips[] = {
	{ "peer_closed",
	  "look in the peer's log for a restart, or for why it dropped the connection" },
	{ "device_removed", "look in dmesg for a driver unload, a firmware reset or a PCI error" },
	{ "local_request", "record xprt_disconnect_force with a stack trace (trace-cmd record -T) "
			   "to see who calls it" },
	{ "rpc_timeout", "find out why the server did not answer: record it too" },
	{ "heartbeat_lost", "check the link to the peer, and that the peer was running" },
	{ "address_changed", "check the bond or port failover" },
	{ NULL, "check port counters (rdma statistic) and both hosts' dmesg" },
};

char *advice_for_loss(const struct finding *finding, const char *why)
{
	if (strcmp(finding->cause, "completion_error") == 0)
		return xstrdup(tip_for(status_tips, why));
	if (!known(finding->time_ns))
		return xstrdup(tip_for(cause_tips, finding->cause));
	return xasprintf("%s, near %s", tip_for(cause_tips, finding->cause),
			 format_timestamp(finding->time_ns).text);
}

char *advice_for_storm(const struct finding *finding)
{
	if (strcmp(finding->cause, "completion_error") == 0)
		return xstrdup(
			"see whether one request is resent before each loss, and so sets it off");
	return xstrdup(tip_for(cause_tips, finding->cause));
}

static const char *connect_step(enum finding_kind kind, const char *why,
				const struct connection *connection, enum side side)
{
	if (!connection || (side == SIDE_SERVER && kind == FINDING_CONNECT_FAILED))
		return "read the server's dmesg, and check that the client is still reachable";
	if (kind == FINDING_CONNECT_STUCK)
		return "check that both ports are up (rdma link) and that the peer answers rping";
	if (kind == FINDING_CONNECT_FAILED)
		return "check that the local port is up (rdma link) and has a route to the peer";
	if (strstr(why, "old path"))
		return "disconnect the old path on the server, in /sys/class/rtrs-server";
	if (connection->protocol == PROTOCOL_NFS)
		return "check that nfsd is running and has the rdma port in /proc/fs/nfsd/portlist";
	return "check that the server is running and listens on that port, and read its dmesg";
}

char *advice_for_connect(const struct finding *finding, const char *why,
			 const struct connection *connection, enum side side)
{
	return xstrdup(connect_step(finding->kind, why, connection, side));
}
