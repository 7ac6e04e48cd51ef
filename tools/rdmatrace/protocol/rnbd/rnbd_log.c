// SPDX-License-Identifier: GPL-2.0
/* The log lines of RTRS and RNBD. Each starts with its module and its line in the source. */
#include "protocol/log/formats.h"

#define CLIENT		"rtrs_client L*: <{name}>: "
#define SERVER		"rtrs_server L*: <{name}>: "
#define DISK		"rnbd_client L*: <*@{name}> "
#define PATH		{ "*path=ip:{local}@ip:{peer} ", "*path=* [{device}:{port}]" }

const struct log_format rnbd_log_formats[] = {
	/* drivers/infiniband/ulp/rtrs/rtrs-clt.c */
	{ CLIENT "Failed IB_WR_LOCAL_INV: {status}", LOG_COMPLETION, SIDE_CLIENT, "LocalInv" },
	{ CLIENT "RDMA failed: {status}", LOG_COMPLETION, SIDE_CLIENT },
	{ CLIENT "Failed IB_WR_REG_MR: {status}", LOG_COMPLETION, SIDE_CLIENT, "FastReg" },
	{ CLIENT "IO *request failed: error=-103", LOG_LOST, SIDE_CLIENT,
	  "requests were aborted with their path", .more = PATH },
	{ CLIENT "IO *request failed: error=-ECONNABORTED", LOG_LOST, SIDE_CLIENT,
	  "requests were aborted with their path", .more = PATH },
	{ CLIENT "* info * failed: {status}", LOG_COMPLETION, SIDE_CLIENT, "the handshake" },
	{ CLIENT "Connect rejected*: status * ({reason})", LOG_REJECTED, SIDE_CLIENT,
	  .more = { "*rtrs errno {error}" } },
	{ CLIENT "Previous session is still exists", LOG_REJECTED, SIDE_CLIENT,
	  "the server still holds the previous session" },
	{ CLIENT "HB err handler", LOG_LOST, SIDE_CLIENT, "the server's heartbeats stopped",
	  CAUSE_HEARTBEAT_LOST },
	{ CLIENT "CM event: device removal", LOG_LOST, SIDE_CLIENT, "the device was removed",
	  CAUSE_DEVICE_REMOVED },
	{ CLIENT "CM error (CM event: {reason}, err", LOG_CONNECT_FAILED, SIDE_CLIENT },
	{ CLIENT "CM error event ", LOG_CONNECT_FAILED, SIDE_CLIENT, "a connection manager error" },
	{ CLIENT "Failed to resolve address, err: {error}", LOG_CONNECT_FAILED, SIDE_CLIENT,
	  "the address could not be resolved" },
	/* A rejection has a line of its own. */
	{ CLIENT "init_conns() failed: err=-104", LOG_NOTHING, SIDE_CLIENT, .more = PATH },
	{ CLIENT "init_conns() failed: err=-ECONNRESET", LOG_NOTHING, SIDE_CLIENT, .more = PATH },
	{ CLIENT "init_conns() failed: err={error}", LOG_CONNECT_FAILED, SIDE_CLIENT,
	  "its queue pairs could not be connected", .more = PATH },
	{ CLIENT "rtrs_send_path_info() failed: err={error}", LOG_CONNECT_FAILED, SIDE_CLIENT,
	  "the handshake failed", .more = PATH },
	{ CLIENT "* path=", LOG_NOTHING, SIDE_CLIENT, .more = PATH },

	/* drivers/block/rnbd/rnbd-clt.c */
	{ DISK "Device disconnected", LOG_LOST, SIDE_CLIENT, "the session's last path went down" },
	{ DISK "session reconnected", LOG_CONNECTED, SIDE_CLIENT },
	{ DISK "* I/O failed with err: {error}", LOG_IO_FAILED, SIDE_CLIENT },

	/* drivers/infiniband/ulp/rtrs/rtrs-srv.c */
	{ SERVER "{status} (wr_cqe: ", LOG_COMPLETION, SIDE_SERVER },
	{ SERVER "Failed IB_WR_LOCAL_INV: {status}", LOG_COMPLETION, SIDE_SERVER, "LocalInv" },
	{ SERVER "REG MR failed: {status}", LOG_COMPLETION, SIDE_SERVER, "FastReg" },
	{ SERVER "Sess info * failed: {status}", LOG_COMPLETION, SIDE_SERVER, "the handshake" },
	{ SERVER "HB err handler", LOG_LOST, SIDE_SERVER, "the client's heartbeats stopped",
	  CAUSE_HEARTBEAT_LOST },
	{ SERVER "CM error (CM event: {reason}, err", LOG_LOST, SIDE_SERVER,
	  "the connection manager reported", CAUSE_CM_ERROR },
	{}
};
