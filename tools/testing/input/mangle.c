// SPDX-License-Identifier: GPL-2.0
/*
 * Reads many damaged copies of a trace, and prints how each kind of damage ended.
 *
 * usage: mangle cut|flip COUNT FILE
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol/session.h"

#define FILE_MAX	(4 << 20)

enum result { REFUSED, DAMAGED, WHOLE, SHORT, RESULTS };

/* Returns the number of events, or -1 if the copy is refused. */
static s64 read_copy(const u8 *bytes, size_t size, bool *damaged)
{
	int fd = memfd_create("trace", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd), *error = NULL;
	struct session *session;
	s64 events = -1;

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		die("cannot make a copy: %m");
	session = session_open(&path, 1, false, &error);
	if (session) {
		session_run(session);
		events = session_source(session, 0)->info->events;
		*damaged = session_source(session, 0)->info->damage;
		session_close(session);
	}
	free(error);
	free(path);
	close(fd);
	return events;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 4 ? fopen(argv[3], "r") : NULL;
	unsigned int results[RESULTS] = {};
	static u8 bytes[FILE_MAX];
	bool damaged = false;
	size_t size, count;
	s64 all;

	if (!file)
		die("usage: mangle cut|flip COUNT FILE");
	size = fread(bytes, 1, sizeof(bytes), file);
	fclose(file);
	count = strtoul(argv[2], NULL, 10);
	all = read_copy(bytes, size, &damaged);
	if (all <= 0 || damaged)
		die("%s is not sound to begin with", argv[3]);

	for (size_t i = 0; i < count; i++) {
		/* Half of them hit the two ends, where the headers and tables are. */
		size_t reach = i % 2 ? size : size / 8, at = hash64(i + 1) % reach;
		u8 mask = strcmp(argv[1], "flip") ? 0 : i % 3 ? BIT(hash64(~i) % 8) : 0xff;
		s64 events;

		at = i % 8 ? at : size - 1 - at % 512;
		bytes[at] ^= mask;
		events = read_copy(bytes, mask ? size : at, &damaged);
		bytes[at] ^= mask;
		results[events < 0 ? REFUSED : damaged ? DAMAGED : events == all ? WHOLE : SHORT]++;
	}
	printf("refused=%u damaged=%u same_count=%u unnoticed=%u\n", results[REFUSED],
	       results[DAMAGED], results[WHOLE], results[SHORT]);
	return 0;
}
