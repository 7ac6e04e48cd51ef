// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"

#define READ_STEP	4096
#define WALK_FDS	8

#define FORMAT_PATH(buffer, last) do {			\
	va_list args;					\
							\
	va_start(args, last);				\
	format_path(buffer, last, args);		\
	va_end(args);					\
} while (0)

static __printf(2, 0) void format_path(char *path, const char *format, va_list args)
{
	if (vsnprintf(path, PATH_MAX, format, args) >= PATH_MAX)
		die("%.60s...: %s", path, strerror(ENAMETOOLONG));
}

static char *read_whole(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0, room = 0;
	char *text = NULL;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		if (room - length < READ_STEP) {
			room = 2 * room + READ_STEP;
			text = xreallocarray(text, room + 1, 1);
		}
		got = read(fd, text + length, room - length);
		length += max64(got, 0);
	} while (got > 0);
	close(fd);
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[length] = '\0';
	return xreallocarray(text, length + 1, 1);
}

char *read_text(const char *path, ...)
{
	char name[PATH_MAX];

	FORMAT_PATH(name, path);
	return read_whole(name);
}

char *read_line(const char *path, ...)
{
	char name[PATH_MAX], *text;

	FORMAT_PATH(name, path);
	text = read_whole(name);
	if (text)
		*strchrnul(text, '\n') = '\0';
	return text;
}

static bool write_whole(const char *path, int flags, const char *text)
{
	int fd = open(path, flags | O_WRONLY | O_CLOEXEC, 0600);
	size_t left = strlen(text);
	ssize_t done;

	if (fd < 0)
		return false;
	for (; left; left -= done, text += done) {
		done = write(fd, text, left);
		if (done <= 0)
			break;
	}
	return !close(fd) && !left;
}

bool write_text(const char *text, const char *path, ...)
{
	char name[PATH_MAX];

	FORMAT_PATH(name, path);
	return write_whole(name, 0, text);
}

bool create_text(const char *text, const char *path, ...)
{
	char name[PATH_MAX];

	FORMAT_PATH(name, path);
	for (char *slash = name; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(name, 0700);
		*slash = '/';
	}
	return write_whole(name, O_CREAT | O_TRUNC | O_NOFOLLOW, text);
}

bool file_has(const char *path, const char *part)
{
	char *text = read_text("%s", path);
	bool has = text && strstr(text, part);

	free(text);
	return has;
}

bool path_exists(const char *path, ...)
{
	char name[PATH_MAX];

	FORMAT_PATH(name, path);
	return !access(name, F_OK);
}

glob_t find_paths(const char *pattern, ...)
{
	char text[PATH_MAX];
	glob_t found = {};

	FORMAT_PATH(text, pattern);
	if (glob(text, 0, NULL, &found) == GLOB_NOSPACE)
		die("out of memory");
	return found;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

void remove_tree(const char *path)
{
	nftw(path, remove_entry, WALK_FDS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int lock_folder(const char *path, int operation)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && flock(fd, operation)) {
		close(fd);
		return -1;
	}
	return fd;
}
