// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the threads that sleep uninterruptibly and do not run once between two readings.
 * It keeps to the files that need none of a process's locks, which a hung one may hold.
 */
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "record/status/probes.h"

struct sleeper {
	const char *folder;
	s64 switches;
};

static s64 number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoll(found + strlen(label), NULL, 10) : UNKNOWN;
}

unsigned int process_of_thread(unsigned int tid)
{
	char *text = read_text("/proc/%u/status", tid);
	s64 pid = number_after(text, "\nTgid:");

	free(text);
	return max64(pid, 0);
}

/* How often it has gone to sleep; UNKNOWN unless it sleeps uninterruptibly now. */
static s64 switches_if_blocked(const char *folder)
{
	char *text = read_text("%s/status", folder);
	s64 switches = UNKNOWN;

	if (text && strstr(text, "\nState:\tD"))
		switches = number_after(text, "\nvoluntary_ctxt_switches:");
	free(text);
	return switches;
}

static void put_thread(struct status_sink *sink, const char *folder)
{
	struct status_thread thread = { strtoul(basename(folder), NULL, 10) };

	status_read(thread.name, "%s/comm", folder);
	/* Only root may see where another user's thread waits. */
	if (status_read(thread.waits_in, "%s/wchan", folder) && *thread.waits_in == '0')
		*thread.waits_in = '\0';
	status_put(sink, &thread);
}

void probe_threads(struct status_sink *sink)
{
	glob_t threads = find_paths("/proc/[0-9]*/task/*");
	struct status_list list = {};
	struct sleeper *sleepers;
	char name[STATUS_WORD];

	if (!status_read(name, "/proc/2/comm") || strcmp(name, "kthreadd") != 0)
		status_put_gap(sink, false, "the kernel's threads and others' processes",
			       "/proc hides them, as in a container");
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		struct sleeper found = { threads.gl_pathv[i], switches_if_blocked(threads.gl_pathv[i]) };

		if (known(found.switches))
			status_list_add(&list, &found, sizeof(found));
	}
	if (list.count)
		status_pause(sink);
	sleepers = list.rows;
	for (size_t i = 0; i < list.count; i++)
		if (switches_if_blocked(sleepers[i].folder) == sleepers[i].switches)
			put_thread(sink, sleepers[i].folder);
	free(sleepers);
	globfree(&threads);
}
