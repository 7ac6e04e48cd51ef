// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "output/safe.h"
#include "output/table.h"
#include "output/terminal.h"
#include "output/words.h"

#define COLUMN_GAP	2

static void add_cell(struct text_table *table, char *text)
{
	if (table->count == table->room) {
		table->room += table->room / 2 + TABLE_COLUMNS_MAX;
		table->cells = xreallocarray(table->cells, table->room, sizeof(*table->cells));
	}
	table->cells[table->count++] = text;
}

void table_columns(struct text_table *table, const char *headings)
{
	while (*headings) {
		bool right = *headings == '>';
		int length = (int)strcspn(headings + right, "|");

		assert(table->columns < TABLE_COLUMNS_MAX);
		table->right[table->columns++] = right;
		add_cell(table, xasprintf("%.*s", length, headings + right));
		headings += right + length;
		headings += *headings == '|';
	}
}

void table_text(struct text_table *table, const char *text)
{
	add_cell(table, xstrdup(escaped(text).text));
}

void table_name(struct text_table *table, const char *name)
{
	add_cell(table, xstrdup(safe(name).text));
}

void table_count(struct text_table *table, u64 count)
{
	table_text(table, format_count(count).text);
}

void table_duration(struct text_table *table, s64 ns)
{
	table_text(table, format_duration(ns).text);
}

void table_end_row(struct text_table *table)
{
	while (table->count % table->columns)
		table_text(table, "");
}

static unsigned int cell_width(const char *cell)
{
	return text_width(cell, strlen(cell));
}

static void print_row(const struct text_table *table, char *const *cells, const unsigned int *widths,
		      FILE *out)
{
	/* Spaces are owed until text follows, so that no line ends in them. */
	unsigned int owed = 0;

	for (unsigned int i = 0; i < table->columns; i++) {
		unsigned int slack = widths[i] - cell_width(cells[i]);

		if (*cells[i]) {
			fprintf(out, "%*s%s", (int)(owed + (table->right[i] ? slack : 0)), "",
				cells[i]);
			owed = table->right[i] ? 0 : slack;
		} else {
			owed += slack;
		}
		owed += COLUMN_GAP;
	}
}

void table_print(struct text_table *table, FILE *out)
{
	unsigned int widths[TABLE_COLUMNS_MAX] = {};

	for (size_t i = 0; i < table->count; i++) {
		unsigned int *width = &widths[i % table->columns];

		*width = max64(*width, cell_width(table->cells[i]));
	}
	for (size_t i = 0; i < table->count; i += table->columns) {
		fputs(i ? "" : style_code(out, STYLE_FAINT), out);
		print_row(table, &table->cells[i], widths, out);
		fprintf(out, "%s\n", i ? "" : style_code(out, STYLE_PLAIN));
	}
	table_clear(table);
}

void table_clear(struct text_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->cells[i]);
	free(table->cells);
	*table = (struct text_table){};
}
