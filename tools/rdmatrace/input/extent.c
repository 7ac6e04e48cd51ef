// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/extent.h"

/* Traces pack by 5 to 50 times, and a file of zeroes by 1,000 or far more. */
#define UNPACKED_FREE_MIB	256
#define UNPACKED_RATIO_MAX	500

static struct {
	int fd;
	unsigned int users;
	u64 end;
	u64 written, packed;
} spool;

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

char *temporary_failure(void)
{
	return xasprintf("cannot keep a copy in %s: %m; set TMPDIR to a folder with room",
			 temporary_folder());
}

int temporary_file(void)
{
	char *path = xasprintf("%s/rdmatrace.XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

bool write_whole(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes, *end = at + size; at < end;) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, at, end - at));

		if (done < 0)
			return false;
		at += done;
	}
	return true;
}

/* Half of them are left for pipes, child processes and the output. */
static bool descriptors_are_short(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd >= limit.rlim_cur / 2;
}

bool extent_open(struct extent *extent, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*extent = (struct extent){
		.fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (extent->fd < 0 || fstat(extent->fd, &status)) {
		extent_close(extent);
		return false;
	}
	/* The files of tracefs claim to be regular and empty. */
	extent->is_pipe = !S_ISREG(status.st_mode) || !status.st_size;
	if (extent->is_pipe)
		return true;
	/* Standard input may be a file that was partly read. */
	extent->start = max64(lseek(extent->fd, 0, SEEK_CUR), 0);
	extent->size = max64(status.st_size - (s64)extent->start, 0);
	spool_allow_for(extent->size);
	if (is_stdin)
		return true;
	extent->path = xstrdup(path);
	if (descriptors_are_short(extent->fd)) {
		close(extent->fd);
		extent->fd = -1;
	}
	return true;
}

void extent_close(struct extent *extent)
{
	if (extent->in_spool && extent->start + extent->size == spool.end)
		spool.end = extent->start;
	if (extent->in_spool ? !--spool.users : extent->fd >= 0)
		close(extent->fd);
	free(extent->path);
	*extent = EXTENT_NONE;
}

ssize_t extent_read(const struct extent *extent, void *buffer, size_t size, u64 offset)
{
	int fd = extent->fd;
	ssize_t done;

	if (extent->in_spool)
		size = offset < extent->size ? min64(size, extent->size - offset) : 0;
	if (fd < 0 && !extent->path)
		return 0;
	if (fd < 0)
		fd = open(extent->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	done = pread(fd, buffer, size, extent->start + offset);
	if (fd != extent->fd)
		close(fd);
	return done;
}

bool extent_copy(const struct extent *extent, int fd)
{
	char block[16 << 10];
	ssize_t done;

	for (u64 at = 0; (done = extent_read(extent, block, sizeof(block), at)) > 0; at += done)
		if (!write_whole(fd, block, done))
			return false;
	return !done;
}

void spool_allow_for(u64 size)
{
	spool.packed += size;
}

char *spool_append(struct extent *extent, const void *bytes, size_t size)
{
	if (!extent->in_spool) {
		if (!spool.users) {
			spool.fd = temporary_file();
			spool.end = 0;
		}
		if (spool.fd < 0)
			return temporary_failure();
		spool.users++;
		*extent = (struct extent){ .fd = spool.fd, .start = spool.end, .in_spool = true };
	}
	spool.written += size;
	if (spool.written > ((u64)UNPACKED_FREE_MIB << 20) + UNPACKED_RATIO_MAX * spool.packed)
		return xasprintf("it unpacks to more than the limit of %d MiB plus %d times its size",
				 UNPACKED_FREE_MIB, UNPACKED_RATIO_MAX);
	if (lseek(spool.fd, spool.end, SEEK_SET) < 0 || !write_whole(spool.fd, bytes, size))
		return temporary_failure();
	spool.end += size;
	extent->size += size;
	return NULL;
}
