// SPDX-License-Identifier: GPL-2.0
/* Process names for a live trace, from a made-up page and this process's own /proc. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
#include <kbuffer.h>

#include "input/live_pages.h"

#define RENAME_ID	77
#define OTHER_ID	78
/* Above the kernel's limit, so that /proc has neither. */
#define BRIEF_PID	(getpid() + (1 << 22) + 1)
#define UNNAMED_PID	(BRIEF_PID + 1)

static const char format[] =
	"name: task_rename\nID: 77\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;\n"
	"\tfield:char newcomm[16];\toffset:12;\tsize:16;\tsigned:0;\n\n"
	"print fmt: \"%s\", REC->newcomm\n";

struct record {
	u32 header;
	u16 id, flags;
	s32 common_pid, pid;
	char name[16];
};

static void living_and_brief_processes_are_named(void **state)
{
	const u32 words = sizeof(struct record) / 4 - 1;
	const u32 header = tep_is_bigendian() ? words << 27 : words;
	struct {
		u64 time, commit;
		struct record records[4];
	} page = { 1, sizeof(page.records), {
		{ header, OTHER_ID, 0, getpid() },
		{ header, RENAME_ID, 0, getpid(), BRIEF_PID, "brief\nline" },
		{ header, OTHER_ID, 0, BRIEF_PID },
		{ header, OTHER_ID, 0, UNNAMED_PID },
	} };
	struct process_names *names = process_names_new();
	struct page_layout layout;
	char *list;

	if (!names)
		skip();
	page_layout_init(&layout, sizeof(page), sizeof(u64));
	kbuffer_load_subbuffer(layout.cursor, &page);
	process_names_follow_renames(names, format);
	process_names_learn(names, layout.cursor, 1);

	assert_string_equal(process_names_find(names, getpid()), "names_test");
	assert_null(process_names_find(names, UNNAMED_PID));
	assert_string_equal(process_names_find(names, BRIEF_PID), "brief");
	list = process_names_list(names);
	assert_non_null(strstr(list, " brief\n"));
	assert_null(strstr(list, "line"));

	free(list);
	page_layout_release(&layout);
	process_names_free(names);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(living_and_brief_processes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
