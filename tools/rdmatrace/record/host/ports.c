// SPDX-License-Identifier: GPL-2.0
/* Reads what RDMA devices are, and the state, rate and counters of their ports. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/host/facts.h"
#include "record/host/ports.h"

/* The most that the headers of RoCE take, and the bounds of its MTU, which is a power of two. */
#define ROCE_HEADER_BYTES	96
#define ROCE_MTU_LEAST		256
#define ROCE_MTU_MOST		4096

static struct counter_reading read_counters(const char *folder)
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
	return reading;
}

static void write_counters(struct fact_sink *sink, const char *kind, const char *object,
			   const char *folder)
{
	struct counter_reading reading = read_counters(folder);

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
	glob_t devices = find_paths(RDMA_DEVICES);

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

/* The last part of where @device's @link leads. */
static void read_link_name(char *name, size_t size, const char *device, const char *link)
{
	char *path = xasprintf("%s/%s", device, link), target[2 * STATUS_PATH] = "";

	if (readlink(path, target, sizeof(target) - 1) > 0)
		status_print_to(name, size, "%s", basename(target));
	free(path);
}

static struct status_device describe_device(const char *folder)
{
	char type[STATUS_WORD], board[STATUS_WORD], vendor[STATUS_WORD], product[STATUS_WORD];
	struct status_device device = {};

	status_copy(device.name, basename(folder));
	if (is_software(folder)) {
		status_read(type, "%s/node_type", folder);
		status_copy(device.driver, strstr(type, "RNIC") ? "siw" : "rxe");
		status_copy(device.model, strstr(type, "RNIC") ? "soft-iWARP" : "soft-RoCE");
		return device;
	}
	read_link_name(device.driver, sizeof(device.driver), folder, "device/driver");
	read_link_name(device.bus_address, sizeof(device.bus_address), folder, "device");
	status_read(device.firmware, "%s/fw_ver", folder);
	status_read(board, "%s/board_id", folder);
	/* irdma and efa do not name their models. */
	if (status_read(type, "%s/hca_type", folder))
		status_print(device.model, "%s%s%s", type, *board ? " " : "", board);
	else if (status_read(vendor, "%s/device/vendor", folder) &&
		 status_read(product, "%s/device/device", folder))
		status_print(device.model, "PCI %04lx:%04lx", strtoul(vendor, NULL, 16),
			     strtoul(product, NULL, 16));
	return device;
}

static void find_interface(struct status_port *port, const char *device, const char *folder)
{
	char number[STATUS_WORD];
	glob_t interfaces;

	if (status_read(port->interface, "%s/gid_attrs/ndevs/0", folder) ||
	    status_read(port->interface, "%s/parent", device))
		return;
	interfaces = find_paths("%s/device/net/*", device);
	for (size_t i = 0; i < interfaces.gl_pathc && !*port->interface; i++)
		if (status_read(number, "%s/dev_port", interfaces.gl_pathv[i]) &&
		    strtol(number, NULL, 10) + 1 == strtol(basename(folder), NULL, 10))
			status_copy(port->interface, basename(interfaces.gl_pathv[i]));
	globfree(&interfaces);
}

/* Only verbs give a port's MTU, but that of RoCE follows from its interface's. */
static void read_mtu(struct status_port *port, const char *device)
{
	char text[STATUS_WORD];

	if (!*port->interface || !status_read(text, "/sys/class/net/%s/mtu", port->interface))
		return;
	port->interface_mtu = strtoll(text, NULL, 10);
	status_read(text, "%s/node_type", device);
	if (strcmp(port->link_layer, "Ethernet") != 0 || strstr(text, "RNIC"))
		return;
	port->rdma_mtu = ROCE_MTU_MOST;
	while (port->rdma_mtu > ROCE_MTU_LEAST &&
	       port->rdma_mtu + ROCE_HEADER_BYTES > port->interface_mtu)
		port->rdma_mtu /= 2;
}

/* "4: ACTIVE" */
static const char *without_number(const char *text)
{
	return text + strspn(text, "0123456789: ");
}

static struct status_port describe_port(const char *device, const char *folder)
{
	struct status_port port = {
		.rate = UNKNOWN, .interface_mtu = UNKNOWN, .rdma_mtu = UNKNOWN, .lid = UNKNOWN,
		.software = is_software(device),
	};
	char text[STATUS_NAME];

	status_print(port.name, "%s/%s", basename(device), basename(folder));
	status_read(text, "%s/state", folder);
	status_copy(port.state, without_number(text));
	status_read(text, "%s/phys_state", folder);
	status_copy(port.physical_state, without_number(text));
	status_read(port.link_layer, "%s/link_layer", folder);
	if (status_read(text, "%s/rate", folder))
		port.rate = (s64)(strtod(text, NULL) * 1e9);
	if (!strcmp(port.link_layer, "InfiniBand") && status_read(text, "%s/lid", folder))
		port.lid = strtoll(text, NULL, 16);
	find_interface(&port, device, folder);
	read_mtu(&port, device);
	return port;
}

struct watched_counters {
	char name[STATUS_NAME];
	const char *folder;
	struct counter_reading before;
};

static void put_rises(struct status_sink *sink, const struct watched_counters *watched)
{
	const struct counter_reading *before = &watched->before;
	struct counter_reading now = read_counters(watched->folder);

	for (const struct counter *each = now.counters; each < now.counters + now.count; each++) {
		struct status_counter counter = { .value = each->value, .rise = UNKNOWN };

		for (unsigned int i = 0; i < before->count; i++)
			if (!strcmp(before->counters[i].name, each->name) &&
			    before->counters[i].value <= each->value)
				counter.rise = (s64)((each->value - before->counters[i].value) &
						     INT64_MAX);
		status_copy(counter.port, watched->name);
		status_copy(counter.name, each->name);
		status_put(sink, &counter);
	}
	free(now.counters);
}

static void watch_counters(struct status_sink *sink, struct watched_counters *all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		all[i].before = read_counters(all[i].folder);
	status_pause(sink);
	for (size_t i = 0; i < count; i++) {
		put_rises(sink, &all[i]);
		free(all[i].before.counters);
	}
}

void device_read_status(struct status_sink *sink, const char *folder)
{
	struct status_device device = describe_device(folder);
	glob_t ports = find_paths("%s/ports/*", folder);
	struct watched_counters *watched = xzalloc((ports.gl_pathc + 1) * sizeof(*watched));

	status_put(sink, &device);
	status_copy(watched->name, device.name);
	watched->folder = folder;
	for (size_t i = 0; i < ports.gl_pathc; i++) {
		struct status_port port = describe_port(folder, ports.gl_pathv[i]);

		status_put(sink, &port);
		status_copy(watched[i + 1].name, port.name);
		watched[i + 1].folder = ports.gl_pathv[i];
	}
	if (sink->watches)
		watch_counters(sink, watched, ports.gl_pathc + 1);
	free(watched);
	globfree(&ports);
}
