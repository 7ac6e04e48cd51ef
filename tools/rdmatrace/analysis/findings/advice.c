// SPDX-License-Identifier: GPL-2.0
/* The one next step for a finding: its cause's, or else its kind's, in its protocol's words. */
#include "analysis/findings/family.h"

#define IN_TRANSIT_ADVICE \
	"check the link and both ports' counters (rdma statistic); if small messages got through, compare the MTU of both ports and of every switch"

static const char *const general_steps[ADVICE_TOPICS] = {
	[ADVICE_CONNECT_REJECTED] =
		"check that the server is running and listens on that port, and read its dmesg",
	[ADVICE_STALE_CONNECTION] = "remove the old connection on the server",
	[ADVICE_LOCAL_REQUEST] = "find out why that process disconnects",
	[ADVICE_REQUEST_DROPPED] = "compare both ends' versions, and read the server's dmesg",
	[ADVICE_IO_ERRORS] = "read the server's dmesg for errors of the backing device",
	[ADVICE_QUEUE_FULL] =
		"the send queue drains too slowly: check the link, and that the peer keeps up",
	[ADVICE_SLOW_REMOTE] =
		"record the peer too: this side alone cannot tell the network from the server",
	[ADVICE_SERVER_THREADS] = "find what keeps the server's threads busy",
	[ADVICE_CREDITS] = "raise the connection's queue depth, on both ends",
	[ADVICE_SLOTS] = "raise the number of requests that a session may have in flight",
	[ADVICE_DELAY] = "find what the server is waiting for",
	[ADVICE_JUKEBOX] = "find what the server is waiting for",
	[ADVICE_GRACE] = "the server has restarted: wait for it, and find out why it did",
	[ADVICE_COMMAND_TIMEOUT] = "find out why the server did not answer: record it too",
	[ADVICE_DISK_TIMEOUT] = "check that disk on the server (iostat -x, dmesg)",
	[ADVICE_KEEP_ALIVE] = "check the link to the peer, and that the peer was running",
	[ADVICE_CALLBACKS] = "read both hosts' logs",
};

static const struct advice by_cause[CAUSE_COUNT] = {
	[CAUSE_COMPLETION_ERROR] = {
		"look up the status and vendor error for the device, and read both hosts' dmesg" },
	[CAUSE_RETRY_EXCEEDED] = {
		"the peer stopped acknowledging: check that it was up, then both ports' counters (rdma statistic) and the switch" },
	[CAUSE_RNR_RETRY_EXCEEDED] = {
		"the peer had no Receive posted: check that it is running and keeps up" },
	[CAUSE_LOCAL_LENGTH] = {
		"the peer sent more than the receive buffer holds: compare both ends' inline sizes, and update the sender" },
	[CAUSE_LOCAL_PROTECTION] = {
		"a local buffer was not mapped: look in dmesg for IOMMU or DMA faults" },
	[CAUSE_REMOTE_ACCESS] = {
		"a memory key was refused: look at the peer's dmesg for an MR that was invalidated early" },
	[CAUSE_PEER_CLOSED] = {
		"look in the peer's log for a restart, or for why it dropped the connection" },
	[CAUSE_DEVICE_REMOVED] = {
		"look in dmesg for a driver unload, a firmware reset or a PCI error" },
	[CAUSE_LOCAL_REQUEST] = { .topic = ADVICE_LOCAL_REQUEST },
	[CAUSE_RPC_TIMEOUT] = { "find out why the server did not answer: record it too" },
	[CAUSE_COMMAND_TIMEOUT] = { .topic = ADVICE_COMMAND_TIMEOUT },
	[CAUSE_DISK_TIMEOUT] = { .topic = ADVICE_DISK_TIMEOUT },
	[CAUSE_RESPONSE_TIMEOUT] = {
		"check the link and both ports' counters (rdma statistic), and the server's dmesg for a send that failed" },
	[CAUSE_TRANSIT_TIMEOUT] = { IN_TRANSIT_ADVICE },
	[CAUSE_LOST_IN_TRANSIT] = { IN_TRANSIT_ADVICE },
	[CAUSE_KEEP_ALIVE_TIMEOUT] = { .topic = ADVICE_KEEP_ALIVE },
	[CAUSE_HEARTBEAT_LOST] = { "check the link to the peer, and that the peer was running" },
	[CAUSE_ADDRESS_CHANGED] = { "check the bond or port failover" },
	[CAUSE_STALE_CONNECTION] = { .topic = ADVICE_STALE_CONNECTION },
	[CAUSE_REQUEST_DROPPED] = { .topic = ADVICE_REQUEST_DROPPED },
	[CAUSE_QUEUE_FULL] = { .topic = ADVICE_QUEUE_FULL },
	[CAUSE_TOO_MANY_SGES] = { "raise the queue pair's SGE limit, or split the request" },
	[CAUSE_EAGAIN] = {
		"check that the peer is alive, and bound the retries: a dead peer gives EAGAIN for ever" },
	[CAUSE_QUEUE_ACCOUNTING] = {
		"the kernel has miscounted its send queue, and no setting mends that: update it, or report this to its vendor" },
	[CAUSE_TRANSMIT_LOOP] = {
		"the client keeps failing to send one request: look in its dmesg, and for a shortage of memory or MRs" },
	[CAUSE_PORT_DOWN] = {
		"check that port's cable and switch port, and look in dmesg for who took it down" },
	[CAUSE_LARGE_MESSAGES] = {
		"suspect the MTU: compare both ports' (ibv_devinfo, ip link) with that of every switch between them" },
	[CAUSE_RETRANSMITS] = {
		"packets are being lost: check the switches' drop counters, flow control (PFC, ECN) and the cables" },
	[CAUSE_STUCK] = {
		"see what the server waits for: echo w >/proc/sysrq-trigger there, and check its disks" },
	[CAUSE_HUNG] = {
		"see where that rank is stuck while it still runs: gdb -p PID -batch -ex bt, on its host" },
	[CAUSE_DELAY] = { .topic = ADVICE_DELAY },
	[CAUSE_JUKEBOX] = { .topic = ADVICE_JUKEBOX },
	[CAUSE_GRACE] = { .topic = ADVICE_GRACE },
	[CAUSE_MISSING_EVENTS] = { "record again with the events that are named here" },
	[CAUSE_BYPASSED] = {
		"this traffic goes round the trace points: take the remedy that is named here, or use the port's counters" },
	[CAUSE_OVER_LIMIT] = { "read fewer files at a time, or record fewer connections" },
	[CAUSE_WRITER_KILLED] = { "a process was killed while it wrote an event, which blocked one CPU's buffer; what came before is whole" },
	[CAUSE_INPUT_DAMAGED] = { "get an undamaged copy of the file" },
};

const char *advice_for(enum finding_kind kind, enum cause cause, enum protocol_id protocol)
{
	const struct protocol_advice *own =
		protocol < PROTOCOL_COUNT ? protocol_info(protocol)->advice : NULL;
	const struct advice *advice = &by_cause[cause];

	if (!advice->step && !advice->topic)
		advice = &finding_info(kind)->advice;
	if (advice->step)
		return advice->step;
	return own && own->steps[advice->topic] ? own->steps[advice->topic] :
						  general_steps[advice->topic];
}

const char *advice_for_status(const char *status)
{
	static const char *const steps[][2] = {
		{ "ENOSPC", "free space or inodes on the server's file system (df, df -i)" },
		{ "EDQUOT", "raise that user's quota on the server, or free some of it" },
		{ "ESTALE", "the files were removed, or the export changed: open them again, or remount" },
		{ "EACCES", "check the files' modes, and the export's options for this client" },
		{ "EPERM", "check the files' owners, and whether the export squashes this user" },
		{ "EROFS", "check the export's options, and the server's dmesg for a file system gone read-only" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (strcmp(steps[i][0], status) == 0)
			return steps[i][1];
	return finding_info(FINDING_ERROR_REPLIES)->advice.step;
}
