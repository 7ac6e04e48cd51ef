// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/commands.h"
#include "cmd/live_options.h"
#include "record/process.h"
#include "record/record.h"

#define RING_LEAST	(256 << 10)

static const char help[] =
"Usage: rdmatrace record [OPTION...] [-- COMMAND...]\n"
"\n"
"Records NFS over RDMA and RNBD while COMMAND runs, for a time, or until\n"
"interrupted. Exits with COMMAND's status, or with 2 if the recording failed.\n"
"\n"
"  -o, --output OUT        the file to write (trace.dat)\n"
"  -f, --force             replace it if it exists\n"
"  -d, --duration TIME     stop after this long\n"
"      --profile PROFILE   default: what stages and findings need; full: all\n"
"      --peer ADDRESS      leave out other peers, where the kernel can\n"
"      --signal-fastreg    make memory registrations complete, to time them\n"
"      --buffer-size SIZE  the kernel's buffer for each CPU (1M to 8M)\n"
"\n"
"Flight recorder; OUT is a folder (rdmatrace-flight):\n"
"      --trigger WHEN      save on disconnect, error or latency=TIME; a list\n"
"      --before TIME       the lead-up to save, as far as the ring holds it (1m)\n"
"      --after TIME        how long to go on before saving (5s)\n"
"      --holdoff TIME      fire again only after this long without such a fault\n"
"      --ring-size SIZE    memory for the latest events (64M)\n"
"      --keep N            the most files to keep (10)\n"
"      --disk-budget SIZE  the most that they may take (1G)\n"
"      --count N           exit after N saves\n"
"\n"
"A program instead of the kernel, without root; OUT is a folder (trace.ctf):\n"
"      --verbs             COMMAND's libibverbs calls\n"
"      --fabric            COMMAND's libfabric calls, and the verbs below them\n"
"\n"
"  -h, --help\n"
"  -V, --version\n"
"\n"
"Examples:\n"
"  rdmatrace record -d 30s\n"
"  rdmatrace record --trigger disconnect,latency=2s -o /var/tmp/faults\n";

enum {
	OPT_PROFILE = LIVE_OWN_OPTIONS,
	OPT_SIGNAL_FASTREG,
	OPT_VERBS,
	OPT_FABRIC,
	OPT_TRIGGER,
	/* These need --trigger. */
	OPT_BEFORE,
	OPT_AFTER,
	OPT_HOLDOFF,
	OPT_RING_SIZE,
	OPT_KEEP,
	OPT_DISK_BUDGET,
	OPT_COUNT,
};

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ "peer", required_argument, NULL, LIVE_PEER },
	{ "buffer-size", required_argument, NULL, LIVE_BUFFER_SIZE },
	{ "output", required_argument, NULL, 'o' },
	{ "force", no_argument, NULL, 'f' },
	{ "duration", required_argument, NULL, 'd' },
	{ "profile", required_argument, NULL, OPT_PROFILE },
	{ "signal-fastreg", no_argument, NULL, OPT_SIGNAL_FASTREG },
	{ "verbs", no_argument, NULL, OPT_VERBS },
	{ "fabric", no_argument, NULL, OPT_FABRIC },
	{ "trigger", required_argument, NULL, OPT_TRIGGER },
	{ "before", required_argument, NULL, OPT_BEFORE },
	{ "after", required_argument, NULL, OPT_AFTER },
	{ "holdoff", required_argument, NULL, OPT_HOLDOFF },
	{ "ring-size", required_argument, NULL, OPT_RING_SIZE },
	{ "keep", required_argument, NULL, OPT_KEEP },
	{ "disk-budget", required_argument, NULL, OPT_DISK_BUDGET },
	{ "count", required_argument, NULL, OPT_COUNT },
	{}
};

static void take_option(struct record_options *options, const struct live_parser *parser,
			int option)
{
	switch (option) {
	case 'o':
		if (!*optarg || !strcmp(optarg, "-"))
			usage_error("record",
				    "--output takes a file name; a trace.dat cannot be streamed");
		options->output = optarg;
		break;
	case 'f':
		options->force = true;
		break;
	case 'd':
		options->duration_ns = live_duration(parser, NSEC_PER_MSEC);
		break;
	case OPT_PROFILE:
		options->tracer.full = !strcmp(optarg, "full");
		if (!options->tracer.full && strcmp(optarg, "default") != 0)
			usage_error("record", "--profile takes default or full, not '%s'", optarg);
		break;
	case OPT_SIGNAL_FASTREG:
		options->tracer.signal_fastreg = true;
		break;
	case OPT_VERBS:
		options->verbs = true;
		break;
	case OPT_FABRIC:
		options->fabric = true;
		break;
	case OPT_TRIGGER:
		if (!trigger_parse(&options->conditions, optarg))
			usage_error("record",
				    "--trigger takes disconnect, error or latency=TIME, not '%s'",
				    optarg);
		break;
	case OPT_BEFORE:
		options->flight.before_ns = live_duration(parser, 0);
		break;
	case OPT_AFTER:
		options->flight.after_ns = live_duration(parser, 0);
		break;
	case OPT_HOLDOFF:
		options->conditions.holdoff_ns = live_duration(parser, 0);
		break;
	case OPT_RING_SIZE:
		options->flight.ring_bytes = live_size(parser, RING_LEAST);
		break;
	case OPT_KEEP:
		options->flight.keep = live_count(parser);
		break;
	case OPT_DISK_BUDGET:
		options->flight.budget_bytes = live_size(parser, 1);
		break;
	default:
		options->flight.count = live_count(parser);
		break;
	}
}

static void check_program_options(const struct record_options *options, bool triggered)
{
	const struct tracer_options *kernel = &options->tracer;

	if (!options->command)
		usage_error("record", "--verbs and --fabric need a command, after --");
	if (triggered || options->force || kernel->full || kernel->peer || kernel->signal_fastreg)
		usage_error("record",
			    "--verbs and --fabric go only with --output, --duration and --buffer-size; to record the kernel too, run this under a second rdmatrace record");
}

int cmd_record(int argc, char **argv)
{
	struct record_options options = {
		.flight = {
			.before_ns = 60 * NSEC_PER_SEC,
			.after_ns = 5 * NSEC_PER_SEC,
			.ring_bytes = 64 << 20,
			.budget_bytes = 1 << 30,
			.keep = 10,
		},
	};
	struct live_parser parser = {
		argc, argv, "+:hVo:fd:", long_options, help, &options.tracer
	};
	const char *flight_option = NULL;
	bool triggered = false;
	int option;

	while ((option = live_next_option(&parser)) != -1) {
		take_option(&options, &parser, option);
		triggered |= option == OPT_TRIGGER;
		if (option > OPT_TRIGGER)
			flight_option = parser.name;
	}
	options.command = optind < argc ? argv + optind : NULL;
	if (flight_option && !triggered)
		usage_error("record", "--%s needs --trigger", flight_option);
	if (options.verbs || options.fabric)
		check_program_options(&options, triggered);
	if (options.command && !program_exists(options.command[0])) {
		warning("cannot run %s: no such program", options.command[0]);
		return STATUS_NOT_FOUND;
	}

	if (options.verbs || options.fabric) {
		options.output = options.output ?: "trace.ctf";
		return record_program(&options);
	}
	if (triggered) {
		/* As a service, it starts before the first mount loads a driver. */
		options.tracer.wait_for_drivers = true;
		options.output = options.output ?: "rdmatrace-flight";
		return record_flight(&options);
	}
	options.output = options.output ?: "trace.dat";
	return record_kernel(&options);
}
