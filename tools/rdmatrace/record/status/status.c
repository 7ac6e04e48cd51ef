// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/mman.h>

#include "output/redact.h"
#include "output/redact_events.h"
#include "output/safe.h"
#include "protocol/protocol.h"
#include "record/status/probes.h"
#include "record/status/status.h"

/* Devices and ports begin with their names, and counters with their ports'. */
static int by_name(const void *a, const void *b)
{
	return strverscmp(a, b);
}

static int by_counter(const void *left, const void *right)
{
	const struct status_counter *a = left, *b = right;

	return strverscmp(a->port, b->port) ?: strcmp(a->name, b->name);
}

static int by_storage(const void *left, const void *right)
{
	const struct status_storage *a = left, *b = right;

	return compare(a->protocol, b->protocol) ?: compare(a->side, b->side) ?:
	       compare(b->health != STORAGE_UNJUDGED, a->health != STORAGE_UNJUDGED) ?:
	       strcmp(b->kind, a->kind) ?: strverscmp(a->name, b->name) ?:
	       strverscmp(a->peer, b->peer);
}

static int by_connection(const void *left, const void *right)
{
	const struct status_connection *a = left, *b = right;

	return compare(b->qps_in_error, a->qps_in_error) ?: strcmp(a->module, b->module) ?:
	       strverscmp(a->port, b->port) ?: strverscmp(a->peer, b->peer);
}

static int by_owner(const void *left, const void *right)
{
	const struct status_owner *a = left, *b = right;

	return compare(b->qps_in_error, a->qps_in_error) ?: compare(b->qps, a->qps) ?:
	       compare(b->mrs, a->mrs) ?: strcmp(a->name, b->name) ?: compare(a->pid, b->pid) ?:
	       strverscmp(a->device, b->device);
}

static int by_qp(const void *left, const void *right)
{
	const struct status_qp *a = left, *b = right;

	return strverscmp(a->port, b->port) ?: compare(a->number, b->number);
}

static int by_gap(const void *left, const void *right)
{
	const struct status_gap *a = left, *b = right;

	return compare(b->needed, a->needed) ?: strverscmp(a->what, b->what);
}

/* The probes' rows come in no order. */
static void sort_rows(struct host_status *status)
{
	static const struct {
		int (*order)(const void *a, const void *b);
		size_t size;
	} sorts[STATUS_KINDS] = {
		[STATUS_DEVICE] = { by_name, sizeof(struct status_device) },
		[STATUS_PORT] = { by_name, sizeof(struct status_port) },
		[STATUS_COUNTER] = { by_counter, sizeof(struct status_counter) },
		[STATUS_STORAGE] = { by_storage, sizeof(struct status_storage) },
		[STATUS_CONNECTION] = { by_connection, sizeof(struct status_connection) },
		[STATUS_OWNER] = { by_owner, sizeof(struct status_owner) },
		[STATUS_QP] = { by_qp, sizeof(struct status_qp) },
		[STATUS_GAP] = { by_gap, sizeof(struct status_gap) },
	};

	for (enum status_kind kind = 0; kind < STATUS_KINDS; kind++)
		if (sorts[kind].order && status->lists[kind].count)
			qsort(status->lists[kind].rows, status->lists[kind].count, sorts[kind].size,
			      sorts[kind].order);
}

static void write_lines(FILE *out, const struct host_status *status, s64 since_ns, s64 until_ns)
{
	const struct status_log_line *line;

	for_each_status(line, status)
		if (line->time_ns >= since_ns && line->time_ns < until_ns)
			fprintf(out, "[%12s] %s\n", format_timestamp(line->time_ns).text,
				escaped(line->text).text);
}

void status_write_log(FILE *out, const struct assessment *assessment)
{
	write_lines(out, &assessment->status, 0, INT64_MAX);
}

/* The lines go through the reader of any other log, by way of a file in memory. */
static void read_log(struct assessment *assessment, enum log_age age)
{
	const struct host_status *status = &assessment->status;
	s64 border_ns = status->time_ns - STATUS_RECENT_NS;
	FILE *file = fdopen(memfd_create("kernel log", MFD_CLOEXEC), "w");
	static struct observer redactors[LOG_AGES];
	char *path, *error = NULL;
	struct session *session;

	if (!file)
		die("cannot make a file in memory: %m");
	/* With no other line, this one makes it a log. */
	fputs("[0.000000]\n", file);
	write_lines(file, status, age == LOG_RECENT ? border_ns : 0,
		    age == LOG_RECENT ? INT64_MAX : border_ns);
	fflush(file);
	path = xasprintf("/proc/self/fd/%d", fileno(file));
	session = session_open(&path, 1, false, &error);
	if (!session)
		die("cannot read the kernel's log back: %s; is /proc mounted?", error);
	session_edit_host(session, 0)->wall_offset_ns = status->wall_offset_ns;
	redact_observe(session, &redactors[age]);
	assessment->logs[age] = session;
	assessment->diagnoses[age] = diagnosis_new(session, &default_thresholds);
	session_run(session);
	fclose(file);
	free(path);
}

static void learn(enum secret_kind kind, const char *name)
{
	secret_learn(kind, name, EXPOSED_IN_SENTENCES);
}

static void learn_storage(const struct status_storage *storage)
{
	/* A server goes by its host's name, and a service by that of its threads. */
	if (storage->health != STORAGE_UNJUDGED && !*storage->group)
		learn(SECRET_HOST, storage->name);
	else if (!*storage->workers)
		learn(*storage->name == '/' ? SECRET_PATH : SECRET_NAME, storage->name);
	learn(*storage->source == '/' ? SECRET_PATH : SECRET_NAME, storage->source);
	learn(SECRET_NAME, storage->group);
}

/* Addresses are known by their shape. */
static void learn_names(const struct host_status *status)
{
	const struct status_storage *storage;
	const struct status_thread *thread;
	const struct status_owner *owner;
	const struct status_port *port;

	learn(SECRET_HOST, status->hostname);
	for_each_status(port, status)
		learn(SECRET_DEVICE, port->interface);
	for_each_status(storage, status)
		learn_storage(storage);
	for_each_status(owner, status)
		learn(SECRET_PROCESS, owner->in_kernel ? NULL : owner->name);
	for_each_status(thread, status)
		learn(SECRET_PROCESS, thread->name);
}

static void redact_log(struct host_status *status)
{
	struct status_list *list = &status->lists[STATUS_LOG_LINE];
	struct status_log_line *lines = list->rows;
	size_t count = list->count;

	list->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct phrase text = {};

		if (!redact_log_line(&text, lines[i].text))
			continue;
		lines[list->count] = lines[i];
		status_copy(lines[list->count].text, text.text);
		list->count++;
	}
}

void status_take(struct assessment *assessment, unsigned int pid)
{
	*assessment = (struct assessment){};
	status_gather(&assessment->status, pid);
	sort_rows(&assessment->status);
	learn_names(&assessment->status);
	for (enum log_age age = 0; age < LOG_AGES; age++)
		read_log(assessment, age);
	assess_status(assessment);
	if (redacting())
		redact_log(&assessment->status);
}
