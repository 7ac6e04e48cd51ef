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

struct request_list {
	struct reading reading;
	struct options options;
	struct slowest slowest;
	bool has_heading;
};

static void print_request(struct request_list *list, const struct request *request)
{
	if (list->options.json) {
		json_write_request(stdout, request, false);
		return;
	}
	if (!list->has_heading)
		text_write_request_heading(stdout);
	list->has_heading = true;
	text_write_request_line(stdout, list->reading.summary.session, request);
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
	struct request_list *list = container_of(reading, struct request_list, reading);

	if (!is_wanted(&list->options, request->outcome))
		return;
	if (!list->options.slowest)
		print_request(list, request);
	/* A posted receive is slow only to somebody who asks for receives. */
	else if (!(request->flags & REQUEST_OPEN_ENDED) || list->options.pending ||
		 list->options.failed || list->options.filter.ops)
		slowest_add(&list->slowest, request);
}

int cmd_requests(int argc, char **argv)
{
	struct request_list list = { .reading.request = take_request };
	struct options *options = &list.options;

	parse_options(options, &usage, argc, argv);
	list.slowest.limit = options->slowest;
	list.reading.stream = options->slowest ? NULL : stdout;
	reading_open(&list.reading, options, options->operands, options->operand_count);
	reading_run(&list.reading);

	slowest_settle(&list.slowest);
	for (unsigned int i = 0; i < list.slowest.count; i++)
		print_request(&list, &list.slowest.requests[i]);
	slowest_clear(&list.slowest);
	reading_warn_of_gaps(&list.reading);
	return reading_close(&list.reading);
}
