// SPDX-License-Identifier: GPL-2.0
/* Counts the requests that NFS transports and RNBD disks have in flight. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/facts.h"
#include "record/files.h"

static u64 sum_after(const char *text, const char *label)
{
	u64 sum = 0;

	while (text && (text = strstr(text, label))) {
		text += strlen(label);
		sum += strtoull(text, NULL, 10);
	}
	return sum;
}

static struct backlog of_transport(char *folder)
{
	char *info = read_text("%s/xprt_info", folder), *server = read_line("%s/dstaddr", folder);
	/* Each RPC sleeps on one of the binding, sending, pending and backlog queues. */
	struct backlog backlog = { PROTOCOL_NFS, .requests = sum_after(info, "_q_len=") };

	snprintf(backlog.name, sizeof(backlog.name), "%s", server ?: "?");
	free(server);
	free(info);
	return backlog;
}

static struct backlog of_disk(char *folder)
{
	char *counts = read_line("%s/inflight", folder), *writes;
	struct backlog backlog = { PROTOCOL_RNBD };

	if (counts) {
		backlog.requests = strtoull(counts, &writes, 10);
		backlog.requests += strtoull(writes, NULL, 10);
	}
	snprintf(backlog.name, sizeof(backlog.name), "%s", basename(folder));
	free(counts);
	return backlog;
}

static unsigned int add_all(struct backlog *backlogs, unsigned int count, const char *pattern,
			    struct backlog (*read_one)(char *folder))
{
	glob_t found = find_paths("%s", pattern);

	for (size_t i = 0; i < found.gl_pathc && count < BACKLOGS_MAX; i++) {
		struct backlog next = read_one(found.gl_pathv[i]), *same = backlogs;

		while (same < backlogs + count && strcmp(same->name, next.name) != 0)
			same++;
		if (same < backlogs + count)
			same->requests += next.requests;
		else if (next.requests)
			backlogs[count++] = next;
	}
	globfree(&found);
	return count;
}

unsigned int read_backlogs(struct backlog backlogs[BACKLOGS_MAX])
{
	unsigned int count;

	count = add_all(backlogs, 0, "/sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma",
			of_transport);
	return add_all(backlogs, count, "/sys/block/rnbd*", of_disk);
}
