/* SPDX-License-Identifier: GPL-2.0 */
/* For the programs that the probes' tests trace. Each runs the case named by its first argument. */
#ifndef TESTING_PROBES_COMMON_H
#define TESTING_PROBES_COMMON_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define check(condition) check_at(!!(condition), #condition, __FILE__, __LINE__)

static inline void check_at(bool holds, const char *text, const char *file, int line)
{
	if (!holds) {
		fprintf(stderr, "%s:%d: failed: %s (errno %d)\n", file, line, text, errno);
		exit(1);
	}
}

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* Makes the file "ready", then waits for the test to make "go". */
static inline void await_test(void)
{
	double deadline = seconds() + 200;

	fclose(fopen("ready", "w"));
	while (access("go", F_OK)) {
		check(seconds() < deadline);
		usleep(20000);
	}
}

struct test_case {
	const char *name;
	void (*run)(void);
};

static inline int run_case(const struct test_case *cases, const char *name)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (; name && cases->name; cases++) {
		if (!strcmp(cases->name, name)) {
			cases->run();
			return 0;
		}
	}
	fprintf(stderr, "no such case\n");
	return 2;
}

#endif
