/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A private folder beside the output, where each CPU's pages gather until
 * trace-cmd makes a trace.dat of them.
 */
#ifndef RDMATRACE_RECORD_SPOOL_SPOOL_H
#define RDMATRACE_RECORD_SPOOL_SPOOL_H

#include <stdio.h>

#include "record/tracefs/tracer.h"

struct spool {
	const struct tracer *tracer;
	char *path;
	int lock_fd;
	FILE **files;			/* one for each CPU */
	u64 bytes;
	int error;			/* of the first write that failed, or 0 */
};

/* Dies unless trace-cmd is there. Call it before anything is traced. */
void spool_require_tools(void);

/*
 * Also removes the spools that killed runs left in @folder.
 * This and spool_assemble() say why they fail.
 */
bool spool_open(struct spool *spool, const struct tracer *tracer, const char *folder);
/* For a page_tap whose context is the spool. */
void spool_add(void *context, unsigned int cpu, void *page);

/* Ends the adding. False, with @spool->error set, if pages are missing. */
bool spool_flush(struct spool *spool);

/* Whether the disk has room for @more bytes, and then still for the trace.dat. */
bool spool_has_room(const struct spool *spool, u64 more);

/* Returns the path of a finished trace.dat in the spool, which the caller frees, or NULL. */
char *spool_assemble(struct spool *spool);
/* Moves the spool to a name that no run removes, and says how to finish by hand. */
void spool_rescue(struct spool *spool, const char *output);
void spool_close(struct spool *spool);

/* Renames @from to @to, unless that exists. False with errno set. */
bool move_without_replacing(const char *from, const char *to);

#endif
