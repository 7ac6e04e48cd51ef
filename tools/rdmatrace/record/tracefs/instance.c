// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/tracefs/instance.h"

#define NAME_PREFIX	"rdmatrace-"

#define BUFFER_ALL_CPUS	(256LL << 20)
#define BUFFER_LEAST	(1LL << 20)
#define BUFFER_MOST	(8LL << 20)

static int setup_fd;
static unsigned int setup_depth;

/* Without /proc nothing says that it lacks it. */
static bool kernel_has_tracefs(void)
{
	return !path_exists("/proc/filesystems") || file_has("/proc/filesystems", "\ttracefs\n");
}

bool lockdown_forbids_tracing(void)
{
	return file_has("/sys/kernel/security/lockdown", "[confidentiality]");
}

/* debugfs mounts it too, on first use. */
const char *find_tracefs(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	const char *path = NULL;
	bool own_mount = false;

	while (mounts && !own_mount && (mount = getmntent(mounts))) {
		own_mount = !strcmp(mount->mnt_type, "tracefs");
		if (own_mount) {
			path = intern_string(mount->mnt_dir);
		} else if (!path && !strcmp(mount->mnt_type, "debugfs")) {
			char *below = xasprintf("%s/tracing", mount->mnt_dir);

			path = !access(below, F_OK) || errno == EACCES ? intern_string(below) : NULL;
			free(below);
		}
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

const char *require_tracefs(void)
{
	const char *path = find_tracefs();
	char *instances;

	if (!path) {
		if (!kernel_has_tracefs())
			die("this kernel has no tracefs; it needs CONFIG_FTRACE and "
			    "CONFIG_EVENT_TRACING");
		die("tracefs is not mounted; as root, run: "
		    "mount -t tracefs none /sys/kernel/tracing");
	}
	if (lockdown_forbids_tracing())
		die("the kernel is in lockdown, which forbids tracing; boot with lockdown=integrity at most");
	instances = xasprintf("%s/instances", path);
	if (eaccess(instances, W_OK)) {
		if (geteuid())
			die("tracing the kernel needs root; run this with sudo");
		die("cannot write to %s: %s; in a container, tracefs must be mounted writable",
		    instances, strerror(errno));
	}
	free(instances);
	return path;
}

void lock_setup(const char *tracefs)
{
	char *path = xasprintf("%s/instances", tracefs);

	if (!setup_depth++)
		setup_fd = lock_folder(path, LOCK_EX);
	free(path);
}

void unlock_setup(void)
{
	if (!--setup_depth && setup_fd >= 0)
		close(setup_fd);
}

void instances_clear_stale(const char *tracefs)
{
	glob_t found = find_paths("%s/instances/" NAME_PREFIX "[0-9]*", tracefs);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		const char *number = strrchr(path, '-') + 1;
		int fd;

		if (strlen(NAME_PREFIX) + strspn(number, "0123456789") != strlen(basename(path)))
			continue;
		fd = lock_folder(path, LOCK_EX | LOCK_NB);
		if (fd < 0)
			continue;
		close(fd);
		if (!rmdir(path))
			warning("removed %s, which a killed run had left", path);
	}
	globfree(&found);
}

void instance_create(struct instance *instance, const char *tracefs)
{
	*instance = (struct instance){ .tracefs = tracefs, .free_fd = -1, .notes_names = true };

	/* A recorder in another PID namespace may have the same number. */
	for (unsigned int number = getpid();; number++) {
		instance->path = xasprintf("%s/instances/" NAME_PREFIX "%u", tracefs, number);
		if (!mkdir(instance->path, 0700))
			break;
		if (errno != EEXIST)
			die("cannot create %s: %s%s", instance->path, strerror(errno),
			    errno == EPERM ? "; is the kernel in lockdown?" : "");
		free(instance->path);
	}
	instance->owner_fd = lock_folder(instance->path, LOCK_EX);
	instance_set_tracing(instance, false);
}

bool instance_set_tracing(const struct instance *instance, bool on)
{
	return write_text(on ? "1" : "0", "%s/tracing_on", instance->path);
}

static void apply(struct instance *instance, const char *file, const char *value)
{
	if (!write_text(value, "%s/%s", instance->path, file))
		die("cannot set %s to %s in %s: %s", file, value, instance->path, strerror(errno));
}

void instance_configure(struct instance *instance, s64 buffer_bytes)
{
	char kib[24];

	if (!buffer_bytes) {
		buffer_bytes = BUFFER_ALL_CPUS / max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
		buffer_bytes = min64(max64(buffer_bytes, BUFFER_LEAST), BUFFER_MOST);
	}
	snprintf(kib, sizeof(kib), "%lld", buffer_bytes / 1024);

	/* The one clock that agrees across CPUs and with this process. */
	apply(instance, "trace_clock", "mono");
	/* An instance inherits its options. Only overwriting marks where events were lost. */
	apply(instance, "options/overwrite", "1");
	apply(instance, "options/markers", "1");
	write_text("0", "%s/options/stacktrace", instance->path);
	write_text("0", "%s/options/userstacktrace", instance->path);
	apply(instance, "buffer_size_kb", kib);

	/* Should this process be killed, the kernel stops tracing and frees the buffer. */
	apply(instance, "options/disable_on_free", "1");
	instance->free_fd = openat(instance->owner_fd, "free_buffer", O_WRONLY | O_CLOEXEC);
}

static bool has_events_on(const char *path)
{
	char *state = read_line("%s/events/enable", path);
	bool on = !state || strcmp(state, "0") != 0;

	free(state);
	return on;
}

/*
 * The kernel applies the change to the enabled events of every instance, so it is
 * made only if there are none.
 */
void instance_forgo_names(struct instance *instance)
{
	glob_t all = find_paths("%s/instances/*", instance->tracefs);
	bool in_use = has_events_on(instance->tracefs);

	for (size_t i = 0; i < all.gl_pathc; i++)
		in_use |= has_events_on(all.gl_pathv[i]);
	globfree(&all);
	if (!in_use && write_text("norecord-cmd", "%s/trace_options", instance->path))
		instance->notes_names = false;
}

void instance_remove(struct instance *instance)
{
	if (instance->free_fd >= 0)
		close(instance->free_fd);
	close(instance->owner_fd);
	if (rmdir(instance->path)) {
		warning("cannot remove %s: %s; the next run will", instance->path,
			strerror(errno));
		write_text("0", "%s/events/enable", instance->path);
	}
	free(instance->path);
}
