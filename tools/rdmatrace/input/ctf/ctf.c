// SPDX-License-Identifier: GPL-2.0
/* A folder of CTF traces, as a source. */
#include <fts.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "input/child.h"
#include "input/ctf/wire.h"
#include "input/needs.h"
#include "input/reader.h"

#define BUFFER_SIZE	(64 << 10)

struct ctf_field {
	const char *name;
	enum wire_field kind;
	const struct field_spec *spec;	/* NULL if it is only printed */
};

struct ctf_class {
	unsigned int spec_index;
	struct needs needs;
	unsigned int count;
	struct ctf_field fields[WIRE_FIELDS_MAX];
};

struct ctf_source {
	struct source source;
	const struct event_table *wanted;
	struct ctf_traces traces;
	bool salvaged[CTF_TRACES_MAX];
	char *temporary;	/* the folder, if it goes when this is closed */

	struct child decoder;
	FILE *in;
	char buffer[BUFFER_SIZE];
	struct wire_message *message;
	bool message_waits;
	bool damage_marked;
	struct ctf_class *classes;
	unsigned int class_count;
	struct event event;
};

static struct ctf_source *to_ctf(struct source *source)
{
	return container_of(source, struct ctf_source, source);
}

static void run_decoder(int socket, void *argument)
{
	static char buffer[BUFFER_SIZE];
	const struct ctf_source *ctf = argument;
	FILE *out = fdopen(socket, "w");

	/* Room to run ahead while the reader is not scheduled. The kernel may give less. */
	setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){ 16 * BUFFER_SIZE }, sizeof(int));
	if (out && !setvbuf(out, buffer, _IOFBF, sizeof(buffer)))
		ctf_decode(&ctf->traces, ctf->wanted, out);
}

static void start_decoder(struct ctf_source *ctf)
{
	child_start(&ctf->decoder, run_decoder, ctf);
	ctf->in = fdopen(dup(ctf->decoder.socket), "r");
	if (!ctf->in || setvbuf(ctf->in, ctf->buffer, _IOFBF, sizeof(ctf->buffer)))
		die("cannot read CTF: %m");
	ctf->class_count = 0;
	ctf->message_waits = false;
}

static void stop_decoder(struct ctf_source *ctf)
{
	child_stop(&ctf->decoder);
	if (ctf->in)
		fclose(ctf->in);
	ctf->in = NULL;
}

static const char *take_string(const u64 **data, u32 *length)
{
	const char *text = (const char *)(*data + 1);

	*length = **data;
	*data += 2 + *length / 8;
	return text;
}

static void add_class(struct ctf_source *ctf)
{
	const u64 *data = ctf->message->data, *end = data + ctf->message->words;
	struct ctf_class *class;
	u32 length;

	ctf->classes = xreallocarray(ctf->classes, ctf->class_count + 1, sizeof(*class));
	class = &ctf->classes[ctf->class_count++];
	class->spec_index = *data++;
	needs_init(&class->needs, ctf->wanted->specs[class->spec_index]);
	for (class->count = 0; data < end; class->count++) {
		struct ctf_field *field = &class->fields[class->count];

		field->kind = *data++;
		field->name = intern_string(take_string(&data, &length));
		field->spec = wire_find_field(ctf->wanted->specs[class->spec_index], field->name,
					      field->kind);
	}
}

/* Reads up to the next event or loss. */
static bool receive(struct ctf_source *ctf)
{
	struct wire_message *message = ctf->message;
	struct source *source = &ctf->source;

	while (ctf->in) {
		if (fread_unlocked(message, sizeof(*message), 1, ctf->in) != 1 ||
		    fread_unlocked(message->data, sizeof(u64), message->words, ctf->in) !=
		    message->words) {
			source_damage(source,
				      "the CTF trace is corrupt: libbabeltrace2 gave up after %llu events",
				      source->info.events);
			stop_decoder(ctf);
			break;
		}
		source_count(source, message->events, message->first_time, message->last_time);
		if (message->kind == WIRE_EVENT || message->kind == WIRE_LOSS)
			return true;
		if (message->kind == WIRE_CLOCK)
			source->info.wall_offset_ns = message->time;
		else if (message->kind == WIRE_CLASS)
			add_class(ctf);
		else if (message->kind == WIRE_DAMAGE)
			source_damage(source, "%s", (const char *)(message->data + 1));
		else if (message->kind == WIRE_END)
			stop_decoder(ctf);
	}
	return false;
}

/* Only the fields of an event's first spec come from the decoder. */
static bool ctf_read_as(const struct event *event, unsigned int spec_index, struct event *out)
{
	return false;
}

static void decode_event(struct ctf_source *ctf, struct event *event)
{
	const struct wire_message *message = ctf->message;
	const struct ctf_class *class = &ctf->classes[message->class];
	const u64 *data = message->data;
	struct value value = {};

	event->spec_index = class->spec_index;
	event->spec = ctf->wanted->specs[class->spec_index];
	event->name = event->spec->name;
	event->read_as = ctf_read_as;
	event->pid = message->pid;
	event->tid = message->tid;
	event->cpu = message->cpu >= 0 && message->cpu < CPUS_MAX ? message->cpu : -1;
	event->present = 0;
	take_string(&data, &value.length);
	for (unsigned int i = 0; i < class->count; i++) {
		const struct ctf_field *field = &class->fields[i];

		if (field->kind == WIRE_STRING)
			value.bytes = take_string(&data, &value.length);
		else
			value.number = *data++;
		if (field->spec) {
			event->values[field->spec->slot] = value;
			event->present |= BIT(field->spec->slot);
		}
	}
	event->lacks = needs_unmet(&class->needs, event->present);
}

static struct event *ctf_next(struct source *source)
{
	struct ctf_source *ctf = to_ctf(source);
	const struct wire_message *message = ctf->message;
	struct event *event = &ctf->event;

	if (!ctf->message_waits && !receive(ctf)) {
		/* What damage hid is lost, as if the tracer had dropped it. */
		if (!source->info.damage || ctf->damage_marked || !source->info.events)
			return NULL;
		ctf->damage_marked = true;
		event->time = source->info.last_time;
		event->cpu = -1;
		source_mark_damage(source, event, UNKNOWN);
		return event;
	}
	ctf->message_waits = false;
	event->time = known(message->time) ? message->time : max64(source->info.last_time, 0);
	if (message->kind == WIRE_EVENT) {
		decode_event(ctf, event);
	} else {
		event->cpu = -1;
		source_mark_loss(source, event, message->data[0], message->data[1], false);
	}
	return event;
}

static const char *ctf_process(struct source *source, const struct event *event)
{
	const u64 *data = to_ctf(source)->message->data;
	u32 length = 0;
	const char *name = event->spec ? take_string(&data, &length) : NULL;

	return length ? intern(name, length) : NULL;
}

static void print_field(FILE *out, const struct ctf_field *field, const u64 **data)
{
	const char *symbol = NULL;
	u32 length;

	if (field->kind == WIRE_STRING) {
		fputs(take_string(data, &length), out);
		return;
	}
	if (field->spec && field->spec->symbols)
		symbol = symbol_name(field->spec->symbols, **data);
	if (symbol)
		fputs(symbol, out);
	else
		fprintf(out, field->kind == WIRE_HEX ? "0x%llx" :
			     field->kind == WIRE_SIGNED ? "%lld" : "%llu", **data);
	++*data;
}

static char *ctf_describe(struct source *source, const struct event *event)
{
	struct ctf_source *ctf = to_ctf(source);
	const u64 *data = ctf->message->data;
	const struct ctf_class *class;
	size_t size;
	char *text;
	u32 length;
	FILE *out;

	if (!event->spec)
		return xstrdup("");
	class = &ctf->classes[ctf->message->class];
	out = open_memstream(&text, &size);
	if (!out)
		die("out of memory");
	take_string(&data, &length);
	for (unsigned int i = 0; i < class->count; i++) {
		fprintf(out, "%s%s=", i ? " " : "", class->fields[i].name);
		print_field(out, &class->fields[i], &data);
	}
	fclose(out);
	return text;
}

static void ctf_rewind(struct source *source)
{
	struct ctf_source *ctf = to_ctf(source);

	stop_decoder(ctf);
	source_reset_counts(source);
	ctf->damage_marked = false;
	start_decoder(ctf);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

static void ctf_close(struct source *source)
{
	struct ctf_source *ctf = to_ctf(source);

	stop_decoder(ctf);
	for (unsigned int i = 0; i < ctf->traces.count; i++) {
		if (ctf->salvaged[i])
			ctf_salvage_remove(ctf->traces.paths[i]);
		free(ctf->traces.paths[i]);
	}
	if (ctf->temporary)
		nftw(ctf->temporary, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(ctf->temporary);
	free(ctf->classes);
	free(ctf->message);
	free(source->info.damage);
	free(ctf);
}

static const struct source_ops ctf_ops = {
	.next = ctf_next,
	.process = ctf_process,
	.describe = ctf_describe,
	.rewind = ctf_rewind,
	.close = ctf_close,
};

static void add_trace(struct ctf_source *ctf, const FTSENT *metadata)
{
	char *path = xasprintf("%.*s", metadata->fts_pathlen - metadata->fts_namelen,
			       metadata->fts_path);
	char *damage, *copy = ctf_salvage(path, &damage);

	if (damage)
		source_damage(&ctf->source, "%s", damage);
	free(damage);
	if (copy)
		free(path);
	ctf->salvaged[ctf->traces.count] = copy;
	ctf->traces.paths[ctf->traces.count++] = copy ? copy : path;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static char *find_traces(struct ctf_source *ctf, const char *folder)
{
	char *const roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	char *error = NULL;
	FTSENT *entry;

	if (!walk)
		return xasprintf("%m");
	for (int seen = 0; !error && (entry = fts_read(walk)); seen++) {
		bool is_trace = entry->fts_info == FTS_F && !strcmp(entry->fts_name, "metadata");

		if (entry->fts_info == FTS_DNR)
			source_damage(&ctf->source, "cannot read the folder %s: %s",
				      entry->fts_path, strerror(entry->fts_errno));
		else if (entry->fts_info == FTS_D && entry->fts_level >= FOLDER_DEPTH_MAX)
			fts_set(walk, entry, FTS_SKIP);
		else if (seen > FOLDER_ENTRIES_MAX ||
			 (is_trace && ctf->traces.count == CTF_TRACES_MAX))
			error = xasprintf("this folder has more than the limit of %d CTF traces "
					  "or %d files", CTF_TRACES_MAX, FOLDER_ENTRIES_MAX);
		else if (is_trace && !ctf_metadata_is_whole(entry->fts_path))
			source_damage(&ctf->source, "%s is cut short or corrupt", entry->fts_path);
		else if (is_trace)
			add_trace(ctf, entry);
	}
	fts_close(walk);
	if (!error && !ctf->traces.count)
		error = xstrdup(ctf->source.info.damage ? ctf->source.info.damage :
			"this folder holds no CTF trace: it has no file \"metadata\"");
	return error;
}

struct source *ctf_open(const char *folder, bool temporary, const struct event_table *wanted,
			bool all_fields, char **error)
{
	struct ctf_source *ctf = xzalloc(sizeof(*ctf));
	struct source *source = &ctf->source;

	source->ops = &ctf_ops;
	source->info.format = "CTF";
	source->info.wall_offset_ns = UNKNOWN;
	source_reset_counts(source);
	ctf->wanted = wanted;
	ctf->temporary = temporary ? xstrdup(folder) : NULL;
	ctf->traces.all_fields = all_fields;
	ctf->event.source = source;
	ctf->message = xzalloc(WIRE_MESSAGE_MAX);
	*error = find_traces(ctf, folder);
	if (!*error) {
		start_decoder(ctf);
		ctf->message_waits = receive(ctf);
		if (source->info.damage && !source->info.events && !ctf->message_waits)
			*error = xstrdup(source->info.damage);
	}
	if (!*error)
		return source;
	ctf_close(source);
	return NULL;
}
