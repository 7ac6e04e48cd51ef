// SPDX-License-Identifier: GPL-2.0
/* A trace.dat file as a source: the records of all its rings, merged by time. */
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "input/dat/prefetch.h"
#include "input/dat/printer.h"
#include "input/stream.h"
#include "lib/heap.h"

#define FETCH_AHEAD	512

/* The next entry of a ring. */
struct head {
	s64 time;
	unsigned int ring;
	const u8 *entry;
	const u8 *end;
};

struct dat_source {
	struct source source;
	struct dat_file file;
	struct decoder *decoder;
	struct prefetch *prefetch;	/* NULL until the first event is asked for */
	struct printer *printer;

	struct head *heap;
	unsigned int heap_size;
	const struct batch_entry *entry; /* the one last handed out, at the heap's top */
	unsigned int rings_closed;
	struct event event;
};

static unsigned int open_files;

static struct dat_source *to_dat(struct source *source)
{
	return container_of(source, struct dat_source, source);
}

static bool earlier(const struct head *a, const struct head *b)
{
	return a->time < b->time || (a->time == b->time && a->ring < b->ring);
}

DEFINE_HEAP(heads, struct head, earlier)

static bool next_batch(struct dat_source *dat, struct head *head)
{
	const struct batch *batch;

	while ((batch = prefetch_next(dat->prefetch, head->ring))) {
		source_count(&dat->source, batch->events, batch->first_time, batch->last_time);
		dat->source.info.bytes_read += batch->file_bytes;
		if (batch->damage)
			source_damage(&dat->source, "%s", batch->damage);
		if (batch->used) {
			head->entry = batch->entries;
			head->end = batch->entries + batch->used;
			head->time = ((const struct batch_entry *)head->entry)->time;
			return true;
		}
	}
	return false;
}

static void start(struct dat_source *dat)
{
	dat->prefetch = prefetch_start(&dat->file, open_files);
	for (unsigned int ring = 0; ring < dat->file.ring_count; ring++) {
		dat->heap[dat->heap_size].ring = ring;
		dat->heap_size += next_batch(dat, &dat->heap[dat->heap_size]);
	}
	heads_build(dat->heap, dat->heap_size);
}

static void advance(struct dat_source *dat)
{
	struct head *head = dat->heap;

	head->entry += entry_size(dat->entry->size);
	/* The batch is in the cache of the CPU that scanned it. */
	__builtin_prefetch(head->entry + FETCH_AHEAD);
	if (head->entry < head->end)
		head->time = ((const struct batch_entry *)head->entry)->time;
	else if (!next_batch(dat, head))
		*head = dat->heap[--dat->heap_size];
	heads_sift_down(dat->heap, dat->heap_size, 0);
	dat->entry = NULL;
}

static struct dat_losses ring_losses(const struct dat_file *file, const struct dat_ring *ring)
{
	for (unsigned int i = 0; i < file->losses_count; i++)
		if (file->losses[i].cpu == ring->cpu && file->losses[i].instance == ring->instance)
			return file->losses[i];
	return (struct dat_losses){};
}

/* Some losses show only once a ring has ended. Their gaps end with the trace. */
static struct event *next_final_gap(struct dat_source *dat)
{
	struct source *source = &dat->source;
	struct event *event = &dat->event;

	if (!known(source->info.last_time))
		return NULL;
	event->time = source->info.last_time;
	while (dat->rings_closed < dat->file.ring_count) {
		const struct scanner *scanner = prefetch_scanner(dat->prefetch,
								 dat->rings_closed++);
		struct dat_losses losses = ring_losses(&dat->file, scanner->ring);

		/* A full page has no room for the count, but the kernel's total has it. */
		if (scanner->has_uncounted_loss)
			source->info.lost_events += max64(losses.overwritten -
							  scanner->counted_losses, 0);
		event->cpu = scanner->ring->cpu;
		if (scanner->in_gap) {
			source_mark_damage(source, event, scanner->last_time);
			return event;
		}
		if (losses.dropped) {
			source_mark_loss(source, event, losses.dropped, UNKNOWN, false);
			return event;
		}
	}
	if (dat->rings_closed++ == dat->file.ring_count && dat->file.rings_missing) {
		event->cpu = -1;
		source_mark_damage(source, event, UNKNOWN);
		return event;
	}
	source->info.bytes_read = source->info.bytes_total;
	return NULL;
}

/* The decoder gets a format when the first record of its kind comes. */
static __attribute__((noinline)) bool decode_first(struct dat_source *dat,
						   const struct batch_entry *entry)
{
	struct tep_event *format = dat_parse_format(&dat->file, entry->data);

	if (format)
		decoder_add(dat->decoder, format);
	if (decoder_decode(dat->decoder, entry->data, entry->size, &dat->event))
		return true;
	format = decoder_format(dat->decoder, entry->data);
	if (format)
		source_damage(&dat->source, "a record of %s on CPU %d does not fit its format",
			      format->name, dat->event.cpu);
	return false;
}

static struct event *dat_next(struct source *source)
{
	struct dat_source *dat = to_dat(source);
	struct event *event = &dat->event;

	if (!dat->prefetch)
		start(dat);
	for (;;) {
		const struct batch_entry *entry;

		if (dat->entry)
			advance(dat);
		if (!dat->heap_size)
			return next_final_gap(dat);
		entry = (const struct batch_entry *)dat->heap->entry;
		dat->entry = entry;
		event->time = entry->time;
		event->cpu = dat->file.rings[dat->heap->ring].cpu;
		if (entry->is_gap) {
			const struct gap *gap = (const struct gap *)entry->data;

			source_mark_loss(source, event, gap->count, gap->since, gap->wrapped);
			event->lost.damaged = gap->damaged;
			return event;
		}
		if (decoder_decode(dat->decoder, entry->data, entry->size, event) ||
		    decode_first(dat, entry))
			return event;
	}
}

static const char *dat_process(struct source *source, const struct event *event)
{
	return decoder_process(to_dat(source)->decoder, event->pid);
}

static char *dat_describe(struct source *source, const struct event *event)
{
	struct dat_source *dat = to_dat(source);
	const struct batch_entry *entry = dat->entry;

	if (!entry || entry->is_gap)
		return xstrdup("");
	if (!dat->printer)
		dat->printer = printer_new(&dat->file);
	return printer_describe(dat->printer, decoder_format(dat->decoder, entry->data)->id,
				entry->data, entry->size);
}

static void dat_rewind(struct source *source)
{
	struct dat_source *dat = to_dat(source);

	prefetch_stop(dat->prefetch);
	dat->prefetch = NULL;
	dat->entry = NULL;
	dat->heap_size = 0;
	dat->rings_closed = 0;
	source_reset_counts(source);
}

static void dat_close(struct source *source)
{
	struct dat_source *dat = to_dat(source);

	prefetch_stop(dat->prefetch);
	printer_free(dat->printer);
	decoder_free(dat->decoder);
	dat_file_release(&dat->file);
	free(dat->heap);
	free(source->info.damage);
	free(dat);
	open_files--;
}

static const struct source_ops dat_ops = {
	.next = dat_next,
	.process = dat_process,
	.describe = dat_describe,
	.rewind = dat_rewind,
	.close = dat_close,
};

static const char *format_name(const struct dat_file *file)
{
	static const char *const names[] = {
		[DAT_PLAIN] = "trace.dat v7",
		[DAT_ZSTD] = "trace.dat v7 zstd",
		[DAT_ZLIB] = "trace.dat v7 zlib",
	};

	return file->version == 6 ? "trace.dat v6" : names[file->compression];
}

struct source *dat_open(struct stream *stream, const struct event_table *wanted, char **error)
{
	struct dat_source *dat = xzalloc(sizeof(*dat));
	struct source *source = &dat->source;
	struct dat_file *file = &dat->file;
	char *problem;

	open_files++;
	source->ops = &dat_ops;
	source->info.wall_offset_ns = UNKNOWN;
	source_reset_counts(source);
	dat->event.source = source;
	file->source = source;
	file->wanted = wanted;
	problem = stream_to_extent(stream, &file->stored);
	file->size = file->stored.size;
	if (problem)
		source_damage(source, "%s", problem);
	free(problem);
	if (!dat_read_headers(file)) {
		*error = xstrdup(source->info.damage ?: "the header is corrupt");
		dat_close(source);
		return NULL;
	}

	source->info.format = format_name(file);
	source->info.bytes_total = file->size;
	if (file->clock && !file->tsc_multiplier)
		source->info.clock = clock_by_name(file->clock);
	if (source->info.clock != CLOCK_NANOSECONDS)
		source->info.wall_offset_ns = UNKNOWN;
	dat->decoder = decoder_new(file->tep, wanted);
	dat->heap = xreallocarray(NULL, file->ring_count, sizeof(*dat->heap));
	return source;
}
