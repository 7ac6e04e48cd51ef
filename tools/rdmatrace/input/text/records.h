/* SPDX-License-Identifier: GPL-2.0 */
/* The wanted events and the losses of a text, in the order of its lines. */
#ifndef RDMATRACE_INPUT_TEXT_RECORDS_H
#define RDMATRACE_INPUT_TEXT_RECORDS_H

#include "input/reader.h"
#include "input/text/layout.h"

#define RECORD_TEXT_MAX	8192
#define PROCESS_TEXT_MAX 64
#define LOSSES_MAX	8

/* It has no pointer into itself, so its first record_size() bytes can be copied. */
struct record {
	s64 time;
	u64 line;
	s32 pid, tgid;
	int cpu;
	const char *name;		/* NULL for a loss */
	unsigned int spec_index;
	bool has_system;
	u8 form;
	bool wrapped;
	s64 lost;
	s64 since;
	u16 process_length;
	u16 fields_start;
	u16 length;
	char text[];			/* the process, then the rest of the line and a zero */
};

static inline size_t record_size(const struct record *record)
{
	return sizeof(*record) + record->length + 1;
}

static inline struct text record_fields(const struct record *record)
{
	return (struct text){ record->text + record->fields_start, record->text + record->length };
}

struct record_reader {
	struct source *source;
	struct lines *lines;
	struct event_names *names;
	struct text_layout layout;
	struct record *record;

	/* The line that was read last. Finding a record's end takes one line too many. */
	struct text line;
	struct prefix prefix;
	struct remark remark;
	enum { LINE_EVENT, LINE_REMARK, LINE_CONTINUED, LINE_FOREIGN, LINE_NONE } kind;
	bool line_waits;
	u64 last_event_line;
	size_t open_length;		/* of that line, if the next may continue it */

	struct remark losses[LOSSES_MAX];	/* waiting for the time of the next event */
	unsigned int loss_count;
	bool wrapped;
	s64 overwritten;
	bool has_losses;
	u64 announced;			/* events that headers have promised */
	bool ended;
	s64 cpu_times[CPUS_MAX + 1];	/* of each CPU's last event; [0] is for no CPU */
};

void record_reader_start(struct record_reader *reader, struct source *source, struct lines *lines,
			 struct event_names *names, const struct text_layout *layout);
void record_reader_release(struct record_reader *reader);

/* Valid until the next call. Counts events and skipped lines in the source. */
const struct record *record_reader_next(struct record_reader *reader);

#endif
