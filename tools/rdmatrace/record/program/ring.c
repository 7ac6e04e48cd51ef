// SPDX-License-Identifier: GPL-2.0
/*
 * The flight recorder for programs. LTTng keeps the latest events in memory, and nothing
 * reads them as they come: the probes mark progress and errors in a shared page instead.
 *
 * A save goes to OUTPUT/save-N/HOST. A host that finds the next such folder made by another
 * saves too, so that the ranks which saw nothing wrong are in the same folder.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/live_pages.h"
#include "lib/files.h"
#include "record/program/rescue.h"
#include "record/program/ring.h"

/* The folder is on a file system that the whole job shares. */
#define LOOK_AROUND_NS	NSEC_PER_SEC

bool ring_open(struct program_ring *ring, const struct ring_options *options, const char *home)
{
	char *path = xasprintf("%s/%s", home, WATCH_FILE);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	void *page = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, sizeof(*ring->page)))
		page = mmap(NULL, sizeof(*ring->page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		warning("cannot make %s: %m", path);
	if (fd >= 0)
		close(fd);
	free(path);
	*ring = (struct program_ring){
		.options = options,
		.page = page == MAP_FAILED ? NULL : page,
		.progress_ns = UNKNOWN,
	};
	return ring->page;
}

void ring_close(struct program_ring *ring)
{
	if (ring->page)
		munmap(ring->page, sizeof(*ring->page));
}

static char *save_folder(const struct program_ring *ring, unsigned int number)
{
	return xasprintf("%s/save-%u", ring->options->folder, number);
}

void ring_fire(struct program_ring *ring, const char *trigger, s64 after_ns)
{
	s64 due_ns = live_now() + after_ns;

	if (ring->options->count && ring->saves >= ring->options->count)
		return;
	if (!ring->trigger || due_ns < ring->due_ns)
		ring->due_ns = due_ns;
	ring->trigger = ring->trigger ?: trigger;
}

void ring_note_error(struct program_ring *ring)
{
	const struct trigger_conditions *conditions = &ring->options->conditions;
	s64 now_ns = live_now();

	if ((conditions->error || conditions->disconnect) && now_ns >= ring->calm_ns)
		ring_fire(ring, conditions->error ? "error" : "disconnect", ring->options->after_ns);
	ring->calm_ns = now_ns + conditions->holdoff_ns;
}

bool ring_is_due(struct program_ring *ring)
{
	s64 now_ns = live_now(), limit_ns = ring->options->conditions.latency_ns;

	if (__atomic_exchange_n(&ring->page->error, 0, __ATOMIC_RELAXED))
		ring_note_error(ring);
	if (__atomic_exchange_n(&ring->page->progress, 0, __ATOMIC_RELAXED)) {
		ring->progress_ns = now_ns;
	} else if (limit_ns && known(ring->progress_ns) && now_ns - ring->progress_ns >= limit_ns) {
		ring->progress_ns = UNKNOWN;
		ring_fire(ring, "latency", ring->options->after_ns);
	}
	if (now_ns >= ring->look_ns) {
		char *next = save_folder(ring, ring->saves + 1);

		ring->look_ns = now_ns + LOOK_AROUND_NS;
		if (path_exists("%s", next))
			ring_fire(ring, "another host", 0);
		free(next);
	}
	return ring->trigger && now_ns >= ring->due_ns;
}

static void remove_save(const struct program_ring *ring, unsigned int number)
{
	char *folder = save_folder(ring, number);
	char *own = xasprintf("%s/%s", folder, ring->options->host);

	remove_tree(own);
	rmdir(folder);
	free(own);
	free(folder);
}

/* It is written under a hidden name, which a reader passes over until it is whole. */
char *ring_save(struct program_ring *ring, const struct lttng_daemon *daemon, int notes)
{
	char *folder = save_folder(ring, ++ring->saves);
	char *hidden = xasprintf("%s/.%s", folder, ring->options->host);
	char *whole = xasprintf("%s/%s", folder, ring->options->host);
	char *url = xasprintf("file://%s", hidden), *message;
	s64 asked_ns = live_now();
	bool saved;

	mkdir(folder, 0777);
	mkdir(hidden, 0777);
	note_save(notes, ring->trigger);
	saved = lttng_command(daemon, "snapshot", "record", "--session=" RING_SESSION, url, NULL);
	if (saved)
		complete_snapshot(daemon, hidden, asked_ns);
	saved = saved && notes_copy(daemon->home, hidden) && !rename(hidden, whole);
	if (!saved)
		remove_tree(hidden);
	else if (ring->saves > ring->options->keep)
		remove_save(ring, ring->saves - ring->options->keep);
	message = xasprintf("%s: %s %s", ring->trigger, saved ? "saved" : "could not save", whole);
	ring->failed |= !saved;
	ring->trigger = NULL;
	free(whole);
	free(hidden);
	free(folder);
	free(url);
	return message;
}
