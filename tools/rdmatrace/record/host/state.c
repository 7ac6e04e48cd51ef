// SPDX-License-Identifier: GPL-2.0
/* Writes what "status" would show of devices, ports and storage as facts of a recording. */
#include <stdio.h>

#include "lib/files.h"
#include "model/protocol_info.h"
#include "record/host/facts.h"
#include "record/host/ports.h"

/* Those that are down are all written. */
#define STORAGE_LISTED	256

struct state_writer {
	struct status_sink sink;
	struct fact_sink *out;
	unsigned int storage_count;
};

static void write_device(struct fact_sink *out, const struct status_device *device)
{
	fact_write(out, "device", "%s %s %s %s", device->name, fact_word(device->driver).text,
		   fact_word(device->firmware).text, fact_word(device->model).text);
}

static void write_link(struct fact_sink *out, const struct status_port *port)
{
	char mtu[STATUS_WORD] = "-";

	if (known(port->rdma_mtu))
		status_print(mtu, "%lld", port->rdma_mtu);
	fact_write(out, "link", "%s %s %s %s", port->name, fact_word(port->link_layer).text, mtu,
		   fact_word(port->interface).text);
}

static void write_storage(struct state_writer *writer, const struct status_storage *storage)
{
	static const char *const healths[] = {
		[STORAGE_UNJUDGED] = "-", [STORAGE_UP] = "up", [STORAGE_DOWN] = "down",
	};

	if (storage->health != STORAGE_DOWN && writer->storage_count++ >= STORAGE_LISTED)
		return;
	fact_write(writer->out, "storage", "%s %s %s %s %s %s %s %s", protocol_name(storage->protocol),
		   storage->side == SIDE_SERVER ? "server" : "client", healths[storage->health],
		   storage->kind, fact_word(storage->transport).text, fact_word(storage->state).text,
		   fact_word(storage->peer).text, fact_word(storage->name).text);
}

static void write_row(struct status_sink *sink, enum status_kind kind, const void *row, size_t size)
{
	struct state_writer *writer = container_of(sink, struct state_writer, sink);

	if (kind == STATUS_DEVICE)
		write_device(writer->out, row);
	else if (kind == STATUS_PORT)
		write_link(writer->out, row);
	else if (kind == STATUS_STORAGE)
		write_storage(writer, row);
}

void state_write(struct fact_sink *out)
{
	struct state_writer writer = { { write_row }, out };
	glob_t devices = find_paths(RDMA_DEVICES);

	for (size_t i = 0; i < devices.gl_pathc; i++)
		device_read_status(&writer.sink, devices.gl_pathv[i]);
	globfree(&devices);
	for_each_recording(recording)
		if (recording->read_status)
			recording->read_status(&writer.sink);
	if (writer.storage_count > STORAGE_LISTED)
		fact_write(out, "storage_left_out", "%u", writer.storage_count - STORAGE_LISTED);
}
