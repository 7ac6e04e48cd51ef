// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/parser.h"
#include "live/top.h"

#define INTERVAL_LEAST		(100 * NSEC_PER_MSEC)
#define INTERVAL_DEFAULT	NSEC_PER_SEC
#define INTERVAL_METRICS	(10 * NSEC_PER_SEC)
#define RECORD_DEFAULT		(10 * NSEC_PER_SEC)

#define AT(member)	offsetof(struct top_options, member)

static void set_sort(const struct argument *argument, void *value)
{
	enum top_sort *sort = value;

	for (*sort = 0; *sort < SORT_COUNT; ++*sort) {
		if (!strcmp(argument->text, top_sort_name(*sort)))
			return;
	}
	bad_argument(argument, "rate, throughput, latency, errors or name");
}

static void set_source(const struct argument *argument, void *value)
{
	static const char *const names[] = {
		[SOURCE_AUTO] = "auto", [SOURCE_BPF] = "bpf", [SOURCE_TRACEFS] = "tracefs",
	};
	enum source_choice *source = value;

	for (*source = 0; *source < ARRAY_SIZE(names); ++*source) {
		if (!strcmp(argument->text, names[*source]))
			return;
	}
	bad_argument(argument, "auto, bpf or tracefs");
}

static const struct option_spec specs[] = {
	{ "interval", "TIME", "between updates (1s; 10s with --openmetrics)", set_duration,
	  AT(interval_ns), .least = INTERVAL_LEAST, .letter = 'i' },
	{ "count", "N", "exit after N updates", set_count, AT(count), .letter = 'n' },
	{ "batch", NULL, "print one update after another, as for a pipe", set_flag, AT(batch),
	  .letter = 'b' },
	{ "sort", "KEY", "rate (the default), throughput, latency, errors or name", set_sort,
	  AT(sort) },
	{ "openmetrics", "FILE",
	  "rewrite FILE for node_exporter, and show nothing\nunless --batch is given too",
	  set_text, AT(metrics) },
	{ "source", "FROM", "bpf, tracefs, or auto (the default), which prefers BPF", set_source,
	  AT(source) },
	{ "record", "FOLDER", "save a full recording there after a new finding", set_text,
	  AT(record) },
	{ "record-for", "TIME", "its length (10s)", set_duration, AT(record_ns),
	  .least = NSEC_PER_SEC },
	{ "peer", "ADDRESS", "only the connections with this address", set_ip_address,
	  AT(tracer.peer) },
	{ "threshold", "NAME=V", "change a finding's threshold, as for diagnose", set_threshold,
	  AT(thresholds) },
	{ "no-probes", NULL, "place no probes on stock modules", set_flag, AT(tracer.no_probes) },
	BUFFER_SIZE_OPTION(AT(tracer.buffer_bytes)),
};

static const struct syntax syntax = {
	.description =
		"Shows the running kernel's NFS, NVMe and RNBD connections over RDMA, their\n"
		"operations, slow requests and findings. Press ? for the keys.",
	.example = "rdmatrace top --batch --interval 5s --count 12 --sort latency",
	.specs = specs,
	.spec_count = ARRAY_SIZE(specs),
};

static bool has_terminal(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

int cmd_top(int argc, char **argv)
{
	struct top_options options = { .thresholds = default_thresholds };

	parse_arguments(&syntax, &options, argc, argv);
	if (optind < argc)
		usage_error("top",
			    "it shows the running kernel; to read a file: rdmatrace report %s",
			    argv[optind]);

	if (options.record_ns && !options.record)
		usage_error("top", "--record-for needs --record");
	options.record_ns = options.record_ns ?: RECORD_DEFAULT;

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
