/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every agent has: a ring for its records, and a table of the processes that make requests.
 * A protocol's NAME.bpf.c defines AGENT_RING_BYTES, and includes this.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_AGENT_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_AGENT_H

#include "protocol/common/agent_abi.h"
#include "protocol/common/bpf/kernel.h"

#define OWNERS_MAX	8192
#define NOTED_MAX	1024
#define ATTEMPTS_MAX	63

char LICENSE[] SEC("license") = "GPL";

struct agent_control control;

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

/* By process id: its stamp plus the round in which it was last looked up there. */
u64 owners_noted[NOTED_MAX] SEC(".data.owners");

/* Too large for the stack. */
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

/* The command polls, so a wake-up would only cost the traced path. */
static __always_inline bool send_record(struct agent_record *record)
{
	return !bpf_ringbuf_output(&records, record, sizeof(*record), BPF_RB_NO_WAKEUP);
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
	u64 *noted = &owners_noted[pid % NOTED_MAX];
	struct agent_owner *owner;

	/* One lookup a round keeps a process from being evicted. */
	if (*noted == stamp + control.round)
		return pid;
	*noted = stamp + control.round;
	owner = bpf_map_lookup_elem(&owners, &pid);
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
