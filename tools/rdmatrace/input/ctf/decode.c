// SPDX-License-Identifier: GPL-2.0
/* Runs libbabeltrace2's graph: the source of one trace, a muxer for its streams, and our sink. */
#include <babeltrace2/babeltrace.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "input/ctf/packet.h"
#include "input/ctf/wire.h"
#include "input/reader.h"
#include "lib/hash.h"

#define ABSENT		(-1)
/* So that the counts move while nothing is wanted, and fit their field. */
#define UNSENT_MAX	(1 << 20)
#define STALL_SECONDS	10
#define WATCHDOG_EVERY	1024

struct member {
	int index;
	enum wire_field kind;
	bool is_signed;
};

struct class {
	UT_hash_handle hh;
	const bt_event_class *key;
	bool wanted;
	u32 number;
	struct member pid, tid, process, cpu;
	s32 trace_pid;		/* a trace of one process names it in its environment */
	unsigned int count;
	struct member fields[WIRE_FIELDS_MAX];
};

struct sender {
	FILE *out;
	const struct event_table *wanted;
	bool all_fields;
	struct class *classes;
	u32 class_count;
	u32 batches;
	s64 origin;
	struct wire_message *message;
};

/* Ends this process if libbabeltrace2 spins. Waiting for the reader takes no CPU time. */
static void reset_watchdog(void)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = STALL_SECONDS }, NULL);
}

static void put_number(struct sender *sender, u64 number)
{
	sender->message->data[sender->message->words++] = number;
}

static void put_string(struct sender *sender, const char *text, size_t limit)
{
	struct wire_message *message = sender->message;
	size_t length = strnlen(text, limit);

	put_number(sender, length);
	message->data[message->words + length / 8] = 0;
	memcpy(&message->data[message->words], text, length);
	message->words += length / 8 + 1;
}

static void send_message(struct sender *sender, enum wire_kind kind)
{
	struct wire_message *message = sender->message;

	message->kind = kind;
	fwrite_unlocked(message, sizeof(*message) + message->words * sizeof(u64), 1, sender->out);
	*message = (struct wire_message){ .first_time = UNKNOWN, .last_time = UNKNOWN };
}

/* The first cause is the innermost, and the only one that says what is wrong. */
static void send_error(struct sender *sender, const char *what)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *cause = "no cause given";
	char *text;

	if (error && bt_error_get_cause_count(error))
		cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
	text = xasprintf("%s: %.*s", what, (int)strcspn(cause, ":\n"), cause);
	put_string(sender, text, 1024);
	send_message(sender, WIRE_DAMAGE);
	free(text);
	if (error)
		bt_error_release(error);
}

static struct member describe_member(const bt_field_class *structure, int index, const char **name)
{
	const bt_field_class_structure_member *member =
		bt_field_class_structure_borrow_member_by_index_const(structure, index);
	const bt_field_class *field =
		bt_field_class_structure_member_borrow_field_class_const(member);
	bt_field_class_type type = bt_field_class_get_type(field);
	bool is_signed = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);

	*name = bt_field_class_structure_member_get_name(member);
	if (type == BT_FIELD_CLASS_TYPE_STRING)
		return (struct member){ index, WIRE_STRING };
	if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER))
		return (struct member){ ABSENT };
	if (bt_field_class_integer_get_preferred_display_base(field) ==
	    BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL)
		return (struct member){ index, WIRE_HEX, is_signed };
	return (struct member){ index, is_signed ? WIRE_SIGNED : WIRE_UNSIGNED, is_signed };
}

static int member_count(const bt_field_class *structure)
{
	return structure ? bt_field_class_structure_get_member_count(structure) : 0;
}

static struct member find_member(const bt_field_class *structure, const char *wanted, bool string)
{
	for (int i = 0; i < member_count(structure); i++) {
		const char *name;
		struct member member = describe_member(structure, i, &name);

		if (!strcmp(name, wanted) && (member.kind == WIRE_STRING) == string)
			return member;
	}
	return (struct member){ ABSENT };
}

static int find_spec(const struct event_table *wanted, const char *full_name)
{
	const char *colon = full_name ? strchr(full_name, ':') : NULL;
	char *provider;
	int index;

	if (!colon)
		return -1;
	provider = xasprintf("%.*s", (int)(colon - full_name), full_name);
	index = event_table_find(wanted, provider, colon + 1);
	free(provider);
	return index;
}

static void find_contexts(struct class *class, const bt_event *event)
{
	const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(class->key);
	const bt_field_class *context =
		bt_stream_class_borrow_event_common_context_field_class_const(stream);
	const bt_value *pid = bt_trace_borrow_environment_entry_value_by_name_const(
		bt_stream_borrow_trace_const(bt_event_borrow_stream_const(event)), "vpid");

	class->pid = find_member(context, "vpid", false);
	class->tid = find_member(context, "vtid", false);
	class->process = find_member(context, "procname", true);
	class->cpu = find_member(bt_stream_class_borrow_packet_context_field_class_const(stream),
				 "cpu_id", false);
	if (pid && bt_value_is_signed_integer(pid))
		class->trace_pid = bt_value_integer_signed_get(pid);
}

static struct class *add_class(struct sender *sender, const bt_event *event)
{
	struct class *class = xzalloc(sizeof(*class));
	const bt_field_class *payload;
	int spec;

	class->key = bt_event_borrow_class_const(event);
	/* The reference keeps its address from being given to another class. */
	bt_event_class_get_ref(class->key);
	HASH_ADD_PTR(sender->classes, key, class);
	spec = find_spec(sender->wanted, bt_event_class_get_name(class->key));
	if (spec < 0 || sender->class_count == WIRE_CLASSES_MAX)
		return class;

	class->wanted = true;
	class->number = sender->class_count++;
	find_contexts(class, event);
	put_number(sender, spec);
	payload = bt_event_class_borrow_payload_field_class_const(class->key);
	for (int i = 0; i < member_count(payload) && class->count < WIRE_FIELDS_MAX; i++) {
		const char *name;
		struct member member = describe_member(payload, i, &name);

		if (member.index == ABSENT ||
		    (!sender->all_fields &&
		     !wire_find_field(sender->wanted->specs[spec], name, member.kind)))
			continue;
		class->fields[class->count++] = member;
		put_number(sender, member.kind);
		put_string(sender, name, WIRE_STRING_MAX);
	}
	sender->message->class = class->number;
	send_message(sender, WIRE_CLASS);
	return class;
}

static u64 member_number(const bt_field *structure, struct member member, s64 fallback)
{
	const bt_field *field;

	if (member.index == ABSENT)
		return fallback;
	field = bt_field_structure_borrow_member_field_by_index_const(structure, member.index);
	return member.is_signed ? (u64)bt_field_integer_signed_get_value(field) :
				  bt_field_integer_unsigned_get_value(field);
}

static const char *member_string(const bt_field *structure, struct member member)
{
	const bt_field *field;

	if (member.index == ABSENT)
		return "";
	field = bt_field_structure_borrow_member_field_by_index_const(structure, member.index);
	/* For an empty string, version 2.0 gives the text that the field had in an earlier event. */
	return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

static u64 uuid_hash(bt_uuid uuid)
{
	u64 halves[2] = {};

	if (uuid)
		memcpy(halves, uuid, sizeof(halves));
	return hash64(hash64(halves[0]) ^ halves[1]);
}

/* LTTng gives its clock the host's boot id. */
static void send_trace(struct sender *sender, const bt_stream *stream)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(class);
	const bt_trace *trace = bt_stream_borrow_trace_const(stream);
	const bt_value *host = bt_trace_borrow_environment_entry_value_by_name_const(trace, "hostname");
	struct wire_trace about = { .tracer_id = uuid_hash(bt_trace_get_uuid(trace)) };
	int64_t origin = 0;

	if (clock) {
		bt_clock_class_cycles_to_ns_from_origin(clock, 0, &origin);
		about.is_unix_time = bt_clock_class_origin_is_unix_epoch(clock);
		about.boot_id = uuid_hash(bt_clock_class_get_uuid(clock));
	}
	sender->origin = bounded(origin, TIME_MAX);
	about.clock_origin_ns = sender->origin;
	memcpy(sender->message->data, &about, sizeof(about));
	sender->message->words = sizeof(about) / sizeof(u64);
	put_string(sender, host && bt_value_is_string(host) ? bt_value_string_get(host) : "",
		   WIRE_STRING_MAX);
	send_message(sender, WIRE_TRACE);
}

/* Times count from where the trace's clock does: for LTTng, from boot. */
static s64 snapshot_time(const struct sender *sender, const bt_clock_snapshot *snapshot)
{
	int64_t time = 0;

	bt_clock_snapshot_get_ns_from_origin(snapshot, &time);
	return bounded(bounded(time, TIME_MAX) - sender->origin, TIME_MAX);
}

static void send_event(struct sender *sender, const bt_message *source)
{
	const bt_event *event = bt_message_event_borrow_event_const(source);
	const bt_event_class *key = bt_event_borrow_class_const(event);
	struct wire_message *message = sender->message;
	const bt_field *context, *payload;
	struct class *class;
	s64 time = 0;

	if (bt_message_event_borrow_stream_class_default_clock_class_const(source))
		time = snapshot_time(sender,
				     bt_message_event_borrow_default_clock_snapshot_const(source));
	HASH_FIND_PTR(sender->classes, &key, class);
	if (!class)
		class = add_class(sender, event);
	if (!message->events++)
		message->first_time = time;
	message->last_time = time;
	if (!class->wanted) {
		if (message->events == UNSENT_MAX)
			send_message(sender, WIRE_COUNTS);
		return;
	}

	context = bt_event_borrow_common_context_field_const(event);
	payload = bt_event_borrow_payload_field_const(event);
	message->class = class->number;
	message->time = time;
	message->pid = member_number(context, class->pid, class->trace_pid);
	message->tid = member_number(context, class->tid, 0);
	message->cpu = -1;
	if (class->cpu.index != ABSENT)
		message->cpu = member_number(bt_packet_borrow_context_field_const(
					     bt_event_borrow_packet_const(event)), class->cpu, -1);
	put_string(sender, member_string(context, class->process), WIRE_STRING_MAX);
	for (const struct member *field = class->fields; field < class->fields + class->count;
	     field++)
		if (field->kind == WIRE_STRING)
			put_string(sender, member_string(payload, *field), WIRE_STRING_MAX);
		else
			put_number(sender, member_number(payload, *field, 0));
	send_message(sender, WIRE_EVENT);
}

static void send_loss(struct sender *sender, const bt_stream *stream, s64 count,
		      const bt_clock_snapshot *begin, const bt_clock_snapshot *end)
{
	s64 since = begin ? snapshot_time(sender, begin) : UNKNOWN;
	s64 until = end ? snapshot_time(sender, end) : UNKNOWN;

	sender->message->time = until;
	put_number(sender, count);
	put_number(sender, since);
	put_number(sender, !!(bt_stream_get_id(stream) & BLOCKED_STREAM));
	send_message(sender, WIRE_LOSS);
}

static void send_lost_events(struct sender *sender, const bt_message *loss)
{
	const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(loss);
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const bt_clock_snapshot *from, *to;
	uint64_t count;

	if (!bt_message_discarded_events_get_count(loss, &count) || count >= BIT(48))
		count = UNKNOWN;
	if (!bt_stream_class_discarded_events_have_default_clock_snapshots(class)) {
		send_loss(sender, stream, count, NULL, NULL);
		return;
	}
	from = bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(loss);
	to = bt_message_discarded_events_borrow_end_default_clock_snapshot_const(loss);
	send_loss(sender, stream, count, from, to);
}

static void send_lost_packets(struct sender *sender, const bt_message *loss)
{
	const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(loss);
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const bt_clock_snapshot *from, *to;

	if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(class)) {
		send_loss(sender, stream, UNKNOWN, NULL, NULL);
		return;
	}
	from = bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(loss);
	to = bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(loss);
	send_loss(sender, stream, UNKNOWN, from, to);
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *argument)
{
	struct sender *sender = argument;
	bt_message_array_const messages;
	uint64_t count;

	switch (bt_message_iterator_next(iterator, &messages, &count)) {
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
		break;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
	default:
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
	}
	if (sender->batches++ % WATCHDOG_EVERY == 0)
		reset_watchdog();
	for (uint64_t i = 0; i < count; i++) {
		bt_message_type type = bt_message_get_type(messages[i]);

		if (type == BT_MESSAGE_TYPE_EVENT)
			send_event(sender, messages[i]);
		else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING && !known(sender->origin))
			send_trace(sender,
				   bt_message_stream_beginning_borrow_stream_const(messages[i]));
		else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
			send_lost_events(sender, messages[i]);
		else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
			send_lost_packets(sender, messages[i]);
		bt_message_put_ref(messages[i]);
	}
	return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* bt_plugin_find() would load them all again for each name. */
static const bt_plugin_set *load_plugins(void)
{
	const bt_plugin_set *plugins = NULL;

	bt_plugin_find_all(BT_FALSE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugins);
	return plugins;
}

static const bt_plugin *find_plugin(const bt_plugin_set *plugins, const char *name)
{
	for (u64 i = 0; plugins && i < bt_plugin_set_get_plugin_count(plugins); i++) {
		const bt_plugin *plugin = bt_plugin_set_borrow_plugin_by_index_const(plugins, i);

		if (!strcmp(bt_plugin_get_name(plugin), name))
			return plugin;
	}
	return NULL;
}

static const bt_component_source *add_trace(bt_graph *graph, const bt_plugin *ctf, const char *path)
{
	const bt_component_source *source = NULL;
	bt_value *parameters = bt_value_map_create(), *inputs;

	bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
	bt_value_array_append_string_element(inputs, path);
	if (bt_graph_add_source_component(graph,
			bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
			path, parameters, BT_LOGGING_LEVEL_NONE, &source))
		source = NULL;
	bt_value_put_ref(parameters);
	return source;
}

static bool connect_streams(bt_graph *graph, const bt_component_source *source,
			    const bt_component_filter *muxer)
{
	for (u64 i = 0; i < bt_component_source_get_output_port_count(source); i++) {
		u64 free_port = bt_component_filter_get_input_port_count(muxer) - 1;
		const bt_port_output *out;
		const bt_port_input *in;

		out = bt_component_source_borrow_output_port_by_index_const(source, i);
		in = bt_component_filter_borrow_input_port_by_index_const(muxer, free_port);
		if (bt_graph_connect_ports(graph, out, in, NULL))
			return false;
	}
	return true;
}

static const char *run_graph(struct sender *sender, bt_graph *graph, const bt_plugin_set *plugins,
			     const char *path, bool alone)
{
	const bt_plugin *ctf = find_plugin(plugins, "ctf"), *utils = find_plugin(plugins, "utils");
	const bt_component_source *source;
	const bt_component_filter *muxer;
	const bt_component_sink *sink;

	if (!ctf || !utils || !graph)
		return "libbabeltrace2 lacks its plugins \"ctf\" and \"utils\"";
	if (bt_graph_add_filter_component(graph,
			bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer"),
			"muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
	    bt_graph_add_simple_sink_component(graph, "sink", NULL, consume, NULL, sender, &sink) ||
	    bt_graph_connect_ports(graph,
			bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
			bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL))
		return "libbabeltrace2 cannot be set up";
	source = add_trace(graph, ctf, path);
	if (source && connect_streams(graph, source, muxer))
		return bt_graph_run(graph) ? "the CTF trace is corrupt" : NULL;
	if (ctf_is_version_2(path))
		return "this trace is in CTF 2, which needs libbabeltrace2 2.1 or later; or record with \"lttng create --trace-format=ctf-1.8\"";
	return alone ? "the CTF trace cannot be opened" : "one of its CTF traces cannot be opened";
}

static void forget_classes(struct sender *sender)
{
	struct class *class = sender->classes, *next;

	HASH_CLEAR(hh, sender->classes);
	for (; class; class = next) {
		next = class->hh.next;
		bt_event_class_put_ref(class->key);
		free(class);
	}
	sender->class_count = 0;
}

/* The process ends after this, so only what grows with the number of traces is freed. */
void ctf_decode(const struct ctf_traces *traces, unsigned int first, unsigned int end, FILE *out)
{
	static struct sender sender;
	const bt_plugin_set *plugins;

	sender = (struct sender){
		.out = out,
		.wanted = traces->wanted,
		.all_fields = traces->all_fields,
		.message = xzalloc(WIRE_MESSAGE_MAX),
	};
	sender.message->first_time = UNKNOWN;
	sender.message->last_time = UNKNOWN;
	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	plugins = load_plugins();
	for (unsigned int i = first; i < end; i++) {
		bt_graph *graph = bt_graph_create(0);
		const char *error;

		reset_watchdog();
		sender.origin = UNKNOWN;
		error = run_graph(&sender, graph, plugins, traces->paths[i], traces->count == 1);
		if (error)
			send_error(&sender, error);
		/* Ahead of the trace's end, so that a crash here is not taken for the next one's. */
		forget_classes(&sender);
		bt_graph_put_ref(graph);
		send_message(&sender, WIRE_END);
		fflush(out);
	}
}
