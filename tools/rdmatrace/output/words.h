/* SPDX-License-Identifier: GPL-2.0 */
/* Names and phrases that more than one output uses. None of it is escaped yet. */
#ifndef RDMATRACE_OUTPUT_WORDS_H
#define RDMATRACE_OUTPUT_WORDS_H

#include "analysis/summary.h"
#include "lib/units.h"

#define REQUEST_FLAG_COUNT	10

struct wall_time {
	char text[64];
};

struct phrase {
	char text[2048];
};

/* Appends as much as fits. phrase_item() puts ", " first unless @phrase is empty. */
__printf(2, 3) void phrase_add(struct phrase *phrase, const char *format, ...);
__printf(2, 3) void phrase_item(struct phrase *phrase, const char *format, ...);

const char *side_name(enum side side);		/* NULL for neither */
const char *chunk_name(enum chunk_kind kind);
const char *request_flag_name(unsigned int bit);
const char *request_flag_meaning(unsigned int bit);
const char *stage_meaning(enum stage stage);
/* The name of the stage that took the most of these times, or NULL. */
const char *longest_stage_name(const s64 stage_ns[STAGE_COUNT]);

/* The sides that the trace has any event of. */
enum side sides_recorded(struct session *session);

const char *deferral_name(enum deferral deferral);	/* NULL for none */

/* "1,835,848" */
struct quantity format_count(u64 count);
/* "37%", or "-" if @whole is nothing. */
struct quantity format_share(s64 part, s64 whole);

/* "12.491": a timestamp to the millisecond. */
struct quantity format_moment(s64 ns);

/* The series 1 ns, 2 ns, 5 ns, 10 ns and so on, and such a time as "20 ms". */
#define ROUND_BOUNDS	58
s64 round_bound(unsigned int index);
struct quantity format_round_duration(s64 ns);

/* "10.2 s"; ">3.10 s" while pending; "<40.0 us" for an upper bound. */
struct quantity format_request_duration(const struct request *request);
/* Where it spent the most time, or where it is waiting. May be NULL. */
const char *request_stage_name(const struct request *request);
/* "ok", "ok (ENOENT)", "failed (EIO), sent 2 times" */
struct phrase request_result(const struct request *request);

/* Local time, as "2025-03-01 14:02:11.491 UTC". Empty if it is not known. */
struct wall_time format_wall_time(const struct session *session, s64 time_ns);
/*
 * "14:02:11.491" where the wall clock is known, after the date if the trace began
 * on another; or else the trace's own timestamp. @decimals is 0 to 6.
 */
struct quantity format_time(const struct session *session, s64 time_ns, int decimals);

/* Each of @a and @b may be UNKNOWN, and then so is the result. */
static inline s64 time_between(s64 a, s64 b)
{
	return known(a) && known(b) ? add_saturating(b, -a) : UNKNOWN;
}

/* Whether there is anything to say about these MRs. */
static inline bool mrs_seen(const struct mr_totals *mrs)
{
	return mrs && (mrs->created || mrs->destroyed || mrs->registered || mrs->released);
}

#endif
