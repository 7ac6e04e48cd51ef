// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "output/atomic_file.h"
#include "output/safe.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "status", cmd_status, "this host now: ports, mounts, stuck requests, logged errors" },
	{ "report", cmd_report, "the verdict, the findings, and statistics" },
	{ "requests", cmd_requests, "a line per request" },
	{ "show", cmd_show, "one request as a waterfall, with its events" },
	{ "diagnose", cmd_diagnose, "the findings alone, with an exit status for scripts" },
	{ "diff", cmd_diff, "what changed between two runs, per operation and stage" },
	{ "export", cmd_export, "an HTML page, a Perfetto trace, OpenMetrics or CSV" },
	{ "bundle", cmd_bundle, "one archive for a ticket, redacted if need be" },
	{ "record", cmd_record, "record the kernel or a program, or wait for a fault" },
	{ "top", cmd_top, "connections, operations and findings, live" },
};

void print_version(void)
{
	puts("rdmatrace " RDMATRACE_VERSION);
}

void usage_error(const char *command, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	die("%s\nTry 'rdmatrace %s%s--help'.", escaped(message).text, command ?: "",
	    command ? " " : "");
}

static void print_help(FILE *out)
{
	fputs("Usage: rdmatrace COMMAND [OPTION...] [FILE...]\n\n"
	      "Says which RDMA request was slow, in which stage, and what failed first, from\n"
	      "a trace of NFS or NVMe over RDMA, RNBD, libibverbs or libfabric.\n\nCommands:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fputs("\nTo start:\n"
	      "  rdmatrace status\n"
	      "  rdmatrace record -- sleep 30\n"
	      "  rdmatrace report\n\n"
	      "See 'rdmatrace COMMAND --help' and rdmatrace(1).\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	}
	if (*name != '-' && !access(name, F_OK))
		usage_error(NULL, "'%s' is a file; to read it: rdmatrace report %s", name, name);
	usage_error(NULL, "unknown %s '%s'", *name == '-' ? "option" : "command", name);
}

/* Runs at exit. A reader that went away, such as head(1), is no error. */
static void check_output(void)
{
	int error = flush_error(stdout);

	if (!error || error == -EPIPE)
		return;
	warning("cannot write to standard output: %s", strerror(-error));
	_exit(EXIT_BAD_INPUT);
}

int main(int argc, char **argv)
{
	bool help;

	atexit(check_output);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_BAD_INPUT;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		print_version();
		return EXIT_SUCCESS;
	}
	help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
	if (help && (argc == 2 || *argv[2] == '-')) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (help)
		return find_command(argv[2])->run(2, (char *[]){ argv[2], "--help", NULL });
	return find_command(argv[1])->run(argc - 1, argv + 1);
}
