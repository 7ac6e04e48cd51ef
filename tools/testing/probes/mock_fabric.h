/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A libfabric provider that moves no data, shown to the hook as libfabric would
 * show it. Its RMA table is read-only, as some providers' are.
 */
#ifndef TESTING_PROBES_MOCK_FABRIC_H
#define TESTING_PROBES_MOCK_FABRIC_H

#include <dlfcn.h>

#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>

#include "common.h"
#include "../../probes/fabric/plugin.h"

/* Sends to this peer meet FI_EAGAIN. */
static fi_addr_t mock_busy_peer = 99;
static unsigned long mock_completions;

static ssize_t mock_send(struct fid_ep *ep, const void *buf, size_t len, void *desc,
			 fi_addr_t peer, void *context)
{
	return peer == mock_busy_peer ? -FI_EAGAIN : 0;
}

static ssize_t mock_inject_write(struct fid_ep *ep, const void *buf, size_t len, fi_addr_t peer,
				 uint64_t addr, uint64_t key)
{
	return 0;
}

static ssize_t mock_read(struct fid_cq *cq, void *buf, size_t count)
{
	if (!mock_completions)
		return -FI_EAGAIN;
	((struct fi_cq_entry *)buf)->op_context = (void *)mock_completions--;
	return 1;
}

static int mock_close(struct fid *fid)
{
	return 0;
}

static struct fi_ops mock_fid_ops = { sizeof(mock_fid_ops), .close = mock_close };
static struct fi_ops_msg mock_msg_ops = { sizeof(mock_msg_ops), .send = mock_send };
static const struct fi_ops_rma mock_rma_ops = { sizeof(mock_rma_ops), .inject = mock_inject_write };
static struct fi_ops_cq mock_cq_ops = { sizeof(mock_cq_ops), .read = mock_read };

static struct fid_ep mock_ep = {
	{ FI_CLASS_EP, NULL, &mock_fid_ops },
	.msg = &mock_msg_ops, .rma = (struct fi_ops_rma *)&mock_rma_ops,
};

static struct fid_cq mock_cq = { { FI_CLASS_CQ, NULL, &mock_fid_ops }, &mock_cq_ops };

static int mock_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
			 void *context)
{
	*ep = &mock_ep;
	return 0;
}

static int mock_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq,
			void *context)
{
	*cq = &mock_cq;
	return 0;
}

static int mock_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **opened,
		       void *context)
{
	static struct fi_ops_domain ops = {
		sizeof(ops), .endpoint = mock_endpoint, .cq_open = mock_cq_open
	};
	static struct fid_domain domain = { { FI_CLASS_DOMAIN, NULL, &mock_fid_ops }, &ops };

	*opened = &domain;
	return 0;
}

struct fi_provider *fi_prov_ini(void);

/* Opens mock_ep and mock_cq, through the hook if the probes are preloaded. */
static void open_mock_fabric(void)
{
	static struct fi_ops_fabric ops = { sizeof(ops), .domain = mock_domain };
	static struct fid_fabric plain = { .ops = &ops };
	__typeof__(&fi_prov_ini) hook = dlsym(RTLD_DEFAULT, "fi_prov_ini");
	struct fi_info info = { .ep_attr = &(struct fi_ep_attr){ .type = FI_EP_RDM } };
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_CONTEXT };
	struct fid_fabric *fabric = &plain;
	struct fid_domain *domain;
	struct fid_ep *ep;
	struct fid_cq *cq;

	if (hook)
		check(!hook()->fabric(&(struct fi_fabric_attr){ .fabric = &plain }, &fabric, NULL));
	check(!fi_domain(fabric, &info, &domain, NULL) && !fi_endpoint(domain, &info, &ep, NULL) &&
	      !fi_cq_open(domain, &cq_attr, &cq, NULL));
}

#endif
