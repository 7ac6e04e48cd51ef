// SPDX-License-Identifier: GPL-2.0
/* Reads the counters of RDMA ports. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "record/host/facts.h"

#define DEVICES		"/sys/class/infiniband/"

static void read_counters(const char *folder, struct counter_reading *reading)
{
	glob_t files = find_paths("%s/*counters/*", folder);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *name = basename(files.gl_pathv[i]);
		/* "lifespan" is a setting that lives among the counters. */
		char *text = strcmp(name, "lifespan") ? read_line("%s", files.gl_pathv[i]) : NULL;

		if (text && isdigit((u8)*text))
			counter_add(reading, name, strtoull(text, NULL, 10));
		free(text);
	}
	globfree(&files);
}

void ports_write(struct fact_sink *sink)
{
	glob_t ports = find_paths(DEVICES "*/ports/*");

	for (size_t i = 0; i < ports.gl_pathc; i++) {
		const char *path = ports.gl_pathv[i], *device = path + strlen(DEVICES);
		char *name = xasprintf("%.*s/%s", (int)strcspn(device, "/"), device,
				       basename(path));
		struct counter_reading reading = {};

		read_counters(path, &reading);
		counters_write(sink, "port", name, &reading);
		free(name);
	}
	globfree(&ports);
}
