/* SPDX-License-Identifier: GPL-2.0 */
/* Output for people at a terminal. Colour is used on standard output alone. */
#ifndef RDMATRACE_OUTPUT_TEXT_H
#define RDMATRACE_OUTPUT_TEXT_H

#include <stdio.h>

#include "analysis/summary.h"

struct difference;

/* Unless @all is set, these two keep to the rows that most need a look. */
void text_write_report(FILE *out, const struct summary *summary, bool all);
void text_write_difference(FILE *out, const struct difference *difference, bool all);
void text_write_diagnosis(FILE *out, const struct summary *summary);

/* The first line of a report. */
void text_write_verdict(FILE *out, const struct summary *summary);
/* One of @summary's findings, in full. */
void text_write_finding(FILE *out, const struct summary *summary, const struct finding *finding);

void text_write_request_heading(FILE *out);
void text_write_request_line(FILE *out, const struct session *session,
			     const struct request *request);
/* One request in full, with its events if it has any. */
void text_write_waterfall(FILE *out, const struct session *session, const struct request *request);

/* A field_printer. */
void text_write_field(FILE *out, const char *label, const char *text);

#endif
