// SPDX-License-Identifier: GPL-2.0
/* Reads the state, rate and counters of RDMA ports. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "record/host/facts.h"

static void write_counters(struct fact_sink *sink, const char *kind, const char *object,
			   const char *folder)
{
	glob_t files = find_paths("%s/*counters/*", folder);
	struct counter_reading reading = {};

	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *name = basename(files.gl_pathv[i]);
		/* "lifespan" is a setting that lives among the counters. */
		char *text = strcmp(name, "lifespan") ? read_line("%s", files.gl_pathv[i]) : NULL;

		if (text && isdigit((u8)*text))
			counter_add(&reading, name, strtoull(text, NULL, 10));
		free(text);
	}
	globfree(&files);
	counters_write(sink, kind, object, &reading);
}

/* These two drivers name themselves in the node's description. */
static bool is_software(const char *device)
{
	char *description = read_line("%s/node_desc", device) ?: xstrdup("");
	bool software = !strcmp(description, "rxe") || strstr(description, "Software iWARP");

	free(description);
	/* A service may have rewritten that. Only these have a network interface as parent. */
	return software || path_exists("%s/parent", device);
}

static void write_port(struct fact_sink *sink, const char *device, const char *port)
{
	/* "4: ACTIVE" and "2.5 Gb/sec (1X SDR)" */
	char *state = read_line("%s/state", port), *rate = read_line("%s/rate", port);
	char *name = xasprintf("%s/%s", basename(device), basename(port));
	const char *word = state ? strrchr(state, ' ') : NULL;

	if (word)
		fact_write(sink, "port", "%s %s %.0f%s", name, word + 1,
			   strtod(rate ?: "0", NULL) * 1e9, is_software(device) ? " software" : "");
	write_counters(sink, "port", name, port);
	free(name);
	free(rate);
	free(state);
}

void ports_write(struct fact_sink *sink)
{
	glob_t devices = find_paths("/sys/class/infiniband/*");

	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *device = devices.gl_pathv[i];
		glob_t ports = find_paths("%s/ports/*", device);

		for (size_t port = 0; port < ports.gl_pathc; port++)
			write_port(sink, device, ports.gl_pathv[port]);
		globfree(&ports);
		write_counters(sink, "device", basename(device), device);
	}
	globfree(&devices);
}
