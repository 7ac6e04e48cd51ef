/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The maps of an agent, and how it counts a request: see protocol/common/agent_abi.h.
 * A protocol's NAME.bpf.c defines AGENT_CELLS and AGENT_RING_BYTES, and includes this.
 *
 * Nothing here is per CPU, so memory does not grow with their number. Requests contend
 * for a cell only if they have one connection and one process.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_AGENT_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_AGENT_H

#include "protocol/common/agent_abi.h"
#include "protocol/common/bpf/kernel.h"

#define OWNERS_MAX	8192
#define ATTEMPTS_MAX	63

char LICENSE[] SEC("license") = "GPL";

struct agent_control control;

struct cell_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, AGENT_CELLS);
	__uint(key_size, sizeof(struct agent_key));
	__uint(value_size, sizeof(struct agent_cell));
} cells_0 SEC(".maps"), cells_1 SEC(".maps");

/* The command swaps the two. The kernel then waits for the programs that have the old one. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, u32);
	__array(values, struct cell_map);
} open_cells SEC(".maps") = { .values = { &cells_0 } };

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, AGENT_RING_BYTES);
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, OWNERS_MAX);
	__type(key, u32);
	__type(value, struct agent_owner);
} owners SEC(".maps");

/* Too large for the stack. */
static const struct agent_cell empty_cell;
static const struct agent_owner empty_owner;

#define add_to(counter, amount)	((void)__sync_fetch_and_add(&(counter), amount))

static __always_inline u64 time_between(u64 from_ns, u64 to_ns)
{
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

/* The verifier allows no arithmetic on a pointer that it follows. A byte swap makes a number. */
static __always_inline u64 address_of(const void *pointer)
{
	u64 number = (u64)pointer;

	asm("%0 = be64 %0; %0 = be64 %0" : "+r"(number));
	return number;
}

/*
 * Buckets end at 1, 2 and 5 times a power of ten, from 1 us to 100 s, as those of the metrics
 * do. A batch's mean therefore counts where each of its requests would. @fine ones are ten
 * to the decade. This is not static, so that the verifier checks it once, and not at each call.
 */
__noinline int time_bucket(u64 ns, int fine)
{
	u64 unit = NSEC_PER_USEC, digits;
	int decade = 0;

	if (ns <= unit)
		return 0;
	if (ns > unit * 10000) {
		unit *= 10000;
		decade += 4;
	}
	if (ns > unit * 100) {
		unit *= 100;
		decade += 2;
	}
	if (ns > unit * 10) {
		unit *= 10;
		decade++;
	}
	if (!fine)
		return decade * 3 + (ns <= 2 * unit ? 1 : ns <= 5 * unit ? 2 : ns <= 10 * unit ? 3 : 4);
	digits = (ns * 10 + unit - 1) / unit;
	if (digits <= 30)
		return decade * 10 + (digits <= 12 ? 1 : (digits + 4) / 5 - 1);
	return decade * 10 + (digits <= 60 ? (digits + 9) / 10 + 2 :
			      digits <= 100 ? (digits + 19) / 20 + 5 : 11);
}

/* The diagnosis tells apart what fits in one frame, and sizes by powers of four. */
__noinline int size_bucket(u64 bytes)
{
	if (bytes < 8192)
		return bytes <= 1400 ? 0 : bytes < 2048 ? 1 : 2;
	return bytes < 32768 ? 3 : bytes < 131072 ? 4 : bytes < 524288 ? 5 : 6;
}

static __always_inline u64 latency_of(const struct agent_record *record, u8 stages)
{
	u64 ns = 0;

#pragma unroll
	for (int stage = 0; stage < AGENT_STAGES; stage++)
		ns += stages & 1 << stage ? record->ns[stage] : 0;
	return ns;
}

/* Without @fine, stages are told apart only by whether a request has them. */
static __always_inline void make_key(struct agent_key *key, const struct agent_record *record,
				     u8 stages, bool fine)
{
	u64 shape = fine ? 0 : 1ULL << 39 | stages;

#pragma unroll
	for (int stage = 0; fine && stage < AGENT_STAGES; stage++) {
		shape <<= 5;
		if (stages & 1 << stage)
			shape |= time_bucket(record->ns[stage], false) + 1;
	}
	shape = shape << 7 | time_bucket(latency_of(record, stages), fine);
	shape = shape << 3 | size_bucket(record->bytes);
	shape = (shape << 6 | record->attempts) << 7 | record->flags;
	*key = (struct agent_key){
		record->connection, shape << 1 | fine, record->op, record->pid, record->place,
		record->status
	};
}

static __always_inline void add_to_cell(struct agent_cell *cell, const struct agent_record *record,
					u8 stages)
{
	add_to(cell->count, 1);
	add_to(cell->bytes, record->bytes);
	cell->last_ns = record->time_ns;
#pragma unroll
	for (int stage = 0; stage < AGENT_STAGES; stage++)
		if (stages & 1 << stage)
			add_to(cell->ns[stage], record->ns[stage]);
	if (record->flags & AGENT_WAITED) {
		add_to(cell->ns[TIME_CREDIT_WAIT], record->ns[TIME_CREDIT_WAIT]);
		add_to(cell->ns[TIME_SLOT_WAIT], record->ns[TIME_SLOT_WAIT]);
		add_to(cell->ns[TIME_MR_WAIT], record->ns[TIME_MR_WAIT]);
	}
}

static __always_inline void *current_cells(void)
{
	return bpf_map_lookup_elem(&open_cells, &(u32){ 0 });
}

/*
 * The path of nearly every request; give @stages as a constant. If this fails, fill in the
 * record's names and call agent_keep().
 */
static __always_inline bool agent_count(struct agent_record *record, u8 stages)
{
	struct agent_cell *cell;
	struct agent_key key;
	void *cells;

	record->stages = stages;
	if (latency_of(record, stages) >= control.slow_ns)
		record->flags |= AGENT_UNUSUAL;
	if (record->flags & AGENT_UNUSUAL)
		return false;
	make_key(&key, record, stages, true);
	cells = current_cells();
	cell = cells ? bpf_map_lookup_elem(cells, &key) : NULL;
	if (cell)
		add_to_cell(cell, record, stages);
	return cell;
}

/* The command polls, so a wake-up would only cost the traced path. */
static __always_inline bool send_record(struct agent_record *record)
{
	return !bpf_ringbuf_output(&records, record, sizeof(*record), BPF_RB_NO_WAKEUP);
}

/*
 * A map that is filling up gives up detail and not requests: first the buckets of the stages,
 * then the connection and the process. Counts and sums stay exact.
 */
__noinline int agent_keep(struct agent_record *record)
{
	void *cells = current_cells();
	struct agent_cell *cell;
	struct agent_key key;
	bool is_first = false;

	if (!record || !cells)
		return 0;
	if (record->flags & AGENT_UNUSUAL) {
		if (control.requests_sent < AGENT_REQUESTS_MAX && send_record(record)) {
			add_to(control.requests_sent, 1);
			return 0;
		}
		add_to(control.summed, 1);
	}
	make_key(&key, record, record->stages, control.cells_used < AGENT_CELLS / 2);
	cell = bpf_map_lookup_elem(cells, &key);
	if (!cell && control.cells_used >= AGENT_CELLS / 8 * 7) {
		key.connection = 0;
		key.pid = 0;
		key.place = 0;
	}
	if (!cell) {
		is_first = !bpf_map_update_elem(cells, &key, &empty_cell, BPF_NOEXIST);
		cell = bpf_map_lookup_elem(cells, &key);
	}
	if (!cell) {
		add_to(control.lost, 1);
	} else if (is_first) {
		add_to(control.cells_used, 1);
		cell->first = *record;
	} else {
		add_to_cell(cell, record, record->stages);
	}
	return 0;
}

static __always_inline void agent_send_event(struct agent_record *record)
{
	record->kind = AGENT_EVENT;
	record->time_ns = bpf_ktime_get_ns();
	if (control.events_sent < AGENT_EVENTS_MAX && send_record(record))
		add_to(control.events_sent, 1);
	else
		add_to(control.lost, 1);
}

static __always_inline void set_name(struct agent_record *record, const char *name)
{
	bpf_probe_read_kernel_str(record->names.name, sizeof(record->names.name), name);
}

static __always_inline void set_address(u8 *to, const struct __kernel_sockaddr_storage *from)
{
	bpf_probe_read_kernel(to, AGENT_SOCKADDR_BYTES, from);
}

static __always_inline struct kernfs_node *parent_of(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->parent))
		return BPF_CORE_READ(node, parent);
	return BPF_CORE_READ((struct kernfs_node___6_15 *)node, __parent);
}

/* Call this where a request begins, in its caller. Returns the process's id. */
static __always_inline u32 agent_note_owner(void)
{
	struct task_struct *process = bpf_get_current_task_btf()->group_leader;
	struct kernfs_node *cgroup = process->cgroups->dfl_cgrp->kn;
	u32 pid = process->tgid, uid = process->real_cred->euid.val;
	u64 stamp = process->start_time + process->self_exec_id + address_of(cgroup) +
		    ((u64)uid << 32);
	struct agent_owner *owner = bpf_map_lookup_elem(&owners, &pid);

	if (owner && owner->stamp == stamp)
		return pid;
	if (!owner) {
		bpf_map_update_elem(&owners, &pid, &empty_owner, BPF_NOEXIST);
		owner = bpf_map_lookup_elem(&owners, &pid);
		if (!owner)
			return pid;
	}
	owner->uid = uid;
	owner->is_kernel = process->flags & PF_KTHREAD;
	bpf_core_read(owner->name, sizeof(owner->name), &process->comm);
#pragma unroll
	for (int level = 0; level < AGENT_CGROUP_LEVELS; level++, cgroup = parent_of(cgroup))
		bpf_probe_read_kernel_str(owner->cgroups[level], sizeof(owner->cgroups[level]),
					  BPF_CORE_READ(cgroup, name));
	owner->stamp = stamp;
	return pid;
}

#endif
