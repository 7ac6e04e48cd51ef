// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/live_options.h"
#include "record/top.h"

#define INTERVAL_LEAST		(100 * NSEC_PER_MSEC)
#define INTERVAL_DEFAULT	NSEC_PER_SEC
#define INTERVAL_METRICS	(10 * NSEC_PER_SEC)

static const char help[] =
"Usage: rdmatrace top [OPTION...]\n"
"\n"
"Shows the running kernel's NFS over RDMA and RNBD connections, operations, slow\n"
"requests and findings. Press ? for the keys.\n"
"\n"
"  -i, --interval TIME     between updates (1s; 10s with --openmetrics)\n"
"  -n, --count N           exit after N updates\n"
"  -b, --batch             print one update after another, as for a pipe\n"
"      --sort KEY          rate (the default), throughput, latency, errors or name\n"
"      --openmetrics FILE  rewrite FILE for node_exporter, and show nothing\n"
"                          unless --batch is given too\n"
"      --peer ADDRESS      only the connections with this address\n"
"      --threshold NAME=V  change a finding's threshold, as for diagnose\n"
"      --buffer-size SIZE  the kernel's buffer for each CPU (1M to 8M)\n"
"  -h, --help\n"
"  -V, --version\n"
"\n"
"Example:\n"
"  rdmatrace top --batch --interval 5s --count 12 --sort latency\n";

enum {
	OPT_SORT = LIVE_OWN_OPTIONS,
	OPT_OPENMETRICS,
	OPT_THRESHOLD,
};

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ "peer", required_argument, NULL, LIVE_PEER },
	{ "buffer-size", required_argument, NULL, LIVE_BUFFER_SIZE },
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'n' },
	{ "batch", no_argument, NULL, 'b' },
	{ "sort", required_argument, NULL, OPT_SORT },
	{ "openmetrics", required_argument, NULL, OPT_OPENMETRICS },
	{ "threshold", required_argument, NULL, OPT_THRESHOLD },
	{}
};

static enum top_sort parse_sort(const char *text)
{
	for (enum top_sort sort = 0; sort < SORT_COUNT; sort++)
		if (!strcmp(text, top_sort_name(sort)))
			return sort;
	usage_error("top", "--sort takes rate, throughput, latency, errors or name, not '%s'",
		    text);
}

static void take_option(struct top_options *options, const struct live_parser *parser, int option)
{
	char *error;

	switch (option) {
	case 'i':
		options->interval_ns = live_duration(parser, INTERVAL_LEAST);
		break;
	case 'n':
		options->count = live_count(parser);
		break;
	case 'b':
		options->batch = true;
		break;
	case OPT_SORT:
		options->sort = parse_sort(optarg);
		break;
	case OPT_OPENMETRICS:
		options->metrics = optarg;
		break;
	default:
		error = thresholds_set(&options->thresholds, optarg);
		if (error)
			usage_error("top", "%s", error);
		break;
	}
}

static bool has_terminal(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

int cmd_top(int argc, char **argv)
{
	struct top_options options = { .thresholds = default_thresholds };
	struct live_parser parser = {
		argc, argv, "+:hVi:n:b", long_options, help, &options.tracer
	};
	int option;

	while ((option = live_next_option(&parser)) != -1)
		take_option(&options, &parser, option);
	if (optind < argc)
		usage_error("top",
			    "it shows the running kernel; to read a file: rdmatrace report %s",
			    argv[optind]);

	if (options.metrics) {
		/* As a service, it starts before the first mount loads a driver. */
		options.tracer.wait_for_drivers = true;
	} else if (!options.batch) {
		options.screen = has_terminal();
		options.batch = !options.screen;
	}
	if (!options.interval_ns)
		options.interval_ns = options.metrics ? INTERVAL_METRICS : INTERVAL_DEFAULT;
	return top_run(&options);
}
