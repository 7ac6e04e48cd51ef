// SPDX-License-Identifier: GPL-2.0
#include "input/log/stamp.h"
#include "input/text/layout.h"

/* Room for a whole kernel log before a trace that was dumped to the console. */
#define PREAMBLE_MAX	(16 << 20)
#define SAMPLE_EVENTS	64
/* A counter goes up by one for each event; a processor's clock by hundreds. */
#define COUNTER_STEP	16
/* Past this many lines with no event, only events are looked for. */
#define CLOSE_LOOK_LINES	1000

struct survey {
	struct text_layout *layout;
	u64 bytes;
	unsigned int preamble_lines;
	bool from_trace_cmd;
	bool binary;
	bool quoted_printable;
	unsigned int base64_lines;
	unsigned int bare_events;
	unsigned int events;
	unsigned int small_steps;
	struct prefix first;
	s64 last_time;
	size_t last_length;		/* of the line before, if that had an event */
	unsigned int wraps;
	unsigned int wraps_at_width;
};

static void note_event(struct survey *survey, struct text line, const struct prefix *prefix)
{
	if (!survey->events++)
		survey->first = *prefix;
	else
		survey->small_steps += prefix->time <= survey->last_time + COUNTER_STEP;
	survey->last_time = prefix->time;
	survey->last_length = text_length(line);
	if (survey->last_length > survey->layout->width) {
		survey->layout->width = survey->last_length;
		survey->wraps_at_width = 0;
	}
}

static bool is_bare_event(struct event_names *names, struct text line)
{
	struct text name, fields = line;
	struct prefix prefix;

	return parse_bare_prefix(line, &prefix) &&
	       parse_event_name((struct text){ prefix.rest, line.end }, &name, &fields.start) &&
	       event_names_find(names, name, fields)->spec_index >= 0;
}

static bool is_base64(struct text line)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

	return text_length(line) >= 60 && strspn(line.start, digits) == text_length(line);
}

static void note_line(struct survey *survey, struct event_names *names, struct text line)
{
	struct remark remark;
	struct prefix prefix;

	survey->bytes += text_length(line) + 1;
	if (!survey->events && ++survey->preamble_lines > CLOSE_LOOK_LINES &&
	    !memchr(line.start, '#', min64(text_length(line), 32)) && !parse_prefix(line, &prefix) &&
	    !parse_perf_trace_prefix(line, &prefix))
		return;
	survey->quoted_printable |= text_after(line, "=3D") &&
				    (line.end[-1] == '=' || text_after(line, "id=3D"));
	if (parse_prefix(line, &prefix) || parse_perf_trace_prefix(line, &prefix)) {
		note_event(survey, line, &prefix);
		return;
	}
	if (parse_remark(line, &remark)) {
		survey->layout->has_header |= remark.kind == REMARK_HEADER ||
					      remark.kind == REMARK_TOTALS;
		survey->from_trace_cmd |= remark.kind == REMARK_HEADER && text_after(line, "cpus=");
		if (remark.kind == REMARK_KERNEL)
			survey->layout->kernel = intern(remark.release.start,
							text_length(remark.release));
	} else {
		survey->binary |= !!memchr(line.start, 0, text_length(line));
		survey->bare_events += !survey->events && is_bare_event(names, line);
		survey->base64_lines += is_base64(line);
		survey->wraps += !!survey->last_length;
		survey->wraps_at_width += survey->last_length &&
					  survey->last_length == survey->layout->width;
	}
	survey->last_length = 0;
}

static bool seen_enough(const struct survey *survey, const struct lines *lines)
{
	if (survey->events >= SAMPLE_EVENTS || survey->bare_events >= SAMPLE_EVENTS ||
	    survey->bytes > PREAMBLE_MAX)
		return true;
	return survey->events && !survey->first.in_ticks && !lines_ready(lines) &&
	       survey->layout->width > WRAP_WIDTH_MAX;
}

static const char *format_name(const struct survey *survey)
{
	if (survey->layout->form == FORM_PERF_SCRIPT)
		return "perf script text";
	if (survey->layout->form == FORM_PERF_TRACE)
		return "perf trace text";
	return survey->from_trace_cmd ? "trace-cmd report text" : "ftrace text";
}

static void conclude(const struct survey *survey, struct text_layout *layout)
{
	layout->form = survey->first.form;
	if (!survey->events && survey->bare_events) {
		layout->form = FORM_BARE;
		layout->clock = CLOCK_ORDER_ONLY;
	} else if (survey->first.in_ticks) {
		layout->clock = survey->small_steps * 2 >= survey->events - 1 ? CLOCK_ORDER_ONLY :
										CLOCK_TICKS;
	} else if (survey->first.time > DATE_MIN) {
		layout->wall_offset_ns = 0;
	}
	layout->format = format_name(survey);
	layout->folded = survey->wraps >= 4 && survey->wraps_at_width * 10 >= survey->wraps * 9;
}

static char *refusal(const struct survey *survey, const struct lines *lines)
{
	if (survey->events || survey->bare_events)
		return NULL;
	if (stream_error(lines->stream))
		return xstrdup(stream_error(lines->stream));
	if (survey->layout->has_header && lines->number < 32 && !survey->binary &&
	    !lines->too_long)
		return NULL;
	if (survey->layout->has_header)
		return xstrdup("no line of this trace has an event; turn off the options raw, hex "
			       "and bin, and use the tracer nop");
	if (survey->base64_lines * 4ULL > lines->number || survey->base64_lines > 16)
		return xstrdup("this is encoded in base64, as a saved mail is; decode it first: save the attachment from a mail program, or use munpack or base64 -d");
	if (survey->binary)
		return xstrdup("this is not a trace: it is binary, and not a trace.dat file");
	if (lines->too_long)
		return xasprintf("this is not a trace: line %llu is longer than the limit of "
				 "%d bytes", lines->number + 1, LINE_LENGTH_MAX);
	return xasprintf("this is not a trace or a log: no event of ftrace, trace-cmd or perf in "
			 "%s%llu line%s", survey->bytes > PREAMBLE_MAX ? "its first " : "",
			 lines->number, lines->number == 1 ? "" : "s");
}

char *find_layout(struct lines *lines, struct event_names *names, struct text_layout *layout)
{
	struct survey survey;
	struct text line;
	bool again;

	do {
		char *error;

		*layout = (struct text_layout){ .wall_offset_ns = UNKNOWN };
		survey = (struct survey){ .layout = layout };
		while (!seen_enough(&survey, lines) && lines_next(lines, &line))
			note_line(&survey, names, line);
		again = survey.quoted_printable && lines->encoding == ENCODING_BYTES;
		error = again ? NULL : refusal(&survey, lines);
		if (error)
			return error;
		if (!stream_rewind(lines->stream))
			return xstrdup(stream_error(lines->stream));
		if (again)
			lines->encoding = ENCODING_QUOTED_PRINTABLE;
		lines_start(lines, lines->stream);
	} while (again);
	conclude(&survey, layout);
	return NULL;
}
