/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a trace.dat, written one after another, in this host's byte order. */
#ifndef RDMATRACE_RECORD_SPOOL_WRITER_H
#define RDMATRACE_RECORD_SPOOL_WRITER_H

#include <stdio.h>
#include <zstd.h>

#include "input/dat/layout.h"
#include "lib/base.h"

struct page_layout;

/* A part that is put together in memory, since its size comes before it. */
struct part {
	FILE *stream;
	char *bytes;
	size_t size;		/* up to date after part_end() */
};

void part_begin(struct part *part);
void part_number(struct part *part, u64 number, unsigned int width);
void part_bytes(struct part *part, const void *bytes, size_t size);
/* With its terminator. */
void part_string(struct part *part, const char *text);
/* Its length in @width bytes, and then @text with no terminator. NULL is empty. */
void part_text(struct part *part, const char *text, unsigned int width);
/* The caller then frees @part->bytes. */
void part_end(struct part *part);

/* Once a write has failed, the rest do nothing. */
struct writer {
	int fd;
	u64 size;
	int error;
	ZSTD_CCtx *zstd;
};

/* Creates a private file, which must not exist. False with errno set. */
bool writer_create(struct writer *writer, const char *path, int more_flags);
void writer_close(struct writer *writer);

void writer_put(struct writer *writer, const void *bytes, size_t size);
/* This and writer_put_section() end and free @part. */
void writer_put_part(struct writer *writer, struct part *part);
void writer_align(struct writer *writer, unsigned int boundary);
/* Replaces eight bytes that were written before. */
void writer_patch(struct writer *writer, u64 offset, u64 number);

/*
 * With @compression and its version, this begins version 7, and ends with eight bytes of 0
 * for the offset of the options. With NULL it begins version 6.
 */
void writer_put_header(struct writer *writer, const struct page_layout *layout,
		       const char *compression, const char *compression_version);
/* Adds @bytes to @part as one compressed block. */
void writer_pack(struct writer *writer, struct part *part, const void *bytes, size_t size);
/* Returns its offset. Its last eight bytes before the content are the content's size. */
u64 writer_put_section(struct writer *writer, unsigned int id, bool packed, struct part *content);

#endif
