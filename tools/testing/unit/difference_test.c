// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "analysis/difference.h"

#include <cmocka.h>

static double uniform(void)
{
	static u64 seed;

	return ((double)(hash64(++seed) >> 12) + 0.5) / (double)BIT(52);
}

/* Log-normal, as latencies roughly are. */
static s64 latency(s64 median, double spread)
{
	double radius = sqrt(-2 * log(uniform()));

	return (s64)((double)median * exp(spread * radius * cos(2 * M_PI * uniform())));
}

static struct histogram draw(unsigned int count, s64 median, double spread)
{
	struct histogram histogram = {};

	while (count--)
		histogram_add(&histogram, latency(median, spread), 1);
	return histogram;
}

static struct comparison change_between(struct histogram before, struct histogram after)
{
	struct comparison result = compare_histograms(&before, &after);

	histogram_clear(&before);
	histogram_clear(&after);
	return result;
}

static void equal_distributions_are_noise(void **state)
{
	static const unsigned int sizes[][2] = { { 5, 5 }, { 20, 20 }, { 8, 300 }, { 100, 100 } };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		unsigned int alarms = 0;

		for (unsigned int run = 0; run < 1000; run++)
			alarms += CHANGE_NOISE !=
				  change_between(draw(sizes[i][0], NSEC_PER_MSEC, 0.7),
						 draw(sizes[i][1], NSEC_PER_MSEC, 0.7)).change;
		assert_in_range(alarms, 0, 6);
	}
}

static void a_shift_is_found_at_any_scale(void **state)
{
	for (s64 median = 2 * NSEC_PER_USEC; median < NSEC_PER_SEC; median *= 30) {
		assert_int_equal(change_between(draw(200, median, 0.5),
						draw(200, median * 3 / 2, 0.5)).change, CHANGE_SLOWER);
		assert_int_equal(change_between(draw(200, median, 0.5), draw(200, median / 2, 0.5)).change,
				 CHANGE_FASTER);
	}
}

static void a_slow_stretch_is_found_by_the_mean(void **state)
{
	struct histogram after = draw(470, NSEC_PER_MSEC, 0.3);
	struct comparison result;

	histogram_add(&after, 80 * NSEC_PER_MSEC, 30);
	result = change_between(draw(500, NSEC_PER_MSEC, 0.3), after);
	assert_int_equal(result.change, CHANGE_SLOWER);
	assert_false(result.by_median);
}

static void an_outlier_neither_makes_nor_hides_a_change(void **state)
{
	struct histogram spoilt = draw(200, NSEC_PER_MSEC, 0.3);
	struct comparison result;

	histogram_add(&spoilt, 10 * NSEC_PER_SEC, 1);
	assert_int_equal(change_between(draw(200, NSEC_PER_MSEC, 0.3), spoilt).change, CHANGE_NOISE);

	spoilt = draw(200, NSEC_PER_MSEC, 0.3);
	histogram_add(&spoilt, 10 * NSEC_PER_SEC, 1);
	result = change_between(spoilt, draw(200, 2 * NSEC_PER_MSEC, 0.3));
	assert_int_equal(result.change, CHANGE_SLOWER);
	assert_true(result.by_median);
}

static void a_sure_but_tiny_change_is_noise(void **state)
{
	struct comparison result = change_between(draw(20000, 1000000, 0.1), draw(20000, 1030000, 0.1));

	assert_true(result.p_value < P_VALUE_MAX);
	assert_int_equal(result.change, CHANGE_NOISE);
}

static void few_samples_get_no_verdict(void **state)
{
	assert_int_equal(change_between(draw(4, 1000, 0.1), draw(99, 99000, 0.1)).change, CHANGE_TOO_FEW);
	assert_int_equal(change_between(draw(9, 1000, 0.1), draw(0, 0, 0)).change, CHANGE_ONLY_BEFORE);
	assert_int_equal(change_between(draw(0, 0, 0), draw(9, 1000, 0.1)).change, CHANGE_ONLY_AFTER);
	assert_int_equal(change_between(draw(9, 1000, 0), draw(9, 1000, 0)).change, CHANGE_NOISE);
}

/* Tables give 2.228 as the 5% point of Student's t with 10 degrees of freedom. */
static void the_p_value_matches_the_tables(void **state)
{
	struct histogram before = {}, after = {};
	s64 shift = (s64)(2.228 * sqrt(2 * 1.2e6 / 6));

	for (s64 offset = -1000; offset <= 1000; offset += 2000) {
		histogram_add(&before, 100000 + offset, 3);
		histogram_add(&after, 100000 + offset + shift, 3);
	}
	assert_float_equal(change_between(before, after).p_value, 0.05, 0.001);
}

static void add_requests(struct summary *summary, const char *op, s64 network_ns, s64 server_ns)
{
	for (unsigned int i = 0; i < 100; i++) {
		struct request request = { .op = op, .outcome = OUTCOME_OK };

		for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
			request.stage_ns[stage] = UNKNOWN;
		request.stage_ns[STAGE_TO_SERVER] = latency(network_ns, 0.2);
		request.stage_ns[STAGE_SERVER_EXECUTE] = latency(server_ns, 0.2);
		request.latency_ns = request.stage_ns[STAGE_TO_SERVER] +
				     request.stage_ns[STAGE_SERVER_EXECUTE];
		statistics_add(&summary->statistics, &request);
	}
	statistics_settle(&summary->statistics);
}

static void the_stage_that_moved_leads_not_the_largest(void **state)
{
	struct summary before = {}, after = {};
	struct difference difference;

	add_requests(&before, "READ", 100000, 900000);
	add_requests(&after, "READ", 100000, 900000);
	add_requests(&before, "WRITE", 100000, 900000);
	add_requests(&after, "WRITE", 600000, 900000);
	difference_compute(&difference, &before, &after);

	assert_int_equal(difference.change, CHANGE_SLOWER);
	assert_string_equal(difference.operations[0].after->key.name, "WRITE");
	assert_int_equal(difference.operations[0].leading_stage, STAGE_TO_SERVER);
	assert_int_equal(difference.operations[0].stages[STAGE_SERVER_EXECUTE].change,
			 CHANGE_NOISE);
	assert_int_equal(difference.operations[1].latency.change, CHANGE_NOISE);
	difference_clear(&difference);
	summary_clear(&before);
	summary_clear(&after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_distributions_are_noise),
		cmocka_unit_test(a_shift_is_found_at_any_scale),
		cmocka_unit_test(a_slow_stretch_is_found_by_the_mean),
		cmocka_unit_test(an_outlier_neither_makes_nor_hides_a_change),
		cmocka_unit_test(a_sure_but_tiny_change_is_noise),
		cmocka_unit_test(few_samples_get_no_verdict),
		cmocka_unit_test(the_p_value_matches_the_tables),
		cmocka_unit_test(the_stage_that_moved_leads_not_the_largest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
