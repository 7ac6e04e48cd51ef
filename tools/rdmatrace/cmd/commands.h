/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands. Each gets its own name as argv[0], and returns the exit status;
 * main() then checks that standard output was written.
 */
#ifndef RDMATRACE_CMD_COMMANDS_H
#define RDMATRACE_CMD_COMMANDS_H

#include "lib/base.h"

int cmd_status(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_requests(int argc, char **argv);
int cmd_show(int argc, char **argv);
int cmd_diagnose(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_bundle(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_top(int argc, char **argv);

void print_version(void);

/* Prints the message and where to find help, and exits with status 2. */
__printf(2, 3) __noreturn void usage_error(const char *command, const char *format, ...);

#endif
