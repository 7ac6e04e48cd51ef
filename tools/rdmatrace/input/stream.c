// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "input/stream.h"

#define BLOCK_SIZE	(64 << 10)
#define GZIP_WINDOW	(MAX_WBITS + 16)

struct stream {
	int fd;
	bool is_pipe;
	u64 start;		/* standard input may be a file that was partly read */
	u64 position;
	u64 total;
	char *error;

	/* What a pipe has given: in @head while it fits, and then in a file. */
	bool keeping;
	u64 kept;
	int spool;
	u8 head[BLOCK_SIZE];

	bool gzip;
	bool between_members;
	z_stream zlib;
	u8 packed[BLOCK_SIZE];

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

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

static bool temporary_failed(struct stream *stream)
{
	fail(stream, xasprintf("cannot keep a copy in %s: %m; set TMPDIR to a folder with room",
			       temporary_folder()));
	return false;
}

static int temporary_file(struct stream *stream)
{
	char *path = xasprintf("%s/rdmatrace.XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		temporary_failed(stream);
	else
		unlink(path);
	free(path);
	return fd;
}

static bool append(struct stream *stream, int fd, const u8 *bytes, size_t size)
{
	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, bytes, size));

		if (done < 0)
			return temporary_failed(stream);
		bytes += done;
		size -= done;
	}
	return true;
}

static void keep(struct stream *stream, const u8 *bytes, size_t size)
{
	if (stream->kept < sizeof(stream->head)) {
		memcpy(stream->head + stream->kept, bytes, size);
	} else {
		if (stream->spool < 0)
			stream->spool = temporary_file(stream);
		if (stream->spool < 0 || !append(stream, stream->spool, bytes, size))
			return;
	}
	stream->kept += size;
}

static ssize_t read_pipe(struct stream *stream, void *buffer, size_t size)
{
	const u64 at = stream->position, head = sizeof(stream->head);
	ssize_t done;

	if (at < head)
		size = min64(size, head - at);
	if (at < stream->kept) {
		size = min64(size, stream->kept - at);
		if (at >= head)
			return pread(stream->spool, buffer, size, at - head);
		memcpy(buffer, stream->head + at, size);
		return size;
	}
	done = TEMP_FAILURE_RETRY(read(stream->fd, buffer, size));
	if (done > 0 && stream->keeping)
		keep(stream, buffer, done);
	return done;
}

static size_t read_stored(struct stream *stream, void *buffer, size_t size)
{
	ssize_t done;

	if (stream->error)
		return 0;
	if (stream->is_pipe)
		done = read_pipe(stream, buffer, size);
	else
		done = pread(stream->fd, buffer, size, stream->start + stream->position);
	if (done < 0) {
		fail(stream, xasprintf("cannot read byte %llu: %m", stream->position));
		return 0;
	}
	stream->position += done;
	return done;
}

static size_t read_gzip(struct stream *stream, void *buffer, size_t size)
{
	z_stream *zlib = &stream->zlib;

	zlib->next_out = buffer;
	zlib->avail_out = size;
	while (zlib->avail_out == size && !stream->error) {
		int status;

		if (!zlib->avail_in) {
			zlib->next_in = stream->packed;
			zlib->avail_in = read_stored(stream, stream->packed, BLOCK_SIZE);
		}
		if (stream->between_members) {
			if (!zlib->avail_in)
				break;
			/* Tapes and some mail gateways pad with zeroes. */
			if (!*zlib->next_in) {
				zlib->next_in++;
				zlib->avail_in--;
				continue;
			}
			inflateReset(zlib);
		}
		status = inflate(zlib, Z_NO_FLUSH);
		stream->between_members = status == Z_STREAM_END;
		if (status == Z_BUF_ERROR)
			fail(stream, xasprintf("the gzip data is cut short at byte %llu",
					       stream->position));
		else if (status != Z_OK && status != Z_STREAM_END)
			fail(stream, xasprintf("the gzip data is corrupt before byte %llu: %s",
					       stream->position - zlib->avail_in,
					       zlib->msg ? zlib->msg : zError(status)));
	}
	return size - zlib->avail_out;
}

static size_t read_content(struct stream *stream, void *buffer, size_t size)
{
	return stream->gzip ? read_gzip(stream, buffer, size) : read_stored(stream, buffer, size);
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
	if (stream->is_pipe && stream->position > stream->kept) {
		fail(stream, xstrdup("a pipe cannot be read twice; save the trace to a file"));
		return false;
	}
	free(stream->error);
	stream->error = NULL;
	stream->position = 0;
	stream->peeked_size = 0;
	stream->peeked_used = 0;
	stream->zlib.avail_in = 0;
	stream->between_members = true;
	return true;
}

struct stream *stream_open(const char *path, char **error)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stream *stream;
	struct stat status;
	const u8 *magic;

	if (fd < 0 || fstat(fd, &status)) {
		*error = xasprintf("%m");
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	stream = xzalloc(sizeof(*stream));
	stream->fd = fd;
	stream->spool = -1;
	stream->keeping = true;
	/* The files of tracefs claim to be regular and empty. */
	stream->is_pipe = !S_ISREG(status.st_mode) || !status.st_size;
	if (!stream->is_pipe) {
		stream->start = max64(lseek(fd, 0, SEEK_CUR), 0);
		stream->total = max64(status.st_size - (s64)stream->start, 0);
	}
	if (stream_peek(stream, 2, &magic) >= 2 && magic[0] == 0x1f && magic[1] == 0x8b) {
		if (inflateInit2(&stream->zlib, GZIP_WINDOW) != Z_OK)
			die("out of memory");
		stream->gzip = true;
		stream_rewind(stream);
	}
	return stream;
}

void stream_close(struct stream *stream)
{
	if (stream->gzip)
		inflateEnd(&stream->zlib);
	if (stream->spool >= 0)
		close(stream->spool);
	close(stream->fd);
	free(stream->error);
	free(stream);
}

int stream_to_file(struct stream *stream, u64 *size)
{
	size_t done;
	u8 *block;
	int fd;

	*size = stream->total;
	if (!stream->is_pipe && !stream->gzip && !stream->start)
		return dup(stream->fd);

	stream_forget(stream);
	fd = temporary_file(stream);
	block = xzalloc(BLOCK_SIZE);
	for (*size = 0; fd >= 0; *size += done) {
		done = stream_read(stream, block, BLOCK_SIZE);
		if (!done || !append(stream, fd, block, done))
			break;
	}
	free(block);
	return fd;
}

void stream_forget(struct stream *stream)
{
	stream->keeping = false;
}

const char *stream_error(const struct stream *stream)
{
	return stream->error;
}

bool stream_is_pipe(const struct stream *stream)
{
	return stream->is_pipe;
}

u64 stream_position(const struct stream *stream)
{
	return stream->position;
}

u64 stream_total(const struct stream *stream)
{
	return stream->total;
}
