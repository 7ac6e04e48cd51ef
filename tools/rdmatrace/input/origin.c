// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "input/origin.h"

#define RANK_DIGITS_MAX	9

static struct machine *get_machine(struct table *machines, const char *name, u64 boot_id)
{
	struct machine *machine = table_get(machines, (uintptr_t)name, boot_id);

	if (machine)
		return machine;
	machine = table_new(machines, sizeof(*machine), UINT32_MAX, (uintptr_t)name, boot_id);
	machine->name = name;
	machine->index = table_count(machines) - 1;
	machine->clock_origin_ns = UNKNOWN;
	return machine;
}

struct trace_origin *origin_get(struct trace_origins *origins, const char *host, u64 boot_id,
				u64 tracer_id, s64 rank)
{
	struct machine *machine = get_machine(&origins->machines, host, boot_id);
	u64 key = hash64(tracer_id) ^ rank;
	struct trace_origin *origin = table_get(&origins->all, machine->index, key);

	if (origin)
		return origin;
	origin = table_new(&origins->all, sizeof(*origin), UINT32_MAX, machine->index, key);
	origin->index = table_count(&origins->all) - 1;
	origin->machine = machine;
	origin->rank = rank;
	return origin;
}

void origins_free(struct trace_origins *origins)
{
	table_delete_all(&origins->machines);
	table_delete_all(&origins->all);
}

s64 rank_in_path(const char *path)
{
	s64 rank = UNKNOWN;

	while ((path = strcasestr(path, "rank"))) {
		size_t digits;

		path += strlen("rank");
		path += *path && strchr("-_.", *path);
		digits = strspn(path, "0123456789");
		if (digits && digits <= RANK_DIGITS_MAX)
			rank = strtol(path, NULL, 10);
	}
	return rank;
}
