// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/units.h"
#include "record/flight/archive.h"
#include "record/spool/spool.h"

#define PREFIX	"flight-"

static int is_ours(const struct dirent *entry)
{
	return !fnmatch(PREFIX "+([0-9])-+([0-9])T+([0-9])Z-+([a-z]).dat", entry->d_name,
			FNM_EXTMATCH);
}

static u64 number_of(const struct dirent *entry)
{
	return strtoull(entry->d_name + strlen(PREFIX), NULL, 10);
}

/* By number, since the wall clock can be set back. */
static int newest_first(const struct dirent **a, const struct dirent **b)
{
	return compare(number_of(*b), number_of(*a));
}

static u64 last_number(const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_ours, newest_first);
	u64 last = count > 0 ? number_of(entries[0]) : 0;

	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return last;
}

char *archive_add(const char *folder, const char *file, time_t when, const char *condition)
{
	char stamp[32];
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&when, &utc));
	for (u64 number = last_number(folder) + 1;; number++) {
		char *path = xasprintf("%s/" PREFIX "%04llu-%s-%s.dat", folder, number, stamp,
				       condition);
		bool taken;

		if (move_without_replacing(file, path))
			return path;
		taken = errno == EEXIST;
		if (!taken)
			warning("cannot create %s: %s", path, strerror(errno));
		free(path);
		if (!taken)
			return NULL;
	}
}

void archive_prune(const char *folder, unsigned int keep, s64 budget_bytes)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_ours, newest_first);
	s64 total = 0;

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);
		struct stat status;

		if (!lstat(path, &status))
			total += status.st_size;
		if (!i && total > budget_bytes)
			warning("%s alone is over the disk budget of %s; a smaller --ring-size "
				"would fit",
				path, format_bytes(budget_bytes).text);
		else if (i && ((unsigned int)i >= keep || total > budget_bytes) && unlink(path))
			warning("cannot remove %s: %s", path, strerror(errno));
		free(entries[i]);
		free(path);
	}
	free(entries);
}
