// SPDX-License-Identifier: GPL-2.0
/* Bounded reading of a trace.dat file, and of the compressed blocks in it. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "input/dat/file.h"

#define STRING_MAX	256
/* libtraceevent reads a record's header before it can tell that the page has ended. */
#define SCRATCH_SLACK	16

struct cursor cursor_at(const struct dat_file *file, u64 offset)
{
	return (struct cursor){ .file = file, .at = offset, .end = file->size };
}

bool cursor_skip(struct cursor *cursor, u64 size)
{
	if (cursor->at > cursor->end || size > cursor->end - cursor->at)
		cursor->failed = true;
	if (!cursor->failed)
		cursor->at += size;
	return !cursor->failed;
}

bool cursor_read(struct cursor *cursor, void *buffer, size_t size)
{
	u64 at = cursor->at;

	if (!cursor_skip(cursor, size))
		return false;
	if (cursor->bytes)
		memcpy(buffer, cursor->bytes + at, size);
	else if (extent_read(&cursor->file->stored, buffer, size, at) != (ssize_t)size)
		cursor->failed = true;
	return !cursor->failed;
}

u64 cursor_number(struct cursor *cursor, unsigned int size)
{
	u8 bytes[sizeof(u64)];

	return cursor_read(cursor, bytes, size) ? dat_number(cursor->file, bytes, size) : 0;
}

const char *cursor_string(struct cursor *cursor)
{
	struct cursor ahead = *cursor;
	size_t size = cursor->at < cursor->end ? min64(cursor->end - cursor->at, STRING_MAX) : 0;
	char text[STRING_MAX];

	if (!size || !cursor_read(&ahead, text, size) || !memchr(text, 0, size)) {
		cursor->failed = true;
		return intern_string("");
	}
	cursor_skip(cursor, strlen(text) + 1);
	return intern_string(text);
}

char *cursor_text(struct cursor *cursor, u64 size)
{
	struct cursor ahead = *cursor;
	char *text;

	if (size > DAT_SECTION_MAX || !cursor_skip(&ahead, size)) {
		cursor->failed = true;
		return NULL;
	}
	text = xzalloc(size + 1);
	if (cursor_read(cursor, text, size))
		return text;
	free(text);
	return NULL;
}

bool cursor_section(struct cursor *cursor, struct dat_section *section)
{
	section->id = cursor_number(cursor, 2);
	section->packed = cursor_number(cursor, 2) & SECTION_PACKED;
	cursor_skip(cursor, 4);
	section->size = cursor_number(cursor, 8);
	section->start = cursor->at;
	return !cursor->failed && (!section->packed || cursor->file->compression != DAT_PLAIN);
}

static u8 *reserve(u8 **buffer, size_t *capacity, size_t size)
{
	if (size + SCRATCH_SLACK > *capacity) {
		free(*buffer);
		*capacity = size + SCRATCH_SLACK;
		*buffer = xreallocarray(NULL, *capacity, 1);
	}
	memset(*buffer + size, 0, SCRATCH_SLACK);
	return *buffer;
}

u8 *dat_scratch_reserve(struct dat_scratch *scratch, size_t size)
{
	return reserve(&scratch->plain, &scratch->plain_capacity, size);
}

void dat_scratch_free(struct dat_scratch *scratch)
{
	ZSTD_freeDCtx(scratch->zstd);
	free(scratch->packed);
	free(scratch->plain);
	*scratch = (struct dat_scratch){};
}

static bool decompress(enum dat_compression compression, struct dat_scratch *scratch,
		       size_t packed, size_t plain)
{
	uLongf size = plain;

	if (compression == DAT_ZLIB)
		return uncompress(scratch->plain, &size, scratch->packed, packed) == Z_OK &&
		       size == plain;
	if (!scratch->zstd)
		scratch->zstd = ZSTD_createDCtx();
	if (!scratch->zstd)
		die("out of memory");
	return ZSTD_decompressDCtx(scratch->zstd, scratch->plain, plain, scratch->packed,
				   packed) == plain;
}

const char *dat_unpack(struct cursor *cursor, struct dat_scratch *scratch, size_t limit,
		       size_t *size)
{
	u8 header[DAT_BLOCK_HEADER];
	size_t packed;

	if (!cursor_read(cursor, header, sizeof(header)))
		return "is cut short";
	packed = dat_number(cursor->file, header, 4);
	*size = dat_number(cursor->file, header + 4, 4);
	if (!packed || packed > limit) {
		cursor->failed = true;
		return "has an impossible size";
	}
	if (!cursor_read(cursor, reserve(&scratch->packed, &scratch->packed_capacity, packed),
			 packed))
		return "is cut short";
	if (*size > limit)
		return "has an impossible size";
	dat_scratch_reserve(scratch, *size);
	if (!decompress(cursor->file->compression, scratch, packed, *size))
		return "does not decompress";
	return NULL;
}
