/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up one window of a live session by who made its requests, and where to. */
#ifndef RDMATRACE_ANALYSIS_RECENT_WHO_H
#define RDMATRACE_ANALYSIS_RECENT_WHO_H

#include "analysis/filter.h"
#include "analysis/places.h"

/* In one window. Later ones share a row, which has this name. */
#define REQUESTERS_MAX		16384
#define OTHER_REQUESTERS	"(other)"

struct requester {
	struct requester_names {
		const char *name;	/* a process, or on a server the client's address */
		const char *user, *job;
		const char *place;	/* a mount, an export or a disk */
	} names;
	s32 pid;			/* 0 if unknown, or if there were several */
	u64 completed, pending, errors;
	s64 bytes;			/* UNKNOWN if no request says */
	s64 longest_ns;			/* answered or not; or UNKNOWN */
};

struct recent_who {
	/* Show this the requests in flight too, just before closing a window. */
	struct observer observer;
	struct session *session;
	const struct filter *filter;
	struct table *open;
	struct places *places;		/* set this to have it given each request too */

	/* As of the last recent_who_close_window(). */
	struct requester *requesters;
	unsigned int count;
};

/* Starts to observe @session. @filter must last until the stop. */
void recent_who_start(struct recent_who *who, struct session *session, const struct filter *filter);
void recent_who_stop(struct recent_who *who);
void recent_who_close_window(struct recent_who *who);

#endif
