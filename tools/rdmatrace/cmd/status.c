// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/parser.h"
#include "record/status/probes.h"
#include "record/status/status.h"

struct status_options {
	bool json, all;
	unsigned int pid;
};

#define AT(member)	offsetof(struct status_options, member)

static void set_redact(const struct argument *argument, void *value)
{
	redact_enable();
}

static const struct option_spec specs[] = {
	{ "json", NULL, "print JSON", set_flag, AT(json) },
	{ "pid", "PID", "list this process's queue pairs, states and peers", set_count, AT(pid) },
	{ "all", NULL, "print every row, and every finding in full", set_flag, AT(all),
	  .letter = 'a' },
	{ "redact", NULL, "replace addresses and names", set_redact },
};

static const struct syntax syntax = {
	.description =
		"Says what is wrong with this host's RDMA now: its ports, mounts and sessions,\n"
		"stuck requests, and the errors in the kernel's log. It changes nothing and takes\n"
		"about two seconds. Exits with 0 if nothing is, 1 on a finding, 2 on bad usage,\n"
		"and 3 if there is no RDMA device, or the process uses none.",
	.example = "rdmatrace status --pid 4711",
	.specs = specs,
	.spec_count = ARRAY_SIZE(specs),
};

int cmd_status(int argc, char **argv)
{
	struct status_options options = {};
	struct assessment assessment;
	int result = EXIT_SUCCESS;
	unsigned int pid;

	parse_arguments(&syntax, &options, argc, argv);
	if (optind < argc)
		usage_error("status", "it shows this host now; to read a file: rdmatrace diagnose %s",
			    argv[optind]);
	pid = options.pid ? process_of_thread(options.pid) : 0;
	if (options.pid && !pid)
		die("there is no process %u, or it is hidden from this user", options.pid);

	/* Let a write fail instead, so that the exit status keeps its meaning. */
	signal(SIGPIPE, SIG_IGN);
	status_take(&assessment, pid);
	if (options.json)
		json_write_status(stdout, &assessment);
	else
		text_write_status(stdout, &assessment, options.all);
	if (assessment_is_empty(&assessment))
		result = EXIT_NO_EVENTS;
	else if (summary_count_findings(&assessment.summary, SEVERITY_WARNING))
		result = EXIT_FINDINGS;
	assessment_clear(&assessment);
	return result;
}
