/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starts a full recording when top has a new finding. It runs the flight recorder for a
 * while and then has it save, so that its ring bounds the file, and its folder the files.
 */
#ifndef RDMATRACE_LIVE_RECORDER_H
#define RDMATRACE_LIVE_RECORDER_H

#include <sys/types.h>

#include "analysis/recent.h"

/* Set the first three, and leave the rest zero. */
struct recorder {
	const char *folder;		/* NULL to record nothing */
	s64 duration_ns;
	bool quiet;			/* top has the terminal */

	pid_t pid;			/* 0 while none runs */
	s64 started_ns;			/* of the last, or 0 */
	bool saving;
};

/* Dies if the folder cannot be made or written. */
void recorder_prepare(const struct recorder *recorder);
/* Call after each window. */
void recorder_consider(struct recorder *recorder, const struct recent *recent);
/* Ends a recording that is due; cheap enough for every turn of a loop. */
void recorder_poll(struct recorder *recorder, s64 now_ns);
/* Has one that is running save what it has, and waits for that. */
void recorder_finish(struct recorder *recorder);

#endif
