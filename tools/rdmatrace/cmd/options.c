// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "cmd/parser.h"
#include "lib/secret.h"

#define SLOWEST_MAX	1000000
#define MAJOR_MAX	4095

#define AT(member)	offsetof(struct options, member)

static void set_key(const struct argument *argument, void *value)
{
	enum group_by *by = value;

	for (*by = BY_OP; *by < BY_COUNT; ++*by) {
		if (!strcmp(argument->text, group_by_name(*by)))
			return;
	}
	bad_argument(argument,
		     "op, peer, connection, device, process, pid, user, job, mount, export, file, host, client or rank");
}

static void set_severity(const struct argument *argument, void *value)
{
	enum severity *severity = value;

	for (*severity = SEVERITY_INFO; *severity <= SEVERITY_ERROR; ++*severity) {
		if (!strcmp(argument->text, severity_name(*severity)))
			return;
	}
	bad_argument(argument, "info, warning or error");
}

static void set_bound(const struct argument *argument, void *value)
{
	if (!time_bound_parse(value, argument->text))
		bad_argument(argument,
			     "a clock time such as 14:02:11, a timestamp such as 22.6, or a time from the start such as +5s");
}

static void set_peer(const struct argument *argument, void *value)
{
	if (!peer_filter_parse(value, argument->text))
		bad_argument(argument, "an address, a subnet or a host's name");
}

static void set_connection(const struct argument *argument, void *value)
{
	struct argument number = *argument;

	number.text += *number.text == '#';
	set_count(&number, value);
}

static void set_controllers(const struct argument *argument, void *value)
{
	for (const char *at = argument->text; !strncmp(at, "nvme", strlen("nvme"));) {
		size_t length = strlen("nvme") + (at[strlen("nvme")] == 't');

		length += strspn(at + length, "0123456789");
		if (length == strlen("nvme") || (at[length] && at[length] != ','))
			break;
		if (!at[length]) {
			set_text(argument, value);
			return;
		}
		at += length + 1;
	}
	bad_argument(argument, "controllers such as nvme1,nvme2, or nvmet for a whole target");
}

static void set_redact(const struct argument *argument, void *value)
{
	redact_enable();
}

static const struct option_spec specs[OPTION_COUNT] = {
	[OPTION_JSON] = { "json", NULL, "print JSON", set_flag, AT(json) },
	[OPTION_ALL] = { "all", NULL, "print every table and row, however long", set_flag, AT(all),
			 .letter = 'a' },
	[OPTION_BY] = { "by", "KEY",
			"rank by time lost each op, peer, connection, device,\n"
			"process, pid, user, job, mount, export, file, host,\nclient or rank",
			set_key, AT(by) },
	[OPTION_INTERVAL] = { "interval", "T", "add a row for every T, such as 1s or 100ms",
			      set_duration, AT(interval_ns), .least = 1 },
	[OPTION_SLOWEST] = { "slowest", "N", "only the N slowest, the slowest first", set_count,
			     AT(slowest), .most = SLOWEST_MAX },
	[OPTION_FAILED] = { "failed", NULL, "only those that the transport or the disk failed",
			    set_flag, AT(failed) },
	[OPTION_PENDING] = { "pending", NULL, "only those that had not ended when the trace did",
			     set_flag, AT(pending) },
	[OPTION_FAIL_ON] = { "fail-on", "SEVERITY",
			     "exit 1 from info, warning (the default) or error up", set_severity,
			     AT(fail_on) },
	[OPTION_FORMAT] = { "format", "FORMAT", "html, perfetto, openmetrics or csv", set_text,
			    AT(format) },
	[OPTION_OUTPUT] = { "output", "OUT", "write to OUT, whole or not at all", set_text,
			    AT(output), .letter = 'o' },
	[OPTION_THRESHOLD] = { "threshold", "NAME=VALUE",
			       "change when a finding is raised; may be repeated", set_threshold,
			       AT(thresholds) },
	[OPTION_REDACT] = { "redact", NULL, "replace addresses, names, pointers and keys",
			    set_redact },
	[OPTION_SINCE] = { "since", "TIME",
			   "from this clock time (14:02:11), timestamp (22.6)\nor time in (+5s) on",
			   set_bound, AT(filter.since) },
	[OPTION_UNTIL] = { "until", "TIME", "before such a time", set_bound,
			   AT(filter.until) },
	[OPTION_PEER] = { "peer", "HOST[:PORT]",
			  "only connections with this address, subnet\n(192.0.2.0/24) or recorded host at an end",
			  set_peer, AT(filter.peer) },
	[OPTION_CONNECTION] = { "connection", "N", "only the connection that report calls #N",
				set_connection, AT(filter.connection) },
	[OPTION_OP] = { "op", "OP[,OP...]", "only these operations, such as READ,WRITE", set_text,
			AT(filter.ops) },
	[OPTION_PID] = { "pid", "PID", "only this process's or thread's requests", set_count,
			 AT(filter.pid) },
	[OPTION_RNBD_MAJOR] = { "rnbd-major", "N",
				"count block events of this major number as RNBD", set_count,
				AT(rnbd_major), .most = MAJOR_MAX },
	[OPTION_NVME] = { "nvme", "NAME[,NAME...]",
			  "count these NVMe controllers as RDMA's, such\nas nvme1, or nvmet for a whole target",
			  set_controllers, AT(nvme) },
};

static const char about_files[] =
	"FILE is trace.dat unless given, and - is standard input. Several FILEs\n"
	"are views of one run, such as a client's and its server's.";

void check_bounds(const char *command, const struct filter *filter)
{
	if (filter->since.kind && filter->since.kind == filter->until.kind &&
	    filter->since.ns >= filter->until.ns)
		usage_error(command, "--since must be earlier than --until");
}

void parse_options(struct options *options, const struct usage *usage, int argc, char **argv)
{
	const struct filter *filter = &options->filter;
	const struct syntax syntax = {
		.operands = usage->operands,
		.description = usage->description,
		.notes = strstr(usage->operands, "FILE") ? about_files : NULL,
		.example = usage->example,
		.specs = specs,
		.spec_count = OPTION_COUNT,
		.omitted = ((BIT(OPTION_REDACT) - 1) & ~usage->options) | usage->refused,
	};

	*options = (struct options){
		.command = argv[0],
		.fail_on = SEVERITY_WARNING,
		.thresholds = default_thresholds,
	};
	parse_arguments(&syntax, options, argc, argv);
	if (filter->since.kind != BOUND_CLOCK_TIME)
		check_bounds(argv[0], filter);
	options->operands = argv + optind;
	options->operand_count = argc - optind;
}
