// SPDX-License-Identifier: GPL-2.0
/*
 * usage: replay TRACE EVENTS
 *
 * Prints what "rdmatrace top --openmetrics" would have written after every so many
 * events, had it watched the host on which TRACE was recorded.
 */
#include <stdlib.h>

#include "output/top.h"

int main(int argc, char **argv)
{
	char *error = NULL;
	struct session *session = argc == 3 ? session_open(argv + 1, 1, false, &error) : NULL;
	struct places places = {};
	struct recent_who who;
	struct recent recent;
	struct top_view view = { .recent = &recent, .who = &who, .places = &places };

	if (!session)
		die("%s", error ?: "usage: replay TRACE EVENTS");
	recent_who_start(&who, session, &recent.total.filter);
	who.places = &places;
	recent_start(&recent, session, &(struct filter){}, &default_thresholds, 0);
	for (bool more = true; more;) {
		more = session_read(session, strtoull(argv[2], NULL, 10));
		if (!more) {
			session_finish(session);
		} else {
			session_advance(session, session_end_ns(session));
			session_each_pending(session, &recent.observer);
			session_each_pending(session, &who.observer);
		}
		recent_who_close_window(&who);
		recent_close_window(&recent, session_end_ns(session));
		places_close_window(&places, session_end_ns(session));
		top_write_metrics(stdout, &view);
	}
	return 0;
}
