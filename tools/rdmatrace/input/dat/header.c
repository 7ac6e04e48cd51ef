// SPDX-License-Identifier: GPL-2.0
/*
 * The container, as in trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). Version 6
 * is one fixed sequence. Version 7 has sections, found through a chain of
 * option lists.
 */
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "input/dat/file.h"

#define MAGIC_SIZE	10
#define LABEL_SIZE	10
#define OPTION_MAX	(4 << 20)
#define OPTIONS_MAX	65536
#define INSTANCES_MAX	1024

struct parser {
	struct dat_file *file;
	struct dat_scratch scratch;
	unsigned int options;
	const char *clock;
	bool has_clock_option;
	bool is_journal;
	const char *stats_instance;
	u64 sections[OPTION_IDS];
	unsigned int instance_count;
	struct {
		u64 offset;
		const char *name;
	} instances[INSTANCES_MAX];
};

static bool broken(struct dat_file *file, const struct cursor *cursor, const char *what)
{
	if (cursor->failed && !cursor->bytes && cursor->end == file->size)
		source_damage(file->source,
			      "the file is cut short or corrupt: it ends at byte %llu, but %s at byte %llu goes on",
			      file->size, what, cursor->at);
	else if (cursor->bytes)
		source_damage(file->source, "%s is corrupt", what);
	else
		source_damage(file->source, "%s is corrupt at byte %llu", what, cursor->at);
	return false;
}

static bool latency_format(struct dat_file *file)
{
	source_damage(file->source,
		      "it holds a latency tracer's text; read what \"trace-cmd report\" prints of it");
	return false;
}

/* The kernel lists its clocks, with the one in use in brackets. */
static const char *chosen_clock(const char *text)
{
	const char *open = strchr(text, '[');

	text = open ? open + 1 : text;
	return *text ? intern(text, strcspn(text, "]\n ")) : NULL;
}

static bool open_section(struct parser *parser, u64 offset, unsigned int id, const char *what,
			 struct cursor *cursor)
{
	struct dat_file *file = parser->file;
	struct dat_section section;
	const char *problem;
	size_t size;

	*cursor = cursor_at(file, offset);
	if (!cursor_section(cursor, &section) || section.id != id)
		return broken(file, cursor, what);
	if (!section.packed)
		return true;
	problem = dat_unpack(cursor, &parser->scratch, DAT_SECTION_MAX, &size);
	if (problem) {
		source_damage(file->source, "%s at byte %llu %s", what, offset, problem);
		return false;
	}
	*cursor = (struct cursor){ .file = file, .bytes = parser->scratch.plain, .end = size };
	return true;
}

static void read_buffer_option(struct parser *parser, struct cursor *option)
{
	struct dat_file *file = parser->file;
	struct cursor data = cursor_at(file, cursor_number(option, 8));
	struct dat_ring ring = { .instance = cursor_string(option) };
	struct dat_section section;
	const char *clock;

	if (parser->instance_count == INSTANCES_MAX) {
		source_damage(file->source, "it has more than the limit of %d instances",
			      INSTANCES_MAX);
		return;
	}
	parser->instances[parser->instance_count].offset = data.at;
	parser->instances[parser->instance_count++].name = ring.instance;
	if (file->version == 6)
		return;

	clock = chosen_clock(cursor_string(option));
	ring.page_size = cursor_number(option, 4);
	if (!cursor_section(&data, &section) || section.id != OPTION_BUFFER) {
		broken(file, &data, "the header of a buffer");
		section.packed = file->compression != DAT_PLAIN;
	}
	ring.compressed = section.packed;
	for (u32 count = cursor_number(option, 4); count && !option->failed; count--) {
		ring.cpu = cursor_number(option, 4);
		ring.offset = cursor_number(option, 8);
		ring.size = cursor_number(option, 8);
		dat_add_ring(file, &ring, clock);
	}
}

static void read_option(struct parser *parser, unsigned int id, struct cursor *option)
{
	struct dat_file *file = parser->file;
	struct source_info *info = &file->source->info;
	const char *text = (const char *)option->bytes;

	switch (id) {
	case OPTION_DATE:
		info->wall_offset_ns = bounded(strtoll(text, NULL, 0), TIME_MAX / 1000) * 1000;
		break;
	case OPTION_OFFSET:
		file->time_offset = bounded(file->time_offset +
					    bounded(strtoll(text, NULL, 0), TIME_MAX), TIME_MAX);
		break;
	case OPTION_CPU_STATS:
		if (strncmp(text, DAT_PARTIAL_NOTE, strlen(DAT_PARTIAL_NOTE)) != 0) {
			dat_read_losses(file, text, &parser->stats_instance);
			break;
		}
		text += strlen(DAT_PARTIAL_NOTE);
		source_damage(file->source, "%.*s", (int)strcspn(text, "\n"), text);
		break;
	case OPTION_BUFFER:
		read_buffer_option(parser, option);
		break;
	case OPTION_TRACE_CLOCK:
		parser->has_clock_option = true;
		parser->clock = chosen_clock(text);
		break;
	case OPTION_UNAME:
		/* "Linux HOST RELEASE MACHINE" */
		text = strchr(text, ' ');
		text = text ? strchr(text + 1, ' ') : NULL;
		if (text)
			info->kernel = intern(text + 1, strcspn(text + 1, "\n "));
		break;
	case OPTION_TSC2NSEC:
		file->tsc_multiplier = cursor_number(option, 4);
		file->tsc_shift = cursor_number(option, 4);
		option->failed |= file->tsc_shift > 32;
		if (option->failed)
			file->tsc_multiplier = 0;
		break;
	case OPTION_BUFFER_TEXT:
		latency_format(file);
		break;
	case OPTION_PAGE_FORMAT ... OPTION_PROCESS_NAMES:
		parser->sections[id] = cursor_number(option, 8);
		break;
	}
	if (option->failed)
		broken(file, option, "an option");
}

/* Leaves @cursor after the id of the option that ends the list. */
static bool read_options(struct parser *parser, struct cursor *cursor)
{
	unsigned int id;

	while ((id = cursor_number(cursor, 2)) != OPTION_DONE) {
		struct cursor option = { .file = parser->file, .end = cursor_number(cursor, 4) };
		char *bytes;

		if (++parser->options > OPTIONS_MAX)
			return broken(parser->file, cursor, "the list of options");
		if (option.end > OPTION_MAX || id >= OPTION_IDS) {
			cursor_skip(cursor, option.end);
			continue;
		}
		bytes = cursor_text(cursor, option.end);
		option.bytes = (u8 *)bytes;
		if (bytes)
			read_option(parser, id, &option);
		free(bytes);
	}
	return !cursor->failed || broken(parser->file, cursor, "the list of options");
}

static void read_option_chain(struct parser *parser, u64 offset)
{
	struct cursor cursor;

	while (open_section(parser, offset, OPTION_DONE, "the list of options", &cursor) &&
	       read_options(parser, &cursor)) {
		u64 last = offset;

		cursor_skip(&cursor, 4);
		offset = cursor_number(&cursor, 8);
		/* Each list points to a later one, so the chain cannot loop. */
		if (cursor.failed || (offset && offset <= last))
			broken(parser->file, &cursor, "the list of options");
		if (offset <= last)
			return;
	}
}

static bool has_instance_at(const struct parser *parser, u64 offset)
{
	for (unsigned int i = 0; i < parser->instance_count; i++)
		if (parser->instances[i].offset == offset)
			return true;
	return false;
}

/*
 * The sections lie end to end. That shows a cut in the last of them, and finds
 * the data of a file that has lost the table at its end.
 */
static void walk_sections(struct parser *parser, u64 offset)
{
	struct dat_file *file = parser->file;

	for (unsigned int count = 0; offset < file->size && count < OPTIONS_MAX; count++) {
		struct cursor cursor = cursor_at(file, offset);
		struct dat_section section;

		if (!cursor_section(&cursor, &section)) {
			broken(file, &cursor, "the header of a section");
			return;
		}
		if (section.id < OPTION_IDS && !parser->sections[section.id])
			parser->sections[section.id] = offset;
		if (section.id == OPTION_BUFFER && !has_instance_at(parser, offset)) {
			source_damage(file->source, "the table of the data at byte %llu is missing",
				      offset);
			dat_salvage_rings(file, section.start, section.packed, parser->clock);
			return;
		}
		if (!cursor_skip(&cursor, section.size)) {
			broken(file, &cursor, "a section");
			return;
		}
		offset = cursor.at;
	}
}

static bool read_part(struct parser *parser, unsigned int id, const char *what,
		      bool (*read)(struct dat_file *file, struct cursor *cursor))
{
	struct cursor cursor;

	if (!parser->sections[id]) {
		source_damage(parser->file->source, "%s is missing", what);
		return false;
	}
	return open_section(parser, parser->sections[id], id, what, &cursor) &&
	       (read(parser->file, &cursor) || broken(parser->file, &cursor, what));
}

static bool read_v7(struct parser *parser, struct cursor *cursor)
{
	struct dat_file *file = parser->file;
	const char *compression = cursor_string(cursor);
	const char *compression_version = cursor_string(cursor);
	u64 options = cursor_number(cursor, 8);
	struct dat_section symbols;

	if (cursor->failed)
		return broken(file, cursor, "the header");
	parser->is_journal = !strcmp(compression, JOURNAL_NAME);
	if (parser->is_journal && strcmp(compression_version, JOURNAL_FORMAT)) {
		source_damage(file->source, "this journal was made by a later release of rdmatrace");
		return false;
	}
	if (parser->is_journal || !strcmp(compression, "zstd")) {
		file->compression = DAT_ZSTD;
	} else if (!strcmp(compression, "zlib")) {
		file->compression = DAT_ZLIB;
	} else if (strcmp(compression, "none")) {
		source_damage(file->source, "its compression is none of zstd, zlib and none");
		return false;
	}
	if (parser->is_journal) {
		dat_read_journal(file, cursor->at, parser->sections);
		read_option_chain(parser, parser->sections[OPTION_DONE]);
	} else {
		read_option_chain(parser, options);
		walk_sections(parser, cursor->at);
	}
	*cursor = cursor_at(file, parser->sections[OPTION_KALLSYMS]);
	if (cursor->at && cursor_section(cursor, &symbols)) {
		file->symbols_offset = symbols.start;
		file->symbols_packed = symbols.packed;
	}
	read_part(parser, OPTION_PAGE_FORMAT, "the page format", dat_read_page_format);
	read_part(parser, OPTION_FTRACE_FORMATS, "the list of ftrace formats",
		  dat_read_ftrace_formats);
	if (!read_part(parser, OPTION_EVENT_FORMATS, "the list of event formats",
		       dat_read_event_formats) && !file->formats)
		return false;
	if (parser->sections[OPTION_PROCESS_NAMES])
		read_part(parser, OPTION_PROCESS_NAMES, "the list of processes",
			  dat_read_process_names);
	return true;
}

static bool read_label(struct cursor *cursor, char label[LABEL_SIZE + 1])
{
	label[LABEL_SIZE] = 0;
	return cursor_read(cursor, label, LABEL_SIZE);
}

static bool read_v6_rings(struct parser *parser, struct cursor *cursor, const char *label,
			  const char *instance, u32 cpus)
{
	struct dat_file *file = parser->file;
	struct dat_ring ring = { .page_size = file->page_size, .instance = instance };
	const char *clock = parser->clock;
	struct cursor after = *cursor;

	if (!strcmp(label, "latency  "))
		return latency_format(file);
	if (strcmp(label, "flyrecord") || !cursor_skip(&after, cpus * 16ULL))
		return broken(file, &after, "the table of CPU buffers");
	if (parser->has_clock_option) {
		u64 size = cursor_number(&after, 8);
		char *text = size < file->page_size ? cursor_text(&after, size) : NULL;

		if (text && *text)
			clock = chosen_clock(text);
		free(text);
	}
	for (; (u32)ring.cpu < cpus; ring.cpu++) {
		ring.offset = cursor_number(cursor, 8);
		ring.size = cursor_number(cursor, 8);
		dat_add_ring(file, &ring, clock);
	}
	return true;
}

static bool read_v6(struct parser *parser, struct cursor *cursor)
{
	struct dat_file *file = parser->file;
	char label[LABEL_SIZE + 1] = "";
	u32 cpus;

	if (!dat_read_page_format(file, cursor))
		return broken(file, cursor, "the page format");
	if (!dat_read_ftrace_formats(file, cursor) || !dat_read_event_formats(file, cursor))
		return broken(file, cursor, "the list of event formats");
	file->symbols_offset = cursor->at;
	if (!cursor_skip(cursor, cursor_number(cursor, 4)))
		return broken(file, cursor, "the symbol table");
	if (!cursor_skip(cursor, cursor_number(cursor, 4)))
		return broken(file, cursor, "the list of printk formats");
	if (!dat_read_process_names(file, cursor))
		return broken(file, cursor, "the list of processes");
	cpus = cursor_number(cursor, 4);
	if (cpus > CPUS_MAX) {
		source_damage(file->source, "it claims %u CPUs, and the limit is %d", cpus,
			      CPUS_MAX);
		return false;
	}
	if (read_label(cursor, label) && !strcmp(label, "options  ")) {
		if (!read_options(parser, cursor))
			return false;
		read_label(cursor, label);
	}
	if (!read_v6_rings(parser, cursor, label, intern_string(""), cpus))
		return false;
	for (unsigned int i = 0; i < parser->instance_count; i++) {
		*cursor = cursor_at(file, parser->instances[i].offset);
		read_label(cursor, label);
		if (!read_v6_rings(parser, cursor, label, parser->instances[i].name, cpus))
			file->rings_missing = true;
	}
	return true;
}

bool dat_read_headers(struct dat_file *file)
{
	struct cursor cursor = cursor_at(file, MAGIC_SIZE);
	const char *version = cursor_string(&cursor);
	unsigned int order = cursor_number(&cursor, 1);
	struct parser *parser;
	bool readable;

	file->big_endian = order;
	file->long_size = cursor_number(&cursor, 1);
	file->page_size = cursor_number(&cursor, 4);
	if (cursor.failed || order > 1 || (file->long_size != 4 && file->long_size != 8) ||
	    !dat_page_size_valid(file->page_size))
		return broken(file, &cursor, "the header");
	/* trace-cmd 2.8 was seen to leave it empty. */
	version = *version ? version : "6";
	if (strcmp(version, "6") && strcmp(version, "7")) {
		source_damage(file->source,
			      "only versions 6 and 7 of trace.dat can be read; try: trace-cmd convert --file-version 7");
		return false;
	}
	file->version = *version - '0';
	file->tep = dat_new_tep(file);

	parser = xzalloc(sizeof(*parser));
	parser->file = file;
	parser->stats_instance = intern_string("");
	readable = file->version == 6 ? read_v6(parser, &cursor) : read_v7(parser, &cursor);
	if (!file->clock)
		file->clock = parser->clock;
	dat_scratch_free(&parser->scratch);
	readable &= file->ring_count || parser->is_journal || !file->source->info.damage;
	free(parser);
	return readable;
}

void dat_file_release(struct dat_file *file)
{
	while (file->formats) {
		struct dat_format *format = file->formats;

		file->formats = format->next;
		free(format);
	}
	tep_free(file->tep);
	for (unsigned int i = 0; i < file->ring_count; i++)
		free(file->rings[i].blocks);
	free(file->rings);
	free(file->losses);
	extent_close(&file->stored);
}
