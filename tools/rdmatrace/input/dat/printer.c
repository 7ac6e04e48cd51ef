// SPDX-License-Identifier: GPL-2.0
/*
 * A print format is a small program that comes with the file, and libtraceevent
 * checks little of what it does. So it runs in a child process.
 */
#include <errno.h>
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "input/child.h"
#include "input/dat/printer.h"
#include "input/dat/symbols.h"

#define TEXT_MAX	8192
#define PRINT_SECONDS	20
#define CRASHES_MAX	8
#define UNPRINTABLE	"(its format cannot be printed)"

struct printer {
	const struct dat_file *file;
	struct child child;
	unsigned int crashes;
	int crashed_on[CRASHES_MAX];
};

struct print_job {
	int id;
	u32 size;
};

static bool put(int socket, const void *bytes, size_t size)
{
	return TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static bool get(int socket, void *bytes, size_t size)
{
	return !size || TEMP_FAILURE_RETRY(recv(socket, bytes, size, MSG_WAITALL)) == (ssize_t)size;
}

static void parse_format(const struct dat_file *file, struct tep_handle *tep, int id)
{
	for (const struct dat_format *format = file->formats; format; format = format->next)
		if (format->id == id && !tep_find_event(tep, id))
			tep_parse_event(tep, format->text, strlen(format->text), format->system);
}

static void serve(int socket, void *argument)
{
	const struct dat_file *file = argument;
	struct tep_handle *tep = dat_new_tep(file);
	struct tep_record record = { .data = xzalloc(DAT_PAGE_MAX) };
	struct trace_seq line;
	struct print_job job;

	tep_set_function_resolver(tep, symbols_resolve, symbols_new(file));
	trace_seq_init(&line);
	while (get(socket, &job, sizeof(job)) && get(socket, record.data, job.size)) {
		alarm(PRINT_SECONDS);
		parse_format(file, tep, job.id);
		record.size = job.size;
		trace_seq_reset(&line);
		tep_print_event(tep, &line, &record, "%s", TEP_PRINT_INFO);
		alarm(0);
		job.size = min64(line.len, TEXT_MAX);
		while (job.size && strchr("\n ", line.buffer[job.size - 1]))
			job.size--;
		put(socket, &job, sizeof(job));
		put(socket, line.buffer, job.size);
	}
}

struct printer *printer_new(const struct dat_file *file)
{
	struct printer *printer = xzalloc(sizeof(*printer));

	printer->file = file;
	return printer;
}

void printer_free(struct printer *printer)
{
	if (printer)
		child_stop(&printer->child);
	free(printer);
}

static bool has_crashed(const struct printer *printer, int id)
{
	for (unsigned int i = 0; i < printer->crashes; i++)
		if (printer->crashed_on[i] == id)
			return true;
	return printer->crashes == CRASHES_MAX;
}

char *printer_describe(struct printer *printer, int id, const void *record, size_t size)
{
	struct print_job job = { id, size };
	char text[TEXT_MAX];
	int socket;

	if (has_crashed(printer, id))
		return xstrdup(UNPRINTABLE);
	if (!printer->child.pid)
		child_start(&printer->child, serve, (void *)printer->file);
	socket = printer->child.socket;
	if (put(socket, &job, sizeof(job)) && put(socket, record, size) &&
	    get(socket, &job, sizeof(job)) && job.size <= TEXT_MAX && get(socket, text, job.size))
		return xasprintf("%.*s", (int)job.size, text);
	child_stop(&printer->child);
	printer->crashed_on[printer->crashes++] = id;
	return xstrdup(UNPRINTABLE);
}
