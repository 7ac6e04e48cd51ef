/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file or a pipe, with gzip undone. */
#ifndef RDMATRACE_INPUT_STREAM_H
#define RDMATRACE_INPUT_STREAM_H

#include "lib/base.h"

#define STREAM_PEEK_MAX	512

struct stream;

/* "-" is standard input. NULL, with *@error set, if it cannot be opened. */
struct stream *stream_open(const char *path, char **error);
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
bool stream_is_pipe(const struct stream *stream);

/*
 * The whole content as a file for pread(), which the caller closes: a
 * temporary one if need be. Call it before reading. -1 on an error.
 */
int stream_to_file(struct stream *stream, u64 *size);

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* Progress, in the bytes of the file as stored. The total of a pipe is 0. */
u64 stream_position(const struct stream *stream);
u64 stream_total(const struct stream *stream);

#endif
