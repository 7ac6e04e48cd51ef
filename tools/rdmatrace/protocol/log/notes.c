// SPDX-License-Identifier: GPL-2.0
/*
 * Collects the known lines of logs as notes, and counts repeats in the first.
 *
 * Nothing is signalled before the end. Logs of many hosts are in no common order,
 * and only then is it known which failures the events have already shown. The one
 * exception is a cause that the events lack, which has to arrive during its outage.
 */
#include <stdio.h>

#include "input/log/log.h"
#include "input/reader.h"
#include "model/recording.h"
#include "protocol/log/log.h"
#include "protocol/log/state.h"
#include "protocol/recording.h"

#define NOTES_MAX	65536
#define SUBJECTS_MAX	65536
#define MARKER_MAX	1024

const struct log_format found_down_formats[2] = {
	{ "", LOG_LOST, SIDE_CLIENT, "it was down all through the recording" },
	{ "", LOG_LOST, SIDE_SERVER, "it was down all through the recording" },
};

/* A host that was recorded too is the recording's, whichever file its lines are in. */
static unsigned int session_host_named(const struct session *session, const char *name,
				       unsigned int otherwise)
{
	for (unsigned int i = 0; name && i < session_host_count(session); i++) {
		const char *recorded = host_fact(session_host(session, i), "hostname");
		size_t length = strcspn(name, ".");

		if (recorded && strcspn(recorded, ".") == length && !strncmp(recorded, name, length))
			return i;
	}
	return otherwise;
}

static struct log_host *find_host(struct log_reader *reader, const struct event *event)
{
	const struct source_info *source = session_source(reader->session,
							  event->source_index)->info;
	const char *name = source->is_log ? event_string(event, LOG_SLOT_HOST) : NULL;
	const char *key = name ?: session_host(reader->session, event->host)->first_source;
	struct log_host *host;

	HASH_FIND_PTR(reader->hosts, &key, host);
	if (host)
		return host;
	if (HASH_COUNT(reader->hosts) == SUBJECTS_MAX) {
		session_over_limit(reader->session, "hosts in its logs", SUBJECTS_MAX);
		return NULL;
	}
	host = xzalloc(sizeof(*host));
	*host = (struct log_host){
		.key = key,
		.name = name,
		.index = session_host_named(reader->session, name, event->host),
		.recorded = !source->is_log,
	};
	HASH_ADD_PTR(reader->hosts, key, host);
	return host;
}

static struct log_subject *find_subject(struct log_reader *reader, struct log_host *host,
					const struct log_message *message)
{
	const struct log_format *format = message->format;
	const bool of_adapter = format->flags & LOG_OF_ADAPTER;
	struct log_subject_key key;
	struct log_subject *subject;

	memset(&key, 0, sizeof(key));
	key.host = host;
	key.name = of_adapter ? message->device : message->name ?: message->peer.host;
	key.protocol = message->protocol;
	key.side = format->side;
	key.of_adapter = of_adapter ? 1 + (format->meaning == LOG_COMPLETION) : 0;
	HASH_FIND(hh, reader->subjects, &key, sizeof(key), subject);
	if (!subject && HASH_COUNT(reader->subjects) == SUBJECTS_MAX) {
		session_over_limit(reader->session, "connections in its logs", SUBJECTS_MAX);
		return NULL;
	}
	if (!subject) {
		subject = xzalloc(sizeof(*subject));
		subject->key = key;
		HASH_ADD(hh, reader->subjects, key, sizeof(key), subject);
	}
	subject->label = message->name ?: subject->label;
	subject->device = subject->device ?: message->device;
	if (message->peer.host && (!subject->peer.host || !subject->peer.port))
		subject->peer = message->peer;
	if (message->local.host && !subject->local.host)
		subject->local = message->local;
	subject->not_rdma |= format->meaning == LOG_NOT_RDMA;
	subject->proven_rdma |= !(format->flags & LOG_ANY_TRANSPORT);
	return subject;
}

/* Gives a connection that the events show lost, for no known cause, the log's error. */
static void lend_cause(struct log_reader *reader)
{
	const struct log_note *note = reader->last_error ? &reader->notes[reader->last_error - 1] :
							   NULL;
	struct connection *lost = connection_resolve(reader->last_lost);

	if (!note || !lost || lost->state != CONNECTION_LOST || !known(note->time_ns) ||
	    !are_within(note->time_ns, reader->last_lost_ns, SAME_FAILURE_NS) ||
	    are_within(reader->last_cause_ns, reader->last_lost_ns, SAME_FAILURE_NS) ||
	    (note->message.protocol != lost->protocol && !note->subject->key.of_adapter))
		return;
	reader->last_cause_ns = reader->last_lost_ns;
	reader->signalling = true;
	log_signal_failed_work(reader, note, lost);
	reader->signalling = false;
}

/* Whether a line is worth a note, given how its subject stands. */
static bool changes_anything(struct log_subject *subject, const struct log_format *format,
			     s64 time_ns)
{
	const bool was_in_trouble = subject->in_trouble;

	switch (format->meaning) {
	case LOG_CONNECTED:
	case LOG_CLOSED:
	case LOG_PORT_UP:
		subject->in_trouble = false;
		subject->was_up = true;
		memset(subject->open_notes, 0, sizeof(subject->open_notes));
		return was_in_trouble;
	case LOG_PORT_DOWN:
		if (format->flags & LOG_ALSO_AT_BOOT && !subject->was_up && known(time_ns) &&
		    time_ns < LOG_BOOT_NS)
			return false;
		subject->in_trouble = true;
		return !was_in_trouble;
	case LOG_NOTHING:
	case LOG_NOT_RDMA:
		return false;
	default:
		subject->in_trouble = true;
		return true;
	}
}

static bool count_repeat(const struct log_reader *reader, struct log_note *note, s64 time_ns)
{
	if (note->earlier != reader->taking_earlier ||
	    !are_within(note->last_ns, time_ns, SAME_OUTAGE_NS))
		return false;
	note->last_ns = time_ns;
	note->count++;
	return true;
}

static void add_note(struct log_reader *reader, struct log_host *host,
		     const struct log_message *message, s64 time_ns)
{
	const struct log_format *format = message->format;
	struct log_subject *subject = find_subject(reader, host, message);
	u32 *open;

	if (!subject || (format->meaning == LOG_COMPLETION && !message->status) ||
	    !changes_anything(subject, format, time_ns))
		return;
	open = &subject->open_notes[is_flush(message) ? LOG_NOT_RDMA + 1 : format->meaning];
	if (*open && count_repeat(reader, &reader->notes[*open - 1], time_ns))
		return;
	if (reader->note_count == NOTES_MAX) {
		session_over_limit(reader->session, "failures and recoveries in its logs",
				   NOTES_MAX);
		return;
	}
	if (!(reader->note_count & (reader->note_count - 1)))
		reader->notes = xreallocarray(reader->notes, reader->note_count * 2UL + 1,
					      sizeof(*reader->notes));
	reader->notes[reader->note_count++] = (struct log_note){
		subject, *message, time_ns, time_ns, .count = 1, .earlier = reader->taking_earlier
	};
	*open = reader->note_count;
	if (is_failed_work(message) && !reader->taking_earlier) {
		reader->last_error = reader->note_count;
		lend_cause(reader);
	}
}

/* The first line of a message is still worth having where the rest was cut away. */
static void end_message(struct log_reader *reader, struct log_host *host)
{
	if (host->begun.format && !host->continued)
		add_note(reader, host, &host->begun, host->begun_ns);
	host->continued = true;
}

static void take_line(struct log_reader *reader, const struct event *event, const char *line,
		      s64 time_ns)
{
	struct log_message message;
	const bool is_known = log_parse(line, &message);
	struct log_host *host;

	if (!is_known && !log_parse_cqe(line, &message))
		return;
	host = find_host(reader, event);
	if (!host)
		return;
	if (is_known && message.format->flags & LOG_BEGINS) {
		/* A host's processes print at once, so their first lines may come together. */
		if (message.status != host->begun.status || message.device != host->begun.device ||
		    !are_within(host->begun_ns, time_ns, SAME_FAILURE_NS))
			end_message(reader, host);
		host->begun = message;
		host->begun_ns = time_ns;
		host->continued = false;
	} else if (is_known && !(message.format->flags & LOG_CONTINUES)) {
		end_message(reader, host);
		add_note(reader, host, &message, time_ns);
	} else if (host->begun.format) {
		struct log_message whole = host->begun;

		whole.work = message.work;
		whole.qp = known(message.qp) ? message.qp : whole.qp;
		if (is_known)
			whole.peer = message.peer;
		else
			whole.status = message.status;
		host->continued = true;
		add_note(reader, host, &whole, host->begun_ns);
	}
}

static void handle_line(void *state, const struct event *event)
{
	struct log_reader *reader = state;

	if (event->source->info.is_log && !session_is_preview(reader->session))
		take_line(reader, event, event->text,
			  event_has(event, LOG_SLOT_TIMED) ? event->time : UNKNOWN);
}

/* "AGE LINE". Each group has them, and those of later groups have been read as they came. */
static void take_earlier_line(struct log_reader *reader, const struct event *event, char *value)
{
	struct log_host *host = find_host(reader, event);
	s64 age_ns = strtoll(value, &value, 10);

	if (!host || host->groups != 1 || age_ns < 0 || age_ns > TIME_MAX || *value != ' ')
		return;
	reader->taking_earlier = true;
	take_line(reader, event, value + 1, event->time - age_ns);
	reader->taking_earlier = false;
}

static void take_storage(struct log_reader *reader, const struct event *event, char *value)
{
	struct log_message message = { .status = UNKNOWN, .qp = UNKNOWN, .error = UNKNOWN };
	struct recorded_storage storage;
	struct log_subject *subject;
	struct log_host *host;

	if (!recorded_storage_parse(&storage, value) || !storage.down ||
	    strcmp(storage.transport, "rdma") != 0)
		return;
	host = find_host(reader, event);
	message.format = &found_down_formats[storage.side == SIDE_SERVER];
	message.protocol = storage.protocol;
	message.name = intern_string(storage.name);
	if (storage.peer)
		address_from_text(&message.peer, storage.peer, strlen(storage.peer));
	subject = host ? find_subject(reader, host, &message) : NULL;
	if (!subject || subject->groups_down + 1 != host->groups)
		return;
	/* A controller's number may have been another transport's before. */
	subject->not_rdma = false;
	if (!subject->groups_down++)
		add_note(reader, host, &message, event->time);
}

static void take_group(struct log_reader *reader, const struct event *event, char *value)
{
	struct log_host *host = find_host(reader, event);

	if (host && !host->groups++)
		host->began_ns = event->time;
}

static void take_marked_line(struct log_reader *reader, const struct event *event, char *value)
{
	take_line(reader, event, value, event->time);
}

static void handle_marker(void *state, const struct event *event)
{
	static const struct {
		const char *name;
		void (*take)(struct log_reader *reader, const struct event *event, char *value);
	} facts[] = {
		{ "log=", take_marked_line }, { "earlier_log=", take_earlier_line },
		{ "storage=", take_storage }, { "format=", take_group },
	};
	const struct value *text = &event->values[0];
	const char *start = memmem(text->bytes, text->length, RECORDING_PREFIX,
				   strlen(RECORDING_PREFIX));
	struct log_reader *reader = state;
	char line[MARKER_MAX];
	size_t length;

	if (!start || session_is_preview(reader->session))
		return;
	start += strlen(RECORDING_PREFIX);
	length = text->bytes + text->length - start;
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		if (length < strlen(facts[i].name) ||
		    memcmp(start, facts[i].name, strlen(facts[i].name)) != 0)
			continue;
		snprintf(line, sizeof(line), "%.*s", (int)length, start);
		*strchrnul(line, '\n') = '\0';
		facts[i].take(reader, event, line + strlen(facts[i].name));
	}
}

static void note_trouble(struct log_reader *reader, enum protocol_id protocol, s64 time_ns)
{
	struct traced_trouble *last = &reader->troubles[max64(reader->trouble_count, 1) - 1];

	if (reader->trouble_count == TROUBLES_MAX ||
	    (reader->trouble_count && last->protocol == protocol &&
	     are_within(last->until_ns, time_ns, SAME_OUTAGE_NS)))
		last->until_ns = time_ns;
	else
		reader->troubles[reader->trouble_count++] =
			(struct traced_trouble){ protocol, time_ns, time_ns };
}

static void watch_signal(struct observer *observer, const struct signal *signal)
{
	struct log_reader *reader = container_of(observer, struct log_reader, observer);

	if (reader->signalling || !signal->connection || !known(signal->time_ns))
		return;
	switch (signal->kind) {
	case SIGNAL_COMPLETION_ERROR:
	case SIGNAL_DEVICE_REMOVED:
		reader->last_cause_ns = signal->time_ns;
		break;
	case SIGNAL_LOST:
		reader->last_lost = signal->connection;
		reader->last_lost_ns = signal->time_ns;
		lend_cause(reader);
		note_trouble(reader, signal->connection->protocol, signal->time_ns);
		break;
	case SIGNAL_CONNECT_REJECTED:
	case SIGNAL_CONNECT_FAILED:
		note_trouble(reader, signal->connection->protocol, signal->time_ns);
		break;
	default:
		break;
	}
}

static void *log_create(struct session *session)
{
	struct log_reader *reader = xzalloc(sizeof(*reader));

	reader->session = session;
	reader->last_cause_ns = UNKNOWN;
	reader->observer.signal = watch_signal;
	session_observe(session, &reader->observer);
	return reader;
}

static void log_finish(void *state)
{
	struct log_reader *reader = state;

	for (struct log_host *host = reader->hosts; host; host = host->hh.next)
		end_message(reader, host);
	reader->signalling = true;
	if (reader->note_count)
		log_conclude(reader);
}

static void log_destroy(void *state)
{
	struct log_reader *reader = state;
	struct log_subject *subject = reader->subjects;
	struct log_host *host = reader->hosts;
	void *next;

	HASH_CLEAR(hh, reader->subjects);
	HASH_CLEAR(hh, reader->hosts);
	for (; subject; subject = next) {
		next = subject->hh.next;
		free(subject);
	}
	for (; host; host = next) {
		next = host->hh.next;
		free(host);
	}
	free(reader->notes);
	free(reader);
}

static const struct event_spec specs[] = {
	{ LOG_SYSTEM, LOG_EVENT, handle_line },
	{ "ftrace", "print", handle_marker, .fields = { STRING("buf", 0) } },
	{}
};

static const struct event_family log_events = { .specs = specs };

const struct protocol log_protocol = {
	.families = (const struct event_family *const []){ &log_events, NULL },
	.create = log_create,
	.destroy = log_destroy,
	.finish = log_finish,
};
