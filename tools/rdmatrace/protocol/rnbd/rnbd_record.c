// SPDX-License-Identifier: GPL-2.0
/* What to record of RNBD. */
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/rnbd/rnbd_agent.h"
#include "protocol/rnbd/rnbd_record.h"

#define MINOR_BITS	20

static u64 client_major;		/* of its disks; 0 while it is not loaded */

static bool survey(const char *peer, bool first)
{
	char *devices = read_text("/proc/devices");
	char *found = devices ? strstr(devices, " rnbd\n") : NULL;
	u64 before = client_major;

	while (found && found > devices && found[-1] != '\n')
		found--;
	client_major = found ? strtoul(found, NULL, 10) : 0;
	free(devices);
	return client_major != before;
}

static char *filter_client(const struct event_choice *event)
{
	if (strcmp(event->system, "block") != 0 || !strstr(event->format, "field:dev_t dev;"))
		return NULL;
	return xasprintf("dev >= %llu && dev < %llu", client_major << MINOR_BITS,
			 (client_major + 1) << MINOR_BITS);
}

/* Once the queue is full a worker sends each request, and only its bio says whose it is. */
static bool client_needs(const struct event_choice *event)
{
	if (!strcmp(event->name, "block_bio_queue"))
		return true;
	return event->build != BUILD_INSTRUMENTED &&
	       (!strcmp(event->name, "block_rq_issue") || !strcmp(event->name, "block_rq_requeue") ||
		!strcmp(event->name, "block_rq_complete"));
}

static void write_facts(struct fact_sink *sink)
{
	if (client_major)
		fact_write(sink, "rnbd_major", "%llu", client_major);
}

static void read_backlogs(struct backlogs *backlogs)
{
	glob_t disks = find_paths("/sys/block/rnbd*");

	for (size_t i = 0; i < disks.gl_pathc; i++) {
		char *counts = read_line("%s/inflight", disks.gl_pathv[i]), *writes;
		u64 reads = strtoull(counts ?: "", &writes, 10);

		backlog_add(backlogs, PROTOCOL_RNBD, basename(disks.gl_pathv[i]),
			    reads + strtoull(writes, NULL, 10));
		free(counts);
	}
	globfree(&disks);
}

/*
 * The stock RTRS events copy NAME_MAX bytes from a name that is shorter, or NULL until
 * the first connect, which oopses. The upstream fix leaves no mark in the format, so
 * only this project's build is known to be safe.
 */
static const struct traced_driver drivers[] = {
	{
		.name = "RNBD client",
		.module = "rnbd_client",
		.system = "rtrs_clt",
		.own_event = "rtrs_clt/rtrs_clt_path_state",
		.debugfs = "rtrs",
		.systems = (const struct traced_system[]){
			{ "rnbd_clt", SYSTEM_WHOLE },
			{ "rtrs_clt", SYSTEM_WHOLE | SYSTEM_UNSAFE_IF_STOCK },
			{ "block", SYSTEM_AS_NEEDED },
			{}
		},
		.also_needs = client_needs,
		.filter = filter_client,
	}, {
		.name = "RNBD server",
		.module = "rnbd_server",
		.system = "rnbd_srv",
		.untraced_lacks = "its requests; record a client for those",
		.own_event = "rtrs_srv/rtrs_srv_path_state",
		.debugfs = "rtrs",
		.systems = (const struct traced_system[]){
			{ "rnbd_srv", SYSTEM_WHOLE },
			{ "rtrs_srv", SYSTEM_WHOLE | SYSTEM_UNSAFE_IF_STOCK },
			/*
			 * Only these show when a stock server has finished a request. They
			 * are not filtered, since a client can open any disk at any moment.
			 */
			{ "block", SYSTEM_STOCK_ONLY },
			{}
		},
	},
	{}
};

const struct protocol_recording rnbd_recording = {
	.drivers = drivers,
	.agent = &rnbd_agent,
	.modules = (const char *const []){
		"rtrs_core", "rtrs_client", "rtrs_server", "rnbd_client", "rnbd_server", NULL
	},
	.plain_facts = (const char *const []){ "rnbd_major", NULL },
	.survey = survey,
	.write_facts = write_facts,
	.read_backlogs = read_backlogs,
	.read_status = rnbd_read_status,
};
