// SPDX-License-Identifier: GPL-2.0
/* The recorder's half of who made a request: jobs from cgroups, and notes put into pages. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <kbuffer.h>

#include "lib/files.h"
#include "record/host/owners.h"

#define PAGE_BYTES	4096
#define PRINT_ID	5
#define TEXT_OFFSET	16
#define POD_UID		"0f3c2a1e-5b7d-4c1a-9e2f-8a6b4d3c9d1e"

static void expect_job(const char *cgroups, const char *pod_logs, const char *expected)
{
	char *job = job_of_cgroups(cgroups, pod_logs);

	assert_string_equal(job ?: "none", expected);
	free(job);
}

static void jobs_are_found_in_both_versions_of_cgroups(void **state)
{
	char logs[] = "/tmp/pods-XXXXXX";

	assert_non_null(mkdtemp(logs));
	expect_job("0::/system.slice/slurmstepd.scope/job_4711/step_0/user\n", logs, "slurm:4711");
	expect_job("9:pids:/\n8:memory:/slurm_n1/uid_7/job_12/step_batch\n", logs, "slurm:12");
	expect_job("0::/system.slice/slurmd.service\n", logs, "none");
	expect_job("0::/batch/job_12\n", logs, "none");
	expect_job("0::/kubepods.slice/kubepods-burstable.slice\n", logs, "none");
	expect_job("4:cpu:/kubepods/besteffort/pod" POD_UID "/ab12\n", logs, "pod:" POD_UID);

	assert_true(create_text("", "%s/training_loader-0_" POD_UID "/0.log", logs));
	expect_job("0::/kubepods.slice/kubepods-pod0f3c2a1e_5b7d_4c1a_9e2f_8a6b4d3c9d1e.slice/c\n",
		   logs, "pod:training/loader-0");
	remove_tree(logs);
}

static const char print_format[] =
	"name: print\nID: 5\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:0;\n\n"
	"print fmt: \"%s\", REC->buf\n";

/* Three events of two words, at 1010, 1020 and 1030. */
static void make_page(u64 *page, u64 flags)
{
	const u32 header = tep_is_bigendian() ? 2 << 27 | 10 : 10 << 5 | 2;
	const u32 events[] = { header, 0, 0, header, 0, 0, header, 0, 0 };

	memset(page, 0, PAGE_BYTES);
	page[0] = 1000;
	page[1] = sizeof(events) | flags;
	memcpy(&page[2], events, sizeof(events));
}

/* Adds @count notes to a page. Returns "TIME[:NOTE] " for each event of all its pieces. */
static char *read_with_notes(u64 flags, unsigned int count, const char *note)
{
	u64 page[PAGE_BYTES / sizeof(u64)], time;
	struct page_layout layout;
	struct page_notes *notes;
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	page_layout_init(&layout, PAGE_BYTES, sizeof(u64));
	notes = page_notes_new(&layout, 2, print_format);
	make_page(page, flags);
	while (count--)
		page_notes_add(notes, note);
	page_notes_insert(notes, 1, page);
	assert_false(page_notes_take(notes, 0, page));
	do {
		kbuffer_load_subbuffer(layout.cursor, page);
		fputs(kbuffer_missed_events(layout.cursor) ? "lost " : "", out);
		for (char *event = kbuffer_read_event(layout.cursor, &time); event;
		     event = kbuffer_next_event(layout.cursor, &time))
			fprintf(out, "%llu%s", time,
				*(u16 *)event == PRINT_ID ? event + TEXT_OFFSET : " ");
	} while (page_notes_take(notes, 1, page));
	page_notes_free(notes);
	page_layout_release(&layout);
	fclose(out);
	return text;
}

static void expect_events(char *events, const char *expected)
{
	assert_string_equal(events, expected);
	free(events);
}

static void notes_follow_the_first_event(void **state)
{
	expect_events(read_with_notes(0, 0, ""), "1010 1020 1030 ");
	expect_events(read_with_notes(0, 2, ":who"), "1010 1010:who\n1010:who\n1020 1030 ");
}

static void a_page_after_a_loss_stays_whole(void **state)
{
	expect_events(read_with_notes(BIT(31), 1, ":who"), "lost 1010 1020 1030 1030:who\n");
}

static void notes_can_fill_many_pages(void **state)
{
	char *events = read_with_notes(0, 1000, ":who");

	assert_int_equal(strlen(events), strlen("1010 1020 1030 ") + 1000 * strlen("1010:who\n"));
	free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_are_found_in_both_versions_of_cgroups),
		cmocka_unit_test(notes_follow_the_first_event),
		cmocka_unit_test(a_page_after_a_loss_stays_whole),
		cmocka_unit_test(notes_can_fill_many_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
