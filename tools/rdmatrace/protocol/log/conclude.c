// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the notes of logs into the signals that events would have given.
 *
 * 1. A note that names no connection joins the nearest one of its host that does.
 * 2. Notes of a failure that the events have shown are dropped. So are those from before
 *    a recording, unless it found their connection down from its start to its end.
 * 3. The hosts that time out towards each peer are counted. The peer that most
 *    point to comes first, and programs' flushes follow from the first error.
 * 4. Each subject in trouble becomes a connection, and each note its signals.
 *
 * Example: mlx5 dumps a CQE with a remote access error, and 1 ms later RTRS logs
 * three flushes for the session vol7. That is one loss of vol7, caused by the error.
 */
#include <stdarg.h>
#include <stdio.h>

#include "model/status.h"
#include "protocol/blind_spot.h"
#include "protocol/common/life.h"
#include "protocol/log/state.h"

#define NEIGHBOURS	32
#define HOSTS_COMPARED	8

struct log_peer {
	UT_hash_handle hh;
	const char *address;
	struct log_subject *first;
	unsigned int host_count;
	const struct log_host *hosts[HOSTS_COMPARED];
};

struct log_phrase {
	char text[640];
};

static bool is_trouble(const struct log_note *note)
{
	enum log_meaning meaning = note->message.format->meaning;

	return meaning == LOG_COMPLETION || meaning == LOG_LOST;
}

static bool in_program(const struct log_subject *subject)
{
	return !protocol_info(subject->key.protocol)->in_kernel && !subject->key.of_adapter;
}

/* The closest note of the same host and time for which @fits holds, or NULL. */
static struct log_note *neighbour(struct log_reader *reader, const struct log_note *note,
				  s64 within_ns,
				  bool (*fits)(const struct log_note *, const struct log_note *))
{
	for (int step = 1; step <= 2 * NEIGHBOURS; step++) {
		s64 at = note - reader->notes + (step % 2 ? step / 2 + 1 : -step / 2);
		struct log_note *other = at >= 0 && at < reader->note_count ? &reader->notes[at] :
									      NULL;

		if (other && other->subject->key.host == note->subject->key.host &&
		    are_within(other->time_ns, note->time_ns, within_ns) && fits(note, other))
			return other;
	}
	return NULL;
}

static bool names_more(const struct log_note *note, const struct log_note *other)
{
	const struct log_subject_key *own = &note->subject->key, *key = &other->subject->key;

	return is_trouble(other) && !key->of_adapter &&
	       (own->of_adapter || (key->name && key->protocol == own->protocol &&
				    key->side == own->side));
}

static void join_unnamed(struct log_reader *reader, bool of_adapters)
{
	for (struct log_note *note = reader->notes; note < reader->notes + reader->note_count;
	     note++) {
		const struct log_subject_key *key = &note->subject->key;
		const struct log_note *named;

		if (!is_trouble(note) || !!key->of_adapter != of_adapters ||
		    (key->name && !of_adapters))
			continue;
		named = neighbour(reader, note, SAME_FAILURE_NS, names_more);
		if (!named)
			continue;
		named->subject->device = named->subject->device ?: note->message.device;
		named->subject->proven_rdma = true;
		note->subject = named->subject;
	}
}

static bool is_traced(struct session *session, s64 time_ns)
{
	for (unsigned int i = 0; i < session_source_count(session); i++)
		if (!session_source(session, i)->info->is_log)
			return time_ns >= session_start_ns(session) &&
			       time_ns <= session_end_ns(session);
	return false;
}

/* @traced has a bit for each protocol that the events have a connection of. */
static bool events_tell_it(const struct log_reader *reader, const struct log_note *note, u64 traced)
{
	const struct log_subject_key *key = &note->subject->key;
	const struct log_format *format = note->message.format;

	/* The recorder samples the ports itself. */
	if (format->meaning == LOG_PORT_DOWN || format->meaning == LOG_PORT_UP)
		return key->host->recorded;
	if (!known(note->time_ns) || format->meaning == LOG_CONNECTED ||
	    format->meaning == LOG_CLOSED)
		return false;
	/* Events show a slow or failed request better, and know which transport it took. */
	if ((format->flags & LOG_ANY_TRANSPORT || format->meaning == LOG_IO_FAILED ||
	     format->cause == CAUSE_RPC_TIMEOUT) &&
	    (key->host->recorded ||
	     (traced & BIT(key->protocol) && is_traced(reader->session, note->time_ns))))
		return true;
	for (unsigned int i = 0; i < reader->trouble_count; i++) {
		const struct traced_trouble *trouble = &reader->troubles[i];

		if ((trouble->protocol == key->protocol || key->of_adapter) &&
		    note->time_ns >= trouble->since_ns - SAME_OUTAGE_NS &&
		    note->time_ns <= trouble->until_ns + SAME_OUTAGE_NS)
			return true;
	}
	return false;
}

static bool is_down_throughout(const struct log_subject *subject)
{
	return subject->groups_down > 1 && subject->groups_down == subject->key.host->groups;
}

static bool is_worth_telling(const struct log_reader *reader, const struct log_note *note, u64 traced)
{
	const struct log_subject *subject = note->subject;
	const struct log_host *host = subject->key.host;
	const struct log_format *format = note->message.format;

	if (format == &found_down_formats[format->side == SIDE_SERVER])
		return is_down_throughout(subject) && !reader->trouble_count;
	if (!note->earlier)
		return !subject->not_rdma && !events_tell_it(reader, note, traced);
	if (subject->key.of_adapter)
		return format->meaning == LOG_COMPLETION && host->down_throughout &&
		       are_within(note->time_ns, host->began_ns, STATUS_RECENT_NS);
	return is_down_throughout(subject) && (is_trouble(note) || format->meaning == LOG_CONNECTED);
}

static void drop_what_events_tell(struct log_reader *reader)
{
	u64 traced = 0;

	for (const struct connection *each = session_connections(reader->session); each;
	     each = each->next)
		traced |= BIT(each->protocol);
	for (struct log_subject *subject = reader->subjects; subject; subject = subject->hh.next)
		subject->key.host->down_throughout |= is_down_throughout(subject);
	for (struct log_note *note = reader->notes; note < reader->notes + reader->note_count;
	     note++)
		note->dropped = !is_worth_telling(reader, note, traced);
}

static bool is_timeout(const struct log_message *message)
{
	return message->status == WC_RETRY_EXCEEDED || message->format->cause == CAUSE_RPC_TIMEOUT ||
	       message->format->cause == CAUSE_COMMAND_TIMEOUT;
}

static void accuse(struct log_peer **peers, struct log_subject *subject)
{
	struct log_peer *peer;

	HASH_FIND_PTR(*peers, &subject->peer.host, peer);
	if (!peer) {
		peer = xzalloc(sizeof(*peer));
		peer->address = subject->peer.host;
		peer->first = subject;
		HASH_ADD_PTR(*peers, address, peer);
	}
	subject->accused = peer;
	for (unsigned int i = 0; i < peer->host_count && i < HOSTS_COMPARED; i++)
		if (peer->hosts[i] == subject->key.host)
			return;
	if (peer->host_count < HOSTS_COMPARED)
		peer->hosts[peer->host_count] = subject->key.host;
	peer->host_count++;
}

/* Returns the peer that the most hosts time out towards, if that is several. */
static struct log_peer *count_accusations(struct log_reader *reader, struct log_peer **peers)
{
	struct log_peer *most = NULL;

	for (struct log_note *note = reader->notes; note < reader->notes + reader->note_count;
	     note++) {
		struct log_subject *subject = note->subject;

		if (note->dropped || !is_timeout(&note->message) || !subject->peer.host ||
		    subject->accused)
			continue;
		accuse(peers, subject);
		if (subject->accused->host_count > (most ? most->host_count : 1))
			most = subject->accused;
	}
	return most;
}

/* A job ends at its first error, so its ranks' flushes, and their timeouts to one peer, are one. */
static void join_ranks(struct log_reader *reader, const struct log_peer *most)
{
	struct log_note *end = reader->notes + reader->note_count, *note;
	struct log_subject *failed = most && in_program(most->first) ? most->first : NULL;

	for (note = reader->notes; note < end; note++) {
		if (note->dropped || !in_program(note->subject) || !is_failed_work(&note->message))
			continue;
		if (note->subject->accused && in_program(note->subject->accused->first))
			note->subject = note->subject->accused->first;
		failed = failed ?: note->subject;
	}
	for (note = reader->notes; failed && note < end; note++)
		if (in_program(note->subject) && is_flush(&note->message))
			note->subject = failed;
}

static struct connection *connection_of(struct log_reader *reader, struct log_subject *subject)
{
	const struct log_host *host = subject->key.host;
	const bool is_server = subject->key.side == SIDE_SERVER;
	struct connection *connection = subject->connection;
	struct address local = subject->local;

	if (connection)
		return connection;
	connection = session_new_connection(reader->session, subject->key.protocol, host->index,
					    subject->key.side);
	local.host = local.host ?: host->name;
	connection->from_log = true;
	connection->label = subject->label ?: subject->device;
	*(is_server ? &connection->server : &connection->client) = local;
	*(is_server ? &connection->client : &connection->server) = subject->peer;
	*(is_server ? &connection->server_device : &connection->client_device) = subject->device;
	subject->connection = connection;
	return connection;
}

static __printf(2, 3) void add_words(struct log_phrase *phrase, const char *format, ...)
{
	size_t length = strlen(phrase->text);
	va_list args;

	va_start(args, format);
	vsnprintf(phrase->text + length, sizeof(phrase->text) - length, format, args);
	va_end(args);
}

/* " (node12, vol7, mlx5_1, QP 0x24c, to 192.0.2.54)", and what other hosts say of the peer. */
static void add_place(struct log_phrase *phrase, const struct log_note *note)
{
	const struct log_subject *subject = note->subject;
	const struct log_peer *peer = subject->accused;
	const char *const parts[] = {
		subject->key.host->name, subject->label, note->message.device ?: subject->device
	};
	const char *glue = " (";

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i])
			add_words(phrase, "%s%s", glue, parts[i]);
		glue = parts[i] ? ", " : glue;
	}
	if (known(note->message.qp)) {
		add_words(phrase, "%sQP 0x%llx", glue, note->message.qp);
		glue = ", ";
	}
	if (subject->peer.host) {
		add_words(phrase, "%speer %s", glue, subject->peer.host);
		glue = ", ";
	}
	if (*glue == ',')
		add_words(phrase, ")");
	if (peer && peer->host_count > 1)
		add_words(phrase, "; %u hosts time out towards %s, so suspect it or its link",
			  peer->host_count, peer->address);
	if (!subject->proven_rdma)
		add_words(phrase, "; the log does not say whether this connection uses RDMA");
}

static struct signal_origin origin_of(struct log_reader *reader, const struct log_note *note,
				      struct connection *connection)
{
	return (struct signal_origin){
		.session = reader->session,
		.connection = connection,
		.side = note->subject->key.side,
		.time_ns = note->time_ns,
	};
}

void log_signal_failed_work(struct log_reader *reader, const struct log_note *note,
			    struct connection *connection)
{
	const struct signal_origin at = origin_of(reader, note, connection);
	const struct log_message *message = &note->message;
	struct log_phrase phrase = {};

	add_words(&phrase, "%s failed with %s",
		  message->work ?: message->format->words ?: "a work request",
		  known(message->status) ? wc_status_name(message->status) :
					   "a status that the log leaves out");
	add_place(&phrase, note);
	signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(message->status), "%s",
		      phrase.text);
}

static bool is_iommu_fault(const struct log_note *note, const struct log_note *other)
{
	return other->message.format->meaning == LOG_IOMMU_FAULT;
}

static bool is_earlier_port_down(const struct log_note *note, const struct log_note *other)
{
	return other < note && other->message.format->meaning == LOG_PORT_DOWN;
}

/* The first of @note's repeats, and then all the others at the time of the last. */
static void signal_repeats(const struct log_note *note, const struct signal_origin *at,
			   enum signal_kind kind, const char *detail)
{
	signal_plain(at, kind, detail);
	if (note->count > 1)
		session_signal(at->session, &(struct signal){
			.kind = kind,
			.time_ns = note->last_ns,
			.since_ns = UNKNOWN,
			.connection = at->connection,
			.side = at->side,
			.count = (s64)note->count - 1,
			.detail = detail,
		});
}

static void signal_loss(struct log_reader *reader, const struct log_note *note,
			const struct signal_origin *at)
{
	const struct log_format *format = note->message.format;
	struct log_note *fault = neighbour(reader, note, SAME_FAILURE_NS, is_iommu_fault);
	const struct log_note *port = neighbour(reader, note, SAME_OUTAGE_NS, is_earlier_port_down);
	struct log_phrase phrase = {}, detail = {};

	if (port && !note->subject->down)
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_PORT_DOWN, "the link of %s went down",
			      port->message.device);
	if (is_failed_work(&note->message))
		log_signal_failed_work(reader, note, at->connection);
	if (is_flush(&note->message))
		signal_repeats(note, at, SIGNAL_FLUSH, NULL);
	if (note->subject->down)
		return;
	note->subject->down = true;
	if (format->meaning == LOG_LOST) {
		add_words(&phrase, "%s%s%s", format->words, note->message.reason ? ": " : "",
			  note->message.reason ?: "");
		add_place(&phrase, note);
		signal_printf(at, format->cause == CAUSE_DEVICE_REMOVED ? SIGNAL_DEVICE_REMOVED :
									  SIGNAL_OTHER_CAUSE,
			      format->cause ?: CAUSE_UNKNOWN, "%s", phrase.text);
	}
	if (fault) {
		add_words(&detail, "at the same time the IOMMU refused an access by device %s",
			  fault->message.device);
		fault->subject->troubled = true;
	}
	signal_plain(at, SIGNAL_LOST, detail.text);
}

static void signal_attempts(const struct log_note *note, const struct signal_origin *at)
{
	const struct log_message *message = &note->message;
	struct log_phrase phrase = {};

	add_words(&phrase, "%s", message->reason ?: message->format->words ?: "no reason is given");
	if (known(message->error) && message->error)
		add_words(&phrase, ": %s", errno_name(message->error));
	add_place(&phrase, note);
	signal_repeats(note, at, message->format->meaning == LOG_REJECTED ?
		       SIGNAL_CONNECT_REJECTED : SIGNAL_CONNECT_FAILED, phrase.text);
}

static void emit_failed_requests(const struct log_note *note, const struct signal_origin *at)
{
	for (u64 i = 0; i < note->count && i < 2; i++) {
		struct request request;

		request_init(&request, at->connection->protocol);
		request.op = "UNKNOWN";
		request.salt = note->time_ns + i;
		request.connection = at->connection;
		request.host = at->connection->host;
		request.sides = at->side;
		request.outcome = OUTCOME_FAILED;
		request.status = errno_name(note->message.error);
		request.flags = REQUEST_BEGAN_EARLIER;
		request.end_ns = i ? note->last_ns : note->time_ns;
		request.batch = i && note->count > 2 ? note->count - 1 : 0;
		request.batch_since_ns = note->time_ns;
		session_emit(at->session, &request);
	}
}

static void measure_port(struct log_reader *reader, const struct log_note *note)
{
	const struct log_host *host = note->subject->key.host;
	struct log_phrase port = {};

	add_words(&port, "%s%s%s", note->message.device, host->name ? " of " : "", host->name ?: "");
	session_saw_rdma_fault(reader->session);
	session_measure(reader->session, &(struct measurement){
		.kind = MEASURED_PORT_UP,
		.host = host->index,
		.since_ns = note->time_ns,
		.time_ns = note->time_ns,
		.object = intern_string(port.text),
		.value = note->message.format->meaning == LOG_PORT_UP,
	});
}

static void signal_note(struct log_reader *reader, const struct log_note *note)
{
	const enum log_meaning meaning = note->message.format->meaning;
	struct log_subject *subject = note->subject;
	struct signal_origin at = origin_of(reader, note, subject->connection);

	if (meaning == LOG_PORT_DOWN || meaning == LOG_PORT_UP) {
		measure_port(reader, note);
	} else if (meaning == LOG_CONNECTED || meaning == LOG_CLOSED) {
		if (subject->troubled)
			signal_plain(&at, meaning == LOG_CLOSED ? SIGNAL_CLOSED : SIGNAL_CONNECTED,
				     NULL);
		subject->troubled = false;
		subject->down = false;
	} else if (meaning != LOG_IOMMU_FAULT) {
		at.connection = connection_of(reader, subject);
		subject->troubled |= meaning != LOG_IO_FAILED;
		if (is_trouble(note))
			signal_loss(reader, note, &at);
		else if (meaning != LOG_IO_FAILED)
			signal_attempts(note, &at);
		else if (!subject->down)
			emit_failed_requests(note, &at);
	}
}

/* Any device can cause one, so alone it is a reason to look further, and no more. */
static void signal_lone_iommu_fault(struct log_reader *reader, const struct log_note *note)
{
	const struct signal_origin at = origin_of(reader, note, NULL);

	if (note->message.format->meaning != LOG_IOMMU_FAULT || note->subject->troubled ||
	    !session_source(reader->session, 0)->info->is_log)
		return;
	note->subject->troubled = true;
	session_saw_rdma_fault(reader->session);
	signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
		      "the IOMMU refused an access by device %s, so this is unknown: whether that is an RDMA adapter (see lspci), and which work failed",
		      note->message.device);
}

void log_conclude(struct log_reader *reader)
{
	struct log_note *end = reader->notes + reader->note_count, *note;
	struct log_peer *peers = NULL, *peer, *most;

	join_unnamed(reader, false);
	join_unnamed(reader, true);
	drop_what_events_tell(reader);
	most = count_accusations(reader, &peers);
	join_ranks(reader, most);

	for (int round = !most; round < 2; round++)
		for (note = reader->notes; note < end; note++)
			if (!note->dropped && (most && note->subject->accused == most) == !round)
				signal_note(reader, note);
	for (note = reader->notes; note < end; note++)
		signal_lone_iommu_fault(reader, note);

	peer = peers;
	HASH_CLEAR(hh, peers);
	for (; peer; peer = most) {
		most = peer->hh.next;
		free(peer);
	}
}
