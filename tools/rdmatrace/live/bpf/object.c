// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "live/bpf/object.h"

void harvest_clear(struct harvest *harvest)
{
	free(harvest->records);
	free(harvest->cells);
	*harvest = (struct harvest){};
}

#ifdef HAVE_LIBBPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define OPTIONAL_PREFIX	"maybe_"

struct loaded_agent {
	struct bpf_object *object;
	struct bpf_link **links;
	unsigned int link_count;
	struct agent_control *control;
	struct ring_buffer *ring;
	struct harvest *harvest;	/* while the ring is read */
	int cells, grace_period, filler, owners, walk;
};

/* The first program that libbpf has complained of. */
static char refused[64];

static __printf(2, 0) int take_message(enum libbpf_print_level level, const char *format,
				       va_list args)
{
	char *text;

	if (level != LIBBPF_WARN || vasprintf(&text, format, args) < 0)
		return 0;
	if (getenv("RDMATRACE_BPF_LOG"))
		fputs(text, stderr);
	if (!*refused && sscanf(text, "libbpf: prog '%63[^']", refused) != 1)
		*refused = '\0';
	free(text);
	return 0;
}

static int take_record(void *context, void *record, size_t size)
{
	struct harvest *harvest = ((struct loaded_agent *)context)->harvest;

	harvest->records = xgrow(harvest->records, harvest->record_count, &harvest->record_room,
				 sizeof(*harvest->records));
	harvest->records[harvest->record_count++] = *(const struct agent_record *)record;
	return 0;
}

static char *attach_all(struct loaded_agent *agent)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, agent->object) {
		const char *name = bpf_program__name(program);
		struct bpf_link *link;

		if (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL) {
			agent->walk = bpf_program__fd(program);
			continue;
		}
		link = bpf_program__attach(program);
		if (!link && errno == ENOENT && !strncmp(name, OPTIONAL_PREFIX, strlen(OPTIONAL_PREFIX)))
			continue;
		if (!link)
			return xasprintf("cannot attach to %s: %s",
					 bpf_program__section_name(program), strerror(errno));
		agent->links = xreallocarray(agent->links, agent->link_count + 1, sizeof(void *));
		agent->links[agent->link_count++] = link;
	}
	return NULL;
}

static char *open_maps(struct loaded_agent *agent)
{
	const struct bpf_object *object = agent->object;
	void *control = mmap(NULL, sizeof(*agent->control), PROT_READ | PROT_WRITE, MAP_SHARED,
			     bpf_object__find_map_fd_by_name(object, ".bss"), 0);

	if (control == MAP_FAILED)
		return xasprintf("cannot map the programs' variables: %s", strerror(errno));
	agent->control = control;
	agent->cells = bpf_object__find_map_fd_by_name(object, "cells");
	agent->grace_period = bpf_object__find_map_fd_by_name(object, "grace_period");
	agent->filler = bpf_object__find_map_fd_by_name(object, "filler");
	agent->owners = bpf_object__find_map_fd_by_name(object, "owners");
	agent->ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "records"),
				       take_record, agent, NULL);
	return agent->ring ? NULL : xasprintf("cannot map the ring buffer: %s", strerror(errno));
}

struct loaded_agent *object_load(const struct agent_image *image, char **why)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "rdmatrace");
	struct loaded_agent *agent;

	if (!image->size) {
		*why = xstrdup("this rdmatrace was built without clang");
		return NULL;
	}
	*refused = '\0';
	libbpf_set_print(take_message);
	agent = xzalloc(sizeof(*agent));
	agent->object = bpf_object__open_mem(image->bytes, image->size, &options);
	if (!agent->object || bpf_object__load(agent->object))
		*why = xasprintf("the kernel refused the BPF program%s%s: %s", *refused ? " " : "s",
				 refused, strerror(errno));
	else
		*why = open_maps(agent) ?: attach_all(agent);
	if (!*why)
		return agent;
	object_close(agent);
	return NULL;
}

void object_close(struct loaded_agent *agent)
{
	for (unsigned int i = 0; i < agent->link_count; i++)
		bpf_link__destroy(agent->links[i]);
	ring_buffer__free(agent->ring);
	if (agent->control)
		munmap(agent->control, sizeof(*agent->control));
	bpf_object__close(agent->object);
	free(agent->links);
	free(agent);
}

volatile struct agent_control *object_control(const struct loaded_agent *agent)
{
	return agent->control;
}

static void read_ring(struct loaded_agent *agent, struct harvest *harvest)
{
	agent->harvest = harvest;
	ring_buffer__consume(agent->ring);
	agent->harvest = NULL;
}

/* Takes the cell @number, which counts from 1, and all that are older. */
static void empty_cells(int map, u32 number, struct harvest *harvest)
{
	static const struct agent_cell free_cell;

	while (number) {
		struct agent_cell *cell;
		u32 place = number - 1;

		harvest->cells = xgrow(harvest->cells, harvest->cell_count, &harvest->cell_room,
				       sizeof(*harvest->cells));
		cell = &harvest->cells[harvest->cell_count++];
		if (bpf_map_lookup_elem(map, &place, cell) ||
		    bpf_map_update_elem(map, &place, &free_cell, BPF_ANY))
			die("cannot empty a BPF map: %s", strerror(errno));
		number = cell->older;
	}
}

void object_collect(struct loaded_agent *agent, struct harvest *harvest)
{
	volatile struct agent_control *control = agent->control;
	u32 half = control->round % 2;

	if (control->newest_cell[half]) {
		control->round++;
		control->cells_used = 0;
		if (bpf_map_update_elem(agent->grace_period, &(u32){ 0 }, &agent->filler, BPF_ANY))
			die("cannot wait for the BPF programs: %s", strerror(errno));
		empty_cells(agent->cells, control->newest_cell[half], harvest);
		control->newest_cell[half] = 0;
	}
	read_ring(agent, harvest);
	control->requests_sent = 0;
	control->events_sent = 0;
}

bool object_walk(struct loaded_agent *agent, struct harvest *harvest)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	bool ran = !bpf_prog_test_run_opts(agent->walk, &run) && !run.retval;

	read_ring(agent, harvest);
	return ran;
}

bool object_find_owner(const struct loaded_agent *agent, u32 pid, struct agent_owner *owner)
{
	return !bpf_map_lookup_elem(agent->owners, &pid, owner) && owner->stamp;
}

u64 object_misses(const struct loaded_agent *agent)
{
	struct bpf_program *program;
	u64 misses = 0;

	bpf_object__for_each_program(program, agent->object) {
		struct bpf_prog_info info = {};

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(u32){ sizeof(info) }))
			misses += info.recursion_misses;
	}
	return misses;
}

#else /* Nothing can be loaded, so the rest is never called. */

struct loaded_agent *object_load(const struct agent_image *image, char **why)
{
	*why = xstrdup("this rdmatrace was built without libbpf");
	return NULL;
}

void object_close(struct loaded_agent *agent)
{
}

volatile struct agent_control *object_control(const struct loaded_agent *agent)
{
	return NULL;
}

void object_collect(struct loaded_agent *agent, struct harvest *harvest)
{
}

bool object_walk(struct loaded_agent *agent, struct harvest *harvest)
{
	return false;
}

bool object_find_owner(const struct loaded_agent *agent, u32 pid, struct agent_owner *owner)
{
	return false;
}

u64 object_misses(const struct loaded_agent *agent)
{
	return 0;
}

#endif
