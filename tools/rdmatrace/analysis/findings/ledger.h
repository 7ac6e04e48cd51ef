/* SPDX-License-Identifier: GPL-2.0 */
/* Where the time of every answered request went, summed exactly, in bounded memory. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_LEDGER_H
#define RDMATRACE_ANALYSIS_FINDINGS_LEDGER_H

#include "analysis/findings/family.h"

/* Where a request can lose time. The places add up to its latency. */
enum place {
	PLACE_SERVER,
	PLACE_NETWORK,
	PLACE_REMOTE,		/* one of those two */
	PLACE_HIDDEN,		/* earlier attempts, and stages that the trace does not show */
	PLACE_THREADS,
	PLACES_IN_FLIGHT,
	PLACE_CREDITS = PLACES_IN_FLIGHT,
	PLACE_SLOTS,
	PLACE_MRS,
	PLACE_CONNECTING,
	PLACE_SENDING,		/* the rest of the client's queue */
	PLACE_FINISHING,
	PLACE_HOST,		/* taken from the others, where a host was not running */
	PLACES,
	/* Parts of PLACE_NETWORK, where one clock timed both ends. */
	PART_TO_SERVER = PLACES,
	PART_TO_CLIENT,
	LEDGER_COLUMNS
};

/* Requests that should take about as long as each other. */
struct request_class {
	struct entry entry;
	unsigned int number;		/* from 0 */
	enum protocol_id protocol;
	enum side sides;
	const char *op;
	const char *server;		/* its address, if that is known */
	unsigned int host;		/* that showed the first */
	const char *export, *disk;
	unsigned int round_trips;
	unsigned int export_host;
	s64 bytes;			/* the most that one carried */
	s64 quick_ns;			/* a running guess at its normal latency */
};

/* Whose requests a line holds. What had to be forgotten is 0. */
struct request_owner {
	struct connection *connection;
	const char *process, *job, *user, *mount, *file;
	s64 mount_id;
	s32 thread;
	u32 host;
};

/* Requests of one class and owner that began together, and took about as long in one place. */
struct ledger_line {
	struct entry entry;
	const struct request_class *class;
	struct request_owner owner;
	unsigned int shape;
	u64 requests;
	s64 start_ns, end_ns;
	s64 busy_ns;			/* in which at least one was running */
	double ns[LEDGER_COLUMNS];
	/* The slowest of them. */
	s64 worst_start_ns, worst_ns;
	u64 worst_salt;
	u32 worst_tag;
};

#define LEDGER_PAGES	3

/* How much of an owner is kept. */
enum owner_detail {
	OWNER_WHOLE,
	OWNER_NO_THREAD,
	OWNER_BUSIEST_CONNECTIONS,
	OWNER_NONE,
};

struct ledger_page {
	struct table lines;
	unsigned int extra_room;
	unsigned int shift;		/* lines are kept by start_ns >> @shift */
	enum owner_detail detail;
	u64 requests;
};

struct connection_totals {
	struct entry entry;
	struct connection *connection;
	u64 requests[LEDGER_PAGES];
	double waited_ns;
};

/* All zeroes is an empty one. */
struct ledger {
	struct table classes, connections;
	struct ledger_page pages[LEDGER_PAGES];
	struct entry *spare;		/* lines that are not in use, linked by @newer */
	s64 start_ns, end_ns;
	bool anonymous;			/* some ordinary requests have lost their owner */
	bool overflowed;
};

#define LEDGER_CLASSES_MAX	16384

/* Makes the lines of full pages beforehand. */
void ledger_reserve(struct ledger *ledger);
void ledger_add(struct ledger *ledger, const struct request *request);
void ledger_clear(struct ledger *ledger);

/* A request that has nothing but @line's owner, for who_of(). */
struct request ledger_line_owner(const struct ledger_line *line);

#endif
