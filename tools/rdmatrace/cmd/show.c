// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "cmd/commands.h"
#include "cmd/reading.h"
#include "output/json.h"
#include "output/safe.h"
#include "output/text.h"
#include "output/words.h"

#define CANDIDATES_LISTED	20
/* Some of a request's events come just before its start or after its end. */
#define EVENTS_MARGIN_NS	(100 * NSEC_PER_MSEC)

static const struct usage usage = {
	.operands = "ID [FILE...]",
	.description =
		"Prints one request as a waterfall of its stages, with its events. ID is what\n"
		"'rdmatrace requests' prints, or an xid in hexadecimal.",
	.options = BIT(OPTION_JSON),
	.example = "rdmatrace show 0x1f3a9c04 trace.dat",
};

struct id_lookup {
	struct reading reading;
	struct options options;
	const char *id;			/* NULL to go by @tag alone */
	u32 tag;
	struct request candidates[CANDIDATES_LISTED];
	u64 count;
	bool shown;
};

static void parse_id(struct id_lookup *lookup, const char *command, const char *text)
{
	const char *digits = strncasecmp(text, "0x", 2) ? text : text + 2;
	char *end;
	u64 tag = strtoull(digits, &end, 16);

	if (!isxdigit((u8)*digits) || tag > UINT32_MAX || (*end && *end != '-'))
		usage_error(command, "'%s' is neither a request's id nor an xid", text);
	lookup->tag = tag;
	lookup->id = *end ? digits : NULL;
}

static void find_candidate(struct reading *reading, const struct request *request)
{
	struct id_lookup *lookup = container_of(reading, struct id_lookup, reading);

	if (lookup->id ? strcasecmp(lookup->id, request_id(request).text) :
			 lookup->tag != request->tag)
		return;
	if (lookup->count < CANDIDATES_LISTED)
		lookup->candidates[lookup->count] = *request;
	lookup->count++;
}

static void print_match(struct reading *reading, const struct request *request)
{
	struct id_lookup *lookup = container_of(reading, struct id_lookup, reading);
	const struct request *wanted = &lookup->candidates[0];

	if (request->tag != wanted->tag || request->start_ns != wanted->start_ns ||
	    strcmp(request_id(request).text, request_id(wanted).text) != 0)
		return;
	if (lookup->options.json)
		json_write_request(stdout, request, true);
	else
		text_write_waterfall(stdout, reading->summary.session, request);
	lookup->shown = true;
}

/* Events are costly to keep, so a second pass keeps only those near the request. */
static void show_request(struct id_lookup *lookup)
{
	const struct request *request = &lookup->candidates[0];
	struct reading *reading = &lookup->reading;
	s64 since = -INT64_MAX, until = INT64_MAX;

	if (known(request->start_ns))
		since = add_saturating(request->start_ns, -EVENTS_MARGIN_NS);
	if (known(request->end_ns) && request->outcome != OUTCOME_PENDING)
		until = add_saturating(request->end_ns, EVENTS_MARGIN_NS);
	reading->request = print_match;
	reading_rewind(reading);
	session_keep_events(reading->summary.session, since, until);
	reading_run(reading);
	if (!lookup->shown)
		warning("the trace changed while it was being read");
}

static void list_candidates(const struct id_lookup *lookup, const char *wanted)
{
	warning("%s requests match %s; give one's id, or narrow them down with --since:",
		format_count(lookup->count).text, escaped(wanted).text);
	text_write_request_heading(stderr);
	for (unsigned int i = 0; i < lookup->count && i < CANDIDATES_LISTED; i++)
		text_write_request_line(stderr, lookup->reading.summary.session,
					&lookup->candidates[i]);
	if (lookup->count > CANDIDATES_LISTED)
		fprintf(stderr, "and %s more\n",
			format_count(lookup->count - CANDIDATES_LISTED).text);
}

int cmd_show(int argc, char **argv)
{
	struct id_lookup lookup = { .reading = { .request = find_candidate, .rewindable = true } };
	struct options *options = &lookup.options;
	const char *wanted;

	parse_options(options, &usage, argc, argv);
	if (!options->operand_count)
		usage_error(argv[0], "which request? 'rdmatrace requests' lists their ids");
	wanted = options->operands[0];
	parse_id(&lookup, argv[0], wanted);
	reading_open(&lookup.reading, options, options->operands + 1, options->operand_count - 1);
	reading_run(&lookup.reading);

	if (lookup.count == 1)
		show_request(&lookup);
	else if (lookup.count)
		list_candidates(&lookup, wanted);
	else
		warning("no request %s%s; 'rdmatrace requests' lists those there are",
			escaped(wanted).text,
			filter_is_set(&options->filter) ? " passes the filter" : " in the trace");
	return reading_close(&lookup.reading) ?: lookup.shown ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
