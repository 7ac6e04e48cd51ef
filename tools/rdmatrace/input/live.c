// SPDX-License-Identifier: GPL-2.0
/* Merges the CPUs' buffers by time, holding one page of each. */
#include <kbuffer.h>
#include <stdlib.h>
#include <string.h>

#include "input/decoder.h"
#include "input/live.h"
#include "input/reader.h"
#include "lib/heap.h"

struct live_cpu {
	void *page;
	struct kbuffer *cursor;
	void *record;			/* the next one; NULL when the kernel had none */
	u64 time;			/* of that, or else of the last */
	s64 lost;			/* before it: a count, -1 for some, or 0 */
	s64 lost_since;
	u64 round_pages;
};

struct live {
	struct source source;
	struct live_pages *pages;
	struct page_tap tap;
	const struct event_table *wanted;
	struct tep_handle *tep;
	struct decoder *decoder;	/* NULL after a format was added */

	struct live_cpu *cpus;
	struct live_cpu **heap;		/* those with a record in this round, earliest first */
	unsigned int heap_size;
	s64 until_ns;
	struct event event;
	bool top_was_given;		/* @event points into the page at the heap's top */
};

#define to_live(base)	container_of(base, struct live, source)

static void load_page(struct live *live, struct live_cpu *cpu)
{
	unsigned int number = cpu - live->cpus;

	while (!cpu->record && live_pages_read(live->pages, number, cpu->page)) {
		if (live->tap.page)
			live->tap.page(live->tap.context, number, cpu->page);
		live->source.info.bytes_read += live->pages->layout.size;
		cpu->round_pages++;
		kbuffer_load_subbuffer(cpu->cursor, cpu->page);
		if (kbuffer_missed_events(cpu->cursor)) {
			cpu->lost = kbuffer_missed_events(cpu->cursor);
			cpu->lost_since = cpu->time;
		}
		cpu->record = kbuffer_read_event(cpu->cursor, &cpu->time);
	}
}

static bool in_round(const struct live *live, const struct live_cpu *cpu)
{
	return cpu->record && (s64)cpu->time <= live->until_ns;
}

static bool is_earlier(struct live_cpu *const *a, struct live_cpu *const *b)
{
	return (*a)->time < (*b)->time;
}

DEFINE_HEAP(cpu_heap, struct live_cpu *, is_earlier)

static void advance_top(struct live *live)
{
	struct live_cpu *cpu = live->heap[0];

	cpu->record = kbuffer_next_event(cpu->cursor, &cpu->time);
	load_page(live, cpu);
	if (!in_round(live, cpu))
		live->heap[0] = live->heap[--live->heap_size];
	cpu_heap_sift_down(live->heap, live->heap_size, 0);
}

static struct event *live_next(struct source *source)
{
	struct live *live = to_live(source);
	struct event *event = &live->event;

	for (;;) {
		struct live_cpu *cpu;

		if (live->top_was_given)
			advance_top(live);
		live->top_was_given = false;
		if (!live->heap_size)
			return NULL;

		cpu = live->heap[0];
		event->cpu = cpu - live->cpus;
		/* A CPU that stalls in mid-event delivers it late. Time must not go back. */
		event->time = max64(cpu->time, source->info.last_time);
		if (cpu->lost) {
			source_mark_loss(source, event, cpu->lost > 0 ? cpu->lost : UNKNOWN,
					 cpu->lost_since, false);
			cpu->lost = 0;
			return event;
		}
		live->top_was_given = true;
		source_count(source, 1, event->time, event->time);
		if (decoder_decode(live->decoder, cpu->record, kbuffer_event_size(cpu->cursor),
				   event))
			return event;
	}
}

void live_begin_round(struct source *source, s64 until_ns)
{
	struct live *live = to_live(source);

	if (!live->decoder)
		live->decoder = decoder_new(live->tep, live->wanted);
	live->until_ns = until_ns;
	live->heap_size = 0;
	for (struct live_cpu *cpu = live->cpus; cpu < live->cpus + live->pages->cpu_count; cpu++) {
		cpu->round_pages = 0;
		load_page(live, cpu);
		if (in_round(live, cpu))
			live->heap[live->heap_size++] = cpu;
	}
	cpu_heap_build(live->heap, live->heap_size);
}

bool live_loss_ahead(const struct source *source)
{
	const struct live *live = to_live(source);

	for (unsigned int i = 0; i < live->pages->cpu_count; i++)
		if (live->cpus[i].lost)
			return true;
	return false;
}

u64 live_round_pages(const struct source *source)
{
	const struct live *live = to_live(source);
	u64 most = 0;

	for (unsigned int i = 0; i < live->pages->cpu_count; i++)
		most = max64(most, live->cpus[i].round_pages);
	return most;
}

void live_add_format(struct source *source, const char *system, const char *format)
{
	struct live *live = to_live(source);

	/* It fails on print formats that it does not know, but keeps their fields. */
	tep_parse_event(live->tep, format, strlen(format), system);
	decoder_free(live->decoder);
	live->decoder = NULL;
}

static const char *live_process(struct source *source, const struct event *event)
{
	const char *name = process_names_find(to_live(source)->pages->names, event->pid);

	return name ? intern_string(name) : NULL;
}

static char *live_describe(struct source *source, const struct event *event)
{
	struct live *live = to_live(source);
	struct live_cpu *cpu = &live->cpus[event->cpu];

	return decoder_describe(live->decoder, cpu->record, kbuffer_event_size(cpu->cursor));
}

/* The past is gone: a new session starts from now, and the counts go on. */
static void live_rewind(struct source *source)
{
}

static void live_close(struct source *source)
{
	struct live *live = to_live(source);

	for (unsigned int i = 0; i < live->pages->cpu_count; i++) {
		kbuffer_free(live->cpus[i].cursor);
		free(live->cpus[i].page);
	}
	decoder_free(live->decoder);
	tep_free(live->tep);
	free(live->heap);
	free(live->cpus);
	free(live);
}

static const struct source_ops live_ops = {
	.next = live_next,
	.process = live_process,
	.describe = live_describe,
	.rewind = live_rewind,
	.close = live_close,
};

struct source *live_open(struct live_pages *pages, const struct event_table *wanted,
			 struct page_tap tap)
{
	enum tep_endian endian = tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN;
	struct live *live = xzalloc(sizeof(*live));
	s64 now = live_now();

	live->source.ops = &live_ops;
	live->source.info = (struct source_info){
		.name = "the running kernel",
		.format = "tracefs",
		.wall_offset_ns = live_wall_offset(),
	};
	source_reset_counts(&live->source);
	live->event.source = &live->source;
	live->pages = pages;
	live->tap = tap;
	live->wanted = wanted;

	live->tep = tep_alloc();
	if (!live->tep)
		die("out of memory");
	tep_set_long_size(live->tep, pages->layout.long_size);
	tep_set_file_bigendian(live->tep, endian);
	tep_set_local_bigendian(live->tep, endian);

	live->cpus = xzalloc(pages->cpu_count * sizeof(*live->cpus));
	live->heap = xzalloc(pages->cpu_count * sizeof(void *));
	for (unsigned int i = 0; i < pages->cpu_count; i++) {
		live->cpus[i].page = xzalloc(pages->layout.size);
		live->cpus[i].cursor = page_cursor_new(&pages->layout);
		live->cpus[i].time = now;
	}
	return &live->source;
}
