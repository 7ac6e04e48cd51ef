// SPDX-License-Identifier: GPL-2.0
/*
 * Probe events belong to the whole host, so each run keeps its own in a group that is
 * named after its instance: rdmatrace_4711 for rdmatrace-4711. A group without an
 * instance is stale, whether its run has ended or was killed.
 *
 * A function is named without its module. The kernel would otherwise put the probe back
 * when a module of that name is loaded again, with the offsets of the old one.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/hash.h"
#include "model/protocol_info.h"
#include "record/tracefs/btf.h"
#include "record/tracefs/choice.h"
#include "record/tracefs/probes.h"

#define GROUP_PREFIX	PROBE_SYSTEM "_"
#define RDMA_CORE	"ib_core"

struct placed_probe {
	struct placed_probe *next;
	const struct probe_spec *probe;
	const char *driver;		/* the module that it is for, or NULL */
	bool wanted;
	u64 modules;			/* which loads of them it was tried on; or 0 */
	bool defined, enabled;
	char *why_not;			/* it is left out, or is in part; or NULL */
};

static const char *run_number(const struct probes *probes)
{
	return strrchr(probes->instance->path, '-') + 1;
}

/* To open this file without O_APPEND could clear everyone's probes. */
static bool send_command(const char *tracefs, const char *line)
{
	char *path = xasprintf("%s/kprobe_events", tracefs);
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, line, strlen(line)) >= 0;
	int error = errno;

	if (fd >= 0)
		close(fd);
	free(path);
	errno = error;
	return done;
}

static bool remove_event(const char *tracefs, const char *number, const char *name)
{
	char *line = xasprintf("-:" GROUP_PREFIX "%s/%s\n", number, name);
	bool removed = send_command(tracefs, line);

	if (!removed)
		warning("cannot remove the probe " GROUP_PREFIX "%s/%s: %m; the next run will", number,
			name);
	free(line);
	return removed;
}

void probes_clear_stale(const char *tracefs)
{
	glob_t found = find_paths("%s/events/" GROUP_PREFIX "[0-9]*/*/format", tracefs);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *rest = found.gl_pathv[i] + strlen(tracefs) + strlen("/events/" GROUP_PREFIX);
		const char *number = strsep(&rest, "/");

		if (!number[strspn(number, "0123456789")] &&
		    !path_exists("%s/instances/" PROBE_SYSTEM "-%s", tracefs, number))
			remove_event(tracefs, number, strsep(&rest, "/"));
	}
	globfree(&found);
}

/* Each load of a module has another folder in sysfs. 0 unless it is live. */
static u64 load_of(const char *module)
{
	char *path = xasprintf("/sys/module/%s", module);
	struct stat status;
	u64 load = module_is_live(module) && !stat(path, &status) ? status.st_ino : 0;

	free(path);
	return load;
}

static glob_t users_of(const char *module)
{
	return find_paths("/sys/module/%s/holders/*", module);
}

u64 probes_fingerprint(void)
{
	glob_t users = users_of(RDMA_CORE);
	u64 hash = load_of(RDMA_CORE);

	for (size_t i = 0; i < users.gl_pathc; i++)
		hash = hash64(hash) + load_of(basename(users.gl_pathv[i]));
	globfree(&users);
	return hash;
}

static const char *types_of(const char *module)
{
	return path_exists("/sys/module/%s/initstate", module) ? module : "vmlinux";
}

static char *why_refused(const char *tracefs, const char *function)
{
	int error = errno;

	if (!path_exists("%s/kprobe_events", tracefs))
		return xstrdup("the kernel was built without CONFIG_KPROBE_EVENTS");
	if (error == EPERM || error == EACCES || error == EROFS)
		return xasprintf("the kernel allows no probes (%s)", strerror(error));
	return xasprintf("the kernel refused a probe on %s (%s)", function, strerror(error));
}

static void note_failure(struct placed_probe *placed, char *why)
{
	if (placed->why_not)
		free(why);
	else
		placed->why_not = why;
}

static void define(struct probes *probes, struct kernel_types *types, struct placed_probe *placed,
		   const struct probe_site *site)
{
	const struct probe_spec *probe = placed->probe;
	char *why = NULL, *arguments = probe_arguments(types, site, probe->fields, &why), *line;

	if (!arguments) {
		note_failure(placed, why);
		return;
	}
	/* Handlers' names repeat between modules, and their offsets are only the core's. */
	if (probe->function)
		line = xasprintf("%s %s", site->function, arguments);
	else
		line = xasprintf("%s:%s %s module=\\\"%s\" handler=\\\"%s\"", site->module,
				 site->function, arguments, site->module, site->function);
	free(arguments);
	arguments = line;
	line = xasprintf("p:" GROUP_PREFIX "%s/%s %s\n", run_number(probes), probe->name, arguments);
	if (send_command(probes->instance->tracefs, line))
		placed->defined = true;
	else
		note_failure(placed, why_refused(probes->instance->tracefs, site->function));
	free(arguments);
	free(line);
}

static void define_on_handlers(struct probes *probes, struct kernel_types *types,
			       struct placed_probe *placed)
{
	glob_t users = users_of(placed->probe->module);

	for (size_t i = 0; i < users.gl_pathc; i++) {
		struct probe_site site = { basename(users.gl_pathv[i]) };
		char *handlers, *rest;

		if (!load_of(site.module))
			continue;
		if (kernel_types_lack(types, site.module))
			note_failure(placed, xstrdup(kernel_types_lack(types, site.module)));
		handlers = kernel_completion_handlers(types, site.module);
		for (rest = handlers; rest && *rest;) {
			site.function = strsep(&rest, " ");
			define(probes, types, placed, &site);
		}
		free(handlers);
	}
	if (!users.gl_pathc && !strcmp(types_of(placed->probe->module), "vmlinux"))
		note_failure(placed, xasprintf("%s is built into the kernel", placed->probe->module));
	globfree(&users);
}

static char *event_folder(const struct probes *probes, const struct probe_spec *probe)
{
	return xasprintf("%s/events/" GROUP_PREFIX "%s/%s", probes->instance->path,
			 run_number(probes), probe->name);
}

/* A filter also keeps out values that were read through NULL, so none may be missing. */
static void enable(struct probes *probes, struct placed_probe *placed)
{
	const struct probe_spec *probe = placed->probe;
	char *folder = event_folder(probes, probe), *format = read_text("%s/format", folder);
	char *filter = probe->filter ? xstrdup(probe->filter) : NULL;

	if (probes->peer && probe->peer_field)
		list_append(&filter, " && ", "%s == \"%s\"", probe->peer_field, probes->peer);
	if (!probes->accept(probes->context, probe->name, format))
		note_failure(placed, xstrdup("a module was replaced, and a probe got an event's number"));
	else if ((filter && !write_text(filter, "%s/filter", folder)) ||
		 !write_text("1", "%s/enable", folder))
		note_failure(placed, xasprintf("%s cannot be enabled (%m)", probe->name));
	else
		placed->enabled = true;
	free(filter);
	free(format);
	free(folder);
}

/* It stays defined, so that no other event takes its number. */
static void withdraw(struct probes *probes, struct placed_probe *placed)
{
	char *folder = event_folder(probes, placed->probe);

	if (placed->enabled)
		write_text("0", "%s/enable", folder);
	placed->enabled = false;
	free(placed->why_not);
	placed->why_not = NULL;
	free(folder);
}

/* A vendor's core has other structs than the kernel's BTF has under the same names. */
static bool core_is_foreign(void)
{
	char *taint = read_line("/sys/module/" RDMA_CORE "/taint");
	bool foreign = taint && strchr(taint, 'O');

	free(taint);
	return foreign;
}

static void place(struct probes *probes, struct kernel_types *types, struct placed_probe *placed)
{
	const struct probe_spec *probe = placed->probe;
	struct probe_site site = {
		types_of(probe->module), probe->function,
		placed->driver ? types_of(placed->driver) : NULL
	};

	if (placed->defined && !remove_event(probes->instance->tracefs, run_number(probes),
					     probe->name)) {
		note_failure(placed, xstrdup("another tracer holds a probe of a module that has gone"));
		return;
	}
	placed->defined = false;
	if (core_is_foreign())
		note_failure(placed, xstrdup(RDMA_CORE " is not the kernel's own"));
	else if (!probe->function)
		define_on_handlers(probes, types, placed);
	else if (!probe->only_in_some_kernels || kernel_types_lack(types, site.module) ||
		 kernel_has_function(types, site.module, site.function))
		define(probes, types, placed, &site);
	if (placed->defined)
		enable(probes, placed);
}

static void want(struct probes *probes, const struct probe_spec *const *list, const char *driver)
{
	for (; list && *list; list++) {
		struct placed_probe *placed;

		if (!(*list)->function && !probes->completions)
			continue;
		LL_SEARCH_SCALAR(probes->placed, placed, probe, *list);
		if (!placed) {
			placed = xzalloc(sizeof(*placed));
			placed->probe = *list;
			LL_APPEND(probes->placed, placed);
		}
		if (!placed->wanted)
			placed->driver = driver;
		placed->wanted = true;
	}
}

static void choose_probes(struct probes *probes, u64 left_out)
{
	char *events = xasprintf("%s/events", probes->instance->path);
	struct placed_probe *placed;

	LL_FOREACH(probes->placed, placed)
		placed->wanted = false;
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct protocol_recording *recording = protocol_info(protocol)->recording;

		if (!recording || left_out & BIT(protocol))
			continue;
		want(probes, recording->probes, NULL);
		for (const struct traced_driver *each = recording->drivers; each->name; each++)
			if (each->probes && driver_build(events, each) == BUILD_STOCK)
				want(probes, each->probes, each->module);
	}
	free(events);
}

/* 0 unless it is wanted, and all of its modules are there. */
static u64 loads_for(const struct placed_probe *placed)
{
	const struct probe_spec *probe = placed->probe;
	u64 own = load_of(probe->module), driver = placed->driver ? load_of(placed->driver) : 1;

	if (!placed->wanted || !own || !driver)
		return 0;
	return probe->function ? hash64(own) + driver : probes_fingerprint();
}

void probes_update(struct probes *probes, u64 left_out)
{
	struct kernel_types *types = kernel_types_new("/sys/kernel/btf");
	struct placed_probe *placed;

	choose_probes(probes, left_out);
	LL_FOREACH(probes->placed, placed) {
		u64 modules = loads_for(placed);

		if (modules == placed->modules)
			continue;
		placed->modules = modules;
		withdraw(probes, placed);
		if (modules)
			place(probes, types, placed);
		/* It may have gone to another module than the one whose BTF was read. */
		if (loads_for(placed) != modules)
			withdraw(probes, placed);
	}
	kernel_types_free(types);
}

void probes_free(struct probes *probes)
{
	struct placed_probe *placed, *next;

	LL_FOREACH_SAFE(probes->placed, placed, next) {
		free(placed->why_not);
		free(placed);
	}
	probes->placed = NULL;
}

char *probes_names(const struct probes *probes)
{
	const struct placed_probe *placed;
	char *names = NULL;

	LL_FOREACH(probes->placed, placed)
		if (placed->enabled)
			list_append(&names, " ", "%s", placed->probe->name);
	return names;
}

void probes_explain(const struct probes *probes, char **lacks)
{
	const struct placed_probe *placed, *other;

	LL_FOREACH(probes->placed, placed) {
		char *hidden = NULL;

		if (!placed->why_not || strstr(*lacks ?: "", placed->why_not))
			continue;
		LL_FOREACH(placed, other)
			if (other->why_not && !strcmp(other->why_not, placed->why_not) &&
			    !strstr(hidden ?: "", other->probe->tells))
				list_append(&hidden, ", ", "%s", other->probe->tells);
		list_append(lacks, ". ", "%s, so no probe shows %s", placed->why_not, hidden);
		free(hidden);
	}
}
