// SPDX-License-Identifier: GPL-2.0
/* The file systems' own events, which say what a request was for. */
#include <stdio.h>

#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

#define MINOR_BITS	20

static struct file_io client_io(const struct event *event)
{
	u32 major = event_number(event, F_MAJOR), minor = event_number(event, F_MINOR);
	struct file_io io = FILE_IO_UNKNOWN;
	char device[24];

	if (event_has(event, F_DEVICE)) {
		major = (u32)event_number(event, F_DEVICE) >> MINOR_BITS;
		minor = event_number(event, F_DEVICE) & (BIT(MINOR_BITS) - 1);
	}
	snprintf(device, sizeof(device), "%u:%u", major, minor);
	io.device = intern_string(device);
	io.file_id = event_number(event, F_FILE);
	io.offset = event_number(event, F_OFFSET);
	io.bytes = (u32)event_number(event, F_COUNT);
	return io;
}

static void initiates(void *state, const struct event *event)
{
	nfs_thread(state, event)->next_io = client_io(event);
}

/* These run in the task's completion callback, right after its end. */
static void concludes(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, nfs_thread(state, event)->ended_task);

	if (!rpc || !known(rpc->ended_ns))
		return;
	rpc_touch(state, rpc, event);
	if (!known(rpc->io.file_id))
		rpc->io = client_io(event);
}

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

#define FILE_FIELDS(count) \
	{ NUMBER("dev", F_DEVICE), NUMBER("major", F_MAJOR), NUMBER("minor", F_MINOR), \
	  NUMBER("fileid", F_FILE), NUMBER("offset", F_OFFSET), NUMBER(count, F_COUNT) }
#define FILE_TEXT(count) \
	{ "*fileid={major:x}:{minor:x}:{fileid} *offset={offset} count={" count "}" }

static const struct event_spec client_specs[] = {
	{ "nfs", "nfs_initiate_read", initiates, PROFILE_FULL,
	  FILE_FIELDS("count"), FILE_TEXT("count") },
	{ "nfs", "nfs_initiate_write", initiates, PROFILE_FULL,
	  FILE_FIELDS("count"), FILE_TEXT("count") },
	{ "nfs", "nfs_initiate_commit", initiates, PROFILE_FULL,
	  FILE_FIELDS("count"), FILE_TEXT("count") },
	{ "nfs", "nfs_readpage_done", concludes, PROFILE_FULL,
	  FILE_FIELDS("arg_count"), FILE_TEXT("arg_count") },
	{ "nfs", "nfs_writeback_done", concludes, PROFILE_FULL,
	  FILE_FIELDS("arg_count"), FILE_TEXT("arg_count") },
	{ "nfs4", "nfs4_read", concludes, PROFILE_FULL,
	  FILE_FIELDS("arg_count"), FILE_TEXT("arg_count") },
	{ "nfs4", "nfs4_write", concludes, PROFILE_FULL,
	  FILE_FIELDS("arg_count"), FILE_TEXT("arg_count") },
	{ "nfs4", "nfs4_commit", concludes, PROFILE_FULL,
	  FILE_FIELDS("count"), FILE_TEXT("count") },
	{}
};

const struct event_family nfs_client_file_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "client_files",
		.side = SIDE_CLIENT,
		.events = "-e nfs -e nfs4",
		.adds = "the file and offset of each read and write",
	},
	.specs = client_specs,
};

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
