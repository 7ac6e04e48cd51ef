/* SPDX-License-Identifier: GPL-2.0 */
/* The members used of sunrpc, rpcrdma and nfsd: see protocol/common/bpf/kernel.h. */
#ifndef RDMATRACE_PROTOCOL_NFS_BPF_KERNEL_H
#define RDMATRACE_PROTOCOL_NFS_BPF_KERNEL_H

#include "protocol/common/bpf/kernel.h"

#define IPPROTO_TCP		6
#define IPPROTO_UDP		17
#define NFS_SUPER_MAGIC		0x6969
#define NFS_PROGRAM		100003
#define XPRT_TRANSPORT_RDMA	256
#define XPRT_TRANSPORT_BC_RDMA	(XPRT_TRANSPORT_RDMA | 1U << 31)
#define XPRT_CONNECTED		BIT(1)
#define XPRT_CLOSE_WAIT		BIT(3)
#define XPRT_CWND_WAIT		BIT(10)
#define XPT_CLOSE		BIT(2)
#define RPC_CWNDSHIFT		8
#define XDRBUF_READ		BIT(0)
#define EJUKEBOX		528
#define NFS4ERR_DELAY		10008
#define NFS4ERR_GRACE		10013

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct super_block {
	u32 s_dev;
	unsigned long s_magic;
};

struct inode {
	struct super_block *i_sb;
};

struct sunrpc_net {
	struct list_head all_clients;
};

struct rpc_wait_queue {
	const char *name;
};

struct xprt_class {
	int ident;
};

struct rpc_xprt {
	struct __kernel_sockaddr_storage addr;
	int prot;
	unsigned long cong, cwnd, state;
	struct rpc_wait_queue sending, pending, backlog;
	struct list_head xprt_switch;
	struct svc_xprt *bc_xprt;
	const struct xprt_class *xprt_class;
};

struct rpc_xprt_switch {
	struct list_head xps_xprt_list;
};

struct rpc_clnt {
	unsigned int cl_clid;
	struct list_head cl_clients, cl_tasks;
	struct rpc_xprt *cl_xprt;
	u32 cl_vers;
	struct {
		struct rpc_xprt_switch *xpi_xpswitch;
	} cl_xpi;
};

struct rpc_procinfo {
	const char *p_name;
};

struct xdr_buf {
	unsigned int page_len, flags;
};

struct rpc_rqst {
	struct rpc_xprt *rq_xprt;
	struct rpc_task *rq_task;
	struct xdr_buf rq_snd_buf, rq_rcv_buf;
	u32 rq_xid;
	s64 rq_rtt, rq_xtime;
	int rq_ntrans;
};

struct rpc_task {
	int tk_status, tk_owner;
	struct list_head tk_task;
	struct rpc_wait_queue *tk_waitqueue;
	struct {
		const struct rpc_procinfo *rpc_proc;
	} tk_msg;
	void *tk_calldata;
	struct rpc_clnt *tk_client;
	struct rpc_xprt *tk_xprt;
	struct rpc_rqst *tk_rqstp;
	u64 tk_start;
};

struct rpcrdma_ep {
	struct rdma_cm_id *re_id;
	struct rpc_xprt *re_xprt;
	struct {
		int counter;
	} re_force_disconnect;
};

/* It begins with its rpc_xprt. */
struct rpcrdma_xprt {
	struct rpcrdma_ep *rx_ep;
	struct {
		unsigned long read_chunk_count, write_chunk_count, reply_chunk_count;
	} rx_stats;
};

struct rpcrdma_req {
	struct rpc_rqst rl_slot;
	struct list_head rl_registered;
};

struct svc_xprt_class {
	int xcl_ident;
};

struct svc_xprt {
	struct svc_xprt_class *xpt_class;
	struct list_head xpt_list;
	unsigned long xpt_flags;
	struct __kernel_sockaddr_storage xpt_local, xpt_remote;
};

/* It begins with its svc_xprt. */
struct svcxprt_rdma {
	struct rdma_cm_id *sc_cm_id;
	u32 sc_max_requests;
	struct list_head sc_rq_dto_q;
};

struct svc_procedure {
	const char *pc_name;
};

struct svc_rqst {
	struct list_head rq_all;
	struct svc_xprt *rq_xprt;
	const struct svc_procedure *rq_procinfo;
	void *rq_xprt_ctxt, *rq_argp, *rq_resp;
	u32 rq_xid, rq_prog, rq_vers, rq_proc, rq_prot;
	s64 rq_stime;
};

struct svc_pool {
	struct list_head sp_all_threads;
};

struct svc_serv {
	struct list_head sv_permsocks, sv_tempsocks;
	unsigned int sv_nrpools;
	struct svc_pool *sv_pools;
};

struct rpc_rdma_cid {
	u32 ci_queue_id;
};

struct svc_rdma_chunk_ctxt {
	struct rpc_rdma_cid cc_cid;
};

struct svc_rdma_recv_ctxt {
	struct list_head rc_list;
	struct rpc_rdma_cid rc_cid;
	void *rc_recv_buf;
	struct svc_rdma_chunk_ctxt rc_cc;	/* from Linux 6.8 on */
};

/* Before that. */
struct svc_rdma_read_info {
	struct svc_rdma_recv_ctxt *ri_readctxt;
	struct svc_rdma_chunk_ctxt ri_cc;
};

struct nfsd_net {
	struct svc_serv *nfsd_serv;
	struct {
		struct svc_serv *serv;
	} nfsd_info;				/* from Linux 6.8 on */
};

struct nfsd3_readres {
	unsigned long count;
};

struct nfsd3_writeres {
	unsigned long count;
};

struct nfsd4_op {
	u32 opnum;
	union {
		struct {
			u32 rd_length;
		} read;
		struct {
			u32 wr_buflen;
		} write;
	} u;
};

struct nfsd4_compoundargs {
	u32 opcnt, client_opcnt;
	struct nfsd4_op iops[8];
};

struct nfsd4_compoundres {
	u32 opcnt;
	struct {
		u32 status;
	} cstate;
};

#pragma clang attribute pop

#endif
