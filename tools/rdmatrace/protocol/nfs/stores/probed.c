// SPDX-License-Identifier: GPL-2.0
/*
 * A probe names a transport in full, but a request shows only its Send CQ and its xid.
 * CQ ids repeat between adapters, so what a probe has shown is kept until a transport
 * has both that CQ and that series of xids.
 */
#include <byteswap.h>

#include "protocol/nfs/stores/probed.h"

static bool in_series(const struct transport *transport, const struct probed_transport *probed)
{
	return transport_has_series(transport, probed->next_xid) ||
	       transport_has_series(transport, bswap_32(probed->next_xid));
}

static bool is_the_same(const struct transport *transport, const struct probed_transport *probed)
{
	const struct connection *connection = transport->connection;

	if (transport->has_xid)
		return in_series(transport, probed);
	if (known(connection->qp_number) && connection->client_device)
		return connection->qp_number == probed->endpoints.qp_number &&
		       connection->client_device == probed->endpoints.device;
	return connection->server.host &&
	       (transport->send_cq == probed->send_cq || transport->receive_cq == probed->receive_cq);
}

struct transport *probed_find(struct nfs *nfs, const struct probed_transport *probed)
{
	struct transport *transport;

	transport_for_each_to(transport, nfs, probed->host, &probed->endpoints.remote)
		if (transport->connected && is_the_same(transport, probed))
			break;
	return transport;
}

struct probed_transport *probed_kept(struct nfs *nfs, unsigned int host, u32 send_cq,
				     const char *device)
{
	struct probed_transport *kept;

	table_for_each_equal(kept, &nfs->client.probed, entry, host, send_cq)
		if (kept->endpoints.device == device)
			break;
	return kept;
}

static void describe(struct nfs *nfs, struct transport *transport,
		     const struct probed_transport *probed)
{
	transport_set_endpoints(nfs, transport, &probed->endpoints);
	transport_set_receive_cq(nfs, transport, probed->receive_cq);
	if (transport->send_cq != probed->send_cq)
		transport_set_send_cq(nfs, transport, probed->send_cq);
}

struct transport *probed_apply(struct nfs *nfs, const struct probed_transport *probed, bool create)
{
	struct transport *transport = probed_find(nfs, probed);
	struct probed_transport copy = *probed, *kept;

	table_delete(&nfs->client.probed,
		     probed_kept(nfs, copy.host, copy.send_cq, copy.endpoints.device));
	if (!transport && create)
		transport = transport_new(nfs, copy.host, NULL);
	if (transport) {
		describe(nfs, transport, &copy);
		return transport;
	}
	kept = table_new_evicting(&nfs->client.probed, sizeof(*kept), CONNECTIONS_MAX, copy.host,
				  copy.send_cq);
	copy.entry = kept->entry;
	*kept = copy;
	return NULL;
}

void probed_recall(struct nfs *nfs, struct transport *transport)
{
	struct probed_transport *kept;

	table_for_each_equal(kept, &nfs->client.probed, entry, transport->host, transport->send_cq) {
		if (!in_series(transport, kept))
			continue;
		describe(nfs, transport, kept);
		table_delete(&nfs->client.probed, kept);
		return;
	}
}
