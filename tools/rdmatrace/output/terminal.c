// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/safe.h"
#include "output/terminal.h"

#define LABEL_WIDTH	9
#define LINE_WIDTH_MIN	40

static bool wants_colour(FILE *out)
{
	static int stdout_is_terminal = -1;
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (out != stdout || (no_colour && *no_colour) || (terminal && !strcmp(terminal, "dumb")))
		return false;
	if (stdout_is_terminal < 0)
		stdout_is_terminal = isatty(STDOUT_FILENO);
	return stdout_is_terminal;
}

const char *style_code(FILE *out, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_STRONG] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",
		[STYLE_GOOD] = "\033[1;32m",
		[STYLE_WARNING] = "\033[1;33m",
		[STYLE_ERROR] = "\033[1;31m",
	};

	return wants_colour(out) ? codes[style] : "";
}

void print_styled(FILE *out, enum style style, const char *format, ...)
{
	va_list args;

	if (style)
		fputs(style_code(out, style), out);
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	if (style)
		fputs(style_code(out, STYLE_PLAIN), out);
}

/* While count_lines() runs, @sink stands in for @real. */
static struct {
	FILE *sink, *real;
} trial;

unsigned int count_lines(FILE *out, void (*print)(FILE *out, const void *what), const void *what)
{
	unsigned int lines = 0;
	char *text;
	size_t size;

	trial.real = out;
	trial.sink = open_memstream(&text, &size);
	if (!trial.sink)
		die("out of memory");
	print(trial.sink, what);
	if (fclose(trial.sink))
		die("out of memory");
	trial.sink = NULL;
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	free(text);
	return lines;
}

unsigned int line_width(FILE *out)
{
	const char *columns = getenv("COLUMNS");
	long width = columns ? strtol(columns, NULL, 10) : 0;
	struct winsize window;

	if (width <= 0 && !ioctl(fileno(out == trial.sink ? trial.real : out), TIOCGWINSZ, &window))
		width = window.ws_col;
	return width <= 0 || width > UINT16_MAX ? UINT32_MAX : max64(width, LINE_WIDTH_MIN);
}

/* A number and its unit stay together. */
static size_t word_length(const char *text)
{
	static const char *const units[] = { " ns", " us", " ms", " s", " B", " KiB", " MiB" };
	size_t length = strcspn(text, " ");
	const char *rest = text + length;

	for (size_t i = 0; length && isdigit((u8)rest[-1]) && i < ARRAY_SIZE(units); i++) {
		size_t unit = strlen(units[i]);

		if (!strncmp(rest, units[i], unit) && !isalpha((u8)rest[unit]))
			return length + 1 + strcspn(rest + 1, " ");
	}
	return length;
}

void print_wrapped(FILE *out, unsigned int indent, const char *text)
{
	unsigned int limit = line_width(out), column = indent;

	while (*text) {
		size_t gap = strspn(text, " "), length = gap + word_length(text + gap);

		if (column > indent && column + text_width(text, length) > limit) {
			fprintf(out, "\n%*s", (int)indent, "");
			column = indent;
			text += gap;
			length -= gap;
		}
		if (limit > column + 1 && column + text_width(text, length) > limit)
			length = text_fitting(text, limit - column);
		fwrite(text, 1, length, out);
		column += text_width(text, length);
		text += length;
	}
	fputc('\n', out);
}

void print_field(FILE *out, const char *label, const char *format, ...)
{
	char text[2 * sizeof(struct safe_text)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	print_styled(out, STYLE_STRONG, "%-*s ", LABEL_WIDTH - 1, label);
	print_wrapped(out, LABEL_WIDTH, escaped(text).text);
}

void print_title(FILE *out, const char *format, ...)
{
	va_list args;

	fprintf(out, "\n%s", style_code(out, STYLE_STRONG));
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	fprintf(out, "%s\n", style_code(out, STYLE_PLAIN));
}
