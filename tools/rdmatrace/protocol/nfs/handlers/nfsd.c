// SPDX-License-Identifier: GPL-2.0
/* nfsd's events, which say what a call was for and how it went. */
#include "protocol/nfs/handlers/handlers.h"

static void server_io(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call)
		return;
	call->io.file_hash = (u32)event_number(event, F_FILE);
	call->io.offset = event_number(event, F_OFFSET);
	call->io.bytes = (u32)event_number(event, F_COUNT);
	if (!call->op_rank && call->op && strcmp(call->op, "COMPOUND") == 0)
		call->op = strstr(event->spec->name, "read") ? "READ" : "WRITE";
}

static void server_io_fails(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (call)
		call->status = (s32)event_number(event, F_STATUS);
}

/* A COMPOUND is named after the first operation that does more than set the scene. */
static int operation_rank(const char *name)
{
	static const char *const minor[] = {
		"SEQUENCE", "PUTFH", "PUTROOTFH", "PUTPUBFH", "SAVEFH", "RESTOREFH",
	};

	for (size_t i = 0; i < ARRAY_SIZE(minor); i++)
		if (strcmp(name, minor[i]) == 0)
			return 1;
	return strcmp(name, "GETATTR") == 0 || strcmp(name, "GETFH") == 0 ? 2 : 3;
}

static void runs_operation(void *state, const struct event *event)
{
	const char *name = event_string(event, F_NAME);
	struct call *call = call_of_thread(state, event);
	s32 status = (s32)event_number(event, F_STATUS);

	if (!call || !name || strncmp(name, "OP_", 3) != 0)
		return;
	name += 3;
	if (operation_rank(name) > call->op_rank) {
		call->op = intern_string(name);
		call->op_rank = operation_rank(name);
	}
	/* Up to here NFS status codes are the same as errno's. */
	if (status > 0 && (status <= 31 || status > 10000) && !call->status)
		call->status = -status;
}

#define REPLY_FROM_CACHE	1

static const struct symbol cache_results[] = {
	{ "DROPIT", 0 }, { "REPLY", REPLY_FROM_CACHE }, { "DOIT", 2 }, {}
};

static void finds_duplicate(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (call)
		call->replayed = event_number(event, F_STATUS) <= REPLY_FROM_CACHE;
}

#define SERVER_IO_FIELDS \
	{ NUMBER("xid", F_XID), NUMBER("fh_hash", F_FILE), NUMBER("offset", F_OFFSET), \
	  NUMBER("len", F_COUNT) }
#define SERVER_ERROR_FIELDS	{ NUMBER("xid", F_XID), NUMBER("status", F_STATUS) }

static const struct event_spec server_specs[] = {
	{ "nfsd", "nfsd_read_start", server_io, PROFILE_DEFAULT, SERVER_IO_FIELDS },
	{ "nfsd", "nfsd_write_start", server_io, PROFILE_DEFAULT, SERVER_IO_FIELDS },
	{ "nfsd", "nfsd_read_io_done", server_io, PROFILE_FULL, SERVER_IO_FIELDS },
	{ "nfsd", "nfsd_read_err", server_io_fails, PROFILE_DEFAULT, SERVER_ERROR_FIELDS },
	{ "nfsd", "nfsd_write_err", server_io_fails, PROFILE_DEFAULT, SERVER_ERROR_FIELDS },
	{ "nfsd", "nfsd_compound_status", runs_operation, PROFILE_FULL,
	  { STRING("name", F_NAME), NUMBER("status", F_STATUS) },
	  { "op=* {name} status={status}" } },
	{ "nfsd", "nfsd_drc_found", finds_duplicate, PROFILE_DEFAULT,
	  { NUMBER("xid", F_XID), SYMBOL("result", F_STATUS, cache_results) } },
	{}
};

const struct event_family nfs_server_file_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "server_files",
		.side = SIDE_SERVER,
		.events = "-e nfsd",
		.adds = "the real operation of each COMPOUND, and offsets, on the server",
	},
	.specs = server_specs,
};
