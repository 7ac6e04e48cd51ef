// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "live/bpf/collector.h"
#include "record/host/owners.h"

/* Past this, the oldest is looked up once more. */
#define OWNERS_MAX	16384

struct named_owner {
	struct entry entry;
	u64 collection;			/* in which the kernel was last asked */
	u64 stamp;
	const char *process, *user, *job;
};

static const char *intern_and_free(char *text)
{
	const char *name = text ? intern_string(text) : NULL;

	free(text);
	return name;
}

static const char *job_in_kernel(const struct agent_owner *owner)
{
	char *path = NULL, *job;

	for (int level = AGENT_CGROUP_LEVELS - 1; level >= 0; level--)
		list_append(&path, "/", "%.*s", (int)sizeof(owner->cgroups[level]),
			    owner->cgroups[level]);
	job = job_of_cgroups(path, POD_LOGS);
	free(path);
	return intern_and_free(job);
}

/* The agent follows only the unified hierarchy, and knows no process from before it came. */
static void complete_from_proc(struct named_owner *named, s32 pid)
{
	char *cgroups = named->job ? NULL : read_text("/proc/%d/cgroup", pid);

	if (cgroups)
		named->job = intern_and_free(job_of_cgroups(cgroups, POD_LOGS));
	free(cgroups);
	if (!named->process)
		named->process = intern_and_free(read_line("/proc/%d/comm", pid));
}

static void look_up_owner(struct collector *collector, struct named_owner *named, s32 pid)
{
	const struct tracer *tracer = collector->monitor->tracer;
	struct agent_owner owner;
	bool found = object_find_owner(collector->object, pid, &owner);

	if (found ? owner.stamp == named->stamp : named->process != NULL)
		return;
	if (found) {
		named->stamp = owner.stamp;
		named->process = intern(owner.name, strnlen(owner.name, sizeof(owner.name)));
		/* Kernel threads work for everybody. */
		named->user = owner.is_kernel ? NULL :
			      intern_string(owners_user_name(tracer->owners, owner.uid));
		named->job = job_in_kernel(&owner);
	}
	/* In a PID namespace, /proc has other numbers. */
	if (tracer->pages->names)
		complete_from_proc(named, pid);
}

static void name_owner(struct agent *agent, struct request *request)
{
	struct collector *collector = container_of(agent, struct collector, agent);
	struct named_owner *named = table_get(&collector->owners, request->pid, 0) ?:
		table_new_evicting(&collector->owners, sizeof(*named), OWNERS_MAX, request->pid, 0);

	if (named->collection != collector->collections)
		look_up_owner(collector, named, request->pid);
	named->collection = collector->collections;
	/* The session takes one with a thread to be named already. */
	request->tid = request->pid;
	request->process = named->process;
	request->user = named->user;
	request->job = named->job;
}

void collector_start(struct collector *collector, struct monitor *monitor, enum protocol_id protocol,
		     const struct protocol_agent *ops)
{
	collector->monitor = monitor;
	collector->collections = 1;
	collector->collected_ns = live_now();
	collector->checked_ns = collector->collected_ns;
	agent_start(&collector->agent, monitor->session, protocol, ops);
	collector->agent.name_owner = name_owner;
	/* A request that is older than a walk is believed only if that showed it too. */
	collector_walk(collector);
}

void collector_stop(struct collector *collector)
{
	agent_stop(&collector->agent);
	table_delete_all(&collector->owners);
}

/* A record or a cell of a harvest. */
struct timed_item {
	u64 time_ns;
	unsigned int index;		/* the records come first */
};

static int by_time(const void *left, const void *right)
{
	const struct timed_item *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static void take_in_order(struct collector *collector, const struct harvest *harvest)
{
	unsigned int records = harvest->record_count, count = records + harvest->cell_count;
	struct timed_item *items = xreallocarray(NULL, count, sizeof(*items));

	for (unsigned int i = 0; i < count; i++) {
		const struct agent_cell *cell = i < records ? NULL : &harvest->cells[i - records];

		items[i].index = i;
		items[i].time_ns = !cell ? harvest->records[i].time_ns :
					   cell->last_ns ?: cell->first.time_ns;
	}
	qsort(items, count, sizeof(*items), by_time);
	for (unsigned int i = 0; i < count; i++) {
		unsigned int index = items[i].index;

		if (index < records)
			agent_take_record(&collector->agent, &harvest->records[index]);
		else
			agent_take_cell(&collector->agent, &harvest->cells[index - records]);
	}
	collector->monitor->source->info.events += count;
	free(items);
}

/* How far @now is past *@seen, which catches up. */
static u64 rise(u64 *seen, u64 now)
{
	u64 before = *seen;

	*seen = now;
	return now - before;
}

static void report_loss(struct collector *collector, u64 count, s64 since_ns)
{
	struct source_info *info = &collector->monitor->source->info;

	if (!count)
		return;
	info->lost_gaps++;
	info->lost_events += count;
	session_signal(collector->agent.session, &(struct signal){
		.kind = SIGNAL_EVENTS_LOST,
		.cause = CAUSE_BUFFER_OVERRUN,
		.since_ns = since_ns,
		.time_ns = live_now(),
		.count = (s64)count,
	});
}

void collector_empty(struct collector *collector)
{
	volatile struct agent_control *control = object_control(collector->object);
	struct harvest harvest = {};
	s64 since_ns = collector->collected_ns;

	collector->collections++;
	collector->collected_ns = live_now();
	object_collect(collector->object, &harvest);
	take_in_order(collector, &harvest);
	harvest_clear(&harvest);
	report_loss(collector, rise(&collector->seen.lost, control->lost), since_ns);
	collector->summed += rise(&collector->seen.summed, control->summed);
	session_edit_mrs(collector->agent.session, collector->agent.protocol)->waits +=
		rise(&collector->seen.mr_waits, control->mr_waits);
}

void collector_walk(struct collector *collector)
{
	struct harvest harvest = {};
	s64 now_ns = live_now();
	bool ran = object_walk(collector->object, &harvest);
	unsigned int walked = 0;

	for (unsigned int i = 0; i < harvest.record_count; i++) {
		const struct agent_record *record = &harvest.records[i];

		if (record->kind == AGENT_PENDING || record->kind == AGENT_OPEN)
			harvest.records[walked++] = *record;
		else
			agent_take_record(&collector->agent, record);
	}
	agent_take_walk(&collector->agent, harvest.records, walked, now_ns,
			ran && !object_control(collector->object)->walk_left_out);
	harvest_clear(&harvest);
	report_loss(collector, rise(&collector->seen.misses, object_misses(collector->object)),
		    collector->checked_ns);
	collector->checked_ns = now_ns;
}
