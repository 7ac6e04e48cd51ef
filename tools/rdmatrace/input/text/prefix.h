/* SPDX-License-Identifier: GPL-2.0 */
/* What each tool prints in front of an event's fields, and between events. */
#ifndef RDMATRACE_INPUT_TEXT_PREFIX_H
#define RDMATRACE_INPUT_TEXT_PREFIX_H

#include "input/text/chars.h"

enum text_form {
	FORM_FTRACE,		/* COMM-PID [CPU] FLAGS TIME: EVENT: */
	FORM_PLAIN,		/* the same without flags, as trace-cmd prints it */
	FORM_LATENCY,		/* COMM-PID CPUFLAGS TIME: EVENT: */
	FORM_PERF_SCRIPT,	/* COMM PID [CPU] TIME: SYSTEM:EVENT: */
	FORM_PERF_TRACE,	/* MILLISECONDS COMM/PID SYSTEM:EVENT( */
	FORM_BARE,		/* EVENT: */
};

struct prefix {
	enum text_form form;
	s64 time;
	bool in_ticks;
	int cpu;		/* or -1 */
	s32 pid;
	s32 tgid;		/* or 0 */
	struct text process;	/* with all that stands before it: see process_name() */
	const char *rest;	/* where the event's name starts */
};

/* A line that speaks of the trace itself. */
struct remark {
	enum {
		REMARK_COMMENT,
		REMARK_HEADER,		/* only a trace starts like this */
		REMARK_TOTALS,		/* the kernel held @count events of @written */
		REMARK_KERNEL,		/* @release */
		REMARK_CPU_STARTED,	/* the first event that @cpu still held follows */
		REMARK_LOST,		/* @count events, or UNKNOWN, on @cpu or -1 */
	} kind;
	int cpu;
	s64 count;
	s64 written;
	struct text release;
};

/* Each returns false if the line is not of its form. */
bool parse_prefix(struct text line, struct prefix *prefix);
bool parse_perf_trace_prefix(struct text line, struct prefix *prefix);
bool parse_bare_prefix(struct text line, struct prefix *prefix);
bool parse_remark(struct text line, struct remark *remark);

/*
 * Splits what follows a prefix into "EVENT" or "SYSTEM:EVENT", and the fields.
 * False for lines with no event name, such as the function tracer's.
 */
bool parse_event_name(struct text rest, struct text *name, const char **fields);

/* @line without the marks of mail quoting, and without spaces around it. */
struct text unquote(struct text line);

/* Interned; NULL if the trace does not know it. */
const char *process_name(struct text process, enum text_form form);

#endif
