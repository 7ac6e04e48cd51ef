// SPDX-License-Identifier: GPL-2.0
/*
 * Reads up to the 64th event, decides, and rewinds. The first event gives the form of
 * the prefix, and the longest gives the width at which lines may have been wrapped.
 *
 * Times with no decimal point are ticks, unless most steps between them are small:
 * 1041, 1042, 1043 is the "counter" clock, which gives only an order. A text with "=3D"
 * is quoted-printable, and is looked at again once that is undone.
 */
#include "input/log/stamp.h"
#include "input/text/layout.h"

/* Room for a whole kernel log before a trace that was dumped to the console. */
#define PREAMBLE_MAX	(16 << 20)
#define SAMPLE_EVENTS	64
/* A counter goes up by one for each event; a processor's clock by hundreds. */
#define COUNTER_STEP	16
/* Past this many lines with no event, only events are looked for. */
#define CLOSE_LOOK_LINES	1000

struct first_lines {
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

static void note_event(struct first_lines *seen, struct text line, const struct prefix *prefix)
{
	if (!seen->events++)
		seen->first = *prefix;
	else
		seen->small_steps += prefix->time <= seen->last_time + COUNTER_STEP;
	seen->last_time = prefix->time;
	seen->last_length = text_length(line);
	if (seen->last_length > seen->layout->width) {
		seen->layout->width = seen->last_length;
		seen->wraps_at_width = 0;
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

static void note_line(struct first_lines *seen, struct event_names *names, struct text line)
{
	struct remark remark;
	struct prefix prefix;

	seen->bytes += text_length(line) + 1;
	if (!seen->events && ++seen->preamble_lines > CLOSE_LOOK_LINES &&
	    !memchr(line.start, '#', min64(text_length(line), 32)) && !parse_prefix(line, &prefix) &&
	    !parse_perf_trace_prefix(line, &prefix))
		return;
	seen->quoted_printable |= text_after(line, "=3D") &&
				    (line.end[-1] == '=' || text_after(line, "id=3D"));
	if (parse_prefix(line, &prefix) || parse_perf_trace_prefix(line, &prefix)) {
		note_event(seen, line, &prefix);
		return;
	}
	if (parse_remark(line, &remark)) {
		seen->layout->has_header |= remark.kind == REMARK_HEADER ||
					      remark.kind == REMARK_TOTALS;
		seen->from_trace_cmd |= remark.kind == REMARK_HEADER && text_after(line, "cpus=");
		if (remark.kind == REMARK_KERNEL)
			seen->layout->kernel = intern(remark.release.start,
							text_length(remark.release));
	} else {
		seen->binary |= !!memchr(line.start, 0, text_length(line));
		seen->bare_events += !seen->events && is_bare_event(names, line);
		seen->base64_lines += is_base64(line);
		seen->wraps += !!seen->last_length;
		seen->wraps_at_width += seen->last_length &&
					  seen->last_length == seen->layout->width;
	}
	seen->last_length = 0;
}

static bool seen_enough(const struct first_lines *seen, const struct lines *lines)
{
	if (seen->events >= SAMPLE_EVENTS || seen->bare_events >= SAMPLE_EVENTS ||
	    seen->bytes > PREAMBLE_MAX)
		return true;
	return seen->events && !seen->first.in_ticks && !lines_ready(lines) &&
	       seen->layout->width > WRAP_WIDTH_MAX;
}

static const char *format_name(const struct first_lines *seen)
{
	if (seen->layout->form == FORM_PERF_SCRIPT)
		return "perf script text";
	if (seen->layout->form == FORM_PERF_TRACE)
		return "perf trace text";
	return seen->from_trace_cmd ? "trace-cmd report text" : "ftrace text";
}

static void conclude(const struct first_lines *seen, struct text_layout *layout)
{
	layout->form = seen->first.form;
	if (!seen->events && seen->bare_events) {
		layout->form = FORM_BARE;
		layout->clock = CLOCK_ORDER_ONLY;
	} else if (seen->first.in_ticks) {
		layout->clock = seen->small_steps * 2 >= seen->events - 1 ? CLOCK_ORDER_ONLY :
										CLOCK_TICKS;
	} else if (seen->first.time > DATE_MIN) {
		layout->wall_offset_ns = 0;
	}
	layout->format = format_name(seen);
	layout->folded = seen->wraps >= 4 && seen->wraps_at_width * 10 >= seen->wraps * 9;
}

static char *refusal(const struct first_lines *seen, const struct lines *lines)
{
	if (seen->events || seen->bare_events)
		return NULL;
	if (stream_error(lines->stream))
		return xstrdup(stream_error(lines->stream));
	if (seen->layout->has_header && lines->number < 32 && !seen->binary &&
	    !lines->too_long)
		return NULL;
	if (seen->layout->has_header)
		return xstrdup("no line of this trace has an event; turn off the options raw, hex "
			       "and bin, and use the tracer nop");
	if (seen->base64_lines * 4ULL > lines->number || seen->base64_lines > 16)
		return xstrdup("this is encoded in base64, as a saved mail is; decode it first: save the attachment from a mail program, or use munpack or base64 -d");
	if (seen->binary)
		return xstrdup("this is not a trace: it is binary, and not a trace.dat file");
	if (lines->too_long)
		return xasprintf("this is not a trace: line %llu is longer than the limit of "
				 "%d bytes", lines->number + 1, LINE_LENGTH_MAX);
	return xasprintf("this is not a trace or a log: no event of ftrace, trace-cmd or perf in "
			 "%s%llu line%s", seen->bytes > PREAMBLE_MAX ? "its first " : "",
			 lines->number, lines->number == 1 ? "" : "s");
}

char *find_layout(struct lines *lines, struct event_names *names, struct text_layout *layout)
{
	struct first_lines seen;
	struct text line;
	bool again;

	do {
		char *error;

		*layout = (struct text_layout){ .wall_offset_ns = UNKNOWN };
		seen = (struct first_lines){ .layout = layout };
		while (!seen_enough(&seen, lines) && lines_next(lines, &line))
			note_line(&seen, names, line);
		again = seen.quoted_printable && lines->encoding == ENCODING_BYTES;
		error = again ? NULL : refusal(&seen, lines);
		if (error)
			return error;
		if (!stream_rewind(lines->stream))
			return xstrdup(stream_error(lines->stream));
		if (again)
			lines->encoding = ENCODING_QUOTED_PRINTABLE;
		lines_start(lines, lines->stream);
	} while (again);
	conclude(&seen, layout);
	return NULL;
}
