/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the connections, and reports what happens to them. These hooks fire rarely.
 *
 * A client's connection goes by its rpc_xprt, and a server's by its svc_xprt. Where a host
 * mounts its own export, the server's end goes by the client's too, so that each request
 * counts once and has the stages of both sides.
 */
#ifndef RDMATRACE_PROTOCOL_NFS_BPF_CONNECTIONS_H
#define RDMATRACE_PROTOCOL_NFS_BPF_CONNECTIONS_H

#include "protocol/common/bpf/agent.h"
#include "protocol/nfs/bpf/kernel.h"
#include "protocol/nfs/nfs_agent_abi.h"

#define LOCAL_ENDS_MAX	4096
#define AF_INET		2

struct sockaddr_key {
	u64 words[AGENT_SOCKADDR_BYTES / sizeof(u64)];
};

/* The rpc_xprt of each address and port that this host has connected from. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, LOCAL_ENDS_MAX);
	__type(key, struct sockaddr_key);
	__type(value, u64);
} client_ends SEC(".maps");

/* The rpc_xprt of each svc_xprt that was accepted from one of those. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, LOCAL_ENDS_MAX);
	__type(key, u64);
	__type(value, u64);
} local_clients SEC(".maps");

/* This spares other hosts the lookups. */
u64 mounts_itself SEC(".data.local");

static __always_inline bool is_rdma_client(const struct rpc_xprt *xprt)
{
	return BPF_CORE_READ(xprt, xprt_class, ident) == XPRT_TRANSPORT_RDMA;
}

static __always_inline bool is_rdma_server(const struct svc_xprt *xprt)
{
	return BPF_CORE_READ(xprt, xpt_class, xcl_ident) == XPRT_TRANSPORT_RDMA;
}

static __always_inline struct rdma_cm_id *cm_id_of_client(const struct rpc_xprt *xprt)
{
	return BPF_CORE_READ((struct rpcrdma_xprt *)xprt, rx_ep, re_id);
}

static __always_inline void read_key(struct sockaddr_key *key,
				     const struct __kernel_sockaddr_storage *address)
{
	set_address((u8 *)key, address);
	if (BPF_CORE_READ(address, ss_family) == AF_INET) {
		key->words[1] = 0;
		key->words[2] = 0;
	} else {
		/* The flow label is no part of it. */
		((u32 *)key)[1] = 0;
	}
}

static __always_inline void note_client_end(const struct rdma_cm_id *id, u64 xprt)
{
	struct sockaddr_key key;

	read_key(&key, &id->route.addr.src_addr);
	bpf_map_update_elem(&client_ends, &key, &xprt, BPF_ANY);
}

static __always_inline void note_server_end(u64 xprt)
{
	struct rdma_cm_id *id = BPF_CORE_READ((struct svcxprt_rdma *)xprt, sc_cm_id);
	struct sockaddr_key key;
	u64 *client;

	read_key(&key, &id->route.addr.dst_addr);
	client = bpf_map_lookup_elem(&client_ends, &key);
	if (client) {
		bpf_map_update_elem(&local_clients, &xprt, client, BPF_ANY);
		mounts_itself = true;
	} else if (mounts_itself) {
		bpf_map_delete_elem(&local_clients, &xprt);
	}
}

static __always_inline void set_server_connection(struct agent_record *record, u64 xprt)
{
	u64 *client = mounts_itself ? bpf_map_lookup_elem(&local_clients, &xprt) : NULL;

	record->connection = client ? *client : xprt;
	record->flags |= AGENT_SERVER | (client ? AGENT_LOCAL : 0);
}

__noinline int describe_client(struct agent_record *record, u64 address)
{
	struct rpc_xprt *xprt = (struct rpc_xprt *)address;
	struct rdma_cm_id *id = cm_id_of_client(xprt);

	if (!record)
		return 0;
	record->connection = address;
	record->credits = BPF_CORE_READ(xprt, cwnd) >> RPC_CWNDSHIFT;
	set_address(record->names.client, &id->route.addr.src_addr);
	set_address(record->names.server, &xprt->addr);
	return 0;
}

__noinline int describe_server(struct agent_record *record, u64 address)
{
	struct svc_xprt *xprt = (struct svc_xprt *)address;

	if (!record)
		return 0;
	set_server_connection(record, address);
	record->credits = BPF_CORE_READ((struct svcxprt_rdma *)xprt, sc_max_requests);
	set_address(record->names.client, &xprt->xpt_remote);
	set_address(record->names.server, &xprt->xpt_local);
	return 0;
}

static __always_inline u64 mrs_registered(u64 address)
{
	struct rpcrdma_xprt *xprt = (struct rpcrdma_xprt *)address;

	return BPF_CORE_READ(xprt, rx_stats.read_chunk_count) +
	       BPF_CORE_READ(xprt, rx_stats.write_chunk_count) +
	       BPF_CORE_READ(xprt, rx_stats.reply_chunk_count);
}

struct event_details {
	enum nfs_agent_event event;
	bool on_server;
	const void *xprt;		/* may be NULL */
	const char *name;		/* NULL for that of the current process */
	s32 status;
	u32 tag;
	u64 delay;
};

static __noinline int send_event(const struct event_details *details)
{
	struct agent_record record = {
		.ns = { details->delay },
		.op = details->event,
		.status = details->status,
		.tag = details->tag,
		.flags = details->on_server ? AGENT_SERVER : 0,
		.pid = bpf_get_current_pid_tgid() >> 32,
	};
	u64 xprt = address_of(details->xprt);

	if (!control.counting)
		return 0;
	if (xprt && details->on_server) {
		describe_server(&record, xprt);
	} else if (xprt) {
		describe_client(&record, xprt);
		record.bytes = mrs_registered(xprt);
	}
	if (details->name)
		set_name(&record, details->name);
	else
		bpf_get_current_comm(record.names.name, sizeof(record.names.name));
	agent_send_event(&record);
	return 0;
}

#define client_event(what, ...)	send_event(&(struct event_details){ what, false, __VA_ARGS__ })
#define server_event(what, ...)	send_event(&(struct event_details){ what, true, __VA_ARGS__ })

/* rpcrdma makes each CQ for one connection. */
static __always_inline void *xprt_of_qp(const struct ib_qp *qp)
{
	return BPF_CORE_READ(qp, send_cq, cq_context);
}

SEC("raw_tp/xprtrdma_op_connect")
int BPF_PROG(client_connects, struct rpc_xprt *xprt, unsigned long delay)
{
	return client_event(NFS_CONNECTING, xprt, .delay = delay);
}

SEC("raw_tp/xprtrdma_connect")
int BPF_PROG(client_has_connected, struct rpc_xprt *xprt, int status)
{
	return client_event(NFS_CONNECT_ENDED, xprt, .status = status);
}

/* A connect that fails before its request is sent shows nowhere else. */
SEC("raw_tp/rpc_connect_status")
int BPF_PROG(task_has_connected, struct rpc_task *task)
{
	struct rpc_xprt *xprt = BPF_CORE_READ(task, tk_xprt);
	int status = BPF_CORE_READ(task, tk_status);

	if (is_rdma_client(xprt) &&
	    (status == -ENETUNREACH || status == -EHOSTUNREACH || status == -EPROTO ||
	     status == -ENODEV || status == -ENOMEM))
		client_event(NFS_CONNECT_STATUS, xprt, .status = status);
	return 0;
}

/* This sees every consumer's events, and an id is ours if its context points back to it. */
SEC("raw_tp/cm_event_handler")
int BPF_PROG(cm_event, struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rpcrdma_ep *ep = BPF_CORE_READ(id, context);
	struct svcxprt_rdma *server = (struct svcxprt_rdma *)ep;
	struct rpc_xprt *client = BPF_CORE_READ(ep, re_xprt);
	u32 type = BPF_CORE_READ(event, event);
	int status = BPF_CORE_READ(event, status);

	if (is_rdma_client(client)) {
		if (type == RDMA_CM_EVENT_ROUTE_RESOLVED)
			note_client_end(id, (u64)client);
		return client_event(NFS_CM_EVENT, client, .status = status, .tag = type);
	}
	if (BPF_CORE_READ(server, sc_cm_id) == id && is_rdma_server((struct svc_xprt *)server))
		server_event(NFS_CM_EVENT, server, .status = status, .tag = type);
	return 0;
}

SEC("raw_tp/xprt_timer")
int BPF_PROG(rpc_times_out, struct rpc_xprt *xprt, u32 xid)
{
	return is_rdma_client(xprt) ? client_event(NFS_TIMED_OUT, xprt, .tag = bpf_ntohl(xid)) : 0;
}

/* On a transport that is closing or connecting, this starts nothing. */
SEC("raw_tp/xprt_disconnect_force")
int BPF_PROG(client_is_forced, struct rpc_xprt *xprt)
{
	if (is_rdma_client(xprt) &&
	    (BPF_CORE_READ(xprt, state) & (XPRT_CONNECTED | XPRT_CLOSE_WAIT)) == XPRT_CONNECTED)
		client_event(NFS_FORCED, xprt);
	return 0;
}

SEC("raw_tp/xprt_disconnect_auto")
int BPF_PROG(client_disconnects, struct rpc_xprt *xprt)
{
	u64 state = BPF_CORE_READ(xprt, state);

	if (is_rdma_client(xprt) && (state & XPRT_CONNECTED))
		client_event(NFS_DISCONNECTING, xprt, .status = state & XPRT_CLOSE_WAIT);
	return 0;
}

SEC("raw_tp/xprt_destroy")
int BPF_PROG(client_is_destroyed, struct rpc_xprt *xprt)
{
	return is_rdma_client(xprt) ? client_event(NFS_DESTROYED, xprt) : 0;
}

/* Kept out of line, so that a hook that finds no failure has no registers to save. */
static __noinline int client_completes(const struct ib_wc *wc, const char *subject)
{
	int status = BPF_CORE_READ(wc, status);
	struct rpcrdma_xprt *xprt;

	if (!status)
		return 0;
	xprt = xprt_of_qp(BPF_CORE_READ(wc, qp));
	/* The first flush is enough. */
	if (status == WC_FLUSHED && BPF_CORE_READ(xprt, rx_ep, re_force_disconnect.counter))
		return 0;
	return client_event(NFS_COMPLETION, xprt, subject, status, BPF_CORE_READ(wc, vendor_err));
}

/* A client has no tracepoint for failures alone, so this runs for every request. */
SEC("tp_btf/xprtrdma_wc_receive")
int BPF_PROG(client_receive, struct ib_wc *wc)
{
	return wc && wc->status ? client_completes(wc, "Receive") : 0;
}

/* And this does, unless the server has invalidated the MR. */
SEC("tp_btf/xprtrdma_wc_li_done")
int BPF_PROG(client_li_done, struct ib_wc *wc)
{
	return wc && wc->status ? client_completes(wc, "LocalInv") : 0;
}

/* A Send is signalled if it has inline data, and every so often. */
SEC("tp_btf/xprtrdma_wc_send")
int BPF_PROG(client_send, struct ib_wc *wc)
{
	return wc && wc->status ? client_completes(wc, "Send") : 0;
}

/* These are seldom signalled. Without types they cost more to run, and far less to load. */
#define CLIENT_COMPLETION(name, subject)						\
SEC("raw_tp/xprtrdma_wc_" #name)							\
int BPF_PROG(client_##name, struct ib_wc *wc)						\
{											\
	return client_completes(wc, subject);						\
}

CLIENT_COMPLETION(fastreg, "FastReg")
CLIENT_COMPLETION(li, "LocalInv")
CLIENT_COMPLETION(li_wake, "LocalInv")

SEC("raw_tp/svc_xprt_accept")
int BPF_PROG(server_accepts, struct svc_xprt *xprt)
{
	if (!is_rdma_server(xprt))
		return 0;
	note_server_end((u64)xprt);
	return server_event(NFS_ACCEPTED, xprt);
}

/* A listener has no client. */
SEC("raw_tp/svc_xprt_detach")
int BPF_PROG(server_detaches, struct svc_xprt *xprt)
{
	if (is_rdma_server(xprt) && BPF_CORE_READ(xprt, xpt_remote.ss_family))
		server_event(NFS_DETACHED, xprt);
	return 0;
}

SEC("raw_tp/svcrdma_qp_error")
int BPF_PROG(server_qp_fails, struct ib_event *event)
{
	return server_event(NFS_QP_EVENT, BPF_CORE_READ(event, element.qp, qp_context),
			    .tag = BPF_CORE_READ(event, event));
}

/*
 * The command attaches a program whose name begins with "maybe" only if the kernel has its
 * tracepoint. In @call, ctx[] has the arguments.
 */
#define IF_PRESENT(tracepoint, call)							\
SEC("raw_tp/" #tracepoint)								\
int maybe_##tracepoint(u64 *ctx)							\
{											\
	const char *name __attribute__((unused)) = #tracepoint;				\
											\
	return call;									\
}

static __always_inline int server_completion_failed(u64 *ctx, const char *subject)
{
	const struct ib_wc *wc = (void *)ctx[0];

	return server_event(NFS_COMPLETION, xprt_of_qp(BPF_CORE_READ(wc, qp)), subject,
			    BPF_CORE_READ(wc, status), BPF_CORE_READ(wc, vendor_err));
}

/* Receives are flushed by every disconnect, and so say nothing. */
IF_PRESENT(svcrdma_wc_recv_err, server_completion_failed(ctx, "Receive"))
IF_PRESENT(svcrdma_wc_send_err, server_completion_failed(ctx, "Send"))
IF_PRESENT(svcrdma_wc_send_flush, server_completion_failed(ctx, "Send"))
IF_PRESENT(svcrdma_wc_read_err, server_completion_failed(ctx, "RDMA Read"))
IF_PRESENT(svcrdma_wc_read_flush, server_completion_failed(ctx, "RDMA Read"))
IF_PRESENT(svcrdma_wc_write_err, server_completion_failed(ctx, "RDMA Write"))
IF_PRESENT(svcrdma_wc_write_flush, server_completion_failed(ctx, "RDMA Write"))
IF_PRESENT(svcrdma_wc_reply_err, server_completion_failed(ctx, "RDMA Write"))

/* From Linux 6.11 on, the connection manager no longer reports this. */
#define CM_DEVICE_REMOVAL	11

static __always_inline int device_removed(const struct rdma_cm_id *id, bool on_server)
{
	struct rpcrdma_ep *context = BPF_CORE_READ(id, context);

	if (on_server)
		return server_event(NFS_CM_EVENT, context, .tag = CM_DEVICE_REMOVAL);
	return client_event(NFS_CM_EVENT, BPF_CORE_READ(context, re_xprt), .tag = CM_DEVICE_REMOVAL);
}

IF_PRESENT(xprtrdma_device_removal, device_removed((void *)ctx[0], false))
IF_PRESENT(svcrdma_device_removal, device_removed((void *)ctx[0], true))

static __always_inline int rpc_event(enum nfs_agent_event event, const char *name, u64 address,
				     int status)
{
	const struct rpc_rqst *rqst = (void *)address;

	/* These only mean "later": no MR or send context is free, or no connection. */
	if (status == -EAGAIN || status == -ENOBUFS || status == -ENOTCONN)
		return 0;
	return client_event(event, BPF_CORE_READ(rqst, rq_xprt), name, status,
			    bpf_ntohl(BPF_CORE_READ(rqst, rq_xid)));
}

IF_PRESENT(xprtrdma_marshal_failed, rpc_event(NFS_MARSHAL_FAILED, name, ctx[0], ctx[1]))
IF_PRESENT(xprtrdma_err_vers, rpc_event(NFS_BAD_VERSION, name, ctx[0], 0))
IF_PRESENT(xprtrdma_err_chunk, rpc_event(NFS_BAD_CHUNK, name, ctx[0], 0))
IF_PRESENT(xprtrdma_err_unrecognized, rpc_event(NFS_BAD_HEADER, name, ctx[0], 0))
IF_PRESENT(xprtrdma_reply_vers_err, client_event(NFS_BAD_VERSION, NULL, name))
IF_PRESENT(xprtrdma_reply_short_err, client_event(NFS_BAD_HEADER, NULL, name))
IF_PRESENT(xprtrdma_reply_hdr_err, client_event(NFS_BAD_HEADER, NULL, name))
IF_PRESENT(xprtrdma_post_send_err, client_event(NFS_POST_FAILED, (void *)ctx[0], name, ctx[2]))
IF_PRESENT(xprtrdma_post_recvs_err, client_event(NFS_POST_FAILED, (void *)ctx[0], name, ctx[1]))
IF_PRESENT(xprtrdma_post_linv_err, client_event(NFS_POST_FAILED, NULL, name, ctx[1]))

IF_PRESENT(svcrdma_decode_badvers_err, server_event(NFS_BAD_VERSION, NULL, name))
IF_PRESENT(svcrdma_decode_short_err, server_event(NFS_BAD_HEADER, NULL, name))
IF_PRESENT(svcrdma_decode_badproc_err, server_event(NFS_BAD_HEADER, NULL, name))
IF_PRESENT(svcrdma_decode_parse_err, server_event(NFS_BAD_HEADER, NULL, name))
IF_PRESENT(svcrdma_small_wrch_err, server_event(NFS_BAD_CHUNK, NULL, name))
IF_PRESENT(svcrdma_page_overrun_err, server_event(NFS_BAD_CHUNK, NULL, name))
IF_PRESENT(svcrdma_rq_post_err, server_event(NFS_POST_FAILED, (void *)ctx[0], name, ctx[1]))
/* Which of its arguments is the status depends on the kernel. */
IF_PRESENT(svcrdma_sq_post_err, server_event(NFS_POST_FAILED, (void *)ctx[0], name))
IF_PRESENT(svcrdma_dma_map_err, server_event(NFS_NO_MEMORY, NULL, name))
IF_PRESENT(svcrdma_dma_map_rw_err, server_event(NFS_NO_MEMORY, (void *)ctx[0], name))
IF_PRESENT(svcrdma_no_rwctx_err, server_event(NFS_NO_MEMORY, (void *)ctx[0], name))
IF_PRESENT(svcrdma_rwctx_empty, server_event(NFS_NO_MEMORY, (void *)ctx[0], name))
IF_PRESENT(svcrdma_pd_err, server_event(NFS_ACCEPT_FAILED, NULL, name, ctx[1]))
IF_PRESENT(svcrdma_qp_err, server_event(NFS_ACCEPT_FAILED, NULL, name, ctx[1]))
IF_PRESENT(svcrdma_fabric_err, server_event(NFS_ACCEPT_FAILED, NULL, name, ctx[1]))
IF_PRESENT(svcrdma_initdepth_err, server_event(NFS_ACCEPT_FAILED, NULL, name, ctx[1]))
IF_PRESENT(svcrdma_accept_err, server_event(NFS_ACCEPT_FAILED, NULL, name, ctx[1]))

#endif
