/* SPDX-License-Identifier: GPL-2.0 */
/* A live session's totals by mount, disk, peer and job, with a bounded number of names. */
#ifndef RDMATRACE_ANALYSIS_PLACES_H
#define RDMATRACE_ANALYSIS_PLACES_H

#include "lib/table.h"
#include "model/model.h"

#define PLACES_LISTED_MAX	64	/* of each kind */
#define JOBS_LISTED_MAX		10
#define PLACES_RANKED_MAX	16384
#define OTHER_PLACES		"(other)"

enum place_kind {
	PLACE_MOUNT,		/* on a server, the export */
	PLACE_DISK,
	PLACE_PEER,		/* an address, without its port */
	PLACE_JOB,
	PLACE_KINDS
};

struct place {
	const char *name;		/* interned; NULL if unknown */
	enum place_kind kind;
	enum protocol_id protocol;
	enum side side;			/* this host's role: client or server */
};

struct place_sums {
	u64 completed, errors, retransmits, bytes;
	s64 latency_ns;			/* of the completed requests, summed */
	/* These two are a state, at the end of a window. */
	u64 pending;
	s64 oldest_pending_ns;
};

struct place_row {
	struct entry entry;
	struct place place;		/* with no name, it stands for all that are not listed */
	bool listed;
	struct place_sums total;	/* since it was listed */

	struct place_sums window;
	double weight;
	s64 listed_ns, active_ns;
};

/* Start from all zeroes. */
struct places {
	struct table rows;
	s64 closed_ns;
};

/* @delta is what has happened since the last window closed. */
void places_add(struct places *places, struct place place, const struct place_sums *delta);
/* To each place that it belongs to. Give a pending one once, just before closing a window. */
void places_add_request(struct places *places, const struct request *request);
/* Chooses the rows to list, and adds the window to their totals. */
void places_close_window(struct places *places, s64 now_ns);
void places_clear(struct places *places);

#endif
