// SPDX-License-Identifier: GPL-2.0
/* The NFS client's own events, which say what a request was for. */
#include <stdio.h>

#include "protocol/nfs/handlers/handlers.h"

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
	if (event_has(event, F_COUNT))
		io.bytes = (u32)event_number(event, F_COUNT);
	return io;
}

static void initiates(void *state, const struct event *event)
{
	nfs_thread(state, event)->client.next_io = client_io(event);
}

/* These run in the task's completion callback, right after its end. */
static void concludes(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, nfs_thread(state, event)->client.ended_task);

	if (!rpc || !known(rpc->ended_ns))
		return;
	rpc_touch(state, rpc, event);
	if (!known(rpc->io.file_id))
		rpc->io = client_io(event);
}

/* Linux 5.4 gives no count when a read or write concludes. */
#define FILE_TEXT	"*fileid={major:x}:{minor:x}:{fileid} *offset={offset}"
#define FILE_EVENT(system, name, handler) \
	{ system, name, handler, PROFILE_FULL, \
	  { NUMBER("dev", F_DEVICE), NUMBER("major", F_MAJOR), NUMBER("minor", F_MINOR), \
	    NUMBER("fileid", F_FILE), NUMBER("offset", F_OFFSET), NUMBER("count", F_COUNT), \
	    NUMBER("arg_count", F_COUNT) }, \
	  { FILE_TEXT " count={count}", FILE_TEXT }, "dev|major fileid offset" }

static const struct event_spec client_specs[] = {
	FILE_EVENT("nfs", "nfs_initiate_read", initiates),
	FILE_EVENT("nfs", "nfs_initiate_write", initiates),
	FILE_EVENT("nfs", "nfs_initiate_commit", initiates),
	FILE_EVENT("nfs", "nfs_readpage_done", concludes),
	FILE_EVENT("nfs", "nfs_writeback_done", concludes),
	FILE_EVENT("nfs4", "nfs4_read", concludes),
	FILE_EVENT("nfs4", "nfs4_write", concludes),
	FILE_EVENT("nfs4", "nfs4_commit", concludes),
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
