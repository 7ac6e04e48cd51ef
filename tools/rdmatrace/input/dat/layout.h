/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The numbers of the trace.dat container, which its reader and the recorder share.
 * See trace-cmd.dat.v7(5), and Documentation/recording-format.rst for the journal.
 */
#ifndef RDMATRACE_INPUT_DAT_LAYOUT_H
#define RDMATRACE_INPUT_DAT_LAYOUT_H

#define DAT_MAGIC		"\x17\x08\x44tracing"
/* Compressed data starts with its packed and its plain size, 32 bits each. */
#define DAT_BLOCK_HEADER	8
#define SECTION_PACKED		1

/* A section has the id of the option that points to it. */
enum dat_option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPU_STATS = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACE_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPU_COUNT = 8,
	OPTION_TSC2NSEC = 14,
	OPTION_STRINGS = 15,
	OPTION_PAGE_FORMAT = 16,
	OPTION_FTRACE_FORMATS = 17,
	OPTION_EVENT_FORMATS = 18,
	OPTION_KALLSYMS = 19,
	OPTION_PRINTK_FORMATS = 20,
	OPTION_PROCESS_NAMES = 21,
	OPTION_BUFFER_TEXT = 22,
	OPTION_IDS
};

/*
 * A journal gives these as the name and version of its compression. trace-cmd then
 * refuses it, where it would else show it as a trace with no events.
 */
#define JOURNAL_NAME		"rdmatrace-journal"
#define JOURNAL_FORMAT		"1"

/* The sections that only a journal has. */
enum journal_id {
	JOURNAL_PAGES = 0x7200,
	JOURNAL_SYNC,
};

/* Begins a text of CPU statistics that says why a recording is partial. */
#define DAT_PARTIAL_NOTE	"rdmatrace: partial: "

#endif
