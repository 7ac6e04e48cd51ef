/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file or a pipe, with gzip, xz, zstd, bzip2 and lz4 undone. */
#ifndef RDMATRACE_INPUT_STREAM_H
#define RDMATRACE_INPUT_STREAM_H

#include "input/extent.h"

#define STREAM_PEEK_MAX	512

struct stream;

/* Takes @extent over. */
struct stream *stream_open(struct extent *extent);
void stream_close(struct stream *stream);

/* Returns as soon as there is anything to return; 0 at the end or on an error. */
size_t stream_read(struct stream *stream, void *buffer, size_t size);

/* The first bytes, before any is read: at least @size, unless there are no more. */
size_t stream_peek(struct stream *stream, size_t size, const u8 **bytes);

/* Why the stream ended early, or NULL. */
const char *stream_error(const struct stream *stream);

/*
 * A pipe is copied to a temporary file as it is read, so that it can be
 * rewound, until stream_forget() is called.
 */
void stream_forget(struct stream *stream);
bool stream_rewind(struct stream *stream);

/*
 * Closes @stream, of which nothing was read, and leaves its content in @extent:
 * in the spool, if need be. Returns NULL, or why only a part is there.
 */
char *stream_to_extent(struct stream *stream, struct extent *extent);

/* Progress, in the bytes of the file as stored. The total of a pipe is 0. */
u64 stream_position(const struct stream *stream);
u64 stream_total(const struct stream *stream);

#endif
