/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts a client's RPCs at rpc_stats_latency, where mountstats does, and from the same three
 * times. Nothing is kept of an RPC before that, unless it has to wait to be sent.
 */
#ifndef RDMATRACE_PROTOCOL_NFS_BPF_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_BPF_CLIENT_H

#include "protocol/nfs/bpf/server.h"

#define CLIENT_STAGES	(BIT(TIME_CLIENT_QUEUE) | BIT(TIME_REMOTE) | BIT(TIME_CLIENT_FINISH))
#define JOINED_STAGES	(BIT(TIME_CLIENT_QUEUE) | BIT(TIME_TO_SERVER) | SERVER_STAGES | \
			 BIT(TIME_TO_CLIENT) | BIT(TIME_CLIENT_FINISH))

/* A stashed task's ns[] has when it began to wait for each of these. They come in this order. */
enum wait { WAIT_SLOT, WAIT_CREDIT, WAIT_MR };

/* No task that started from then on has waited, so those need no look into the stash. */
u64 no_waits_from_ns SEC(".data.waits");

/* Only this hook runs in the caller; the rest may be in a worker. */
SEC("tp_btf/rpc_task_begin")
int BPF_PROG(owner_of_task, struct rpc_task *task)
{
	if (task && task->tk_client->cl_xprt->xprt_class->ident == XPRT_TRANSPORT_RDMA)
		agent_note_owner();
	return 0;
}

static __always_inline void begin_wait(const struct rpc_task *task, enum wait wait)
{
	u64 key = address_of(task), start_ns = BPF_CORE_READ(task, tk_start);
	struct stashed *waits = stash_find(key);

	if (!waits || waits->since_ns != start_ns)
		waits = stash_new(key, start_ns);
	if (waits && !waits->ns[wait]) {
		waits->ns[wait] = bpf_ktime_get_ns();
		/* The margin is for two CPUs that store their times out of order. */
		no_waits_from_ns = waits->ns[wait] + NSEC_PER_SEC;
	}
}

static __always_inline bool may_have_waited(const struct rpc_task *task)
{
	return task->tk_start < no_waits_from_ns;
}

static __always_inline bool queue_is_called(const struct rpc_wait_queue *queue, const char *start)
{
	char name[4];

	bpf_probe_read_kernel(name, sizeof(name), BPF_CORE_READ(queue, name));
	return name[0] == start[0] && name[1] == start[1] && name[2] == start[2] &&
	       name[3] == start[3];
}

static __noinline int sleeps_unsent(struct rpc_task *task, struct rpc_wait_queue *queue)
{
	struct rpc_xprt *xprt = task->tk_xprt;
	u64 offset = address_of(queue) - address_of(xprt);

	if (task->tk_client->cl_xprt->xprt_class->ident != XPRT_TRANSPORT_RDMA)
		return 0;
	if (offset == offset_in(struct rpc_xprt, sending)) {
		if (xprt->state & XPRT_CONNECTED &&
		    (xprt->cong >= xprt->cwnd || xprt->state & XPRT_CWND_WAIT))
			begin_wait(task, WAIT_CREDIT);
	} else if (offset == offset_in(struct rpc_xprt, backlog)) {
		/* A transport has as many slots as it could get credits. */
		begin_wait(task, WAIT_CREDIT);
	} else if (queue_is_called(queue, "ForeChannel Slot table") ||
		   queue_is_called(queue, "NFSv4.0 transport Slot table")) {
		begin_wait(task, WAIT_SLOT);
	}
	return 0;
}

/* Every RPC sleeps for its reply. */
SEC("tp_btf/rpc_task_sleep")
int BPF_PROG(task_sleeps, struct rpc_task *task, struct rpc_wait_queue *queue)
{
	if (task && queue && queue != &task->tk_xprt->pending)
		sleeps_unsent(task, queue);
	return 0;
}

SEC("raw_tp/xprtrdma_nomrs_err")
int BPF_PROG(task_lacks_mr, struct rpcrdma_xprt *xprt, struct rpcrdma_req *req)
{
	if (control.counting)
		add_to(control.mr_waits, 1);
	begin_wait(BPF_CORE_READ(req, rl_slot.rq_task), WAIT_MR);
	return 0;
}

/* Each wait lasts until the next begins, and the last until the RPC is sent. */
static __always_inline void time_waits(struct agent_record *record, const struct stashed *waits)
{
	u64 until_ns = waits->since_ns + record->ns[TIME_CLIENT_QUEUE];

	record->flags |= AGENT_WAITED;
	if (waits->ns[WAIT_MR])
		record->ns[TIME_MR_WAIT] = time_between(waits->ns[WAIT_MR], until_ns);
	until_ns -= record->ns[TIME_MR_WAIT];
	if (waits->ns[WAIT_CREDIT])
		record->ns[TIME_CREDIT_WAIT] = time_between(waits->ns[WAIT_CREDIT], until_ns);
	until_ns -= record->ns[TIME_CREDIT_WAIT];
	if (waits->ns[WAIT_SLOT])
		record->ns[TIME_SLOT_WAIT] = time_between(waits->ns[WAIT_SLOT], until_ns);
}

/* @sent_ns and @rtt_ns are of the last attempt, and 0 if it was not sent, or not answered. */
static __always_inline void time_rpc(struct agent_record *record, u64 total_ns, u64 sent_ns,
				     u64 rtt_ns)
{
	u64 queue_ns = sent_ns && sent_ns < total_ns ? sent_ns : total_ns;
	u64 rest_ns = total_ns - queue_ns, remote_ns = rtt_ns && rtt_ns < rest_ns ? rtt_ns : rest_ns;

	record->ns[TIME_CLIENT_QUEUE] = queue_ns;
	record->ns[TIME_REMOTE] = remote_ns;
	record->ns[TIME_CLIENT_FINISH] = rest_ns - remote_ns;
}

/* Splits the round trip, if the server is this host and ran the attempt sent at @sent_ns. */
static __always_inline void join_local_call(struct agent_record *record, u64 sent_ns)
{
	struct stashed *call = stash_find(local_call_key(record->tag));
	u64 until_reply_ns;

	if (!call)
		return;
	until_reply_ns = call->since_ns - sent_ns + call->ns[CALL_QUEUE] + call->ns[CALL_READ] +
			 call->ns[CALL_EXECUTE];
	if (call->since_ns >= sent_ns && until_reply_ns <= record->ns[TIME_REMOTE]) {
		record->flags |= AGENT_LOCAL;
		record->ns[TIME_TO_SERVER] = call->since_ns - sent_ns;
		record->ns[TIME_SERVER_QUEUE] = call->ns[CALL_QUEUE];
		record->ns[TIME_RDMA_READ] = call->ns[CALL_READ];
		record->ns[TIME_SERVER_EXECUTE] = call->ns[CALL_EXECUTE];
		record->ns[TIME_TO_CLIENT] = record->ns[TIME_REMOTE] - until_reply_ns;
		record->stages = JOINED_STAGES | (call->ns[CALL_READ] ? BIT(TIME_RDMA_READ) : 0);
	}
	stash_free(call);
}

/*
 * A procedure is told by its address, and named only when a record is kept. The other programs
 * on an NFS transport have the version of its NFS, or version 1.
 */
static __always_inline u32 rpc_op(u32 version, const struct rpc_procinfo *procedure)
{
	return NFS_OP(version, address_of(procedure));
}

static __always_inline u8 attempts_of(int transmissions)
{
	return transmissions < ATTEMPTS_MAX ? transmissions : ATTEMPTS_MAX;
}

/*
 * Before Linux 6.5, only this tells apart two mounts of one server. The data of a READ or
 * a WRITE begins with its inode; that of other tasks leads to no NFS superblock.
 */
static __always_inline void set_device(struct agent_record *record, const void *task_data)
{
	struct inode *inode = NULL;
	struct super_block *sb;

	bpf_probe_read_kernel(&inode, sizeof(void *), task_data);
	sb = BPF_CORE_READ(inode, i_sb);
	if (BPF_CORE_READ(sb, s_magic) == NFS_SUPER_MAGIC)
		record->names.device = BPF_CORE_READ(sb, s_dev);
}

/* What rpc_stats_latency has, or leads to. */
struct ended_task {
	const struct rpc_task *task;
	const struct rpc_rqst *rqst;
	const struct rpc_xprt *xprt;
	u64 sent_ns, rtt_ns, total_ns;
	int status, transmissions;
	bool is_callback;
};

/* False unless it is an RPC over RDMA. @args are the tracepoint's. */
static __always_inline bool find_task(struct ended_task *ended, const u64 *args)
{
	const struct rpc_task *task = (void *)args[0];

	if (!task)
		return false;
	*ended = (struct ended_task){ task, task->tk_rqstp, .sent_ns = args[1], args[2], args[3] };
	ended->xprt = ended->rqst->rq_xprt;
	ended->is_callback = ended->xprt->xprt_class->ident != XPRT_TRANSPORT_RDMA;
	if (ended->is_callback && (u32)ended->xprt->prot != XPRT_TRANSPORT_BC_RDMA)
		return false;
	ended->status = task->tk_status;
	ended->transmissions = ended->rqst->rq_ntrans;
	return true;
}

static __always_inline void read_task(struct agent_record *record, const struct ended_task *ended)
{
	const struct rpc_task *task = ended->task;
	const struct rpc_rqst *rqst = ended->rqst;
	int status = ended->status;

	record->connection = address_of(ended->xprt);
	record->time_ns = task->tk_start + ended->total_ns;
	record->op = rpc_op(0, task->tk_msg.rpc_proc);
	record->pid = task->tk_owner;
	record->place = task->tk_client->cl_clid;
	record->tag = bpf_ntohl(rqst->rq_xid);
	record->attempts = attempts_of(ended->transmissions);
	/* A READ or a WRITE ends with its count. */
	if (status > 0) {
		record->bytes = status;
	} else if (status < 0) {
		record->status = status;
		if (status == -EIO || status == -EJUKEBOX || status == -NFS4ERR_DELAY ||
		    status == -NFS4ERR_GRACE)
			record->flags |= AGENT_UNUSUAL;
	} else if (rqst->rq_rcv_buf.flags & XDRBUF_READ) {
		record->bytes = rqst->rq_rcv_buf.page_len;
		record->flags |= NFS_BYTES_ASKED;
	}
	if (!ended->rtt_ns)
		record->flags |= NFS_UNANSWERED | AGENT_UNUSUAL;
	if (record->attempts > 1)
		record->flags |= AGENT_UNUSUAL;
	time_rpc(record, ended->total_ns, ended->sent_ns, ended->rtt_ns);
}

/* Most RPCs go once to another host without a wait, and succeed. */
static __always_inline bool is_plain(const struct ended_task *ended)
{
	return !ended->is_callback && ended->status >= 0 && ended->transmissions == 1 &&
	       !mounts_itself && ended->sent_ns && ended->sent_ns < ended->total_ns &&
	       ended->rtt_ns && ended->rtt_ns < ended->total_ns - ended->sent_ns &&
	       !may_have_waited(ended->task);
}

static __always_inline bool count_other_task(struct agent_record *record,
					     const struct rpc_task *task, u64 sent_ns)
{
	struct stashed *waits = may_have_waited(task) ? stash_find(address_of(task)) : NULL;

	if (waits) {
		if (waits->since_ns == task->tk_start)
			time_waits(record, waits);
		stash_free(waits);
	}
	if (mounts_itself)
		join_local_call(record, task->tk_start + sent_ns);
	return agent_count_any(record);
}

static __always_inline void describe_task(struct agent_record *record,
					  const struct ended_task *ended)
{
	if (!ended->is_callback && agent_recall_names(record)) {
		record->credits = ended->xprt->cwnd >> RPC_CWNDSHIFT;
		return;
	}
	if (ended->is_callback) {
		record->flags |= NFS_CALLBACK;
		record->pid = 0;
		describe_server(record, address_of(ended->xprt->bc_xprt));
	} else {
		describe_client(record, record->connection);
		set_device(record, ended->task->tk_calldata);
	}
	set_name(record, ended->task->tk_msg.rpc_proc->p_name);
}

/* @hash is that of a plain task which has no cell yet, or else 0. */
static __always_inline int end_rare_task(const u64 *args, u64 hash)
{
	struct agent_record record = {};
	struct ended_task ended;

	if (!find_task(&ended, args))
		return 0;
	read_task(&record, &ended);
	/* A procedure has one version, so a hash can do without it. */
	record.op |= NFS_OP(ended.task->tk_client->cl_vers, 0);
	record.stages = CLIENT_STAGES;
	record.hash = hash;
	if (!ended.is_callback && !hash && count_other_task(&record, ended.task, ended.sent_ns))
		return 0;
	describe_task(&record, &ended);
	return agent_keep(&record);
}

/*
 * Here the compiler knows that the task is plain, and that the record goes to no function.
 * It keeps only what it takes to count such a one, which is half the work.
 */
SEC("tp_btf/rpc_stats_latency")
int task_ends(const u64 *args)
{
	struct agent_record record = {};
	struct ended_task ended;
	volatile u64 hash = 0;

	if (!control.counting || !find_task(&ended, args))
		return 0;
	if (is_plain(&ended)) {
		read_task(&record, &ended);
		if (agent_count(&record, CLIENT_STAGES))
			return 0;
		hash = record.hash;
	}
	/* To read the task again is cheaper than to keep it all in registers. */
	barrier_var(args);
	return end_rare_task(args, hash);
}

#endif
