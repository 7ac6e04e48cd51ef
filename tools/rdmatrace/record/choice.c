// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "input/reader.h"
#include "lib/hash.h"
#include "record/choice.h"
#include "record/files.h"

#define NFS		BIT(DRIVER_NFS)
#define RNBD_CLIENT	BIT(DRIVER_RNBD_CLIENT)
#define RNBD_SERVER	BIT(DRIVER_RNBD_SERVER)
#define ANY_DRIVER	(BIT(DRIVER_COUNT) - 1)

static const struct {
	const char *name;
	const char *system;		/* exists while the driver is loaded */
	const char *own_event;		/* exists only in this project's build */
} drivers[DRIVER_COUNT] = {
	[DRIVER_NFS] = { "NFS", "rpcrdma", "rpcrdma/xprtrdma_session_open" },
	[DRIVER_RNBD_CLIENT] = { "RNBD client", "rtrs_clt", "rtrs_clt/rtrs_clt_path_state" },
	[DRIVER_RNBD_SERVER] = { "RNBD server", "rtrs_srv", "rtrs_srv/rtrs_srv_path_state" },
};

enum system_flag {
	/* The full profile takes all of it, and not only what a protocol reads. */
	SYSTEM_WHOLE = 1 << 0,
	/*
	 * The stock events copy NAME_MAX bytes from a name that is shorter, or
	 * NULL until the first connect, which oopses. The upstream fix leaves
	 * no mark in the format, so only this project's build is known to be safe.
	 */
	SYSTEM_UNSAFE_IF_STOCK = 1 << 1,
};

static const struct system {
	const char *name;
	u64 drivers;			/* of use only while one of these is loaded */
	unsigned int flags;
} systems[] = {
	{ "rpcrdma", NFS, SYSTEM_WHOLE },
	{ "sunrpc", NFS, SYSTEM_WHOLE },
	{ "nfs", NFS },
	{ "nfs4", NFS },
	{ "nfsd", NFS },
	{ "rnbd_clt", RNBD_CLIENT, SYSTEM_WHOLE },
	{ "rtrs_clt", RNBD_CLIENT, SYSTEM_WHOLE | SYSTEM_UNSAFE_IF_STOCK },
	{ "block", RNBD_CLIENT },
	{ "rnbd_srv", RNBD_SERVER, SYSTEM_WHOLE },
	{ "rtrs_srv", RNBD_SERVER, SYSTEM_WHOLE | SYSTEM_UNSAFE_IF_STOCK },
	{ "rdma_cma", ANY_DRIVER, SYSTEM_WHOLE },
	{ "ib_cma", ANY_DRIVER },
	{ "rdma_core", ANY_DRIVER },
};

const char *driver_name(enum driver driver)
{
	return drivers[driver].name;
}

enum driver_build driver_build(const char *events, enum driver driver)
{
	if (path_exists("%s/%s", events, drivers[driver].own_event))
		return BUILD_INSTRUMENTED;
	return path_exists("%s/%s", events, drivers[driver].system) ? BUILD_STOCK : BUILD_ABSENT;
}

u64 choice_fingerprint(const char *events)
{
	u64 print = 0;

	/* A module that was reloaded has its events off again, which shows here too. */
	for (size_t i = 0; i < ARRAY_SIZE(systems); i++) {
		char *state = read_line("%s/%s/enable", events, systems[i].name);

		print = hash64(print ^ (state ? hash_bytes(state, strlen(state)) : 1));
		free(state);
	}
	return print;
}

static bool event_wanted(const struct event_table *table, const char *system, const char *name,
			 bool full, bool stock)
{
	int index = event_table_find(table, system, name);
	enum event_profile profile;

	if (index < 0)
		return false;
	profile = table->specs[index]->profile;
	return full || profile == PROFILE_DEFAULT || (stock && profile == PROFILE_DEFAULT_STOCK);
}

/* A bit for each of @system's drivers that is loaded in this build. */
static u64 loaded_as(const char *events, const struct system *system, enum driver_build build)
{
	u64 loaded = 0;

	for (enum driver driver = 0; driver < DRIVER_COUNT; driver++)
		if ((system->drivers & BIT(driver)) && driver_build(events, driver) == build)
			loaded |= BIT(driver);
	return loaded;
}

static int is_event(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

void choose_events(const char *events, const struct event_table *table, bool full,
		   choice_fn *chosen, void *context)
{
	for (const struct system *system = systems; system < systems + ARRAY_SIZE(systems);
	     system++) {
		bool stock = loaded_as(events, system, BUILD_STOCK);
		bool whole = full && (system->flags & SYSTEM_WHOLE);
		struct dirent **entries = NULL;
		char *path;
		int count;

		if (stock ? system->flags & SYSTEM_UNSAFE_IF_STOCK :
			    !loaded_as(events, system, BUILD_INSTRUMENTED))
			continue;
		path = xasprintf("%s/%s", events, system->name);
		count = scandir(path, &entries, is_event, alphasort);
		for (int i = 0; i < count; i++) {
			const char *name = entries[i]->d_name;

			if (whole || event_wanted(table, system->name, name, full, stock))
				chosen(context, system->name, name);
			free(entries[i]);
		}
		free(entries);
		free(path);
	}
}
