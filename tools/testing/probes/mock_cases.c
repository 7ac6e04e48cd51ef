// SPDX-License-Identifier: GPL-2.0
/* Cases that run on the stand-in providers. Also built as a plug-in, for load_plugin.c. */
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "mock_fabric.h"
#include "mock_verbs.h"

#define THREADS 4

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

static struct ibv_pd *pd;
static struct ibv_cq *cq;

static void set_up(struct ibv_context *context)
{
	pd = ibv_alloc_pd(context);
	cq = ibv_create_cq(context, 16, NULL, NULL, 0);
}

static struct ibv_qp *make_qp(void)
{
	struct ibv_qp_init_attr_ex attr = mock_qp_attr(pd, cq);

	return ibv_create_qp_ex(pd->context, &attr);
}

static struct ibv_qp *open_qp(void)
{
	set_up(ibv_open_device(NULL));
	return make_qp();
}

static int post(struct ibv_qp *qp, uint64_t wr_id)
{
	struct ibv_send_wr wr = { .wr_id = wr_id, .opcode = IBV_WR_SEND };
	struct ibv_send_wr *bad = (void *)qp;
	int result = ibv_post_send(qp, &wr, &bad);

	check(bad == (void *)qp);
	return result;
}

static void post_many(struct ibv_qp *qp, int count)
{
	while (count--)
		check(!post(qp, 1));
}

static int post_batch(struct ibv_qp_ex *qp, uint64_t wr_id, int count)
{
	ibv_wr_start(qp);
	qp->wr_id = wr_id;
	while (count--) {
		ibv_wr_send(qp);
		ibv_wr_set_sge(qp, 0, 0, 64);
	}
	return ibv_wr_complete(qp);
}

static void plain(void)
{
	post_many(open_qp(), 10);
}

static void rewrite(void)
{
	struct ibv_qp *qp = open_qp();
	struct ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp);

	ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_STATE);
	for (int i = 0; i < 100; i++)
		check(!post_batch(extended, 1, 10));
	mockdv_modify_qp(qp, IBV_QPS_RESET);
	check(post_batch(extended, 2, 3) == EINVAL);
	mockdv_modify_qp(qp, IBV_QPS_RTS);

	ibv_wr_start(extended);
	extended->wr_id = 3;
	ibv_wr_send(extended);
	ibv_wr_abort(extended);
	for (int i = 0; i < 1000; i++)
		check(!post_batch(extended, 4, 1));
}

/* The builders that soft-RoCE lacks, or that no other test uses. */
static void builders(void)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(open_qp());
	struct ibv_data_buf parts[] = { { NULL, 5 }, { NULL, 6 } };

	ibv_wr_start(qp);
	ibv_wr_send_imm(qp, 1);
	ibv_wr_set_ud_addr(qp, NULL, 77, 0);
	ibv_wr_set_inline_data(qp, NULL, 10);
	ibv_wr_send_inv(qp, 1);
	ibv_wr_set_inline_data_list(qp, 2, parts);
	ibv_wr_send_tso(qp, NULL, 0, 0);
	ibv_wr_set_sge(qp, 0, 0, 12);
	ibv_wr_rdma_write_imm(qp, 0x21, 0x31, 1);
	ibv_wr_set_sge(qp, 0, 0, 13);
	ibv_wr_atomic_cmp_swp(qp, 0x22, 0x32, 0, 1);
	ibv_wr_set_sge(qp, 0, 0, 8);
	/* As after a provider's own builder: this belongs to no request that we saw. */
	ibv_wr_set_sge(qp, 0, 0, 999);
	mock_newer_calls(qp)->wr_atomic_write(qp, 0x23, 0x33, parts);
	ibv_wr_local_inv(qp, 1);
	ibv_wr_bind_mw(qp, NULL, 1, NULL);
	check(!ibv_wr_complete(qp));
}

static void direct_verbs(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_qp *qp;

	set_up(mockdv_open_device(NULL));
	attr = mock_qp_attr(pd, cq);
	qp = mockdv_create_qp(pd->context, &attr);
	post_many(qp, 5);
	check(!post_batch(ibv_qp_to_qp_ex(qp), 2, 5));
}

/* As NCCL does. This library calls none of its own symbols, as if linked with -Bsymbolic. */
static void looked_up(void)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	struct ibv_context *context;

#define FOUND(name) ((__typeof__(&(name)))dlvsym(library, #name, "IBVERBS_1.1"))
	context = FOUND(ibv_open_device)(NULL);
	pd = FOUND(ibv_alloc_pd)(context);
	cq = FOUND(ibv_create_cq)(context, 16, NULL, NULL, 0);
	check(!dlerror());
	post_many(make_qp(), 10);

	check(FOUND(mockdv_complete) == mockdv_complete && !dlerror());
	check(!dlvsym(library, "ibv_open_device", "IBVERBS_0.9") && dlerror());
	/* The probes have this one, and this library has not. */
	check(!dlvsym(library, "ibv_import_device", "IBVERBS_1.10") && dlerror());
	check(!dlvsym(dlopen("libm.so.6", RTLD_NOW), "ibv_open_device", "IBVERBS_1.1") && dlerror());
	/* The next after this program is the probes' own, unless they are taken for the caller. */
	check(dlvsym(RTLD_NEXT, "ibv_open_device", "IBVERBS_1.1") == ibv_open_device);
}

static void provider_cq(void)
{
	struct ibv_send_wr *bad, wr = { 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED };
	struct ibv_cq_ex *own;
	struct ibv_qp *qp;
	uint32_t qp_num;

	set_up(ibv_open_device(NULL));
	own = efadv_create_cq(pd->context, &(struct ibv_cq_init_attr_ex){}, &qp_num, sizeof(qp_num));
	cq = ibv_cq_ex_to_cq(own);
	qp = make_qp();
	qp_num = qp->qp_num;
	for (int i = 0; i < 10; i++)
		check(!ibv_post_send(qp, &wr, &bad) && !ibv_start_poll(own, NULL));
}

static void raw_queues(void)
{
	post_many(open_qp(), 1);
	check(!mlx5dv_init_obj(NULL, 1));
}

static void results(void)
{
	struct ibv_recv_wr wr[3] = { { 1, &wr[1] }, { MOCK_REFUSED_ID, &wr[2] }, { 3 } };
	struct ibv_recv_wr *bad = NULL;
	struct ibv_qp *qp;
	struct ibv_wc wc;

	errno = ESRCH;
	qp = open_qp();
	check(errno == ESRCH);
	check(ibv_create_cq_ex(pd->context, &(struct ibv_cq_init_attr_ex){}) && errno == ESRCH);
	check(!post(qp, 1) && !post_batch(ibv_qp_to_qp_ex(qp), 1, 20) && errno == ESRCH);
	check(ibv_post_recv(qp, wr, &bad) == ENOMEM && bad == &wr[1] && errno == ESRCH);
	for (int i = 0; i < 1000; i++)
		check(!ibv_poll_cq(cq, 1, &wc));
	mockdv_complete(cq, 2);
	check(ibv_poll_cq(cq, 1, &wc) == 1 && wc.wr_id == 2 && errno == ESRCH);
	check(ibv_poll_cq(cq, 2, &wc) == 1 && wc.wr_id == 1);
	check(post(qp, MOCK_REFUSED_ID) == -1 && errno == EIO);
}

/* Each post's wr_id is its QP's number, so that a mix-up of records shows. */
static void *churn_thread(void *unused)
{
	struct ibv_qp *qps[500];

	for (int round = 0; round < 5; round++) {
		for (int i = 0; i < 500; i++)
			qps[i] = make_qp();
		for (int i = 0; i < 500; i++) {
			check(!post_batch(ibv_qp_to_qp_ex(qps[i]), qps[i]->qp_num, 1));
			check(!ibv_destroy_qp(qps[i]));
		}
	}
	return NULL;
}

static void churn(void)
{
	pthread_t threads[THREADS];
	size_t used;

	set_up(ibv_open_device(NULL));
	for (int i = 0; i < THREADS; i++)
		check(!pthread_create(&threads[i], NULL, churn_thread, NULL));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	used = mallinfo2().uordblks;
	churn_thread(NULL);
	check((size_t)mallinfo2().uordblks < used + 65536);
}

static void *make_qps_for_ever(void *unused)
{
	for (;;) {
		ibv_destroy_qp(make_qp());
		usleep(100);
	}
	return NULL;
}

/* Forks while another thread is busy in the probes. Prints each process's id. */
static void forks(void)
{
	struct ibv_qp *qp = open_qp();
	pthread_t thread;
	int status;

	check(!pthread_create(&thread, NULL, make_qps_for_ever, NULL));
	for (int i = 0; i < 3; i++) {
		pid_t child = fork();

		if (!child) {
			post_many(make_qp(), 100);
			printf("%d\n", getpid());
			exit(0);
		}
		check(waitpid(child, &status, 0) == child && !status);
	}
	post_many(qp, 100);
	printf("%d\n", getpid());
}

static void kill_self(int number)
{
	raise(SIGKILL);
}

/* LTTng keeps its counters in a buffer's first page and at its end, and the events between. */
static void die_in_next_event(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	signal(SIGSEGV, kill_self);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "/rdma_"))
			check(!mprotect((char *)strtoul(line, NULL, 16) + getpagesize(), 1 << 20,
					PROT_READ));
}

/* On one CPU: 10 sends; 20 by a child, which is killed half way through its next event; 5,000. */
static void killed_in_event(void)
{
	struct ibv_qp *qp;
	cpu_set_t one;
	int status;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	check(!sched_setaffinity(0, sizeof(one), &one));
	qp = open_qp();
	post_many(qp, 10);
	if (!fork()) {
		post_many(qp, 20);
		die_in_next_event();
		post_many(qp, 1);
		exit(0);
	}
	check(wait(&status) > 0 && status == SIGKILL);
	for (int i = 0; i < 5000; i++)
		check(!post(qp, 2));
}

static int count_threads(void)
{
	struct dirent **entries;

	return scandir("/proc/self/task", &entries, NULL, NULL) - 2;
}

static void threads_started(void)
{
	int before = count_threads();

	open_qp();
	printf("%d %d\n", before, count_threads());
}

/* Makes no call once it is set up, as a hung program would. */
static void hung(void)
{
	open_qp();
	ibv_destroy_qp(make_qp());
	make_qp();
	open_mock_fabric();
	await_test();
}

/* One peer refuses 5000 times while another accepts 50 sends; then one refuses to the end. */
static void fabric_retries(void)
{
	open_mock_fabric();
	check(mock_ep.msg == &mock_msg_ops);
	for (int i = 0; i < 5000; i++) {
		check(fi_send(&mock_ep, "", 1, NULL, 99, NULL) == -FI_EAGAIN);
		if (i % 100 == 0)
			check(!fi_send(&mock_ep, "", 1, NULL, 1, NULL));
	}
	mock_busy_peer = 2;
	check(!fi_send(&mock_ep, "", 1, NULL, 99, NULL));
	for (int i = 0; i < 7; i++)
		check(fi_send(&mock_ep, "", 1, NULL, 2, NULL) == -FI_EAGAIN);
	check(!fi_inject_write(&mock_ep, "", 1, 1, 0, 0) && !fi_close(&mock_ep.fid));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "plain", plain }, { "rewrite", rewrite }, { "direct-verbs", direct_verbs },
		{ "results", results }, { "churn", churn }, { "forks", forks },
		{ "threads", threads_started }, { "hung", hung },
		{ "fabric-retries", fabric_retries }, { "builders", builders },
		{ "looked-up", looked_up }, { "provider-cq", provider_cq },
		{ "raw-queues", raw_queues }, { "killed-in-event", killed_in_event }, {}
	};

	return run_case(cases, argv[1]);
}
