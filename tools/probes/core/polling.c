// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A run of empty polls is reported after 1 ms, then at doubling intervals up to four
 * times a second, and when it ends. So a wait has a start, and a hang has a length.
 *
 * A library often polls once more before it returns to the program. A pause that is far
 * longer than the run's others, and than the run so far, is the program computing, and
 * a new run starts after it. On a busy host all pauses are long, and the run goes on.
 */
#include "core/polling.h"
#include "core/trace.h"
#include "core/watch.h"

#define FIRST_REPORT_NS		1000000ULL
#define REPORT_EVERY_NS		250000000ULL
#define PAUSE_TIMES		8

static __thread struct poll_run {
	uint64_t polls;
	uint64_t since_ns, last_ns, due_ns;
	uint64_t longest_pause_ns;
} this_run;

static void extend(struct poll_run *run, uint64_t now)
{
	uint64_t pause = run->polls ? now - run->last_ns : 0;

	if (!run->polls || (pause > FIRST_REPORT_NS && pause > run->last_ns - run->since_ns &&
			    pause > PAUSE_TIMES * run->longest_pause_ns)) {
		run->polls = 0;
		run->since_ns = now;
		run->due_ns = now + FIRST_REPORT_NS;
	}
	if (pause > run->longest_pause_ns)
		run->longest_pause_ns = pause;
	run->last_ns = now;
}

void note_poll(bool found)
{
	struct poll_run *run = &this_run;
	uint64_t length;

	if (found)
		watch_mark(progress);
	if (found ? !run->polls : !event_on(probe, polling))
		return;
	extend(run, now_ns());
	length = run->last_ns - run->since_ns;
	run->polls += !found;
	if (found ? length >= FIRST_REPORT_NS : run->last_ns >= run->due_ns) {
		trace(probe, polling, .duration_ns = length, .polls = run->polls);
		run->due_ns = run->last_ns + (length < REPORT_EVERY_NS ? length : REPORT_EVERY_NS);
	}
	if (found)
		*run = (struct poll_run){};
}
