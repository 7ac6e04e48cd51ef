/* SPDX-License-Identifier: GPL-2.0 */
/* What the reading commands share: files in, a summary out. */
#ifndef RDMATRACE_CMD_READING_H
#define RDMATRACE_CMD_READING_H

#include <stdio.h>

#include "cmd/options.h"

/* Start from all zeroes, and set the first five and the summary's settings as needed. */
struct reading {
	/* Gets each request that passes the filter. */
	void (*request)(struct reading *reading, const struct request *request);
	FILE *stream;			/* written to meanwhile; reading stops if that fails */
	bool diagnose;
	bool rewindable;
	bool keep_measurements;

	struct summary summary;
	struct diagnosis *diagnosis;
	struct observer observer, redactor;
	unsigned int rnbd_major;
	const char *nvme;
	bool blind_spots;
	s64 next_progress_ns;
	bool progress_shown;
};

/* No @paths means trace.dat. Exits if one cannot be read at all. */
void reading_open(struct reading *reading, const struct options *options, char *const *paths,
		  unsigned int count);
/* Exits if -o names what is being read: a recording of an outage cannot be made again. */
void refuse_to_overwrite_input(const struct reading *reading, const struct options *options);
/* Reads to the end, and settles the summary. */
void reading_run(struct reading *reading);
/* Goes back to the start for another reading_run(). */
void reading_rewind(struct reading *reading);
/* Warns of damage, and frees everything. Returns the exit status. */
int reading_close(struct reading *reading);

/* For outputs with no room for it: says on standard error what the trace lacks. */
void reading_warn_of_gaps(const struct reading *reading);

#endif
