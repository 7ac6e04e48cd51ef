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

static u64 completed_in(const struct table *rows)
{
	u64 count = 0;

	for_each_group(group, *rows)
		count += group->tally.completed;
	return count;
}

static void operations_past_the_limit_share_a_row(void **state)
{
	struct request request = make_request(0, 1000);
	struct statistics statistics = {};
	char name[16];

	for (unsigned int i = 0; i < 3 * OPERATIONS_MAX; i++) {
		snprintf(name, sizeof(name), "p%u", i);
		request.op = intern_string(name);
		statistics_add(&statistics, &request);
	}
	statistics_settle(&statistics);
	assert_int_equal(table_count(&statistics.operations), OPERATIONS_MAX + 1);
	assert_int_equal(completed_in(&statistics.operations), 3 * OPERATIONS_MAX);
	assert_false(known(statistics.total.bytes));
	statistics_clear(&statistics);
}

static void the_worst_row_is_first_however_many_there_are(void **state)
{
	static const s32 worst_pids[] = { 7, 2 * GROUPS_MAX - 7 };

	for (size_t i = 0; i < ARRAY_SIZE(worst_pids); i++) {
		struct statistics statistics = { .by = BY_PID };

		for (s32 pid = 1; pid <= 2 * GROUPS_MAX; pid++) {
			struct request request = make_request(0, pid == worst_pids[i] ? 9000 : 1000);

			request.pid = pid;
			statistics_add(&statistics, &request);
		}
		statistics_settle(&statistics);
		assert_in_range(table_count(&statistics.groups), GROUPS_MAX / 2, GROUPS_MAX);
		assert_int_equal(statistics.groups_folded + table_count(&statistics.groups) - 1,
				 2 * GROUPS_MAX);
		assert_int_equal(completed_in(&statistics.groups), 2 * GROUPS_MAX);
		assert_int_equal(first_group(&statistics.groups)->key.number, worst_pids[i]);
		assert_in_range(first_group(&statistics.groups)->lost_ns, 7995, 8005);
		statistics_clear(&statistics);
	}
}

static void add_many(struct statistics *statistics, struct connection *connection, s32 pid,
		     unsigned int count, s64 latency_ns, s64 bytes)
{
	struct request request = make_request(0, latency_ns);

	request.connection = connection;
	request.pid = pid;
	request.bytes = bytes;
	while (count--)
		statistics_add(statistics, &request);
}

static void time_is_lost_against_like_requests(void **state)
{
	struct connection slow = { .server.host = "a" }, fast = { .server.host = "b" };
	struct statistics statistics = { .by = BY_PID };

	add_many(&statistics, &slow, 1, 3000, 5000000, 4096);
	add_many(&statistics, &fast, 2, 200, 30000, 4096);
	add_many(&statistics, &fast, 3, 40, 3030000, 4096);
	add_many(&statistics, &fast, 4, 50, 9000000, 1 << 20);
	add_many(&statistics, &fast, 5, 10, 50000, 4096);
	statistics_settle(&statistics);
	for_each_group(group, statistics.groups) {
		if (group->key.number == 3)
			assert_in_range(group->lost_ns, 119900000, 120100000);
		else
			assert_int_equal(group->lost_ns, 0);
	}
	statistics_clear(&statistics);
}

static void every_connection_has_its_own_row(void **state)
{
	static struct connection connections[32000];
	struct statistics statistics = { .by = BY_CONNECTION };

	for (size_t i = 0; i < ARRAY_SIZE(connections); i++)
		add_many(&statistics, &connections[i], 0, 1 + i % 3, 1000, 0);
	statistics_settle(&statistics);
	assert_int_equal(table_count(&statistics.groups), ARRAY_SIZE(connections));
	for (size_t i = 0; i < ARRAY_SIZE(connections); i++)
		assert_int_equal(statistics_connection(&statistics, &connections[i])->completed,
				 1 + i % 3);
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
	assert_int_equal(table_count(&statistics.groups), 1);
	assert_string_equal(first_group(&statistics.groups)->key.name, "192.0.2.1");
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
		cmocka_unit_test(operations_past_the_limit_share_a_row),
		cmocka_unit_test(the_worst_row_is_first_however_many_there_are),
		cmocka_unit_test(time_is_lost_against_like_requests),
		cmocka_unit_test(every_connection_has_its_own_row),
		cmocka_unit_test(intervals_widen_and_lose_nothing),
		cmocka_unit_test(the_two_ends_of_a_connection_become_one_row),
		cmocka_unit_test(the_slowest_are_kept_in_any_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
