// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/spool/spool.h"

#define RANDOM_PART	"XXXXXX"
#define METADATA_ROOM	(1 << 20)

static void clear_stale(const char *folder, const char *prefix)
{
	DIR *entries = opendir(folder);
	struct dirent *entry;

	while (entries && (entry = readdir(entries))) {
		struct stat status;
		char *path;
		int fd;

		if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 ||
		    strlen(entry->d_name) != strlen(prefix) + strlen(RANDOM_PART))
			continue;
		path = xasprintf("%s/%s", folder, entry->d_name);
		fd = lock_folder(path, LOCK_EX | LOCK_NB);
		if (fd >= 0 && !fstat(fd, &status) && status.st_uid == geteuid()) {
			remove_tree(path);
			warning("removed %s, which a killed run had left", path);
		}
		if (fd >= 0)
			close(fd);
		free(path);
	}
	if (entries)
		closedir(entries);
}

/* The name has the host's, since a lock on a shared folder means nothing elsewhere. */
static bool make_folder(struct spool *spool, const char *folder)
{
	char host[HOST_NAME_MAX + 1] = "", *prefix;
	int error = 0;

	lock_setup(spool->journal.tracer->instance.tracefs);
	gethostname(host, sizeof(host) - 1);
	prefix = xasprintf(".rdmatrace-%.*s-", (int)strcspn(host, "/"), host);
	clear_stale(folder, prefix);
	spool->path = xasprintf("%s/%s" RANDOM_PART, folder, prefix);
	if (mkdtemp(spool->path))
		spool->lock_fd = lock_folder(spool->path, LOCK_EX);
	else
		error = errno;
	unlock_setup();
	free(prefix);
	errno = error;
	return !error;
}

static void warn_if_traced(const char *folder)
{
	struct statfs disk;

	if (!statfs(folder, &disk) && disk.f_type == NFS_SUPER_MAGIC)
		warning("%s is on NFS: an outage there would stall the recorder; a local disk is "
			"safer",
			folder);
}

char *numbered_name(const char *output, unsigned int number)
{
	return number ? xasprintf("%s.%u", output, number) : xstrdup(output);
}

/* False with errno set. */
static bool begin_journal(struct spool *spool, const char *output)
{
	for (unsigned int number = 0;; number++) {
		char *path = output ? numbered_name(output, number) :
				      xasprintf("%s/journal", spool->path);
		int error = journal_create(&spool->journal, path) ? 0 : errno;

		if (!error) {
			free(spool->journal_path);
			spool->journal_path = path;
			error = spool_error(spool);
			if (error)
				unlink(path);
			errno = error;
			return !error;
		}
		free(path);
		errno = error;
		if (error != EEXIST || !output)
			return false;
	}
}

bool spool_open(struct spool *spool, const struct tracer *tracer, const char *folder,
		const char *output, unsigned int version)
{
	*spool = (struct spool){ .lock_fd = -1, .version = version };
	journal_init(&spool->journal, tracer);
	if (make_folder(spool, folder) && begin_journal(spool, output)) {
		warn_if_traced(folder);
		return true;
	}
	warning("cannot write in %s: %s", folder, strerror(errno));
	spool_close(spool);
	return false;
}

void spool_close(struct spool *spool)
{
	journal_release(&spool->journal);
	remove_tree(spool->path);
	if (spool->lock_fd >= 0)
		close(spool->lock_fd);
	free(spool->journal_path);
	free(spool->path);
}

void spool_add(void *context, unsigned int cpu, void *page)
{
	struct spool *spool = context;

	journal_add(&spool->journal, cpu, page);
}

bool spool_has_room(const struct spool *spool, u64 more)
{
	const struct journal *journal = &spool->journal;
	const struct live_pages *pages = journal->tracer->pages;
	/* Pages compress to about a fifth; half is safe. */
	u64 growth = (journal->added_bytes - journal->written_bytes + more) / 2;
	u64 copy = spool->version == 6 ? journal->added_bytes + more : journal->writer.size + growth;
	u64 padding = (u64)pages->cpu_count * pages->layout.size;
	struct statvfs disk;

	return statvfs(spool->path, &disk) || !disk.f_blocks ||
	       (u64)disk.f_bavail * disk.f_frsize > growth + copy + padding + METADATA_ROOM;
}

bool spool_journal_in_place(const struct spool *spool)
{
	struct stat ours, named;

	return !fstat(spool->journal.writer.fd, &ours) && !lstat(spool->journal_path, &named) &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

bool spool_journal_overwritten(const struct spool *spool)
{
	const struct writer *writer = &spool->journal.writer;
	struct stat status;

	return !writer->error && !fstat(writer->fd, &status) && (u64)status.st_size != writer->size;
}

bool spool_move_aside(struct spool *spool, const char *output)
{
	warning("another program has written over %s", spool->journal_path);
	if (spool->journal.written_bytes)
		spool->why_partial = "another program wrote over the start of the recording";
	if (begin_journal(spool, output))
		return true;
	spool->journal.writer.error = errno;
	warning("cannot go on in another file: %s", strerror(errno));
	return false;
}

char *spool_assemble(struct spool *spool)
{
	char *path = xasprintf("%s/trace.dat", spool->path);
	struct writer out;
	int error;

	journal_sync(&spool->journal);
	error = spool_error(spool) ?: writer_create(&out, path, 0) ? 0 : errno;
	if (!error) {
		journal_finish(&spool->journal, &out, spool->version, spool->why_partial);
		/* What replaces or outlives an earlier file must be on the disk first. */
		if (!out.error && fsync(out.fd) && errno != EINVAL)
			out.error = errno;
		writer_close(&out);
		error = out.error;
	}
	if (!error)
		return path;
	warning("cannot finish the recording: %s", strerror(error));
	unlink(path);
	free(path);
	return NULL;
}

bool move_without_replacing(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return true;
	/* Network file systems lack that flag. */
	return errno == EINVAL && !link(from, to) && !unlink(from);
}
