/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times a server's calls. A call is known by its Receive, whose arrival waits in the stash:
 *
 *	svcrdma_wc_recv		[svcrdma_wc_read]	rq_stime	svc_stats_latency
 *	|-------- server_queue and rdma_read -----------|--- server_execute ---|
 *
 * No hook is in nfsd. Its structs are read only if it was loaded before the agent.
 */
#ifndef RDMATRACE_PROTOCOL_NFS_BPF_SERVER_H
#define RDMATRACE_PROTOCOL_NFS_BPF_SERVER_H

#include "protocol/common/bpf/cells.h"
#include "protocol/common/bpf/stash.h"
#include "protocol/nfs/bpf/connections.h"

#define NFS3_READ	6
#define NFS3_WRITE	7
#define INLINE_OPS	8

enum nfs4_op {
	OP_GETATTR = 9,
	OP_GETFH = 10,
	OP_PUTFH = 22,
	OP_PUTPUBFH = 23,
	OP_PUTROOTFH = 24,
	OP_READ = 25,
	OP_RESTOREFH = 31,
	OP_SAVEFH = 32,
	OP_WRITE = 38,
	OP_SEQUENCE = 53,
	OP_READ_PLUS = 68,
};

#define PICKS_HANDLE	(BIT(OP_SEQUENCE) | BIT(OP_PUTFH) | BIT(OP_PUTPUBFH) | BIT(OP_PUTROOTFH) | \
			 BIT(OP_SAVEFH) | BIT(OP_RESTOREFH))
#define ASKS_ALONGSIDE	(BIT(OP_GETATTR) | BIT(OP_GETFH))

#define SERVER_STAGES	(BIT(TIME_SERVER_QUEUE) | BIT(TIME_SERVER_EXECUTE))

/* A stashed call's ns[]. The last two are only for a client on this host. */
enum { CALL_READ, CALL_QUEUE, CALL_EXECUTE };

/* No kernel address is as low as this. */
static __always_inline u64 local_call_key(u32 xid)
{
	return BIT(32) | xid;
}

static __always_inline u64 call_key(const struct svc_rdma_recv_ctxt *receive)
{
	return address_of(receive) + offset_in(struct svc_rdma_recv_ctxt, rc_cid);
}

SEC("raw_tp/svcrdma_wc_recv")
int BPF_PROG(call_arrives, struct ib_wc *wc, struct rpc_rdma_cid *cid)
{
	stash_new((u64)cid, bpf_ktime_get_ns());
	return 0;
}

static __always_inline struct svc_rdma_recv_ctxt *receive_of_read(const struct rpc_rdma_cid *cid)
{
	struct svc_rdma_chunk_ctxt *read = outer_of(cid, struct svc_rdma_chunk_ctxt, cc_cid);
	struct svc_rdma_read_info *info;

	if (bpf_core_field_exists(((struct svc_rdma_recv_ctxt *)0)->rc_cc))
		return outer_of(read, struct svc_rdma_recv_ctxt, rc_cc);
	info = outer_of(read, struct svc_rdma_read_info, ri_cc);
	return BPF_CORE_READ(info, ri_readctxt);
}

SEC("raw_tp/svcrdma_wc_read")
int BPF_PROG(call_has_read, struct ib_wc *wc, struct rpc_rdma_cid *cid, u32 bytes, u64 posted_ns)
{
	struct stashed *call = stash_find(call_key(receive_of_read(cid)));

	if (call)
		call->ns[CALL_READ] = time_between(posted_ns, bpf_ktime_get_ns()) ?: 1;
	return 0;
}

static __always_inline bool knows_nfsd(void)
{
	return bpf_core_type_exists(struct nfsd4_compoundargs);
}

static __always_inline struct nfsd4_op *op_at(u64 ops, u32 index)
{
	return (void *)(ops + (u64)index * bpf_core_type_size(struct nfsd4_op));
}

static __always_inline int rank_of(u32 opnum)
{
	u64 bit = opnum < 64 ? BIT(opnum) : 0;

	return bit & PICKS_HANDLE ? 1 : bit & ASKS_ALONGSIDE ? 2 : 3;
}

/* Some kernels clear opcnt before the reply is sent. The result has how many were run. */
static __always_inline u32 count_ops(const struct nfsd4_compoundargs *args,
				     const struct nfsd4_compoundres *result)
{
	if (bpf_core_field_exists(args->client_opcnt))
		return BPF_CORE_READ(args, client_opcnt);
	return BPF_CORE_READ(args, opcnt) ?: BPF_CORE_READ(result, opcnt);
}

/*
 * A COMPOUND is named after its first operation that does more than pick a file handle.
 * The first of several never does, bar a few that only set up a client, so it is read last.
 */
__noinline int name_compound(struct agent_record *record, u64 arguments, u64 result)
{
	u32 count, chosen = 0, best = 0;
	struct nfsd4_op *op;
	int best_rank = 0;
	u64 ops;

	/* Before Linux 6.8, the verifier checks this function even if nothing calls it. */
	if (!knows_nfsd())
		return 0;
	ops = arguments + offset_in(struct nfsd4_compoundargs, iops);
	count = count_ops((void *)arguments, (void *)result);
	/* Longer ones are elsewhere, and may have been freed by now. */
	if (!record || !count || count > INLINE_OPS)
		return 0;
#pragma unroll
	for (u32 i = 1; i <= INLINE_OPS; i++) {
		u32 index = i % INLINE_OPS, opnum;
		int rank;

		if (index >= count || best_rank == 3)
			continue;
		op = op_at(ops, index);
		opnum = BPF_CORE_READ(op, opnum);
		rank = rank_of(opnum);
		if (rank > best_rank || (rank == best_rank && !index)) {
			best_rank = rank;
			best = opnum;
			chosen = index;
		}
	}
	record->op = NFS_OP(4, best);
	op = op_at(ops, chosen);
	if (best == OP_READ || best == OP_READ_PLUS)
		record->bytes = BPF_CORE_READ(op, u.read.rd_length);
	else if (best == OP_WRITE)
		record->bytes = BPF_CORE_READ(op, u.write.wr_buflen);
	return 0;
}

static __always_inline void set_call_op(struct agent_record *record, u32 program, u32 version,
					u32 procedure, void *arguments, void *result)
{
	version = program == NFS_PROGRAM ? version : 0;
	record->op = NFS_OP(version, procedure);
	if (version == 4 && procedure)
		name_compound(record, address_of(arguments), address_of(result));
}

/* Each of NFSv3's results begins with its status. */
static __always_inline void set_call_result(struct agent_record *record, void *result)
{
	u32 status = 0;

	if (!NFS_OP_PROCEDURE(record->op) || !knows_nfsd())
		return;
	if (NFS_OP_VERSION(record->op) == 4)
		status = BPF_CORE_READ((struct nfsd4_compoundres *)result, cstate.status);
	else if (NFS_OP_VERSION(record->op) == 3)
		bpf_probe_read_kernel(&status, sizeof(status), result);
	record->status = bpf_ntohl(status);
	if (record->op == NFS_OP(3, NFS3_READ))
		record->bytes = BPF_CORE_READ((struct nfsd3_readres *)result, count);
	else if (record->op == NFS_OP(3, NFS3_WRITE))
		record->bytes = BPF_CORE_READ((struct nfsd3_writeres *)result, count);
}

/* Sets the stages of a call that a thread took up at @started_ns. Returns those that it has. */
static __always_inline u8 time_call(struct agent_record *record, const struct stashed *call,
				    u64 started_ns)
{
	record->ns[TIME_SERVER_EXECUTE] = time_between(started_ns, record->time_ns);
	if (!call)
		return BIT(TIME_SERVER_EXECUTE);
	record->ns[TIME_RDMA_READ] = call->ns[CALL_READ];
	record->ns[TIME_SERVER_QUEUE] = time_between(call->since_ns + call->ns[CALL_READ],
						     started_ns);
	return SERVER_STAGES | (record->ns[TIME_RDMA_READ] ? BIT(TIME_RDMA_READ) : 0);
}

static __always_inline void leave_for_client(const struct agent_record *record, u64 arrived_ns)
{
	struct stashed *call = stash_new(local_call_key(record->tag), arrived_ns);

	if (!call)
		return;
	call->ns[CALL_READ] = record->ns[TIME_RDMA_READ];
	call->ns[CALL_QUEUE] = record->ns[TIME_SERVER_QUEUE];
	call->ns[CALL_EXECUTE] = record->ns[TIME_SERVER_EXECUTE];
}

SEC("tp_btf/svc_stats_latency")
int BPF_PROG(call_ends, struct svc_rqst *rqst)
{
	struct agent_record record = {};
	struct svc_xprt *xprt;
	struct stashed *call;
	u64 arrived_ns = 0;
	u8 stages;

	if (!rqst)
		return 0;
	/* The kernel's BTF leaves svc_xprt opaque here, so each look at it would be a call. */
	xprt = (struct svc_xprt *)address_of(rqst->rq_xprt);
	if (!xprt || rqst->rq_prot == IPPROTO_TCP || rqst->rq_prot == IPPROTO_UDP)
		return 0;
	record.time_ns = bpf_ktime_get_ns();
	record.tag = bpf_ntohl(rqst->rq_xid);
	record.attempts = 1;
	call = stash_find(call_key(rqst->rq_xprt_ctxt));
	stages = time_call(&record, call, rqst->rq_stime);
	if (call) {
		arrived_ns = call->since_ns;
		stash_free(call);
	}
	set_server_connection(&record, (u64)xprt);
	if (record.flags & AGENT_LOCAL) {
		if (arrived_ns)
			leave_for_client(&record, arrived_ns);
		return 0;
	}
	if (!control.counting)
		return 0;

	set_call_op(&record, rqst->rq_prog, rqst->rq_vers, rqst->rq_proc, rqst->rq_argp,
		    rqst->rq_resp);
	set_call_result(&record, rqst->rq_resp);
	if (record.status == EIO || record.status == NFS4ERR_DELAY || record.status == NFS4ERR_GRACE)
		record.flags |= AGENT_UNUSUAL;
	record.stages = stages;
	if (stages == SERVER_STAGES ? agent_count(&record, SERVER_STAGES) : agent_count_any(&record))
		return 0;
	if (BPF_CORE_READ(xprt, xpt_flags) & XPT_CLOSE)
		record.flags |= NFS_UNANSWERED | AGENT_UNUSUAL;
	describe_server(&record, (u64)xprt);
	set_name(&record, BPF_CORE_READ(rqst, rq_procinfo, pc_name));
	return agent_keep(&record);
}

SEC("raw_tp/svcrdma_send_err")
int BPF_PROG(call_is_cut_off, struct svc_rqst *rqst)
{
	return server_event(NFS_CUT_OFF, BPF_CORE_READ(rqst, rq_xprt));
}

#endif
