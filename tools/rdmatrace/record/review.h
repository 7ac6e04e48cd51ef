/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a recording back, to say what it holds and to prove that it is whole. */
#ifndef RDMATRACE_RECORD_REVIEW_H
#define RDMATRACE_RECORD_REVIEW_H

#include "analysis/summary.h"

struct review {
	struct summary summary;
	struct diagnosis *diagnosis;
	struct observer observer;
};

/* @peer may be NULL. False, after saying why, if @path is unreadable or damaged. */
bool review_open(struct review *review, const char *path, const char *peer);
/* The same for a recording that is known to be partial, which a reader calls damage. */
bool review_open_partial(struct review *review, const char *path, const char *peer);
void review_close(struct review *review);

/* "PATH: 1,234 events, 56 requests, none lost", on standard error. */
void review_print_totals(const struct review *review, const char *path);
/* The findings that lasted beyond @since_ns, on standard output. */
void review_print_findings(const struct review *review, s64 since_ns);

#endif
