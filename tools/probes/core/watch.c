// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/watch.h"

struct watch_page *watch_page;

void watch_start(void)
{
	const char *home = secure_getenv("LTTNG_HOME");
	void *page = MAP_FAILED;
	char path[PATH_MAX];
	struct stat status;
	int fd;

	if (!home)
		return;
	snprintf(path, sizeof(path), "%s/" WATCH_FILE, home);
	fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	if (!fstat(fd, &status) && status.st_size == sizeof(*watch_page))
		page = mmap(NULL, sizeof(*watch_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (page != MAP_FAILED)
		watch_page = page;
	/* From here on, to complete nothing is to make no progress. */
	watch_mark(progress);
}
