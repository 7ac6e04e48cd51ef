/* SPDX-License-Identifier: GPL-2.0 */
/* Small files in sysfs, procfs and the recorder's own folders. */
#ifndef RDMATRACE_LIB_FILES_H
#define RDMATRACE_LIB_FILES_H

#include <glob.h>

#include "lib/base.h"

/* The whole file, for the caller to free; NULL if it cannot be read. */
__printf(1, 2) char *read_text(const char *path, ...);
/* Its first line, without the newline. */
__printf(1, 2) char *read_line(const char *path, ...);
bool file_has(const char *path, const char *part);

/* Writes to a file that exists. These two return false with errno set. */
__printf(2, 3) bool write_text(const char *text, const char *path, ...);
/* Creates or replaces a private file, and the folders that lead to it. */
__printf(2, 3) bool create_text(const char *text, const char *path, ...);

__printf(1, 2) bool path_exists(const char *path, ...);
/* The sorted matches, possibly none. Release them with globfree(). */
__printf(1, 2) glob_t find_paths(const char *pattern, ...);
void remove_tree(const char *path);

/*
 * Opens a folder and takes flock(@operation) on it. The kernel drops the lock
 * when its holder dies, which tells what is in use from what was left behind.
 * Returns the descriptor, or -1.
 */
int lock_folder(const char *path, int operation);

#endif
