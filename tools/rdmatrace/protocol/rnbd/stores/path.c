// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions and paths. Our events give them ids that both hosts share. Stock
 * events name a session on the server only, and a path by its two addresses.
 */
#include "protocol/rnbd/stores/path.h"

#define DEVICES_MAX	65536

static struct rnbd_session *sess_get(struct rnbd *rnbd, u64 high, u64 low)
{
	struct rnbd_session *sess = table_get(&rnbd->sessions, high, low);

	if (sess)
		return sess;
	sess = session_table_new(rnbd->session, &rnbd->sessions, sizeof(*sess), CONNECTIONS_MAX,
				 "RNBD sessions", high, low);
	if (sess) {
		sess->queue_depth = UNKNOWN;
		sess->last_wait_ns = UNKNOWN;
	}
	return sess;
}

struct rnbd_session *rnbd_sess_by_id(struct rnbd *rnbd, u32 id)
{
	return sess_get(rnbd, 0, id);
}

struct rnbd_session *rnbd_sess_by_name(struct rnbd *rnbd, unsigned int host, const char *name)
{
	struct rnbd_session *sess = sess_get(rnbd, host + 1, (uintptr_t)name);
	struct rnbd_host *server = &rnbd->hosts[host];

	if (!sess)
		return NULL;
	sess->name = name;
	server->several_sessions |= server->server_sess && server->server_sess != sess;
	server->server_sess = sess;
	return sess;
}

/* It only matters whether any device is open, so one too many may be left out. */
void rnbd_sess_set_open(struct rnbd_session *sess, u32 dev_id, bool open)
{
	struct entry *device = sess ? table_find(&sess->open_devices, 0, dev_id) : NULL;

	if (device && !open)
		table_delete(&sess->open_devices, device);
	else if (sess && !device && open)
		table_new(&sess->open_devices, sizeof(*device), DEVICES_MAX, 0, dev_id);
}

static void label(struct connection *connection, const struct rnbd_session *sess)
{
	connection = connection_resolve(connection);
	if (!connection)
		return;
	if (sess->name)
		connection->label = sess->name;
	if (known(sess->queue_depth))
		connection->credits = sess->queue_depth;
}

void rnbd_sess_describe(struct rnbd_session *sess, const char *name, u32 queue_depth)
{
	if (!sess)
		return;
	if (name)
		sess->name = name;
	if (queue_depth)
		sess->queue_depth = queue_depth;
	label(sess->stand_in, sess);
	for (struct path *path = sess->paths; path; path = path->sibling)
		label(path->connection, sess);
}

struct connection *rnbd_sess_connection(struct rnbd *rnbd, struct rnbd_session *sess,
					unsigned int host, enum side side)
{
	if (!sess || sess->unseen_path)
		return NULL;
	if (sess->paths)
		return sess->paths->sibling ? NULL : path_connection(sess->paths);
	if (!sess->stand_in) {
		sess->stand_in = session_new_connection(rnbd->session, PROTOCOL_RNBD, host, side);
		label(sess->stand_in, sess);
	}
	return connection_resolve(sess->stand_in);
}

void rnbd_unite(struct connection *a, struct connection *b)
{
	struct connection *first = connection_resolve(a), *second = connection_resolve(b);

	if (first->number > second->number) {
		first = second;
		second = connection_resolve(a);
	}
	if (first == second)
		return;
	/* A stand-in has had no signals, so it has no life of its own to keep. */
	if (!known(first->opened_ns) && !known(first->closed_ns) && first->state == CONNECTION_UP) {
		first->state = second->state;
		first->opened_ns = second->opened_ns;
		first->closed_ns = second->closed_ns;
		first->reconnects += second->reconnects;
	}
	connection_merge(first, second);
}

void rnbd_path_set_sess(struct path *path, struct rnbd_session *sess)
{
	if (!path || !sess || path->sess == sess)
		return;
	if (path->sess)
		LL_DELETE2(path->sess->paths, path, sibling);
	if (!sess->had_path && sess->stand_in)
		rnbd_unite(sess->stand_in, path->connection);
	else if (!sess->had_path)
		sess->stand_in = path->connection;
	sess->had_path = true;
	path->sess = sess;
	LL_PREPEND2(sess->paths, path, sibling);
	label(path->connection, sess);
}

static struct path *path_new(struct rnbd *rnbd, unsigned int host, enum side side, bool has_id,
			     u32 id)
{
	struct path *path = session_table_new(rnbd->session, &rnbd->paths, sizeof(*path),
					      CONNECTIONS_MAX, "RNBD paths", has_id,
					      has_id ? id : table_count(&rnbd->paths));

	if (!path)
		return NULL;
	path->has_id = has_id;
	path->connection = session_new_connection(rnbd->session, PROTOCOL_RNBD, host, side);
	path->life = LIFE_ASSUMED_UP;
	path->server_connecting_ns = UNKNOWN;
	return path;
}

static struct path *path_seen(struct rnbd_host *host, struct path *path, enum side side)
{
	if (!path)
		return NULL;
	path_connection(path)->sides |= side;
	if (side != SIDE_CLIENT)
		return path;
	if (!host->client_path)
		host->client_path = path;
	host->several_paths |= host->client_path != path;
	return path;
}

struct path *rnbd_path_by_id(struct rnbd *rnbd, unsigned int host, u32 sess_id, u32 id,
			     enum side side)
{
	struct path *path = table_get(&rnbd->paths, true, id);

	rnbd->hosts[host].our_client_paths |= side == SIDE_CLIENT;
	if (!path) {
		path = path_new(rnbd, host, side, true, id);
		rnbd_path_set_sess(path, rnbd_sess_by_id(rnbd, sess_id));
	}
	return path_seen(&rnbd->hosts[host], path, side);
}

struct path *rnbd_path_find(struct rnbd *rnbd, struct ends ends)
{
	return owner_of(table_find(&rnbd->paths_by_ends, (uintptr_t)ends.client,
				   (uintptr_t)ends.server), struct path, by_ends);
}

/* A path that a stock host has shown under these addresses turns out to be this one. */
void rnbd_path_set_ends(struct rnbd *rnbd, struct path *path, struct ends ends)
{
	struct connection *connection = path_connection(path);
	struct path *other;

	if (!path || !ends.server)
		return;
	connection->server.host = ends.server;
	if (ends.client)
		connection->client.host = ends.client;
	if (!ends.client || path->ends.server)
		return;
	other = rnbd_path_find(rnbd, ends);
	if (other) {
		table_remove(&rnbd->paths_by_ends, &other->by_ends);
		if (!other->has_id)
			rnbd_unite(other->connection, connection);
	}
	path->ends = ends;
	table_add(&rnbd->paths_by_ends, &path->by_ends, (uintptr_t)ends.client,
		  (uintptr_t)ends.server);
}

struct path *rnbd_path_by_ends(struct rnbd *rnbd, unsigned int host, struct ends ends,
			       enum side side)
{
	struct path *path;

	if (!ends.client || !ends.server)
		return NULL;
	path = rnbd_path_find(rnbd, ends);
	if (!path) {
		path = path_new(rnbd, host, side, false, 0);
		rnbd_path_set_ends(rnbd, path, ends);
	}
	return path_seen(&rnbd->hosts[host], path, side);
}
