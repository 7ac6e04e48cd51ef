// SPDX-License-Identifier: GPL-2.0
/*
 * Finishes a trace after a program was killed in the middle of writing an event.
 *
 * A writer reserves room in its CPU's current packet, fills it, and commits it. LTTng writes
 * a packet out once all of it is committed. Before 2.15 it waits for that for ever, with the
 * CPU's later packets behind it, and "lttng destroy" never returns.
 *
 * lttng-crash copies out what the buffers still hold, and cuts such a packet where the
 * unfinished event begins. So if packets 0 to 6 of a CPU are on disk, 7 is unfinished and 8
 * is whole, we append the start of 7 and all of 8. Other processes' events after the cut are
 * gone, as are any that found the buffer full, so the time from 7 on is marked as a gap.
 *
 * A snapshot of a ring does not wait, but leaves packet 7 out. There we add only that.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/ctf/packet.h"
#include "input/extent.h"
#include "input/live_pages.h"
#include "lib/files.h"
#include "record/program/rescue.h"

/* In looks, a second apart, that find the buffers unchanged. The longer allows for a slow disk. */
#define PATIENCE_UNFINISHED	1
#define PATIENCE_OTHERWISE	30
#define STREAMS			"ust/uid/*/*/*_[0-9]*"
/* Apart from LTTng's streams, whose packets ours could overlap, and from the gaps. */
#define ADDED_STREAM		BIT(33)

struct ust_packet {
	struct packet_header header;
	unsigned long discarded;	/* events, since the stream began */
	u32 cpu;
};

#define EMPTY_PACKET_SIZE	(offsetof(struct ust_packet, cpu) + sizeof(u32))

struct rescue {
	const struct lttng_daemon *daemon;
	char *folder;			/* for lttng-crash's copy */
	s64 stop_ns;
	s64 bytes_left;
	unsigned int same_looks;
};

static bool read_packet(int fd, off_t at, struct ust_packet *packet)
{
	return pread(fd, packet, EMPTY_PACKET_SIZE, at) == EMPTY_PACKET_SIZE &&
	       packet->header.magic == PACKET_MAGIC &&
	       packet->header.packet_bits / 8 >= EMPTY_PACKET_SIZE;
}

static bool read_first_packet(const char *path, struct ust_packet *packet)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool found = fd >= 0 && read_packet(fd, 0, packet);

	if (fd >= 0)
		close(fd);
	return found;
}

static bool copy_buffers(const struct rescue *rescue, glob_t *streams)
{
	bool copied;

	remove_tree(rescue->folder);
	copied = lttng_copy_buffers(rescue->daemon, rescue->folder);
	*streams = find_paths("%s/*/" STREAMS, rescue->folder);
	return copied;
}

static bool is_stalled(void *context)
{
	struct rescue *rescue = context;
	bool unfinished = false;
	s64 bytes = 0;
	glob_t left;

	copy_buffers(rescue, &left);
	for (size_t i = 0; i < left.gl_pathc; i++) {
		struct ust_packet first;
		struct stat status;

		if (stat(left.gl_pathv[i], &status) || !read_first_packet(left.gl_pathv[i], &first))
			continue;
		bytes += status.st_size;
		unfinished |= !first.header.end_time;
	}
	globfree(&left);
	rescue->same_looks = bytes == rescue->bytes_left ? rescue->same_looks + 1 : 0;
	rescue->bytes_left = bytes;
	return rescue->same_looks >= (unfinished ? PATIENCE_UNFINISHED : PATIENCE_OTHERWISE);
}

/* Cuts off packet @sequence, if LTTng had begun on it. Returns the count of discarded events. */
static unsigned long cut_before(int fd, u64 sequence, off_t *end)
{
	unsigned long discarded = 0;
	struct ust_packet packet;

	for (*end = 0; read_packet(fd, *end, &packet) && packet.header.sequence < sequence;
	     *end += (off_t)(packet.header.packet_bits / 8))
		discarded = packet.discarded;
	return discarded;
}

/* LTTng fills in a packet's end and its count of discarded events only when it is whole. */
static bool close_packets(int fd, off_t at, unsigned long discarded, s64 stop_ns)
{
	struct ust_packet packet, next;

	while (read_packet(fd, at, &packet)) {
		off_t next_at = at + (off_t)(packet.header.packet_bits / 8);

		if (!packet.header.end_time) {
			packet.header.end_time = read_packet(fd, next_at, &next) ?
						 next.header.begin_time : (u64)stop_ns;
			packet.discarded = discarded;
			if (pwrite(fd, &packet, EMPTY_PACKET_SIZE, at) != EMPTY_PACKET_SIZE)
				return false;
		}
		discarded = packet.discarded;
		at = next_at;
	}
	return true;
}

static bool write_at_end(int fd, off_t end, const char *from)
{
	struct extent extent = EXTENT_NONE;
	bool written = extent_open(&extent, from) && !ftruncate(fd, end) &&
		       lseek(fd, end, SEEK_SET) == end && extent_copy(&extent, fd);

	extent_close(&extent);
	return written;
}

static bool append_stream(const char *from, const char *to, u64 sequence, s64 stop_ns)
{
	int fd = open(to, O_RDWR | O_CREAT | O_CLOEXEC, 0660);
	unsigned long discarded;
	bool appended;
	off_t end;

	if (fd < 0)
		return false;
	discarded = cut_before(fd, sequence, &end);
	appended = write_at_end(fd, end, from) && close_packets(fd, end, discarded, stop_ns);
	return !close(fd) && appended;
}

/*
 * A stream of its own, with two empty packets whose numbers skip one. To any reader of CTF,
 * an unknown number of events is then lost between the start of @packet and @stop_ns.
 */
static bool mark_gap(const char *stream, struct ust_packet packet, s64 stop_ns)
{
	char *path = xasprintf("%s.gap", stream);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);
	const u64 times[] = { packet.header.begin_time, stop_ns };
	bool written = fd >= 0;

	free(path);
	packet.header.stream |= BLOCKED_STREAM;
	packet.header.content_bits = 8 * EMPTY_PACKET_SIZE;
	packet.header.packet_bits = 8 * EMPTY_PACKET_SIZE;
	packet.discarded = 0;
	for (size_t i = 0; written && i < ARRAY_SIZE(times); i++) {
		packet.header.begin_time = times[i];
		packet.header.end_time = times[i];
		packet.header.sequence = 2 * i;
		written = write_whole(fd, &packet, EMPTY_PACKET_SIZE);
	}
	return fd >= 0 && !close(fd) && written;
}

/* The index of packets is optional, and would be out of date. */
static void remove_index(const char *stream)
{
	const char *name = strrchr(stream, '/') + 1;
	char *index = xasprintf("%.*sindex/%s.idx", (int)(name - stream), stream, name);

	unlink(index);
	free(index);
}

/* Such as "/ust/uid/0/64-bit/rdma_3". */
static const char *below_session(const struct rescue *rescue, const char *copy)
{
	return strchr(copy + strlen(rescue->folder) + 1, '/');
}

static bool complete_stream(const struct rescue *rescue, const char *copy, const char *output)
{
	char *stream = xasprintf("%s%s", output, below_session(rescue, copy));
	struct ust_packet first;
	bool completed;

	remove_index(stream);
	completed = read_first_packet(copy, &first) &&
		    append_stream(copy, stream, first.header.sequence, rescue->stop_ns) &&
		    mark_gap(stream, first, rescue->stop_ns);
	if (!completed)
		warning("cannot complete %s: %m", stream);
	free(stream);
	return completed;
}

/* The writer died as it opened a packet, so neither the CPU nor the time is known. */
static bool mark_gap_throughout(const struct rescue *rescue, const char *output)
{
	glob_t streams = find_paths("%s/" STREAMS, output);
	struct ust_packet earliest = { .header.begin_time = UINT64_MAX }, first;
	const char *stream = NULL;
	bool marked;

	for (size_t i = 0; i < streams.gl_pathc; i++) {
		if (read_first_packet(streams.gl_pathv[i], &first) &&
		    first.header.begin_time < earliest.header.begin_time) {
			earliest = first;
			stream = streams.gl_pathv[i];
		}
	}
	marked = stream && mark_gap(stream, earliest, rescue->stop_ns);
	globfree(&streams);
	return marked;
}

static bool complete_trace(struct rescue *rescue, const char *output)
{
	bool completed;
	glob_t left;

	warning("LTTng cannot finish the trace, as when a program is killed while it writes an event: taking the rest from its buffers");
	rescue->stop_ns = live_now();
	completed = copy_buffers(rescue, &left);
	if (!completed)
		warning("lttng-crash could not read the buffers");
	for (size_t i = 0; i < left.gl_pathc; i++)
		completed &= complete_stream(rescue, left.gl_pathv[i], output);
	if (!left.gl_pathc)
		completed &= mark_gap_throughout(rescue, output);
	globfree(&left);
	return completed;
}

bool finish_session(struct lttng_daemon *daemon, const char *name, const char *output)
{
	struct rescue rescue = {
		.daemon = daemon,
		.folder = xasprintf("%s/rescued", daemon->home),
		.bytes_left = UNKNOWN,
	};
	enum lttng_outcome outcome = LTTNG_FAILED;

	/* Once it is stopped, a packet that is still open will stay so. */
	if (lttng_command(daemon, "stop", name, NULL)) {
		lttng_repeat_output(daemon, "discarded");
		outcome = lttng_destroy_unless(daemon, name, is_stalled, &rescue);
	}
	if (outcome == LTTNG_GIVEN_UP) {
		lttng_daemon_kill(daemon);
		outcome = complete_trace(&rescue, output) ? LTTNG_DONE : LTTNG_FAILED;
	}
	free(rescue.folder);
	return outcome == LTTNG_DONE;
}

/* Writes the unfinished @packet, which is at @at in @from, as a stream of its own. */
static bool add_packet(int from, off_t at, struct ust_packet packet, const char *stream, s64 stop_ns)
{
	size_t size = packet.header.packet_bits / 8;
	int fd = open(stream, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);
	char *bytes = xzalloc(size);
	bool added = fd >= 0 && pread(from, bytes, size, at) == (ssize_t)size;

	packet.header.stream += ADDED_STREAM * (packet.header.sequence + 1);
	packet.header.sequence = 0;
	packet.header.end_time = stop_ns;
	packet.discarded = 0;
	memcpy(bytes, &packet, EMPTY_PACKET_SIZE);
	added = added && write_whole(fd, bytes, size);
	free(bytes);
	return fd >= 0 && !close(fd) && added && mark_gap(stream, packet, stop_ns);
}

/* The snapshot closed every packet that had begun, so one of those that is open is blocked. */
static bool add_blocked_packets(const struct rescue *rescue, const char *copy, const char *snapshot,
				s64 asked_ns)
{
	int fd = open(copy, O_RDONLY | O_CLOEXEC);
	struct ust_packet packet;
	bool added = fd >= 0;

	for (off_t at = 0; added && read_packet(fd, at, &packet);
	     at += (off_t)(packet.header.packet_bits / 8)) {
		char *stream;

		if (packet.header.end_time || packet.header.begin_time >= (u64)asked_ns)
			continue;
		stream = xasprintf("%s%s.%llu", snapshot, below_session(rescue, copy),
				   packet.header.sequence);
		added = add_packet(fd, at, packet, stream, rescue->stop_ns);
		free(stream);
	}
	if (fd >= 0)
		close(fd);
	return added;
}

void complete_snapshot(const struct lttng_daemon *daemon, const char *save, s64 asked_ns)
{
	struct rescue rescue = {
		.daemon = daemon,
		.folder = xasprintf("%s/rescued", daemon->home),
		.stop_ns = live_now(),
	};
	glob_t snapshots = find_paths("%s/snapshot-*", save), left;
	bool completed = copy_buffers(&rescue, &left);

	for (size_t i = 0; snapshots.gl_pathc && i < left.gl_pathc; i++)
		completed &= add_blocked_packets(&rescue, left.gl_pathv[i], *snapshots.gl_pathv, asked_ns);
	if (!completed)
		warning("cannot tell whether a killed program has blocked a buffer: this save may lack events");
	globfree(&left);
	globfree(&snapshots);
	remove_tree(rescue.folder);
	free(rescue.folder);
}
