// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "input/extent.h"
#include "input/live_pages.h"
#include "record/spool/writer.h"

/* It packs between two reads of the kernel's buffer, so speed comes first. */
#define ZSTD_LEVEL	1
#define IS_BIG_ENDIAN	(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

void part_begin(struct part *part)
{
	part->stream = open_memstream(&part->bytes, &part->size);
	if (!part->stream)
		die("out of memory");
}

void part_bytes(struct part *part, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, size, 1, part->stream) != 1)
		die("out of memory");
}

void part_number(struct part *part, u64 number, unsigned int width)
{
	part_bytes(part, (const u8 *)&number + (IS_BIG_ENDIAN ? sizeof(number) - width : 0), width);
}

void part_string(struct part *part, const char *text)
{
	part_bytes(part, text, strlen(text) + 1);
}

void part_text(struct part *part, const char *text, unsigned int width)
{
	size_t length = text ? strlen(text) : 0;

	part_number(part, length, width);
	part_bytes(part, text, length);
}

void part_end(struct part *part)
{
	if (fclose(part->stream))
		die("out of memory");
}

bool writer_create(struct writer *writer, const char *path, int more_flags)
{
	*writer = (struct writer){
		.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC | more_flags, 0600),
	};
	if (writer->fd < 0)
		return false;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		die("out of memory");
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	/* Without it, most damage would unpack to other events. */
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, true);
	return true;
}

void writer_close(struct writer *writer)
{
	if (writer->fd >= 0 && close(writer->fd) && !writer->error)
		writer->error = errno;
	ZSTD_freeCCtx(writer->zstd);
	writer->fd = -1;
	writer->zstd = NULL;
}

void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->error)
		return;
	if (write_whole(writer->fd, bytes, size))
		writer->size += size;
	else
		writer->error = errno ?: EIO;
}

void writer_put_part(struct writer *writer, struct part *part)
{
	part_end(part);
	writer_put(writer, part->bytes, part->size);
	free(part->bytes);
}

void writer_align(struct writer *writer, unsigned int boundary)
{
	void *zeroes = xzalloc(boundary);

	writer_put(writer, zeroes, (boundary - writer->size % boundary) % boundary);
	free(zeroes);
}

void writer_patch(struct writer *writer, u64 offset, u64 number)
{
	if (!writer->error && pwrite(writer->fd, &number, sizeof(number), offset) != sizeof(number))
		writer->error = errno ?: EIO;
}

void writer_put_header(struct writer *writer, const struct page_layout *layout,
		       const char *compression, const char *compression_version)
{
	struct part header;

	part_begin(&header);
	part_string(&header, compression ? DAT_MAGIC "7" : DAT_MAGIC "6");
	part_number(&header, IS_BIG_ENDIAN, 1);
	part_number(&header, layout->long_size, 1);
	part_number(&header, layout->size, 4);
	if (compression) {
		part_string(&header, compression);
		part_string(&header, compression_version);
		part_number(&header, 0, 8);
	}
	writer_put_part(writer, &header);
}

void writer_pack(struct writer *writer, struct part *part, const void *bytes, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	void *packed = xreallocarray(NULL, room, 1);
	size_t packed_size = ZSTD_compress2(writer->zstd, packed, room, bytes, size);

	if (ZSTD_isError(packed_size))
		die("cannot compress: %s", ZSTD_getErrorName(packed_size));
	part_number(part, packed_size, 4);
	part_number(part, size, 4);
	part_bytes(part, packed, packed_size);
	free(packed);
}

u64 writer_put_section(struct writer *writer, unsigned int id, bool packed, struct part *content)
{
	u64 offset = writer->size;
	struct part section;

	part_end(content);
	part_begin(&section);
	part_number(&section, id, 2);
	part_number(&section, packed ? SECTION_PACKED : 0, 2);
	/* Its description is the file's first string. */
	part_number(&section, 0, 4);
	part_number(&section, content->size, 8);
	part_bytes(&section, content->bytes, content->size);
	writer_put_part(writer, &section);
	free(content->bytes);
	return offset;
}
