// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "input/live_pages.h"
#include "lib/files.h"

/* A page is a time, a kernel long with the length and flags, and events. */
#define PAGE_LOST_EVENTS	BIT(31)

#define CLOCK_TRIES	5

struct kbuffer *page_cursor_new(const struct page_layout *layout)
{
	struct kbuffer *cursor;

	cursor = kbuffer_alloc(layout->long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			       tep_is_bigendian() ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	if (!cursor)
		die("out of memory");
	return cursor;
}

void page_layout_init(struct page_layout *layout, unsigned int size, unsigned int long_size)
{
	layout->size = size;
	layout->long_size = long_size;
	layout->cursor = page_cursor_new(layout);
}

void page_layout_release(struct page_layout *layout)
{
	kbuffer_free(layout->cursor);
}

static u64 *page_time(void *page)
{
	return page;
}

static u64 get_commit(const struct page_layout *layout, void *page)
{
	void *field = page_time(page) + 1;

	return layout->long_size == 8 ? *(u64 *)field : *(u32 *)field;
}

static void set_commit(const struct page_layout *layout, void *page, u64 commit)
{
	void *field = page_time(page) + 1;

	if (layout->long_size == 8)
		*(u64 *)field = commit;
	else
		*(u32 *)field = commit;
}

static char *page_data(const struct page_layout *layout, void *page)
{
	return (char *)(page_time(page) + 1) + layout->long_size;
}

static size_t page_capacity(const struct page_layout *layout)
{
	return layout->size - sizeof(u64) - layout->long_size;
}

void page_set_time(void *page, s64 time)
{
	*page_time(page) = time;
}

s64 page_first_time(const struct page_layout *layout, void *page)
{
	u64 time = *page_time(page);

	kbuffer_load_subbuffer(layout->cursor, page);
	kbuffer_read_event(layout->cursor, &time);
	return time;
}

bool page_append(const struct page_layout *layout, void *page, const void *record, size_t length)
{
	/* A header of 0 is no time passed, and says that the size of the rest follows. */
	u32 header[2] = { 0, sizeof(u32) + (length + 7) / 8 * 8 };
	u64 used = get_commit(layout, page), size = sizeof(u32) + header[1];

	if (used > page_capacity(layout) || size > page_capacity(layout) - used)
		return false;
	memcpy(mempcpy(page_data(layout, page) + used, header, sizeof(header)), record, length);
	set_commit(layout, page, used + size);
	return true;
}

s64 page_last_time(const struct page_layout *layout, void *page)
{
	u64 time, last = *page_time(page);

	kbuffer_load_subbuffer(layout->cursor, page);
	for (void *event = kbuffer_read_event(layout->cursor, &time); event;
	     event = kbuffer_next_event(layout->cursor, &time))
		last = time;
	return last;
}

bool page_join(const struct page_layout *layout, void *page, void *next)
{
	u64 used = get_commit(layout, page), more = get_commit(layout, next);

	/* A flag makes either too large to fit, so a loss always starts a page. */
	if (used > page_capacity(layout) || more > page_capacity(layout) - used ||
	    page_last_time(layout, page) != (s64)*page_time(next))
		return false;
	memcpy(page_data(layout, page) + used, page_data(layout, next), more);
	set_commit(layout, page, used + more);
	return true;
}

bool page_trim(const struct page_layout *layout, void *page, s64 since, s64 until)
{
	u64 commit = get_commit(layout, page), base = *page_time(page), time;
	struct kbuffer *cursor = layout->cursor;
	char *data = page_data(layout, page);
	size_t start = 0, end = 0;
	void *event;

	kbuffer_load_subbuffer(cursor, page);
	for (event = kbuffer_read_event(cursor, &time); event && (s64)time <= until;
	     event = kbuffer_next_event(cursor, &time)) {
		end = kbuffer_curr_index(cursor) + kbuffer_curr_size(cursor);
		if ((s64)time < since) {
			start = end;
			base = time;
		}
	}
	if (start == end)
		return false;
	if (!start && !event)
		return true;

	/* Events hold deltas, so the page takes the time of the last one dropped. */
	*page_time(page) = base;
	memmove(data, data + start, end - start);
	memset(data + end - start, 0, page_capacity(layout) - (end - start));
	set_commit(layout, page, (end - start) | (start ? 0 : commit & PAGE_LOST_EVENTS));
	return true;
}

/* A page ends with its field "data", which follows the time and one of the kernel's longs. */
static void read_layout(const char *instance, struct page_layout *layout)
{
	char *text = read_text("%s/events/header_page", instance);
	const char *field = text ? strstr(text, " data;") : NULL;
	const char *offset = field ? strstr(field, "offset:") : NULL;
	const char *size = field ? strstr(field, "size:") : NULL;
	unsigned int start = offset ? strtoul(offset + strlen("offset:"), NULL, 10) : 0;

	if (!size || start <= sizeof(u64))
		die("cannot read events/header_page in tracefs");
	page_layout_init(layout, start + strtoul(size + strlen("size:"), NULL, 10),
			 start - sizeof(u64));
	free(text);
}

struct live_pages *live_pages_open(const char *instance)
{
	struct live_pages *pages = xzalloc(sizeof(*pages));
	char *kib = read_line("%s/buffer_size_kb", instance);

	read_layout(instance, &pages->layout);
	pages->names = process_names_new();
	pages->pages_per_cpu = strtoull(kib ?: "", NULL, 10) * 1024 / page_capacity(&pages->layout) + 2;
	free(kib);

	for (;;) {
		char name[PATH_MAX];
		int fd;

		snprintf(name, sizeof(name), "%s/per_cpu/cpu%u/trace_pipe_raw", instance,
			 pages->cpu_count);
		fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (fd < 0 && errno == ENOENT && pages->cpu_count)
			return pages;
		if (fd < 0)
			die("cannot open %s: %s", name, strerror(errno));
		pages->fds = xreallocarray(pages->fds, pages->cpu_count + 1, sizeof(int));
		pages->fds[pages->cpu_count++] = fd;
	}
}

void live_pages_close(struct live_pages *pages)
{
	for (unsigned int cpu = 0; cpu < pages->cpu_count; cpu++)
		close(pages->fds[cpu]);
	page_layout_release(&pages->layout);
	process_names_free(pages->names);
	page_notes_free(pages->notes);
	free(pages->fds);
	free(pages);
}

bool live_pages_read(struct live_pages *pages, unsigned int cpu, void *page)
{
	s64 time;

	if (page_notes_take(pages->notes, cpu, page))
		return true;
	/* A CPU that has never been online gives ENODEV; an idle one, EAGAIN. */
	if (read(pages->fds[cpu], page, pages->layout.size) != (ssize_t)pages->layout.size)
		return false;
	time = page_first_time(&pages->layout, page);
	process_names_learn(pages->names, pages->layout.cursor, time);
	page_notes_insert(pages->notes, cpu, page);
	return true;
}

s64 live_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Takes the try that was disturbed least. */
s64 live_wall_offset(void)
{
	s64 offset = 0, least = INT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		s64 before = live_now(), took;
		struct timespec wall;

		clock_gettime(CLOCK_REALTIME, &wall);
		took = live_now() - before;
		if (took < least) {
			least = took;
			offset = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec - (before + took / 2);
		}
	}
	return offset;
}
