// SPDX-License-Identifier: GPL-2.0
/* When the flight recorder fires, on made-up requests and signals. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "protocol/protocol.h"
#include "record/flight/trigger.h"

#define MS	NSEC_PER_MSEC

static struct trigger armed(const char *when, const char *peer)
{
	struct trigger_conditions conditions = {};
	struct trigger trigger;

	assert_true(trigger_parse(&conditions, when));
	trigger_init(&trigger, &conditions, peer);
	return trigger;
}

static bool show_request(struct trigger *trigger, enum outcome outcome, s64 start, s64 end,
			 unsigned int flags)
{
	struct request request;

	request_init(&request, PROTOCOL_NFS);
	request.op = "READ";
	request.outcome = outcome;
	request.flags = flags;
	request.start_ns = start;
	request_add_span(&request, STAGE_REMOTE, end);
	if (outcome != OUTCOME_PENDING) {
		request.end_ns = end;
		request.latency_ns = end - start;
	}
	trigger->observer.request(&trigger->observer, &request);
	return trigger->fired;
}

static bool show_signal(struct trigger *trigger, enum signal_kind kind, const char *server)
{
	struct connection connection = { .sides = SIDE_CLIENT, .server.host = server };

	trigger->observer.signal(&trigger->observer, &(struct signal){
		.kind = kind, .time_ns = 100 * MS, .connection = &connection,
	});
	return trigger->fired;
}

static void a_hung_request_fires_once(void **state)
{
	struct trigger trigger = armed("latency=50ms", NULL);

	assert_false(show_request(&trigger, OUTCOME_PENDING, 100 * MS, 150 * MS, 0));
	assert_true(show_request(&trigger, OUTCOME_PENDING, 100 * MS, 151 * MS, 0));
	assert_int_equal(trigger.since_ns, 100 * MS);

	trigger_rearm(&trigger, 200 * MS);
	assert_false(show_request(&trigger, OUTCOME_PENDING, 100 * MS, 900 * MS, 0));
	assert_false(show_request(&trigger, OUTCOME_OK, 100 * MS, 950 * MS, 0));
	/* This one began before the save, and became slow only after it. */
	assert_true(show_request(&trigger, OUTCOME_OK, 190 * MS, 950 * MS, 0));
}

static void a_request_that_may_have_ended_is_not_hung(void **state)
{
	struct trigger trigger = armed("latency=50ms", NULL);

	assert_false(show_request(&trigger, OUTCOME_PENDING, MS, 900 * MS, REQUEST_NEAR_LOSS));
	assert_true(show_request(&trigger, OUTCOME_OK, MS, 900 * MS, REQUEST_NEAR_LOSS));
}

static void each_condition_ignores_the_others(void **state)
{
	struct trigger error = armed("error", NULL), disconnect = armed("disconnect", NULL);

	assert_false(show_signal(&error, SIGNAL_FLUSH, NULL));
	assert_false(show_signal(&error, SIGNAL_LOST, NULL));
	assert_false(show_request(&error, OUTCOME_OK, MS, 900 * MS, 0));
	assert_true(show_request(&error, OUTCOME_FAILED, MS, 2 * MS, 0));

	assert_false(show_signal(&disconnect, SIGNAL_CLOSED, NULL));
	assert_false(show_request(&disconnect, OUTCOME_FAILED, MS, 2 * MS, 0));
	assert_true(show_signal(&disconnect, SIGNAL_LOST, NULL));
}

static void a_fault_that_goes_on_is_held_off(void **state)
{
	struct trigger trigger = armed("error,disconnect", NULL);

	trigger.conditions.holdoff_ns = 30 * MS;
	assert_true(show_request(&trigger, OUTCOME_FAILED, MS, 10 * MS, 0));
	trigger_rearm(&trigger, 15 * MS);
	for (s64 end = 30 * MS; end <= 90 * MS; end += 20 * MS)
		assert_false(show_request(&trigger, OUTCOME_FAILED, MS, end, 0));
	assert_true(show_signal(&trigger, SIGNAL_LOST, NULL));
	trigger_rearm(&trigger, 105 * MS);
	assert_true(show_request(&trigger, OUTCOME_FAILED, MS, 120 * MS, 0));
}

static void an_outage_fires_once(void **state)
{
	struct connection down = { .state = CONNECTION_LOST, .closed_ns = MS };
	struct signal signal = { .kind = SIGNAL_LOST, .time_ns = MS, .connection = &down };
	struct trigger trigger = armed("error,disconnect", NULL);

	trigger.observer.signal(&trigger.observer, &signal);
	assert_non_null(trigger.fired);
	trigger_rearm(&trigger, 2 * MS);
	signal.kind = SIGNAL_CONNECT_FAILED;
	signal.time_ns = 3 * MS;
	trigger.observer.signal(&trigger.observer, &signal);
	assert_null(trigger.fired);
}

static void another_peers_fault_does_not_fire(void **state)
{
	struct trigger trigger = armed("error,disconnect", "192.0.2.1");

	assert_false(show_signal(&trigger, SIGNAL_LOST, "192.0.2.10"));
	assert_true(show_signal(&trigger, SIGNAL_CONNECT_REJECTED, "192.0.2.1"));
	assert_string_equal(trigger.fired, "error");
}

static bool show_port(struct trigger *trigger, const char *port, bool up)
{
	trigger->observer.measurement(&trigger->observer, &(struct measurement){
		.kind = MEASURED_PORT_UP, .time_ns = 100 * MS, .object = intern_string(port), .value = up,
	});
	return trigger->fired;
}

static void a_port_fires_as_it_goes_down(void **state)
{
	struct trigger trigger = armed("disconnect", NULL);

	assert_false(show_port(&trigger, "mlx5_0/1", true));
	assert_false(show_port(&trigger, "mlx5_1/1", false));
	assert_true(show_port(&trigger, "mlx5_0/1", false));
	trigger_rearm(&trigger, 0);
	assert_false(show_port(&trigger, "mlx5_0/1", false));
	trigger_release(&trigger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_port_fires_as_it_goes_down),
		cmocka_unit_test(a_hung_request_fires_once),
		cmocka_unit_test(a_request_that_may_have_ended_is_not_hung),
		cmocka_unit_test(each_condition_ignores_the_others),
		cmocka_unit_test(a_fault_that_goes_on_is_held_off),
		cmocka_unit_test(an_outage_fires_once),
		cmocka_unit_test(another_peers_fault_does_not_fire),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
