/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace.dat holds besides the pages. */
#ifndef RDMATRACE_RECORD_SPOOL_METADATA_H
#define RDMATRACE_RECORD_SPOOL_METADATA_H

#include "record/spool/writer.h"
#include "record/tracefs/tracer.h"

/* As instance_configure() sets it. */
#define TRACE_CLOCK	"mono"

/* Both versions have the same parts, in the order of their ids. */
#define for_each_metadata(id) \
	for (enum dat_option id = OPTION_PAGE_FORMAT; (id) <= OPTION_PROCESS_NAMES; (id)++)

void metadata_add(struct part *part, const struct tracer *tracer, enum dat_option id);
/* As a compressed section of version 7. Returns its offset. */
u64 metadata_put_section(struct writer *writer, const struct tracer *tracer, enum dat_option id);

void option_add(struct part *options, enum dat_option id, const void *bytes, size_t size);
/* The kernel and its clock; and why the recording is partial, unless that is NULL. */
void options_describe(struct part *options, const char *why_partial);
/* Ends @options, and writes them as the last list of version 7. Returns its offset. */
u64 options_put_section(struct writer *writer, struct part *options);

#endif
