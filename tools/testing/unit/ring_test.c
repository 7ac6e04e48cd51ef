// SPDX-License-Identifier: GPL-2.0
/* The flight recorder's ring, on made-up pages that libtraceevent reads back. */
#include <kbuffer.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "record/flight/ring.h"

#define PAGE_BYTES	256
#define DELTA_BITS	27
#define LOST_FLAG	BIT(31)
#define CPUS		2

struct page {
	u64 time, commit;
	u32 words[(PAGE_BYTES - 16) / 4];
};

struct seen {
	s64 times[CPUS][1024];
	unsigned int count[CPUS], pages, losses;
};

static struct page_layout layout;

static u32 event_header(u32 type, u32 delta)
{
	return tep_is_bigendian() ? type << DELTA_BITS | delta : delta << 5 | type;
}

/* Each event holds its own time, to check the page's deltas against. */
static struct page make_page(s64 base, s64 first, s64 step, unsigned int count)
{
	struct page page = { .time = base };
	u32 *word = page.words;

	for (s64 time = first; count--; base = time, time += step) {
		u64 delta = time - base;

		if (delta >> DELTA_BITS) {
			*word++ = event_header(KBUFFER_TYPE_TIME_EXTEND, delta % BIT(DELTA_BITS));
			*word++ = delta >> DELTA_BITS;
			delta = 0;
		}
		*word++ = event_header(2, delta);
		word = mempcpy(word, &time, sizeof(time));
	}
	page.commit = (word - page.words) * sizeof(*word);
	return page;
}

static void see_page(void *context, unsigned int cpu, void *page)
{
	struct kbuffer *cursor = page_cursor_new(&layout);
	struct seen *seen = context;
	u64 time;

	kbuffer_load_subbuffer(cursor, page);
	seen->pages++;
	seen->losses += !!kbuffer_missed_events(cursor);
	for (void *event = kbuffer_read_event(cursor, &time); event;
	     event = kbuffer_next_event(cursor, &time)) {
		assert_memory_equal(event, &time, sizeof(time));
		seen->times[cpu][seen->count[cpu]++] = time;
	}
	kbuffer_free(cursor);
}

static void add(struct ring *ring, unsigned int cpu, struct page page)
{
	ring_add(ring, cpu, &page);
}

static struct seen copy(const struct ring *ring, s64 since, s64 until)
{
	struct seen seen = {};

	ring_copy(ring, since, until, (struct page_tap){ see_page, &seen });
	return seen;
}

static void every_cut_keeps_exactly_its_events(void **state)
{
	/* Seconds apart, so that each event has a time extension too. */
	const s64 step = NSEC_PER_SEC;
	struct ring ring;

	ring_init(&ring, &layout, CPUS, 8 * PAGE_BYTES);
	add(&ring, 0, make_page(step, step, step, 10));
	add(&ring, 0, make_page(11 * step, 11 * step, step, 10));
	for (s64 first = 1; first <= 20; first++) {
		for (s64 last = first; last <= 20; last++) {
			struct seen seen = copy(&ring, first * step, last * step);

			assert_int_equal(seen.count[0], last - first + 1);
			assert_int_equal(seen.times[0][0], first * step);
		}
	}
	assert_int_equal(copy(&ring, step + 1, 2 * step - 1).pages, 0);
	ring_release(&ring);
}

static void pieces_of_a_page_share_a_slot(void **state)
{
	struct ring ring;
	struct seen seen;

	ring_init(&ring, &layout, CPUS, 8 * PAGE_BYTES);
	for (s64 time = 100; time < 130; time++)
		add(&ring, 1, make_page(time - 1, time, 1, 1));
	seen = copy(&ring, 0, INT64_MAX);
	assert_int_equal(seen.count[1], 30);
	assert_int_equal(seen.pages, 2);
	ring_release(&ring);
}

static void a_turned_ring_is_whole_from_where_it_says(void **state)
{
	struct ring ring;
	struct seen seen;

	ring_init(&ring, &layout, CPUS, 4 * PAGE_BYTES);
	/* A quiet CPU's old page, with a late event, must not cost the busy one its past. */
	add(&ring, 1, make_page(1, 1, 1, 1));
	for (s64 time = 20; time < 400; time += 20)
		add(&ring, 0, make_page(time, time, 1, 20));
	add(&ring, 1, make_page(1, 399, 1, 1));

	assert_int_equal(ring.whole_since_ns, 300);
	seen = copy(&ring, ring.whole_since_ns, INT64_MAX);
	assert_int_equal(seen.count[0], 100);
	assert_int_equal(seen.count[1], 1);
	ring_release(&ring);
}

static void a_loss_is_kept_unless_it_precedes_the_cut(void **state)
{
	struct page after_loss = make_page(12, 20, 1, 3);
	struct ring ring;

	after_loss.commit |= LOST_FLAG;
	ring_init(&ring, &layout, CPUS, 8 * PAGE_BYTES);
	add(&ring, 0, make_page(10, 10, 1, 3));
	add(&ring, 0, after_loss);
	assert_int_equal(copy(&ring, 0, INT64_MAX).losses, 1);
	assert_int_equal(copy(&ring, 15, 21).losses, 1);
	assert_int_equal(copy(&ring, 21, 22).losses, 0);
	ring_release(&ring);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cut_keeps_exactly_its_events),
		cmocka_unit_test(pieces_of_a_page_share_a_slot),
		cmocka_unit_test(a_turned_ring_is_whole_from_where_it_says),
		cmocka_unit_test(a_loss_is_kept_unless_it_precedes_the_cut),
	};

	page_layout_init(&layout, PAGE_BYTES, sizeof(u64));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
