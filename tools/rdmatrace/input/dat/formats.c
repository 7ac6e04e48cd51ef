// SPDX-License-Identifier: GPL-2.0
/* The kernel's descriptions of its pages and events, as trace.dat stores them. */
#include <ctype.h>
#include <endian.h>
#include <event-parse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/dat/file.h"
#include "lib/hash.h"

#define FORMAT_MAX	(1 << 20)
#define PRINT_FORMAT	"\nprint fmt: "

struct tep_handle *dat_new_tep(const struct dat_file *file)
{
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		die("out of memory");
#ifdef HAVE_TEP_LOGLEVEL
	tep_set_loglevel(TEP_LOG_NONE);
#endif
	tep_set_file_bigendian(tep, file->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? TEP_BIG_ENDIAN :
									      TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, file->long_size);
	tep_set_page_size(tep, file->page_size);
	return tep;
}

static char *read_sized_text(struct cursor *cursor, u64 limit)
{
	u64 size = cursor_number(cursor, 8);

	if (size > limit)
		cursor->failed = true;
	return cursor_text(cursor, size);
}

/* The width of a page's "commit" field is that of the kernel's long. */
bool dat_read_page_format(struct dat_file *file, struct cursor *cursor)
{
	const char *field;
	char *text;

	if (strcmp(cursor_string(cursor), "header_page"))
		return false;
	text = read_sized_text(cursor, FORMAT_MAX);
	field = text ? strstr(text, " commit;") : NULL;
	field = field ? strstr(field, "size:") : NULL;
	if (field && (!strncmp(field, "size:4;", 7) || !strncmp(field, "size:8;", 7)))
		file->long_size = field[5] - '0';
	else
		source_damage(file->source, "the description of its pages is corrupt");
	free(text);
	tep_set_long_size(file->tep, file->long_size);
	return !strcmp(cursor_string(cursor), "header_event") &&
	       cursor_skip(cursor, cursor_number(cursor, 8));
}

/* Matches "\tfield:TYPE NAME;\toffset:N;\tsize:N;\tsigned:N;", and returns its end. */
static const char *skip_field(const char *line)
{
	static const char *const numbers[] = { ";\toffset:", ";\tsize:", ";\tsigned:" };
	const char *at = line + strlen("\tfield:");
	int depth = 0, words = 0;

	if (strncmp(line, "\tfield:", strlen("\tfield:")) || !(isalpha((u8)*at) || *at == '_'))
		return NULL;
	for (; *at != ';'; at++) {
		depth += (*at == '[') - (*at == ']');
		words += !depth && (*at == ' ' || *at == '*');
		if (depth < 0 || !isprint((u8)*at) || *at == '"' || *at == '\'' ||
		    (!depth && !isalnum((u8)*at) && !strchr("_ *]()", *at)))
			return NULL;
	}
	if (depth || !words || !(isalnum((u8)at[-1]) || strchr("_]", at[-1])))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (strncmp(at, numbers[i], strlen(numbers[i])))
			return NULL;
		at += strlen(numbers[i]);
		if (!isdigit((u8)*at))
			return NULL;
		at += strspn(at, "0123456789");
	}
	return strncmp(at, ";\n", 2) ? NULL : at + 2;
}

/* libtraceevent trusts its input, so it gets only text of the right shape. */
static bool fields_are_sound(const char *at, const char *end)
{
	while (at && at < end)
		at = *at == '\n' ? at + 1 : skip_field(at);
	return at;
}

/* As record_type() gives it, in the file's byte order. */
static u16 type_of(const struct dat_file *file, int id)
{
	return file->big_endian ? htobe16(id) : htole16(id);
}

/* A file has the formats of hundreds of events that never occur, so none is parsed yet. */
static bool keep_format(struct dat_file *file, const struct dat_format *head, const char *text,
			int fields)
{
	const char *print = strstr(text, PRINT_FORMAT);
	struct dat_format *format;

	if (head->id >= EVENT_TYPES || !print || !fields_are_sound(text + fields, print))
		return false;
	format = xzalloc(sizeof(*format) + strlen(text) + 1);
	*format = *head;
	memcpy(format->text, text, strlen(text));
	LL_PREPEND(file->formats, format);
	file->wanted_types[type_of(file, format->id)] = true;
	return true;
}

/*
 * Most of the time and nearly all of the risk in parsing a format is in its
 * print statement, so that is left for when a record has to be printed.
 */
struct tep_event *dat_parse_format(struct dat_file *file, const void *record)
{
	struct dat_format *format = file->formats;
	struct tep_event *event = NULL;
	char *stripped;

	while (type_of(file, format->id) != record_type(record))
		format = format->next;
	if (format->parsed)
		return NULL;
	format->parsed = true;
	stripped = xasprintf("%.*s" PRINT_FORMAT "\"\"\n",
			     (int)(strstr(format->text, PRINT_FORMAT) - format->text), format->text);
	tep_parse_format(file->tep, &event, stripped, strlen(stripped), format->system);
	free(stripped);
	if (event && event->id == format->id && !strcmp(event->name, format->name))
		return event;
	source_damage(file->source, "the format of the event %s is corrupt", format->name);
	return NULL;
}

static bool read_system(struct dat_file *file, struct cursor *cursor, const char *system)
{
	for (u32 count = cursor_number(cursor, 4); count; count--) {
		char *text = read_sized_text(cursor, FORMAT_MAX);
		struct dat_format head = { .system = system };
		char name[128], id[6];
		int fields = 0;

		if (!text)
			return false;
		if (sscanf(text, "name: %127[!-~] ID: %5[0-9] format:%n", name, id, &fields) != 2 ||
		    !fields) {
			source_damage(file->source, "the format of an event is corrupt");
			/* Not even text: the sizes that led here are wrong too. */
			cursor->failed |= strlen(text) < strlen("name: ");
		} else if (event_table_find(file->wanted, system, name) >= 0) {
			head.name = intern_string(name);
			head.id = (int)strtol(id, NULL, 10);
			if (!keep_format(file, &head, text, fields))
				source_damage(file->source, "the format of the event %s is corrupt",
					      name);
		}
		free(text);
	}
	return !cursor->failed;
}

bool dat_read_ftrace_formats(struct dat_file *file, struct cursor *cursor)
{
	return read_system(file, cursor, "ftrace");
}

bool dat_read_event_formats(struct dat_file *file, struct cursor *cursor)
{
	for (u32 count = cursor_number(cursor, 4); count; count--) {
		const char *system = cursor_string(cursor);

		if (!*system || !read_system(file, cursor, system))
			return false;
	}
	return !cursor->failed;
}

bool dat_read_process_names(struct dat_file *file, struct cursor *cursor)
{
	char *text = read_sized_text(cursor, DAT_SECTION_MAX), *rest = text, *line;

	/* A name may hold a newline, at which tep_parse_saved_cmdlines() would give up. */
	while ((line = strsep(&rest, "\n"))) {
		long pid = strtol(line, &line, 10);

		if (pid > 0 && pid <= INT32_MAX && *line == ' ')
			tep_register_comm(file->tep, line + 1, pid);
	}
	free(text);
	return !cursor->failed;
}
