// SPDX-License-Identifier: GPL-2.0
/* A folder of CTF traces, as a source: their events are merged by time. */
#include <fts.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "input/ctf/feed.h"
#include "input/needs.h"
#include "input/origin.h"
#include "input/reader.h"
#include "lib/heap.h"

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

struct ctf_trace {
	const struct wire_message *message;	/* its next event or loss */
	const struct trace_origin *origin;	/* NULL until the decoder has opened it */
	s64 shift_ns;				/* from its clock to the source's */
	struct ctf_class *classes;
	unsigned int class_count;
	s64 rank;
	struct saved_ring ring;
	bool salvaged, damaged;
};

struct ctf_head {
	s64 time;
	struct ctf_trace *trace;
};

struct ctf_source {
	struct source source;
	const struct event_table *wanted;
	struct ctf_traces traces;
	char *temporary;	/* the folder, if it goes when this is closed */
	/* One for each of @traces. */
	struct ctf_trace *each;
	struct feed *feeds;
	struct ctf_head *heads;

	unsigned int head_count;
	bool head_taken;	/* the first was handed out, and lasts until the next call */
	unsigned int wraps_checked, damage_checked, damage_marked;
	s64 clock_origin_ns;	/* of the first trace */
	struct trace_origins origins;
	struct event event;
};

static struct ctf_source *to_ctf(struct source *source)
{
	return container_of(source, struct ctf_source, source);
}

static const char *take_string(const u64 **data, u32 *length)
{
	const char *text = (const char *)(*data + 1);

	*length = **data;
	*data += 2 + *length / 8;
	return text;
}

static void add_class(struct ctf_source *ctf, struct ctf_trace *trace)
{
	const u64 *data = trace->message->data, *end = data + trace->message->words;
	struct ctf_class *class;
	u32 length;

	trace->classes = xreallocarray(trace->classes, trace->class_count + 1, sizeof(*class));
	class = &trace->classes[trace->class_count++];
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

static void place_trace(struct ctf_source *ctf, struct ctf_trace *trace)
{
	const struct wire_trace *about = (const void *)trace->message->data;
	const u64 *data = (const void *)(about + 1);
	struct machine *machine;
	const char *host;
	u32 length;

	host = take_string(&data, &length);
	trace->origin = origin_get(&ctf->origins, length ? intern(host, length) : NULL,
				   about->boot_id, about->tracer_id, trace->rank);
	ctf->source.info.machines = table_count(&ctf->origins.machines);
	machine = trace->origin->machine;
	/* Each tracer reads the wall clock for itself, but those of one boot share their clock. */
	if (!about->boot_id || !known(machine->clock_origin_ns))
		machine->clock_origin_ns = about->clock_origin_ns;
	if (!known(ctf->clock_origin_ns)) {
		ctf->clock_origin_ns = about->clock_origin_ns;
		ctf->source.info.wall_offset_ns = about->is_unix_time ? about->clock_origin_ns : UNKNOWN;
	}
	trace->shift_ns = bounded(bounded(machine->clock_origin_ns - ctf->clock_origin_ns, TIME_MAX) -
				  machine->ahead_ns, TIME_MAX);
}

static s64 shifted(const struct ctf_trace *trace, s64 time)
{
	return known(time) ? bounded(time + trace->shift_ns, TIME_MAX) : UNKNOWN;
}

static void count_events(struct ctf_source *ctf, const struct ctf_trace *trace)
{
	const struct wire_message *message = trace->message;

	source_count(&ctf->source, message->events, shifted(trace, message->first_time),
		     shifted(trace, message->last_time));
}

/* Reads @head's trace up to its next event or loss. False at its end. */
static bool advance(struct ctf_source *ctf, struct ctf_head *head)
{
	struct ctf_trace *trace = head->trace;
	struct feed *feed = &ctf->feeds[trace - ctf->each];
	const struct wire_message *message;

	do {
		message = feed_next(feed);
		trace->message = message;
		if (!message) {
			source_damage(&ctf->source,
				      "the CTF trace is corrupt: libbabeltrace2 gave up after %llu events",
				      ctf->source.info.events);
			trace->damaged = true;
			break;
		}
		if (message->kind == WIRE_EVENT || message->kind == WIRE_LOSS) {
			/* A gap is announced at its start. */
			s64 time = message->kind == WIRE_EVENT ? message->time : (s64)message->data[1];

			head->time = known(time) ? shifted(trace, time) : head->time;
			return true;
		}
		count_events(ctf, trace);
		if (message->kind == WIRE_TRACE) {
			place_trace(ctf, trace);
		} else if (message->kind == WIRE_CLASS) {
			add_class(ctf, trace);
		} else if (message->kind == WIRE_DAMAGE) {
			source_damage(&ctf->source, "%s", (const char *)(message->data + 1));
			trace->damaged = true;
		}
	} while (message->kind != WIRE_END);
	feed_stop(feed);
	return false;
}

static bool comes_before(const struct ctf_head *a, const struct ctf_head *b)
{
	return a->time != b->time ? a->time < b->time : a->trace < b->trace;
}

DEFINE_HEAP(heads, struct ctf_head, comes_before)

static void start_traces(struct ctf_source *ctf)
{
	ctf->head_count = 0;
	ctf->head_taken = false;
	ctf->wraps_checked = 0;
	ctf->damage_checked = 0;
	ctf->damage_marked = 0;
	for (unsigned int i = 0; i < ctf->traces.count; i++) {
		struct ctf_head head = { UNKNOWN, &ctf->each[i] };

		head.trace->class_count = 0;
		feed_start(&ctf->feeds[i], &ctf->traces, i);
		if (advance(ctf, &head))
			heads_push(ctf->heads, ctf->head_count++, head);
	}
}

/* Only the fields of an event's first spec come from the decoder. */
static bool ctf_read_as(const struct event *event, unsigned int spec_index, struct event *out)
{
	return false;
}

static void decode_event(struct ctf_source *ctf, struct event *event)
{
	const struct wire_message *message = ctf->heads->trace->message;
	const struct ctf_class *class = &ctf->heads->trace->classes[message->class];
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

/* What damage hid is lost, as if its tracer had dropped it. */
static struct event *next_damage(struct ctf_source *ctf)
{
	struct source *source = &ctf->source;
	struct event *event = &ctf->event;

	while (ctf->damage_checked < ctf->traces.count && !ctf->each[ctf->damage_checked].damaged)
		ctf->damage_checked++;
	if (!source->info.damage || !source->info.events ||
	    (ctf->damage_checked == ctf->traces.count && ctf->damage_marked))
		return NULL;
	ctf->damage_marked++;
	event->origin = ctf->damage_checked < ctf->traces.count ?
			ctf->each[ctf->damage_checked++].origin : NULL;
	event->time = source->info.last_time;
	event->cpu = -1;
	source_mark_damage(source, event, UNKNOWN);
	return event;
}

/* These come first, as a gap is announced at its start. */
static struct event *next_wrap(struct ctf_source *ctf)
{
	struct event *event = &ctf->event;

	while (ctf->wraps_checked < ctf->traces.count) {
		const struct ctf_trace *trace = &ctf->each[ctf->wraps_checked++];

		if (!known(trace->ring.whole_since_ns) || !trace->origin)
			continue;
		event->origin = trace->origin;
		event->time = shifted(trace, trace->ring.whole_since_ns);
		event->cpu = -1;
		source_mark_loss(&ctf->source, event, UNKNOWN, UNKNOWN, true);
		return event;
	}
	return NULL;
}

static struct event *ctf_next(struct source *source)
{
	struct ctf_source *ctf = to_ctf(source);
	const struct wire_message *message;
	struct event *event = &ctf->event;
	const struct ctf_trace *trace;

	if (next_wrap(ctf))
		return event;
	if (ctf->head_taken && advance(ctf, ctf->heads))
		heads_sift_down(ctf->heads, ctf->head_count, 0);
	else if (ctf->head_taken)
		heads_pop(ctf->heads, ctf->head_count--);
	ctf->head_taken = ctf->head_count;
	if (!ctf->head_count)
		return next_damage(ctf);

	trace = ctf->heads->trace;
	message = trace->message;
	count_events(ctf, trace);
	event->origin = trace->origin;
	event->time = known(message->time) ? shifted(trace, message->time) :
					     max64(source->info.last_time, 0);
	if (message->kind == WIRE_EVENT) {
		decode_event(ctf, event);
	} else {
		event->cpu = -1;
		source_mark_loss(source, event, message->data[0], shifted(trace, message->data[1]),
				 false);
		event->lost.blocked = message->data[2];
	}
	return event;
}

static const char *ctf_process(struct source *source, const struct event *event)
{
	const char *name;
	const u64 *data;
	u32 length;

	if (!event->spec)
		return NULL;
	data = to_ctf(source)->heads->trace->message->data;
	name = take_string(&data, &length);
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
	const struct ctf_trace *trace = to_ctf(source)->heads->trace;
	const struct ctf_class *class;
	const u64 *data;
	size_t size;
	char *text;
	u32 length;
	FILE *out;

	if (!event->spec)
		return xstrdup("");
	data = trace->message->data;
	class = &trace->classes[trace->message->class];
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
	source_reset_counts(source);
	start_traces(to_ctf(source));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

static void remove_trace(struct ctf_source *ctf, unsigned int index)
{
	if (ctf->each[index].salvaged)
		ctf_salvage_remove(ctf->traces.paths[index]);
	free(ctf->traces.paths[index]);
}

static void ctf_close(struct source *source)
{
	struct ctf_source *ctf = to_ctf(source);

	for (unsigned int i = 0; i < ctf->traces.count; i++) {
		feed_free(&ctf->feeds[i]);
		free(ctf->each[i].classes);
		remove_trace(ctf, i);
	}
	if (ctf->temporary)
		nftw(ctf->temporary, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	free(ctf->temporary);
	origins_free(&ctf->origins);
	free(ctf->traces.paths);
	free(ctf->each);
	free(ctf->feeds);
	free(ctf->heads);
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

/* "rank3" names a rank. Of the path that the user gave, only the last part counts. */
static s64 rank_of_trace(const char *folder, const char *path)
{
	size_t own = strlen(folder);

	while (own > 1 && folder[own - 1] == '/')
		own--;
	while (own && folder[own - 1] != '/')
		own--;
	return rank_in_path(path + own);
}

/* Saves of one ring repeat each other's events, so only the latest is read. */
static void drop_older_save(struct ctf_source *ctf)
{
	unsigned int last = ctf->traces.count - 1, other = 0;
	const struct saved_ring *ring = &ctf->each[last].ring;
	unsigned int older;

	while (ring->id && other < last && ctf->each[other].ring.id != ring->id)
		other++;
	if (!ring->id || other == last)
		return;
	older = ctf->each[other].ring.end_ns <= ring->end_ns ? other : last;
	if (!ctf->source.info.passed_over++)
		ctf->source.info.first_passed_over = intern_string(ctf->traces.paths[older]);
	remove_trace(ctf, older);
	ctf->each[older] = ctf->each[last];
	ctf->traces.paths[older] = ctf->traces.paths[last];
	ctf->traces.count--;
}

static void add_trace(struct ctf_source *ctf, const char *folder, const FTSENT *metadata)
{
	char *path = xasprintf("%.*s", metadata->fts_pathlen - metadata->fts_namelen,
			       metadata->fts_path);
	char *damage, *copy = ctf_salvage(path, &damage);
	unsigned int index = ctf->traces.count++;

	ctf->each = xreallocarray(ctf->each, index + 1, sizeof(*ctf->each));
	ctf->each[index] = (struct ctf_trace){
		.rank = rank_of_trace(folder, path),
		.ring = ctf_saved_ring(path),
		.salvaged = copy,
		.damaged = damage,
	};
	if (damage)
		source_damage(&ctf->source, "%s", damage);
	free(damage);
	if (copy)
		free(path);
	ctf->traces.paths = xreallocarray(ctf->traces.paths, index + 1, sizeof(char *));
	ctf->traces.paths[index] = copy ? copy : path;
	drop_older_save(ctf);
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
			add_trace(ctf, folder, entry);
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
	ctf->traces.wanted = wanted;
	ctf->traces.all_fields = all_fields;
	ctf->clock_origin_ns = UNKNOWN;
	ctf->event.source = source;
	*error = find_traces(ctf, folder);
	ctf->feeds = xzalloc((ctf->traces.count + 1) * sizeof(*ctf->feeds));
	ctf->heads = xzalloc((ctf->traces.count + 1) * sizeof(*ctf->heads));
	if (!*error)
		*error = feeds_spool(ctf->feeds, &ctf->traces);
	if (!*error) {
		start_traces(ctf);
		if (source->info.damage && !source->info.events && !ctf->head_count)
			*error = xstrdup(source->info.damage);
	}
	if (!*error)
		return source;
	ctf_close(source);
	return NULL;
}
