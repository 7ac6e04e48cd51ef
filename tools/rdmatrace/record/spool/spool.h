/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files of a recording in the making: its journal, and a private folder
 * beside the output, where the finished trace.dat is put together.
 */
#ifndef RDMATRACE_RECORD_SPOOL_SPOOL_H
#define RDMATRACE_RECORD_SPOOL_SPOOL_H

#include "record/spool/journal.h"

struct spool {
	struct journal journal;
	char *journal_path;
	char *path;			/* of the private folder */
	int lock_fd;
	unsigned int version;		/* of the trace.dat */
	const char *why_partial;	/* may be set, for the trace.dat to say */
};

/*
 * The journal is called @output, or @output.1 and so on if that is taken, so that
 * it outlives a recorder that is killed. With no @output it is in the private folder.
 * Also removes the private folders that killed runs left in @folder.
 *
 * This, spool_move_aside() and spool_assemble() say why they fail.
 */
bool spool_open(struct spool *spool, const struct tracer *tracer, const char *folder,
		const char *output, unsigned int version);
/* Leaves a journal that is outside the private folder. */
void spool_close(struct spool *spool);

/* For a page_tap whose context is the spool. */
void spool_add(void *context, unsigned int cpu, void *page);

/* Of the first write that failed, or 0. */
static inline int spool_error(const struct spool *spool)
{
	return spool->journal.writer.error;
}

/* Whether the disk has room for @more bytes of pages, and then still for the trace.dat. */
bool spool_has_room(const struct spool *spool, u64 more);

/* Whether the journal still has its name, and whether another program has written to it. */
bool spool_journal_in_place(const struct spool *spool);
bool spool_journal_overwritten(const struct spool *spool);
/* Leaves the journal to that program, and goes on in a new one. */
bool spool_move_aside(struct spool *spool, const char *output);

/* Returns the path of a finished trace.dat in the spool, which the caller frees, or NULL. */
char *spool_assemble(struct spool *spool);

/* @output, and for a @number above 0 that after it. The caller frees it. */
char *numbered_name(const char *output, unsigned int number);
/* Renames @from to @to, unless that exists. False with errno set. */
bool move_without_replacing(const char *from, const char *to);

#endif
