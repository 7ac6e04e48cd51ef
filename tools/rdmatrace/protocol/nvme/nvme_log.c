// SPDX-License-Identifier: GPL-2.0
/*
 * The log lines of NVMe over RDMA. TCP and PCIe word much of theirs alike, so the lines
 * that only they print are here too, to rule a controller out.
 */
#include "protocol/log/formats.h"

#define HOST		"nvme nvme{unit}: "
#define ANY(meaning, ...)	meaning, SIDE_CLIENT, ##__VA_ARGS__, .flags = LOG_ANY_TRANSPORT
#define TIMED_OUT	LOG_LOST, SIDE_CLIENT, "a command timed out", CAUSE_COMMAND_TIMEOUT

const struct log_format nvme_log_formats[] = {
	/* drivers/nvme/host/tcp.c, fc.c and pci.c */
	{ HOST "I/O tag * type * timeout", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "queue *: timeout ", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "failed to connect socket", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "failed to send request", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "receive failed", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "NVME-FC", LOG_NOT_RDMA, SIDE_CLIENT },
	{ HOST "pci function", LOG_NOT_RDMA, SIDE_CLIENT },

	/* drivers/nvme/host/rdma.c. PCIe's timeouts go on to say what is done about them. */
	{ HOST "{work} for CQE * failed with status * ({status})", LOG_COMPLETION, SIDE_CLIENT },
	{ HOST "I/O * QID * timeout{end:*}", TIMED_OUT },
	{ HOST "got bad command_id", LOG_LOST, SIDE_CLIENT,
	  "the target answered an unknown command", CAUSE_PROTOCOL_ERROR },
	{ HOST "Bogus remote invalidation", LOG_LOST, SIDE_CLIENT,
	  "the target invalidated the wrong key", CAUSE_PROTOCOL_ERROR },
	{ HOST "Unexpected nvme completion length", LOG_LOST, SIDE_CLIENT,
	  "the target's response was too short", CAUSE_PROTOCOL_ERROR },
	{ HOST "Queueing INV WR for rkey * failed", LOG_LOST, SIDE_CLIENT,
	  "the adapter refused to post an invalidation", CAUSE_POST_FAILED },
	{ HOST "Connect rejected: status * nvme status * ({reason})", LOG_REJECTED, SIDE_CLIENT },
	{ HOST "Connect rejected: status * ({reason})", LOG_REJECTED, SIDE_CLIENT },
	/* A rejection has a line of its own. */
	{ HOST "rdma connection establishment failed (-104)", LOG_NOTHING, SIDE_CLIENT },
	{ HOST "rdma connection establishment failed ({error})", LOG_CONNECT_FAILED, SIDE_CLIENT,
	  "its queue pair could not be connected" },
	{ HOST "rdma_resolve_addr failed ({error})", LOG_CONNECT_FAILED, SIDE_CLIENT,
	  "the address could not be resolved" },
	{ HOST "starting error recovery", ANY(LOG_LOST, "the host began its error recovery") },
	{ HOST "Reconnecting in ", ANY(LOG_LOST, "the host is trying to reconnect") },
	{ HOST "Successfully reconnected", ANY(LOG_CONNECTED) },
	{ HOST "new ctrl: NQN *, addr {peer}, hostnqn", ANY(LOG_CONNECTED) },
	{ HOST "new ctrl: NQN *, addr {peer}", ANY(LOG_CONNECTED) },

	/* drivers/nvme/host/fabrics.c and core.c */
	{ HOST "Connect Invalid Data Parameter, subsysnqn",
	  ANY(LOG_REJECTED, "the target has no such subsystem") },
	{ HOST "Connect for subsystem * is not allowed",
	  ANY(LOG_REJECTED, "the target does not allow this host") },
	{ HOST "Removing ctrl: ", ANY(LOG_CLOSED) },

	/* drivers/nvme/target/rdma.c and core.c */
	{ "nvmet_rdma: {work} for CQE*failed with status * ({status})", LOG_COMPLETION, SIDE_SERVER },
	{ "nvmet_rdma: received IB QP event: {reason} error", LOG_LOST, SIDE_SERVER,
	  "the queue pair had an error", CAUSE_QP_ERROR },
	{ "nvmet_rdma: Ctrl Fatal Error: capsule size", LOG_LOST, SIDE_SERVER,
	  "the host's command was too short", CAUSE_PROTOCOL_ERROR },
	{ "nvmet_rdma: rdma_accept failed (error code = {error})", LOG_CONNECT_FAILED, SIDE_SERVER,
	  "the target could not accept" },
	{ "nvmet: {name} keep-alive timer (* seconds) expired", LOG_LOST, SIDE_SERVER,
	  "the host's keep-alives stopped", CAUSE_KEEP_ALIVE_TIMEOUT, LOG_ANY_TRANSPORT },
	{ "nvmet: {name} fatal error occurred", LOG_LOST, SIDE_SERVER,
	  "the target gave the controller up", .flags = LOG_ANY_TRANSPORT },
	{}
};
