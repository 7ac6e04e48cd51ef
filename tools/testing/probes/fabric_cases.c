// SPDX-License-Identifier: GPL-2.0
/* fabric_cases CASE PROVIDER ADDRESS: what fi_pingpong does not do, on reliable datagrams. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "common.h"

struct address {
	char name[128];
	uint64_t buffer, key;
};

static const char *provider, *node;
static struct fi_info *info;
static struct fid_domain *domain;
static struct fid_av *av;
static struct fid_cq *cq;
static struct fid_mr *mr;
static char buffer[4096];
static unsigned int completions, errors;
static double deadline;

static void open_domain(void)
{
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_TAGGED };
	struct fi_av_attr av_attr = { .type = FI_AV_TABLE };
	struct fi_info *hints = fi_allocinfo();
	struct fid_fabric *fabric;

	hints->caps = FI_MSG | FI_TAGGED | FI_RMA;
	hints->ep_attr->type = FI_EP_RDM;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED |
				      FI_MR_PROV_KEY;
	hints->domain_attr->cq_data_size = 4;
	hints->fabric_attr->prov_name = strdup(provider);
	check(!fi_getinfo(FI_VERSION(1, 9), node, NULL, FI_SOURCE, hints, &info));
	check(!fi_fabric(info->fabric_attr, &fabric, NULL));
	check(!fi_domain(fabric, info, &domain, NULL));
	check(!fi_av_open(domain, &av_attr, &av, NULL) && !fi_cq_open(domain, &cq_attr, &cq, NULL));
	check(!fi_mr_reg(domain, buffer, sizeof(buffer), FI_SEND | FI_RECV | FI_READ | FI_WRITE |
			 FI_REMOTE_READ | FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
	deadline = seconds() + 150;
}

static struct fid_ep *open_ep(struct address *address, uint64_t tx_flags)
{
	size_t length = sizeof(address->name);
	struct fid_ep *ep;

	check(!fi_endpoint(domain, info, &ep, NULL) && !fi_ep_bind(ep, &av->fid, 0));
	check(!fi_ep_bind(ep, &cq->fid, FI_TRANSMIT | tx_flags));
	check(!fi_ep_bind(ep, &cq->fid, FI_RECV));
	check(!fi_enable(ep) && !fi_getname(&ep->fid, address->name, &length));
	address->key = fi_mr_key(mr);
	address->buffer = info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)buffer : 0;
	return ep;
}

static fi_addr_t insert(const struct address *address)
{
	fi_addr_t peer;

	check(fi_av_insert(av, address->name, 1, &peer, 0, NULL) == 1);
	return peer;
}

/* Prints what it reads, as the truth to compare the trace with. */
static void progress(void)
{
	struct fi_cq_tagged_entry entries[4];
	struct fi_cq_err_entry error = {};
	ssize_t count = fi_cq_read(cq, entries, 4);

	check(seconds() < deadline);
	for (ssize_t i = 0; i < count; i++, completions++)
		printf("completion 0x%lX\n", (uintptr_t)entries[i].op_context);
	if (count == -FI_EAVAIL && fi_cq_readerr(cq, &error, 0) > 0) {
		printf("error 0x%lX %d\n", (uintptr_t)error.op_context, error.err);
		errors++;
	}
	if (count == -FI_EAGAIN)
		usleep(100);
}

static void await_completions(unsigned int total)
{
	while (completions + errors < total)
		progress();
}

static bool must_retry(ssize_t result)
{
	if (result != -FI_EAGAIN) {
		check(!result);
		return false;
	}
	progress();
	return true;
}

#define RETRY(call)			\
	do {				\
	} while (must_retry(call))

/* Each operation has a length of its own, which is also its context. */
static struct iovec iov = { buffer };
static struct fi_rma_iov remote;
static struct fi_msg msg = { &iov, .iov_count = 1 };
static struct fi_msg_tagged tagged = { &iov, .iov_count = 1 };
static struct fi_msg_rma rma = { &iov, .iov_count = 1, .rma_iov = &remote, .rma_iov_count = 1 };
static size_t length;
static void *context, *desc;

static void expect(const char *op, const char *form, size_t new_length, uint64_t tag)
{
	bool inject = !strncmp(form, "INJECT", 6);

	length = new_length;
	context = inject ? NULL : (void *)length;
	iov.iov_len = length;
	remote.len = length;
	msg.context = context;
	tagged.context = context;
	tagged.tag = tag;
	rma.context = context;
	printf("op %s %s 0x%lX %zu 0x%lX %d\n", op, form, (uintptr_t)context, length, tag, !inject);
}

static void use_msg(struct fid_ep *from, struct fid_ep *to, fi_addr_t peer)
{
	for (int i = 0; i < 4; i++) {
		expect("RECV", "PLAIN", 100 + i, 0);
		RETRY(fi_recv(to, buffer, length, desc, FI_ADDR_UNSPEC, context));
	}
	expect("RECV", "VECTOR", 104, 0);
	RETRY(fi_recvv(to, &iov, &desc, 1, FI_ADDR_UNSPEC, context));
	expect("RECV", "MSG", 105, 0);
	RETRY(fi_recvmsg(to, &msg, FI_COMPLETION));
	expect("SEND", "PLAIN", 1, 0);
	RETRY(fi_send(from, buffer, length, desc, peer, context));
	expect("SEND", "VECTOR", 2, 0);
	RETRY(fi_sendv(from, &iov, &desc, 1, peer, context));
	expect("SEND", "MSG", 3, 0);
	RETRY(fi_sendmsg(from, &msg, FI_COMPLETION));
	expect("SEND", "DATA", 4, 0);
	RETRY(fi_senddata(from, buffer, length, desc, 7, peer, context));
	expect("SEND", "INJECT", 5, 0);
	RETRY(fi_inject(from, buffer, length, peer));
	expect("SEND", "INJECT_DATA", 6, 0);
	RETRY(fi_injectdata(from, buffer, length, 7, peer));
}

static void use_tagged(struct fid_ep *from, struct fid_ep *to, fi_addr_t peer)
{
	for (int i = 0; i < 4; i++) {
		expect("TRECV", "PLAIN", 110 + i, 0xa0 + i);
		RETRY(fi_trecv(to, buffer, length, desc, FI_ADDR_UNSPEC, 0xa0 + i, 0, context));
	}
	expect("TRECV", "VECTOR", 114, 0xa4);
	RETRY(fi_trecvv(to, &iov, &desc, 1, FI_ADDR_UNSPEC, 0xa4, 0, context));
	expect("TRECV", "MSG", 115, 0xa5);
	RETRY(fi_trecvmsg(to, &tagged, FI_COMPLETION));
	expect("TSEND", "PLAIN", 11, 0xa0);
	RETRY(fi_tsend(from, buffer, length, desc, peer, 0xa0, context));
	expect("TSEND", "VECTOR", 12, 0xa1);
	RETRY(fi_tsendv(from, &iov, &desc, 1, peer, 0xa1, context));
	expect("TSEND", "MSG", 13, 0xa2);
	RETRY(fi_tsendmsg(from, &tagged, FI_COMPLETION));
	expect("TSEND", "DATA", 14, 0xa3);
	RETRY(fi_tsenddata(from, buffer, length, desc, 7, peer, 0xa3, context));
	expect("TSEND", "INJECT", 15, 0xa4);
	RETRY(fi_tinject(from, buffer, length, peer, 0xa4));
	expect("TSEND", "INJECT_DATA", 16, 0xa5);
	RETRY(fi_tinjectdata(from, buffer, length, 7, peer, 0xa5));
}

static void use_rma(struct fid_ep *from, fi_addr_t peer, uint64_t addr, uint64_t key)
{
	expect("WRITE", "PLAIN", 21, 0);
	RETRY(fi_write(from, buffer, length, desc, peer, addr, key, context));
	expect("WRITE", "VECTOR", 22, 0);
	RETRY(fi_writev(from, &iov, &desc, 1, peer, addr, key, context));
	expect("WRITE", "MSG", 23, 0);
	RETRY(fi_writemsg(from, &rma, FI_COMPLETION));
	expect("WRITE", "DATA", 24, 0);
	RETRY(fi_writedata(from, buffer, length, desc, 7, peer, addr, key, context));
	expect("WRITE", "INJECT", 25, 0);
	RETRY(fi_inject_write(from, buffer, length, peer, addr, key));
	expect("WRITE", "INJECT_DATA", 26, 0);
	RETRY(fi_inject_writedata(from, buffer, length, 7, peer, addr, key));
	expect("READ", "PLAIN", 31, 0);
	RETRY(fi_read(from, buffer, length, desc, peer, addr, key, context));
	expect("READ", "VECTOR", 32, 0);
	RETRY(fi_readv(from, &iov, &desc, 1, peer, addr, key, context));
	expect("READ", "MSG", 33, 0);
	RETRY(fi_readmsg(from, &rma, FI_COMPLETION));
}

/* Every form of every transfer, and a receive that is cancelled. */
static void forms(void)
{
	struct address ours, theirs;
	struct fid_ep *from, *to;
	fi_addr_t peer;

	open_domain();
	from = open_ep(&ours, 0);
	to = open_ep(&theirs, 0);
	insert(&ours);
	peer = insert(&theirs);
	desc = fi_mr_desc(mr);
	msg.desc = &desc;
	tagged.desc = &desc;
	rma.desc = &desc;
	msg.addr = peer;
	tagged.addr = peer;
	rma.addr = peer;
	remote.addr = theirs.buffer;
	remote.key = theirs.key;

	use_msg(from, to, peer);
	use_tagged(from, to, peer);
	use_rma(from, peer, theirs.buffer, theirs.key);
	/* 10 for each kind of message, 7 for RMA, and 2 at the target of writes with data. */
	await_completions(29);
	expect("TRECV", "PLAIN", 200, 0xff);
	RETRY(fi_trecv(to, buffer, length, desc, FI_ADDR_UNSPEC, 0xff, 0, context));
	check(fi_cancel(&to->fid, context) >= 0);
	await_completions(30);
	check(errors == 1 && !fi_close(&from->fid) && !fi_close(&to->fid));
}

/* Under selective completion, only the second of two writes completes. */
static void selective(void)
{
	struct address ours, theirs;
	struct fid_ep *from;

	open_domain();
	info->tx_attr->op_flags = 0;
	from = open_ep(&ours, FI_SELECTIVE_COMPLETION);
	open_ep(&theirs, 0);
	desc = fi_mr_desc(mr);
	rma.desc = &desc;
	rma.addr = insert(&theirs);
	remote.addr = theirs.buffer;
	remote.key = theirs.key;
	expect("WRITE", "MSG", 1, 0);
	RETRY(fi_writemsg(from, &rma, 0));
	expect("WRITE", "MSG", 2, 0);
	RETRY(fi_writemsg(from, &rma, FI_COMPLETION));
	await_completions(1);
}

/* A message from one context of a scalable endpoint to another. */
static void scalable(void)
{
	struct address address;
	size_t name_length = sizeof(address.name);
	struct fid_ep *ep, *from, *to;

	open_domain();
	check(!fi_scalable_ep(domain, info, &ep, NULL) && !fi_scalable_ep_bind(ep, &av->fid, 0));
	check(!fi_tx_context(ep, 0, NULL, &from, NULL) && !fi_rx_context(ep, 0, NULL, &to, NULL));
	check(!fi_ep_bind(from, &cq->fid, FI_TRANSMIT) && !fi_ep_bind(to, &cq->fid, FI_RECV));
	check(!fi_enable(from) && !fi_enable(to) && !fi_enable(ep));
	check(!fi_getname(&ep->fid, address.name, &name_length));
	expect("RECV", "PLAIN", 100, 0);
	RETRY(fi_recv(to, buffer, length, NULL, FI_ADDR_UNSPEC, context));
	expect("SEND", "PLAIN", 1, 0);
	RETRY(fi_send(from, buffer, length, NULL, insert(&address), context));
	await_completions(2);
}

/* Five reads succeed. Then the peer is killed, and a read is retried for six seconds. */
static void dead_peer(void)
{
	struct address ours, theirs;
	unsigned long refusals = 0;
	struct fid_ep *ep;
	fi_addr_t peer;
	double since;
	int link[2];
	pid_t child;

	check(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, link));
	child = fork();
	open_domain();
	ep = open_ep(&ours, 0);
	if (!child) {
		check(write(link[0], &ours, sizeof(ours)) > 0);
		/* Between two calls: a kill in the middle of an event would leave a gap. */
		while (recv(link[0], buffer, 1, MSG_DONTWAIT) < 0)
			progress();
		raise(SIGKILL);
	}
	check(read(link[1], &theirs, sizeof(theirs)) > 0);
	peer = insert(&theirs);
	desc = fi_mr_desc(mr);
	for (uintptr_t i = 1; i <= 5; i++) {
		RETRY(fi_read(ep, buffer, 64, desc, peer, theirs.buffer, theirs.key, (void *)i));
		await_completions(i);
	}
	check(write(link[1], "", 1) > 0 && waitpid(child, NULL, 0) == child);

	for (since = seconds(); refusals < 100 || seconds() < since + 6; usleep(10000)) {
		ssize_t result = fi_read(ep, buffer, 64, desc, peer, theirs.buffer, theirs.key, ep);

		if (result == -FI_EAGAIN) {
			refusals++;
		} else {
			refusals = 0;
			since = seconds();
			usleep(100000);
		}
		progress();
	}
	printf("refusals %lu\n", refusals);
	check(!fi_close(&ep->fid));
}

static void version(void)
{
	printf("%d.%d\n", FI_MAJOR(fi_version()), FI_MINOR(fi_version()));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "forms", forms }, { "selective", selective }, { "dead-peer", dead_peer },
		{ "scalable", scalable }, { "version", version }, {}
	};

	check(argc == 4);
	provider = argv[2];
	node = argv[3];
	return run_case(cases, argv[1]);
}
