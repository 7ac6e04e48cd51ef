// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/files.h"
#include "protocol/recording.h"
#include "record/host/facts.h"
#include "record/host/owners.h"
#include "record/host/sampler.h"

#define CONNECTIONS_LISTED	256

static void write_module(struct fact_sink *sink, const char *module, const char *release)
{
	char *version, *taint;

	if (!path_exists("/sys/module/%s", module))
		return;
	/* A module from the kernel's own tree often has no version but the kernel's. */
	version = read_line("/sys/module/%s/version", module) ?:
		  read_line("/sys/module/%s/srcversion", module);
	taint = read_line("/sys/module/%s/taint", module);
	fact_write(sink, "module", "%s %s%s", module, version ?: release,
		   taint && strchr(taint, 'O') ? " out-of-tree" : "");
	free(version);
	free(taint);
}

struct listing {
	struct fact_sink *sink;
	unsigned int count;
};

static void write_connection(void *context, const struct cm_connection *connection)
{
	struct listing *listing = context;

	if (listing->count++ < CONNECTIONS_LISTED)
		fact_write(listing->sink, "connection", "%s %s %u %s %s", connection->module,
			   connection->device, connection->qp_number,
			   address_format(&connection->local).text,
			   address_format(&connection->remote).text);
}

static void write_identity(struct tracer *tracer)
{
	struct fact_sink *sink = &tracer->marker;
	char *drivers = tracer_drivers(tracer), *probes = probes_names(&tracer->probes);
	struct utsname host;

	uname(&host);
	fact_write(sink, "format", "%d", RECORDING_FORMAT);
	owners_restart(tracer->owners, live_now());
	fact_write(sink, "wall_offset_ns", "%lld", live_wall_offset());
	fact_write(sink, "recorder", "%s", RDMATRACE_VERSION);
	fact_write(sink, "hostname", "%s", host.nodename);
	fact_write(sink, "kernel", "%s", host.release);
	fact_write(sink, "drivers", "%s", drivers);
	for_each_recording(recording)
		for_each_name(module, recording->modules)
			write_module(sink, *module, host.release);
	fact_write(sink, "profile", "%s", tracer->options.full ? "full" : "default");
	if (probes)
		fact_write(sink, "probes", "%s", probes);
	if (tracer->options.peer)
		fact_write(sink, "peer", "%s", tracer->options.peer);
	free(drivers);
	free(probes);
}

static void write_backlogs(struct fact_sink *sink)
{
	struct backlogs backlogs = backlogs_read();
	char *list = NULL;
	u64 rest = 0;

	for (unsigned int i = 0; i < backlogs.count; i++) {
		const struct backlog *each = &backlogs.items[i];

		if (list && strlen(list) > FACT_LINE_BYTES - 3 * sizeof(*each))
			rest += each->requests;
		else
			list_append(&list, ", ", "%llu on %s", each->requests, each->name);
	}
	if (rest)
		list_append(&list, ", ", "%llu on others", rest);
	if (list || !backlogs.incomplete)
		fact_write(sink, "in_flight", "%s", list ?: "none");
	free(list);
	free(backlogs.items);
}

void facts_write(struct tracer *tracer)
{
	struct fact_sink *sink = &tracer->marker;
	struct listing listing = { sink };

	write_identity(tracer);
	tracer_replay_connections(tracer);
	if (tracer->lacks)
		fact_write(sink, "lacks", "%s", tracer->lacks);
	each_cm_connection(write_connection, &listing);
	fact_write(sink, "connections", "%u", listing.count);
	write_backlogs(sink);
	sampler_write_all(tracer->sampler);
	state_write(sink);
	for_each_recording(recording)
		if (recording->write_facts)
			recording->write_facts(sink);
}
