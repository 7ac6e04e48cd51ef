// SPDX-License-Identifier: GPL-2.0
#include <kbuffer.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "input/live_notes.h"
#include "input/live_pages.h"
#include "lib/hash.h"

#define RECORD_BYTES_MAX	1024

struct kept_page {
	struct kept_page *prev, *next;
	u64 data[];
};

struct page_notes {
	const struct page_layout *layout;
	u16 event_id;
	unsigned int text_offset;
	struct kept_page *added;	/* the lines for the page being read */
	unsigned int cpu_count;
	struct kept_page *kept[];	/* for each CPU */
};

struct page_notes *page_notes_new(const struct page_layout *layout, unsigned int cpu_count,
				  const char *format)
{
	struct tep_handle *tep = tep_alloc();
	struct page_notes *notes = NULL;
	struct tep_format_field *text;
	struct tep_event *event = NULL;

	if (!tep)
		die("out of memory");
	tep_parse_format(tep, &event, format, strlen(format), "ftrace");
	text = event ? tep_find_field(event, "buf") : NULL;
	if (text && text->offset < RECORD_BYTES_MAX / 2) {
		notes = xzalloc(sizeof(*notes) + cpu_count * sizeof(void *));
		notes->layout = layout;
		notes->event_id = event->id;
		notes->text_offset = text->offset;
		notes->cpu_count = cpu_count;
	}
	tep_free(tep);
	return notes;
}

void page_notes_free(struct page_notes *notes)
{
	struct kept_page *each, *next;

	for (unsigned int cpu = 0; notes && cpu < notes->cpu_count; cpu++)
		DL_FOREACH_SAFE(notes->kept[cpu], each, next)
			free(each);
	free(notes);
}

static struct kept_page *keep_page(struct page_notes *notes, struct kept_page **list)
{
	struct kept_page *page = xzalloc(sizeof(*page) + notes->layout->size);

	DL_APPEND(*list, page);
	return page;
}

void page_notes_add(struct page_notes *notes, const char *line)
{
	char record[RECORD_BYTES_MAX] = {};
	s32 pid = getpid();
	size_t length;

	if (!notes)
		return;
	length = notes->text_offset + strnlen(line, sizeof(record) - notes->text_offset - 2);
	memcpy(record, &notes->event_id, sizeof(notes->event_id));
	memcpy(record + RECORD_PID_OFFSET, &pid, sizeof(pid));
	memcpy(record + notes->text_offset, line, length - notes->text_offset);
	record[length] = '\n';
	length += sizeof("\n");
	if (!notes->added || !page_append(notes->layout, notes->added->prev->data, record, length))
		page_append(notes->layout, keep_page(notes, &notes->added)->data, record, length);
}

void page_notes_insert(struct page_notes *notes, unsigned int cpu, void *page)
{
	const struct page_layout *layout;
	struct kept_page *each, *rest;
	s64 time, last;

	if (!notes || !notes->added)
		return;
	layout = notes->layout;
	time = page_first_time(layout, page);
	last = page_last_time(layout, page);
	/* To cut a page that follows a loss would drop the count that is stored at its end. */
	kbuffer_load_subbuffer(layout->cursor, page);
	if (kbuffer_missed_events(layout->cursor))
		time = last;
	DL_FOREACH(notes->added, each)
		page_set_time(each->data, time);
	DL_CONCAT(notes->kept[cpu], notes->added);
	notes->added = NULL;
	if (time == last)
		return;
	rest = keep_page(notes, &notes->kept[cpu]);
	page_trim(layout, memcpy(rest->data, page, layout->size), time + 1, INT64_MAX);
	page_trim(layout, page, 0, time);
}

bool page_notes_take(struct page_notes *notes, unsigned int cpu, void *page)
{
	struct kept_page *first = notes ? notes->kept[cpu] : NULL;

	if (!first)
		return false;
	memcpy(page, first->data, notes->layout->size);
	DL_DELETE(notes->kept[cpu], first);
	free(first);
	return true;
}
