// SPDX-License-Identifier: GPL-2.0
/* Which of NFS's events to record, and how the kernel filters them. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/nfs/nfs_agent.h"
#include "protocol/nfs/nfs_record.h"

#define RPC_CLIENT		"/sys/kernel/sunrpc/rpc-clients/clnt-"
#define OTHER_CLIENTS_MAX	160	/* a filter must fit in a page */

/* For --peer: the RPC clients that talked only to other servers when the run began. */
static unsigned int other_clients[OTHER_CLIENTS_MAX], other_count;
/* Once true it stays so, since no event is turned off during a run. */
static bool mounts_look_alike;

static bool talks_only_to_others(unsigned int client, const char *peer)
{
	glob_t found = find_paths(RPC_CLIENT "%u/switch*/xprt-*/dstaddr", client);
	bool others = found.gl_pathc;

	for (size_t i = 0; others && i < found.gl_pathc; i++) {
		char *address = read_line("%s", found.gl_pathv[i]);

		others = address && strcmp(address, peer) != 0;
		free(address);
	}
	globfree(&found);
	return others;
}

static void find_other_clients(const char *peer)
{
	glob_t found = find_paths(RPC_CLIENT "*");
	unsigned int unfiltered = 0;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		unsigned int client = strtoul(found.gl_pathv[i] + strlen(RPC_CLIENT), NULL, 10);

		if (!talks_only_to_others(client, peer))
			continue;
		if (other_count < OTHER_CLIENTS_MAX)
			other_clients[other_count++] = client;
		else
			unfiltered++;
	}
	globfree(&found);
	if (unfiltered)
		warning("a kernel filter holds only %u RPC clients, so %u of other servers are recorded too",
			OTHER_CLIENTS_MAX, unfiltered);
	if (path_exists("/sys/module/sunrpc") && !path_exists("/sys/kernel/sunrpc"))
		warning("before Linux 5.14, --peer cannot keep other servers' RPCs out of the trace");
}

/*
 * Client ids are reused, so one that has gone is let in again. None is added later:
 * to cut a client off in mid-request would leave that request unanswered.
 */
static bool survey(const char *peer, bool first)
{
	bool now_alike = !mounts_look_alike && nfs_mounts_look_alike();
	unsigned int before = other_count;

	mounts_look_alike |= now_alike;
	other_count = 0;
	if (first && peer)
		find_other_clients(peer);
	for (unsigned int i = 0; peer && i < before; i++)
		if (talks_only_to_others(other_clients[i], peer))
			other_clients[other_count++] = other_clients[i];
	return now_alike || other_count != before;
}

static char *only_the_peer(const struct event_choice *event)
{
	char *text = NULL;

	if (strstr(event->format, "field:unsigned int client_id;")) {
		for (unsigned int i = 0; i < other_count; i++)
			list_append(&text, " && ", "client_id != %u", other_clients[i]);
		return text;
	}
	/*
	 * Only a client's transport events have the bare address. Most of the
	 * server's have none that a filter can read, and half a request misleads.
	 */
	if (!strncmp(event->name, "xprt", strlen("xprt")) && strstr(event->format, "char[] addr;"))
		return xasprintf("addr == \"%s\"", event->peer);
	return NULL;
}

static bool kernel_has(const struct event_choice *event, const char *other)
{
	return path_exists("%s/%s", event->events, other);
}

static bool is_one_of(const struct event_choice *event, const char *names)
{
	return !fnmatch(names, event->name, FNM_EXTMATCH);
}

static bool also_needs(const struct event_choice *event)
{
	/* These name the file system, and so tell which mount an RPC client belongs to. */
	if (is_one_of(event, "nfs_initiate_@(read|write)"))
		return mounts_look_alike;
	/* Before Linux 5.8, no other event ties a task to its xid. */
	if (is_one_of(event, "xprtrdma_marshal"))
		return !kernel_has(event, "sunrpc/xprt_reserve");
	return false;
}

/* Leaves out what every healthy request does, where other events say the same. */
static char *only_the_unusual(const struct event_choice *event)
{
	if (is_one_of(event, "xprtrdma_wc_@(send|fastreg|li*)"))
		return xstrdup("status != 0");
	if (is_one_of(event, "nfsd_compound_status"))
		return xstrdup("status != 0");
	/* Up to Linux 5.15, its status is the only sign that an RDMA Write failed. */
	if (is_one_of(event, "svcrdma_wc_write"))
		return xstrdup(strstr(event->format, " status;") ? "status != 0" : "common_pid < 0");
	if (is_one_of(event, "rpc_task_sleep") && event->build == BUILD_INSTRUMENTED)
		return xstrdup("q_name != \"xprt_pending\"");
	return NULL;
}

static char *filter(const struct event_choice *event)
{
	char *text = event->full ? NULL : only_the_unusual(event);
	char *peer = event->peer ? only_the_peer(event) : NULL;

	if (peer)
		list_append(&text, " && ", "%s", peer);
	free(peer);
	return text;
}

static const struct traced_driver drivers[] = {
	{
		.name = "NFS",
		.module = "rpcrdma",
		.system = "rpcrdma",
		.untraced_lacks =
			"RDMA errors, chunks, MRs, credits, and all of a server's requests",
		.own_event = "rpcrdma/xprtrdma_session_open",
		.debugfs = "rpcrdma",
		.systems = (const struct traced_system[]){
			{ "rpcrdma", SYSTEM_WHOLE },
			{ "sunrpc", SYSTEM_WHOLE },
			{ "nfs" },
			{ "nfs4" },
			{ "nfsd" },
			{}
		},
		.also_needs = also_needs,
		.filter = filter,
		.probes = nfs_probes,
	},
	{}
};

const struct protocol_recording nfs_recording = {
	.drivers = drivers,
	.agent = &nfs_agent,
	.modules = (const char *const []){ "rpcrdma", NULL },
	.symbol_modules = (const char *const []){ "sunrpc", "rpcrdma", "nfs", "lockd", NULL },
	.survey = survey,
	.write_facts = nfs_write_mount_counters,
	.write_names = nfs_write_names,
	.read_backlogs = nfs_read_backlogs,
	.read_status = nfs_read_status,
};
