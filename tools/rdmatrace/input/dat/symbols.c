// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "input/dat/symbols.h"
#include "lib/hash.h"

#define FUNCTION_SIZE_MAX	(64 << 10)

struct function {
	UT_hash_handle hh;
	u64 address;
	u64 start;
	const char *name;
};

struct symbols {
	const struct dat_file *file;
	struct dat_scratch scratch;
	const char *text;
	struct function *functions;
};

struct symbols *symbols_new(const struct dat_file *file)
{
	struct symbols *symbols = xzalloc(sizeof(*symbols));

	symbols->file = file;
	return symbols;
}

static const char *load(struct symbols *symbols)
{
	const struct dat_file *file = symbols->file;
	struct cursor cursor = cursor_at(file, file->symbols_offset);
	size_t size;

	if (!file->symbols_offset)
		return NULL;
	if (!file->symbols_packed)
		return cursor_text(&cursor, cursor_number(&cursor, 4));
	if (dat_unpack(&cursor, &symbols->scratch, DAT_SECTION_MAX, &size) || size < 4)
		return NULL;
	return (const char *)symbols->scratch.plain + 4;
}

/* Each line is "ADDRESS TYPE NAME", and those of modules are in no order. */
static void look_up(const char *text, struct function *function)
{
	const char *name = NULL;

	for (const char *line = text; line; line = strchr(line + 1, '\n')) {
		char *end;
		u64 start = strtoull(line, &end, 16);

		if (start <= function->address && start > function->start &&
		    (!strncmp(end, " t ", 3) || !strncmp(end, " T ", 3))) {
			function->start = start;
			name = end + 3;
		}
	}
	if (name && function->address - function->start < FUNCTION_SIZE_MAX)
		function->name = intern(name, strcspn(name, " \t\n"));
}

char *symbols_resolve(void *argument, unsigned long long *address, char **module)
{
	struct symbols *symbols = argument;
	struct function *function;

	HASH_FIND(hh, symbols->functions, address, sizeof(*address), function);
	if (!function) {
		if (!symbols->functions)
			symbols->text = load(symbols);
		function = xzalloc(sizeof(*function));
		function->address = *address;
		if (symbols->text && *symbols->text)
			look_up(symbols->text, function);
		HASH_ADD(hh, symbols->functions, address, sizeof(*address), function);
	}
	*address = function->start;
	*module = NULL;
	return (char *)function->name;
}
