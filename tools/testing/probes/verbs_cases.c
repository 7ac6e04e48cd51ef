// SPDX-License-Identifier: GPL-2.0
/* What no stock program does on soft-RoCE. Run in the lab. */
#include <dlfcn.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <infiniband/verbs.h>

#include "common.h"

#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
		IBV_ACCESS_REMOTE_ATOMIC)
#define GID_INDEX	1
#define SERVICE_LEVEL	3
#define TRAFFIC_CLASS	40

struct address {
	union ibv_gid gid;
	uint32_t qp_num, rkey;
	uint64_t buffer;
};

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static uint64_t buffer[512];

static void open_device(int index)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	check(devices && devices[0] && devices[index]);
	context = ibv_open_device(devices[index]);
	check(context);
	pd = ibv_alloc_pd(context);
	check(pd);
	mr = ibv_reg_mr(pd, buffer, sizeof(buffer), ACCESS);
	check(mr);
}

static struct ibv_cq *make_cq(void)
{
	struct ibv_cq *cq = ibv_create_cq(context, 256, NULL, NULL, 0);

	check(cq);
	return cq;
}

static struct ibv_qp *make_qp(struct ibv_cq *cq, unsigned int depth, uint64_t send_ops)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { depth, 63, 2, 2, 32 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | (send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = pd,
		.send_ops_flags = send_ops,
	};
	struct ibv_qp *qp = ibv_create_qp_ex(context, &attr);

	check(qp);
	return qp;
}

static struct address address_of(const struct ibv_qp *qp)
{
	struct address address = { .qp_num = qp->qp_num, .rkey = mr->rkey,
				   .buffer = (uintptr_t)buffer };

	check(!ibv_query_gid(context, 1, GID_INDEX, &address.gid));
	return address;
}

/* @timeout: 4.096 us times two to this power. */
static void connect_qp(struct ibv_qp *qp, struct address peer, int timeout)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024, .dest_qp_num = peer.qp_num, .min_rnr_timer = 12,
		.max_dest_rd_atomic = 4, .max_rd_atomic = 4,
		.timeout = timeout, .retry_cnt = 3, .rnr_retry = 7,
		.ah_attr = {
			.is_global = 1, .port_num = 1, .sl = SERVICE_LEVEL,
			.grh = { .dgid = peer.gid, .sgid_index = GID_INDEX, .hop_limit = 1,
				 .traffic_class = TRAFFIC_CLASS },
		},
	};

	check(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			     IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	check(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			     IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			     IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	check(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			     IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

/* Returns a new QP that is connected to @qp. */
static struct ibv_qp *make_peer(struct ibv_qp *qp, struct ibv_cq *cq)
{
	struct ibv_qp *peer = make_qp(cq, 15, 0);

	connect_qp(qp, address_of(peer), 20);
	connect_qp(peer, address_of(qp), 20);
	printf("qp_num=%u\npeer_num=%u\nrkey=0x%X\nbuffer=0x%lX\n", qp->qp_num, peer->qp_num,
	       mr->rkey, (uintptr_t)buffer);
	return peer;
}

static int post(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint64_t wr_id,
		struct address target)
{
	struct ibv_sge sge = { (uintptr_t)buffer, 64, mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = wr_id, .sg_list = &sge, .num_sge = 1, .opcode = opcode,
		.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { target.buffer, target.rkey },
	};

	return ibv_post_send(qp, &wr, &bad);
}

static void post_receives(struct ibv_qp *qp, int count)
{
	struct ibv_sge sge = { (uintptr_t)buffer + 2048, 1024, mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = 0x1000, .sg_list = &sge, .num_sge = 1 };

	for (; count--; wr.wr_id++)
		check(!ibv_post_recv(qp, &wr, &bad));
}

static enum ibv_wc_status next_status(struct ibv_cq *cq)
{
	double deadline = seconds() + 100;
	struct ibv_wc wc;

	while (!ibv_poll_cq(cq, 1, &wc)) {
		check(seconds() < deadline);
		usleep(200);
	}
	return wc.status;
}

static void close_all(struct ibv_qp *qp, struct ibv_qp *peer)
{
	check(!ibv_destroy_qp(qp) && (!peer || !ibv_destroy_qp(peer)) && !ibv_dereg_mr(mr));
}

static void post_batch(struct ibv_qp_ex *qp, uint64_t first_id)
{
	struct ibv_sge two[] = { { (uintptr_t)buffer, 10, mr->lkey },
				 { (uintptr_t)buffer, 20, mr->lkey } };

	ibv_wr_start(qp);
	qp->wr_flags = 0;
	qp->wr_id = first_id;
	ibv_wr_rdma_write(qp, mr->rkey, (uintptr_t)buffer + 1024);
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)buffer, 100);
	qp->wr_id++;
	ibv_wr_rdma_read(qp, mr->rkey, (uintptr_t)buffer + 1024);
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)buffer, 200);
	qp->wr_id++;
	ibv_wr_atomic_fetch_add(qp, mr->rkey, (uintptr_t)buffer + 1024, 1);
	ibv_wr_set_sge(qp, mr->lkey, (uintptr_t)buffer, 8);
	qp->wr_id++;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 2, two);
	check(!ibv_wr_complete(qp));
}

/*
 * Ten batches of four, the last of each signalled, into CQs that ask for no fields.
 * Never poll past the last entry: rdma-core 44's rxe then skips one.
 */
static void extended(void)
{
	struct ibv_cq_init_attr_ex cq_attr = { .cqe = 64 };
	struct ibv_cq_ex *sends, *receives;
	struct ibv_poll_cq_attr poll = {};
	unsigned long empty = 0;
	struct ibv_qp *qp, *peer;

	open_device(0);
	sends = ibv_create_cq_ex(context, &cq_attr);
	receives = ibv_create_cq_ex(context, &cq_attr);
	check(sends && receives && !cq_attr.wc_flags);
	qp = make_qp(ibv_cq_ex_to_cq(sends), 63, IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE |
		     IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD);
	peer = make_peer(qp, ibv_cq_ex_to_cq(receives));
	post_receives(peer, 10);

	for (unsigned int i = 0; i < 10; i++) {
		post_batch(ibv_qp_to_qp_ex(qp), 4 * i);
		while (ibv_start_poll(sends, &poll)) {
			check(++empty < 500000);
			usleep(200);
		}
		check(sends->status == IBV_WC_SUCCESS && sends->wr_id == 4 * i + 3);
		ibv_end_poll(sends);
	}
	/* Each receive completed before its send was acknowledged. */
	check(!ibv_start_poll(receives, &poll));
	for (unsigned int i = 1; i < 10; i++)
		check(!ibv_next_poll(receives) && receives->wr_id == 0x1000 + i);
	ibv_end_poll(receives);
	printf("empty_polls=%lu\n", empty);
	close_all(qp, peer);
}

/* The peer posts no receive at first, so sends pile up until one is refused. */
static void full_queue(void)
{
	struct ibv_qp *qp, *peer;
	int posted = 0, result;

	open_device(0);
	qp = make_qp(make_cq(), 15, 0);
	peer = make_peer(qp, make_cq());
	while (!(result = post(qp, IBV_WR_SEND, posted, address_of(peer))))
		check(++posted < 64);
	printf("posted=%d\nerror=%d\n", posted, abs(result));
	post_receives(peer, posted);
	for (int i = 0; i < posted; i++)
		check(!next_status(qp->send_cq) && !next_status(peer->recv_cq));
	close_all(qp, peer);
}

/* The second of three requests has too many SGEs. One MR is refused and one is leaked. */
static void mistakes(void)
{
	struct ibv_send_wr wr[3], *bad = NULL;
	struct ibv_qp *qp, *peer;
	struct ibv_sge sge;

	open_device(0);
	qp = make_qp(make_cq(), 15, 0);
	peer = make_peer(qp, make_cq());
	sge = (struct ibv_sge){ (uintptr_t)buffer, 64, mr->lkey };
	for (int i = 0; i < 3; i++)
		wr[i] = (struct ibv_send_wr){
			.wr_id = i + 1, .next = i < 2 ? &wr[i + 1] : NULL, .sg_list = &sge,
			.num_sge = i == 1 ? 100 : 1, .opcode = IBV_WR_RDMA_WRITE,
			.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { (uintptr_t)buffer, mr->rkey },
		};
	printf("error=%d\n", abs(ibv_post_send(qp, wr, &bad)));
	check(bad == &wr[1] && !next_status(qp->send_cq));

	check(!ibv_reg_mr(pd, buffer, 64, IBV_ACCESS_REMOTE_WRITE));
	printf("mr_error=%d\n", errno);
	check(ibv_reg_mr(pd, buffer, 1000, ACCESS));
	close_all(qp, peer);
}

/* Five writes succeed. Then the peer is killed: of eight more, one fails and seven are flushed. */
static void killed_peer(void)
{
	struct address ours, theirs;
	struct ibv_qp *qp;
	int link[2];
	pid_t peer;

	check(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, link));
	peer = fork();
	close(link[!peer]);
	open_device(!peer);
	qp = make_qp(make_cq(), 15, 0);
	ours = address_of(qp);
	check(write(link[!!peer], &ours, sizeof(ours)) > 0);
	check(read(link[!!peer], &theirs, sizeof(theirs)) > 0);
	connect_qp(qp, theirs, 17);
	if (!peer) {
		check(write(link[0], "", 1) > 0);
		exit(read(link[0], &theirs, 1));
	}
	check(read(link[1], &ours, 1) > 0);

	for (int i = 0; i < 5; i++)
		check(!post(qp, IBV_WR_RDMA_WRITE, i, theirs) && !next_status(qp->send_cq));
	check(!kill(peer, SIGKILL) && waitpid(peer, NULL, 0) == peer);
	for (int i = 5; i < 13; i++)
		check(!post(qp, IBV_WR_RDMA_WRITE, i, theirs));
	check(next_status(qp->send_cq) == IBV_WC_RETRY_EXC_ERR);
	for (int i = 0; i < 7; i++)
		check(next_status(qp->send_cq) == IBV_WC_WR_FLUSH_ERR);
	close_all(qp, NULL);
}

/* A CQ too small for its completions raises an asynchronous event. */
static void overflow(void)
{
	struct ibv_async_event event;
	struct ibv_qp *qp;

	alarm(200);
	open_device(0);
	qp = make_qp(ibv_create_cq(context, 1, NULL, NULL, 0), 15, 0);
	make_peer(qp, make_cq());
	for (int i = 0; i < 8; i++)
		post(qp, IBV_WR_RDMA_WRITE, i, address_of(qp));
	check(!ibv_get_async_event(context, &event) && event.event_type == IBV_EVENT_CQ_ERR);
	ibv_ack_async_event(&event);
}

/* Connects, waits for the test to start a tracer, and then writes 20 times. */
static void late(void)
{
	struct ibv_qp *qp, *peer;

	open_device(0);
	qp = make_qp(make_cq(), 15, 0);
	peer = make_peer(qp, make_cq());
	await_test();
	for (int i = 0; i < 20; i++)
		check(!post(qp, IBV_WR_RDMA_WRITE, i, address_of(peer)) &&
		      !next_status(qp->send_cq));
	close_all(qp, peer);
}

/* Finds its verbs as NCCL does, which passes over a preloaded library. */
static void by_dlvsym(void)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	struct ibv_qp_init_attr attr = { .cap = { 15, 15, 1, 1 }, .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp;

#define FOUND(name) ((__typeof__(&(name)))dlvsym(library, #name, "IBVERBS_1.1"))
	context = FOUND(ibv_open_device)(ibv_get_device_list(NULL)[0]);
	pd = FOUND(ibv_alloc_pd)(context);
	mr = FOUND(ibv_reg_mr)(pd, buffer, sizeof(buffer), ACCESS);
	attr.send_cq = FOUND(ibv_create_cq)(context, 16, NULL, NULL, 0);
	attr.recv_cq = attr.send_cq;
	qp = FOUND(ibv_create_qp)(pd, &attr);
	connect_qp(qp, address_of(qp), 20);
	for (int i = 0; i < 5; i++)
		check(!post(qp, IBV_WR_RDMA_WRITE, i, address_of(qp)) && !next_status(qp->send_cq));
	check(!FOUND(ibv_destroy_qp)(qp) && !FOUND(ibv_dereg_mr)(mr));
}

void **old_get_device_list(int *count);
void *old_open_device(void *device);
void *old_alloc_pd(void *old_context);
__asm__(".symver old_get_device_list, ibv_get_device_list@IBVERBS_1.0");
__asm__(".symver old_open_device, ibv_open_device@IBVERBS_1.0");
__asm__(".symver old_alloc_pd, ibv_alloc_pd@IBVERBS_1.0");

/* The structures of IBVERBS_1.0 differ, so these calls must not come to the probes. */
static void old_abi(void)
{
	int count;
	void *old_context = old_open_device(old_get_device_list(&count)[0]);

	check(old_context && old_alloc_pd(old_context));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "extended", extended }, { "full-queue", full_queue }, { "mistakes", mistakes },
		{ "killed-peer", killed_peer }, { "overflow", overflow }, { "late", late },
		{ "dlvsym", by_dlvsym }, { "old-abi", old_abi }, {}
	};

	return run_case(cases, argv[1]);
}
