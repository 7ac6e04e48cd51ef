// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/files.h"
#include "output/atomic_file.h"
#include "record/program/userspace_lttng.h"

#define SYSTEM_RUN_FOLDER	"/var/run/lttng"
#define BUFFERS_PREFIX		"/dev/shm/rdmatrace."
#define LEFT_BEHIND_SECONDS	60
#define EXIT_NOT_FOUND		127
#define POLL_NS			(20 * NSEC_PER_MSEC)
#define POLLS_PER_SECOND	(NSEC_PER_SEC / POLL_NS)
#define PATIENCE_POLLS		(120 * POLLS_PER_SECOND)
#define MAX_ARGUMENTS		16

/*
 * For root, LTTng's tools ignore LTTNG_HOME and use the system's folder. Give
 * them a view in which that folder is ours. The traced program needs no such
 * view, since it looks in both places. Where a container forbids this, the
 * daemon is the system's one for as long as it runs.
 */
static void hide_system_daemon(const struct lttng_daemon *daemon)
{
	char *ours = xasprintf("%s/.lttng", daemon->home);

	mkdir(ours, 0700);
	mkdir(SYSTEM_RUN_FOLDER, 0755);
	if (!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		mount(ours, SYSTEM_RUN_FOLDER, NULL, MS_BIND, NULL);
	free(ours);
}

static __noreturn void run_tool(const struct lttng_daemon *daemon, const char *const *argv,
				const char *log)
{
	int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int output = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	sigset_t none;

	/* Out of reach of Ctrl-C, which is for the traced program. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (input < 0 || output < 0 || dup2(input, STDIN_FILENO) < 0 ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
		_exit(EXIT_FAILURE);
	if (!getuid())
		hide_system_daemon(daemon);
	setenv("LTTNG_HOME", daemon->home, 1);
	/* The daemon ends, and saves what it has, even if we are killed. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	execvp(argv[0], (char *const *)argv);
	_exit(EXIT_NOT_FOUND);
}

static pid_t spawn(const struct lttng_daemon *daemon, const char *const *argv, const char *log)
{
	pid_t pid = fork();

	if (!pid)
		run_tool(daemon, argv, log);
	if (pid < 0)
		warning("cannot start %s: %s", argv[0], strerror(errno));
	return pid;
}

static void repeat_lines(const char *log, const char *word)
{
	FILE *file = fopen(log, "re");
	char line[512];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		if (*line && strstr(line, word))
			warning("LTTng: %s", line);
	}
	fclose(file);
}

void lttng_repeat_output(const struct lttng_daemon *daemon, const char *word)
{
	repeat_lines(daemon->log, word);
}

static void explain_failure(const char *tool, int status, const char *log)
{
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND) {
		warning("cannot run %s: install lttng-tools", tool);
		return;
	}
	warning("%s failed", tool);
	repeat_lines(log, "");
}

/* Returns the wait status, or -1. */
static int run_to_end(const struct lttng_daemon *daemon, const char *const *argv, const char *log)
{
	pid_t pid = spawn(daemon, argv, log);
	int status = -1;

	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	return status;
}

bool lttng_command(const struct lttng_daemon *daemon, ...)
{
	const char *argv[MAX_ARGUMENTS + 1] = { "lttng", "--no-sessiond" };
	va_list arguments;
	int status;

	va_start(arguments, daemon);
	for (int i = 2; i < MAX_ARGUMENTS && argv[i - 1]; i++)
		argv[i] = va_arg(arguments, const char *);
	va_end(arguments);

	status = run_to_end(daemon, argv, daemon->log);
	if (status)
		explain_failure(argv[0], status, daemon->log);
	return !status;
}

enum lttng_outcome lttng_destroy_unless(const struct lttng_daemon *daemon, const char *session,
					bool (*give_up)(void *context), void *context)
{
	const char *const argv[] = { "lttng", "--no-sessiond", "destroy", session, NULL };
	const struct timespec interval = { .tv_nsec = POLL_NS };
	pid_t pid = spawn(daemon, argv, daemon->log);
	int status = -1;

	if (pid < 0)
		return LTTNG_FAILED;
	for (s64 polls = 1; !waitpid(pid, &status, WNOHANG); polls++) {
		if (polls % POLLS_PER_SECOND == 0 && give_up(context)) {
			kill(pid, SIGKILL);
			waitpid(pid, NULL, 0);
			return LTTNG_GIVEN_UP;
		}
		nanosleep(&interval, NULL);
	}
	if (status)
		explain_failure(argv[0], status, daemon->log);
	return status ? LTTNG_FAILED : LTTNG_DONE;
}

bool lttng_copy_buffers(const struct lttng_daemon *daemon, const char *to)
{
	const char *const argv[] = { "lttng-crash", "--extract", to, daemon->buffers, NULL };
	char *log = xasprintf("%s/crash.log", daemon->home);
	bool copied = !run_to_end(daemon, argv, log);

	free(log);
	return copied;
}

static off_t size_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? -1 : status.st_size;
}

/* A failure is left for the next call. LTTng still has the old file open, and so cannot add to this. */
static void replace_file(const char *from, const char *to)
{
	char *text = read_text("%s", from);
	struct atomic_file file;

	if (text && !atomic_file_open(&file, to)) {
		fputs(text, file.stream);
		atomic_file_commit(&file);
	}
	free(text);
}

void lttng_copy_metadata(const struct lttng_daemon *daemon, const char *output)
{
	glob_t found = find_paths("%s/*/ust/uid/*/*/metadata", daemon->buffers);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *from = found.gl_pathv[i];
		char *to = xasprintf("%s%s", output, strchr(from + strlen(daemon->buffers) + 1, '/'));

		/* It only grows. Until LTTng has made its own, that could yet replace ours. */
		if (size_of(to) >= 0 && size_of(to) != size_of(from))
			replace_file(from, to);
		free(to);
	}
	globfree(&found);
}

bool lttng_is_at_least(const struct lttng_daemon *daemon, long major, long minor)
{
	char *text = lttng_command(daemon, "--version", NULL) ? read_text("%s", daemon->log) : NULL;
	char *at = text ? strpbrk(text, "0123456789") : NULL;
	long found = at ? strtol(at, &at, 10) : 0;
	bool is = found > major ||
		  (at && found == major && *at == '.' && strtol(at + 1, NULL, 10) >= minor);

	free(text);
	return is;
}

static bool await_daemon(struct lttng_daemon *daemon, const sigset_t *ready, const char *log)
{
	const struct timespec interval = { .tv_nsec = POLL_NS };
	siginfo_t sender;
	int status;

	for (int i = 0; i < PATIENCE_POLLS; i++) {
		if (sigtimedwait(ready, &sender, &interval) > 0 && sender.si_pid == daemon->pid)
			return true;
		if (waitpid(daemon->pid, &status, WNOHANG) > 0) {
			daemon->pid = 0;
			explain_failure("lttng-sessiond", status, log);
			return false;
		}
	}
	warning("lttng-sessiond did not become ready");
	return false;
}

static bool launch(struct lttng_daemon *daemon)
{
	char *log = xasprintf("%s/daemon.log", daemon->home);
	char *no_sessions = xasprintf("%s/sessions", daemon->home);
	/* Root's daemon gives its sockets to a group, and a rootless container maps no other. */
	const char *const argv[] = {
		"lttng-sessiond", "--no-kernel", "--sig-parent", "--load", no_sessions,
		getuid() ? NULL : "--group=root", NULL
	};
	sigset_t ready, before;
	bool started;

	/* An empty folder, in place of the sessions that the system starts by itself. */
	mkdir(no_sessions, 0700);
	sigemptyset(&ready);
	sigaddset(&ready, SIGUSR1);
	sigprocmask(SIG_BLOCK, &ready, &before);
	daemon->pid = spawn(daemon, argv, log);
	started = daemon->pid > 0 && await_daemon(daemon, &ready, log);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(no_sessions);
	free(log);
	return started;
}

/* A recorder that was killed leaves its folder. A new one is spared, as it may not be locked yet. */
static void remove_buffers_left_behind(void)
{
	glob_t folders = find_paths(BUFFERS_PREFIX "??????");

	for (size_t i = 0; i < folders.gl_pathc; i++) {
		int lock = lock_folder(folders.gl_pathv[i], LOCK_EX | LOCK_NB);
		struct stat status;

		if (lock < 0)
			continue;
		if (!fstat(lock, &status) && status.st_uid == geteuid() &&
		    time(NULL) - status.st_mtime > LEFT_BEHIND_SECONDS)
			remove_tree(folders.gl_pathv[i]);
		close(lock);
	}
	globfree(&folders);
}

static bool make_buffers_folder(struct lttng_daemon *daemon)
{
	char path[] = BUFFERS_PREFIX "XXXXXX";

	remove_buffers_left_behind();
	if (!mkdtemp(path)) {
		warning("cannot make a folder in /dev/shm, which LTTng needs: %m");
		return false;
	}
	daemon->buffers = xstrdup(path);
	daemon->buffers_lock = lock_folder(path, LOCK_SH);
	return true;
}

bool lttng_daemon_start(struct lttng_daemon *daemon)
{
	const char *temporary = getenv("TMPDIR");

	/* The daemon's sockets go below it, and a socket's path has at most 107 bytes. */
	if (!temporary || *temporary != '/' || strlen(temporary) > 40)
		temporary = "/tmp";
	*daemon = (struct lttng_daemon){ .home = xasprintf("%s/rdmatrace.XXXXXX", temporary) };
	if (!mkdtemp(daemon->home)) {
		warning("cannot make a folder in %s: %s", temporary, strerror(errno));
		free(daemon->home);
		daemon->home = NULL;
		return false;
	}
	daemon->log = xasprintf("%s/command.log", daemon->home);
	return make_buffers_folder(daemon) && launch(daemon);
}

static void end_process_group(pid_t leader)
{
	const struct timespec interval = { .tv_nsec = POLL_NS };

	kill(leader, SIGTERM);
	for (int i = 0; i < PATIENCE_POLLS; i++) {
		siginfo_t ended = {};

		if (waitid(P_PID, leader, &ended, WEXITED | WNOHANG | WNOWAIT))
			return;
		if (ended.si_pid)
			break;
		nanosleep(&interval, NULL);
	}
	/* Its helpers too. The leader is not reaped yet, so the group's number is still ours. */
	kill(-leader, SIGKILL);
	waitpid(leader, NULL, 0);
}

void lttng_daemon_kill(struct lttng_daemon *daemon)
{
	kill(-daemon->pid, SIGKILL);
	waitpid(daemon->pid, NULL, 0);
	daemon->pid = 0;
}

void lttng_daemon_stop(struct lttng_daemon *daemon)
{
	if (daemon->pid > 0)
		end_process_group(daemon->pid);
	if (daemon->home)
		remove_tree(daemon->home);
	if (daemon->buffers) {
		remove_tree(daemon->buffers);
		close(daemon->buffers_lock);
	}
	free(daemon->buffers);
	free(daemon->home);
	free(daemon->log);
	*daemon = (struct lttng_daemon){};
}
