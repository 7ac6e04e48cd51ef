// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "output/redact.h"
#include "output/safe.h"

#include <cmocka.h>

static void controls_and_stray_bytes_are_spelt_out(void **state)
{
	static const char *const cases[][2] = {
		{ "plain <b>\"text\"", "plain <b>\"text\"" },
		{ "caf\xc3\xa9 \xf0\x9f\x90\xa2", "caf\xc3\xa9 \xf0\x9f\x90\xa2" },
		{ "a\nb\t\033[2J\x7f\r", "a\\nb\\t\\x1b[2J\\x7f\\x0d" },
		{ "\xc2\x9b", "\\u009b" },			/* CSI */
		{ "\xe2\x80\xa8", "\\u2028" },
		{ "\xff\xc3", "\\xff\\xc3" },
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },	/* past U+10FFFF */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(escaped(cases[i][0]).text, cases[i][1]);
	assert_string_equal(safe_for_json("a\n\xff", true).text, "a\n\\xff");
}

static void long_text_is_cut(void **state)
{
	static char text[10000];
	struct safe_text out;

	memset(text, '\033', sizeof(text) - 1);
	out = escaped(text);
	assert_string_equal(out.text + strlen(out.text) - 7, "\\x1b...");
}

static void width_counts_columns(void **state)
{
	static const char text[] = "a\xc3\xa9\xe6\x97\xa5";

	assert_int_equal(text_width(text, strlen(text)), 4);
}

static void secrets_get_the_same_stand_in_everywhere(void **state)
{
	static const char *const cases[][2] = {
		{ "#1 10.0.0.7 -> 10.0.0.70:20049.", "#1 host1 -> host2:20049." },
		{ "peer=[10.0.0.70]:20049 addr=10.0.0.7:812", "peer=[host2]:20049 addr=host1:812" },
		{ "from ::ffff:10.0.0.7.", "from host1." },
		{ "[fe80::1]:1 gid:fe80:0000:0000:0000:0000:0000:0000:0001",
		  "[host3]:1 gid:host3" },
		{ "ip:10.0.0.7@ip:10.0.0.70", "ip:host1@ip:host2" },
		{ "mac 52:54:00:12:34:56", "mac host4" },
		{ "my job on mlx5_0, not mlx5_01", "process1 on device1, not mlx5_01" },
		{ "xprt=ffff888004a1c000 0xffff888004a1c000", "xprt=pointer1 pointer1" },
		{ "4096@0x1f3a9c0400000c00:0x00001a2b (last)", "4096@pointer2:key1 (last)" },
		{ "inv_rkey=0x00001a2b rkey=77", "inv_rkey=key1 rkey=key2" },
		{ "name=00:2f:5/tax return.pdf size=3", "name=name1 size=3" },
		{ "server=filer.example status=0", "server=host5 status=0" },
		{ "8:0", "device2" },
		/* What must stay. */
		{ "xid=0x1f3a9c04 task:00000017@00000003",
		  "xid=0x1f3a9c04 task:00000017@00000003" },
		{ "6.12.122 at 14:08:01.5, 8:0 by nfsd", "6.12.122 at 14:08:01.5, 8:0 by nfsd" },
	};

	redact_enable();
	secret_learn(SECRET_DEVICE, "mlx5_0", EXPOSED_IN_SENTENCES);
	secret_learn(SECRET_DEVICE, "8:0", EXPOSED_IN_SENTENCES);
	assert_string_equal(stand_in(SECRET_PROCESS, "my job"), "process1");
	assert_string_equal(stand_in(SECRET_PROCESS, "nfsd"), "nfsd");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(redact_recorded(cases[i][0]).text, cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_stray_bytes_are_spelt_out),
		cmocka_unit_test(long_text_is_cut),
		cmocka_unit_test(width_counts_columns),
		cmocka_unit_test(secrets_get_the_same_stand_in_everywhere),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
