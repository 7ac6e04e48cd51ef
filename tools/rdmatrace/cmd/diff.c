// SPDX-License-Identifier: GPL-2.0
#include "analysis/difference.h"
#include "cmd/commands.h"
#include "cmd/reading.h"
#include "output/json.h"
#include "output/text.h"

static const struct usage usage = {
	.operands = "BEFORE AFTER",
	.description =
		"Compares the latencies of two runs by operation and stage, says which stage\n"
		"explains a change, and tells a real change from noise.",
	.options = BIT(OPTION_JSON) | BIT(OPTION_ALL) | BIT(OPTION_BY),
	.example = "rdmatrace diff --op WRITE monday.dat tuesday.dat",
};

int cmd_diff(int argc, char **argv)
{
	struct reading before = {}, after = {};
	struct difference difference;
	struct options options;
	int status;

	parse_options(&options, &usage, argc, argv);
	if (options.operand_count != 2)
		usage_error(argv[0], "diff takes two files, BEFORE and AFTER");
	if (!strcmp(options.operands[0], "-") && !strcmp(options.operands[1], "-"))
		usage_error(argv[0], "only one of the two can be standard input");
	before.summary.statistics.by = options.by;
	after.summary.statistics.by = options.by;
	reading_open(&before, &options, &options.operands[0], 1);
	reading_run(&before);
	reading_open(&after, &options, &options.operands[1], 1);
	reading_run(&after);

	difference_compute(&difference, &before.summary, &after.summary);
	if (options.json)
		json_write_difference(stdout, &difference);
	else
		text_write_difference(stdout, &difference, options.all);
	difference_clear(&difference);
	reading_warn_of_gaps(&before);
	reading_warn_of_gaps(&after);
	status = reading_close(&before);
	return reading_close(&after) ?: status;
}
