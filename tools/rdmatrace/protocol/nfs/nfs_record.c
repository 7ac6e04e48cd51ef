// SPDX-License-Identifier: GPL-2.0
/* Which of NFS's events to record, and how the kernel filters them. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/nfs/nfs_record.h"

#define RPC_CLIENT		"/sys/kernel/sunrpc/rpc-clients/clnt-"
#define OTHER_CLIENTS_MAX	160	/* a filter must fit in a page */

/* For --peer: the RPC clients that talked only to other servers when the run began. */
static unsigned int other_clients[OTHER_CLIENTS_MAX], other_count;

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

	for (size_t i = 0; i < found.gl_pathc && other_count < OTHER_CLIENTS_MAX; i++) {
		unsigned int client = strtoul(found.gl_pathv[i] + strlen(RPC_CLIENT), NULL, 10);

		if (talks_only_to_others(client, peer))
			other_clients[other_count++] = client;
	}
	globfree(&found);
}

/*
 * Client ids are reused, so one that has gone is let in again. None is added later:
 * to cut a client off in mid-request would leave that request unanswered.
 */
static bool survey(const char *peer, bool first)
{
	unsigned int before = other_count;

	other_count = 0;
	if (first && peer)
		find_other_clients(peer);
	for (unsigned int i = 0; i < before; i++)
		if (talks_only_to_others(other_clients[i], peer))
			other_clients[other_count++] = other_clients[i];
	return other_count != before;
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

static char *filter(const struct event_choice *event)
{
	/* These completions matter only when they fail. */
	if (!event->full && !fnmatch("xprtrdma_wc_@(send|fastreg|li*)", event->name, FNM_EXTMATCH))
		return xstrdup("status != 0");
	return event->peer ? only_the_peer(event) : NULL;
}

static const struct traced_driver drivers[] = {
	{
		.name = "NFS",
		.module = "rpcrdma",
		.system = "rpcrdma",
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
		.filter = filter,
	},
	{}
};

const struct protocol_recording nfs_recording = {
	.drivers = drivers,
	.modules = (const char *const []){ "rpcrdma", NULL },
	.symbol_modules = (const char *const []){ "sunrpc", "rpcrdma", "nfs", "lockd", NULL },
	.survey = survey,
	.write_facts = nfs_write_mount_counters,
	.read_backlogs = nfs_read_backlogs,
};
