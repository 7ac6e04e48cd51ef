// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base.h"
#include "record/program/userspace.h"
#include "record/program/userspace_lttng.h"

#define PROBES		"librdmatrace-probes.so"
#define LTTNG_BACKEND	"librdmatrace-lttng.so"
#define SESSION		"--session=rdmatrace"
#define SUBBUFFER_KB	256
#define MIN_SUBBUFFERS	4
#define ALL_BUFFERS_KB	(32 * 1024)

struct userspace_session {
	struct lttng_daemon daemon;
	char *probes;	/* their folder */
	char *output;	/* absolute */
	bool fabric;
};

static bool folder_has(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* Beside the command: in a build tree, under a PREFIX, or in that PREFIX's other LIBDIRs. */
static char *find_probes(void)
{
	static const char *const places[] = { "lib", "lib/rdmatrace", "lib64/rdmatrace" };
	char *command = realpath("/proc/self/exe", NULL);
	char *found = NULL;

	if (!command) {
		warning("cannot find this command's own file: %s", strerror(errno));
		return NULL;
	}
	*strrchr(command, '/') = '\0';
	for (size_t i = 0; !found && i < ARRAY_SIZE(places); i++) {
		char *folder = xasprintf("%s/../%s", command, places[i]);

		if (folder_has(folder, PROBES))
			found = realpath(folder, NULL);
		free(folder);
	}
	if (!found)
		warning("cannot find %s in %s/../lib or %s/../lib/rdmatrace", PROBES, command,
			command);
	free(command);
	return found;
}

static bool probes_usable(const char *folder)
{
	if (strpbrk(folder, " :")) {
		warning("cannot preload from %s: LD_PRELOAD allows no space or colon in a path",
			folder);
		return false;
	}
	if (!folder_has(folder, LTTNG_BACKEND)) {
		warning("cannot record: the probes in %s were built without LTTng", folder);
		return false;
	}
	return true;
}

bool userspace_has_probes(void)
{
	char *folder = find_probes();
	bool usable = folder && probes_usable(folder);

	free(folder);
	return usable;
}

static char *make_output(const char *path)
{
	char *absolute;
	struct stat status;

	if ((mkdir(path, 0777) && errno != EEXIST) || stat(path, &status)) {
		warning("cannot make the folder %s: %s", path, strerror(errno));
		return NULL;
	}
	if (!S_ISDIR(status.st_mode)) {
		warning("%s is not a folder, which a user-space trace needs", path);
		return NULL;
	}
	if (folder_has(path, "ust")) {
		warning("%s holds a trace already: remove it, or name another folder with -o",
			path);
		return NULL;
	}
	absolute = access(path, W_OK | X_OK) ? NULL : realpath(path, NULL);
	if (!absolute)
		warning("cannot write in %s: %s", path, strerror(errno));
	return absolute;
}

/* For each CPU. LTTng wants a power of two. */
static unsigned long count_subbuffers(unsigned long buffer_kb)
{
	unsigned long count = MIN_SUBBUFFERS;

	if (!buffer_kb)
		buffer_kb = ALL_BUFFERS_KB / max64(sysconf(_SC_NPROCESSORS_CONF), 2);
	while (2 * count <= buffer_kb / SUBBUFFER_KB)
		count *= 2;
	return count;
}

static bool start_tracing(const struct userspace_session *session, unsigned long buffer_kb)
{
	const char *events = session->fabric ? "rdmatrace_*" :
					       "rdmatrace_probe:*,rdmatrace_verbs:*";
	const struct lttng_daemon *daemon = &session->daemon;
	char size[32], count[32];

	snprintf(size, sizeof(size), "%dk", SUBBUFFER_KB);
	snprintf(count, sizeof(count), "%lu", count_subbuffers(buffer_kb));
	return lttng_command(daemon, "create", "rdmatrace", "--output", session->output, NULL) &&
	       lttng_command(daemon, "enable-channel", SESSION, "--userspace", "--subbuf-size",
			     size, "--num-subbuf", count, "rdma", NULL) &&
	       lttng_command(daemon, "add-context", SESSION, "--userspace", "--type=vpid",
			     "--type=vtid", NULL) &&
	       lttng_command(daemon, "enable-event", SESSION, "--userspace", "--channel=rdma",
			     events, NULL) &&
	       lttng_command(daemon, "start", "rdmatrace", NULL);
}

static void free_session(struct userspace_session *session)
{
	lttng_daemon_stop(&session->daemon);
	free(session->probes);
	free(session->output);
	free(session);
}

struct userspace_session *userspace_start(const struct userspace_options *options)
{
	struct userspace_session *session = xzalloc(sizeof(*session));

	session->fabric = options->fabric;
	session->probes = find_probes();
	if (session->probes && probes_usable(session->probes))
		session->output = make_output(options->output);
	if (session->output && lttng_daemon_start(&session->daemon) &&
	    start_tracing(session, options->buffer_kb))
		return session;
	free_session(session);
	return NULL;
}

static bool list_has(const char *list, char separator, const char *item)
{
	for (const char *at = strstr(list, item); at; at = strstr(at + 1, item)) {
		char after = at[strlen(item)];

		if ((at == list || at[-1] == separator) && (!after || after == separator))
			return true;
	}
	return false;
}

static int append_to_variable(const char *name, char separator, const char *item)
{
	const char *old = getenv(name);
	char *joined;
	int result;

	if (!old || !*old)
		return setenv(name, item, 1);
	if (list_has(old, separator, item))
		return 0;
	joined = xasprintf("%s%c%s", old, separator, item);
	result = setenv(name, joined, 1);
	free(joined);
	return result;
}

/*
 * FI_PROVIDER_PATH replaces libfabric's own search, which is in a folder beside
 * the library. Name that folder, for the copy that the loader is likely to take.
 */
static int keep_default_providers(void)
{
	char *search = xasprintf("%s:/usr/local/lib:/usr/lib64:/usr/lib/*-linux-gnu*:/usr/lib",
				 getenv("LD_LIBRARY_PATH") ?: "");
	char *rest = search, *folder;
	bool found = false;
	int result = 0;

	while (!found && (folder = strsep(&rest, ":"))) {
		char *pattern = xasprintf("%s/libfabric.so.1", folder);
		glob_t matches;

		found = *folder && !glob(pattern, 0, NULL, &matches);
		if (found) {
			char *providers = matches.gl_pathv[0];

			providers[strlen(providers) - strlen(".so.1")] = '\0';
			if (!access(providers, F_OK))
				result = setenv("FI_PROVIDER_PATH", providers, 1);
			globfree(&matches);
		}
		free(pattern);
	}
	free(search);
	return result;
}

static int select_fabric_hook(const struct userspace_session *session)
{
	const char *path = getenv("FI_PROVIDER_PATH");

	if ((!path || !*path) && keep_default_providers())
		return -1;
	return append_to_variable("FI_PROVIDER_PATH", ':', session->probes) ?:
	       append_to_variable("FI_HOOK", ';', "rdmatrace");
}

int userspace_prepare_child(const struct userspace_session *session)
{
	char *library = xasprintf("%s/%s", session->probes, PROBES);
	bool failed = append_to_variable("LD_PRELOAD", ':', library) ||
		      (session->fabric && select_fabric_hook(session)) ||
		      setenv("LTTNG_HOME", session->daemon.home, 1) ||
		      /* After LTTng's own 3 s, a busy host would run the program untraced. */
		      setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", 0) ||
		      unsetenv("RDMATRACE_LTTNG");

	if (failed)
		warning("cannot set the program's environment: %s", strerror(errno));
	free(library);
	return failed ? -1 : 0;
}

/* Our events are declared in the trace only once a process has opened a device or fabric. */
static int declares_our_events(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	size_t size = 0;
	char *line = NULL;
	bool found = false;
	ssize_t length;
	FILE *file;

	if (type != FTW_F || strcmp(path + walk->base, "metadata"))
		return 0;
	file = fopen(path, "re");
	if (!file)
		return 0;
	while (!found && (length = getline(&line, &size, file)) > 0)
		found = memmem(line, length, "\"rdmatrace_", strlen("\"rdmatrace_"));
	free(line);
	fclose(file);
	return found;
}

static bool anything_traced(const struct userspace_session *session)
{
	char *folder = xasprintf("%s/ust", session->output);
	bool found = nftw(folder, declares_our_events, 8, FTW_PHYS) > 0;

	free(folder);
	if (found)
		return true;
	warning("nothing was traced: the program opened no RDMA device%s",
		session->fabric ? " and no fabric" : " (for libfabric, use --fabric)");
	warning("if it did, it is static or setuid, or it changed its environment or user");
	return false;
}

int userspace_stop(struct userspace_session *session)
{
	int result = -1;

	if (lttng_command(&session->daemon, "stop", "rdmatrace", NULL)) {
		lttng_repeat_output(&session->daemon, "discarded");
		if (lttng_command(&session->daemon, "destroy", "rdmatrace", NULL))
			result = anything_traced(session);
	}
	free_session(session);
	return result;
}
