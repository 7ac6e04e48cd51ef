/* SPDX-License-Identifier: GPL-2.0 */
/* One recording for all the ranks of a job on this host. */
#ifndef RDMATRACE_RECORD_PROGRAM_KEEPER_H
#define RDMATRACE_RECORD_PROGRAM_KEEPER_H

#include "record/program/notes.h"
#include "record/program/userspace.h"

struct keeper_link {
	int socket;
	bool triggered;
	char lttng_home[NOTE_TEXT_MAX];
};

/* Joins this host's recording in the folder @options names, or starts it. Warns if it fails. */
bool keeper_join(struct keeper_link *link, const struct userspace_options *options,
		 const char *job);
void keeper_note_ending(const struct keeper_link *link, const struct ending *ending);
/* Passes on a request to save the ring, and prints what the keeper has had to say. */
void keeper_watch(const struct keeper_link *link, bool save);
/* The last rank to leave waits until the trace is written. False if that failed. */
bool keeper_leave(struct keeper_link *link);

#endif
