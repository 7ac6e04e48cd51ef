/* SPDX-License-Identifier: GPL-2.0 */
/* Stored bytes that can be read at any offset: a file, or a part of the spool. */
#ifndef RDMATRACE_INPUT_EXTENT_H
#define RDMATRACE_INPUT_EXTENT_H

#include <sys/types.h>

#include "lib/base.h"

struct extent {
	int fd;			/* -1 while descriptors are short: @path is opened for each read */
	char *path;		/* NULL for the spool and for standard input */
	u64 start, size;
	bool is_pipe;		/* only @fd is of use */
	bool in_spool;
};

#define EXTENT_NONE	((struct extent){ .fd = -1 })

/* "-" is standard input. False, with errno set, if it cannot be opened. */
bool extent_open(struct extent *extent, const char *path);
/* Leaves EXTENT_NONE. */
void extent_close(struct extent *extent);
/* As pread(). Safe from any thread. */
ssize_t extent_read(const struct extent *extent, void *buffer, size_t size, u64 offset);

/*
 * The spool is one nameless temporary file for all that has to be unpacked.
 * @extent is EXTENT_NONE, or the one that was appended to last. Returns NULL, or
 * a message for the caller to free.
 */
char *spool_append(struct extent *extent, const void *bytes, size_t size);
/* Says that @size bytes came from outside, which entitles to unpack more. */
void spool_allow_for(u64 size);

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* A file there with no name; or -1. */
int temporary_file(void);
/* Says why a temporary file failed, by errno. The caller frees it. */
char *temporary_failure(void);
bool write_whole(int fd, const void *bytes, size_t size);
/* Writes all of @extent to @fd. */
bool extent_copy(const struct extent *extent, int fd);

#endif
