/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of "rdmatrace export", which Documentation/export.rst describes. */
#ifndef RDMATRACE_OUTPUT_EXPORT_H
#define RDMATRACE_OUTPUT_EXPORT_H

#include <stdio.h>

#include "analysis/summary.h"

/* One export in progress. */
struct export {
	FILE *out;
	struct summary *summary;
	void *state;			/* the format's own */
};

/* Any of the functions may be NULL. */
struct export_format {
	const char *name;
	/* Before reading; may change the summary's settings. */
	void (*begin)(struct export *export);
	void (*request)(struct export *export, const struct request *request);
	/* Once the summary is settled. */
	void (*end)(struct export *export);
};

extern const struct export_format csv_format, html_format, openmetrics_format, perfetto_format;

struct phrase;

/* @name is without its "rdmatrace_". */
void openmetrics_family(FILE *out, const char *name, const char *type, const char *help);
/* Appends name="value" to @labels, escaped. */
void openmetrics_label(struct phrase *labels, const char *name, const char *value);

/* For a summary that is settled, such as a live one's. */
void openmetrics_write_families(FILE *out, const struct summary *summary);
/* After those, and any families of the caller's own. */
void openmetrics_write_end(FILE *out);

#endif
