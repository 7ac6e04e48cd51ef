/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that the terminal and the HTML page share. Each fills an empty table. */
#ifndef RDMATRACE_OUTPUT_TABLES_H
#define RDMATRACE_OUTPUT_TABLES_H

#include "analysis/summary.h"
#include "output/table.h"

#define NO_LIMIT	UINT32_MAX

/* Those with a @limit list the rows that most need a look, and return how many they left out. */
unsigned int tabulate_connections(struct text_table *table, const struct summary *summary,
				  unsigned int limit);
unsigned int tabulate_operations(struct text_table *table, const struct statistics *statistics,
				 unsigned int limit);
/* Of @limit operations; and unless that is NO_LIMIT, of none that took little time. */
unsigned int tabulate_stages(struct text_table *table, const struct statistics *statistics,
			     unsigned int limit);
unsigned int tabulate_statuses(struct text_table *table, const struct statistics *statistics,
			       unsigned int limit);
/* The rows past @limit are summed in one more. */
void tabulate_groups(struct text_table *table, const struct session *session,
		     const struct statistics *statistics, unsigned int limit);
void tabulate_latency(struct text_table *table, const struct histogram *latency);
void tabulate_mrs(struct text_table *table, const struct session *session);
void tabulate_intervals(struct text_table *table, const struct summary *summary);
/* The slowest requests, and then the oldest pending ones. */
void tabulate_slowest(struct text_table *table, const struct summary *summary);

/* Whether the rows need their protocol to tell them apart. */
bool mixes_protocols(const struct statistics *statistics);

struct operation_name {
	char text[288];
};

/* "READ", or "nfs READ". */
struct operation_name operation_name(const struct group *operation, bool with_protocol);

#endif
