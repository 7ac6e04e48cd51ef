// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/atomic_file.h"

static const char *volatile unfinished;

static void remove_unfinished(void)
{
	const char *path = unfinished;

	if (path)
		unlink(path);
}

static void remove_and_die(int number)
{
	remove_unfinished();
	raise(number);
}

static void arrange_removal(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const struct sigaction removal = { .sa_handler = remove_and_die, .sa_flags = SA_RESETHAND };
	static bool arranged;

	if (arranged)
		return;
	arranged = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction old;

		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &removal, NULL);
	}
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static int open_temporary(struct atomic_file *file, mode_t mode)
{
	int folder_length = (int)(basename(file->path) - file->path), fd, error;
	char *name = xasprintf("%.*s.rdmatrace-XXXXXX", folder_length, file->path);

	arrange_removal();
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		error = -errno;
		free(name);
		return error;
	}
	file->temporary = name;
	unfinished = name;
	/* Some file systems have no modes, and that is no reason to fail. */
	fchmod(fd, mode);
	file->stream = fdopen(fd, "w");
	if (!file->stream)
		die("out of memory");
	return 0;
}

/* Such as /dev/stdout, which may lead to a file that the caller has open. */
static bool names_descriptor(const char *path)
{
	return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
	       !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/"));
}

static int open_file(struct atomic_file *file, const char *path, mode_t allowed)
{
	struct stat old;
	bool exists = !stat(path, &old);
	int error;

	*file = (struct atomic_file){};
	if (exists && (!S_ISREG(old.st_mode) || names_descriptor(path))) {
		file->stream = fopen(path, "ae");
		return file->stream ? 0 : -errno;
	}
	if (exists && access(path, W_OK))
		return -errno;
	/* Replace what a symbolic link points to, and not the link. */
	file->path = realpath(path, NULL) ?: xstrdup(path);
	error = open_temporary(file, allowed & (exists ? old.st_mode : new_file_mode()));
	if (error)
		atomic_file_discard(file);
	return error;
}

int atomic_file_open(struct atomic_file *file, const char *path)
{
	return open_file(file, path, 0777);
}

int atomic_file_open_private(struct atomic_file *file, const char *path)
{
	return open_file(file, path, 0600);
}

int flush_error(FILE *stream)
{
	/* A failed write leaves nothing to flush, so try another to learn why. */
	if (ferror(stream))
		fputc('\n', stream);
	errno = 0;
	return fflush(stream) || ferror(stream) ? -(errno ?: EIO) : 0;
}

int atomic_file_commit(struct atomic_file *file)
{
	int error = flush_error(file->stream);

	if (!error && file->temporary && fsync(fileno(file->stream)) && errno != EINVAL)
		error = -errno;
	if (fclose(file->stream) && !error)
		error = -errno;
	file->stream = NULL;
	if (!error && file->temporary && rename(file->temporary, file->path))
		error = -errno;
	if (!error)
		unfinished = NULL;
	atomic_file_discard(file);
	return error;
}

void atomic_file_discard(struct atomic_file *file)
{
	if (file->stream)
		fclose(file->stream);
	remove_unfinished();
	unfinished = NULL;
	free(file->temporary);
	free(file->path);
	*file = (struct atomic_file){};
}
