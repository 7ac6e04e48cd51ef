// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base.h"
#include "lib/hash.h"

#define NAME_LENGTH_MAX	255
#define RECENT_NAMES	256
#define SMALL_OBJECT	1024

struct name {
	UT_hash_handle hh;
	char text[];
};

static struct name *names;
static size_t name_bytes;
static bool names_refused;

static __printf(1, 0) void complain(const char *format, va_list args)
{
	fputs("rdmatrace: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
}

void warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	va_end(args);
	exit(EXIT_BAD_INPUT);
}

static void *allocated(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void *xzalloc(size_t size)
{
	void *memory;

	if (size > SMALL_OBJECT)
		return allocated(calloc(1, size));
	/* glibc's calloc() passes by the thread's cache of freed objects, and takes a lock. */
	memory = xreallocarray(NULL, size, 1);
	return memset(memory, 0, size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, count ? count : 1, size));
}

void *xgrow(void *array, unsigned int count, unsigned int *room, size_t size)
{
	if (count < *room)
		return array;
	*room = 2 * *room + 4;
	return xreallocarray(array, *room, size);
}

char *xstrdup(const char *text)
{
	return allocated(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return allocated(text);
}

const char *intern(const char *text, size_t length)
{
	/* A few names come with every request, and are found here without hashing them. */
	static struct name *recent[RECENT_NAMES];
	struct name *name, **slot;

	if (length > NAME_LENGTH_MAX)
		length = NAME_LENGTH_MAX;
	slot = &recent[(length * 31 + (length ? (u8)text[length - 1] : 0)) % RECENT_NAMES];
	name = *slot;
	if (!name || name->hh.keylen != length || memcmp(name->text, text, length))
		HASH_FIND(hh, names, text, length, name);
	if (name) {
		*slot = name;
		return name->text;
	}
	if (name_bytes > (size_t)INTERN_MIB_MAX << 20) {
		names_refused = true;
		return "?";
	}

	name_bytes += sizeof(*name) + length + 1;
	name = xzalloc(sizeof(*name) + length + 1);
	memcpy(name->text, text, length);
	HASH_ADD_KEYPTR(hh, names, name->text, length, name);
	return name->text;
}

bool intern_is_full(void)
{
	return names_refused;
}

const char *intern_string(const char *text)
{
	return intern(text, strlen(text));
}
