// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "output/safe.h"
#include "output/table.h"
#include "output/terminal.h"
#include "output/words.h"

#define COLUMN_GAP	2
#define BROKEN_WIDTH_MIN	8
#define HANGING_INDENT	4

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
		bool right;
		int length;

		assert(table->columns < TABLE_COLUMNS_MAX);
		if (isdigit((u8)*headings))
			table->drop_order[table->columns] = *headings++ - '0';
		right = *headings == '>';
		length = (int)strcspn(headings + right, "|");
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

void table_number(struct text_table *table, u64 count)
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

struct column_layout {
	unsigned int widths[TABLE_COLUMNS_MAX];
	bool dropped[TABLE_COLUMNS_MAX];
	bool last_hangs;
};

/* Prints as much of each cell as fits, and moves @rest past it. False if any is left. */
static bool print_line(const struct text_table *table, const struct column_layout *layout,
		       const char **rest, FILE *out)
{
	/* Spaces are owed until text follows, so that no line ends in them. */
	unsigned int owed = 0;
	bool whole = true;

	for (unsigned int i = 0; i < table->columns; i++) {
		size_t length = text_fitting(rest[i], layout->widths[i]);
		unsigned int slack = layout->widths[i] - text_width(rest[i], length);

		if (layout->dropped[i])
			continue;
		if (length) {
			fprintf(out, "%*s%.*s", (int)(owed + (table->right[i] ? slack : 0)), "",
				(int)length, rest[i]);
			owed = table->right[i] ? 0 : slack;
		} else {
			owed += slack;
		}
		owed += COLUMN_GAP;
		rest[i] += length + strspn(rest[i] + length, " ");
		whole &= !*rest[i];
	}
	return whole;
}

static void print_rows(struct text_table *table, const struct column_layout *layout, FILE *out)
{
	for (size_t i = 0; i < table->count; i += table->columns) {
		const char *rest[TABLE_COLUMNS_MAX];

		memcpy(rest, &table->cells[i], table->columns * sizeof(*rest));
		fputs(i ? "" : style_code(out, STYLE_FAINT), out);
		while (!print_line(table, layout, rest, out))
			fputc('\n', out);
		fprintf(out, "%s\n", i ? "" : style_code(out, STYLE_PLAIN));
		if (i && layout->last_hangs) {
			fprintf(out, "%*s", HANGING_INDENT, "");
			print_wrapped(out, HANGING_INDENT, table->cells[i + table->columns - 1]);
		}
	}
	table_clear(table);
}

static struct column_layout measure(const struct text_table *table)
{
	struct column_layout layout = {};

	for (size_t i = 0; i < table->count; i++) {
		unsigned int *width = &layout.widths[i % table->columns];

		*width = max64(*width, text_width(table->cells[i], strlen(table->cells[i])));
	}
	return layout;
}

void table_print(struct text_table *table, FILE *out)
{
	struct column_layout layout = measure(table);

	print_rows(table, &layout, out);
}

static unsigned int total_width(const struct text_table *table, const struct column_layout *layout)
{
	unsigned int total = 0;

	for (unsigned int i = 0; i < table->columns; i++)
		total += layout->dropped[i] ? 0 : layout->widths[i] + COLUMN_GAP;
	return total - COLUMN_GAP;
}

/* False if no column of text can be any narrower. */
static bool narrow_widest(const struct text_table *table, struct column_layout *layout)
{
	unsigned int *widest = NULL;

	for (unsigned int i = 0; i < table->columns; i++) {
		if (!table->right[i] && !layout->dropped[i] &&
		    layout->widths[i] > (widest ? *widest : BROKEN_WIDTH_MIN))
			widest = &layout->widths[i];
	}
	if (widest)
		--*widest;
	return widest;
}

void table_print_fitted(struct text_table *table, FILE *out)
{
	struct column_layout layout = measure(table);
	unsigned int limit = line_width(out);

	layout.last_hangs = table->last_may_hang && total_width(table, &layout) > limit;
	layout.dropped[table->columns - 1] = layout.last_hangs;
	for (u8 order = 1; order <= 9 && total_width(table, &layout) > limit; order++) {
		for (unsigned int i = 0; i < table->columns; i++)
			layout.dropped[i] |= table->drop_order[i] == order;
	}
	while (total_width(table, &layout) > limit && narrow_widest(table, &layout))
		;
	print_rows(table, &layout, out);
}

void table_clear(struct text_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->cells[i]);
	free(table->cells);
	*table = (struct text_table){};
}
