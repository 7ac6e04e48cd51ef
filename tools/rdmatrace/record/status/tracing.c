// SPDX-License-Identifier: GPL-2.0
/* What "record" and "top" could trace on this host, or why not. It mounts and loads nothing. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/program/userspace.h"
#include "record/status/probes.h"
#include "record/tracefs/choice.h"
#include "record/tracefs/instance.h"

static void put_answer(struct status_sink *sink, const char *what, bool possible, const char *how)
{
	struct status_tracing row = { .possible = possible };

	status_copy(row.what, what);
	status_copy(row.how, how);
	status_put(sink, &row);
}

/* NULL if there is no obstacle. */
static const char *obstacle(const char *tracefs)
{
	char instances[STATUS_PATH];

	if (!tracefs && !file_has("/proc/filesystems", "\ttracefs\n"))
		return "this kernel has no tracefs; it needs CONFIG_FTRACE and CONFIG_EVENT_TRACING";
	if (!tracefs)
		return "tracefs is not mounted; as root, run: mount -t tracefs none /sys/kernel/tracing";
	if (lockdown_forbids_tracing())
		return "the kernel is in lockdown, which forbids tracing";
	status_print(instances, "%s/instances", tracefs);
	if (!eaccess(instances, W_OK))
		return NULL;
	return geteuid() ? "needs root" : "tracefs is not writable, as in a container";
}

static void put_driver(struct status_sink *sink, const char *tracefs,
		       const struct traced_driver *driver)
{
	const char *why_not = obstacle(tracefs);
	char text[STATUS_PATH];

	if (why_not) {
		put_answer(sink, driver->name, false, why_not);
		return;
	}
	status_print(text, "%s/events", tracefs);
	switch (driver_build(text, driver)) {
	case BUILD_INSTRUMENTED:
		put_answer(sink, driver->name, true, "with rdmatrace's events");
		break;
	case BUILD_UNTRACED:
		status_print(text, "in part: %s has no tracepoints here, which hides %s",
			     driver->module, driver->untraced_lacks);
		put_answer(sink, driver->name, true, text);
		break;
	default:
		put_answer(sink, driver->name, true, "with the stock events");
	}
}

void probe_tracing(struct status_sink *sink)
{
	const char *tracefs = find_tracefs();
	bool any = false, probes;

	for_each_driver(driver) {
		if (!path_exists("/sys/module/%s", driver->module))
			continue;
		put_driver(sink, tracefs, driver);
		any = true;
	}
	if (!any)
		put_answer(sink, "kernel", false, "no driver that can be traced is loaded");
	probes = userspace_has_probes();
	put_answer(sink, "programs", probes,
		   probes ? "those that are started by record --verbs or --fabric" :
			    "rdmatrace's probes are not installed");
}
