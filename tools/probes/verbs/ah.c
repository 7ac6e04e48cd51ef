// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address handles are opaque, so note each one's route for the sends that use it. */
#include "verbs/verbs.h"

struct ah_record {
	struct record record;
	struct route route;
};

static DEFINE_REGISTRY(ahs, struct ah_record);

struct route route_of_attr(const struct ibv_ah_attr *attr)
{
	return (struct route){ attr->sl, attr->is_global ? attr->grh.traffic_class : 0 };
}

struct route route_of_ah(const struct ibv_ah *ah)
{
	const struct ah_record *known = registry_search(&ahs, ah);

	return known ? known->route : UNKNOWN_ROUTE;
}

exported struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	__auto_type real = real_verb(ibv_create_ah, "IBVERBS_1.1");
	struct ibv_ah *ah = real ? real(pd, attr) : NULL;

	if (ah)
		registry_add(&ahs, ah, &(struct ah_record){ .route = route_of_attr(attr) });
	return ah;
}

exported int ibv_destroy_ah(struct ibv_ah *ah)
{
	__auto_type real = real_verb(ibv_destroy_ah, "IBVERBS_1.1");
	const struct ah_record *known = registry_find(&ahs, ah);
	uint32_t id = known ? known->record.id : 0;
	int result = real ? real(ah) : errno;

	if (real && !result)
		registry_remove(&ahs, ah, id);
	return result;
}
