// SPDX-License-Identifier: GPL-2.0
/* What to record of NVMe over RDMA. */
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/nvme/nvme.h"
#include "protocol/nvme/nvme_agent.h"
#include "protocol/nvme/stores/wire.h"

/* A filter must fit in a page. Events that it would have dropped are left out when read. */
#define FILTER_BYTES	3000

/* Filters that leave out the PCIe controllers, and their disks; NULL if there are none. */
static char *not_local, *not_local_disks;

static bool has_transport(const char *folder, const char *file, const char *name)
{
	char *transport = read_line("%s/%s", folder, file);
	bool has = transport && !strcmp(transport, name);

	free(transport);
	return has;
}

static void leave_out(char **filter, const char *field, unsigned long value)
{
	if (!*filter || strlen(*filter) < FILTER_BYTES)
		list_append(filter, " && ", "%s != %lu", field, value);
}

static void leave_out_disks(char **filter, const char *controller)
{
	glob_t disks = find_paths("%s/nvme*/dev", controller);

	for (size_t i = 0; i < disks.gl_pathc; i++) {
		char *number = read_line("%s", disks.gl_pathv[i]), *minor;
		u32 major = strtoul(number ?: "", &minor, 10);

		if (*minor == ':')
			leave_out(filter, "dev", make_dev(major, strtoul(minor + 1, NULL, 10)));
		free(number);
	}
	globfree(&disks);
}

/* Takes over @filter. True if it differs from the one before. */
static bool renew(char **kept, char *filter)
{
	bool changed = strcmp(filter ?: "", *kept ?: "") != 0;

	free(*kept);
	*kept = filter;
	return changed;
}

/*
 * Only PCIe controllers are left out: they keep their numbers. That of a TCP
 * controller could pass to an RDMA one before the filter is renewed.
 */
static bool survey(const char *peer, bool first)
{
	glob_t found = find_paths("/sys/class/nvme/nvme*");
	char *controllers = NULL, *disks = NULL;
	bool changed;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (!has_transport(found.gl_pathv[i], "transport", "pcie"))
			continue;
		leave_out(&controllers, "ctrl_id",
			  strtoul(basename(found.gl_pathv[i]) + strlen("nvme"), NULL, 10));
		leave_out_disks(&disks, found.gl_pathv[i]);
	}
	globfree(&found);
	changed = renew(&not_local, controllers);
	return renew(&not_local_disks, disks) || changed;
}

static char *filter_client(const struct event_choice *event)
{
	char *filter;

	if (!strcmp(event->system, "nvme"))
		return not_local ? xstrdup(not_local) : NULL;
	if (strcmp(event->system, "block") != 0 || !strstr(event->format, "field:dev_t dev;"))
		return NULL;
	filter = xasprintf("dev >= %u && dev < %u", make_dev(EXTENDED_MAJOR, 0),
			   make_dev(EXTENDED_MAJOR + 1, 0));
	if (not_local_disks)
		list_append(&filter, " && ", "%s", not_local_disks);
	if (!strcmp(event->name, "block_bio_complete"))
		list_append(&filter, " && ", "error != 0");
	return filter;
}

/* Our events do not repeat the block layer's, so a client needs those with either build. */
static bool client_needs(const struct event_choice *event)
{
	static const char *const names[] = {
		"block_bio_queue", "block_bio_remap", "block_bio_complete",
		"block_rq_issue", "block_rq_complete",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(event->name, names[i]))
			return true;
	return false;
}

/* A target's bios give its block size, and without our events the end of each RDMA Read. */
static bool target_needs(const struct event_choice *event)
{
	return !strcmp(event->name, "block_bio_queue") || !strcmp(event->name, "block_bio_remap");
}

/* "traddr=192.0.2.1,trsvcid=4420,..." */
static void write_controller(struct fact_sink *sink, const char *folder)
{
	char *transport = read_line("%s/transport", folder);
	char *address = read_line("%s/address", folder), *rest = address;
	const char *host = NULL, *port = NULL;

	for (const char *item; (item = strsep(&rest, ","));) {
		if (!strncmp(item, "traddr=", strlen("traddr=")))
			host = item + strlen("traddr=");
		else if (!strncmp(item, "trsvcid=", strlen("trsvcid=")))
			port = item + strlen("trsvcid=");
	}
	if (transport && !strcmp(transport, "rdma") && host && port)
		fact_write(sink, "nvme", strchr(host, ':') ? "%s rdma [%s]:%s" : "%s rdma %s:%s",
			   basename(folder), host, port);
	else if (transport)
		fact_write(sink, "nvme", "%s %s", basename(folder), transport);
	free(transport);
	free(address);
}

/* A target does not list its controllers, but its ports may all have one transport. */
static void write_target(struct fact_sink *sink)
{
	glob_t links = find_paths("/sys/kernel/config/nvmet/ports/*/subsystems/*");
	size_t rdma = 0;

	for (size_t i = 0; i < links.gl_pathc; i++) {
		*strstr(links.gl_pathv[i], "/subsystems/") = '\0';
		rdma += has_transport(links.gl_pathv[i], "addr_trtype", "rdma");
	}
	if (links.gl_pathc)
		fact_write(sink, "nvme", "nvmet %s",
			   rdma == links.gl_pathc ? "rdma" : rdma ? "mixed" : "other");
	globfree(&links);
}

static void write_names(struct fact_sink *sink)
{
	glob_t controllers;

	if (!path_exists("/sys/module/nvme_rdma") && !path_exists("/sys/module/nvmet_rdma"))
		return;
	controllers = find_paths("/sys/class/nvme/nvme*");
	for (size_t i = 0; i < controllers.gl_pathc; i++)
		write_controller(sink, controllers.gl_pathv[i]);
	globfree(&controllers);
	write_target(sink);
}

static void read_backlogs(struct backlogs *backlogs)
{
	glob_t paths = find_paths("/sys/class/nvme/nvme*/nvme*/inflight");

	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *counts = read_line("%s", paths.gl_pathv[i]), *writes;
		u64 reads = strtoull(counts ?: "", &writes, 10);

		*strrchr(paths.gl_pathv[i], '/') = '\0';
		if (has_transport(paths.gl_pathv[i], "../transport", "rdma"))
			backlog_add(backlogs, PROTOCOL_NVME, basename(paths.gl_pathv[i]),
				    reads + strtoull(writes, NULL, 10));
		free(counts);
	}
	globfree(&paths);
}

static const struct traced_driver drivers[] = {
	{
		.name = "NVMe host",
		.module = "nvme_rdma",
		.own_event = "nvme_rdma/nvme_rdma_ctrl_open",
		.debugfs = "nvme_rdma",
		.systems = (const struct traced_system[]){
			{ "nvme" }, { "nvme_rdma", SYSTEM_WHOLE }, { "block", SYSTEM_AS_NEEDED }, {}
		},
		.also_needs = client_needs,
		.filter = filter_client,
		.probes = nvme_host_probes,
	}, {
		.name = "NVMe target",
		.module = "nvmet_rdma",
		.own_event = "nvmet_rdma/nvmet_rdma_ctrl_open",
		.debugfs = "nvmet_rdma",
		.systems = (const struct traced_system[]){
			{ "nvmet" }, { "nvmet_rdma", SYSTEM_WHOLE }, { "block", SYSTEM_AS_NEEDED }, {}
		},
		.also_needs = target_needs,
		.probes = nvme_target_probes,
	},
	{}
};

const struct protocol_recording nvme_recording = {
	.drivers = drivers,
	.agent = &nvme_agent,
	.modules = (const char *const []){ "nvme_rdma", "nvmet_rdma", NULL },
	.keyed_facts = (const char *const []){ "nvme", NULL },
	.survey = survey,
	.write_names = write_names,
	.read_backlogs = read_backlogs,
	.read_status = nvme_read_status,
};
