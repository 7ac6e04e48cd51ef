// SPDX-License-Identifier: GPL-2.0
/*
 * Folders, and zip and tar archives. Each file in one is a source of its own, but
 * all its CTF traces together make one.
 *
 * Members are unpacked to the nameless spool. Only CTF needs a real folder, and
 * there the names are numbers: a member's own path is never used to write.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/gather.h"
#include "input/origin.h"
#include "lib/hash.h"

#define BLOCK_SIZE	(64 << 10)

struct unpacking {
	struct gathering *gathering;
	struct stream *stream;
	u8 in[BLOCK_SIZE], out[BLOCK_SIZE];
	char *ctf_root;
	unsigned int ctf_files;
};

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* LTTng's indexes and a bundle's pages are of no use here, and nothing to remark on. */
static bool is_companion(const char *path)
{
	return !fnmatch("@(*.idx|report.html|status.txt|status.json|status-log.txt)", last_part(path),
			FNM_EXTMATCH);
}

static bool is_ctf_part(const char *path, const struct extent *extent)
{
	u32 magic = 0;

	if (!strcmp(last_part(path), "metadata"))
		return true;
	extent_read(extent, &magic, sizeof(magic), 0);
	return magic == 0xc1fc1fc1 || magic == 0xc11ffcc1;
}

static void gather_ctf(struct gathering *gathering, const char *name, const char *folder,
		       bool temporary)
{
	char *error = NULL;
	struct source *source = ctf_open(folder, temporary, gathering->wanted,
					 gathering->rewindable, &error);

	gather_source(gathering, name, source, error);
}

static int files_by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void gather_file(struct gathering *gathering, const char *path)
{
	struct extent extent;

	if (!extent_open(&extent, path))
		gather_source(gathering, path, NULL, xasprintf("%m"));
	else if (is_ctf_part(path, &extent))
		extent_close(&extent);
	else
		gather_extent(gathering, path, &extent);
}

void gather_folder(struct gathering *gathering, const char *path)
{
	char *const roots[] = { (char *)path, NULL };
	FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, files_by_name);
	bool has_ctf = false;
	FTSENT *entry;

	if (!walk)
		die("cannot read the folder %s: %m", path);
	gathering->depth++;
	for (int seen = 0; !gathering->fatal && (entry = fts_read(walk)); seen++) {
		/* A recorder that is still running keeps its raw events in a hidden folder. */
		bool hidden = entry->fts_level && entry->fts_name[0] == '.';

		if (seen > FOLDER_ENTRIES_MAX)
			gathering->fatal = xasprintf("%s: this folder has more than the limit of %d files",
						     path, FOLDER_ENTRIES_MAX);
		else if (hidden)
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_D && entry->fts_level >= FOLDER_DEPTH_MAX)
			gathering->fatal = xasprintf("%s: folders are nested deeper than the limit of %d",
						     path, FOLDER_DEPTH_MAX);
		else if (entry->fts_info == FTS_DNR)
			gather_source(gathering, entry->fts_path, NULL,
				      xstrdup(strerror(entry->fts_errno)));
		else if (entry->fts_info == FTS_F && !strcmp(entry->fts_name, "metadata"))
			has_ctf = true;
		else if (entry->fts_info == FTS_F && entry->fts_statp->st_size &&
			 !is_companion(entry->fts_path))
			gather_file(gathering, entry->fts_path);
	}
	fts_close(walk);
	gathering->depth--;
	if (has_ctf && !gathering->fatal)
		gather_ctf(gathering, path, path, false);
}

static la_ssize_t feed_archive(struct archive *archive, void *data, const void **block)
{
	struct unpacking *unpacking = data;

	*block = unpacking->in;
	return stream_read(unpacking->stream, unpacking->in, BLOCK_SIZE);
}

/* Members of one folder share a folder, which is named by a hash of theirs, and their rank. */
static bool write_ctf_part(struct unpacking *unpacking, const char *member,
			   const struct extent *extent)
{
	const char *base = last_part(member);
	bool is_metadata = !strcmp(base, "metadata"), written;
	s64 rank = rank_in_path(member);
	char *folder, *path;
	int fd;

	if (!unpacking->ctf_root) {
		unpacking->ctf_root = xasprintf("%s/rdmatrace.XXXXXX", temporary_folder());
		if (!mkdtemp(unpacking->ctf_root)) {
			free(unpacking->ctf_root);
			unpacking->ctf_root = NULL;
			return false;
		}
	}
	folder = xasprintf("%s/%08x.%s%lld", unpacking->ctf_root, hash_bytes(member, base - member),
			   known(rank) ? "rank" : "", max64(rank, 0));
	path = is_metadata ? xasprintf("%s/metadata", folder) :
			     xasprintf("%s/stream_%u", folder, unpacking->ctf_files++);
	mkdir(folder, 0700);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	written = fd >= 0 && extent_copy(extent, fd);
	if (fd >= 0)
		close(fd);
	free(folder);
	free(path);
	return written;
}

static char *archive_failure(const struct unpacking *unpacking, struct archive *archive)
{
	if (stream_error(unpacking->stream))
		return xstrdup(stream_error(unpacking->stream));
	return xasprintf("the archive is cut short or corrupt: %s",
			 archive_error_string(archive) ?: "it cannot be unpacked");
}

/* What came out before an error is still read. Returns NULL, or a message to free. */
static char *take_member(struct unpacking *unpacking, struct archive *archive, const char *name,
			 const char *member)
{
	struct extent extent = EXTENT_NONE;
	char *error = NULL, *full_name;
	la_ssize_t done;

	while (!error && (done = archive_read_data(archive, unpacking->out, BLOCK_SIZE)))
		error = done < 0 ? archive_failure(unpacking, archive) :
				   spool_append(&extent, unpacking->out, done);
	if (extent.size && !is_ctf_part(member, &extent)) {
		full_name = xasprintf("%s:%s", name, member);
		gather_extent(unpacking->gathering, full_name, &extent);
		free(full_name);
	} else if (extent.size && !write_ctf_part(unpacking, member, &extent) && !error) {
		error = temporary_failure();
	}
	extent_close(&extent);
	return error;
}

static char *take_members(struct unpacking *unpacking, struct archive *archive, const char *name)
{
	struct archive_entry *entry;
	char *error = NULL;

	for (int seen = 0; !error && !unpacking->gathering->fatal; seen++) {
		int status = archive_read_next_header(archive, &entry);
		const char *member;

		if (status == ARCHIVE_EOF)
			break;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return archive_failure(unpacking, archive);
		if (seen > FOLDER_ENTRIES_MAX)
			return xasprintf("it has more than the limit of %d members",
					 FOLDER_ENTRIES_MAX);
		if (archive_entry_is_encrypted(entry))
			return xstrdup("the archive is encrypted; unpack it first");
		member = archive_entry_pathname(entry) ?: "?";
		if (archive_entry_filetype(entry) == AE_IFREG && last_part(member)[0] != '.' &&
		    !is_companion(member))
			error = take_member(unpacking, archive, name, member);
	}
	if (error)
		return error;
	/* A checksum comes after the end of a compressed tar. */
	for (int i = 0; i < 16 && stream_read(unpacking->stream, unpacking->in, BLOCK_SIZE); i++)
		continue;
	return stream_error(unpacking->stream) ? archive_failure(unpacking, archive) : NULL;
}

static int sources_by_name(const void *a, const void *b)
{
	return strcmp((*(struct source *const *)a)->info.name,
		      (*(struct source *const *)b)->info.name);
}

void gather_archive(struct gathering *gathering, const char *name, struct stream *stream)
{
	struct unpacking *unpacking = xzalloc(sizeof(*unpacking));
	struct archive *archive = archive_read_new();
	const unsigned int first = gathering->count;
	char *error;

	if (!archive)
		die("out of memory");
	unpacking->gathering = gathering;
	unpacking->stream = stream;
	stream_forget(stream);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip_streamable(archive);
	gathering->depth++;
	if (archive_read_open(archive, unpacking, NULL, feed_archive, NULL) == ARCHIVE_OK)
		error = take_members(unpacking, archive, name);
	else
		error = archive_failure(unpacking, archive);
	gathering->depth--;
	if (gathering->count > first)
		qsort(gathering->sources + first, gathering->count - first,
		      sizeof(struct source *), sources_by_name);
	if (unpacking->ctf_root)
		gather_ctf(gathering, name, unpacking->ctf_root, true);
	if (error && gathering->count > first) {
		free(gathering->sources[first]->info.damage);
		gathering->sources[first]->info.damage = error;
	} else if (error) {
		gather_source(gathering, name, NULL, error);
	}
	archive_read_free(archive);
	stream_close(stream);
	free(unpacking->ctf_root);
	free(unpacking);
}
