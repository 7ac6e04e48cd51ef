// SPDX-License-Identifier: GPL-2.0
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "input/dat/printer.h"

struct printer {
	const struct dat_file *file;
	struct tep_handle *tep;
};

struct printer *printer_new(const struct dat_file *file)
{
	struct printer *printer = xzalloc(sizeof(*printer));

	printer->file = file;
	printer->tep = dat_new_tep(file);
	for (const struct dat_format *format = file->formats; format; format = format->next)
		tep_parse_event(printer->tep, format->text, strlen(format->text), format->system);
	return printer;
}

void printer_free(struct printer *printer)
{
	if (!printer)
		return;
	tep_free(printer->tep);
	free(printer);
}

char *printer_describe(struct printer *printer, int id, const void *record, size_t size)
{
	struct tep_record wrapped = { .data = (void *)record, .size = size };
	struct trace_seq line;
	char *text;

	trace_seq_init(&line);
	tep_print_event(printer->tep, &line, &wrapped, "%s", TEP_PRINT_INFO);
	text = xasprintf("%.*s", (int)line.len, line.buffer);
	trace_seq_destroy(&line);
	return text;
}
