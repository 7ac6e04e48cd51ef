// SPDX-License-Identifier: GPL-2.0
/* The probes on a stock rpcrdma. handlers/probed.c reads them. */
#include "protocol/nfs/nfs_record.h"

#define TELLS	"which NFS connection closed, and why"

/* Each takes the path to the rpc_xprt, and that to its rpcrdma_xprt. */
#define TRANSPORT_FIELDS(xprt, r_xprt)						\
	{ "addr", xprt ".address_strings[0]", PROBE_STRING },			\
	{ "port", xprt ".address_strings[1]", PROBE_STRING },			\
	{ "state", xprt ".state" },						\
	{ "next_xid", xprt ".xid" },						\
	{ "connect_status", r_xprt ".rx_ep.re_connect_status" },		\
	{ "send_cq_id", r_xprt ".rx_ep.re_attr.send_cq.res.id" },		\
	{ "recv_cq_id", r_xprt ".rx_ep.re_attr.recv_cq.res.id" },		\
	{ "qp_num", r_xprt ".rx_ep.re_id.qp.qp_num" },				\
	{ "device", r_xprt ".rx_ep.re_id.qp.device.name", PROBE_STRING },	\
	{ "ep", r_xprt ".rx_ep", PROBE_POINTER }

/* XPRT_CONNECTED */
#define IS_CONNECTED	"ep != 0 && state & 2"

/* It fires for each transport when mountstats is read, as the recorder does for its facts. */
static const struct probe_spec xprt_state = {
	"probe_xprt_state", "rpcrdma", "xprt_rdma_print_stats",
	"the queue pairs of NFS mounts",
	{ TRANSPORT_FIELDS("$1", "$1.rpcrdma_xprt<rx_xprt") },
	.filter = IS_CONNECTED " && connect_status == 1",
	.peer_field = "addr",
};

#define CLOSE_FIELDS \
	TRANSPORT_FIELDS("$1.rx_xprt", "$1"), { "sender", "$1.rx_xprt.snd_task", PROBE_POINTER }

static const struct probe_spec xprt_close = {
	"probe_xprt_close", "rpcrdma", "rpcrdma_xprt_disconnect", TELLS,
	{ CLOSE_FIELDS },
	.filter = IS_CONNECTED " && sender == 0",
	.peer_field = "addr",
};

/*
 * A task holds the transport here only if it could not send, and so drops the connection.
 * If the cookies are equal, it had sent its request on this connection before.
 */
static const struct probe_spec xprt_drop = {
	"probe_xprt_drop", "rpcrdma", "rpcrdma_xprt_disconnect", TELLS,
	{
		CLOSE_FIELDS,
		{ "cookie", "$1.rx_xprt.connect_cookie" },
		{ "sender_cookie", "$1.rx_xprt.snd_task.tk_rqstp.rq_connect_cookie" },
		{ "request", "$1.rx_xprt.snd_task.tk_rqstp", PROBE_POINTER },
	},
	.filter = IS_CONNECTED " && sender != 0 && request != 0",
	.peer_field = "addr",
};

#define SERVER_QP	"$1.svcxprt_rdma<sc_xprt.sc_qp"

/* A listener has no queue pair. */
static const struct probe_spec svc_close = {
	"probe_svc_close", "rpcrdma", "svc_rdma_detach", TELLS,
	{
		{ "recv_cq_id", SERVER_QP ".recv_cq.res.id" },
		{ "qp_num", SERVER_QP ".qp_num" },
		{ "device", SERVER_QP ".device.name", PROBE_STRING },
		{ "qp", SERVER_QP, PROBE_POINTER },
	},
	.filter = "qp != 0",
};

const struct probe_spec *const nfs_probes[] = { &xprt_state, &xprt_close, &xprt_drop, &svc_close, NULL };
