// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/parser.h"
#include "record/process.h"
#include "record/record.h"

#define RING_LEAST	(256 << 10)

#define AT(member)	offsetof(struct record_options, member)

static void set_output(const struct argument *argument, void *value)
{
	if (!*argument->text || !strcmp(argument->text, "-"))
		usage_error("record", "--output takes a file name; a trace.dat cannot be streamed");
	set_text(argument, value);
}

static void set_profile(const struct argument *argument, void *value)
{
	bool *full = value;

	*full = !strcmp(argument->text, "full");
	if (!*full && strcmp(argument->text, "default") != 0)
		bad_argument(argument, "default or full");
}

static void set_file_version(const struct argument *argument, void *value)
{
	if (strcmp(argument->text, "6") != 0 && strcmp(argument->text, "7") != 0)
		bad_argument(argument, "6 or 7");
	set_count(argument, value);
}

static void set_trigger(const struct argument *argument, void *value)
{
	if (!trigger_parse(value, argument->text))
		bad_argument(argument, "disconnect, error or latency=TIME");
}

static const struct option_spec specs[] = {
	{ "output", "OUT", "the file to write (trace.dat)", set_output, AT(output), .letter = 'o' },
	{ "force", NULL, "replace it if it exists", set_flag, AT(force), .letter = 'f' },
	{ "file-version", "N", "7, or 6 for trace-cmd before 3.0: not compressed", set_file_version,
	  AT(file_version) },
	{ "duration", "TIME", "stop after this long", set_duration, AT(duration_ns),
	  .least = NSEC_PER_MSEC, .letter = 'd' },
	{ "profile", "PROFILE", "default: what stages and findings need; full: all", set_profile,
	  AT(tracer.full) },
	{ "peer", "ADDRESS", "leave out other peers, where the kernel can", set_ip_address,
	  AT(tracer.peer) },
	{ "signal-fastreg", NULL, "make memory registrations complete, to time them", set_flag,
	  AT(tracer.signal_fastreg) },
	{ "completions", NULL, "the failed ones of any kernel consumer, such as SRP", set_flag,
	  AT(tracer.completions) },
	{ "no-probes", NULL, "place no probes on stock modules", set_flag, AT(tracer.no_probes) },
	BUFFER_SIZE_OPTION(AT(tracer.buffer_bytes)),

	{ .help = "Flight recorder; OUT is a folder (rdmatrace-flight):" },
	{ "trigger", "WHEN", "save on disconnect, error or latency=TIME; a list", set_trigger,
	  AT(conditions) },
	{ "before", "TIME", "the lead-up to save, as far as the ring holds it (1m)", set_duration,
	  AT(flight.before_ns) },
	{ "after", "TIME", "how long to go on before saving (5s)", set_duration,
	  AT(flight.after_ns) },
	{ "holdoff", "TIME", "fire again only after this long without such a fault", set_duration,
	  AT(conditions.holdoff_ns) },
	{ "ring-size", "SIZE", "memory for the latest events (64M)", set_size,
	  AT(flight.ring_bytes), .least = RING_LEAST },
	{ "keep", "N", "the most files to keep (10)", set_count, AT(flight.keep) },
	{ "disk-budget", "SIZE", "the most that they may take (1G)", set_size,
	  AT(flight.budget_bytes), .least = 1 },
	{ "count", "N", "exit after N saves", set_count, AT(flight.count) },

	{ .help = "A program instead of the kernel, without root; OUT is a folder (trace.ctf):" },
	{ "verbs", NULL, "COMMAND's libibverbs calls", set_flag, AT(verbs) },
	{ "fabric", NULL, "COMMAND's libfabric calls, and the verbs below them", set_flag,
	  AT(fabric) },
};

static const struct syntax syntax = {
	.operands = "[-- COMMAND...]",
	.description =
		"Records NFS and NVMe over RDMA, and RNBD, while COMMAND runs, for a time, or\n"
		"until interrupted. Exits with COMMAND's status, or 2 if the recording failed.",
	.example = "rdmatrace record -d 30s\n"
		   "  rdmatrace record --trigger disconnect,latency=2s -o /var/tmp/faults",
	.specs = specs,
	.spec_count = ARRAY_SIZE(specs),
	.runs_operands = true,
};

/* Whether --trigger was given. The options from it to the next heading need it. */
static bool is_triggered(u64 given)
{
	unsigned int trigger = 0;

	while (specs[trigger].set != set_trigger)
		trigger++;
	if (given & BIT(trigger))
		return true;
	for (unsigned int row = trigger; specs[row].name; row++) {
		if (given & BIT(row))
			usage_error("record", "--%s needs --trigger", specs[row].name);
	}
	return false;
}

static void check_program_options(const struct record_options *options)
{
	const struct tracer_options *kernel = &options->tracer;

	if (!options->command)
		usage_error("record", "--verbs and --fabric need a command, after --");
	if (options->force || kernel->full || kernel->peer || kernel->signal_fastreg ||
	    options->file_version == 6 || kernel->completions || kernel->no_probes)
		usage_error("record",
			    "--verbs and --fabric go only with --output, --duration, --buffer-size and --trigger; to record the kernel too, run this under a second rdmatrace record");
}

int cmd_record(int argc, char **argv)
{
	struct record_options options = {
		.file_version = 7,
		.flight = {
			.before_ns = 60 * NSEC_PER_SEC,
			.after_ns = 5 * NSEC_PER_SEC,
			.ring_bytes = 64 << 20,
			.budget_bytes = 1 << 30,
			.keep = 10,
		},
	};
	bool triggered = is_triggered(parse_arguments(&syntax, &options, argc, argv));

	if (options.tracer.completions && options.tracer.no_probes)
		usage_error("record", "--completions needs probes");
	options.command = optind < argc ? argv + optind : NULL;
	if (options.verbs || options.fabric)
		check_program_options(&options);
	if (options.command && !program_exists(options.command[0])) {
		warning("cannot run %s: no such program", options.command[0]);
		return STATUS_NOT_FOUND;
	}

	if (options.verbs || options.fabric) {
		options.output = options.output ?: "trace.ctf";
		return record_program(&options, triggered);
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
