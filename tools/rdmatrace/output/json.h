/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON documents, which Documentation/json.rst describes. */
#ifndef RDMATRACE_OUTPUT_JSON_H
#define RDMATRACE_OUTPUT_JSON_H

#include <stdio.h>

#include "analysis/summary.h"

struct difference;
struct json_document;

void json_write_report(FILE *out, const struct summary *summary);
void json_write_diagnosis(FILE *out, const struct summary *summary);
void json_write_difference(FILE *out, const struct difference *difference);
/* One line. It has "events" only if @with_events. */
void json_write_request(FILE *out, const struct request *request, bool with_events);
/* The member "findings" of a document. */
void json_write_findings(struct json_document *document, const struct summary *summary);

#endif
