/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a provider needs of libfabric, and older releases do not install or do not have. */
#ifndef PROBES_FABRIC_PLUGIN_H
#define PROBES_FABRIC_PLUGIN_H

#include <rdma/fabric.h>

#if FI_MAJOR_VERSION > 1 || FI_MINOR_VERSION >= 17
#include <rdma/providers/fi_prov.h>
#else
/* What fi_prov_ini() returns. Its layout is fixed, since providers are built apart. */
struct fi_provider {
	uint32_t version, fi_version;
	struct fi_context context;
	const char *name;
	void *getinfo;
	int (*fabric)(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context);
	void *cleanup;
};
#endif

/* Peer providers came together with fi_domain2() and fi_endpoint2(). */
#ifdef FI_PEER
#define PEER_FLAG	FI_PEER
#else
#define PEER_FLAG	0
#endif

#endif
