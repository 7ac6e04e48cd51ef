// SPDX-License-Identifier: GPL-2.0
/* Reads the counters of NFS over RDMA mounts, and the requests that their transports hold. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/nfs/nfs_record.h"

#define COLUMNS_MAX	32

/* The numbers after "xprt: rdma" that are worth keeping, by position. */
static const char *const transport_columns[COLUMNS_MAX] = {
	[2] = "connects",
	[7] = "bad_xids",
	[18] = "failed_marshals",
	[19] = "bad_replies",
	[21] = "mrs_recycled",
	[22] = "mrs_orphaned",
	[23] = "mrs_allocated",
};

enum op_column {
	OP_COUNT,
	OP_TRANSMISSIONS,
	OP_TIMEOUTS,
	OP_RTT_MS = 6,
	OP_EXECUTE_MS,
};

static void parse_columns(const char *text, u64 *columns)
{
	char *end;

	for (int i = 0; i < COLUMNS_MAX; i++, text = end)
		columns[i] = strtoull(text, &end, 10);
}

static void add_transport(struct counter_reading *reading, const char *numbers)
{
	u64 columns[COLUMNS_MAX];

	parse_columns(numbers, columns);
	for (int i = 0; i < COLUMNS_MAX; i++)
		if (transport_columns[i])
			counter_add(reading, transport_columns[i], columns[i]);
}

static void add_operation(struct counter_reading *reading, char *line)
{
	char *colon = strchr(line, ':');
	u64 columns[COLUMNS_MAX];

	if (!colon || !isupper((u8)*line))
		return;
	*colon = '\0';
	parse_columns(colon + 1, columns);
	counter_add(reading, line, columns[OP_COUNT]);
	if (!strcmp(line, "READ") || !strcmp(line, "WRITE")) {
		counter_add(reading, *line == 'R' ? "READ_rtt_ms" : "WRITE_rtt_ms",
			    columns[OP_RTT_MS]);
		counter_add(reading, *line == 'R' ? "READ_execute_ms" : "WRITE_execute_ms",
			    columns[OP_EXECUTE_MS]);
	}
	counter_add(reading, "retransmits", max64(columns[OP_TRANSMISSIONS] - columns[OP_COUNT], 0));
	counter_add(reading, "major_timeouts", columns[OP_TIMEOUTS]);
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Reads the indented lines that follow a mount's own. Only RDMA mounts give counters. */
static void read_mount(char **rest, struct counter_reading *reading)
{
	bool rdma = false, in_operations = false;

	while (*rest && isspace((u8)**rest)) {
		char *line = strsep(rest, "\n");
		const char *numbers;

		line += strspn(line, " \t");
		numbers = after(line, "xprt:\trdma ");
		if (numbers) {
			rdma = true;
			add_transport(reading, numbers);
		} else if (rdma && in_operations) {
			add_operation(reading, line);
		}
		in_operations |= !strcmp(line, "per-op statistics");
	}
}

void nfs_each_mount_counters(void (*visit)(const char *point, struct counter_reading *reading,
					   void *context), void *context)
{
	static const char mounted_on[] = " mounted on ";
	char *mountstats = nfs_read_mount_table("mountstats"), *rest = mountstats;

	while (rest) {
		char *point = strstr(strsep(&rest, "\n"), mounted_on);
		struct counter_reading reading = {};

		if (!point)
			continue;
		read_mount(&rest, &reading);
		/* The kernel escapes spaces in the path. */
		point += strlen(mounted_on);
		if (reading.count)
			visit(strsep(&point, " "), &reading, context);
	}
	free(mountstats);
}

static void write_counters(const char *point, struct counter_reading *reading, void *sink)
{
	counters_write(sink, "mount", point, reading);
}

void nfs_write_mount_counters(struct fact_sink *sink)
{
	nfs_each_mount_counters(write_counters, sink);
}

u64 nfs_sum_after(const char *text, const char *label)
{
	u64 sum = 0;

	while (text && (text = strstr(text, label))) {
		text += strlen(label);
		sum += strtoull(text, NULL, 10);
	}
	return sum;
}

/* Linux before 5.14 shows no queues in sysfs, but debugfs has a line for each task. */
static void read_debugfs_backlogs(struct backlogs *backlogs)
{
	glob_t clients = find_paths(DEBUGFS_CLIENTS "/*");

	backlogs->incomplete |= !path_exists(DEBUGFS_CLIENTS);
	for (size_t i = 0; i < clients.gl_pathc; i++) {
		char *info = read_text("%s/xprt/info", clients.gl_pathv[i]);
		char *server = info && strstr(info, "netid: rdma") ? strstr(info, "addr:  ") : NULL;
		char *tasks = server ? read_text("%s/tasks", clients.gl_pathv[i]) : NULL;
		u64 count = 0;

		for (const char *at = tasks; at && *at; at++)
			count += *at == '\n';
		if (count) {
			server += strlen("addr:  ");
			backlog_add(backlogs, PROTOCOL_NFS, strsep(&server, "\n"), count);
		}
		backlogs->incomplete |= !info;
		free(tasks);
		free(info);
	}
	globfree(&clients);
}

static void read_switch_backlog(struct backlogs *backlogs, const char *folder)
{
	glob_t found = find_paths("%s/xprt-*-rdma", folder);
	char *closed_server = NULL, *info;
	u64 counted = 0;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *server = read_line("%s/dstaddr", found.gl_pathv[i]);
		u64 count;

		/* Each RPC sleeps on one of the binding, sending, pending and backlog queues. */
		info = read_text("%s/xprt_info", found.gl_pathv[i]);
		count = nfs_sum_after(info, "_q_len=");
		backlog_add(backlogs, PROTOCOL_NFS, server ?: "?", count);
		counted += count;
		if (!closed_server && info && after(info, "<closed>"))
			closed_server = server;
		else
			free(server);
		free(info);
	}
	globfree(&found);

	/* A transport that is not connected hides its queues, but its switch counts them. */
	info = closed_server ? read_text("%s/xprt_switch_info", folder) : NULL;
	if (nfs_sum_after(info, "queue_len=") > counted)
		backlog_add(backlogs, PROTOCOL_NFS, closed_server,
			    nfs_sum_after(info, "queue_len=") - counted);
	free(closed_server);
	free(info);
}

void nfs_read_backlogs(struct backlogs *backlogs)
{
	glob_t switches = find_paths(RPC_SWITCHES);

	for (size_t i = 0; i < switches.gl_pathc; i++)
		read_switch_backlog(backlogs, switches.gl_pathv[i]);
	globfree(&switches);
	if (path_exists("/sys/module/rpcrdma") && !path_exists("/sys/kernel/sunrpc"))
		read_debugfs_backlogs(backlogs);
}
