// SPDX-License-Identifier: GPL-2.0
/* The command's half of an agent, on made-up records. Nothing is loaded into a kernel. */
#include <netinet/in.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "analysis/recent.h"
#include "protocol/nfs/nfs_agent.h"
#include "protocol/rdma.h"

#define BOOT_NS	(100 * NSEC_PER_SEC)

struct bench {
	struct source source;
	struct session *session;
	struct recent recent;
	struct agent agent;
};

static struct event *no_event(struct source *source)
{
	return NULL;
}

static void do_nothing(struct source *source)
{
}

static void emit_pending(void *agent)
{
	agent_each_pending(agent);
}

static int set_up(void **state)
{
	static const struct source_ops ops = { .next = no_event, .close = do_nothing };
	struct bench *bench = xzalloc(sizeof(*bench));

	bench->source = (struct source){ &ops, { "live", .first_time = BOOT_NS, .last_time = BOOT_NS } };
	bench->session = session_from_source(&bench->source);
	recent_start(&bench->recent, bench->session, &(struct filter){}, &default_thresholds, BOOT_NS);
	agent_start(&bench->agent, bench->session, PROTOCOL_NFS, &nfs_agent);
	session_add_pending(bench->session, emit_pending, &bench->agent);
	*state = bench;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	agent_stop(&bench->agent);
	recent_stop(&bench->recent);
	session_close(bench->session);
	free(bench);
	return 0;
}

static const struct tally *close_window(struct bench *bench, s64 now_ns)
{
	session_advance(bench->session, now_ns);
	session_each_pending(bench->session, &bench->recent.observer);
	recent_close_window(&bench->recent, now_ns);
	return &bench->recent.total.statistics.total;
}

static const struct finding *found(const struct bench *bench, enum finding_kind kind)
{
	const struct summary *total = &bench->recent.total;

	for (unsigned int i = 0; i < total->finding_count; i++)
		if (total->findings[i].kind == kind && total->findings[i].severity >= SEVERITY_WARNING)
			return &total->findings[i];
	return NULL;
}

static struct agent_record record_of(enum agent_kind kind, u64 connection, s64 time_ns)
{
	struct sockaddr_in address = { AF_INET, htons(20049), { htonl(0xc0000201) } };
	struct agent_record record = {
		.kind = kind, .connection = connection, .time_ns = time_ns, .attempts = 1,
		.names.name = "READ",
	};

	memcpy(record.names.server, &address, sizeof(address));
	address.sin_addr.s_addr = htonl(0xc0000202);
	memcpy(record.names.client, &address, sizeof(address));
	return record;
}

/* @count READs, one after another, that each took @remote_ns and carried @bytes in all. */
static void add_cell(struct bench *bench, s64 start_ns, u64 count, u64 remote_ns, u64 bytes)
{
	struct agent_cell cell = {
		.count = count - 1,
		.bytes = bytes - 4096,
		.last_ns = start_ns + count * remote_ns,
		.ns[TIME_REMOTE] = (count - 1) * remote_ns,
		.first = record_of(AGENT_ENDED, 1, start_ns + remote_ns),
	};

	cell.first.bytes = 4096;
	cell.first.stages = BIT(TIME_REMOTE);
	cell.first.ns[TIME_REMOTE] = remote_ns;
	agent_take_cell(&bench->agent, &cell);
}

static void a_cell_keeps_its_sums_exact(void **state)
{
	struct bench *bench = *state;
	const struct tally *total;

	add_cell(bench, BOOT_NS, 1000, 30000, 4000007);
	total = close_window(bench, BOOT_NS + NSEC_PER_SEC);
	assert_int_equal(total->completed, 1000);
	assert_int_equal(total->bytes, 4000007);
	assert_int_equal(total->latency.sum, 1000 * 30000);
	assert_int_equal(histogram_count_to(&total->latency, 20000), 0);
	assert_int_equal(histogram_count_to(&total->latency, 50000), 1000);
	/* A mean is no request that anyone could look for. */
	assert_int_equal(bench->recent.slow.count, 1);
}

static void cells_alone_show_a_slow_stretch(void **state)
{
	struct bench *bench = *state;
	s64 now_ns = BOOT_NS;

	for (int second = 0; second < 30; second++, now_ns += NSEC_PER_SEC)
		add_cell(bench, now_ns, 10000, 100 * NSEC_PER_USEC, 10000 * 4096);
	close_window(bench, now_ns);
	assert_int_equal(summary_count_findings(&bench->recent.total, SEVERITY_WARNING), 0);

	for (int second = 0; second < 5; second++, now_ns += NSEC_PER_SEC)
		add_cell(bench, now_ns, 100, 10 * NSEC_PER_MSEC, 100 * 4096);
	close_window(bench, now_ns);
	assert_non_null(found(bench, FINDING_SLOW_REMOTE));
	assert_int_equal(found(bench, FINDING_SLOW_REMOTE)->requests, 500);
}

static u64 pending_after_walk(struct bench *bench, s64 now_ns, s64 start_ns)
{
	struct agent_record records[] = {
		record_of(AGENT_OPEN, 1, now_ns), record_of(AGENT_PENDING, 1, now_ns),
	};

	records[1].stages = BIT(TIME_REMOTE);
	records[1].ns[TIME_REMOTE] = now_ns - start_ns;
	agent_take_walk(&bench->agent, records, ARRAY_SIZE(records), now_ns, true);
	return close_window(bench, now_ns)->pending;
}

static void an_old_request_needs_two_walks(void **state)
{
	struct bench *bench = *state;

	assert_int_equal(pending_after_walk(bench, BOOT_NS + 1000, 5), 0);
	assert_int_equal(pending_after_walk(bench, BOOT_NS + 2000, 7), 0);
	assert_null(found(bench, FINDING_UNANSWERED));
	assert_int_equal(pending_after_walk(bench, BOOT_NS + 3000, 7), 1);
	assert_non_null(found(bench, FINDING_UNANSWERED));
}

static void add_event(struct bench *bench, enum nfs_agent_event event, u64 connection, u8 flags,
		      int status)
{
	static s64 now_ns = BOOT_NS;
	struct agent_record record = record_of(AGENT_EVENT, connection, now_ns += NSEC_PER_MSEC);

	record.op = event;
	record.flags = flags;
	record.status = status;
	agent_take_record(&bench->agent, &record);
}

static void an_error_after_the_first_flush_is_the_cause(void **state)
{
	struct bench *bench = *state;

	add_event(bench, NFS_COMPLETION, 1, 0, WC_FLUSHED);
	add_event(bench, NFS_FORCED, 1, 0, 0);
	add_event(bench, NFS_COMPLETION, 1, 0, WC_RETRY_EXCEEDED);
	add_event(bench, NFS_DISCONNECTING, 1, 0, 1);
	add_event(bench, NFS_CONNECTING, 1, 0, 0);
	add_event(bench, NFS_CONNECT_ENDED, 1, 0, 0);
	close_window(bench, BOOT_NS + NSEC_PER_SEC);
	assert_non_null(found(bench, FINDING_CONNECTION_LOST));
	assert_int_equal(found(bench, FINDING_CONNECTION_LOST)->reason, CAUSE_RETRY_EXCEEDED);
	assert_int_equal(found(bench, FINDING_CONNECTION_LOST)->recovered, RECOVERY_YES);
}

static void a_client_that_keeps_returning_takes_no_more_memory(void **state)
{
	struct bench *bench = *state;

	for (u64 address = 1; address <= 1000; address++) {
		add_event(bench, NFS_ACCEPTED, address, AGENT_SERVER, 0);
		add_event(bench, NFS_DETACHED, address, AGENT_SERVER, 0);
	}
	for (int walk = 0; walk < 3; walk++)
		agent_take_walk(&bench->agent, NULL, 0, BOOT_NS + 10 * NSEC_PER_SEC, true);
	close_window(bench, BOOT_NS + 10 * NSEC_PER_SEC);
	assert_null(session_connections(bench->session)->next);
	assert_int_equal(table_count(&bench->agent.links), 1);
	assert_int_equal(summary_count_findings(&bench->recent.total, SEVERITY_WARNING), 0);
}

static void a_call_that_outlasts_its_connection_shows_the_loss(void **state)
{
	struct bench *bench = *state;

	add_event(bench, NFS_ACCEPTED, 1, AGENT_SERVER, 0);
	add_event(bench, NFS_DETACHED, 1, AGENT_SERVER, 0);
	add_event(bench, NFS_ACCEPTED, 2, AGENT_SERVER, 0);
	add_event(bench, NFS_CUT_OFF, 1, AGENT_SERVER, 0);
	close_window(bench, BOOT_NS + 10 * NSEC_PER_SEC);
	assert_non_null(found(bench, FINDING_CONNECTION_LOST));
	assert_int_equal(found(bench, FINDING_CONNECTION_LOST)->recovered, RECOVERY_YES);
	assert_int_equal(session_connections(bench->session)->state, CONNECTION_UP);
	assert_int_equal(session_connections(bench->session)->reconnects, 1);
}

#define TEST(name)	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cell_keeps_its_sums_exact),
		TEST(cells_alone_show_a_slow_stretch),
		TEST(an_old_request_needs_two_walks),
		TEST(an_error_after_the_first_flush_is_the_cause),
		TEST(a_call_that_outlasts_its_connection_shows_the_loss),
		TEST(a_client_that_keeps_returning_takes_no_more_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
