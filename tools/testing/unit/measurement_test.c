// SPDX-License-Identifier: GPL-2.0
/* The recorder's facts as measurements, from a made-up text trace. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "protocol/session.h"

#define LINE(seconds, fact) \
	"rdmatrace-7 [000] ..... " #seconds ".000000: tracing_mark_write: rdmatrace: " fact "\n"

struct transcript {
	struct observer observer;
	FILE *out;
};

static void print_measurement(struct observer *observer, const struct measurement *measured)
{
	static const char *const kinds[] = {
		[MEASURED_PORT_COUNTER] = "port", [MEASURED_MOUNT_COUNTER] = "mount",
		[MEASURED_PORT_UP] = "up", [MEASURED_PORT_RATE] = "rate",
		[MEASURED_CPU_PRESSURE] = "cpu", [MEASURED_IO_PRESSURE] = "io",
		[MEASURED_LATE_WAKEUP] = "late", [MEASURED_IN_FLIGHT] = "held",
	};

	fprintf(container_of(observer, struct transcript, observer)->out,
		"%lld-%lld %s %s %s %lld\n", measured->since_ns / NSEC_PER_SEC,
		measured->time_ns / NSEC_PER_SEC, kinds[measured->kind], measured->object ?: "-",
		measured->name ?: "-", measured->value);
}

static void expect_measurements(const char *trace, const char *expected)
{
	struct transcript transcript = { .observer.measurement = print_measurement };
	char path[] = "/tmp/measurement-XXXXXX", *error, *text;
	FILE *file = fdopen(mkstemp(path), "w");
	struct session *session;
	size_t length;

	fputs(LINE(1, "format=1"), file);
	fputs(trace, file);
	fclose(file);
	session = session_open((char *[]){ path }, 1, false, &error);
	assert_non_null(session);
	transcript.out = open_memstream(&text, &length);
	session_observe(session, &transcript.observer);
	session_run(session);
	session_close(session);
	unlink(path);
	fclose(transcript.out);
	assert_string_equal(text, expected);
	free(text);
}

static void counters_give_their_rises(void **state)
{
	expect_measurements(LINE(1, "counters=port a/1 RNR sent:3 active_mrs:4 flat:1 back:9")
			    LINE(1, "counters=device a reg_mr_err:0")
			    LINE(1, "counters=mount /home READ:5")
			    LINE(4, "counters=port a/1 RNR sent:10 active_mrs:9 flat:1 back:2")
			    LINE(4, "counters=device a reg_mr_err:2")
			    LINE(4, "counters=mount /home READ:6"),
			    "1-4 port a/1 RNR sent 7\n"
			    "1-4 port a reg_mr_err 2\n"
			    "1-4 mount /home READ 1\n");
}

static void a_sample_narrows_a_rise_of_a_port_alone(void **state)
{
	expect_measurements(LINE(1, "counters=port a/1 errors:3")
			    LINE(1, "counters=mount /home READ:5")
			    LINE(2, "sample=ports") LINE(3, "sample=ports")
			    LINE(3, "counters=port a/1 errors:4")
			    LINE(3, "counters=mount /home READ:6"),
			    "2-3 port a/1 errors 1\n"
			    "1-3 mount /home READ 1\n");
}

static void a_software_port_has_no_rate(void **state)
{
	expect_measurements(LINE(1, "port=mlx5_0/1 ACTIVE 100000000000")
			    LINE(2, "port=rxe0/1 DOWN 10000000000 software"),
			    "1-1 up mlx5_0/1 - 1\n"
			    "1-1 rate mlx5_0/1 - 100000000000\n"
			    "2-2 up rxe0/1 - 0\n");
}

static void stalls_cover_the_time_before_their_line(void **state)
{
	expect_measurements(LINE(5, "pressure=1000000000 cpu:300 memory:1 io:0")
			    LINE(9, "late=3000000000") LINE(9, "late=99999999999999999999"),
			    "4-5 cpu - - 300\n"
			    "4-5 io - - 0\n"
			    "6-9 late - - 3000000000\n");
}

static void requests_in_flight_end_with_their_total(void **state)
{
	expect_measurements(LINE(1, "in_flight=3 on 192.0.2.1, 8 on rnbd0")
			    LINE(2, "in_flight=none"),
			    "1-1 held 192.0.2.1 - 3\n"
			    "1-1 held rnbd0 - 8\n"
			    "1-1 held - - 11\n"
			    "2-2 held - - 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counters_give_their_rises),
		cmocka_unit_test(a_sample_narrows_a_rise_of_a_port_alone),
		cmocka_unit_test(a_software_port_has_no_rate),
		cmocka_unit_test(stalls_cover_the_time_before_their_line),
		cmocka_unit_test(requests_in_flight_end_with_their_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
