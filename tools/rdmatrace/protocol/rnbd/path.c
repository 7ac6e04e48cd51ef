// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions and paths. Our events give them ids that both hosts share. Stock
 * events name a session on the server only, and a path by its two addresses.
 */
#include "protocol/rnbd/state.h"

#define KEY_IS_NAME	BIT(63)

static struct group *group_get(struct rnbd *rnbd, u64 key)
{
	struct group *group;

	HASH_FIND(hh, rnbd->groups, &key, sizeof(key), group);
	if (group)
		return group;
	if (HASH_COUNT(rnbd->groups) >= OBJECTS_MAX) {
		session_over_limit(rnbd->session, "RNBD sessions", OBJECTS_MAX);
		return NULL;
	}
	group = xzalloc(sizeof(*group));
	group->key = key;
	group->queue_depth = UNKNOWN;
	group->last_wait_ns = UNKNOWN;
	HASH_ADD(hh, rnbd->groups, key, sizeof(group->key), group);
	return group;
}

struct group *rnbd_group_by_id(struct rnbd *rnbd, const struct event *event)
{
	return group_get(rnbd, (u32)event_number(event, SLOT_SESS));
}

struct group *rnbd_group_by_name(struct rnbd *rnbd, const struct event *event)
{
	struct host_state *host = rnbd->hosts[event->host];
	const char *name = event_string(event, SLOT_SESSNAME);
	struct group *group = group_get(rnbd, KEY_IS_NAME | hash64((uintptr_t)name + event->host));

	if (!group)
		return NULL;
	group->name = name;
	host->several_groups |= host->server_group && host->server_group != group;
	host->server_group = group;
	return group;
}

static void label(struct connection *connection, const struct group *group)
{
	connection = connection_resolve(connection);
	if (!connection)
		return;
	if (group->name)
		connection->label = group->name;
	if (known(group->queue_depth))
		connection->credits = group->queue_depth;
}

/* Takes the session's name and its number of buffers, where @event has them. */
void rnbd_group_describe(struct group *group, const struct event *event)
{
	const char *name = event_string(event, SLOT_SESSNAME);
	u32 depth = event_number(event, SLOT_DEPTH);

	if (!group)
		return;
	if (name)
		group->name = name;
	if (depth)
		group->queue_depth = depth;
	label(group->stand_in, group);
	for (struct path *path = group->paths; path; path = path->sibling)
		label(path->connection, group);
}

/* For a request whose path is not known: the only one there is, or none. */
struct connection *rnbd_group_connection(struct rnbd *rnbd, struct group *group,
					 unsigned int host, enum side side)
{
	if (!group || group->unseen_path)
		return NULL;
	if (group->paths)
		return group->paths->sibling ? NULL : path_connection(group->paths);
	if (!group->stand_in) {
		group->stand_in = session_new_connection(rnbd->session, PROTOCOL_RNBD, host, side);
		label(group->stand_in, group);
	}
	return connection_resolve(group->stand_in);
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

void rnbd_path_set_group(struct path *path, struct group *group)
{
	if (!path || !group || path->group == group)
		return;
	if (path->group)
		LL_DELETE2(path->group->paths, path, sibling);
	if (!group->had_path && group->stand_in)
		rnbd_unite(group->stand_in, path->connection);
	else if (!group->had_path)
		group->stand_in = path->connection;
	group->had_path = true;
	path->group = group;
	LL_PREPEND2(group->paths, path, sibling);
	label(path->connection, group);
}

static struct path *path_new(struct rnbd *rnbd, const struct event *event, enum side side)
{
	struct path *path;

	if (rnbd->path_count >= OBJECTS_MAX) {
		session_over_limit(rnbd->session, "RNBD paths", OBJECTS_MAX);
		return NULL;
	}
	path = xzalloc(sizeof(*path));
	path->connection = session_new_connection(rnbd->session, PROTOCOL_RNBD, event->host, side);
	path->phase_ns = UNKNOWN;
	path->server_connecting_ns = UNKNOWN;
	LL_PREPEND(rnbd->paths, path);
	rnbd->path_count++;
	return path;
}

static struct path *path_seen(struct rnbd *rnbd, struct path *path, const struct event *event,
			      enum side side)
{
	struct host_state *host = rnbd->hosts[event->host];

	path_connection(path)->sides |= side;
	if (side != SIDE_CLIENT)
		return path;
	if (!host->client_path)
		host->client_path = path;
	host->several_paths |= host->client_path != path;
	return path;
}

struct path *rnbd_path_by_id(struct rnbd *rnbd, const struct event *event, enum side side)
{
	struct host_state *host = rnbd->hosts[event->host];
	u32 id = event_number(event, SLOT_PATH);
	struct path *path;

	if (side == SIDE_CLIENT)
		host->our_client_paths = true;
	HASH_FIND(hh, rnbd->paths_by_id, &id, sizeof(id), path);
	if (!path) {
		path = path_new(rnbd, event, side);
		if (!path)
			return NULL;
		path->id = id;
		path->has_id = true;
		HASH_ADD(hh, rnbd->paths_by_id, id, sizeof(path->id), path);
		rnbd_path_set_group(path, rnbd_group_by_id(rnbd, event));
	}
	return path_seen(rnbd, path, event, side);
}

struct path *rnbd_path_find(struct rnbd *rnbd, struct ends ends)
{
	struct path *path;

	HASH_FIND(by_ends, rnbd->paths_by_ends, &ends, sizeof(ends), path);
	return path;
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
		HASH_DELETE(by_ends, rnbd->paths_by_ends, other);
		if (!other->has_id)
			rnbd_unite(other->connection, connection);
	}
	path->ends = ends;
	HASH_ADD(by_ends, rnbd->paths_by_ends, ends, sizeof(path->ends), path);
}

struct path *rnbd_path_by_ends(struct rnbd *rnbd, const struct event *event, struct ends ends,
			       enum side side)
{
	struct path *path;

	if (!ends.client || !ends.server)
		return NULL;
	path = rnbd_path_find(rnbd, ends);
	if (!path) {
		path = path_new(rnbd, event, side);
		if (!path)
			return NULL;
		rnbd_path_set_ends(rnbd, path, ends);
	}
	return path_seen(rnbd, path, event, side);
}

/* "ip:192.0.2.1" or "gid:fe80::1"; an IPv6 address may end in "%interface". */
static const char *path_end(const char *text, size_t length)
{
	const char *colon = memchr(text, ':', length), *scope = memchr(text, '%', length);

	if (scope)
		length = scope - text;
	if (!colon || colon + 1 >= text + length)
		return NULL;
	return intern(colon + 1, text + length - colon - 1);
}

/* Both hosts name a path "CLIENT@SERVER". Stock events copy whatever follows the name, too. */
struct ends rnbd_path_name_ends(const struct event *event)
{
	const struct value *name = &event->values[SLOT_PATHNAME];
	const char *at;
	size_t length;

	if (!event_has(event, SLOT_PATHNAME) || !name->length)
		return (struct ends){};
	length = strnlen(name->bytes, name->length);
	at = memchr(name->bytes, '@', length);
	if (!at)
		return (struct ends){};
	return (struct ends){
		.client = path_end(name->bytes, at - name->bytes),
		.server = path_end(at + 1, name->bytes + length - at - 1),
	};
}
