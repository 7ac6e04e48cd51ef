// SPDX-License-Identifier: GPL-2.0
/* The environment in which a program loads the probes, and finds the recording's daemon. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "record/program/userspace.h"

#define SYSTEM_FOLDERS	"/usr/local/lib:/usr/lib64:/usr/lib/*-linux-gnu*:/usr/lib"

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

/* Only the loader knows what a program's RPATH makes of it. NULL if it links to none. */
static char *linked_libfabric(const char *program)
{
	char *line = NULL, *found = NULL;
	size_t size = 0;
	FILE *list;

	/* By way of a variable, so that the shell does not read the name. */
	setenv("RDMATRACE_PROGRAM", program, 1);
	list = popen("ldd \"$(command -v \"$RDMATRACE_PROGRAM\")\" 2>/dev/null", "re");
	unsetenv("RDMATRACE_PROGRAM");
	while (list && getline(&line, &size, list) > 0) {
		const char *path = strstr(line, "libfabric.so.1 => /"), *end = strrchr(line, '(');

		if (path && end && !found) {
			path = strchr(path, '/');
			found = xasprintf("%.*s", (int)(end - 1 - path), path);
		}
	}
	if (list)
		pclose(list);
	free(line);
	return found;
}

/* The first file called @name in the folders of @search, which may be patterns; or NULL. */
static char *first_in(const char *search, const char *name)
{
	char *found = NULL;

	for (size_t length; !found && *search; search += length + !!search[length]) {
		glob_t matches;

		length = strcspn(search, ":");
		matches = find_paths("%.*s/%s", (int)length, search, name);
		if (length && matches.gl_pathc)
			found = xstrdup(matches.gl_pathv[0]);
		globfree(&matches);
	}
	return found;
}

/*
 * FI_PROVIDER_PATH replaces libfabric's own search: of the library path, and of a folder
 * beside the library. So name those, for the copy that the program will load. For one that
 * a plug-in brings, that is the loader's likely choice.
 */
static int keep_default_providers(const char *program)
{
	const char *library_path = getenv("LD_LIBRARY_PATH") ?: "";
	char *library = linked_libfabric(program) ?: first_in(library_path, "libfabric.so.1") ?:
			first_in(SYSTEM_FOLDERS, "libfabric.so.1");
	char *folders = xstrdup(library_path), *rest = folders;
	const char *folder;
	int result = 0;

	while ((folder = strsep(&rest, ":"))) {
		char *provider = first_in(folder, "lib*-fi.so");

		if (provider)
			result |= append_to_variable("FI_PROVIDER_PATH", ':', folder);
		free(provider);
	}
	if (library) {
		library[strlen(library) - strlen(".so.1")] = '\0';
		if (!access(library, F_OK))
			result |= append_to_variable("FI_PROVIDER_PATH", ':', library);
	}
	free(library);
	free(folders);
	return result;
}

static int select_fabric_hook(const struct traced_environment *traced, const char *program)
{
	const char *path = getenv("FI_PROVIDER_PATH");

	if (!path_exists("%s/librdmatrace-fi.so", traced->probes))
		warning("the probes were built without libfabric, so only verbs calls are recorded");
	if ((!path || !*path) && keep_default_providers(program))
		return -1;
	return append_to_variable("FI_PROVIDER_PATH", ':', traced->probes) ?:
	       append_to_variable("FI_HOOK", ';', "rdmatrace");
}

int userspace_prepare_child(const struct traced_environment *traced, const char *program)
{
	char *library = xasprintf("%s/%s", traced->probes, PROBES_FILE);
	bool failed = (traced->fabric && select_fabric_hook(traced, program)) ||
		      append_to_variable("LD_PRELOAD", ':', library) ||
		      setenv("LTTNG_HOME", traced->lttng_home, 1) ||
		      /* After LTTng's own 3 s, a busy host would run the program untraced. */
		      setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", 0) ||
		      unsetenv("RDMATRACE_LTTNG");

	if (failed)
		warning("cannot set the program's environment: %m");
	free(library);
	return failed ? -1 : 0;
}
