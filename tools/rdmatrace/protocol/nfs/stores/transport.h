/* SPDX-License-Identifier: GPL-2.0 */
/* The client's transports, and the indexes that find one in constant time. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_TRANSPORT_H
#define RDMATRACE_PROTOCOL_NFS_STORES_TRANSPORT_H

#include "protocol/common/life.h"
#include "protocol/nfs/stores/state.h"

#define TRANSPORT_CLIENTS	8
/* Stands for every CQ where events give no CQ ids: up to Linux 5.10, and in sunrpc. */
#define UNNUMBERED_CQ		(NO_CQ - 1)

/* A disconnect from a transport's peer, which may be its own or a sibling's. */
struct maybe_closed {
	bool set;
	enum close_intent intent;
	int status;
};

/* BIND_CONN_TO_SESSION calls that no new connection explains. */
struct rebinding {
	unsigned int count;
	u32 connects;			/* of the host, when the first was sent */
	s64 first_ns, last_ns;
};

/* One rpc_xprt. Few events name it, so it is mostly known by what it uses. */
struct transport {
	struct entry by_send_cq, by_receive_cq, by_series, by_peer;
	struct transport *prev, *next;
	struct connection *connection;
	unsigned int host;

	u32 send_cq, receive_cq;	/* new with each connect; unique only per device */
	u32 server_cq;			/* where its calls arrive */
	unsigned int server_cq_votes;
	u32 session_id;			/* from our own events, or 0 */
	u64 name;			/* see event_transport_name(); or 0 */
	u32 last_xid;
	u32 losses;			/* the host's, when that was seen */
	bool has_xid;
	u32 clients[TRANSPORT_CLIENTS];	/* the latest RPC clients that used it */
	unsigned int client_count;

	struct rpc *sent;		/* the RPCs in flight, in order of sending */
	unsigned int in_flight;		/* of those, the ones sent since events were last lost */
	u32 load_epoch;			/* goes up when that count starts over */
	s64 connected_ns;		/* when it last connected, or 0 */
	s64 first_send_ns;		/* since it last connected */
	s64 full_ns;			/* when it last had no credit left */
	s64 inline_receive;

	bool connected, connecting, destroyed;
	bool closing;			/* this end has begun to disconnect */
	bool flushed;
	bool reply_overdue;		/* an RPC has timed out on it */
	bool connect_overdue;		/* the task that waits for this connect has */
	bool server_failed_first;
	bool post_refused;		/* to its send queue, at @post_refused_ns */
	s64 post_refused_ns;
	s64 reject_reason;
	u32 connect_losses;		/* the host's, when this connect began */
	u64 starter;			/* the task that asked for this connect */
	struct maybe_closed maybe_closed;
	struct rebinding rebinding;
};

/* Other things that lead to a transport. The latest to use one has it. */
enum transport_alias {
	ALIAS_NAME,
	ALIAS_RPC_CLIENT,
	ALIAS_BUFFER,			/* the address of a call's or reply's buffer */
};

/* The address of its rpcrdma_xprt up to Linux 5.10, or its number in VAST's driver; else 0. */
static inline u64 event_transport_name(const struct event *event)
{
	return event_has(event, F_XPRT) ? event_number(event, F_XPRT) + 1ULL : 0;
}

static inline u32 client_cq(const struct event *event)
{
	return event_has(event, F_CQ) ? event_number(event, F_CQ) : UNNUMBERED_CQ;
}

/* @transport may be NULL. */
static inline struct signal_origin client_origin(struct nfs *nfs, const struct transport *transport,
						 s64 time_ns)
{
	return (struct signal_origin){
		.session = nfs->session,
		.connection = transport ? transport->connection : NULL,
		.side = SIDE_CLIENT,
		.time_ns = time_ns,
	};
}

/* It starts out as connected. @peer may be NULL. */
struct transport *transport_new(struct nfs *nfs, unsigned int host, const struct address *peer);
void transport_destroy(struct nfs *nfs, struct transport *transport);
void transports_forget_load(struct nfs *nfs, unsigned int host);
void transports_free(struct nfs *nfs);

/* These keep the indexes true. */
void transport_set_send_cq(struct nfs *nfs, struct transport *transport, u32 cq);
void transport_set_receive_cq(struct nfs *nfs, struct transport *transport, u32 cq);
void transport_set_peer(struct nfs *nfs, struct transport *transport, const struct address *peer);
void transport_set_endpoints(struct nfs *nfs, struct transport *transport,
			     const struct endpoints *endpoints);
void transport_set_xid(struct nfs *nfs, struct transport *transport, u32 xid);
void transport_set_client(struct nfs *nfs, struct transport *transport, u32 client);
/* These two ignore 0. */
void transport_set_name(struct nfs *nfs, struct transport *transport, u64 name);
void transport_set_alias(struct nfs *nfs, struct transport *transport, enum transport_alias kind,
			 u64 value);

bool transport_serves(const struct transport *transport, u32 client);
/* These two give NULL for one that was destroyed. */
struct transport *transport_of_alias(struct nfs *nfs, unsigned int host, enum transport_alias kind,
				     u64 value);
struct transport *transport_named(struct nfs *nfs, const struct event *event);
/* The one whose series of xids has @xid; among several, one that serves @client. */
struct transport *transport_of_series(struct nfs *nfs, unsigned int host, u32 xid, u32 client);

/* Each that @host has, or may have, to @peer. The body must not change a peer. */
#define transport_for_each_to(transport, nfs, host, peer)			\
	for ((transport) = transport_next_to(nfs, host, peer, NULL); (transport);	\
	     (transport) = transport_next_to(nfs, host, peer, transport))
struct transport *transport_next_to(struct nfs *nfs, unsigned int host, const struct address *peer,
				    const struct transport *after);
/* Whether nothing says that it is another than the one called @name. */
static inline bool transport_may_be(const struct transport *transport, u64 name)
{
	return !name || !transport->name || transport->name == name;
}

/* Each whose series may have @xid. The body must not change a series. */
#define SERIES_KEYS	6
#define transport_for_each_near(transport, nfs, host, xid)				\
	for (unsigned int key_ = 0; key_ < SERIES_KEYS; key_++)				\
		table_for_each_equal(transport, &(nfs)->client.transports_by_series,	\
				     by_series, host, series_key(xid, key_))
u64 series_key(u32 xid, unsigned int index);

static inline bool transport_has_series(const struct transport *transport, u32 xid)
{
	return transport->has_xid && known(xid_distance(xid, transport->last_xid));
}

#endif
