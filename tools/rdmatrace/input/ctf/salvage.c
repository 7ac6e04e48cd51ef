// SPDX-License-Identifier: GPL-2.0
/*
 * What an LTTng trace's files say before libbabeltrace2 sees them: the whole packets of one
 * that a crash or a full disk has cut, and how far back a saved ring goes.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/ctf/packet.h"
#include "input/ctf/wire.h"
#include "input/extent.h"
#include "input/reader.h"
#include "lib/hash.h"

#define METADATA_MAGIC	0x75d11d57

struct metadata_header {
	u32 magic;
	u8 uuid[16];
	u32 checksum;
	u32 content_bits;
	u32 packet_bits;
};

/* Near its start. */
static bool metadata_has(int folder, const char *word)
{
	int fd = openat(folder, "metadata", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char text[4096];
	ssize_t size;

	if (fd < 0)
		return false;
	size = read(fd, text, sizeof(text));
	close(fd);
	return size > 0 && memmem(text, size, word, strlen(word));
}

static bool written_by_lttng(int folder)
{
	return metadata_has(folder, "stream_instance_id") && metadata_has(folder, "\"lttng-");
}

bool ctf_metadata_is_whole(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct metadata_header header;
	struct stat status;
	s64 at = 0;

	if (fd < 0)
		return true;
	while (pread(fd, &header, sizeof(header), at) == sizeof(header) &&
	       header.magic == METADATA_MAGIC && header.content_bits / 8 >= sizeof(header) &&
	       header.content_bits <= header.packet_bits)
		at += header.packet_bits / 8;
	if (fstat(fd, &status))
		at = 0;
	close(fd);
	/* Metadata that is plain text has no packets. */
	return !at || at == status.st_size;
}

/* A stream's packets are numbered from 0, so one that starts later has wrapped. */
static void survey_ring_stream(int fd, struct saved_ring *ring)
{
	struct packet_header header;

	for (u64 at = 0; pread(fd, &header, sizeof(header), at) == sizeof(header) &&
	     header.magic == PACKET_MAGIC && header.packet_bits / 8 >= sizeof(header) &&
	     header.end_time < TIME_MAX && header.begin_time < TIME_MAX; at += header.packet_bits / 8) {
		if (!at && header.sequence)
			ring->whole_since_ns = max64(ring->whole_since_ns, header.begin_time);
		ring->end_ns = max64(ring->end_ns, header.end_time);
		ring->id = hash_bytes(header.uuid, sizeof(header.uuid)) | BIT(32);
	}
}

struct saved_ring ctf_saved_ring(const char *path)
{
	struct saved_ring ring = { .whole_since_ns = UNKNOWN, .end_ns = UNKNOWN };
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool is_ring = folder && metadata_has(dirfd(folder), "\"rdmatrace-ring\"");

	while (is_ring && (entry = readdir(folder))) {
		int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0)
			continue;
		survey_ring_stream(fd, &ring);
		close(fd);
	}
	if (folder)
		closedir(folder);
	return ring;
}

/* Its metadata is a sequence of JSON texts, of which the first is the preamble. */
bool ctf_is_version_2(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool is = folder >= 0 && metadata_has(folder, "\"preamble\"");

	if (folder >= 0)
		close(folder);
	return is;
}

static u64 whole_packets(int fd, u64 size)
{
	struct packet_header header;
	u64 at = 0;

	while (pread(fd, &header, sizeof(header), at) == sizeof(header)) {
		/* A trace of the other byte order is left as it is. */
		if (header.magic == __builtin_bswap32(PACKET_MAGIC))
			return size;
		if (header.magic != PACKET_MAGIC || header.packet_bits / 8 < sizeof(header) ||
		    header.packet_bits / 8 > size - at)
			break;
		at += header.packet_bits / 8;
	}
	return at;
}

static void copy_start(int from, u64 size, const char *path)
{
	int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t done = 1;

	if (to < 0)
		return;
	for (; size && done > 0; size -= done)
		done = sendfile(to, from, NULL, size);
	close(to);
}

/* Sets *@damage if the file is cut, and puts what is whole of it in @copy, if given. */
static void check_file(int folder, const char *path, const char *name, const char *copy,
		       char **damage)
{
	int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *from = xasprintf("%s/%s", path, name);
	char *to = xasprintf("%s/%s", copy ? copy : "", name);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode)) {
		u64 size = status.st_size;
		u64 whole = strcmp(name, "metadata") ? whole_packets(fd, size) : size;

		if (whole < size && !*damage)
			*damage = xasprintf("the stream %s is cut short or corrupt at byte %llu",
					    name, whole);
		if (copy && whole && (whole < size || symlink(from, to)))
			copy_start(fd, whole, to);
	}
	if (fd >= 0)
		close(fd);
	free(from);
	free(to);
}

static void check_files(DIR *folder, const char *path, const char *copy, char **damage)
{
	const struct dirent *entry;

	rewinddir(folder);
	while ((entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			check_file(dirfd(folder), path, entry->d_name, copy, damage);
}

char *ctf_salvage(const char *path, char **damage)
{
	char *absolute = realpath(path, NULL), *copy = NULL;
	DIR *folder = absolute ? opendir(absolute) : NULL;

	*damage = NULL;
	if (folder && written_by_lttng(dirfd(folder)))
		check_files(folder, absolute, NULL, damage);
	if (folder && *damage) {
		copy = xasprintf("%s/rdmatrace.XXXXXX", temporary_folder());
		if (mkdtemp(copy)) {
			check_files(folder, absolute, copy, damage);
		} else {
			free(copy);
			copy = NULL;
		}
	}
	if (folder)
		closedir(folder);
	free(absolute);
	return copy;
}

void ctf_salvage_remove(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder)))
		unlinkat(dirfd(folder), entry->d_name, 0);
	closedir(folder);
	rmdir(path);
}
