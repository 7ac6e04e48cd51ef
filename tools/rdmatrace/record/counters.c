// SPDX-License-Identifier: GPL-2.0
/* Reads the counters of RDMA ports and of NFS over RDMA mounts. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/facts.h"
#include "record/files.h"

#define DEVICES		"/sys/class/infiniband/"
#define COUNTERS_MAX	256
#define MOUNTS_MAX	64
#define COLUMNS_MAX	32

struct reading {
	struct counter counters[COUNTERS_MAX];
	unsigned int count;
};

static void add(struct reading *reading, const char *name, const char *suffix, u64 value)
{
	struct counter *counter = reading->counters, *end = counter + reading->count;
	char full[sizeof(counter->name)];

	snprintf(full, sizeof(full), "%.48s%s", name, suffix);
	while (counter < end && strcmp(counter->name, full) != 0)
		counter++;
	if (counter == end) {
		if (reading->count == COUNTERS_MAX)
			return;
		reading->count++;
		memcpy(counter->name, full, sizeof(full));
		counter->value = 0;
	}
	counter->value += value;
}

static void read_port(const char *port, struct reading *reading)
{
	glob_t files = find_paths("%s/*counters/*", port);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *name = basename(files.gl_pathv[i]);
		/* "lifespan" is a setting that lives among the counters. */
		char *text = strcmp(name, "lifespan") ? read_line("%s", files.gl_pathv[i]) : NULL;

		if (text && isdigit((u8)*text))
			add(reading, name, "", strtoull(text, NULL, 10));
		free(text);
	}
	globfree(&files);
}

void each_port_counters(counters_fn *each, void *context)
{
	glob_t ports = find_paths(DEVICES "*/ports/*");

	for (size_t i = 0; i < ports.gl_pathc; i++) {
		const char *path = ports.gl_pathv[i], *device = path + strlen(DEVICES);
		char *name = xasprintf("%.*s/%s", (int)strcspn(device, "/"), device,
				       basename(path));
		struct reading reading = {};

		read_port(path, &reading);
		each(context, "port", name, reading.counters, reading.count);
		free(name);
	}
	globfree(&ports);
}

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

static void add_transport(struct reading *reading, const char *numbers)
{
	u64 columns[COLUMNS_MAX];

	parse_columns(numbers, columns);
	for (int i = 0; i < COLUMNS_MAX; i++)
		if (transport_columns[i])
			add(reading, transport_columns[i], "", columns[i]);
}

static void add_operation(struct reading *reading, char *line)
{
	char *colon = strchr(line, ':');
	u64 columns[COLUMNS_MAX];

	if (!colon || !isupper((u8)*line))
		return;
	*colon = '\0';
	parse_columns(colon + 1, columns);
	add(reading, line, "", columns[OP_COUNT]);
	if (!strcmp(line, "READ") || !strcmp(line, "WRITE")) {
		add(reading, line, "_rtt_ms", columns[OP_RTT_MS]);
		add(reading, line, "_execute_ms", columns[OP_EXECUTE_MS]);
	}
	add(reading, "retransmits", "", max64(columns[OP_TRANSMISSIONS] - columns[OP_COUNT], 0));
	add(reading, "major_timeouts", "", columns[OP_TIMEOUTS]);
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Reads the indented lines that follow a mount's own. False unless it uses RDMA. */
static bool read_mount(char **rest, struct reading *reading)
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
	return rdma;
}

void each_mount_counters(char *mountstats, counters_fn *each, void *context)
{
	static const char mounted_on[] = " mounted on ";
	unsigned int mounts = 0;

	while (mountstats && mounts < MOUNTS_MAX) {
		char *point = strstr(strsep(&mountstats, "\n"), mounted_on);
		struct reading reading;

		reading.count = 0;
		if (!read_mount(&mountstats, &reading) || !point)
			continue;
		/* The kernel escapes spaces in the path. */
		point += strlen(mounted_on);
		*strchrnul(point, ' ') = '\0';
		each(context, "mount", point, reading.counters, reading.count);
		mounts++;
	}
}
