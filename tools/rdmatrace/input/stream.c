// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "input/stream.h"

#define BLOCK_SIZE	(64 << 10)
#define GZIP_TRAILER	8

struct stream {
	struct extent stored;
	u64 position;
	bool ended;
	char *error;

	/* What a pipe has given: in @head while it fits, and then in a file. */
	bool keeping;
	u64 kept;
	int kept_fd;
	u8 *head;

	struct archive *unpacker;	/* NULL unless it is compressed */
	const char *compression;
	u8 *packed;			/* the last two blocks given to it */
	size_t packed_size;
	unsigned int gzip_headers;
	const void *block;		/* what it gave, and is not yet read */
	size_t block_size;
	bool unpacked;
	u32 crc, length;		/* of what came out */

	u8 peeked[STREAM_PEEK_MAX];
	size_t peeked_size;
	size_t peeked_used;
};

static void fail(struct stream *stream, char *message)
{
	if (stream->error)
		free(message);
	else
		stream->error = message;
}

static void keep(struct stream *stream, const u8 *bytes, size_t size)
{
	if (stream->kept < BLOCK_SIZE) {
		memcpy(stream->head + stream->kept, bytes, size);
	} else {
		if (stream->kept_fd < 0)
			stream->kept_fd = temporary_file();
		if (stream->kept_fd < 0 || !write_whole(stream->kept_fd, bytes, size)) {
			fail(stream, temporary_failure());
			return;
		}
	}
	stream->kept += size;
}

static ssize_t read_pipe(struct stream *stream, void *buffer, size_t size)
{
	const u64 at = stream->position, head = BLOCK_SIZE;
	ssize_t done;

	if (at < head)
		size = min64(size, head - at);
	if (at < stream->kept) {
		size = min64(size, stream->kept - at);
		if (at >= head)
			return pread(stream->kept_fd, buffer, size, at - head);
		memcpy(buffer, stream->head + at, size);
		return size;
	}
	done = TEMP_FAILURE_RETRY(read(stream->stored.fd, buffer, size));
	spool_allow_for(max64(done, 0));
	if (done > 0 && stream->keeping)
		keep(stream, buffer, done);
	return done;
}

static size_t read_stored(struct stream *stream, void *buffer, size_t size)
{
	ssize_t done;

	if (stream->error)
		return 0;
	if (stream->stored.is_pipe)
		done = read_pipe(stream, buffer, size);
	else
		done = extent_read(&stream->stored, buffer, size, stream->position);
	if (done < 0) {
		fail(stream, xasprintf("cannot read byte %llu: %m", stream->position));
		return 0;
	}
	stream->position += done;
	stream->ended = !done;
	return done;
}

static unsigned int count_gzip_headers(const u8 *at, const u8 *end)
{
	unsigned int count = 0;

	for (; (at = memmem(at, end - at, "\x1f\x8b\x08", 3)); at++)
		count += end - at < 10 || (at[3] < 0x20 && !(at[8] & ~6));
	return count;
}

static la_ssize_t feed_unpacker(struct archive *unpacker, void *data, const void **block)
{
	struct stream *stream = data;
	size_t before = min64(stream->packed_size, BLOCK_SIZE), done;
	u8 *fresh = stream->packed + before;

	memmove(stream->packed, stream->packed + stream->packed_size - before, before);
	done = read_stored(stream, fresh, BLOCK_SIZE);
	stream->packed_size = before + done;
	stream->gzip_headers += count_gzip_headers(fresh - min64(before, 2), fresh + done);
	*block = fresh;
	return done;
}

static void unpacker_failed(struct stream *stream)
{
	const char *reason = archive_error_string(stream->unpacker) ?: "";

	if (stream->ended || strcasestr(reason, "truncated"))
		fail(stream, xasprintf("the %s data is cut short at byte %llu", stream->compression,
				       stream->position));
	else
		fail(stream, xasprintf("the %s data is corrupt before byte %llu: %s",
				       stream->compression, stream->position, reason));
}

/*
 * libarchive skips gzip's checksum, without which a changed byte garbles all that
 * follows it unnoticed. It does not say where members end, so only one can be checked.
 */
static void check_gzip_trailer(struct stream *stream)
{
	const u32 trailer[] = { htole32(stream->crc), htole32(stream->length) };

	if (archive_filter_code(stream->unpacker, 0) == ARCHIVE_FILTER_GZIP &&
	    archive_filter_count(stream->unpacker) == 2 && stream->gzip_headers == 1 &&
	    !memmem(stream->packed, stream->packed_size, trailer, GZIP_TRAILER))
		fail(stream, xstrdup("the gzip data is corrupt: its checksum is wrong"));
}

/* archive_read_data() would drop what it had gathered when it meets an error. */
static bool unpack_block(struct stream *stream)
{
	la_int64_t offset;
	int status = archive_read_data_block(stream->unpacker, &stream->block, &stream->block_size,
					     &offset);

	if (status == ARCHIVE_OK) {
		stream->crc = crc32(stream->crc, stream->block, stream->block_size);
		stream->length += stream->block_size;
		return true;
	}
	stream->block_size = 0;
	stream->unpacked = true;
	if (status == ARCHIVE_EOF)
		check_gzip_trailer(stream);
	else
		unpacker_failed(stream);
	return false;
}

static size_t read_content(struct stream *stream, void *buffer, size_t size)
{
	if (!stream->unpacker || stream->error)
		return read_stored(stream, buffer, size);
	while (!stream->block_size)
		if (stream->unpacked || !unpack_block(stream))
			return 0;
	size = min64(size, stream->block_size);
	memcpy(buffer, stream->block, size);
	stream->block = (const u8 *)stream->block + size;
	stream->block_size -= size;
	return size;
}

static void stop_unpacker(struct stream *stream)
{
	archive_read_free(stream->unpacker);
	free(stream->packed);
	stream->unpacker = NULL;
	stream->packed = NULL;
}

/* Leaves none if the data turns out not to be compressed. */
static void start_unpacker(struct stream *stream)
{
	struct archive *unpacker = archive_read_new();
	struct archive_entry *entry;
	int status;

	if (!unpacker)
		die("out of memory");
	stream->unpacker = unpacker;
	stream->packed = xreallocarray(NULL, 2, BLOCK_SIZE);
	stream->packed_size = 0;
	stream->gzip_headers = 0;
	stream->block_size = 0;
	stream->crc = 0;
	stream->length = 0;
	archive_read_support_filter_gzip(unpacker);
	archive_read_support_filter_xz(unpacker);
	archive_read_support_filter_zstd(unpacker);
	archive_read_support_filter_bzip2(unpacker);
	archive_read_support_filter_lz4(unpacker);
	archive_read_support_format_raw(unpacker);
	archive_read_support_format_empty(unpacker);
	status = archive_read_open(unpacker, stream, NULL, feed_unpacker, NULL);
	if (status == ARCHIVE_OK && archive_filter_count(unpacker) == 1) {
		stop_unpacker(stream);
		stream->position = 0;
		return;
	}
	stream->compression = intern_string(archive_filter_name(unpacker, 0) ?: "compressed");
	if (status >= ARCHIVE_WARN)
		status = archive_read_next_header(unpacker, &entry);
	stream->unpacked = status != ARCHIVE_OK;
	if (status < ARCHIVE_WARN)
		unpacker_failed(stream);
}

size_t stream_read(struct stream *stream, void *buffer, size_t size)
{
	if (stream->peeked_used == stream->peeked_size)
		return read_content(stream, buffer, size);
	size = min64(size, stream->peeked_size - stream->peeked_used);
	memcpy(buffer, stream->peeked + stream->peeked_used, size);
	stream->peeked_used += size;
	return size;
}

size_t stream_peek(struct stream *stream, size_t size, const u8 **bytes)
{
	while (stream->peeked_size < size) {
		size_t done = read_content(stream, stream->peeked + stream->peeked_size,
					   STREAM_PEEK_MAX - stream->peeked_size);

		if (!done)
			break;
		stream->peeked_size += done;
	}
	*bytes = stream->peeked;
	return stream->peeked_size;
}

bool stream_rewind(struct stream *stream)
{
	if (stream->stored.is_pipe && stream->position > stream->kept) {
		fail(stream, xstrdup("a pipe cannot be read twice; save the trace to a file"));
		return false;
	}
	free(stream->error);
	stream->error = NULL;
	stream->position = 0;
	stream->peeked_size = 0;
	stream->peeked_used = 0;
	if (stream->unpacker) {
		stop_unpacker(stream);
		start_unpacker(stream);
	}
	return true;
}

struct stream *stream_open(struct extent *extent)
{
	struct stream *stream = xzalloc(sizeof(*stream));

	stream->stored = *extent;
	*extent = EXTENT_NONE;
	stream->kept_fd = -1;
	stream->keeping = true;
	if (stream->stored.is_pipe)
		stream->head = xzalloc(BLOCK_SIZE);
	start_unpacker(stream);
	return stream;
}

void stream_close(struct stream *stream)
{
	stop_unpacker(stream);
	if (stream->kept_fd >= 0)
		close(stream->kept_fd);
	extent_close(&stream->stored);
	free(stream->head);
	free(stream->error);
	free(stream);
}

char *stream_to_extent(struct stream *stream, struct extent *extent)
{
	char *error = NULL;
	size_t done;
	u8 *block;

	*extent = EXTENT_NONE;
	if (!stream->stored.is_pipe && !stream->unpacker) {
		*extent = stream->stored;
		stream->stored = EXTENT_NONE;
	} else {
		stream_forget(stream);
		block = xzalloc(BLOCK_SIZE);
		while (!error && (done = stream_read(stream, block, BLOCK_SIZE)))
			error = spool_append(extent, block, done);
		free(block);
	}
	if (!error && stream->error)
		error = xstrdup(stream->error);
	stream_close(stream);
	return error;
}

void stream_forget(struct stream *stream)
{
	stream->keeping = false;
}

const char *stream_error(const struct stream *stream)
{
	return stream->error;
}

u64 stream_position(const struct stream *stream)
{
	return stream->position;
}

u64 stream_total(const struct stream *stream)
{
	return stream->stored.size;
}
