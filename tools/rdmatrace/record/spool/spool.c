// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/process.h"
#include "record/spool/spool.h"

#define RANDOM_PART	"XXXXXX"
#define WRITE_BUFFER	(64 << 10)
#define METADATA_ROOM	(1 << 20)

/* Inside the spool. "tracing" mimics tracefs, with only the formats in use. */
#define TRACING		"tracing"
#define SYMBOLS		"kallsyms"
#define HEADER		"header.dat"
#define PACKED_HEADER	"header-packed.dat"
#define RESULT		"trace.dat"
#define LOG		"log"

void spool_require_tools(void)
{
	if (!program_exists("trace-cmd"))
		die("trace-cmd, which writes the file, is not on the PATH; install the trace-cmd "
		    "package");
}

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

	lock_setup(spool->tracer->instance.tracefs);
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

static FILE *open_cpu_file(const struct spool *spool, unsigned int cpu)
{
	char *path = xasprintf("%s/cpu%04u", spool->path, cpu);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (file)
		setvbuf(file, NULL, _IOFBF, WRITE_BUFFER);
	free(path);
	return file;
}

static void warn_if_traced(const char *folder)
{
	struct statfs disk;

	if (!statfs(folder, &disk) && disk.f_type == NFS_SUPER_MAGIC)
		warning("%s is on NFS: an outage there would stall the recorder; a local disk is "
			"safer",
			folder);
}

bool spool_open(struct spool *spool, const struct tracer *tracer, const char *folder)
{
	unsigned int cpus = tracer->pages->cpu_count, opened = 0;

	*spool = (struct spool){
		.tracer = tracer,
		.lock_fd = -1,
		.files = xzalloc(cpus * sizeof(FILE *)),
	};
	if (make_folder(spool, folder))
		while (opened < cpus && (spool->files[opened] = open_cpu_file(spool, opened)))
			opened++;
	if (opened == cpus) {
		warn_if_traced(folder);
		return true;
	}
	warning("cannot write in %s: %s", folder, strerror(errno));
	spool_close(spool);
	return false;
}

void spool_add(void *context, unsigned int cpu, void *page)
{
	struct spool *spool = context;
	size_t size = spool->tracer->pages->layout.size;

	if (!spool->error && fwrite(page, size, 1, spool->files[cpu]) != 1)
		spool->error = errno;
	spool->bytes += size;
}

bool spool_has_room(const struct spool *spool, u64 more)
{
	struct statvfs disk;

	/* Pages compress to about a fifth; half is safe. */
	return statvfs(spool->path, &disk) || !disk.f_blocks ||
	       (u64)disk.f_bavail * disk.f_frsize >
		       more + (spool->bytes + more) / 2 + METADATA_ROOM;
}

bool spool_flush(struct spool *spool)
{
	size_t page_size = spool->tracer->pages->layout.size;

	for (unsigned int cpu = 0; cpu < spool->tracer->pages->cpu_count; cpu++) {
		FILE *file = spool->files[cpu];
		struct stat status;

		if (!file)
			continue;
		if (fflush(file))
			spool->error = errno;
		/* A failed write may have left part of a page. */
		if (spool->error && !fstat(fileno(file), &status) &&
		    ftruncate(fileno(file), status.st_size - status.st_size % page_size))
			spool->error = errno;
		if (fclose(file))
			spool->error = errno;
		spool->files[cpu] = NULL;
	}
	return !spool->error;
}

static bool stage_copy(const struct spool *spool, const char *name)
{
	char *text = read_text("%s/%s", spool->tracer->instance.tracefs, name);
	bool done = create_text(text ?: "", "%s/" TRACING "/%s", spool->path, name);

	free(text);
	return done;
}

/* The kernel's list is short, but has the processes that were too brief for ours. */
static bool stage_names(const struct spool *spool)
{
	const struct instance *instance = &spool->tracer->instance;
	char *kernel = instance->notes_names ? read_text("%s/saved_cmdlines", instance->tracefs) :
					       NULL;
	char *ours = process_names_list(spool->tracer->pages->names);
	char *both = xasprintf("%s%s", ours, kernel ?: "");
	bool done = create_text(both, "%s/" TRACING "/saved_cmdlines", spool->path);

	free(both);
	free(ours);
	free(kernel);
	return done;
}

static bool is_driver_symbol(const char *line)
{
	const char *module = strstr(line, "\t[");

	for_each_recording(recording)
		for_each_name(prefix, recording->symbol_modules)
			if (module && !strncmp(module + strlen("\t["), *prefix, strlen(*prefix)))
				return true;
	return false;
}

/*
 * Only the full profile has events whose function names matter, and all of those
 * are in the drivers' modules. The rest would add megabytes, and the kernel's layout.
 */
static bool stage_symbols(const struct spool *spool)
{
	char *all = spool->tracer->options.full ? read_text("/proc/kallsyms") : NULL;
	char *kept = all, *rest = all;
	bool done = true;

	while (rest) {
		char *line = strsep(&rest, "\n");
		size_t length = strlen(line);

		if (rest && is_driver_symbol(line)) {
			kept = (char *)memmove(kept, line, length) + length;
			*kept++ = '\n';
		}
	}
	if (kept != all) {
		*kept = '\0';
		done = create_text(all, "%s/" SYMBOLS, spool->path);
	}
	free(all);
	return done;
}

static bool stage_metadata(const struct spool *spool)
{
	/* After a reload, one name can have two ids. The folder's name is not stored. */
	for (const struct traced_event *event = spool->tracer->events; event; event = event->next)
		if (!create_text(event->format, "%s/" TRACING "/events/%s/%d/format", spool->path,
				 event->system, event->id))
			return false;
	return stage_copy(spool, "events/header_page") &&
	       stage_copy(spool, "events/header_event") && stage_names(spool) &&
	       stage_copy(spool, "printk_formats") && stage_symbols(spool);
}

/*
 * trace-cmd labels the file with the clock and page size of the top instance,
 * which are other users' to change. So it is shown ours in that place.
 */
static void pose_as_top_instance(const struct instance *instance)
{
	if (!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		mount(instance->path, instance->tracefs, NULL, MS_BIND, NULL);
}

/* The child keeps our signals blocked, so a second Ctrl-C does not lose the file. */
static bool run_trace_cmd(const struct spool *spool, char *const *argv)
{
	pid_t pid = fork();
	int status, log;

	if (pid)
		return pid > 0 && waitpid(pid, &status, 0) == pid && !status;

	umask(077);
	log = chdir(spool->path) ? -1 : open(LOG, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (log >= 0) {
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		pose_as_top_instance(&spool->tracer->instance);
		execvp(argv[0], argv);
	}
	_exit(EXIT_FAILURE);
}

static bool make_header(const struct spool *spool)
{
	bool made;

	/* To copy symbols, trace-cmd changes kptr_restrict and back; two must not overlap. */
	lock_setup(spool->tracer->instance.tracefs);
	made = run_trace_cmd(spool, (char *[]){ "trace-cmd", "restore", "-c", "-t", TRACING,
						"-k", SYMBOLS, "-o", HEADER, NULL });
	unlock_setup();
	return made;
}

/* The data takes the header's compression, if this trace-cmd has any. */
static bool append_pages(const struct spool *spool)
{
	bool packed = run_trace_cmd(spool,
				    (char *[]){ "trace-cmd", "convert", "-i", HEADER, "-o",
						PACKED_HEADER, "--compression", "any", NULL });
	char *header = packed ? PACKED_HEADER : HEADER;
	char *const start[] = { "trace-cmd", "restore", "-i", header, "-o", RESULT };
	unsigned int cpus = spool->tracer->pages->cpu_count;
	char **argv = xzalloc(sizeof(start) + (cpus + 1) * sizeof(char *));
	char **files = mempcpy(argv, start, sizeof(start));
	bool done;

	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		files[cpu] = xasprintf("cpu%04u", cpu);
	done = run_trace_cmd(spool, argv);
	while (*files)
		free(*files++);
	free(argv);
	return done;
}

static void explain_failure(const struct spool *spool)
{
	char *log = read_text("%s/" LOG, spool->path);
	size_t length = log ? strlen(log) : 0;

	while (length && log[length - 1] == '\n')
		log[--length] = '\0';
	if (!spool_has_room(spool, 0))
		warning("trace-cmd could not write the file: %s", strerror(ENOSPC));
	else
		warning("trace-cmd could not write the file:\n%s",
			length ? log : "it said nothing");
	free(log);
}

/* What replaces or outlives an earlier file must be on the disk first. */
static bool make_durable(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool done = fd >= 0 && (!fsync(fd) || errno == EINVAL);

	if (!done)
		warning("cannot write %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return done;
}

char *spool_assemble(struct spool *spool)
{
	char *path = xasprintf("%s/" RESULT, spool->path);

	spool_flush(spool);
	if (!stage_metadata(spool))
		warning("cannot write in %s: %s", spool->path, strerror(errno));
	else if (!make_header(spool) || !append_pages(spool))
		explain_failure(spool);
	else if (make_durable(path))
		return path;
	unlink(path);
	free(path);
	return NULL;
}

void spool_rescue(struct spool *spool, const char *output)
{
	char *parts = xasprintf("%s.parts-%d", output, getpid());

	if (!rename(spool->path, parts))
		warning("the events are kept in %s; with room to spare, run in there:\n"
			"  trace-cmd restore -c -t " TRACING " -k " SYMBOLS " -o " HEADER "\n"
			"  trace-cmd restore -i " HEADER " -o " RESULT " cpu*", parts);
	free(parts);
}

void spool_close(struct spool *spool)
{
	spool_flush(spool);
	remove_tree(spool->path);
	if (spool->lock_fd >= 0)
		close(spool->lock_fd);
	free(spool->files);
	free(spool->path);
}

bool move_without_replacing(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return true;
	/* Network file systems lack that flag. */
	return errno == EINVAL && !link(from, to) && !unlink(from);
}
