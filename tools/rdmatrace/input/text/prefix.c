// SPDX-License-Identifier: GPL-2.0
/*
 * A process may have any name, and anything may stand before it, so a prefix is
 * read backwards from the colon after its time. The newline before the line
 * stops every scan.
 */
#include <string.h>

#include "input/reader.h"
#include "input/text/prefix.h"

#define PREFIX_MAX	320
#define PROCESS_MAX	15
#define FLAGS_MIN	3
#define FLAGS_MAX	8
#define FLAGS_USUAL	5

static inline const char *back_spaces(const char *at)
{
	while (at[-1] == ' ')
		at--;
	return at;
}

/* Reads the number that ends at @end, and returns its start; NULL if there is none. */
static inline const char *back_number(const char *end, u64 *number)
{
	u64 sum = 0, scale = 1;
	const char *at;

	for (at = end; is_digit(at[-1]); at--, scale *= 10)
		sum += (at[-1] - '0') * scale;
	*number = sum;
	return at == end || end - at > 19 ? NULL : at;
}

static const u64 powers_of_ten[] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000
};

static const char *back_time(const char *end, struct prefix *prefix)
{
	u64 last, seconds;
	const char *at;

	prefix->in_ticks = false;
	if (!is_digit(end[-1])) {
		/* "425808us!", where the mark may be a space, or may have been squeezed out. */
		end -= end[-1] != 's' && end[-1] != '\n';
		if (end[-1] != 's' || end[-2] != 'u')
			return NULL;
		at = back_number(end - 2, &last);
		prefix->time = last * NSEC_PER_USEC;
		return last < TIME_MAX / NSEC_PER_USEC ? at : NULL;
	}
	at = back_number(end, &last);
	if (!at)
		return NULL;
	if (at[-1] == '.' && end - at <= 9) {
		const char *start = back_number(at - 1, &seconds);

		if (start && (start[-1] <= ' ' || start[-1] == ']' || start[-1] == '>')) {
			prefix->time = seconds * NSEC_PER_SEC +
				       last * powers_of_ten[9 - (end - at)];
			return seconds < TIME_MAX / NSEC_PER_SEC ? start : NULL;
		}
	}
	prefix->in_ticks = true;
	prefix->time = last;
	return last < TIME_MAX ? at : NULL;
}

static bool set_cpu(struct prefix *prefix, u64 cpu)
{
	prefix->cpu = cpu;
	return cpu < CPUS_MAX;
}

/* Reads "[CPU] FLAGS", "[CPU]" or "CPUFLAGS"; perf may print none of them. */
static const char *back_cpu(const char *time, struct prefix *prefix)
{
	const char *end = back_spaces(time), *at = end;
	u64 cpu;

	prefix->form = FORM_PLAIN;
	if (at[-1] != ']') {
		const char *flags;

		while (at[-1] > ' ')
			at--;
		if (*at == '[') {
			/* trace-cmd 3.3 has "report -R" print "[CPU]-0xFLAGS". */
			flags = read_decimal(at + 1, &cpu);
			return flags > at + 1 && !strncmp(flags, "]-0x", 4) && set_cpu(prefix, cpu) ?
			       at : NULL;
		}
		flags = read_decimal(at, &cpu);
		if (flags != at && (flags == end || *flags == '/')) {
			prefix->form = FORM_PERF_SCRIPT;
			prefix->cpu = -1;
			return prefix->in_ticks ? NULL : end;
		}
		if (end - flags < FLAGS_MIN || end - flags > FLAGS_MAX)
			return NULL;
		if (flags != at) {
			u64 ticks;

			/* trace-cmd puts no space before ticks, and a flag may be a digit. */
			if (end == time && end - flags == FLAGS_USUAL - 1) {
				read_decimal(time + 1, &ticks);
				prefix->time = ticks;
			}
			prefix->form = FORM_LATENCY;
			return set_cpu(prefix, cpu) ? at : NULL;
		}
		prefix->form = FORM_FTRACE;
		at = back_spaces(at);
		if (at[-1] != ']')
			return NULL;
	}
	at = back_number(at - 1, &cpu);
	return at && at[-1] == '[' && set_cpu(prefix, cpu) ? at - 1 : NULL;
}

static bool back_process(const char *start, const char *at, struct prefix *prefix)
{
	u64 pid, tgid = 0;

	at = back_spaces(at);
	if (at[-1] == ')') {
		/* The thread group: "(  264)" or "(-------)". */
		back_number(at - 1, &tgid);
		for (at--; at[-1] == ' ' || at[-1] == '-' || is_digit(at[-1]);)
			at--;
		if (at[-1] != '(')
			return false;
		at = back_spaces(at - 1);
	}
	at = back_number(at, &pid);
	if (!at || pid > INT32_MAX)
		return false;
	prefix->pid = pid;
	prefix->tgid = tgid & INT32_MAX;
	if (at[-1] == '-' && prefix->form != FORM_PERF_SCRIPT) {
		prefix->process = (struct text){ start, at - 1 };
		return true;
	}
	if (at[-1] == '/') {
		at = back_number(at - 1, &tgid) ?: at - 1;
		prefix->tgid = tgid & INT32_MAX;
	}
	prefix->process = (struct text){ start, at };
	if (prefix->form != FORM_PLAIN && prefix->form != FORM_PERF_SCRIPT)
		return false;
	prefix->form = FORM_PERF_SCRIPT;
	return at[-1] == ' ' || at == start;
}

static const char *back_word(const char *at)
{
	for (at = back_spaces(at); at[-1] > ' ';)
		at--;
	return at;
}

/* With the "verbose" option: COMM PID CPU FLAGS PREEMPT INDEX [CLOCK] TIME (+DELTA): */
static bool parse_verbose(const char *start, const char *colon, struct prefix *prefix)
{
	const char *at = back_word(colon), *end;
	u64 number, clock = 0;

	if (at[0] != '(' || at[1] != '+')
		return false;
	prefix->in_ticks = colon[-2] != 's';
	at = back_word(back_word(at));
	if (*at != '[')
		return false;
	for (end = at + 1; hex_value(*end) < 16; end++)
		clock = clock << 4 | hex_value(*end);
	if (*end != ']' || clock >= TIME_MAX / NSEC_PER_USEC)
		return false;
	prefix->time = prefix->in_ticks ? clock : clock * NSEC_PER_USEC;
	at = back_number(back_spaces(back_word(back_word(back_word(at)))), &number);
	if (!at || !set_cpu(prefix, number))
		return false;
	at = back_number(back_spaces(at), &number);
	prefix->form = FORM_LATENCY;
	prefix->pid = number;
	prefix->tgid = 0;
	prefix->process = (struct text){ start, at };
	return at;
}

/* Skips the delta of "trace-cmd report --ts-diff", and the period of perf. */
static const char *skip_to_name(const char *at, enum text_form form)
{
	at = skip_spaces(at);
	if (at[0] == '(' && at[1] == '+') {
		for (at += 2; is_digit(*at) || *at == ')';)
			at++;
	} else if (form == FORM_PERF_SCRIPT) {
		const char *period = at;

		while (is_digit(*at))
			at++;
		if (*at != ' ')
			return period;
	}
	return skip_spaces(at);
}

/* Without a CPU, only perf's "SYSTEM:EVENT:" tells a prefix from prose with numbers in it. */
static bool names_system(const char *at)
{
	at = skip_word(at);
	return at[0] == ':' && is_word(at[1]);
}

/* People cut the columns that they think needless: "[CPU] FLAGS TIME: " or just "TIME: ". */
static bool lacks_process(struct text line, const char *time, const char *colon,
			  struct prefix *prefix)
{
	const char *start = unquote(line).start, *name = skip_spaces(colon + 1);
	const char *end = skip_word(name);

	if (prefix->in_ticks || *end != ':' || !(memchr(name, '_', end - name) || is_word(end[1])))
		return false;
	if (time == start)
		prefix->cpu = -1;
	else if (back_cpu(time, prefix) != start)
		return false;
	prefix->form = FORM_PLAIN;
	prefix->pid = 0;
	prefix->tgid = 0;
	prefix->process = (struct text){ start, start };
	prefix->rest = name;
	return true;
}

bool parse_prefix(struct text line, struct prefix *prefix)
{
	const char *limit = line.start + min64(text_length(line), PREFIX_MAX);
	const char *colon = line.start;

	for (; (colon = memchr(colon, ':', limit - colon)); colon++) {
		const char *at;

		if (colon[1] > ' ')
			continue;
		if (colon[-1] == ')') {
			if (!parse_verbose(line.start, colon, prefix))
				continue;
		} else {
			const char *time = back_time(colon, prefix);

			at = time ? back_cpu(time, prefix) : NULL;
			if (!at || !back_process(line.start, at, prefix)) {
				if (time && lacks_process(line, time, colon, prefix))
					return true;
				continue;
			}
		}
		prefix->rest = skip_to_name(colon + 1, prefix->form);
		if (prefix->cpu >= 0 || names_system(prefix->rest))
			return true;
	}
	return false;
}

struct text unquote(struct text line)
{
	while (*line.start == ' ' || *line.start == '>' || *line.start == '|')
		line.start++;
	while (line.end > line.start && line.end[-1] == ' ')
		line.end--;
	return line;
}

bool parse_perf_trace_prefix(struct text line, struct prefix *prefix)
{
	const char *start = unquote(line).start, *at, *end, *name;
	u64 milliseconds, fraction, pid = 0;

	at = read_decimal(start, &milliseconds);
	if (at == start || at - start > 14 || *at != '.')
		return false;
	end = read_decimal(++at, &fraction);
	if (end == at || end - at > 6 || *end != ' ')
		return false;
	/* An event from before the first one printed has wrapped round, and wraps back here. */
	prefix->time = milliseconds * NSEC_PER_MSEC + fraction * powers_of_ten[6 - (end - at)];
	if (prefix->time <= -TIME_MAX || prefix->time >= TIME_MAX)
		return false;

	/* Where system calls are traced too, there is a column for their duration. */
	start = skip_spaces(end);
	end = *start == '(' ? text_after((struct text){ start, line.end }, "): ") : NULL;
	if (end)
		start = skip_spaces(end);
	for (at = start; (at = memchr(at, '(', line.end - at)); at++) {
		name = back_word(at);
		if (name >= start && names_system(name))
			break;
	}
	/* Mail may have moved the name to the next line. */
	name = at ? name : line.end;
	end = back_spaces(name);
	at = name > start ? back_number(end, &pid) : NULL;
	if (name > start ? !at || at[-1] != '/' : name == line.end)
		return false;
	prefix->form = FORM_PERF_TRACE;
	prefix->in_ticks = false;
	prefix->cpu = -1;
	prefix->pid = pid;
	prefix->tgid = 0;
	prefix->process = (struct text){ start, at ? at - 1 : start };
	prefix->rest = name;
	return true;
}

bool parse_bare_prefix(struct text line, struct prefix *prefix)
{
	const char *start = unquote(line).start, *end = skip_word(start);

	*prefix = (struct prefix){
		.form = FORM_BARE,
		.in_ticks = true,
		.cpu = -1,
		.process = { start, start },
		.rest = start,
	};
	return end[0] == ':' && end[1] == ' ' && memchr(start, '_', end - start);
}

bool parse_event_name(struct text rest, struct text *name, const char **fields)
{
	const char *at = skip_word(rest.start);

	if (at[0] == ':' && is_word(at[1]))
		at = skip_word(at + 1);
	*name = (struct text){ rest.start, at };
	if (at == rest.start)
		return false;
	if (*at == ':' || *at == '(') {
		*fields = skip_spaces(at + 1);
		return true;
	}
	/* A marker's "name" is a function, to which options add an offset or an address. */
	*fields = text_starts(rest, "tracing_mark_write") ? text_after(rest, ": ") : NULL;
	return *fields;
}

static s64 count_at(const char *at)
{
	u64 count;

	return at && read_decimal(skip_spaces(at), &count) != skip_spaces(at) && count < BIT(48) ?
	       (s64)count : UNKNOWN;
}

static bool parse_totals(struct text line, const char *at, struct remark *remark)
{
	remark->count = count_at(at);
	remark->written = count_at(text_after((struct text){ at, line.end }, "/"));
	return known(remark->count) && remark->written >= remark->count;
}

static void parse_comment(struct text line, struct remark *remark)
{
	const char *totals = text_after(line, "entries-written:");
	const char *release = text_after(line, "latency trace v1.1.5 on ");

	if (!totals && text_after(line, "latency: "))
		totals = text_after(line, " us, #");
	remark->kind = REMARK_COMMENT;
	if (totals && parse_totals(line, totals, remark)) {
		remark->kind = REMARK_TOTALS;
	} else if (release) {
		remark->kind = REMARK_KERNEL;
		remark->release = (struct text){ release, line.end };
	} else if (text_after(line, "buffer started")) {
		remark->kind = REMARK_CPU_STARTED;
	} else if (text_starts(line, "# tracer: ")) {
		remark->kind = REMARK_HEADER;
	}
}

static bool parse_loss(struct text line, struct remark *remark)
{
	const char *cpu = text_after(line, "CPU:"), *lost = text_after(line, "LOST ");
	s64 number = count_at(cpu);

	remark->kind = REMARK_LOST;
	remark->cpu = known(number) && number < CPUS_MAX ? number : -1;
	remark->count = count_at(lost);
	if (cpu && text_after(line, "EVENTS DROPPED]")) {
		remark->count = count_at(text_after((struct text){ cpu, line.end }, "["));
		return true;
	}
	if (lost)
		return text_after(line, cpu ? "EVENTS]" : " events!");
	return text_starts(line, "Processed ") && text_after(line, " and lost ");
}

bool parse_remark(struct text line, struct remark *remark)
{
	line = unquote(line);
	if (*line.start == '#') {
		parse_comment(line, remark);
		return true;
	}
	if (parse_loss(line, remark))
		return true;
	remark->kind = REMARK_HEADER;
	if (text_starts(line, "cpus=") && is_digit(line.start[5]))
		return true;
	remark->kind = REMARK_COMMENT;
	return !text_length(line) || text_starts(line, "=> ") || text_starts(line, "version = ") ||
	       (text_starts(line, "CPU ") && text_after(line, " is empty"));
}

const char *process_name(struct text process, enum text_form form)
{
	while (process.start < process.end && strchr(" >|", *process.start))
		process.start++;
	while (process.end > process.start && process.end[-1] == ' ')
		process.end--;
	/* trace-cmd puts an instance's name first, and logs their own time or a line number. */
	for (const char *at = process.start; at + 1 < process.end; at++) {
		bool too_long = text_length(process) > PROCESS_MAX;

		if (at[1] == ' ' && ((*at == ':' && (too_long || form == FORM_PLAIN)) ||
				     ((*at == ']' || *at == ' ') && too_long)))
			process.start = skip_spaces(at + 1);
	}
	if (process.start >= process.end || text_starts(process, "<...>") || *process.start == ':')
		return NULL;
	return intern(process.start, text_length(process));
}
