// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The hook provider that FI_HOOK=rdmatrace selects. libfabric shows it each
 * fabric that is opened, and from there we follow domains to their queues and
 * endpoints. The program keeps the provider's own objects.
 */
#include <stdio.h>

#include "fabric/fabric.h"
#include "fabric/plugin.h"

struct domain_record {
	struct record record;
	uint8_t layer;
	char provider[64];
	char name[64];
};

static DEFINE_REGISTRY(domains, struct domain_record);

/* How many calls that open a domain or an endpoint this thread is in. */
static __thread unsigned int opening;

/* Providers open objects of their own through the same tables, even on the program's domain. */
static uint8_t layer_of_new_object(const struct domain_record *domain)
{
	/* Every domain that the program opens is known, so any other is a provider's. */
	return !domain || domain->layer || opening || in_operation() || in_read();
}

DEFINE_HOOK(int, fid_close, ALWAYS, (struct fid *fid), (fid))
{
	struct registry *registry = fid->fclass == FI_CLASS_DOMAIN ? &domains :
				    fid->fclass == FI_CLASS_AV ? &fabric_avs :
				    fid->fclass == FI_CLASS_CQ ? &fabric_cqs : &fabric_eps;
	const struct record *known = registry_find(registry, fid);
	struct ep_record last = {};
	uint32_t id;
	int result;

	if (!known)
		return real(fid);

	id = known->id;
	if (registry == &fabric_eps)
		last = *(const struct ep_record *)known;
	result = real(fid);
	if (result)
		return result;
	registry_remove(registry, fid, id);
	if (registry == &fabric_eps)
		endpoint_closed(&last);
	return 0;
}

void hook_close(struct fid *fid)
{
	hook_op(fid_close, fid->ops, close);
}

static struct ep_record describe_ep(const struct fid_domain *domain, uint8_t type,
				    const struct fi_tx_attr *tx, const struct fi_rx_attr *rx)
{
	const struct domain_record *known = registry_find(&domains, domain);
	struct ep_record ep = { .layer = layer_of_new_object(known), .type = type };

	if (known) {
		snprintf(ep.provider, sizeof(ep.provider), "%s", known->provider);
		snprintf(ep.domain, sizeof(ep.domain), "%s", known->name);
	}
	if (tx)
		ep.tx = (struct direction){ .op_flags = tx->op_flags, .size = tx->size };
	if (rx)
		ep.rx = (struct direction){ .op_flags = rx->op_flags, .size = rx->size };
	return ep;
}

static int ep_opened(int result, struct fid_domain *domain, const struct fi_info *info,
		     struct fid_ep **ep)
{
	opening--;
	if (!result) {
		struct ep_record initial;

		initial = describe_ep(domain, info->ep_attr ? info->ep_attr->type : FI_EP_UNSPEC,
				      info->tx_attr, info->rx_attr);
		watch_endpoint(*ep, &initial);
	}
	return result;
}

/* Serves fi_scalable_ep() too. */
DEFINE_HOOK(int, endpoint, ALWAYS,
	    (struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context),
	    (domain, info, ep, context))
{
	opening++;
	return ep_opened(real(domain, info, ep, context), domain, info, ep);
}

#ifdef FI_PEER
DEFINE_HOOK(int, endpoint2, ALWAYS,
	    (struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, uint64_t flags,
	     void *context),
	    (domain, info, ep, flags, context))
{
	opening++;
	return ep_opened(real(domain, info, ep, flags, context), domain, info, ep);
}
#endif

DEFINE_HOOK(int, srx_ctx, ALWAYS,
	    (struct fid_domain *domain, struct fi_rx_attr *attr, struct fid_ep **ep, void *context),
	    (domain, attr, ep, context))
{
	int result = real(domain, attr, ep, context);

	/* A peer provider's context belongs to its owner, and is no endpoint. */
	if (!result && attr && !(attr->op_flags & PEER_FLAG) && ep && *ep) {
		struct ep_record initial = describe_ep(domain, EP_SHARED_RX, NULL, attr);

		watch_endpoint(*ep, &initial);
	}
	return result;
}

DEFINE_HOOK(int, cq_open, ALWAYS,
	    (struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq, void *context),
	    (domain, attr, cq, context))
{
	int result = real(domain, attr, cq, context);

	if (!result)
		watch_cq(*cq, attr ? attr->format : FI_CQ_FORMAT_UNSPEC,
			 layer_of_new_object(registry_find(&domains, domain)));
	return result;
}

DEFINE_HOOK(int, av_open, ALWAYS,
	    (struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av, void *context),
	    (domain, attr, av, context))
{
	int result;

	opening++;
	result = real(domain, attr, av, context);
	opening--;
	if (!result && !layer_of_new_object(registry_find(&domains, domain)))
		watch_av(*av);
	return result;
}

static int domain_opened(int result, const struct fi_info *info, struct fid_domain **opened)
{
	struct domain_record initial = { .layer = --opening > 0 };
	struct fid_domain *domain;

	KEEP_ERRNO();

	if (result)
		return result;

	domain = *opened;
	if (info->fabric_attr && info->fabric_attr->prov_name)
		snprintf(initial.provider, sizeof(initial.provider), "%s",
			 info->fabric_attr->prov_name);
	if (info->domain_attr && info->domain_attr->name)
		snprintf(initial.name, sizeof(initial.name), "%s", info->domain_attr->name);
	registry_add(&domains, domain, &initial);

	hook_close(&domain->fid);
	hook_op(endpoint, domain->ops, endpoint);
	hook_op(endpoint, domain->ops, scalable_ep);
#ifdef FI_PEER
	hook_op(endpoint2, domain->ops, endpoint2);
#endif
	hook_op(srx_ctx, domain->ops, srx_ctx);
	hook_op(cq_open, domain->ops, cq_open);
	hook_op(av_open, domain->ops, av_open);
	return 0;
}

DEFINE_HOOK(int, open_domain, ALWAYS,
	    (struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
	     void *context),
	    (fabric, info, domain, context))
{
	opening++;
	return domain_opened(real(fabric, info, domain, context), info, domain);
}

#ifdef FI_PEER
DEFINE_HOOK(int, open_domain2, ALWAYS,
	    (struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
	     uint64_t flags, void *context),
	    (fabric, info, domain, flags, context))
{
	opening++;
	return domain_opened(real(fabric, info, domain, flags, context), info, domain);
}
#endif

DEFINE_HOOK(int, eq_open, ALWAYS,
	    (struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **eq, void *context),
	    (fabric, attr, eq, context))
{
	int result = real(fabric, attr, eq, context);

	if (!result)
		watch_eq(*eq);
	return result;
}

static int hook_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
	probes_start(PROBED_FABRIC, fabric_dump);
	*fabric = attr->fabric;
	hook_op(open_domain, attr->fabric->ops, domain);
#ifdef FI_PEER
	hook_op(open_domain2, attr->fabric->ops, domain2);
#endif
	hook_op(eq_open, attr->fabric->ops, eq_open);
	return 0;
}

exported struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
	/* Having no getinfo is what makes it a hook. */
	static struct fi_provider provider = {
		.version = FI_VERSION(1, 0),
		.fi_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
		.name = "ofi_hook_rdmatrace",
		.fabric = hook_fabric,
	};

#if FI_MAJOR_VERSION == 1 && FI_MINOR_VERSION < 13
	/* LTTng forks as it loads. Once their EFA provider is set up, these abort at any fork. */
	probes_start(PROBED_FABRIC, fabric_dump);
#endif
	return &provider;
}
