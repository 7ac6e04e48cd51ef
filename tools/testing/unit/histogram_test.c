// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analysis/histogram.h"

#include <cmocka.h>

#define VALUES	20000

static int rising(const void *left, const void *right)
{
	const s64 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Spread evenly over the powers of ten from 1 ns up. */
static s64 random_value(u64 seed, int powers)
{
	return (s64)pow(10, (double)(hash64(seed) % 1000000) / 1000000 * powers);
}

static void percentiles_match_a_sorted_list(void **state)
{
	static s64 values[VALUES];

	for (int powers = 1; powers <= 13; powers += 3) {
		struct histogram histogram = {};
		s64 sum = 0;

		for (unsigned int i = 0; i < VALUES; i++) {
			values[i] = random_value(i + 1, powers);
			histogram_add(&histogram, values[i], 1);
			sum += values[i];
		}
		qsort(values, VALUES, sizeof(*values), rising);
		assert_int_equal(histogram.count, VALUES);
		assert_int_equal(histogram.sum, sum);
		assert_int_equal(histogram.min, values[0]);
		assert_int_equal(histogram.max, values[VALUES - 1]);
		for (int permille = 1; permille <= 1000; permille++) {
			s64 exact = values[VALUES / 1000 * permille - 1];

			assert_in_range(histogram_percentile(&histogram, permille / 10.0),
					exact - exact / 200, exact + exact / 200);
		}
		histogram_clear(&histogram);
	}
}

static void counts_to_round_limits_are_exact(void **state)
{
	for (s64 scale = 1; scale < 1000 * NSEC_PER_SEC; scale *= 10) {
		for (s64 limit = scale; limit < 100 * scale; limit += scale) {
			struct histogram histogram = {};

			histogram_add(&histogram, limit - 1, 1);
			histogram_add(&histogram, limit, 2);
			histogram_add(&histogram, limit + 1, 4);
			assert_int_equal(histogram_count_to(&histogram, limit), 3);
			histogram_clear(&histogram);
		}
	}
}

static void merging_equals_adding(void **state)
{
	struct histogram whole = {}, parts[2] = {};

	for (unsigned int i = 0; i < VALUES; i++) {
		histogram_add(&whole, random_value(i, 9), 1);
		histogram_add(&parts[i % 7 == 0], random_value(i, 9), 1);
	}
	histogram_merge(&parts[0], &parts[1]);
	assert_int_equal(parts[0].sum, whole.sum);
	assert_int_equal(parts[0].min, whole.min);
	assert_int_equal(parts[0].max, whole.max);
	assert_int_equal(parts[0].used, whole.used);
	assert_memory_equal(parts[0].buckets, whole.buckets, whole.used * sizeof(*whole.buckets));
	histogram_clear(&whole);
	histogram_clear(&parts[0]);
	histogram_clear(&parts[1]);
}

static void memory_does_not_grow_with_the_count(void **state)
{
	struct histogram histogram = {};

	for (s64 value = NSEC_PER_MSEC + 1; value <= 10 * NSEC_PER_MSEC; value += 37)
		histogram_add(&histogram, value, 1);
	assert_in_range(histogram.room * sizeof(*histogram.buckets), 1, 4096);
	histogram_clear(&histogram);
}

static void nothing_is_unknown_and_extremes_saturate(void **state)
{
	struct histogram histogram = {};

	assert_false(known(histogram_percentile(&histogram, 50)));
	assert_false(known(histogram_mean(&histogram)));
	assert_false(known(histogram_max(&histogram)));
	histogram_add(&histogram, 0, 1);
	histogram_add(&histogram, INT64_MAX, 5);
	histogram_add(&histogram, INT64_MAX, 1);
	assert_int_equal(histogram.sum, INT64_MAX);
	assert_int_equal(histogram_percentile(&histogram, 0), 0);
	assert_in_range(histogram_percentile(&histogram, 50), INT64_MAX / 100 * 99, INT64_MAX);
	histogram_clear(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_match_a_sorted_list),
		cmocka_unit_test(counts_to_round_limits_are_exact),
		cmocka_unit_test(merging_equals_adding),
		cmocka_unit_test(memory_does_not_grow_with_the_count),
		cmocka_unit_test(nothing_is_unknown_and_extremes_saturate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
