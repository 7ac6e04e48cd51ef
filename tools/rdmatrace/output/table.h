/* SPDX-License-Identifier: GPL-2.0 */
/* Rows of text, for a terminal or a page. */
#ifndef RDMATRACE_OUTPUT_TABLE_H
#define RDMATRACE_OUTPUT_TABLE_H

#include <stdio.h>

#include "lib/base.h"

#define TABLE_COLUMNS_MAX	16

/* Start from all zeroes. The first row holds the headings. */
struct text_table {
	unsigned int columns;
	bool right[TABLE_COLUMNS_MAX];	/* aligned so */
	u8 drop_order[TABLE_COLUMNS_MAX];	/* 0 for a column that must stay */
	bool last_may_hang;		/* below its row, if it does not fit */
	char **cells;			/* safe text, a row after another */
	size_t count, room;
};

/*
 * Adds columns, as in "op|>done|1>failed", where '>' aligns one to the right.
 * On a narrow terminal, those marked 1 are left out first, then 2, and so on.
 */
void table_columns(struct text_table *table, const char *headings);

/* Each adds the next cell. table_name() redacts it too; NULL gives "-". */
void table_text(struct text_table *table, const char *text);
void table_name(struct text_table *table, const char *name);
void table_number(struct text_table *table, u64 count);
void table_duration(struct text_table *table, s64 ns);
/* Leaves the rest of the row empty. */
void table_end_row(struct text_table *table);

/* Without the headings. */
static inline size_t table_rows(const struct text_table *table)
{
	return table->columns ? table->count / table->columns - 1 : 0;
}

/* Prints @table in aligned columns, and frees it. */
void table_print(struct text_table *table, FILE *out);
/* The same, within the terminal: it drops columns, and then breaks long cells. */
void table_print_fitted(struct text_table *table, FILE *out);
void table_clear(struct text_table *table);

#endif
