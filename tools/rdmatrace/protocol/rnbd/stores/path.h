/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_PROTOCOL_RNBD_PATH_H
#define RDMATRACE_PROTOCOL_RNBD_PATH_H

#include "protocol/common/life.h"
#include "protocol/rnbd/stores/state.h"

/* The paths and devices between one client and one server. */
struct rnbd_session {
	struct entry entry;		/* by its id, or with stock events by its name */
	const char *name;
	s64 queue_depth;
	struct path *paths;
	struct connection *stand_in;	/* for its requests, until a path is known */
	bool had_path;
	bool unseen_path;		/* its I/O went on while its one known path was down */
	struct table open_devices;	/* by id */
	struct path *left_quietly;	/* the client disconnected it, with no device known open */
	s64 last_wait_ns;		/* for a buffer */
};

struct path {
	struct entry entry, by_ends;
	bool has_id;			/* only our events give one */
	struct ends ends;
	struct path *sibling;
	struct connection *connection;
	struct rnbd_session *sess;
	struct life life;
	bool dropped;			/* the server has said what was bad in a message */
	bool server_failed_first;	/* its queue pair did, at the latest loss that it saw */
	unsigned int in_flight;
	s64 server_connecting_ns;	/* since when the server has it in CONNECTING */
};

/* What makes a session or a path returns NULL past the limit, and what takes one allows NULL. */
struct rnbd_session *rnbd_sess_by_id(struct rnbd *rnbd, u32 id);
struct rnbd_session *rnbd_sess_by_name(struct rnbd *rnbd, unsigned int host, const char *name);
/* Takes its name and its number of buffers, unless they are NULL or 0. */
void rnbd_sess_describe(struct rnbd_session *sess, const char *name, u32 queue_depth);
void rnbd_sess_set_open(struct rnbd_session *sess, u32 dev_id, bool open);
/* For a request whose path is not known: the only one there is, or none. */
struct connection *rnbd_sess_connection(struct rnbd *rnbd, struct rnbd_session *sess,
					unsigned int host, enum side side);
struct path *rnbd_path_by_id(struct rnbd *rnbd, unsigned int host, u32 sess_id, u32 id,
			     enum side side);
struct path *rnbd_path_find(struct rnbd *rnbd, struct ends ends);
struct path *rnbd_path_by_ends(struct rnbd *rnbd, unsigned int host, struct ends ends,
			       enum side side);
void rnbd_path_set_ends(struct rnbd *rnbd, struct path *path, struct ends ends);
void rnbd_path_set_sess(struct path *path, struct rnbd_session *sess);
void rnbd_unite(struct connection *a, struct connection *b);

/* path_life.c */
struct signal_origin rnbd_origin(const struct rnbd *rnbd, struct path *path, enum side side);
void rnbd_path_connecting(const struct signal_origin *at, s64 since_ns);
void rnbd_path_lost(const struct signal_origin *at);
bool rnbd_path_in_use(const struct rnbd *rnbd, const struct path *path);
void rnbd_path_client_left(const struct rnbd *rnbd, const struct signal_origin *at);

static inline struct path *path_of(const struct signal_origin *at)
{
	return owner_of(at->life, struct path, life);
}

static inline struct connection *path_connection(const struct path *path)
{
	return path ? connection_resolve(path->connection) : NULL;
}

#endif
