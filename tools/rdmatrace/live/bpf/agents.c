// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/files.h"
#include "live/bpf/collector.h"
#include "live/bpf/agents.h"
#include "record/tracefs/choice.h"

#define POLL_EVERY_NS	NSEC_PER_SEC
/* Long enough for a remount or a server's restart. */
#define IDLE_NS		(10 * NSEC_PER_SEC)

struct protocol_source {
	enum protocol_id protocol;
	const struct protocol_recording *recording;
	struct collector collector;
	bool present;			/* some driver of it is loaded */
	u64 modules;			/* as they were at the last attempt to load */
	char *why_not;			/* why that failed, or NULL */
	s64 used_ns;			/* when a walk last found it in use */
};

struct agents {
	enum source_choice choice;
	s64 slow_ns, polled_ns;
	char *events;			/* the folder in tracefs */
	struct monitor *monitor;
	struct protocol_source all[PROTOCOL_COUNT];
	unsigned int count;
	struct top_sources view;
};

#define for_each_source(each, agents) \
	for (typeof(&(agents)->all[0]) (each) = (agents)->all; \
	     (each) < (agents)->all + (agents)->count; (each)++)

static bool has_build(const struct agents *agents, const struct protocol_source *source,
		      u64 builds)
{
	for (const struct traced_driver *driver = source->recording->drivers; driver->name; driver++)
		if (builds & BIT(driver_build(agents->events, driver)))
			return true;
	return false;
}

/* A module's BTF comes and goes with it, and has a new inode each time. */
static u64 hash_modules(u64 hash, const char *const *modules)
{
	for_each_name(module, modules) {
		char *path = xasprintf("/sys/kernel/btf/%s", *module);
		struct stat status = {};

		hash = hash64(hash + (stat(path, &status) ? path_exists("/sys/module/%s", *module) :
							    status.st_ino + 1));
		free(path);
	}
	return hash;
}

static bool is_covered(const struct protocol_agent *ops)
{
	return ops && !(ops->uncovered_module && path_exists("/sys/module/%s", ops->uncovered_module));
}

static u64 modules_now(const struct protocol_source *source)
{
	const struct protocol_agent *ops = source->recording->agent;

	if (!is_covered(ops))
		return 0;
	return hash_modules(hash_modules(0, ops->modules), ops->optional_modules);
}

static char *lacks_btf(const char *const *modules)
{
	/* One that is built in has no "initstate", and its types are the kernel's. */
	for_each_name(module, modules)
		if (path_exists("/sys/module/%s/initstate", *module) &&
		    !path_exists("/sys/kernel/btf/%s", *module))
			return xasprintf("%s has no BTF", *module);
	return NULL;
}

/* What speaks against an agent before it is tried, for the caller to free; or NULL. */
static char *obstacle(const struct agents *agents, const struct protocol_source *source)
{
	const struct protocol_agent *ops = source->recording->agent;

	if (!ops)
		return xstrdup("there is no BPF program for it");
	if (!is_covered(ops))
		return xasprintf("there is no BPF program for %s", ops->uncovered_module);
	if (!path_exists("/sys/kernel/btf/vmlinux"))
		return xstrdup("the kernel has no BTF");
	/* The kernel's BTF describes its own ib_core, so reads would go wrong with no error. */
	if (file_has("/sys/module/ib_core/taint", "O"))
		return xstrdup("ib_core is a vendor's, whose structs the kernel does not describe");
	if (has_build(agents, source, BIT(BUILD_UNTRACED)))
		return xstrdup("its driver has no tracepoints");
	if (agents->choice == SOURCE_AUTO && has_build(agents, source, BIT(BUILD_INSTRUMENTED)))
		return xstrdup("rdmatrace's own modules say more there");
	if (agents->choice == SOURCE_AUTO && ops->sees_less)
		return xstrdup(ops->sees_less);
	return lacks_btf(ops->modules) ?: lacks_btf(ops->optional_modules);
}

static struct loaded_agent *load_and_try(const struct protocol_agent *ops, char **why)
{
	struct loaded_agent *object = object_load(ops->image, why);
	struct harvest harvest = {};

	if (object && !object_walk(object, &harvest)) {
		*why = xstrdup("the kernel does not give out its symbols (kernel.kptr_restrict)");
		object_close(object);
		object = NULL;
	}
	harvest_clear(&harvest);
	return object;
}

/* NULL, with the reason noted and told, if it cannot. */
static struct loaded_agent *load(struct agents *agents, struct protocol_source *source)
{
	const struct protocol_agent *ops = source->recording->agent;
	const char *name = protocol_name(source->protocol);
	struct loaded_agent *object = NULL;

	source->modules = modules_now(source);
	source->used_ns = live_now();
	free(source->why_not);
	source->why_not = obstacle(agents, source);
	if (!source->why_not)
		object = load_and_try(ops, &source->why_not);
	if (object)
		object_control(object)->slow_ns = agents->slow_ns;
	else if (agents->choice == SOURCE_BPF && is_covered(ops))
		die("cannot use BPF for %s: %s; use --source auto or tracefs", name, source->why_not);
	else
		warning("using tracefs for %s: %s", name, source->why_not);
	return object;
}

struct agents *agents_open(enum source_choice choice, s64 slow_ns)
{
	struct agents *agents = xzalloc(sizeof(*agents));

	agents->choice = choice;
	agents->slow_ns = slow_ns;
	agents->events = xasprintf("%s/events", require_tracefs());
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		struct protocol_source *source = &agents->all[agents->count];

		source->protocol = protocol;
		source->recording = protocol_info(protocol)->recording;
		if (!source->recording)
			continue;
		agents->count++;
		source->present = has_build(agents, source, ~BIT(BUILD_ABSENT));
		if (choice != SOURCE_TRACEFS && source->present)
			source->collector.object = load(agents, source);
	}
	return agents;
}

void agents_close(struct agents *agents)
{
	for_each_source(source, agents) {
		if (source->collector.object)
			object_close(source->collector.object);
		free(source->why_not);
	}
	free(agents->events);
	free(agents);
}

u64 agents_covered(const struct agents *agents)
{
	u64 covered = 0;

	for_each_source(source, agents)
		covered |= source->collector.object ? BIT(source->protocol) : 0;
	return covered;
}

static void emit_pending(void *context)
{
	struct agents *agents = context;

	for_each_source(source, agents)
		if (source->collector.object)
			agent_each_pending(&source->collector.agent);
}

static void start_collector(struct agents *agents, struct protocol_source *source)
{
	collector_start(&source->collector, agents->monitor, source->protocol,
			source->recording->agent);
}

void agents_start(struct agents *agents, struct monitor *monitor)
{
	agents->monitor = monitor;
	agents->polled_ns = live_now();
	session_add_pending(monitor->session, emit_pending, agents);
	for_each_source(source, agents) {
		if (!source->collector.object)
			continue;
		object_control(source->collector.object)->counting = true;
		source->used_ns = live_now();
		start_collector(agents, source);
	}
}

void agents_stop(struct agents *agents)
{
	for_each_source(source, agents)
		if (source->collector.object)
			collector_stop(&source->collector);
}

/* Each request is counted once: by tracefs if it ends before the agent is let count. */
static void take_over(struct agents *agents, struct protocol_source *source)
{
	struct monitor *monitor = agents->monitor;

	source->collector.object = load(agents, source);
	if (!source->collector.object)
		return;
	source->collector.seen = (struct collector_counts){};
	session_leave_protocol(monitor->session, source->protocol, live_now());
	object_control(source->collector.object)->counting = true;
	tracer_leave_out(monitor->tracer, agents_covered(agents));
	monitor_read_now(monitor);
	session_reset_protocol(monitor->session, source->protocol);
	start_collector(agents, source);
}

static void hand_back(struct agents *agents, struct protocol_source *source)
{
	tracer_leave_out(agents->monitor->tracer, agents_covered(agents) & ~BIT(source->protocol));
	object_control(source->collector.object)->counting = false;
	collector_empty(&source->collector);
	collector_stop(&source->collector);
	object_close(source->collector.object);
	source->collector.object = NULL;
}

/* Programs are fitted to the modules that were there when they were loaded. */
static void reload(struct agents *agents, struct protocol_source *source)
{
	struct loaded_agent *old = source->collector.object, *object = load(agents, source);

	if (!object) {
		hand_back(agents, source);
		return;
	}
	object_control(old)->counting = false;
	object_control(object)->counting = true;
	collector_empty(&source->collector);
	source->collector.object = object;
	source->collector.seen = (struct collector_counts){};
	object_close(old);
}

/* tracefs also sees the connections of other network namespaces. */
static bool seems_used(const struct agents *agents, const struct protocol_source *source)
{
	const struct protocol_agent *ops = source->recording->agent;
	const struct connection *each = session_connections(agents->monitor->session);

	for (; each; each = each->next)
		if (each->protocol == source->protocol && !each->same_as &&
		    each->state == CONNECTION_UP)
			return true;
	return !is_covered(ops) || ops->in_use();
}

static void follow(struct agents *agents, struct protocol_source *source)
{
	if (source->collector.object) {
		if (source->collector.agent.walk_ns - source->used_ns >= IDLE_NS)
			hand_back(agents, source);
		else if (modules_now(source) != source->modules)
			reload(agents, source);
		return;
	}
	source->present = has_build(agents, source, ~BIT(BUILD_ABSENT));
	if (agents->choice == SOURCE_TRACEFS || !source->present ||
	    (source->why_not && modules_now(source) == source->modules))
		return;
	free(source->why_not);
	source->why_not = NULL;
	if (seems_used(agents, source))
		take_over(agents, source);
}

static void walk(struct protocol_source *source)
{
	collector_walk(&source->collector);
	if (object_control(source->collector.object)->in_use)
		source->used_ns = live_now();
}

void agents_poll(struct agents *agents)
{
	if (live_now() - agents->polled_ns < POLL_EVERY_NS)
		return;
	for_each_source(source, agents) {
		struct collector *collector = &source->collector;

		if (collector->object && live_now() - collector->collected_ns >= POLL_EVERY_NS / 2)
			collector_empty(collector);
		/* However long the interval is, an idle module is let go soon. */
		if (collector->object && live_now() - collector->agent.walk_ns >= IDLE_NS)
			walk(source);
		follow(agents, source);
	}
	agents->polled_ns = live_now();
}

void agents_update(struct agents *agents)
{
	for_each_source(source, agents) {
		if (!source->collector.object)
			continue;
		collector_empty(&source->collector);
		walk(source);
	}
}

const struct top_sources *agents_describe(struct agents *agents)
{
	struct top_sources *view = &agents->view;

	*view = (struct top_sources){};
	for_each_source(source, agents) {
		struct loaded_agent *object = source->collector.object;

		view->summed += source->collector.summed;
		view->pending_left_out += object ? object_control(object)->walk_left_out : 0;
		if (source->present)
			view->protocols[view->count++] = (struct top_source){
				source->protocol, object,
				object || agents->choice == SOURCE_TRACEFS ? NULL :
				source->why_not ?: "it is not in use"
			};
	}
	return view;
}
