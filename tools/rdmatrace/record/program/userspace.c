// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/launcher.h"
#include "record/program/rescue.h"
#include "record/program/userspace.h"
#include "record/program/userspace_lttng.h"

#define LTTNG_BACKEND	"librdmatrace-lttng.so"
#define SESSION		"--session=rdmatrace"
#define SUBBUFFER_KB	256
#define MIN_SUBBUFFERS	4
#define ALL_BUFFERS_KB	(32 * 1024)
/* What is logged without end. The rest, which says what these refer to, has a ring of its own. */
#define DATA_EVENTS	"rdmatrace_verbs:post_*,rdmatrace_verbs:poll_cq,rdmatrace_verbs:cq_arm,"	\
			"rdmatrace_verbs:cq_wa*,rdmatrace_verbs:mr_*,rdmatrace_fabric:op*,"	\
			"rdmatrace_fabric:eagain,rdmatrace_fabric:completion*,rdmatrace_probe:polling"
#define SETUP_SHARE	8
#define FLUSH_OFTEN	"--switch-timer=500000"
#define FLUSH_WHEN_FULL	"--switch-timer=0"

struct userspace_session {
	struct lttng_daemon daemon;
	struct userspace_options options;
	struct program_ring ring;
	int notes;
	bool copies_metadata;
};

static bool folder_has(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* Beside the command: in a build tree, under a PREFIX, or in that PREFIX's other LIBDIRs. */
static char *find_probes(void)
{
	static const char *const places[] = { "lib", "lib/rdmatrace", "lib64/rdmatrace" };
	char *command = realpath("/proc/self/exe", NULL);
	char *found = NULL;

	if (!command) {
		warning("cannot find this command's own file: %s", strerror(errno));
		return NULL;
	}
	*strrchr(command, '/') = '\0';
	for (size_t i = 0; !found && i < ARRAY_SIZE(places); i++) {
		char *folder = xasprintf("%s/../%s", command, places[i]);

		if (folder_has(folder, PROBES_FILE))
			found = realpath(folder, NULL);
		free(folder);
	}
	if (!found)
		warning("cannot find %s in %s/../lib or %s/../lib/rdmatrace", PROBES_FILE,
			command, command);
	free(command);
	return found;
}

static bool probes_usable(const char *folder)
{
	if (strpbrk(folder, " :")) {
		warning("cannot preload from %s: LD_PRELOAD allows no space or colon in a path",
			folder);
		return false;
	}
	if (!folder_has(folder, LTTNG_BACKEND)) {
		warning("cannot record: the probes in %s were built without LTTng", folder);
		return false;
	}
	return true;
}

char *userspace_find_probes(void)
{
	char *folder = find_probes();

	if (folder && probes_usable(folder))
		return folder;
	free(folder);
	return NULL;
}

bool userspace_has_probes(void)
{
	char *folder = userspace_find_probes();
	bool usable = folder;

	free(folder);
	return usable;
}

static bool holds_saves(const char *folder)
{
	glob_t saves = find_paths("%s/save-[0-9]*", folder);
	bool any = saves.gl_pathc;

	globfree(&saves);
	return any;
}

char *userspace_make_output(const char *path)
{
	char *absolute;
	struct stat status;

	if ((mkdir(path, 0777) && errno != EEXIST) || stat(path, &status)) {
		warning("cannot make the folder %s: %s", path, strerror(errno));
		return NULL;
	}
	if (!S_ISDIR(status.st_mode)) {
		warning("%s is not a folder, which a user-space trace needs", path);
		return NULL;
	}
	if (folder_has(path, "ust") ||
	    (launched_as().rank < 0 && (folder_has(path, ".ranks") || holds_saves(path)))) {
		warning("%s holds a trace already: remove it, or name another folder with -o",
			path);
		return NULL;
	}
	absolute = access(path, W_OK | X_OK) ? NULL : realpath(path, NULL);
	if (!absolute)
		warning("cannot write in %s: %s", path, strerror(errno));
	return absolute;
}

/* For each CPU. LTTng wants a power of two. */
static unsigned long count_subbuffers(unsigned long buffer_kb)
{
	unsigned long count = MIN_SUBBUFFERS;

	if (!buffer_kb)
		buffer_kb = ALL_BUFFERS_KB / max64(sysconf(_SC_NPROCESSORS_CONF), 2);
	while (2 * count <= buffer_kb / SUBBUFFER_KB)
		count *= 2;
	return count;
}

/* From 2.15 on, LTTng writes CTF 2, which libbabeltrace2 reads only from 2.1 on. May be NULL. */
static const char *format_option(const struct lttng_daemon *daemon)
{
	return lttng_is_at_least(daemon, 2, 15) ? "--trace-format=ctf-1.8" : NULL;
}

/* Only whole sub-buffers are overwritten, so a small ring takes small ones. */
static bool add_ring(const struct lttng_daemon *daemon, const char *name, s64 bytes)
{
	s64 each = bytes / max64(sysconf(_SC_NPROCESSORS_CONF), 1), size = getpagesize();
	long count = MIN_SUBBUFFERS;
	char size_text[32], count_text[32];

	while (2 * size * count <= each) {
		if (size < SUBBUFFER_KB * 1024LL && count >= 2L * MIN_SUBBUFFERS)
			size *= 2;
		else
			count *= 2;
	}
	snprintf(size_text, sizeof(size_text), "%lld", size);
	snprintf(count_text, sizeof(count_text), "%ld", count);
	return lttng_command(daemon, "enable-channel", "--session=" RING_SESSION, "--userspace",
			     "--overwrite", "--subbuf-size", size_text, "--num-subbuf", count_text, name,
			     NULL);
}

static bool start_ring(struct userspace_session *session)
{
	const struct lttng_daemon *daemon = &session->daemon;
	const char *own = "--session=" RING_SESSION;
	s64 bytes = session->options.ring.bytes;

	return ring_open(&session->ring, &session->options.ring, daemon->home) &&
	       lttng_command(daemon, "create", RING_SESSION, "--snapshot", "--no-output",
			     "--shm-path", daemon->buffers, format_option(daemon), NULL) &&
	       add_ring(daemon, "rdma", bytes) && add_ring(daemon, "setup", bytes / SETUP_SHARE) &&
	       lttng_command(daemon, "add-context", own, "--userspace", "--type=vpid", "--type=vtid",
			     NULL) &&
	       lttng_command(daemon, "enable-event", own, "--userspace", "--channel=rdma",
			     DATA_EVENTS, NULL) &&
	       lttng_command(daemon, "enable-event", own, "--userspace", "--channel=setup",
			     "--exclude=" DATA_EVENTS, "rdmatrace_*", NULL) &&
	       lttng_command(daemon, "start", RING_SESSION, NULL);
}

static bool start_tracing(struct userspace_session *session)
{
	const struct userspace_options *options = &session->options;
	const char *events = options->fabric ? "rdmatrace_*" : "rdmatrace_probe:*,rdmatrace_verbs:*";
	const struct lttng_daemon *daemon = &session->daemon;
	char size[32], count[32];

	snprintf(size, sizeof(size), "%dk", SUBBUFFER_KB);
	snprintf(count, sizeof(count), "%lu", count_subbuffers(options->buffer_kb));
	/* From 2.16 on, LTTng has no timer for the metadata, and writes it only when it stops. */
	session->copies_metadata = options->flush_often && lttng_is_at_least(daemon, 2, 16);
	return lttng_command(daemon, "create", "rdmatrace", "--output", options->output,
			     "--shm-path", daemon->buffers, format_option(daemon), NULL) &&
	       lttng_command(daemon, "enable-channel", SESSION, "--userspace", "--subbuf-size",
			     size, "--num-subbuf", count,
			     options->flush_often ? FLUSH_OFTEN : FLUSH_WHEN_FULL, "rdma", NULL) &&
	       (!options->flush_often || session->copies_metadata ||
		lttng_command(daemon, "enable-channel", SESSION, "--userspace", FLUSH_OFTEN,
			      "metadata", NULL)) &&
	       lttng_command(daemon, "add-context", SESSION, "--userspace", "--type=vpid",
			     "--type=vtid", NULL) &&
	       lttng_command(daemon, "enable-event", SESSION, "--userspace", "--channel=rdma",
			     events, NULL) &&
	       lttng_command(daemon, "start", "rdmatrace", NULL);
}

static void free_session(struct userspace_session *session)
{
	ring_close(&session->ring);
	lttng_daemon_stop(&session->daemon);
	free(session);
}

struct userspace_session *userspace_start(const struct userspace_options *options)
{
	struct userspace_session *session = xzalloc(sizeof(*session));

	session->options = *options;
	if (lttng_daemon_start(&session->daemon) &&
	    (options->triggered ? start_ring(session) : start_tracing(session))) {
		session->notes = notes_open(options->triggered ? session->daemon.home : options->output);
		if (session->notes >= 0)
			return session;
	}
	free_session(session);
	return NULL;
}

const char *userspace_home(const struct userspace_session *session)
{
	return session->daemon.home;
}

void userspace_note_ending(struct userspace_session *session, const struct ending *ending)
{
	note_ending(session->notes, ending);
	if (!session->options.triggered)
		return;
	/* Whoever ends a job by hand wants to know what it was doing. */
	if (ending->stopped && !session->ring.saves)
		ring_fire(&session->ring, "stopped", session->options.ring.after_ns);
	else if (ending->signal || ending->status)
		ring_note_error(&session->ring);
}

char *userspace_watch(struct userspace_session *session, bool asked, bool over)
{
	struct program_ring *ring = &session->ring;

	if (session->copies_metadata)
		lttng_copy_metadata(&session->daemon, session->options.output);
	if (!session->options.triggered)
		return NULL;
	if (asked)
		ring_fire(ring, "signal", 0);
	if (ring_is_due(ring) || (over && ring->trigger))
		return ring_save(ring, &session->daemon, session->notes);
	return NULL;
}

/* Our events are declared in the trace only once a process has opened a device or fabric. */
static int declares_our_events(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	size_t size = 0;
	char *line = NULL;
	bool found = false;
	ssize_t length;
	FILE *file;

	if (type != FTW_F || strcmp(path + walk->base, "metadata"))
		return 0;
	file = fopen(path, "re");
	if (!file)
		return 0;
	while (!found && (length = getline(&line, &size, file)) > 0)
		found = memmem(line, length, "\"rdmatrace_", strlen("\"rdmatrace_"));
	free(line);
	fclose(file);
	return found;
}

static bool anything_traced(const struct userspace_session *session)
{
	char *folder = xasprintf("%s/ust", session->options.output);
	bool found = nftw(folder, declares_our_events, 8, FTW_PHYS) > 0;

	free(folder);
	if (found)
		return true;
	warning("nothing was traced: the program opened no RDMA device%s",
		session->options.fabric ? " and no fabric" : " (for libfabric, use --fabric)");
	warning("if it did, it is static or setuid, or it changed its environment or user");
	return false;
}

int userspace_stop(struct userspace_session *session)
{
	int result = -1;

	notes_close(session->notes);
	if (session->options.triggered)
		result = session->ring.failed ? -1 : !!session->ring.saves;
	else if (finish_session(&session->daemon, "rdmatrace", session->options.output))
		result = anything_traced(session);
	free_session(session);
	return result;
}
