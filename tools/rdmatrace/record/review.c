// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/safe.h"
#include "output/text.h"
#include "output/words.h"
#include "record/review.h"

static void take_request(struct observer *observer, const struct request *request)
{
	summary_add(&container_of(observer, struct review, observer)->summary, request);
}

bool review_open_partial(struct review *review, const char *path, const char *peer)
{
	struct summary *summary = &review->summary;
	char *error = NULL;

	*review = (struct review){ .observer.request = take_request };
	summary->filter.peer.host = peer;
	summary->session = session_open((char *[]){ (char *)path }, 1, false, &error);
	if (!summary->session) {
		warning("the recording cannot be read back: %s", escaped(error).text);
		free(error);
		return false;
	}
	review->diagnosis = diagnosis_new(summary->session, &default_thresholds);
	session_observe(summary->session, &review->observer);
	session_run(summary->session);
	summary_settle(summary, review->diagnosis);
	if (session_limit_passed(summary->session))
		warning("%s; the counts are partial", session_limit_passed(summary->session));
	return true;
}

bool review_open(struct review *review, const char *path, const char *peer)
{
	const struct summary *summary = &review->summary;

	if (!review_open_partial(review, path, peer))
		return false;
	if (!session_source(summary->session, 0)->info->damage)
		return true;
	warning("the recording is damaged: %s",
		escaped(session_source(summary->session, 0)->info->damage).text);
	review_close(review);
	return false;
}

void review_close(struct review *review)
{
	summary_clear(&review->summary);
	diagnosis_free(review->diagnosis);
	session_close(review->summary.session);
}

void review_print_totals(const struct review *review, const char *path)
{
	const struct summary *summary = &review->summary;
	const struct tally *total = &summary->statistics.total;
	char loss[128] = "no events lost";

	if (summary->lost_gaps)
		snprintf(loss, sizeof(loss), "at least %s events lost in %s gap%s",
			 format_count(max64(summary->lost_events, summary->lost_gaps)).text,
			 format_count(summary->lost_gaps).text, plural(summary->lost_gaps));
	warning("wrote %s: %s event%s, %s request%s (%s failed, %s pending), %s",
		escaped(path).text, format_count(summary->events).text, plural(summary->events),
		format_count(total->completed + total->pending).text,
		plural(total->completed + total->pending), format_count(total->errors).text,
		format_count(total->pending).text, loss);
}

void review_print_findings(const struct review *review, s64 since_ns)
{
	const struct summary *summary = &review->summary;
	unsigned int printed = 0;

	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];

		if (known(finding->end_ns) && finding->end_ns <= since_ns)
			continue;
		text_write_finding(stdout, summary, finding);
		printed++;
	}
	if (!printed)
		puts("No finding stands out in the recording.");
	fflush(stdout);
}
