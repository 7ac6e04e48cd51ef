/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every command's options. A command lists them in a table, whose rows say how
 * to read each value and where to store it. --help is made from the same table.
 */
#ifndef RDMATRACE_CMD_PARSER_H
#define RDMATRACE_CMD_PARSER_H

#include "lib/base.h"

/* An option as the user gave it. */
struct argument {
	const char *command;
	const struct option_spec *spec;
	const char *text;		/* its value, or NULL */
};

/* A row with no name is a heading in --help. */
struct option_spec {
	const char *name;
	const char *placeholder;	/* for its value; NULL if it takes none */
	const char *help;
	void (*set)(const struct argument *argument, void *value);
	size_t offset;			/* of @value in the command's struct */
	s64 least, most;		/* for a number; @most is 0 for no limit */
	char letter;
};

struct syntax {
	const char *operands;
	const char *description;
	const char *notes;		/* after the options; may be NULL */
	const char *example;
	const struct option_spec *specs;
	unsigned int spec_count;	/* at most 64 */
	u64 omitted;			/* a bit for each row that this command lacks */
	bool runs_operands;		/* so options end at the first */
};

/*
 * Fills in @values, and leaves optind at the first operand. Returns a bit for
 * each row that was given. Exits on --help, --version and bad usage.
 */
u64 parse_arguments(const struct syntax *syntax, void *values, int argc, char **argv);

/* Says "--NAME takes @wanted, not 'TEXT'", and exits. */
__noreturn void bad_argument(const struct argument *argument, const char *wanted);

/* Setters, and the type that each stores. */
void set_flag(const struct argument *argument, void *value);		/* bool */
void set_text(const struct argument *argument, void *value);		/* const char * */
void set_count(const struct argument *argument, void *value);		/* unsigned int */
void set_duration(const struct argument *argument, void *value);	/* s64 */
void set_size(const struct argument *argument, void *value);		/* s64 */
void set_ip_address(const struct argument *argument, void *value);	/* const char * */
void set_threshold(const struct argument *argument, void *value);	/* struct thresholds */

/* The row that record and top share. */
#define BUFFER_SIZE_OPTION(offset)							\
	{ "buffer-size", "SIZE", "the kernel's buffer for each CPU (1M to 8M)", set_size,	\
	  offset, .least = 16 << 10 }

#endif
