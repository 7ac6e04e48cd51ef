// SPDX-License-Identifier: GPL-2.0
/*
 * A recording often begins in the middle of an outage, whose first error is in the log
 * alone. So the latest burst of trouble is kept: its first lines, which have the cause,
 * and its last, which say how it stands.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "input/live_pages.h"
#include "record/host/kernel_log.h"
#include "record/host/log_notes.h"

#define FIRST_LINES	24
#define LAST_LINES	8
#define OPENING_NS	NSEC_PER_SEC
/* So that a flood of the log cannot push the events out of the trace. */
#define LINES_PER_CALL	64

struct log_notes {
	struct kernel_log log;
	struct status_log_line burst[FIRST_LINES + LAST_LINES];
	unsigned int count;
};

static void remember(struct log_notes *notes, const struct status_log_line *line)
{
	struct status_log_line *last = notes->burst + FIRST_LINES;

	if (!line->notable)
		return;
	if (notes->count && line->time_ns - notes->burst[notes->count - 1].time_ns > STATUS_RECENT_NS)
		notes->count = 0;
	if (notes->count == ARRAY_SIZE(notes->burst)) {
		memmove(last, last + 1, (LAST_LINES - 1) * sizeof(*last));
		notes->count--;
	}
	notes->burst[notes->count++] = *line;
}

struct log_notes *log_notes_open(void)
{
	s64 until_ns = live_now() + OPENING_NS;
	unsigned int budget = UINT_MAX;
	struct status_log_line line;
	struct log_notes *notes;
	struct kernel_log log;

	if (!kernel_log_open(&log))
		return NULL;
	notes = xzalloc(sizeof(*notes));
	notes->log = log;
	while (live_now() < until_ns && kernel_log_next(&notes->log, &line, &budget))
		remember(notes, &line);
	/* What there was no time for must not pass for new. */
	if (live_now() >= until_ns)
		kernel_log_skip(&notes->log);
	notes->log.overrun = false;
	return notes;
}

void log_notes_close(struct log_notes *notes)
{
	kernel_log_close(&notes->log);
	free(notes);
}

void log_notes_write_new(struct log_notes *notes, struct fact_sink *sink)
{
	unsigned int budget = LINES_PER_CALL;
	struct status_log_line line;

	while (kernel_log_next(&notes->log, &line, &budget)) {
		fact_write(sink, "log", "%s", line.text);
		/* Its clock drifts from the trace's, and this one is right to within a tick. */
		line.time_ns = live_now();
		remember(notes, &line);
	}
	if (notes->log.overrun)
		fact_write(sink, "log_lost", "the kernel overwrote lines before they were read");
	notes->log.overrun = false;
}

void log_notes_write_earlier(const struct log_notes *notes, struct fact_sink *sink)
{
	for (const struct status_log_line *line = notes->burst; line < notes->burst + notes->count;
	     line++)
		fact_write(sink, "earlier_log", "%lld %s", max64(live_now() - line->time_ns, 0),
			   line->text);
}
