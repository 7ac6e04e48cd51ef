// SPDX-License-Identifier: GPL-2.0
/* The protocols, and the one table of events that they add up to. */
#include <assert.h>
#include <string.h>

#include "protocol/recording.h"
#include "protocol/state.h"

/* Input delivers an event once, so a second reader of it follows the first. */
static bool follow(struct registry *registry, const struct event_spec *spec, struct route route)
{
	for (unsigned int i = 0; i < registry->table.count; i++) {
		const struct event_spec *first = registry->table.specs[i];

		if (strcmp(first->name, spec->name) != 0 ||
		    strcmp(first->system, spec->system) != 0)
			continue;
		route.next = registry->routes[i].next;
		registry->routes[i].next = xzalloc(sizeof(route));
		*registry->routes[i].next = route;
		return true;
	}
	return false;
}

void event_translate(const struct event *event, const struct event_spec *spec, struct event *out)
{
	*out = *event;
	out->spec = spec;
	out->present = 0;
	for (const struct field_spec *to = spec->fields; to->name; to++) {
		const struct field_spec *from = event->spec->fields;

		while (from->name && strcmp(from->name, to->name) != 0)
			from++;
		/* The first reader of an event asks for every field that a later one needs. */
		assert(from->name);
		out->values[to->slot] = event->values[from->slot];
		out->present |= (u64)event_has(event, from->slot) << to->slot;
	}
}

static void add_family(struct registry *registry, const struct event_family *family)
{
	struct event_table *table = &registry->table;
	const struct event_spec **specs = (void *)table->specs;

	assert(registry->family_count < FAMILIES_MAX);
	for (const struct event_spec *spec = family->specs; spec->name; spec++) {
		struct route route = {
			.spec = spec,
			.reader = registry->reader_count,
			.family = registry->family_count,
		};

		if (follow(registry, spec, route))
			continue;
		specs = xreallocarray(specs, table->count + 1, sizeof(void *));
		registry->routes = xreallocarray(registry->routes, table->count + 1,
						 sizeof(*registry->routes));
		specs[table->count] = spec;
		registry->routes[table->count++] = route;
		table->specs = specs;
	}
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
	add_reader(&registry, &recording_protocol);
	return &registry;
}

const struct event_table *session_event_table(void)
{
	return &registry_get()->table;
}

static bool family_seen(const struct session *session, unsigned int index)
{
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
	for (const struct connection *conn = session->run.connections; conn; conn = conn->next)
		seen |= BIT(conn->protocol);
	return seen | session->run.protocols_emitted;
}

bool session_saw_rdma(const struct session *session)
{
	return protocols_seen(session);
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
