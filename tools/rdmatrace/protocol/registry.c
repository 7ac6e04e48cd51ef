// SPDX-License-Identifier: GPL-2.0
/* The protocols, and the one table of events that they add up to. */
#include <assert.h>
#include <string.h>

#include "protocol/blind_spot.h"
#include "protocol/cm/consumers.h"
#include "protocol/common/block.h"
#include "protocol/common/cm.h"
#include "protocol/log/log.h"
#include "protocol/recording.h"
#include "protocol/state.h"

static void add_route(struct registry *registry, const struct event_spec *spec)
{
	struct event_table *table = &registry->table;
	const struct event_spec **specs = xreallocarray((void *)table->specs, table->count + 1,
							sizeof(void *));
	struct route route = {
		.spec = spec,
		.handle = spec->handle,
		.index = table->count,
		.reader = registry->reader_count,
		.family = registry->family_count,
	};

	route.takes_unknown = strchr(spec->name, '*') && !spec->handle;
	if (route.takes_unknown)
		route.spec = unknown_events_spec(spec);
	registry->routes = xreallocarray(registry->routes, table->count + 1, sizeof(route));
	registry->routes[table->count] = route;
	specs[table->count++] = route.spec;
	table->specs = specs;
}

/* A recorder asks only the first spec of an event which profile holds it. */
static void share_profile(struct registry *registry, struct route *first,
			  const struct event_spec *later)
{
	struct event_spec *copy;

	if (strcmp(first->spec->system, later->system) || later->profile == PROFILE_FULL ||
	    first->spec->profile == PROFILE_DEFAULT || first->spec->profile == later->profile)
		return;
	copy = xzalloc(sizeof(*copy));
	*copy = *first->spec;
	copy->profile = later->profile;
	first->spec = copy;
	((const struct event_spec **)registry->table.specs)[first->index] = copy;
}

static void link_namesakes(struct registry *registry)
{
	struct route *end = registry->routes + registry->table.count;

	for (struct route *route = registry->routes; route < end; route++) {
		for (struct route *later = route + 1; later < end; later++) {
			if (route->takes_unknown || *route->spec->name != *later->spec->name ||
			    strcmp(route->spec->name, later->spec->name))
				continue;
			route->next = route->next ?: later;
			share_profile(registry, route, later->spec);
		}
	}
}

static void add_family(struct registry *registry, const struct event_family *family)
{
	assert(registry->family_count < FAMILIES_MAX);
	for (const struct event_spec *spec = family->specs; spec && spec->name; spec++)
		add_route(registry, spec);
	registry->families[registry->family_count++] = family;
}

static void add_reader(struct registry *registry, const struct protocol *reader)
{
	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i] == reader)
			return;
	for (const struct event_family *const *family = reader->families; *family; family++)
		add_family(registry, *family);
	registry->readers[registry->reader_count++] = reader;
}

const struct registry *registry_get(void)
{
	static struct registry registry;

	if (registry.reader_count)
		return &registry;
	for (enum protocol_id id = 0; id < PROTOCOL_COUNT; id++)
		add_reader(&registry, protocol_info(id)->reader);
	add_reader(&registry, &block_tracker);
	add_reader(&registry, &cm_tracker);
	add_reader(&registry, &consumer_tracker);
	add_reader(&registry, &recording_protocol);
	add_reader(&registry, &log_protocol);
	registry.table.log_anchors = log_anchors();
	add_reader(&registry, &blind_spot_reader);
	link_namesakes(&registry);
	return &registry;
}

const struct event_table *session_event_table(void)
{
	return &registry_get()->table;
}

/* Text may not name the system, and stock kernels have had events with the names of ours. */
static bool are_rivals(const struct registry *registry, const struct route *a,
		       const struct route *b)
{
	return a->family == b->family || strcmp(a->spec->system, b->spec->system) ||
	       registry->families[a->family]->coverage.ours !=
	       registry->families[b->family]->coverage.ours;
}

/* The probes' names are short, and the kernel's own "mr_dereg" has none of their fields. */
static bool is_foreign(const struct event_family *family, const struct event *event)
{
	return event->text && !event->present && !protocol_info(family->coverage.protocol)->in_kernel;
}

/*
 * Each family that names the event gets it once, by the first of its specs whose
 * needs are met. A family that cannot read it has a blind spot, unless the event
 * turns out to be another of the same name.
 */
void route_among_specs(struct session *session, const struct route *first,
		       const struct event *event)
{
	const struct registry *registry = registry_get();
	const struct route *taken[FAMILIES_MAX];
	unsigned int taken_count = 0;
	struct event other;
	bool failed = false;

	for (const struct route *route = first; route; route = route->next) {
		const struct event *given = route == first ? event : &other;

		if (taken_count && taken[taken_count - 1]->family == route->family)
			continue;
		if (route != first && !event_read_as(event, route->index, &other))
			continue;
		failed |= !!given->lacks;
		if (given->lacks)
			continue;
		taken[taken_count++] = route;
		route_deliver(session, route, given);
	}
	for (const struct route *route = first; failed && route; route = route->next) {
		const struct event_family *family = registry->families[route->family];
		const struct event *given = route == first ? event : &other;
		bool excused = route != first && !event_read_as(event, route->index, &other);

		for (unsigned int i = 0; i < taken_count; i++)
			excused |= are_rivals(registry, route, taken[i]);
		if (excused || !given->lacks || is_foreign(family, given))
			continue;
		if (!family->coverage.ours)
			session->run.families_seen |= BIT(route->family);
		blind_spot_unreadable(session, family, given);
		return;
	}
}

static bool family_seen(const struct session *session, unsigned int index)
{
	const struct event_family *const *families = registry_get()->families;
	const struct event_family *tracker = families[index]->tracked_by;

	/* Trackers come after the protocols. */
	while (tracker && families[index] != tracker)
		index++;
	return session->run.families_seen & BIT(index);
}

/* A bit for each protocol that the trace has RDMA events of. */
static u64 protocols_seen(const struct session *session)
{
	const struct registry *registry = registry_get();
	u64 seen = 0;

	for (unsigned int i = 0; i < registry->family_count; i++)
		if (family_seen(session, i) && registry->families[i]->proves_rdma)
			seen |= BIT(registry->families[i]->coverage.protocol);
	/* Some families prove it only by what they hold, such as a disk's name. */
	return seen | session->run.protocols_connected | session->run.protocols_emitted;
}

void session_saw_rdma_fault(struct session *session)
{
	session->run.blind_to_rdma = true;
}

bool session_saw_rdma(const struct session *session)
{
	return protocols_seen(session) || session->run.blind_to_rdma;
}

const struct coverage *session_coverage(struct session *session, unsigned int *count)
{
	const struct registry *registry = registry_get();
	u64 protocols = protocols_seen(session);

	*count = 0;
	for (unsigned int i = 0; i < registry->family_count; i++) {
		struct coverage coverage = registry->families[i]->coverage;

		coverage.present = family_seen(session, i);
		if (coverage.name && (protocols & BIT(coverage.protocol)))
			session->run.coverage[(*count)++] = coverage;
	}
	return session->run.coverage;
}
