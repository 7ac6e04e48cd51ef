// SPDX-License-Identifier: GPL-2.0
/* nfsd's events, which say what a call was for and how it went. */
#include <errno.h>

#include "protocol/nfs/handlers/server.h"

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

static void refuses_handle(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (call)
		call->status = status_of_reply(event_number(event, F_STATUS));
}

/* Up to 5.15 only these show a stale handle. Other errors of theirs defer the call. */
static void finds_no_file(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);
	s32 error = event_number(event, F_STATUS);

	if (call && (error == -ENOENT || error == -ESTALE))
		call->status = -ESTALE;
}

/* A COMPOUND is named after its first operation that does more than pick a file handle. */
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
	call->status = status_of_reply(status);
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

enum callback_state { CALLBACK_UP, CALLBACK_UNKNOWN, CALLBACK_DOWN, CALLBACK_FAULT };

static const struct symbol callback_states[] = {
	{ "UP", CALLBACK_UP }, { "UNKNOWN", CALLBACK_UNKNOWN }, { "DOWN", CALLBACK_DOWN },
	{ "FAULT", CALLBACK_FAULT }, {}
};

/* DOWN also follows every disconnect, so by itself it is no fault. */
static void changes_callback_state(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, nfs_thread(state, event)->client.ended_task);
	s64 now = event_number(event, F_STATE);
	struct signal_origin at;
	struct address client;
	struct link *link;

	/* With a port it is a socket's: NFSv4.0 calls back over TCP. */
	if (now < CALLBACK_DOWN || !event_address(event, F_PEER, &client) || client.port)
		return;
	link = link_of_client_any(state, event->host, client.host);
	if (link && rpc && callback_failed(rpc)) {
		rpc->callback_link = rpc->callback_link ?: link;
	} else if (link && now == CALLBACK_FAULT) {
		at = link_origin(state, link, event->time);
		signal_printf(&at, SIGNAL_CALLBACK_DOWN, CAUSE_CALLBACK_FAILED,
			      "the server marked its callback path as faulty (%s)", event->name);
	}
}

#define CALLBACK_STATE(name) {								\
	"nfsd", name, changes_callback_state, PROFILE_DEFAULT,				\
	{ ADDRESS("addr", F_PEER), SYMBOL("state", F_STATE, callback_states) },		\
	{ "addr={addr} client * state={state}" }, .tells = "whether callbacks fail" }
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
	{ "nfsd", "nfsd_fh_verify_err", refuses_handle, PROFILE_DEFAULT,
	  { XID_FIELD, NUMBER("error", F_STATUS) } },
	{ "nfsd", "nfsd_set_fh_dentry_badexport", finds_no_file, PROFILE_DEFAULT,
	  SERVER_ERROR_FIELDS },
	{ "nfsd", "nfsd_set_fh_dentry_badhandle", finds_no_file, PROFILE_DEFAULT,
	  SERVER_ERROR_FIELDS },
	CALLBACK_STATE("nfsd_cb_state"), CALLBACK_STATE("nfsd_cb_new_state"),
	{ "nfsd", "nfsd_compound_status", runs_operation, PROFILE_DEFAULT,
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
