// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for libibverbs.so.1 with a provider that moves no data. It has the
 * habits of mlx5 that soft-RoCE lacks, and costs next to nothing in a benchmark.
 */
#include <errno.h>
#include <stdlib.h>

#include "mock_verbs.h"

struct mock_cq {
	struct ibv_cq cq;
	unsigned long completions;
};

struct mock_qp {
	struct ibv_qp_ex ex;
	void *room_for_newer_calls;
	struct ibv_qp_cap cap;
};

static struct ibv_device mock_device = { .name = "mock0" };
static uint32_t last_handle;

static uint32_t next_handle(void)
{
	return __atomic_add_fetch(&last_handle, 1, __ATOMIC_RELAXED);
}

/* Unlike the kernel's, these are positive. */
#define verbs_error(number) (number)

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	if (wr->wr_id != MOCK_REFUSED_ID)
		return 0;
	errno = EIO;
	return -1;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	for (; wr; wr = wr->next) {
		if (wr->wr_id == MOCK_REFUSED_ID) {
			*bad = wr;
			return verbs_error(ENOMEM);
		}
	}
	return 0;
}

static int poll_cq(struct ibv_cq *cq, int wanted, struct ibv_wc *wc)
{
	struct mock_cq *mock = (struct mock_cq *)cq;

	if (!mock->completions)
		return 0;
	*wc = (struct ibv_wc){ .wr_id = mock->completions--, .qp_num = 1 };
	return 1;
}

void mockdv_complete(struct ibv_cq *cq, unsigned long count)
{
	((struct mock_cq *)cq)->completions = count;
}

static void wr_nothing(struct ibv_qp_ex *qp)
{
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t addr, uint32_t length)
{
}

/* Stands for any builder: C's calling conventions let it ignore its arguments. */
#define IGNORED(member) .member = (__typeof__(qp->ex.member))(void (*)(void))wr_nothing

static int wr_complete(struct ibv_qp_ex *qp)
{
	return 0;
}

static int wr_complete_error(struct ibv_qp_ex *qp)
{
	return verbs_error(EINVAL);
}

static struct ibv_qp *create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	struct mock_qp *qp = malloc(sizeof(*qp));

	qp->cap = attr->cap;
	qp->ex = (struct ibv_qp_ex){
		.qp_base = {
			.context = context, .send_cq = attr->send_cq, .recv_cq = attr->recv_cq,
			.qp_num = next_handle(), .qp_type = attr->qp_type,
		},
		.wr_start = wr_nothing, .wr_send = wr_nothing, .wr_abort = wr_nothing,
		.wr_set_sge = wr_set_sge, .wr_complete = wr_complete,
		IGNORED(wr_send_imm), IGNORED(wr_send_inv), IGNORED(wr_send_tso),
		IGNORED(wr_rdma_write_imm), IGNORED(wr_atomic_cmp_swp),
		IGNORED(wr_local_inv), IGNORED(wr_bind_mw), IGNORED(wr_set_ud_addr),
		IGNORED(wr_set_inline_data), IGNORED(wr_set_inline_data_list),
	};
	mock_newer_calls(&qp->ex)->wr_atomic_write = (__typeof__(mock_newer_calls(NULL)->wr_atomic_write))
		(void (*)(void))wr_nothing;
	return &qp->ex.qp_base;
}

struct ibv_qp *mockdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	return create_qp(context, attr);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex full = mock_qp_attr(pd, attr->send_cq);

	return create_qp(pd->context, &full);
}

/* As mlx5 does, choose wr_complete anew on the way to RESET and to RTS. */
int mockdv_modify_qp(struct ibv_qp *qp, enum ibv_qp_state state)
{
	if (state == IBV_QPS_RESET || state == IBV_QPS_RTS)
		((struct ibv_qp_ex *)qp)->wr_complete = state ? wr_complete : wr_complete_error;
	qp->state = state;
	return 0;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	return mockdv_modify_qp(qp, attr->qp_state);
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct ibv_qp_init_attr *init_attr)
{
	init_attr->cap = ((struct mock_qp *)qp)->cap;
	return 0;
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	return (struct ibv_qp_ex *)qp;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	free(qp);
	return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	struct mock_cq *cq = calloc(1, sizeof(*cq));

	cq->cq = (struct ibv_cq){ .context = context, .cqe = cqe, .handle = next_handle() };
	return &cq->cq;
}

/* A provider that refuses every optional field. */
static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq;

	if (attr->wc_flags) {
		errno = EOPNOTSUPP;
		return NULL;
	}
	cq = calloc(1, sizeof(*cq));
	cq->context = context;
	return cq;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr)
{
	cq->wr_id = 1;
	return 0;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
	return IBV_WC_SEND;
}

static uint32_t read_qp_num(struct ibv_cq_ex *cq)
{
	return *(const uint32_t *)cq->cq_context;
}

struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				  void *own, uint32_t size)
{
	struct ibv_cq_ex *cq = calloc(1, sizeof(*cq));

	*cq = (struct ibv_cq_ex){
		.context = context, .cq_context = own, .handle = next_handle(),
		.start_poll = start_poll, .read_opcode = read_opcode,
		.read_qp_num = attr->wc_flags & IBV_WC_EX_WITH_QP_NUM ? read_qp_num : NULL,
	};
	return cq;
}

int mlx5dv_init_obj(void *objects, uint64_t kinds)
{
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));

	pd->context = context;
	return pd;
}

struct ibv_context *mockdv_open_device(struct ibv_device *device)
{
	struct verbs_context *opened = malloc(sizeof(*opened));

	*opened = (struct verbs_context){
		.sz = sizeof(*opened), .create_qp_ex = create_qp, .create_cq_ex = create_cq_ex,
		.context = {
			.device = &mock_device, .abi_compat = __VERBS_ABI_IS_EXTENDED,
			.ops = { .post_send = post_send, .post_recv = post_recv,
				 .poll_cq = poll_cq },
		},
	};
	return &opened->context;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	return mockdv_open_device(device);
}
