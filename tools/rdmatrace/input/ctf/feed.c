// SPDX-License-Identifier: GPL-2.0
/*
 * libbabeltrace2 keeps a file open for each stream, and its muxer looks at every
 * stream for each event. Neither will do for a job with a trace for each of 1,024
 * ranks. So the traces are decoded one at a time into the spool, in compressed
 * blocks, and merged from there: a trace then costs one block of memory and no
 * descriptor. The last trace, which is often the only one, is decoded as it is read.
 */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zstd.h>

#include "input/ctf/feed.h"

#define BUFFER_SIZE	(64 << 10)
/* A block ends with the message that takes it past this size. */
#define BLOCK_SIZE	(16 << 10)
#define BLOCK_MAX	(BLOCK_SIZE + WIRE_MESSAGE_MAX)

struct packed_block {
	u32 size;
	u8 bytes[ZSTD_COMPRESSBOUND(BLOCK_MAX)];
};

struct decoder_task {
	const struct ctf_traces *traces;
	unsigned int first, end;
};

static void run_decoder(int socket, void *argument)
{
	static char buffer[BUFFER_SIZE];
	const struct decoder_task *task = argument;
	FILE *out = fdopen(socket, "w");

	/* Room to run ahead while the reader is not scheduled. The kernel may give less. */
	setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){ 16 * BUFFER_SIZE }, sizeof(int));
	if (out && !setvbuf(out, buffer, _IOFBF, sizeof(buffer)))
		ctf_decode(task->traces, task->first, task->end, out);
}

static void start_decoder(struct feed *feed, struct decoder_task task)
{
	child_start(&feed->decoder, run_decoder, &task);
	feed->in = fdopen(dup(feed->decoder.socket), "r");
	feed->in_buffer = xzalloc(BUFFER_SIZE);
	feed->block = xzalloc(BLOCK_MAX);
	if (!feed->in || setvbuf(feed->in, feed->in_buffer, _IOFBF, BUFFER_SIZE))
		die("cannot read CTF: %m");
}

void feed_stop(struct feed *feed)
{
	child_stop(&feed->decoder);
	if (feed->in)
		fclose(feed->in);
	free(feed->in_buffer);
	free(feed->block);
	*feed = (struct feed){ .spooled = feed->spooled };
}

void feed_free(struct feed *feed)
{
	feed_stop(feed);
	if (feed->spooled.in_spool)
		extent_close(&feed->spooled);
}

static size_t size_of(const struct wire_message *message)
{
	return sizeof(*message) + message->words * sizeof(u64);
}

static struct wire_message *receive(FILE *in, void *into)
{
	struct wire_message *message = into;

	if (fread_unlocked(message, sizeof(*message), 1, in) != 1 ||
	    size_of(message) > WIRE_MESSAGE_MAX ||
	    fread_unlocked(message->data, sizeof(u64), message->words, in) != message->words)
		return NULL;
	return message;
}

static char *spool_block(struct extent *extent, ZSTD_CCtx *zstd, const u8 *block, size_t size)
{
	struct packed_block packed;

	packed.size = ZSTD_compressCCtx(zstd, packed.bytes, sizeof(packed.bytes), block, size, -1);
	spool_allow_for(size);
	return spool_append(extent, &packed, sizeof(packed.size) + packed.size);
}

/* Stops @decoding if it has died. */
static char *spool_trace(struct extent *extent, struct feed *decoding, ZSTD_CCtx *zstd)
{
	const struct wire_message *message;
	char *error = NULL;
	size_t size = 0;
	bool last;

	do {
		message = receive(decoding->in, decoding->block + size);
		size += message ? size_of(message) : 0;
		last = !message || message->kind == WIRE_END;
		if (last || size >= BLOCK_SIZE) {
			error = spool_block(extent, zstd, decoding->block, size);
			size = 0;
		}
	} while (!last && !error);
	if (!message)
		feed_stop(decoding);
	return error;
}

char *feeds_spool(struct feed *feeds, const struct ctf_traces *traces)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	unsigned int end = traces->count - 1;
	struct feed decoding = {};
	char *error = NULL;

	if (!zstd)
		die("out of memory");
	for (unsigned int i = 0; i < end && !error; i++) {
		if (!decoding.in)
			start_decoder(&decoding, (struct decoder_task){ traces, i, end });
		error = spool_trace(&feeds[i].spooled, &decoding, zstd);
	}
	feed_stop(&decoding);
	ZSTD_freeCCtx(zstd);
	return error;
}

void feed_start(struct feed *feed, const struct ctf_traces *traces, unsigned int index)
{
	feed_stop(feed);
	if (!feed->spooled.in_spool)
		start_decoder(feed, (struct decoder_task){ traces, index, index + 1 });
}

static bool read_block(struct feed *feed)
{
	struct packed_block packed;
	size_t size;

	if (extent_read(&feed->spooled, &packed.size, sizeof(u32), feed->next_block) != sizeof(u32) ||
	    packed.size > sizeof(packed.bytes) ||
	    extent_read(&feed->spooled, packed.bytes, packed.size,
			feed->next_block + sizeof(u32)) != packed.size)
		return false;
	feed->next_block += sizeof(u32) + packed.size;
	size = ZSTD_getFrameContentSize(packed.bytes, packed.size);
	if (!size || size > BLOCK_MAX)
		return false;
	if (size > feed->size)
		feed->block = xreallocarray(feed->block, size, 1);
	feed->size = size;
	feed->used = 0;
	return ZSTD_decompress(feed->block, size, packed.bytes, packed.size) == size;
}

const struct wire_message *feed_next(struct feed *feed)
{
	const struct wire_message *message;

	if (feed->in)
		return receive(feed->in, feed->block);
	if (feed->used == feed->size && !read_block(feed))
		return NULL;
	message = (const void *)(feed->block + feed->used);
	feed->used += size_of(message);
	return message;
}
