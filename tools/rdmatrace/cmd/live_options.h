/* SPDX-License-Identifier: GPL-2.0 */
/* Options that record and top share, and parsers that exit on bad usage. */
#ifndef RDMATRACE_CMD_LIVE_OPTIONS_H
#define RDMATRACE_CMD_LIVE_OPTIONS_H

#include <getopt.h>

#include "record/tracer.h"

/* Each command lists these two in its table, and --help and --version. */
enum {
	LIVE_PEER = 256,
	LIVE_BUFFER_SIZE,
	LIVE_OWN_OPTIONS,		/* a command numbers its own from here */
};

struct live_parser {
	int argc;
	char **argv;
	const char *letters;		/* for getopt; begins with "+:hV" */
	const struct option *options;
	const char *help;
	struct tracer_options *tracer;
	const char *name;		/* of the option that was returned last */
};

/* The next option that is the command's own, or -1. Handles the others. */
int live_next_option(struct live_parser *parser);

/* These read the value of that option. */
s64 live_duration(const struct live_parser *parser, s64 least_ns);
s64 live_size(const struct live_parser *parser, s64 least);
unsigned int live_count(const struct live_parser *parser);

#endif
