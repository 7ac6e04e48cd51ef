/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace.dat has each CPU's data in one piece, so it cannot be written while the
 * events come. The journal can: it only grows, by compressed blocks of any CPU, and
 * rdmatrace reads it wherever it ends (input/dat/journal.c). To finish a recording
 * is to copy those blocks into a trace.dat, sorted by CPU.
 */
#ifndef RDMATRACE_RECORD_SPOOL_JOURNAL_H
#define RDMATRACE_RECORD_SPOOL_JOURNAL_H

#include "record/spool/metadata.h"

struct journal_block {
	u64 offset;
	u32 size, plain_size;		/* @size counts its header */
};

struct journal_cpu {
	char *pages;			/* that are not written yet */
	size_t used;
	struct journal_block *blocks;
	unsigned int count, capacity;
};

struct journal {
	const struct tracer *tracer;
	struct writer writer;
	struct journal_cpu *cpus;
	u64 added_bytes, written_bytes;	/* of pages, before compression */
	unsigned int format_count;	/* that the file has */
	u64 name_bytes;			/* spent on lists of processes */
};

void journal_init(struct journal *journal, const struct tracer *tracer);
/*
 * Creates the file, or returns false with errno set. Called again, it goes on in
 * another file with the pages that were not yet written.
 */
bool journal_create(struct journal *journal, const char *path);
void journal_release(struct journal *journal);

/* @number is that of its CPU. */
void journal_add(struct journal *journal, unsigned int number, const void *page);
/* Writes all that was added. Every CPU's pages must reach up to the same moment. */
void journal_sync(struct journal *journal);

/* finish.c: writes a synced @journal as a trace.dat of @version. Failure is in @out->error. */
void journal_finish(const struct journal *journal, struct writer *out, unsigned int version,
		    const char *why_partial);

#endif
