/* SPDX-License-Identifier: GPL-2.0 */
/* The options of the reading commands. */
#ifndef RDMATRACE_CMD_OPTIONS_H
#define RDMATRACE_CMD_OPTIONS_H

#include "analysis/summary.h"

enum option_id {
	OPTION_JSON,
	OPTION_ALL,
	OPTION_BY,
	OPTION_INTERVAL,
	OPTION_SLOWEST,
	OPTION_FAILED,
	OPTION_PENDING,
	OPTION_FAIL_ON,
	OPTION_FORMAT,
	OPTION_OUTPUT,
	OPTION_THRESHOLD,
	/* Every reading command takes the rest. */
	OPTION_REDACT,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_PEER,
	OPTION_CONNECTION,
	OPTION_OP,
	OPTION_PID,
	OPTION_RNBD_MAJOR,
	OPTION_NVME,
	OPTION_COUNT
};

/* What is particular to one reading command. */
struct usage {
	const char *operands;
	const char *description;
	u64 options;			/* a bit for each of its own */
	u64 refused;			/* and for each common one that it lacks */
	const char *example;
};

struct options {
	const char *command;
	bool json, all, failed, pending;
	enum group_by by;
	s64 interval_ns;
	unsigned int slowest, rnbd_major;
	const char *nvme;
	enum severity fail_on;
	const char *format, *output;
	struct thresholds thresholds;
	struct filter filter;
	char **operands;
	unsigned int operand_count;
};

/* Exits on --help, --version and bad usage. */
void parse_options(struct options *options, const struct usage *usage, int argc, char **argv);
/* Exits if --since is not before --until. */
void check_bounds(const char *command, const struct filter *filter);

#endif
