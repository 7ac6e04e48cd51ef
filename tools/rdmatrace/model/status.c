// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/files.h"
#include "model/status.h"

/* The columns of a disk's "stat" that count finished reads, writes, discards and flushes. */
#define FINISHED_COLUMNS	(BIT(0) | BIT(4) | BIT(11) | BIT(15))

struct disk_reading {
	s64 in_flight;			/* UNKNOWN if the disk keeps no statistics */
	u64 finished;
};

struct watched_storage {
	struct status_storage storage;
	glob_t disks;
	struct disk_reading *before;
};

void *status_list_add(struct status_list *list, const void *row, size_t size)
{
	if (!(list->count & (list->count - 1)))
		list->rows = xreallocarray(list->rows, 2 * list->count + 1, size);
	return memcpy((char *)list->rows + list->count++ * size, row, size);
}

bool status_pause(const struct status_sink *sink)
{
	struct timespec left = { STATUS_WATCH_NS / NSEC_PER_SEC, STATUS_WATCH_NS % NSEC_PER_SEC };

	while (sink->watches && nanosleep(&left, &left))
		continue;
	return sink->watches;
}

void status_put_gap(struct status_sink *sink, bool needed, const char *what, const char *why, ...)
{
	struct status_gap gap = { .needed = needed };
	va_list args;

	va_start(args, why);
	vsnprintf(gap.why, sizeof(gap.why), why, args);
	va_end(args);
	status_copy(gap.what, what);
	status_put(sink, &gap);
}

void status_print_to(char *field, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(field, size, format, args);
	va_end(args);
}

bool status_read_to(char *field, size_t size, const char *path, ...)
{
	char name[PATH_MAX], *line;
	va_list args;
	size_t length;

	va_start(args, path);
	vsnprintf(name, sizeof(name), path, args);
	va_end(args);
	line = read_line("%s", name);
	for (length = line ? strlen(line) : 0; length && isspace((u8)line[length - 1]);)
		length--;
	status_print_to(field, size, "%.*s", (int)length, line ?: "");
	free(line);
	return length;
}

struct status_storage storage_new(enum protocol_id protocol, enum side side, const char *kind,
				  const char *name)
{
	struct status_storage storage = {
		.protocol = protocol,
		.side = side,
		.transport = "rdma",
		.in_flight = UNKNOWN,
		.stuck = UNKNOWN,
	};

	status_copy(storage.kind, kind);
	status_copy(storage.name, name);
	return storage;
}

static struct disk_reading read_disk(const char *folder)
{
	char counts[STATUS_NAME], columns[2 * STATUS_PATH], keeps[STATUS_WORD], *at, *end;
	struct disk_reading reading = { UNKNOWN };

	if ((status_read(keeps, "%s/queue/iostats", folder) && *keeps == '0') ||
	    !status_read(counts, "%s/inflight", folder) || !status_read(columns, "%s/stat", folder))
		return reading;
	reading.in_flight = strtoll(counts, &at, 10);
	reading.in_flight += strtoll(at, NULL, 10);
	at = columns;
	for (u64 wanted = FINISHED_COLUMNS; wanted; wanted >>= 1, at = end)
		reading.finished += strtoull(at, &end, 10) * (wanted & 1);
	return reading;
}

void storage_add(struct status_list *list, const struct status_storage *storage, const char *disks)
{
	struct watched_storage watched = { *storage };

	if (disks)
		watched.disks = find_paths("%s", disks);
	watched.before = xzalloc((watched.disks.gl_pathc + 1) * sizeof(*watched.before));
	for (size_t i = 0; i < watched.disks.gl_pathc; i++)
		watched.before[i] = read_disk(watched.disks.gl_pathv[i]);
	status_list_add(list, &watched, sizeof(watched));
}

/* If a disk has finished nothing, the requests that it held before are still the same ones. */
static void read_again(struct watched_storage *watched, struct status_sink *sink)
{
	struct status_storage *storage = &watched->storage;

	for (size_t i = 0; i < watched->disks.gl_pathc; i++) {
		struct disk_reading now = read_disk(watched->disks.gl_pathv[i]);
		const struct disk_reading *before = &watched->before[i];
		char what[STATUS_PATH];

		if (!known(now.in_flight) || !known(before->in_flight)) {
			status_print(what, "the requests of %s %s", storage->kind, storage->name);
			status_put_gap(sink, storage->side == SIDE_CLIENT, what,
				       "its disk has gone, or has queue/iostats turned off");
			continue;
		}
		storage->in_flight = max64(storage->in_flight, 0) + now.in_flight;
		storage->stuck = max64(storage->stuck, 0);
		if (now.finished == before->finished)
			storage->stuck += min64(now.in_flight, before->in_flight);
	}
}

void storage_watch(struct status_list *list, struct status_sink *sink)
{
	struct watched_storage *all = list->rows;
	bool twice = list->count && status_pause(sink);

	for (size_t i = 0; i < list->count; i++) {
		if (twice)
			read_again(&all[i], sink);
		status_put(sink, &all[i].storage);
		globfree(&all[i].disks);
		free(all[i].before);
	}
	free(all);
	*list = (struct status_list){};
}
