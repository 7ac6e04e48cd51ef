/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the rest of the command may know of a protocol. Code outside a
 * protocol's folder asks its descriptor, and never compares its id.
 */
#ifndef RDMATRACE_MODEL_PROTOCOL_INFO_H
#define RDMATRACE_MODEL_PROTOCOL_INFO_H

#include "model/model.h"

struct log_format;
struct protocol;
struct protocol_advice;
struct protocol_recording;

/*
 * Events that come with each request of some kind, so that a trace has all or none.
 * '|' is between the names that kernels have for one of them.
 */
struct event_group {
	const char *prefix;		/* of their names */
	const char *events[6];
	const char *tells;		/* what is unknown without one */
};

struct protocol_info {
	const char *name;
	const struct protocol *reader;	/* of its events; two protocols may share one */
	const struct protocol_advice *advice;
	const struct protocol_recording *recording;
	const struct event_group *event_groups;	/* up to one with no prefix; or NULL */
	const struct log_format *log_formats;	/* up to one with no pattern; or NULL */

	bool in_kernel;			/* else in a program, with no client or server */
	bool serves_disks;		/* request.device is the disk that it maps */
	bool has_chunks;		/* request.chunks says how the data moved */
	bool has_server_threads;	/* STAGE_SERVER_QUEUE is a wait for one of a pool */
	bool connects_on_demand;	/* a client with nothing to send stays disconnected */
	bool label_is_private;		/* connection.label is a name that the user chose */
};

#define PROTOCOL(id, info) extern const struct protocol_info info;
#include "model/protocol_list.h"
#undef PROTOCOL

const struct protocol_info *protocol_info(enum protocol_id protocol);

static inline const char *protocol_name(enum protocol_id protocol)
{
	return protocol_info(protocol)->name;
}

#endif
