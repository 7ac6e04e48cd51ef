// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/files.h"
#include "record/filter.h"

#define RPC_CLIENT	"/sys/kernel/sunrpc/rpc-clients/clnt-"
#define MINOR_BITS	20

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

static int find_rnbd_major(void)
{
	char *devices = read_text("/proc/devices");
	char *found = devices ? strstr(devices, " rnbd\n") : NULL;
	int major = 0;

	if (found) {
		while (found > devices && found[-1] != '\n')
			found--;
		major = strtol(found, NULL, 10);
	}
	free(devices);
	return major;
}

void kernel_filter_init(struct kernel_filter *filter, const char *peer, bool full)
{
	glob_t found;

	*filter = (struct kernel_filter){ .full = full, .peer = peer };
	filter->rnbd_major = find_rnbd_major();
	if (!peer)
		return;
	found = find_paths(RPC_CLIENT "*");
	for (size_t i = 0; i < found.gl_pathc && filter->other_count < FILTER_CLIENTS_MAX; i++) {
		unsigned int client = strtoul(found.gl_pathv[i] + strlen(RPC_CLIENT), NULL, 10);

		if (talks_only_to_others(client, peer))
			filter->others[filter->other_count++] = client;
	}
	globfree(&found);
}

/*
 * Client ids are reused, so one that has gone is let in again. None is added:
 * to cut a client off in mid-request would leave that request unanswered.
 */
bool kernel_filter_update(struct kernel_filter *filter)
{
	unsigned int count = filter->other_count;
	int major = filter->rnbd_major;

	filter->other_count = 0;
	for (unsigned int i = 0; i < count; i++)
		if (talks_only_to_others(filter->others[i], filter->peer))
			filter->others[filter->other_count++] = filter->others[i];
	filter->rnbd_major = find_rnbd_major();
	return count != filter->other_count || major != filter->rnbd_major;
}

static char *without_other_clients(const struct kernel_filter *filter)
{
	char *text = NULL;

	for (unsigned int i = 0; i < filter->other_count; i++) {
		char *longer = xasprintf("%s%sclient_id != %u", text ?: "", text ? " && " : "",
					 filter->others[i]);

		free(text);
		text = longer;
	}
	return text;
}

static bool matters_only_on_failure(const char *name)
{
	return !fnmatch("xprtrdma_wc_@(send|fastreg|li*)", name, FNM_EXTMATCH);
}

char *kernel_filter_for(const struct kernel_filter *filter, const char *system,
			const char *name, const char *format)
{
	u64 major = filter->rnbd_major;

	if (!strcmp(system, "block") && strstr(format, "field:dev_t dev;"))
		return xasprintf("dev >= %llu && dev < %llu", major << MINOR_BITS,
				 (major + 1) << MINOR_BITS);
	if (!filter->full && matters_only_on_failure(name))
		return xstrdup("status != 0");
	if (!filter->peer)
		return NULL;
	if (strstr(format, "field:unsigned int client_id;"))
		return without_other_clients(filter);
	/*
	 * Only a client's transport events have the bare address. Most of the
	 * server's have none that a filter can read, and half a request misleads.
	 */
	if (!strncmp(name, "xprt", strlen("xprt")) && strstr(format, "char[] addr;"))
		return xasprintf("addr == \"%s\"", filter->peer);
	return NULL;
}
