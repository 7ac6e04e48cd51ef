// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory registration. */
#include "verbs/verbs.h"

/* The header hides these two behind macros that choose between the symbols. */
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

/* The first members of struct ibv_mr_init_attr, which older headers lack. */
struct mr_init_attr_head {
	size_t length;
	int access;
};

/* Older headers lack these. */
struct ibv_mr_init_attr;
/* NOLINTNEXTLINE(readability-redundant-declaration) */
struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access);
struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *attr);

/* The entry points call each other; only the outermost is traced. */
static __thread unsigned int depth;

struct registration {
	struct verbs_mr_reg event;
	uint64_t start_ns;
};

/*
 * A program that finds its verbs with dlsym() gets here only through
 * libibverbs' call to its own ibv_reg_mr_iova2(). That is our one chance to
 * hook its context, but its ibv_dereg_mr() will not come by.
 */
static struct registration begin(struct ibv_pd *pd, uint64_t addr, size_t length,
				 unsigned int access)
{
	struct registration call = {
		.event = {
			.device = device_of(pd->context),
			.addr = addr,
			.length = length,
			.access = access,
		},
	};

	if (depth++)
		return call;
	call.event.dereg_visible = watch_context(pd->context, false);
	if (event_on(verbs, mr_reg))
		call.start_ns = now_ns();
	return call;
}

static struct ibv_mr *end(struct registration *call, struct ibv_mr *mr)
{
	depth--;
	if (!call->start_ns)
		return mr;

	call->event.duration_ns = now_ns() - call->start_ns;
	if (mr) {
		call->event.mr = (uintptr_t)mr;
		call->event.addr = (uintptr_t)mr->addr;
		call->event.lkey = mr->lkey;
		call->event.rkey = mr->rkey;
	} else {
		call->event.error = errno;
	}
	emit_verbs_mr_reg(&call->event);
	return mr;
}

exported struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	__auto_type real = real_verb(ibv_reg_mr, "IBVERBS_1.1");
	struct registration call = begin(pd, (uintptr_t)addr, length, access);

	return end(&call, real ? real(pd, addr, length, access) : NULL);
}

exported struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length,
					uint64_t iova, int access)
{
	__auto_type real = real_verb(ibv_reg_mr_iova, "IBVERBS_1.7");
	struct registration call = begin(pd, (uintptr_t)addr, length, access);

	return end(&call, real ? real(pd, addr, length, iova, access) : NULL);
}

exported struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
					 uint64_t iova, unsigned int access)
{
	__auto_type real = real_verb(ibv_reg_mr_iova2, "IBVERBS_1.8");
	struct registration call = begin(pd, (uintptr_t)addr, length, access);

	return end(&call, real ? real(pd, addr, length, iova, access) : NULL);
}

exported struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					  uint64_t iova, int fd, int access)
{
	__auto_type real = real_verb(ibv_reg_dmabuf_mr, "IBVERBS_1.12");
	struct registration call = begin(pd, offset, length, access);

	return end(&call, real ? real(pd, offset, length, iova, fd, access) : NULL);
}

exported struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *attr)
{
	__auto_type real = real_verb(ibv_reg_mr_ex, "IBVERBS_1.15");
	const struct mr_init_attr_head *head = (const void *)attr;
	struct registration call = begin(pd, 0, head->length, head->access);

	return end(&call, real ? real(pd, attr) : NULL);
}

exported int ibv_dereg_mr(struct ibv_mr *mr)
{
	__auto_type real = real_verb(ibv_dereg_mr, "IBVERBS_1.1");
	struct verbs_mr_dereg event;
	uint64_t start_ns;
	int result;

	if (!real)
		return errno;
	if (!event_on(verbs, mr_dereg))
		return real(mr);

	event = (struct verbs_mr_dereg){
		.device = device_of(mr->context),
		.mr = (uintptr_t)mr,
		.length = mr->length,
		.lkey = mr->lkey,
		.rkey = mr->rkey,
	};
	start_ns = now_ns();
	result = real(mr);
	event.duration_ns = now_ns() - start_ns;
	event.error = error_of(result);
	emit_verbs_mr_dereg(&event);
	return result;
}
