/* SPDX-License-Identifier: GPL-2.0 */
/* Colour and line breaks. */
#ifndef RDMATRACE_OUTPUT_TERMINAL_H
#define RDMATRACE_OUTPUT_TERMINAL_H

#include <stdio.h>

#include "lib/base.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_ERROR,
};

/* The escape sequence for @style; empty unless @out is a terminal that wants colour. */
const char *style_code(FILE *out, enum style style);
__printf(3, 4) void print_styled(FILE *out, enum style style, const char *format, ...);

/* $COLUMNS, or the terminal's width, or else UINT32_MAX. */
unsigned int line_width(FILE *out);
/* How many lines @print would write to @out. */
unsigned int count_lines(FILE *out, void (*print)(FILE *out, const void *what), const void *what);

/*
 * Prints safe @text and a newline, with the cursor at column @indent to begin
 * with. Breaks it to fit $COLUMNS or the terminal, and else not at all.
 */
void print_wrapped(FILE *out, unsigned int indent, const char *text);

/* "Label    text", escaped and wrapped. Pass names through safe() to redact them. */
__printf(3, 4) void print_field(FILE *out, const char *label, const char *format, ...);

/* A blank line, and @title. */
__printf(2, 3) void print_title(FILE *out, const char *format, ...);

#endif
