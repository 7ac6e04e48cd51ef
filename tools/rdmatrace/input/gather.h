/* SPDX-License-Identifier: GPL-2.0 */
/* The list of sources that the paths of a command add up to, while it grows. */
#ifndef RDMATRACE_INPUT_GATHER_H
#define RDMATRACE_INPUT_GATHER_H

#include "input/reader.h"
#include "input/stream.h"

struct gathering {
	const struct event_table *wanted;
	bool rewindable;
	struct source **sources;
	unsigned int count;

	/* Of the path at hand. */
	unsigned int depth;		/* of folders and archives around the file at hand */
	unsigned int readable;
	char *first_error;
	unsigned int passed_over;
	const char *first_passed_over;
	char *fatal;			/* a limit was passed */
};

/* Adds whatever @extent holds, and takes it over. */
void gather_extent(struct gathering *gathering, const char *name, struct extent *extent);
/* Adds @source. If it is NULL, takes over @error, which says why. */
void gather_source(struct gathering *gathering, const char *name, struct source *source,
		   char *error);

/* containers.c: each file in them is gathered. */
void gather_folder(struct gathering *gathering, const char *path);
void gather_archive(struct gathering *gathering, const char *name, struct stream *stream);

#endif
