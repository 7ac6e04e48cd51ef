// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/reading.h"
#include "output/json.h"
#include "output/text.h"

static const struct usage usage = {
	.operands = "[FILE...]",
	.description = "Prints a line for each request, in the order in which they ended. Give a\n"
		       "line's id to 'rdmatrace show' to see that request's stages and events.",
	.options = BIT(OPTION_JSON) | BIT(OPTION_SLOWEST) | BIT(OPTION_FAILED) |
		   BIT(OPTION_PENDING),
	.example = "rdmatrace requests --op WRITE --slowest 10 trace.dat",
};

struct listing {
	struct reading reading;
	struct options options;
	struct slowest slowest;
	bool has_heading;
};

static void print_request(struct listing *listing, const struct request *request)
{
	if (listing->options.json) {
		json_write_request(stdout, request, false);
		return;
	}
	if (!listing->has_heading)
		text_write_request_heading(stdout);
	listing->has_heading = true;
	text_write_request_line(stdout, request);
}

static bool is_wanted(const struct options *options, enum outcome outcome)
{
	if (options->failed || options->pending)
		return (options->failed && outcome == OUTCOME_FAILED) ||
		       (options->pending && outcome == OUTCOME_PENDING);
	return !options->slowest || outcome != OUTCOME_PENDING;
}

static void take_request(struct reading *reading, const struct request *request)
{
	struct listing *listing = container_of(reading, struct listing, reading);

	if (!is_wanted(&listing->options, request->outcome))
		return;
	if (listing->options.slowest)
		slowest_add(&listing->slowest, request);
	else
		print_request(listing, request);
}

int cmd_requests(int argc, char **argv)
{
	struct listing listing = { .reading.request = take_request };
	struct options *options = &listing.options;

	parse_options(options, &usage, argc, argv);
	listing.slowest.limit = options->slowest;
	listing.reading.stream = options->slowest ? NULL : stdout;
	reading_open(&listing.reading, options, options->operands, options->operand_count);
	reading_run(&listing.reading);

	slowest_settle(&listing.slowest);
	for (unsigned int i = 0; i < listing.slowest.count; i++)
		print_request(&listing, &listing.slowest.requests[i]);
	slowest_clear(&listing.slowest);
	reading_warn_of_gaps(&listing.reading);
	return reading_close(&listing.reading);
}
