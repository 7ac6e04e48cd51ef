/* SPDX-License-Identifier: GPL-2.0 */
/* The facts that "rdmatrace record" stores. See Documentation/recording-format.rst. */
#ifndef RDMATRACE_PROTOCOL_RECORDING_H
#define RDMATRACE_PROTOCOL_RECORDING_H

#include "model/recording.h"

/* Rises only when a name changes its meaning. New names need no new format. */
#define RECORDING_FORMAT	1

struct event;
struct session;

extern const struct protocol recording_protocol;

/* A mount of a remote file system, as the recorder saw it. Its names are interned. */
struct recorded_mount {
	struct recorded_mount *next;	/* an earlier one */
	const char *device;		/* "0:53" */
	s64 id;				/* as request.mount_id; or UNKNOWN */
	bool is_rdma;
	struct address server;
	const char *export, *path;
};

/* A "storage" fact: a row of the host's status. */
struct recorded_storage {
	enum protocol_id protocol;
	enum side side;
	bool down;
	const char *kind, *transport, *state, *name;
	const char *peer;		/* may be NULL */
};

/* Cuts @value into the strings of @storage. False if it is not understood. */
bool recorded_storage_parse(struct recorded_storage *storage, char *value);

/* Those that the trace has named for host @index so far, unmounted or not. */
const struct recorded_mount *recording_mounts(const struct session *session, unsigned int index);

/* A connection of the kernel's, as the recorder last listed it. Its names are interned. */
struct listed_connection {
	const char *module, *device;
	u32 qp_number;
	struct address local, remote;
};

/* These two may return NULL. It may have closed since, and its number have gone to another. */
const struct listed_connection *recording_connection(const struct session *session,
						     unsigned int index, const char *device,
						     u32 qp_number);
/* The one from @client to this host's @port, if it is sure that there is no other. */
const struct listed_connection *recording_only_connection(const struct session *session,
							  unsigned int index, const char *client,
							  unsigned int port);

/* For an event whose text gives its thread's process. */
void recording_note_tgid(struct session *session, const struct event *event);
/* Turns @request's thread into its process, and adds its user, job, mount, export and file. */
void recording_add_owners(struct session *session, struct request *request);

#endif
