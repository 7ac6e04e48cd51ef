/* SPDX-License-Identifier: GPL-2.0 */
/* A job's ranks, and what passed between them. Each writes nothing for a trace that has none. */
#ifndef RDMATRACE_OUTPUT_RANKS_H
#define RDMATRACE_OUTPUT_RANKS_H

#include "output/json_build.h"
#include "output/table.h"
#include "protocol/session.h"

/* Those that held the others up most come first. Returns how many are left out. */
unsigned int tabulate_ranks(struct text_table *table, const struct session *session,
			    unsigned int limit);
/* The member is written always, and may be empty. */
void json_write_ranks(struct json_document *document, const struct session *session);
void html_rank_matrices(FILE *out, const struct session *session);

#endif
