/* SPDX-License-Identifier: GPL-2.0 */
/* A host's status, for people and as JSON. Documentation/status.rst describes both. */
#ifndef RDMATRACE_OUTPUT_STATUS_H
#define RDMATRACE_OUTPUT_STATUS_H

#include "analysis/status.h"
#include "output/verdict.h"

struct verdict status_verdict(const struct assessment *assessment);
/* Unless @all is set, each table keeps to the rows that most need a look. */
void text_write_status(FILE *out, const struct assessment *assessment, bool all);
void json_write_status(FILE *out, const struct assessment *assessment);

#endif
