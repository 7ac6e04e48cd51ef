// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/reading.h"
#include "output/json.h"
#include "output/text.h"

static const struct usage usage = {
	.operands = "[FILE...]",
	.description =
		"Prints what went wrong, what it cost and what to check next. Exits with 0 if\n"
		"nothing did, 1 on a finding, 2 on bad usage or damaged input, and 3 if the\n"
		"trace holds no RDMA events, or nothing passes the filter.",
	.options = BIT(OPTION_JSON) | BIT(OPTION_FAIL_ON) | BIT(OPTION_THRESHOLD),
	.example = "rdmatrace diagnose --fail-on error trace.dat",
};

int cmd_diagnose(int argc, char **argv)
{
	struct reading reading = { .diagnose = true, .summary.statistics.total_only = true };
	const struct summary *summary = &reading.summary;
	int status = EXIT_SUCCESS;
	struct options options;

	parse_options(&options, &usage, argc, argv);
	reading_open(&reading, &options, options.operands, options.operand_count);
	reading_run(&reading);

	if (options.json)
		json_write_diagnosis(stdout, summary);
	else
		text_write_diagnosis(stdout, summary);
	if (summary_lacks_rdma(summary) || summary->matches_nothing)
		status = EXIT_NO_EVENTS;
	else if (summary_count_findings(summary, options.fail_on))
		status = EXIT_FINDINGS;
	return reading_close(&reading) ?: status;
}
