/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences at the top of a report, in whatever format. All text here is safe. */
#ifndef RDMATRACE_OUTPUT_VERDICT_H
#define RDMATRACE_OUTPUT_VERDICT_H

#include "output/terminal.h"
#include "output/words.h"

struct verdict {
	const char *word;		/* "OUTAGE", "SLOW", "OK", ... */
	enum style style;
	struct phrase text;
};

struct verdict verdict_of(const struct summary *summary);

enum style severity_style(enum severity severity);
/* Appends "recovered" or "not recovered", if either is known. */
void add_recovery(struct phrase *phrase, const struct finding *finding);
/* "8 requests affected, 0 failed, 0 pending, 8 resent"; empty if none was. */
struct phrase finding_cost(const struct finding *finding);
/* The finding that @finding is a consequence of, if the summary has it. */
const struct finding *finding_origin(const struct summary *summary, const struct finding *finding);
/* How to record a family of events, and what it would add; empty if there is no need. */
struct phrase missing_family(const struct summary *summary, const struct coverage *family);
/* A space and the file of this source, quoted for a shell. Empty if an earlier one has it. */
struct phrase file_argument(const struct session *session, unsigned int source);
/* Whether "rdmatrace record" made every file. */
bool made_by_recorder(const struct session *session);
/* How many RPCs were left out for going over TCP. */
u64 rpcs_over_tcp(const struct session *session);

/* Takes a labelled line. */
typedef void (*field_printer)(FILE *out, const char *label, const char *text);

/* What was read, and all that limits what can be said about it. */
void describe_trace(FILE *out, field_printer print, const struct summary *summary);
/* Up to @limit files, and what the recorder noted: @all of it, or what bears on a fault. */
void describe_files(FILE *out, field_printer print, const struct session *session,
		    unsigned int limit, bool all);
/* When and where it happened, what it cost, and to whom. */
void describe_finding(FILE *out, field_printer print, const struct session *session,
		      const struct finding *finding);
/* All about one request but its stages and events. */
void describe_request(FILE *out, field_printer print, const struct session *session,
		      const struct request *request);

#endif
