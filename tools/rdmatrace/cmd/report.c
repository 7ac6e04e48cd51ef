// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/reading.h"
#include "lib/units.h"
#include "output/json.h"
#include "output/text.h"

#define REQUESTS_LISTED	3

static const struct usage usage = {
	.operands = "[FILE...]",
	.description =
		"Prints the verdict on a trace, its findings, and the rows of its tables that\n"
		"most need a look.",
	.options = BIT(OPTION_JSON) | BIT(OPTION_ALL) | BIT(OPTION_BY) | BIT(OPTION_INTERVAL) |
		   BIT(OPTION_THRESHOLD),
	.example = "rdmatrace report --by peer --interval 1s client.dat server.dat",
};

int cmd_report(int argc, char **argv)
{
	struct reading reading = { .diagnose = true };
	struct summary *summary = &reading.summary;
	struct options options;

	parse_options(&options, &usage, argc, argv);
	summary->statistics.by = options.by;
	summary->statistics.interval_ns = options.interval_ns;
	summary->slowest.limit = REQUESTS_LISTED;
	summary->oldest.limit = REQUESTS_LISTED;
	reading_open(&reading, &options, options.operands, options.operand_count);
	reading_run(&reading);

	if (summary->statistics.interval_ns != options.interval_ns)
		warning("too many intervals; widened them to %s",
			format_duration(summary->statistics.interval_ns).text);
	if (options.json)
		json_write_report(stdout, summary);
	else
		text_write_report(stdout, summary, options.all);
	return reading_close(&reading);
}
