// SPDX-License-Identifier: GPL-2.0
/*
 * The ranks of a host share one LTTng daemon, which a keeper process runs for them.
 *
 * Each rank's recorder connects to an abstract socket, named after all that ranks must
 * have in common to share: the user, the folder, the job, the options and the namespaces.
 * Whoever finds nobody there, and wins the bind(), starts the keeper. That has a session
 * of its own, so it outlives a launcher that kills every rank. When the last connection
 * closes, it writes the trace out and exits. A rank that comes later starts another.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/hash.h"
#include "record/process.h"
#include "record/program/keeper.h"

#define JOIN_TRIES	500
#define JOIN_PAUSE_US	20000
#define WATCH_MS	100
#define FOLDERS_MAX	10000

enum word_kind {
	WORD_WELCOME,		/* from the keeper; @text is the daemon's home */
	WORD_ENDING,		/* from a rank */
	WORD_SAVE,		/* from a rank */
	WORD_MESSAGE,		/* to a rank, for it to print @text */
	WORD_LEAVING,		/* from a rank, which then waits for the end of the stream */
	WORD_WRITTEN,		/* to the last rank; @traced is as from userspace_stop() */
};

struct word {
	enum word_kind kind;
	int traced;
	struct ending ending;
	char text[NOTE_TEXT_MAX];
};

struct keeper {
	struct userspace_session *session;
	struct pollfd *fds;		/* the listener, and then the ranks */
	unsigned int count;
};

static bool say(int socket, const struct word *word)
{
	return send(socket, word, sizeof(*word), MSG_NOSIGNAL) == sizeof(*word);
}

static bool hear(int socket, struct word *word)
{
	ssize_t size;

	do {
		size = recv(socket, word, sizeof(*word), 0);
	} while (size < 0 && errno == EINTR);
	word->text[sizeof(word->text) - 1] = '\0';
	return size == sizeof(*word);
}

/* An abstract socket has no permissions. */
static bool is_own_user(int socket)
{
	struct ucred peer;

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
	       peer.uid == geteuid();
}

static u64 mix_text(u64 hash, const char *text)
{
	for (; *text; text++)
		hash = hash64(hash ^ (u8)*text);
	return hash64(hash + 1);
}

static struct sockaddr_un meeting_place(const struct userspace_options *options, const char *job)
{
	static const char *const namespaces[] = {
		"/proc/self/ns/pid", "/proc/self/ns/mnt", "/proc/self/ns/ipc", "/proc/self/ns/uts",
		"/proc/self/ns/time",
	};
	struct sockaddr_un place = { AF_UNIX };
	u64 hash = hash64(options->buffer_kb * 4 + options->triggered * 2UL + options->fabric);

	hash = mix_text(mix_text(mix_text(hash, RDMATRACE_VERSION), options->output), job);
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++) {
		struct stat status = {};

		stat(namespaces[i], &status);
		hash = hash64(hash ^ status.st_ino);
	}
	snprintf(place.sun_path + 1, sizeof(place.sun_path) - 1, "rdmatrace-%u-%016llx", geteuid(),
		 hash);
	return place;
}

/* "OUTPUT/node1", or "OUTPUT/node1.2" if that is taken. NULL with a warning on failure. */
static char *make_host_folder(const char *output)
{
	struct utsname host = {};

	uname(&host);
	host.nodename[strcspn(host.nodename, "/")] = '\0';
	for (int number = 1; number <= FOLDERS_MAX; number++) {
		char *path = number > 1 ? xasprintf("%s/%s.%d", output, host.nodename, number) :
					  xasprintf("%s/%s", output, host.nodename);

		if (!mkdir(path, 0777))
			return path;
		free(path);
		if (errno != EEXIST)
			break;
	}
	warning("cannot make this host's folder in %s: %m", output);
	return NULL;
}

/* A launcher waits for its pipes to close, and binds each rank to cores that it keeps busy. */
static void detach(int listener)
{
	DIR *open_files = opendir("/proc/self/fd");
	int null = open("/dev/null", O_RDWR);
	const struct dirent *entry;
	cpu_set_t all;

	setsid();
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	while (open_files && (entry = readdir(open_files))) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != listener && fd != dirfd(open_files))
			close((int)fd);
	}
	if (open_files)
		closedir(open_files);
	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

static void admit(struct keeper *keeper)
{
	int rank = accept4(keeper->fds->fd, NULL, NULL, SOCK_CLOEXEC);
	struct word welcome = { WORD_WELCOME };

	if (rank < 0)
		return;
	snprintf(welcome.text, sizeof(welcome.text), "%s", userspace_home(keeper->session));
	if (!is_own_user(rank) || !say(rank, &welcome)) {
		close(rank);
		return;
	}
	keeper->fds = xreallocarray(keeper->fds, keeper->count + 1, sizeof(*keeper->fds));
	keeper->fds[keeper->count++] = (struct pollfd){ rank, POLLIN };
}

static void watch(const struct keeper *keeper, int rank, bool asked, bool over)
{
	char *message = userspace_watch(keeper->session, asked, over);
	struct word word = { WORD_MESSAGE };

	if (!message)
		return;
	snprintf(word.text, sizeof(word.text), "%s", message);
	say(rank, &word);
	free(message);
}

/* Returns the socket of the last rank to leave, or -1. */
static int serve(struct keeper *keeper)
{
	int last = -1;

	/* The rank that started the keeper has connected already. */
	admit(keeper);
	while (keeper->count > 1) {
		watch(keeper, keeper->fds[1].fd, false, false);
		if (poll(keeper->fds, keeper->count, WATCH_MS) < 0)
			continue;
		for (unsigned int i = keeper->count; --i;) {
			struct word word = {};

			if (!keeper->fds[i].revents)
				continue;
			if (hear(keeper->fds[i].fd, &word) && word.kind == WORD_ENDING) {
				userspace_note_ending(keeper->session, &word.ending);
				continue;
			}
			if (word.kind == WORD_SAVE) {
				watch(keeper, keeper->fds[i].fd, true, false);
				continue;
			}
			if (last >= 0)
				close(last);
			last = keeper->fds[i].fd;
			keeper->fds[i] = keeper->fds[--keeper->count];
		}
		if (keeper->fds->revents)
			admit(keeper);
		if (keeper->count > 1 && last >= 0) {
			close(last);
			last = -1;
		}
	}
	return last;
}

static __noreturn void keep(int listener, struct userspace_options options)
{
	struct keeper keeper = { .fds = xzalloc(sizeof(*keeper.fds)), .count = 1 };
	struct word written = { WORD_WRITTEN };
	char *folder;
	int last;

	detach(listener);
	folder = make_host_folder(options.output);
	options.ring.host = folder ? strrchr(folder, '/') + 1 : NULL;
	options.output = folder;
	options.flush_often = true;
	keeper.session = folder ? userspace_start(&options) : NULL;
	if (!keeper.session) {
		if (folder)
			rmdir(folder);
		_exit(EXIT_BAD_INPUT);
	}
	/* Until here, what went wrong was said on the first rank's standard error. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	*keeper.fds = (struct pollfd){ listener, POLLIN };
	last = serve(&keeper);
	close(listener);
	watch(&keeper, last, false, true);
	written.traced = userspace_stop(keeper.session);
	if (options.triggered)
		rmdir(folder);
	snprintf(written.text, sizeof(written.text), "%s", folder);
	say(last, &written);
	_exit(0);
}

/* By way of a child that exits at once, so that the keeper is nobody's to wait for. */
static void start_keeper(int listener, const struct userspace_options *options)
{
	pid_t child;

	fflush(NULL);
	child = fork();
	if (!child) {
		if (!fork())
			keep(listener, *options);
		_exit(0);
	}
	if (child > 0)
		waitpid(child, NULL, 0);
}

/* Returns a connected socket, or -1. */
static int reach_keeper(const struct sockaddr_un *place, const struct userspace_options *options,
			bool *started)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	*started = !bind(listener, (const void *)place, sizeof(*place)) && !listen(listener, SOMAXCONN);
	if (connect(link, (const void *)place, sizeof(*place))) {
		close(link);
		link = -1;
	} else if (*started) {
		start_keeper(listener, options);
	}
	close(listener);
	return link;
}

bool keeper_join(struct keeper_link *link, const struct userspace_options *options, const char *job)
{
	struct sockaddr_un place = meeting_place(options, job);
	bool started = false;

	link->triggered = options->triggered;
	for (int i = 0; i < JOIN_TRIES && !started; i++) {
		struct word welcome = {};

		link->socket = reach_keeper(&place, options, &started);
		if (link->socket >= 0 && !is_own_user(link->socket)) {
			/* Another user has taken the name, so this rank records alone. */
			sprintf(strchr(place.sun_path + 1, '\0') - strlen("00000000"), "%08x", getpid() + i);
		} else if (link->socket >= 0 && hear(link->socket, &welcome)) {
			memcpy(link->lttng_home, welcome.text, sizeof(link->lttng_home));
			return true;
		}
		if (link->socket >= 0)
			close(link->socket);
		usleep(JOIN_PAUSE_US);
	}
	warning("cannot start or join this host's recording");
	return false;
}

void keeper_note_ending(const struct keeper_link *link, const struct ending *ending)
{
	say(link->socket, &(struct word){ WORD_ENDING, .ending = *ending });
}

void keeper_watch(const struct keeper_link *link, bool save)
{
	struct pollfd input = { link->socket, POLLIN };
	struct word word = {};

	if (save)
		say(link->socket, &(struct word){ WORD_SAVE });
	while (poll(&input, 1, 0) > 0 && hear(link->socket, &word))
		warning("%s", word.text);
}

static void report_written(const struct keeper_link *link, const struct word *word)
{
	if (link->triggered) {
		if (!word->traced)
			warning(NOTHING_SAVED);
	} else if (word->traced > 0) {
		warning("wrote %s", word->text);
	} else if (word->traced < 0) {
		warning("LTTng failed to finish %s, which may be cut short", word->text);
	} else {
		warning("nothing was traced in %s: no rank there opened an RDMA device or a fabric in sight of the probes",
			word->text);
	}
}

bool keeper_leave(struct keeper_link *link)
{
	struct word word = { WORD_LEAVING };
	bool kept = say(link->socket, &word);

	if (!kept)
		warning("this host's recording ended before the program did");
	while (kept && hear(link->socket, &word)) {
		if (word.kind == WORD_MESSAGE) {
			warning("%s", word.text);
			continue;
		}
		report_written(link, &word);
		kept = word.traced >= 0;
	}
	close(link->socket);
	return kept;
}
