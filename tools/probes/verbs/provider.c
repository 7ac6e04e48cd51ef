// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Providers' own calls: those that make a CQ, and those that hand the program a raw queue. */
#include "verbs/verbs.h"

/* MLX5DV_OBJ_QP, _CQ and _SRQ. */
#define MLX5_QUEUES 7

static struct ibv_cq_ex *make_efa_cq(const struct cq_maker *maker, struct ibv_cq_init_attr_ex *attr)
{
	return ((__typeof__(&efadv_create_cq))maker->real)(maker->context, attr, maker->own,
							   maker->size);
}

exported struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context,
					   struct ibv_cq_init_attr_ex *attr, void *own, uint32_t size)
{
	any_function real = (any_function)real_verb(efadv_create_cq, "EFA_1.2");

	if (!real)
		return NULL;
	watch_context(context, false);
	return create_extended_cq(&(struct cq_maker){ make_efa_cq, real, context, own, size }, attr);
}

static struct ibv_cq_ex *make_mlx5_cq(const struct cq_maker *maker, struct ibv_cq_init_attr_ex *attr)
{
	return ((__typeof__(&mlx5dv_create_cq))maker->real)(maker->context, attr, maker->own);
}

exported struct ibv_cq_ex *mlx5dv_create_cq(struct ibv_context *context,
					    struct ibv_cq_init_attr_ex *attr, void *own)
{
	any_function real = (any_function)real_verb(mlx5dv_create_cq, "MLX5_1.1");

	if (!real)
		return NULL;
	watch_context(context, false);
	return create_extended_cq(&(struct cq_maker){ make_mlx5_cq, real, context, own }, attr);
}

/* With this, UCX's rc_mlx5 and dc_mlx5 write requests and read completions by themselves. */
exported int mlx5dv_init_obj(void *objects, uint64_t kinds)
{
	__auto_type real = real_verb(mlx5dv_init_obj, "MLX5_1.2");
	int result = real ? real(objects, kinds) : EOPNOTSUPP;

	if (!result && kinds & MLX5_QUEUES)
		trace(probe, direct_access, .call = "mlx5dv_init_obj");
	return result;
}
