/* SPDX-License-Identifier: GPL-2.0 */
/* An agent's programs and maps in the running kernel. Only this uses libbpf. */
#ifndef RDMATRACE_LIVE_BPF_OBJECT_H
#define RDMATRACE_LIVE_BPF_OBJECT_H

#include "protocol/common/agent.h"

struct loaded_agent;

/* What has been taken from the kernel. Start from zeroes, and end with harvest_clear(). */
struct harvest {
	struct agent_record *records;
	unsigned int record_count, record_room;
	struct agent_cell *cells;
	unsigned int cell_count, cell_room;
};

/*
 * Loads and attaches the programs, which count nothing until control->counting is set.
 * Returns NULL and sets *@why, which the caller frees, if that fails.
 */
struct loaded_agent *object_load(const struct agent_image *image, char **why);
void object_close(struct loaded_agent *agent);
volatile struct agent_control *object_control(const struct loaded_agent *agent);

/* Takes every cell and record so far. It waits for an RCU grace period. */
void object_collect(struct loaded_agent *agent, struct harvest *harvest);
/* Adds the records of a walk, and any others that have come. False if it could not run. */
bool object_walk(struct loaded_agent *agent, struct harvest *harvest);
bool object_find_owner(const struct loaded_agent *agent, u32 pid, struct agent_owner *owner);
/* How often the kernel has skipped a program, because that had interrupted itself. */
u64 object_misses(const struct loaded_agent *agent);

void harvest_clear(struct harvest *harvest);

#endif
