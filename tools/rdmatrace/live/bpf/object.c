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
	free(harvest->keys);
	free(harvest->cells);
	*harvest = (struct harvest){};
}

#ifdef HAVE_LIBBPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define OPTIONAL_PREFIX	"maybe_"
/* The kernel gives whole hash chains, so each call must have room for the longest. */
#define CELLS_PER_CALL	256

struct loaded_agent {
	struct bpf_object *object;
	struct bpf_link **links;
	unsigned int link_count;
	struct agent_control *control;
	struct ring_buffer *ring;
	struct harvest *harvest;	/* while the ring is read */
	int cells[2], open_cells, owners, walk;
	unsigned int open;		/* which of @cells */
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

	if (harvest->record_count == harvest->record_room) {
		harvest->record_room = 2 * harvest->record_room + 16;
		harvest->records = xreallocarray(harvest->records, harvest->record_room,
						 sizeof(*harvest->records));
	}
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
	agent->cells[0] = bpf_object__find_map_fd_by_name(object, "cells_0");
	agent->cells[1] = bpf_object__find_map_fd_by_name(object, "cells_1");
	agent->open_cells = bpf_object__find_map_fd_by_name(object, "open_cells");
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

static void empty_cells(int map, struct harvest *harvest)
{
	u32 position = 0;
	int error;

	do {
		unsigned int have = harvest->cell_count;
		u32 count = CELLS_PER_CALL;

		harvest->keys = xreallocarray(harvest->keys, have + count, sizeof(*harvest->keys));
		harvest->cells = xreallocarray(harvest->cells, have + count, sizeof(*harvest->cells));
		error = bpf_map_lookup_and_delete_batch(map, &position, &position,
							harvest->keys + have, harvest->cells + have,
							&count, NULL);
		if (error && error != -ENOENT)
			die("cannot read a BPF map: %s", strerror(-error));
		harvest->cell_count += count;
	} while (!error);
}

void object_collect(struct loaded_agent *agent, struct harvest *harvest)
{
	volatile struct agent_control *control = agent->control;

	if (control->cells_used) {
		agent->open = !agent->open;
		/* A cell that is made from here on is counted, whichever map it goes to. */
		control->cells_used = 0;
		if (bpf_map_update_elem(agent->open_cells, &(u32){ 0 }, &agent->cells[agent->open],
					BPF_ANY))
			die("cannot swap two BPF maps: %s", strerror(errno));
		empty_cells(agent->cells[!agent->open], harvest);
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
