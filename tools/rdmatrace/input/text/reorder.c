// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "input/text/reorder.h"
#include "lib/heap.h"

/* perf trace empties one CPU's buffer after another, and has been seen a second behind. */
#define WINDOW_NS	(10 * NSEC_PER_SEC)
#define BYTES_MAX	(12 << 20)

static bool earlier(struct record *const *left, struct record *const *right)
{
	const struct record *a = *left, *b = *right;

	if (a->time != b->time)
		return a->time < b->time;
	return a->line != b->line ? a->line < b->line : !a->name && b->name;
}

DEFINE_HEAP(records, struct record *, earlier)

static void push(struct reorder *reorder, const struct record *original)
{
	struct record *record = xreallocarray(NULL, record_size(original), 1);
	size_t at = reorder->count++;

	memcpy(record, original, record_size(original));
	reorder->bytes += record_size(record);
	reorder->newest = at ? max64(reorder->newest, record->time) : record->time;
	reorder->heap = xgrow(reorder->heap, at, &reorder->capacity, sizeof(struct record *));
	records_push(reorder->heap, at, record);
}

static struct record *pop(struct reorder *reorder)
{
	struct record *first = records_pop(reorder->heap, reorder->count--);

	reorder->bytes -= record_size(first);
	return first;
}

const struct record *reorder_next(struct reorder *reorder, struct record_reader *reader)
{
	while (!reorder->count || (reorder->bytes < BYTES_MAX &&
				   reorder->heap[0]->time > reorder->newest - WINDOW_NS)) {
		const struct record *record = record_reader_next(reader);

		if (!record)
			break;
		push(reorder, record);
	}
	free(reorder->taken);
	reorder->taken = reorder->count ? pop(reorder) : NULL;
	return reorder->taken;
}

void reorder_clear(struct reorder *reorder)
{
	while (reorder->count)
		free(reorder->heap[--reorder->count]);
	free(reorder->heap);
	free(reorder->taken);
	*reorder = (struct reorder){};
}
