/* SPDX-License-Identifier: GPL-2.0 */
/* A trace.dat file: what its headers say, and where its data is. */
#ifndef RDMATRACE_INPUT_DAT_FILE_H
#define RDMATRACE_INPUT_DAT_FILE_H

#include <zstd.h>

#include "input/dat/layout.h"
#include "input/decoder.h"
#include "input/extent.h"
#include "input/reader.h"

#define DAT_SECTION_MAX		(64 << 20)
#define DAT_CHUNK_MAX		(16 << 20)
#define DAT_PAGE_MAX		(1 << 20)
#define DAT_RINGS_MAX		16384

enum dat_compression {
	DAT_PLAIN,
	DAT_ZSTD,
	DAT_ZLIB,
};

/* The pages that one CPU wrote to one instance's buffer. */
struct dat_ring {
	u64 offset;
	u64 size;
	u32 page_size;
	bool compressed;
	int cpu;
	const char *instance;	/* interned; "" for the top one */
	/* In a journal, each block has an offset of its own, and @size is not used. */
	u64 *blocks;
	u64 block_count;
};

/* The header of a section of version 7. */
struct dat_section {
	unsigned int id;
	bool packed;
	u64 start;	/* of what follows its header */
	u64 size;
};

/* What the kernel counted for a ring when the recording ended. */
struct dat_losses {
	const char *instance;
	int cpu;
	s64 overwritten;
	s64 dropped;
};

/* The text of a wanted event's format. */
struct dat_format {
	struct dat_format *next;
	const char *system, *name;
	int id;
	bool parsed;
	char text[];
};

struct dat_file {
	struct source *source;
	const struct event_table *wanted;
	struct extent stored;
	u64 size;

	int version;
	bool big_endian;
	unsigned int long_size;		/* the kernel's, which trace-cmd's may not be */
	u32 page_size;
	enum dat_compression compression;

	/* Has the fields of the wanted events that have come so far, but not how they print. */
	struct tep_handle *tep;
	struct dat_format *formats;
	bool wanted_types[EVENT_TYPES];	/* by record_type() */
	u64 symbols_offset;		/* of kallsyms, or 0 */
	bool symbols_packed;

	const char *clock;		/* of the rings that have data, or NULL */
	u32 tsc_multiplier;		/* 0 unless times are to be scaled */
	u32 tsc_shift;
	s64 time_offset;

	struct dat_ring *rings;
	unsigned int ring_count;
	bool rings_missing;
	struct dat_losses *losses;
	unsigned int losses_count;
};

/* Buffers for reading and decompressing. Each thread needs its own. */
struct dat_scratch {
	ZSTD_DCtx *zstd;
	u8 *packed;
	size_t packed_capacity;
	u8 *plain;
	size_t plain_capacity;
};

/* Reads numbers and strings from the file, or from memory if @bytes is set. */
struct cursor {
	const struct dat_file *file;
	const u8 *bytes;
	u64 at;
	u64 end;
	bool failed;	/* it ran past @end; all reads since gave zeroes */
};

static inline u64 dat_number(const struct dat_file *file, const u8 *bytes, unsigned int size)
{
	u64 number = 0;

	for (unsigned int i = 0; i < size; i++)
		number = number << 8 | bytes[file->big_endian ? i : size - 1 - i];
	return number;
}

/* cursor.c */
struct cursor cursor_at(const struct dat_file *file, u64 offset);
bool cursor_skip(struct cursor *cursor, u64 size);
bool cursor_read(struct cursor *cursor, void *buffer, size_t size);
u64 cursor_number(struct cursor *cursor, unsigned int size);
/* Interned. */
const char *cursor_string(struct cursor *cursor);
/* @size bytes and a terminator, for the caller to free; or NULL. */
char *cursor_text(struct cursor *cursor, u64 size);
bool cursor_section(struct cursor *cursor, struct dat_section *section);

/* Makes scratch->plain hold @size bytes, and a few zeroes after them. */
u8 *dat_scratch_reserve(struct dat_scratch *scratch, size_t size);
void dat_scratch_free(struct dat_scratch *scratch);
/*
 * Unpacks the block at @cursor, of at most @limit bytes, into scratch->plain.
 * Returns what is wrong with it, or NULL. @cursor ends up after the block, or
 * fails if it cannot be told where that is.
 */
const char *dat_unpack(struct cursor *cursor, struct dat_scratch *scratch, size_t limit,
		       size_t *size);

/* header.c: false if no event can be read; source->info.damage says why. */
bool dat_read_headers(struct dat_file *file);
void dat_file_release(struct dat_file *file);

/* formats.c: each reads one part of the metadata, which both versions share. */
bool dat_read_page_format(struct dat_file *file, struct cursor *cursor);
bool dat_read_ftrace_formats(struct dat_file *file, struct cursor *cursor);
bool dat_read_event_formats(struct dat_file *file, struct cursor *cursor);
bool dat_read_process_names(struct dat_file *file, struct cursor *cursor);
struct tep_handle *dat_new_tep(const struct dat_file *file);
/* Adds the fields of a wanted @record's format to file->tep. NULL if that fails, or was tried. */
struct tep_event *dat_parse_format(struct dat_file *file, const void *record);

/* journal.c: from @offset on, finds the rings, and the latest of each of the other @sections. */
void dat_read_journal(struct dat_file *file, u64 offset, u64 sections[OPTION_IDS]);

/* rings.c */
bool dat_page_size_valid(u64 size);
void dat_add_ring(struct dat_file *file, const struct dat_ring *ring, const char *clock);
/* Reads trace-cmd's copy of a per_cpu/stats file, or the name of the instance they follow. */
void dat_read_losses(struct dat_file *file, const char *text, const char **instance);
/* Finds the rings in the data at @offset, where the table of them is lost. */
void dat_salvage_rings(struct dat_file *file, u64 offset, bool compressed, const char *clock);

#endif
