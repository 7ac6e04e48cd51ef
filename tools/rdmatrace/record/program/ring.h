/* SPDX-License-Identifier: GPL-2.0 */
/* --trigger for a program: when to save LTTng's ring, and where. */
#ifndef RDMATRACE_RECORD_PROGRAM_RING_H
#define RDMATRACE_RECORD_PROGRAM_RING_H

#include "lib/watch_page.h"
#include "record/flight/trigger.h"
#include "record/program/notes.h"
#include "record/program/userspace_lttng.h"

/* The reader knows a saved ring by this name: see input/ctf/salvage.c. */
#define RING_SESSION	"rdmatrace-ring"

struct ring_options {
	struct trigger_conditions conditions;
	s64 after_ns;
	s64 bytes;			/* for the whole host */
	unsigned int keep, count;	/* of saves; a count of 0 is no limit */
	const char *folder;		/* that holds the saves */
	const char *host;		/* this one's name in each */
};

struct program_ring {
	const struct ring_options *options;
	struct watch_page *page;
	s64 progress_ns;		/* UNKNOWN before any, and once its absence has fired */
	s64 calm_ns;			/* errors before this only prolong the last */
	s64 look_ns;			/* when to look for other hosts' saves */
	const char *trigger;		/* that has fired; or NULL */
	s64 due_ns;
	unsigned int saves;
	bool failed;
};

/* Makes the page in the daemon's @home. Warns if it fails. */
bool ring_open(struct program_ring *ring, const struct ring_options *options, const char *home);
void ring_close(struct program_ring *ring);

void ring_fire(struct program_ring *ring, const char *trigger, s64 after_ns);
void ring_note_error(struct program_ring *ring);
/* Call several times a second. */
bool ring_is_due(struct program_ring *ring);
/* Once it has fired. Returns a message for the user, to free. */
char *ring_save(struct program_ring *ring, const struct lttng_daemon *daemon, int notes);

#endif
