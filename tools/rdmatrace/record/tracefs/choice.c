// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "input/reader.h"
#include "lib/files.h"
#include "lib/hash.h"
#include "protocol/session.h"
#include "record/tracefs/choice.h"

/* Every driver sits on these. */
static const struct traced_system core_systems[] = {
	{ "rdma_cma", SYSTEM_WHOLE }, { "ib_cma" }, { "rdma_core" }, {}
};

/* An event that at least one driver wants. */
struct chosen_event {
	struct chosen_event *next;
	char *system, *name, *format;
	char *filters;			/* those of its drivers, joined by "||" */
	bool unfiltered;		/* one of them wants every event */
};

/* A module's events come before it is live, and go only after it has stopped being so. */
bool module_is_live(const char *module)
{
	char *state = read_line("/sys/module/%s/initstate", module);
	/* One that is built in has no such file. */
	bool live = state ? !strcmp(state, "live") : path_exists("/sys/module/%s", module);

	free(state);
	return live;
}

enum driver_build driver_build(const char *events, const struct traced_driver *driver)
{
	bool live = module_is_live(driver->module);

	if (path_exists("%s/%s", events, driver->own_event))
		return BUILD_INSTRUMENTED;
	if (driver->system && path_exists("%s/%s", events, driver->system))
		return BUILD_STOCK;
	if (!live || !module_is_live(driver->module))
		return BUILD_ABSENT;
	return driver->untraced_lacks ? BUILD_UNTRACED : BUILD_STOCK;
}

/* A module that was reloaded has its events off again, which shows here too. */
static u64 hash_systems(u64 hash, const char *events, const struct traced_system *system)
{
	for (; system->name; system++) {
		char *state = read_line("%s/%s/enable", events, system->name);

		hash = hash64(hash ^ (state ? hash_bytes(state, strlen(state)) : 1));
		free(state);
	}
	return hash;
}

u64 choice_fingerprint(const char *events)
{
	u64 hash = hash_systems(0, events, core_systems);

	for_each_driver(driver)
		hash = hash_systems(hash + driver_build(events, driver), events, driver->systems);
	return hash;
}

static bool in_profile(const struct event_choice *event)
{
	const struct event_table *table = session_event_table();
	int index = event_table_find(table, event->system, event->name);
	enum event_profile profile;

	if (index < 0)
		return false;
	profile = table->specs[index]->profile;
	/* Without a driver's own events, all that those around it can tell is needed. */
	return event->full || profile == PROFILE_DEFAULT || event->build == BUILD_UNTRACED ||
	       (event->build == BUILD_STOCK && profile == PROFILE_DEFAULT_STOCK);
}

/* NULL if the event has just gone. */
static struct chosen_event *find_or_add(struct chosen_event **list, struct event_choice *event)
{
	struct chosen_event *chosen;
	char *format;

	LL_FOREACH(*list, chosen)
		if (!strcmp(chosen->name, event->name) && !strcmp(chosen->system, event->system))
			return chosen;
	format = read_text("%s/%s/%s/format", event->events, event->system, event->name);
	if (!format)
		return NULL;
	chosen = xzalloc(sizeof(*chosen));
	chosen->system = xstrdup(event->system);
	chosen->name = xstrdup(event->name);
	chosen->format = format;
	LL_APPEND(*list, chosen);
	return chosen;
}

static void choose(struct chosen_event **list, const struct traced_driver *driver,
		   struct event_choice event)
{
	struct chosen_event *chosen = find_or_add(list, &event);
	char *filter;

	if (!chosen)
		return;
	event.format = chosen->format;
	filter = driver->filter ? driver->filter(&event) : NULL;
	if (filter)
		list_append(&chosen->filters, " || ", "(%s)", filter);
	chosen->unfiltered |= !filter;
	free(filter);
}

static void choose_from(struct chosen_event **list, const struct traced_driver *driver,
			const struct traced_system *system, struct event_choice event)
{
	for (; system->name; system++) {
		bool whole = event.full && (system->flags & SYSTEM_WHOLE);
		bool by_profile = event.full || !(system->flags & SYSTEM_AS_NEEDED);
		glob_t found;

		if (event.build == BUILD_INSTRUMENTED ?
		    !event.full && (system->flags & SYSTEM_STOCK_ONLY) :
		    system->flags & SYSTEM_UNSAFE_IF_STOCK)
			continue;
		event.system = system->name;
		/* This also finds the system's own files, which have no format. */
		found = find_paths("%s/%s/*", event.events, system->name);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			event.name = basename(found.gl_pathv[i]);
			if (whole || (by_profile && in_profile(&event)) ||
			    (driver->also_needs && driver->also_needs(&event)))
				choose(list, driver, event);
		}
		globfree(&found);
	}
}

static bool is_left_out(const struct traced_driver *driver, u64 protocols)
{
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct traced_driver *each;

		if (!(protocols & BIT(protocol)))
			continue;
		for (each = protocol_info(protocol)->recording->drivers; each->name; each++)
			if (each == driver)
				return true;
	}
	return false;
}

void choose_events(struct event_choice base, u64 left_out, choice_fn *chosen, void *context)
{
	struct chosen_event *list = NULL, *each, *next;

	for_each_driver(driver) {
		base.build = driver_build(base.events, driver);
		if (base.build == BUILD_ABSENT || is_left_out(driver, left_out))
			continue;
		choose_from(&list, driver, driver->systems, base);
		choose_from(&list, driver, core_systems, base);
	}
	base.build = BUILD_STOCK;
	if (base.any_consumer)
		choose_from(&list, &(struct traced_driver){}, core_systems, base);
	LL_FOREACH_SAFE(list, each, next) {
		base.system = each->system;
		base.name = each->name;
		base.format = each->format;
		chosen(context, &base, each->unfiltered ? NULL : each->filters);
		free(each->system);
		free(each->name);
		free(each->format);
		free(each->filters);
		free(each);
	}
}
