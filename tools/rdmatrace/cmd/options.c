// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/options.h"
#include "lib/units.h"
#include "output/redact.h"

#define SLOWEST_MAX	1000000
#define MAJOR_MAX	4095
/* getopt_long() returns this plus the id, which no letter equals. */
#define LONG_OPTION	256

static const struct option_spec {
	const char *name, *argument, *help;
	char letter;
} specs[OPTION_COUNT] = {
	[OPTION_JSON] = { "json", NULL, "print JSON" },
	[OPTION_BY] = { "by", "KEY", "add a table by op, peer, connection, device or process" },
	[OPTION_INTERVAL] = { "interval", "T", "add a row for every T, such as 1s or 100ms" },
	[OPTION_SLOWEST] = { "slowest", "N", "only the N slowest, the slowest first" },
	[OPTION_FAILED] = { "failed", NULL, "only those that the transport or the disk failed" },
	[OPTION_PENDING] = { "pending", NULL, "only those that had not ended when the trace did" },
	[OPTION_FAIL_ON] = { "fail-on", "SEVERITY",
			     "exit 1 from info, warning (the default) or error up" },
	[OPTION_FORMAT] = { "format", "FORMAT", "html, perfetto, openmetrics or csv" },
	[OPTION_OUTPUT] = { "output", "OUT", "write to OUT, whole or not at all", 'o' },
	[OPTION_THRESHOLD] = { "threshold", "NAME=VALUE",
			       "change when a finding is raised; may be repeated" },
	[OPTION_REDACT] = { "redact", NULL, "replace addresses, names, pointers and keys" },
	[OPTION_SINCE] = { "since", "TIME", "from this timestamp (22.6), or time in (+5s), on" },
	[OPTION_UNTIL] = { "until", "TIME", "before this timestamp or time in" },
	[OPTION_PEER] = { "peer", "HOST[:PORT]", "only connections with this address at an end" },
	[OPTION_CONNECTION] = { "connection", "N", "only the connection that report calls #N" },
	[OPTION_OP] = { "op", "OP[,OP...]", "only these operations, such as READ,WRITE" },
	[OPTION_PID] = { "pid", "PID", "only this process's requests" },
	[OPTION_RNBD_MAJOR] = { "rnbd-major", "N",
				"count block events of this major number as RNBD" },
	[OPTION_HELP] = { "help", NULL, "print this help", 'h' },
	[OPTION_VERSION] = { "version", NULL, "print the version", 'V' },
};

static bool takes(const struct syntax *syntax, enum option_id id)
{
	return id >= OPTION_REDACT || syntax->options & BIT(id);
}

static void print_help(const char *command, const struct syntax *syntax)
{
	printf("Usage: rdmatrace %s [OPTION...] %s\n\n%s\n\nOptions:\n", command, syntax->operands,
	       syntax->description);
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const struct option_spec *spec = &specs[id];
		int width;

		if (!takes(syntax, id))
			continue;
		width = spec->letter ? printf("  -%c, ", spec->letter) : printf("  ");
		width += printf("--%s %s", spec->name, spec->argument ?: "");
		printf("%*s%s\n", 26 - width, "", spec->help);
	}
	if (strstr(syntax->operands, "FILE"))
		puts("\nFILE is trace.dat unless given, and - is standard input. Several FILEs\n"
		     "are views of one run, such as a client's and its server's.");
	printf("\nExample:\n  %s\n\nSee rdmatrace-%s(1).\n", syntax->example, command);
}

static bool parse_count(const char *text, unsigned int limit, unsigned int *count)
{
	char *end;
	u64 value = strtoull(text, &end, 10);

	*count = value;
	return isdigit((u8)*text) && !*end && value && value <= limit;
}

static bool parse_bound(const char *text, struct time_bound *bound)
{
	bound->set = true;
	bound->relative = *text == '+';
	return parse_duration(text + bound->relative, &bound->ns);
}

static bool parse_key(const char *text, enum group_by *by)
{
	for (*by = BY_OP; *by <= BY_PROCESS; ++*by) {
		if (!strcmp(text, group_by_name(*by)))
			return true;
	}
	return false;
}

static bool parse_severity(const char *text, enum severity *severity)
{
	for (*severity = SEVERITY_INFO; *severity <= SEVERITY_ERROR; ++*severity) {
		if (!strcmp(text, severity_name(*severity)))
			return true;
	}
	return false;
}

/* Returns NULL, or what @value should have been. */
static const char *set_filter(struct filter *filter, enum option_id id, const char *value)
{
	unsigned int pid;

	switch (id) {
	case OPTION_SINCE:
	case OPTION_UNTIL:
		if (!parse_bound(value, id == OPTION_SINCE ? &filter->since : &filter->until))
			return "a timestamp such as 22.6, or a time from the start such as +5s";
		return NULL;
	case OPTION_PEER:
		return address_from_text(&filter->peer, value, strlen(value)) ? NULL : "an address";
	case OPTION_CONNECTION:
		if (!parse_count(value + (*value == '#'), UINT32_MAX, &filter->connection))
			return "a connection's number";
		return NULL;
	case OPTION_OP:
		filter->ops = value;
		return *value ? NULL : "an operation";
	default:
		if (!parse_count(value, INT32_MAX, &pid))
			return "a process id";
		filter->pid = (s32)pid;
		return NULL;
	}
}

static const char *set_value(struct options *options, enum option_id id, const char *value)
{
	switch (id) {
	case OPTION_BY:
		if (!parse_key(value, &options->by))
			return "op, peer, connection, device or process";
		return NULL;
	case OPTION_INTERVAL:
		if (!parse_duration(value, &options->interval_ns) || !options->interval_ns)
			return "a time such as 1s or 100ms";
		return NULL;
	case OPTION_SLOWEST:
		if (!parse_count(value, SLOWEST_MAX, &options->slowest))
			return "a number from 1 to 1000000";
		return NULL;
	case OPTION_RNBD_MAJOR:
		if (!parse_count(value, MAJOR_MAX, &options->rnbd_major))
			return "the number that /proc/devices gives for rnbd";
		return NULL;
	case OPTION_FAIL_ON:
		return parse_severity(value, &options->fail_on) ? NULL : "info, warning or error";
	case OPTION_FORMAT:
		options->format = value;
		return NULL;
	case OPTION_OUTPUT:
		options->output = value;
		return *value ? NULL : "a file's name";
	default:
		return set_filter(&options->filter, id, value);
	}
}

static void apply(struct options *options, const struct syntax *syntax, const char *command,
		  enum option_id id)
{
	const char *problem;

	switch (id) {
	case OPTION_JSON:
		options->json = true;
		break;
	case OPTION_FAILED:
		options->failed = true;
		break;
	case OPTION_PENDING:
		options->pending = true;
		break;
	case OPTION_REDACT:
		redact_enable();
		break;
	case OPTION_HELP:
		print_help(command, syntax);
		exit(EXIT_SUCCESS);
	case OPTION_VERSION:
		print_version();
		exit(EXIT_SUCCESS);
	case OPTION_THRESHOLD:
		problem = thresholds_set(&options->thresholds, optarg);
		if (problem)
			usage_error(command, "%s", problem);
		break;
	default:
		problem = set_value(options, id, optarg);
		if (problem)
			usage_error(command, "--%s takes %s, not '%s'", specs[id].name, problem,
				    optarg);
	}
}

static enum option_id identify(const struct syntax *syntax, char **argv, int found)
{
	if (found >= LONG_OPTION)
		return found - LONG_OPTION;
	if (found == ':')
		usage_error(argv[0], "%s needs a value", argv[optind - 1]);
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		if (specs[id].letter == found && takes(syntax, id))
			return id;
	}
	if (optopt >= LONG_OPTION)
		usage_error(argv[0], "--%s takes no value", specs[optopt - LONG_OPTION].name);
	if (optopt)
		usage_error(argv[0], "unknown option '-%c'", optopt);
	usage_error(argv[0], "unknown option '%s'", argv[optind - 1]);
}

void parse_options(struct options *options, const struct syntax *syntax, int argc, char **argv)
{
	const char *letters = takes(syntax, OPTION_OUTPUT) ? ":hVo:" : ":hV";
	const struct filter *filter = &options->filter;
	struct option longs[OPTION_COUNT + 1] = {};
	unsigned int count = 0;
	int found;

	*options = (struct options){
		.fail_on = SEVERITY_WARNING,
		.thresholds = default_thresholds,
	};
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		if (takes(syntax, id))
			longs[count++] = (struct option){
				.name = specs[id].name,
				.has_arg = specs[id].argument ? required_argument : no_argument,
				.val = LONG_OPTION + (int)id,
			};
	}
	while ((found = getopt_long(argc, argv, letters, longs, NULL)) != -1)
		apply(options, syntax, argv[0], identify(syntax, argv, found));

	if (filter->since.set && filter->until.set &&
	    filter->since.relative == filter->until.relative &&
	    filter->since.ns >= filter->until.ns)
		usage_error(argv[0], "--since must be earlier than --until");
	options->operands = argv + optind;
	options->operand_count = argc - optind;
}
