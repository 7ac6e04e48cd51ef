// SPDX-License-Identifier: GPL-2.0
/* top's windows, on a recording that is fed to them in steps. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/recent.h"
#include "protocol/protocol.h"

#define STEP_EVENTS	500

static struct session *open_trace(char *path)
{
	char *error = NULL;
	struct session *session = session_open(&path, 1, false, &error);

	assert_non_null(session);
	return session;
}

static void close_window(struct recent *recent, s64 now_ns)
{
	session_each_pending(recent->total.session, &recent->observer);
	recent_close_window(recent, now_ns);
}

struct counter {
	struct observer observer;
	struct statistics statistics;
};

static void count_request(struct observer *observer, const struct request *request)
{
	statistics_add(&container_of(observer, struct counter, observer)->statistics, request);
}

static void windows_add_up_to_one_reading(void **state)
{
	struct session *session = open_trace("tools/testing/traces/nfsd-restart.dat");
	struct counter once = { .observer.request = count_request };
	u64 completed = 0, pending = 0;
	struct recent recent;

	session_observe(session, &once.observer);
	recent_start(&recent, session, &(struct filter){}, &default_thresholds, 0);
	for (bool more = true; more;) {
		more = session_read(session, STEP_EVENTS);
		close_window(&recent, session_end_ns(session));
		completed += recent.window.total.completed;
		pending += recent.window.total.pending;
		assert_int_equal(recent.total.statistics.total.pending,
				 recent.window.total.pending);
	}
	assert_true(pending && once.statistics.total.retransmits);
	assert_int_equal(completed, once.statistics.total.completed);
	assert_int_equal(recent.total.statistics.total.completed, completed);
	assert_int_equal(recent.total.statistics.total.retransmits,
			 once.statistics.total.retransmits);

	statistics_clear(&once.statistics);
	recent_stop(&recent);
	session_close(session);
}

static void findings_and_slow_requests_age(void **state)
{
	struct session *session = open_trace("tools/testing/traces/nfsd-restart.dat");
	struct recent recent;

	recent_start(&recent, session, &(struct filter){}, &default_thresholds, 0);
	session_read(session, UINT64_MAX);
	close_window(&recent, RECENT_FINDINGS_AGE_NS);
	assert_true(recent.total.finding_count && recent.slow.count);

	close_window(&recent, 2 * RECENT_FINDINGS_AGE_NS);
	close_window(&recent, 3 * RECENT_FINDINGS_AGE_NS);
	assert_int_equal(recent.total.finding_count, 0);
	assert_int_equal(recent.slow.count, 0);
	assert_true(recent.total.statistics.total.completed);

	recent_stop(&recent);
	session_close(session);
}

/* Loses and regains a connection 100 times. Returns which is the first that is remembered. */
static s64 first_remembered_outage(s64 period_ns)
{
	struct session *session = open_trace("tools/testing/traces/nfsd-restart.dat");
	struct signal signal = {
		.connection = session_new_connection(session, PROTOCOL_NFS, 0, SIDE_CLIENT),
		.since_ns = UNKNOWN,
	};
	s64 first_ns = UNKNOWN;
	struct recent recent;

	recent_start(&recent, session, &(struct filter){}, &default_thresholds, 0);
	for (int i = 1; i <= 100; i++) {
		signal.kind = SIGNAL_LOST;
		signal.time_ns = i * period_ns;
		session_signal(session, &signal);
		signal.kind = SIGNAL_CONNECTED;
		signal.time_ns += NSEC_PER_MSEC;
		session_signal(session, &signal);
	}
	close_window(&recent, signal.time_ns);
	for (unsigned int i = 0; i < recent.total.finding_count; i++)
		first_ns = min_known(first_ns, recent.total.findings[i].time_ns);
	recent_stop(&recent);
	session_close(session);
	return first_ns / period_ns;
}

static void old_outages_make_way_but_a_burst_is_kept(void **state)
{
	assert_int_equal(first_remembered_outage(10 * NSEC_PER_SEC), 69);
	assert_int_equal(first_remembered_outage(NSEC_PER_SEC), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(windows_add_up_to_one_reading),
		cmocka_unit_test(findings_and_slow_requests_age),
		cmocka_unit_test(old_outages_make_way_but_a_burst_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
