// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/slowest.h"
#include "analysis/statistics.h"

#include <cmocka.h>

static struct request make_request(s64 start_ns, s64 latency_ns)
{
	return (struct request){
		.op = "READ",
		.outcome = OUTCOME_OK,
		.start_ns = start_ns,
		.latency_ns = latency_ns,
		.bytes = UNKNOWN,
	};
}

static u64 completed_in(const struct group *table)
{
	u64 count = 0;

	for_each_group(group, table)
		count += group->tally.completed;
	return count;
}

static void names_past_the_limit_share_a_row(void **state)
{
	struct statistics statistics = { .by = BY_PROCESS };
	struct request request = make_request(0, 1000);
	char name[16];

	for (unsigned int i = 0; i < 3 * GROUPS_MAX; i++) {
		snprintf(name, sizeof(name), "p%u", i);
		request.process = intern_string(name);
		request.op = request.process;
		statistics_add(&statistics, &request);
	}
	statistics_settle(&statistics);
	assert_int_equal(HASH_COUNT(statistics.groups), GROUPS_MAX + 1);
	assert_int_equal(HASH_COUNT(statistics.operations), OPERATIONS_MAX + 1);
	assert_string_equal(statistics.groups->key.name, OTHERS_NAME);
	assert_int_equal(completed_in(statistics.groups), 3 * GROUPS_MAX);
	assert_int_equal(completed_in(statistics.operations), 3 * GROUPS_MAX);
	assert_false(known(statistics.total.bytes));
	statistics_clear(&statistics);
}

static void intervals_widen_and_lose_nothing(void **state)
{
	struct statistics statistics = { .interval_ns = 10, .intervals_max = 8 };
	s64 expected = -640;

	for (s64 time = -640; time < 640; time++) {
		struct request request = make_request(time, 5);

		statistics_add(&statistics, &request);
	}
	statistics_settle(&statistics);
	assert_int_equal(statistics.interval_ns, 160);
	for_each_group(interval, statistics.intervals) {
		assert_int_equal(interval->key.number, expected);
		assert_int_equal(interval->tally.completed, 160);
		expected += 160;
	}
	assert_int_equal(expected, 640);
	statistics_clear(&statistics);
}

static void the_two_ends_of_a_connection_become_one_row(void **state)
{
	struct connection client = { .number = 1, .sides = SIDE_CLIENT }, server = { .number = 2 };
	struct statistics statistics = { .by = BY_PEER };
	struct request request = make_request(0, 1000);

	request.connection = &client;
	statistics_add(&statistics, &request);
	request.connection = &server;
	statistics_add(&statistics, &request);
	server.same_as = &client;
	client.server.host = intern_string("192.0.2.1");
	statistics_settle(&statistics);

	assert_int_equal(statistics_connection(&statistics, &client)->completed, 2);
	assert_null(statistics_connection(&statistics, &server));
	assert_int_equal(HASH_COUNT(statistics.groups), 1);
	assert_string_equal(statistics.groups->key.name, "192.0.2.1");
	statistics_clear(&statistics);
}

static void the_slowest_are_kept_in_any_order(void **state)
{
	static const s64 strides[] = { 1, 389, 1008 };

	for (size_t i = 0; i < ARRAY_SIZE(strides); i++) {
		struct slowest slowest = { .limit = 7 };

		for (s64 count = 0; count < 1009; count++) {
			struct request request = make_request(count, count * strides[i] % 1009);

			slowest_add(&slowest, &request);
		}
		slowest_settle(&slowest);
		assert_int_equal(slowest.count, 7);
		assert_in_range(slowest.room, 7, 32);
		for (unsigned int rank = 0; rank < 7; rank++)
			assert_int_equal(slowest.requests[rank].latency_ns, 1008 - rank);
		slowest_clear(&slowest);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_past_the_limit_share_a_row),
		cmocka_unit_test(intervals_widen_and_lose_nothing),
		cmocka_unit_test(the_two_ends_of_a_connection_become_one_row),
		cmocka_unit_test(the_slowest_are_kept_in_any_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
