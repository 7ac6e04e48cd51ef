// SPDX-License-Identifier: GPL-2.0
/* The totals by place stay bounded, never fall, and lose no request. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "analysis/places.h"

#define WINDOW_NS	(10 * NSEC_PER_SEC)

static struct place numbered(enum place_kind kind, unsigned int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%u", number);
	return (struct place){ intern_string(name), kind, 0, SIDE_CLIENT };
}

static void add(struct places *places, struct place place, s64 latency_ns)
{
	places_add(places, place, &(struct place_sums){ .completed = 1, .latency_ns = latency_ns });
}

static const struct place_row *listed(const struct places *places, const char *name)
{
	const struct place_row *row;

	table_for_each(row, &places->rows, entry)
		if (row->listed && row->place.name == name)
			return row;
	return NULL;
}

static unsigned int count_listed(const struct places *places, u64 *completed)
{
	const struct place_row *row;
	unsigned int count = 0;

	*completed = 0;
	table_for_each(row, &places->rows, entry) {
		count += row->listed;
		*completed += row->listed ? row->total.completed : 0;
	}
	return count;
}

static void many_peers_share_one_row(void **state)
{
	unsigned int peers = PLACES_RANKED_MAX + 1000;
	struct places places = {};
	u64 completed;

	for (unsigned int window = 1; window <= 10; window++) {
		for (unsigned int i = 0; i < peers; i++)
			add(&places, numbered(PLACE_PEER, i), i == 777 ? NSEC_PER_SEC : 1000 + i);
		places_close_window(&places, window * WINDOW_NS);
		assert_int_equal(count_listed(&places, &completed), PLACES_LISTED_MAX + 1);
		assert_int_equal(completed, (u64)peers * window);
		assert_int_equal(listed(&places, numbered(PLACE_PEER, 777).name)->total.completed,
				 window);
	}
	assert_true(table_count(&places.rows) <= PLACES_RANKED_MAX + 1);
	places_clear(&places);
}

static void a_heavy_job_is_listed_within_a_minute(void **state)
{
	struct place hog = numbered(PLACE_JOB, 99);
	struct places places = {};
	u64 completed, others = 0;

	for (unsigned int window = 1; window <= 10; window++) {
		for (unsigned int i = 0; i < JOBS_LISTED_MAX; i++)
			add(&places, numbered(PLACE_JOB, i), (1 + i) * NSEC_PER_MSEC);
		if (window > 1)
			add(&places, hog, NSEC_PER_SEC);
		places_close_window(&places, window * WINDOW_NS);
		assert_int_equal(!!listed(&places, hog.name), window >= 7);
		assert_int_equal(!!listed(&places, numbered(PLACE_JOB, 0).name), window < 7);
		assert_true(count_listed(&places, &completed) <= JOBS_LISTED_MAX + 1);
		if (window > 1)
			assert_int_equal(listed(&places, NULL)->total.completed, ++others);
	}
	assert_int_equal(listed(&places, hog.name)->total.completed, 4);
	places_clear(&places);
}

static void what_is_pending_is_a_state_and_idle_rows_go(void **state)
{
	struct place mount = numbered(PLACE_MOUNT, 1);
	struct places places = {};

	for (s64 window = 1; window <= 2; window++) {
		places_add(&places, mount, &(struct place_sums){ .pending = 1, .oldest_pending_ns = 9 });
		places_add(&places, mount, &(struct place_sums){ .pending = 2, .oldest_pending_ns = 4 });
		places_close_window(&places, window * WINDOW_NS);
		assert_int_equal(listed(&places, mount.name)->total.pending, 3);
		assert_int_equal(listed(&places, mount.name)->total.oldest_pending_ns, 9);
	}
	places_close_window(&places, 3 * WINDOW_NS);
	assert_int_equal(listed(&places, mount.name)->total.pending, 0);
	places_close_window(&places, 100 * WINDOW_NS);
	assert_int_equal(table_count(&places.rows), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_peers_share_one_row),
		cmocka_unit_test(a_heavy_job_is_listed_within_a_minute),
		cmocka_unit_test(what_is_pending_is_a_state_and_idle_rows_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
