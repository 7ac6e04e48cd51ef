// SPDX-License-Identifier: GPL-2.0
/*
 * The agent for NFS over RDMA. The headers have its hooks, and this file its walk, which
 * follows these lists in every network namespace:
 *
 *	RPC clients	their transports, and their tasks
 *	nfsd		its connections with the calls that wait for a thread, and its threads
 */
#define AGENT_CELLS		32768
#define AGENT_RING_BYTES	(4 << 20)

#include "protocol/common/bpf/walk.h"
#include "protocol/nfs/bpf/client.h"

#define MRS_COUNTED	8
#define POOLS_MAX	1024

enum depth { NETS, OWNERS, ITEMS };

struct {
	u64 namespaces, sunrpc_id, nfsd_id;	/* the addresses of symbols */
	struct rpc_clnt *client;
	struct svc_serv *service;
	struct svc_xprt *link;
} at SEC(".data.nfs");

static long visit_transport(u64 index, void *unused)
{
	struct list_head *node = next_node(ITEMS);
	struct rpc_xprt *xprt = outer_of(node, struct rpc_xprt, xprt_switch);
	struct agent_record *record = walk_record(AGENT_OPEN);
	struct rpc_clnt *client = at.client;

	if (!node)
		return 1;
	if (!is_rdma_client(xprt))
		return 0;
	control.in_use++;
	note_client_end(cm_id_of_client(xprt), (u64)xprt);
	describe_client(record, (u64)xprt);
	record->op = rpc_op(BPF_CORE_READ(client, cl_vers), NULL);
	record->bytes = mrs_registered((u64)xprt);
	record->status = BPF_CORE_READ(xprt, state) & XPRT_CONNECTED ? 0 : -ENOTCONN;
	walk_send();
	return 0;
}

static __always_inline u32 count_mrs(const struct rpc_rqst *rqst)
{
	struct list_head *head = &outer_of(rqst, struct rpcrdma_req, rl_slot)->rl_registered;
	struct list_head *node = BPF_CORE_READ(head, next);
	u32 count = 0;

	for (; node && node != head && count < MRS_COUNTED; count++)
		node = BPF_CORE_READ(node, next);
	return count;
}

static __always_inline void describe_slot(struct agent_record *record, const struct rpc_rqst *rqst,
					  u64 start_ns)
{
	u64 sent_ns = time_between(start_ns, BPF_CORE_READ(rqst, rq_xtime));
	u64 rtt_ns = BPF_CORE_READ(rqst, rq_rtt);

	record->tag = bpf_ntohl(BPF_CORE_READ(rqst, rq_xid));
	record->attempts = attempts_of(BPF_CORE_READ(rqst, rq_ntrans));
	record->bytes = BPF_CORE_READ(rqst, rq_snd_buf.page_len) ?:
			BPF_CORE_READ(rqst, rq_rcv_buf.page_len);
	record->mrs = count_mrs(rqst);
	time_rpc(record, record->ns[TIME_CLIENT_QUEUE], sent_ns, rtt_ns);
	if (sent_ns)
		record->stages |= BIT(TIME_REMOTE) | (rtt_ns ? BIT(TIME_CLIENT_FINISH) : 0);
}

static long visit_task(u64 index, void *unused)
{
	struct list_head *node = next_node(ITEMS);
	struct rpc_task *task = outer_of(node, struct rpc_task, tk_task);
	struct rpc_clnt *client = at.client;
	struct agent_record *record;
	struct stashed *waits;
	struct rpc_rqst *rqst;
	struct rpc_xprt *xprt;
	u64 start_ns;

	if (!node || BPF_CORE_READ(task, tk_client) != client)
		return 1;
	xprt = BPF_CORE_READ(task, tk_xprt) ?: BPF_CORE_READ(client, cl_xprt);
	start_ns = BPF_CORE_READ(task, tk_start);
	if (!start_ns || start_ns > walking.now_ns || !is_rdma_client(xprt) || !walk_has_room(index))
		return 0;
	record = walk_record(AGENT_PENDING);
	describe_client(record, (u64)xprt);
	record->op = rpc_op(BPF_CORE_READ(client, cl_vers), NULL);
	record->pid = BPF_CORE_READ(task, tk_owner);
	record->place = BPF_CORE_READ(client, cl_clid);
	record->ns[TIME_CLIENT_QUEUE] = walking.now_ns - start_ns;
	record->stages = BIT(TIME_CLIENT_QUEUE);
	set_name(record, BPF_CORE_READ(task, tk_msg.rpc_proc, p_name));
	set_device(record, BPF_CORE_READ(task, tk_calldata));

	rqst = BPF_CORE_READ(task, tk_rqstp);
	if (rqst)
		describe_slot(record, rqst, start_ns);
	else if (queue_is_called(BPF_CORE_READ(task, tk_waitqueue), "delayq"))
		record->flags |= NFS_UNANSWERED;
	waits = stash_find((u64)task);
	if (waits && waits->since_ns == start_ns)
		time_waits(record, waits);
	/* Any other task may never call, like an OPEN that waits for the one before it. */
	if ((rqst || record->flags) && BPF_CORE_READ(task, tk_start) == start_ns)
		walk_send();
	return 0;
}

static long visit_client(u64 index, void *unused)
{
	struct list_head *node = next_node(OWNERS);
	struct rpc_clnt *client = outer_of(node, struct rpc_clnt, cl_clients);
	struct rpc_xprt_switch *transports = BPF_CORE_READ(client, cl_xpi.xpi_xpswitch);

	if (!node)
		return 1;
	at.client = client;
	walk_list(ITEMS, &transports->xps_xprt_list, visit_transport);
	walk_list(ITEMS, &client->cl_tasks, visit_task);
	return 0;
}

static long visit_queued_call(u64 index, void *unused)
{
	struct list_head *node = next_node(ITEMS);
	struct svc_rdma_recv_ctxt *receive = outer_of(node, struct svc_rdma_recv_ctxt, rc_list);
	struct stashed *call = stash_find(call_key(receive));
	struct agent_record *record;
	u32 xid = 0;

	if (!node)
		return 1;
	/* One that came before the agent has waited for at least as long as that has run. */
	call = call ?: stash_new(call_key(receive), walking.now_ns);
	if (!call || call->since_ns > walking.now_ns || !walk_has_room(index))
		return 0;
	record = walk_record(AGENT_PENDING);
	describe_server(record, (u64)at.link);
	bpf_probe_read_kernel(&xid, sizeof(xid), BPF_CORE_READ(receive, rc_recv_buf));
	record->tag = bpf_ntohl(xid);
	record->attempts = 1;
	record->ns[TIME_SERVER_QUEUE] = walking.now_ns - call->since_ns;
	record->stages = BIT(TIME_SERVER_QUEUE);
	walk_send();
	return 0;
}

static long visit_link(u64 index, void *unused)
{
	struct list_head *node = next_node(OWNERS);
	struct svc_xprt *xprt = outer_of(node, struct svc_xprt, xpt_list);

	if (!node)
		return 1;
	if (!is_rdma_server(xprt) || BPF_CORE_READ(xprt, xpt_flags) & XPT_CLOSE)
		return 0;
	note_server_end((u64)xprt);
	describe_server(walk_record(AGENT_OPEN), (u64)xprt);
	walk_send();
	at.link = xprt;
	walk_list(ITEMS, &((struct svcxprt_rdma *)xprt)->sc_rq_dto_q, visit_queued_call);
	return 0;
}

static long visit_listener(u64 index, void *unused)
{
	struct list_head *node = next_node(OWNERS);

	if (!node)
		return 1;
	control.in_use += is_rdma_server(outer_of(node, struct svc_xprt, xpt_list));
	return 0;
}

static long visit_thread(u64 index, void *unused)
{
	struct list_head *node = next_node(ITEMS);
	struct svc_rqst *rqst = outer_of(node, struct svc_rqst, rq_all);
	struct svc_xprt *xprt = BPF_CORE_READ(rqst, rq_xprt);
	struct agent_record *record;
	struct stashed *call;
	u64 started_ns;
	void *receive;

	if (!node)
		return 1;
	if (!xprt || !is_rdma_server(xprt))
		return 0;
	receive = BPF_CORE_READ(rqst, rq_xprt_ctxt);
	started_ns = BPF_CORE_READ(rqst, rq_stime);
	if (!receive || started_ns > walking.now_ns)
		return 0;
	call = stash_find(call_key(receive));
	record = walk_record(AGENT_PENDING);
	describe_server(record, (u64)xprt);
	record->attempts = 1;
	if (BPF_CORE_READ(xprt, xpt_flags) & XPT_CLOSE)
		record->flags |= NFS_UNANSWERED;
	if (call && call->since_ns > started_ns) {
		/* The thread's own fields are still those of its last call. */
		record->ns[TIME_RDMA_READ] = time_between(call->since_ns, walking.now_ns);
		record->stages = BIT(TIME_RDMA_READ);
	} else {
		record->stages = time_call(record, call, started_ns);
		record->tag = bpf_ntohl(BPF_CORE_READ(rqst, rq_xid));
		set_call_op(record, BPF_CORE_READ(rqst, rq_prog), BPF_CORE_READ(rqst, rq_vers),
			    BPF_CORE_READ(rqst, rq_proc), BPF_CORE_READ(rqst, rq_argp),
			    BPF_CORE_READ(rqst, rq_resp));
		set_name(record, BPF_CORE_READ(rqst, rq_procinfo, pc_name));
	}
	walk_send();
	return 0;
}

static long visit_pool(u64 index, void *unused)
{
	struct svc_serv *service = at.service;
	struct svc_pool *pool = (void *)((u64)BPF_CORE_READ(service, sv_pools) +
					 index * bpf_core_type_size(struct svc_pool));

	if (index >= BPF_CORE_READ(service, sv_nrpools))
		return 1;
	walk_list(ITEMS, &pool->sp_all_threads, visit_thread);
	return 0;
}

/* As the kernel's net_generic(). */
static __always_inline void *net_data(const struct net *net, u64 id_address)
{
	u64 slots = (u64)BPF_CORE_READ(net, gen) + offset_in(struct net_generic, ptr);
	void *data = NULL;
	u32 id = 0;

	bpf_probe_read_kernel(&id, sizeof(id), (void *)id_address);
	if (id)
		bpf_probe_read_kernel(&data, sizeof(data), (void *)(slots + id * sizeof(data)));
	return data;
}

static long visit_net_clients(u64 index, void *unused)
{
	struct list_head *node = next_node(NETS);
	struct sunrpc_net *sunrpc = net_data(outer_of(node, struct net, list), at.sunrpc_id);

	if (!node)
		return 1;
	walk_list(OWNERS, &sunrpc->all_clients, visit_client);
	return 0;
}

static long visit_net_server(u64 index, void *unused)
{
	struct list_head *node = next_node(NETS);
	struct nfsd_net *nfsd = net_data(outer_of(node, struct net, list), at.nfsd_id);
	struct svc_serv *service;

	if (!node)
		return 1;
	if (bpf_core_field_exists(nfsd->nfsd_serv))
		service = BPF_CORE_READ(nfsd, nfsd_serv);
	else
		service = BPF_CORE_READ(nfsd, nfsd_info.serv);
	if (!service)
		return 0;
	at.service = service;
	walk_list(OWNERS, &service->sv_permsocks, visit_listener);
	walk_list(OWNERS, &service->sv_tempsocks, visit_link);
	bpf_loop(POOLS_MAX, visit_pool, NULL, 0);
	return 0;
}

/* Returns 0, or -ENOENT if the kernel does not give out its symbols. */
SEC("syscall")
int walk(void *unused)
{
	struct list_head *namespaces = symbol_address(at.namespaces, "net_namespace_list");

	if (!namespaces || !symbol_address(at.sunrpc_id, "sunrpc_net_id"))
		return -ENOENT;
	walk_begin();
	/* Clients first, so that the server can tell which of its own are on this host. */
	walk_list(NETS, namespaces, visit_net_clients);
	if (knows_nfsd() && symbol_address(at.nfsd_id, "nfsd_net_id"))
		walk_list(NETS, namespaces, visit_net_server);
	return 0;
}
