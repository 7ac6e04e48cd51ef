/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the HTML page. */
#ifndef RDMATRACE_OUTPUT_HTML_H
#define RDMATRACE_OUTPUT_HTML_H

#include <stdio.h>

#include "analysis/summary.h"

/* The page stays small however much went wrong. */
#define HTML_FINDINGS_MAX	50

extern const char html_style[];

/* Writes any text so that it stays text, in an element or a quoted attribute. */
void html_text(FILE *out, const char *text);

void html_timeline(FILE *out, const struct summary *summary);
void html_stage_shares(FILE *out, const struct statistics *statistics);
/* A request's spans as one bar, of which @scale_ns would fill the width. */
void html_span_bar(FILE *out, const struct request *request, s64 scale_ns);
void html_waterfall(FILE *out, const struct request *request);

#endif
