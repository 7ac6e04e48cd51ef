/* SPDX-License-Identifier: GPL-2.0 */
/* What the stand-in for libibverbs adds, after the pattern of mlx5's direct verbs. */
#ifndef TESTING_PROBES_MOCK_VERBS_H
#define TESTING_PROBES_MOCK_VERBS_H

#include <infiniband/verbs.h>

/* A post with this wr_id is refused by returning -1, with errno set and *bad_wr unset. */
#define MOCK_REFUSED_ID 0xbad

/* Debian 11's header lacks this builder, which comes right after wr_abort. */
#define MOCK_WITH_ATOMIC_WRITE (1 << 12)

struct mock_newer_calls {
	void (*wr_abort)(struct ibv_qp_ex *qp);
	void (*wr_atomic_write)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr, const void *value);
};

static inline struct mock_newer_calls *mock_newer_calls(struct ibv_qp_ex *qp)
{
	return (void *)((char *)qp + offsetof(struct ibv_qp_ex, wr_abort));
}

/* Like the ordinary verbs, but they do not pass through a symbol that can be interposed. */
struct ibv_context *mockdv_open_device(struct ibv_device *device);
struct ibv_qp *mockdv_create_qp(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr);
int mockdv_modify_qp(struct ibv_qp *qp, enum ibv_qp_state state);

/* Providers' own calls, by their real names. Each poll of this CQ finds a send of @own's QP. */
struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr,
				  void *own, uint32_t size);
int mlx5dv_init_obj(void *objects, uint64_t kinds);

/* The CQ's next @count polls each find a completion. */
void mockdv_complete(struct ibv_cq *cq, unsigned long count);

/* For the program, and for a plug-in that it loads. */
static inline struct ibv_qp_init_attr_ex mock_qp_attr(struct ibv_pd *pd, struct ibv_cq *cq)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = cq, .recv_cq = cq, .cap = { 64, 32, 1, 1 }, .qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS, .pd = pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND | MOCK_WITH_ATOMIC_WRITE,
	};
}

#endif
