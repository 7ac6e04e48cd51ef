// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "protocol/recording.h"
#include "record/facts.h"
#include "record/files.h"

#define LINE_MAX_BYTES		900	/* Linux 6.1 cuts a marker at 1024 */
#define CONNECTIONS_LISTED	256

static const char *const modules[] = {
	"rpcrdma", "rtrs_core", "rtrs_client", "rtrs_server", "rnbd_client", "rnbd_server",
};

void fact_write(struct tracer *tracer, const char *name, const char *value, ...)
{
	char line[LINE_MAX_BYTES];
	int length = snprintf(line, sizeof(line), RECORDING_PREFIX "%s=", name);
	va_list args;

	va_start(args, value);
	vsnprintf(line + length, sizeof(line) - length, value, args);
	va_end(args);
	write_text(line, "%s/trace_marker", tracer->instance.path);
}

static void write_module(struct tracer *tracer, const char *module, const char *release)
{
	char *version, *taint;

	if (!path_exists("/sys/module/%s", module))
		return;
	/* A module from the kernel's own tree often has no version but the kernel's. */
	version = read_line("/sys/module/%s/version", module) ?:
		  read_line("/sys/module/%s/srcversion", module);
	taint = read_line("/sys/module/%s/taint", module);
	fact_write(tracer, "module", "%s %s%s", module, version ?: release,
		   taint && strchr(taint, 'O') ? " out-of-tree" : "");
	free(version);
	free(taint);
}

static void write_counters(void *context, const char *kind, const char *object,
			   const struct counter *counters, unsigned int count)
{
	char list[LINE_MAX_BYTES / 2 + sizeof(counters->name) + 24];
	int length = 0;

	for (unsigned int i = 0; i < count; i++) {
		length += snprintf(list + length, sizeof(list) - length, " %s:%llu",
				   counters[i].name, counters[i].value);
		if (length > LINE_MAX_BYTES / 2 || i + 1 == count) {
			fact_write(context, "counters", "%s %.255s%s", kind, object, list);
			length = 0;
		}
	}
}

struct listing {
	struct tracer *tracer;
	unsigned int count;
};

static void write_connection(void *context, const struct cm_connection *connection)
{
	struct listing *listing = context;

	if (listing->count++ < CONNECTIONS_LISTED)
		fact_write(listing->tracer, "connection", "%s %s %u %s %s", connection->module,
			   connection->device, connection->qp_number,
			   address_format(&connection->local).text,
			   address_format(&connection->remote).text);
}

static void write_identity(struct tracer *tracer)
{
	char *drivers = tracer_drivers(tracer);
	struct utsname host;

	uname(&host);
	fact_write(tracer, "format", "%d", RECORDING_FORMAT);
	fact_write(tracer, "wall_offset_ns", "%lld", live_wall_offset());
	fact_write(tracer, "recorder", "%s", RDMATRACE_VERSION);
	fact_write(tracer, "hostname", "%s", host.nodename);
	fact_write(tracer, "kernel", "%s", host.release);
	fact_write(tracer, "drivers", "%s", drivers);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		write_module(tracer, modules[i], host.release);
	fact_write(tracer, "profile", "%s", tracer->options.full ? "full" : "default");
	if (tracer->options.peer)
		fact_write(tracer, "peer", "%s", tracer->options.peer);
	if (tracer->filter.rnbd_major)
		fact_write(tracer, "rnbd_major", "%d", tracer->filter.rnbd_major);
	free(drivers);
}

static void write_backlogs(struct tracer *tracer)
{
	struct backlog backlogs[BACKLOGS_MAX];
	unsigned int count = read_backlogs(backlogs);
	char list[LINE_MAX_BYTES] = "";
	size_t length = 0;

	for (unsigned int i = 0; i < count && length < LINE_MAX_BYTES - 2 * sizeof(*backlogs); i++)
		length += snprintf(list + length, sizeof(list) - length, "%s%llu on %s",
				   i ? ", " : "", backlogs[i].requests, backlogs[i].name);
	fact_write(tracer, "in_flight", "%s", count ? list : "none");
}

void facts_write(struct tracer *tracer)
{
	struct listing listing = { tracer };
	char *mountstats;

	write_identity(tracer);
	tracer_replay_connections(tracer);
	each_cm_connection(write_connection, &listing);
	fact_write(tracer, "connections", "%u", listing.count);
	write_backlogs(tracer);

	each_port_counters(write_counters, tracer);
	mountstats = read_text("/proc/self/mountstats");
	if (mountstats)
		each_mount_counters(mountstats, write_counters, tracer);
	free(mountstats);
}
