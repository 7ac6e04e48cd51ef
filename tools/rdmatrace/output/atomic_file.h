/* SPDX-License-Identifier: GPL-2.0 */
/* An output file that appears whole or not at all. One may be open at a time. */
#ifndef RDMATRACE_OUTPUT_ATOMIC_FILE_H
#define RDMATRACE_OUTPUT_ATOMIC_FILE_H

#include <stdio.h>

#include "lib/base.h"

struct atomic_file {
	FILE *stream;
	char *path;
	char *temporary;		/* NULL for a device or a pipe, which is written in place */
};

/* These return 0, or a negative errno having left @path as it was. */
int atomic_file_open(struct atomic_file *file, const char *path);
/* For its owner alone, even if it replaces a file that others could read. */
int atomic_file_open_private(struct atomic_file *file, const char *path);
int atomic_file_commit(struct atomic_file *file);
/* Exiting, or a signal that has no other handler, does this too. */
void atomic_file_discard(struct atomic_file *file);

/* Flushes @stream. Returns 0, or a negative errno if any write to it has failed. */
int flush_error(FILE *stream);

#endif
