// SPDX-License-Identifier: GPL-2.0
/*
 * cost CALL COUNT: repeat one data-path call on a stand-in provider, for
 * callgrind to count. Built with BARE, each call is joined by a plain LTTng
 * tracepoint with the fields that the probes would record.
 */
#include "mock_fabric.h"
#include "mock_verbs.h"

#ifdef BARE
#include <lttng/tracepoint.h>

#include "lttng/fields.h"

/* The tracepoints themselves are linked in from the LTTng back end's objects. */
VERBS_EVENTS(TRACEPOINT_OF)
FABRIC_EVENTS(TRACEPOINT_OF)

#define bare(provider, name, ...) \
	lttng_ust_tracepoint(rdmatrace_##provider, name, &(struct provider##_##name){ __VA_ARGS__ })
#else
#define bare(...) ((void)0)
#endif

static struct ibv_qp *qp;
static struct ibv_qp_ex *extended;
static struct ibv_cq *cq;
static struct ibv_sge sge = { .length = 64 };

static void post_send(void)
{
	static struct ibv_send_wr wr = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND };
	static struct ibv_send_wr *bad;

	bare(verbs, post_send, .device = "mock0", .wr_id = wr.wr_id, .length = sge.length);
	ibv_post_send(qp, &wr, &bad);
}

static void post_recv(void)
{
	static struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	bare(verbs, post_recv, .device = "mock0", .wr_id = wr.wr_id, .length = sge.length);
	ibv_post_recv(qp, &wr, &bad);
}

static void wr_calls(void)
{
	ibv_wr_start(extended);
	ibv_wr_send(extended);
	ibv_wr_set_sge(extended, 0, 0, 64);
	bare(verbs, post_send, .device = "mock0", .wr_id = extended->wr_id, .length = 64);
	ibv_wr_complete(extended);
}

static void poll_cq(void)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(cq, 1, &wc))
		bare(verbs, poll_cq, .device = "mock0", .wr_id = wc.wr_id, .qp_num = wc.qp_num);
}

static void fabric_send(void)
{
	bare(fabric, op, .length = 1, .peer = 1);
	fi_send(&mock_ep, "", 1, NULL, 1, NULL);
}

static void fabric_read(void)
{
	struct fi_cq_entry entry;

	if (fi_cq_read(&mock_cq, &entry, 1) > 0)
		bare(fabric, completion, .context = (uintptr_t)entry.op_context);
}

static __attribute__((noipa)) void measured(void (*call)(void), long count)
{
	while (count--)
		call();
}

int main(int argc, char **argv)
{
	static const struct test_case calls[] = {
		{ "ibv_post_send", post_send }, { "ibv_post_recv", post_recv },
		{ "ibv_wr", wr_calls }, { "ibv_poll_cq", poll_cq },
		{ "ibv_poll_cq-empty", poll_cq }, { "fi_send", fabric_send },
		{ "fi_cq_read", fabric_read }, { "fi_cq_read-empty", fabric_read }, {}
	};
	struct ibv_context *context = ibv_open_device(NULL);
	const struct test_case *call = calls;
	struct ibv_qp_init_attr_ex attr;

	check(argc == 3);
	while (call->name && strcmp(call->name, argv[1]))
		call++;
	check(call->name);
	cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	attr = mock_qp_attr(ibv_alloc_pd(context), cq);
	qp = ibv_create_qp_ex(context, &attr);
	extended = ibv_qp_to_qp_ex(qp);
	open_mock_fabric();
	if (!strstr(call->name, "empty")) {
		mock_completions = -1UL;
		mockdv_complete(cq, -1UL);
	}
	/* Once uncounted, for what is set up on first use. */
	call->run();
	measured(call->run, atol(argv[2]));
	return 0;
}
