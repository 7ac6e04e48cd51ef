// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The addresses by which ranks know each other. They are opaque, and are emitted as
 * hexadecimal: a reader only needs to find a peer's among the endpoints' own.
 */
#include <rdma/fi_cm.h>

#include "fabric/fabric.h"

#define ADDRESS_MAX 120

struct av_record {
	struct record record;
	uint64_t inserted;
};

struct address {
	size_t size;
	uint8_t bytes[ADDRESS_MAX];
	char text[2 * ADDRESS_MAX + 1];
};

DEFINE_REGISTRY(fabric_avs, struct av_record);

/* A provider reports the size that it needs, which may be more than it was given. */
static const char *spell(char *text, const uint8_t *bytes, size_t size)
{
	size = size < ADDRESS_MAX ? size : ADDRESS_MAX;
	for (size_t i = 0; i < size; i++) {
		text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
		text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
	}
	text[2 * size] = '\0';
	return text;
}

/* The call does not say how long its addresses are, so each is read back. */
static void trace_peer(struct fid_av *av, uint32_t id, fi_addr_t peer)
{
	struct address address = { ADDRESS_MAX };

	KEEP_ERRNO();

	if (peer != FI_ADDR_NOTAVAIL && !fi_av_lookup(av, peer, address.bytes, &address.size))
		trace(fabric, av_insert, .av = id, .peer = peer,
		      .address = spell(address.text, address.bytes, address.size));
}

DEFINE_HOOK(int, av_insert, ALWAYS,
	    (struct fid_av *av, const void *addresses, size_t count, fi_addr_t *peers,
	     uint64_t flags, void *context),
	    (av, addresses, count, peers, flags, context))
{
	int result = real(av, addresses, count, peers, flags, context);
	struct av_record *known = result > 0 ? registry_find(&fabric_avs, av) : NULL;
	uint64_t first;

	if (!known)
		return result;
	/* A table's peers are numbered in order of insertion, so a program need not ask. */
	first = __atomic_fetch_add(&known->inserted, result, __ATOMIC_RELAXED);
	if (!event_on(fabric, av_insert) || (!peers && (size_t)result != count))
		return result;
	for (size_t i = 0; i < count; i++)
		trace_peer(av, known->record.id, peers ? peers[i] : first + i);
	return result;
}

void watch_av(struct fid_av *av)
{
	if (!av->ops || av->ops->size <= offsetof(struct fi_ops_av, lookup) || !av->ops->lookup)
		return;
	registry_add(&fabric_avs, av, &(struct av_record){});
	hook_close(&av->fid);
	hook_op(av_insert, av->ops, insert);
}

/* A program has to ask for its own address, to pass it to its peers. */
DEFINE_HOOK(int, cm_getname, event_on(fabric, ep_address),
	    (struct fid *fid, void *bytes, size_t *size), (fid, bytes, size))
{
	size_t room = size ? *size : 0;
	int result = real(fid, bytes, size);
	const struct ep_record *known = result || !room ? NULL : registry_find(&fabric_eps, fid);
	char text[2 * ADDRESS_MAX + 1];

	if (known && !known->layer && known->type != FI_EP_MSG && *size <= room)
		trace(fabric, ep_address, .ep = known->record.id, .address = spell(text, bytes, *size),
		      .peer_address = "");
	return result;
}

void hook_addresses(struct fid_ep *ep)
{
	hook_op(cm_getname, ep->cm, getname);
}

void trace_connected_addresses(struct fid_ep *ep, const struct ep_record *known)
{
	struct address own = { ADDRESS_MAX }, peer = { ADDRESS_MAX };

	KEEP_ERRNO();

	if (!known->layer && event_on(fabric, ep_address) && ep->cm && ep->cm->getname &&
	    ep->cm->getpeer && !fi_getname(&ep->fid, own.bytes, &own.size) &&
	    !fi_getpeer(ep, peer.bytes, &peer.size))
		trace(fabric, ep_address, .ep = known->record.id,
		      .address = spell(own.text, own.bytes, own.size),
		      .peer_address = spell(peer.text, peer.bytes, peer.size));
}
