// SPDX-License-Identifier: GPL-2.0
/* Opens the sources of a run, and routes each of their events to its protocol. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/recording.h"
#include "protocol/state.h"

#define ADVANCE_EVERY	256
#define PROGRESS_EVERY	16384

static void start_run(struct session *session)
{
	const struct registry *registry = registry_get();

	memset(&session->run, 0, sizeof(session->run));
	session->run.now_ns = UNKNOWN;
	merge_start(session);
	for (unsigned int i = 0; i < registry->reader_count; i++)
		session->run.states[i] = registry->readers[i]->create(session);
}

static void end_run(struct session *session)
{
	const struct registry *registry = registry_get();
	struct connection *connection;

	for (unsigned int i = 0; i < registry->reader_count; i++)
		registry->readers[i]->destroy(session->run.states[i]);
	while ((connection = session->run.connections)) {
		session->run.connections = connection->next;
		free(connection);
	}
	merge_end(session);
}

static struct session *session_alloc(unsigned int file_count)
{
	struct session *session = xzalloc(sizeof(*session));

	session->files = xzalloc(file_count * sizeof(*session->files));
	session->hosts = xzalloc(file_count * sizeof(*session->hosts));
	session->has_time = true;
	return session;
}

static void add_file(struct session *session, struct source *source)
{
	struct file *file = &session->files[session->file_count++];

	file->source = source;
	file->placed.info = &source->info;
	file->placed.host = &session->hosts[session->host_count++];
	*file->placed.host = (struct host){
		.first_source = source->info.name,
		.source_count = 1,
		.has_time = source->info.clock == CLOCK_NANOSECONDS,
		.wall_offset_ns = source->info.wall_offset_ns,
	};
}

static void close_files(struct session *session)
{
	for (unsigned int i = 0; i < session->host_count; i++)
		host_free_facts(&session->hosts[i]);
	for (unsigned int i = 0; i < session->file_count; i++)
		source_close(session->files[i].source);
	free(session->hosts);
	free(session->files);
	free(session);
}

struct session *session_open(char *const *paths, unsigned int count, bool rewindable,
			     char **error)
{
	struct source **sources = sources_open(paths, &count, session_event_table(), rewindable,
					       error);
	struct session *session;

	if (!sources)
		return NULL;
	session = session_alloc(count);
	for (unsigned int i = 0; i < count; i++)
		add_file(session, sources[i]);
	free(sources);
	*error = clocks_align(session);
	if (*error)
		goto fail;
	start_run(session);
	return session;
fail:
	close_files(session);
	return NULL;
}

struct session *session_from_source(struct source *source)
{
	struct session *session = session_alloc(1);

	add_file(session, source);
	session->has_time = session->hosts->has_time;
	start_run(session);
	return session;
}

void session_close(struct session *session)
{
	end_run(session);
	close_files(session);
}

void session_rewind(struct session *session)
{
	end_run(session);
	for (unsigned int i = 0; i < session->file_count; i++)
		source_rewind(session->files[i].source);
	start_run(session);
}

void session_preview(struct session *session, unsigned int index, struct observer *observer)
{
	struct session alone = {
		.files = &session->files[index],
		.file_count = 1,
		.hosts = session->files[index].placed.host,
		.host_count = 1,
		.has_time = true,
		.is_preview = true,
		.tick_samples = session->tick_samples,
	};

	start_run(&alone);
	if (observer)
		session_observe(&alone, observer);
	session_run(&alone);
	end_run(&alone);
}

bool session_is_preview(const struct session *session)
{
	return session->is_preview;
}

void session_over_limit(struct session *session, const char *what, unsigned int limit)
{
	if (!*session->run.limit_passed)
		snprintf(session->run.limit_passed, sizeof(session->run.limit_passed),
			 "the trace has more than %u %s", limit, what);
}

const char *session_limit_passed(const struct session *session)
{
	return *session->run.limit_passed ? session->run.limit_passed : NULL;
}

void session_observe(struct session *session, struct observer *observer)
{
	struct observer **last = &session->run.observers;

	while (*last)
		last = &(*last)->next;
	observer->next = NULL;
	*last = observer;
}

void session_advance(struct session *session, s64 now_ns)
{
	const struct registry *registry = registry_get();

	session->run.now_ns = max64(session->run.now_ns, now_ns);
	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->advance)
			registry->readers[i]->advance(session->run.states[i], session->run.now_ns);
}

static void report_progress(struct session *session)
{
	u64 done = 0, total = 0;
	bool total_known = true;

	for (unsigned int i = 0; i < session->file_count; i++) {
		done += session->files[i].source->info.bytes_read;
		total += session->files[i].source->info.bytes_total;
		total_known &= session->files[i].source->info.bytes_total != 0;
	}
	for (struct observer *each = session->run.observers; each; each = each->next)
		if (each->progress)
			each->progress(each, done, total_known ? total : 0);
}

static void handle_loss(struct session *session, struct event *marker)
{
	const struct registry *registry = registry_get();

	marker->lost.since = file_time(&session->files[marker->source_index], marker->lost.since);
	session_signal(session, &(struct signal){
		.kind = SIGNAL_EVENTS_LOST,
		.time_ns = marker->time,
		.since_ns = marker->lost.since,
		.count = marker->lost.count,
		.cause = marker->lost.damaged ? CAUSE_INPUT_DAMAGED :
			 marker->lost.blocked ? CAUSE_WRITER_KILLED :
			 marker->lost.wrapped ? CAUSE_BUFFER_WRAPPED : CAUSE_BUFFER_OVERRUN,
	});
	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->events_lost)
			registry->readers[i]->events_lost(session->run.states[i], marker);
}

bool session_read(struct session *session, u64 limit)
{
	const struct route *routes = registry_get()->routes;

	while (limit--) {
		struct event *event = session->file_count == 1 ? file_next(session, 0) :
								 merge_next(session);

		if (!event)
			return false;
		if (!event->spec) {
			handle_loss(session, event);
			continue;
		}
		if (event->tgid)
			recording_note_tgid(session, event);
		route_event(session, &routes[event->spec_index], event);
		if (++session->run.handled % ADVANCE_EVERY == 0)
			session_advance(session, event->time);
		if (session->run.handled % PROGRESS_EVERY == 0)
			report_progress(session);
	}
	return true;
}

static void emit_pending(struct session *session)
{
	const struct registry *registry = registry_get();

	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->each_pending)
			registry->readers[i]->each_pending(session->run.states[i]);
	if (session->run.more_pending)
		session->run.more_pending(session->run.more_pending_context);
}

void session_add_pending(struct session *session, void (*emit)(void *context), void *context)
{
	session->run.more_pending = emit;
	session->run.more_pending_context = context;
}

void session_leave_protocol(struct session *session, enum protocol_id protocol, s64 time_ns)
{
	session->run.left_ns[protocol] = time_ns;
}

void session_reset_protocol(struct session *session, enum protocol_id protocol)
{
	const struct protocol *reader = protocol_info(protocol)->reader;
	unsigned int i = 0;

	while (registry_get()->readers[i] != reader)
		i++;
	if (reader->finish)
		reader->finish(session->run.states[i]);
	reader->destroy(session->run.states[i]);
	session->run.states[i] = reader->create(session);
	session->run.left_ns[protocol] = 0;
}

void session_each_pending(struct session *session, struct observer *observer)
{
	struct observer *observers = session->run.observers;
	struct observer *next = observer->next;

	observer->next = NULL;
	session->run.observers = observer;
	emit_pending(session);
	session->run.observers = observers;
	observer->next = next;
}

void session_finish(struct session *session)
{
	const struct registry *registry = registry_get();

	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->finish)
			registry->readers[i]->finish(session->run.states[i]);
	emit_pending(session);
}

void session_run(struct session *session)
{
	session_read(session, UINT64_MAX);
	session_finish(session);
}

/* A log goes back for days, and would stretch the time of the traces, which come first. */
static bool sets_the_span(const struct session *session, unsigned int index)
{
	return index < session->file_count &&
	       session->files[index].source->info.is_log == session->files->source->info.is_log;
}

s64 session_start_ns(const struct session *session)
{
	s64 start = UNKNOWN;

	for (unsigned int i = 0; session->has_time && sets_the_span(session, i); i++) {
		const struct file *file = &session->files[i];

		start = min_known(start, file_time(file, file->source->info.first_time));
	}
	return start;
}

static s64 file_end_ns(const struct session *session, const struct file *file)
{
	s64 end = file_time(file, file->source->info.last_time);

	if (!session->has_time)
		return UNKNOWN;
	return session->file_count > 1 ? end : max64(end, session->run.now_ns);
}

/* Hosts are numbered in the order of their first sources. */
s64 session_host_start_ns(const struct session *session, unsigned int host)
{
	s64 start = UNKNOWN;

	for (unsigned int i = host, left = session->hosts[host].source_count; left; i++) {
		const struct file *file = &session->files[i];

		if (file->placed.host != &session->hosts[host])
			continue;
		start = min_known(start, file_time(file, file->source->info.first_time));
		left--;
	}
	return start;
}

s64 session_host_end_ns(const struct session *session, unsigned int host)
{
	const struct host *wanted = &session->hosts[host];
	s64 end = UNKNOWN;

	for (unsigned int i = host, left = wanted->source_count; left; i++) {
		if (session->files[i].placed.host != wanted)
			continue;
		end = max64(end, file_end_ns(session, &session->files[i]));
		left--;
	}
	return end;
}

s64 session_end_ns(const struct session *session)
{
	s64 end = UNKNOWN;

	for (unsigned int i = 0; sets_the_span(session, i); i++)
		end = max64(end, file_end_ns(session, &session->files[i]));
	return end;
}

unsigned int session_source_count(const struct session *session)
{
	return session->file_count;
}

const struct placed_source *session_source(const struct session *session, unsigned int index)
{
	return &session->files[index].placed;
}

unsigned int session_host_count(const struct session *session)
{
	return session->host_count;
}

const struct host *session_host(const struct session *session, unsigned int index)
{
	return &session->hosts[index];
}

struct host *session_edit_host(struct session *session, unsigned int index)
{
	return &session->hosts[index];
}

void session_set_fact(struct session *session, unsigned int host, const char *name,
		      const char *value)
{
	host_set_fact(&session->hosts[host], name, value);
}

void session_measure(struct session *session, const struct measurement *measurement)
{
	for (struct observer *each = session->run.observers; each; each = each->next)
		if (each->measurement)
			each->measurement(each, measurement);
}

s64 session_clock_slack(const struct session *session)
{
	return session->clock_slack_ns;
}
