// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/live_pages.h"
#include "record/process.h"
#include "record/program/userspace.h"

#define GRACE_NS		(3 * NSEC_PER_SEC)

static int signal_fd = -1;
static sigset_t original_mask;
static struct rlimit original_files;

void process_prepare(void)
{
	/* A closed pipe or a file size limit becomes an error that can be handled. */
	static const int taken[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&mask, taken[i]);
	/* A blocked signal is queued even if nohup has had it ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&mask, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, &original_mask);
	signal_fd = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		die("cannot wait for signals: %s", strerror(errno));
	/* The sampler takes this one. */
	sigaddset(&mask, SIGCONT);
	sigprocmask(SIG_BLOCK, &mask, NULL);

	getrlimit(RLIMIT_NOFILE, &original_files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original_files.rlim_max, original_files.rlim_max });
}

struct wakeup signals_wait(s64 timeout_ns, int input_fd)
{
	struct pollfd fds[] = { { signal_fd, POLLIN }, { input_fd, POLLIN } };
	struct signalfd_siginfo info;
	struct wakeup wakeup = {};

	poll(fds, ARRAY_SIZE(fds), (max64(timeout_ns, 0) + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC);
	if (fds[1].revents & (POLLHUP | POLLERR | POLLNVAL))
		wakeup.stop = SIGHUP;
	while (fds[0].revents && read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		switch (info.ssi_signo) {
		case SIGUSR1:
			wakeup.save = true;
			break;
		case SIGINT:
		case SIGTERM:
		case SIGQUIT:
		case SIGHUP:
			wakeup.stop = info.ssi_signo;
			wakeup.stop_was_typed = info.ssi_code == SI_KERNEL &&
						info.ssi_signo != SIGHUP;
			break;
		default:
			break;
		}
	}
	return wakeup;
}

static __noreturn void become(char **argv, const struct traced_environment *userspace)
{
	int error;

	if (userspace && userspace_prepare_child(userspace, argv[0]))
		_exit(EXIT_BAD_INPUT);
	setrlimit(RLIMIT_NOFILE, &original_files);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	execvp(argv[0], argv);
	error = errno;
	warning("cannot run %s: %s", argv[0], strerror(error));
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

void workload_start(struct workload *workload, char **argv, s64 duration_ns,
		    const struct traced_environment *userspace)
{
	*workload = (struct workload){
		.deadline_ns = duration_ns ? live_now() + duration_ns : INT64_MAX,
	};
	if (!argv)
		return;
	fflush(NULL);
	workload->pid = fork();
	if (!workload->pid)
		become(argv, userspace);
	if (workload->pid < 0) {
		warning("cannot run %s: %s", argv[0], strerror(errno));
		*workload = (struct workload){ .status = STATUS_CANNOT_RUN };
	}
}

static bool reap(struct workload *workload)
{
	int status;

	if (waitpid(workload->pid, &status, WNOHANG) <= 0)
		return false;
	workload->pid = 0;
	workload->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	if (WIFEXITED(status))
		workload->status = WEXITSTATUS(status);
	/* To be ended by the deadline, which leaves the status at 0, is no failure. */
	else if (!workload->asked_to_end || workload->status || WTERMSIG(status) != SIGTERM)
		workload->status = STATUS_SIGNALLED + WTERMSIG(status);
	return true;
}

bool workload_goes_on(struct workload *workload, struct wakeup wakeup)
{
	s64 now = live_now();

	if (workload->pid && wakeup.stop)
		workload->status = STATUS_SIGNALLED + wakeup.stop;
	if (workload->pid && reap(workload))
		return false;
	if (!wakeup.stop && now < workload->deadline_ns)
		return true;
	if (!workload->pid)
		return false;
	if (workload->asked_to_end) {
		warning("the command, process %d, has not ended", workload->pid);
		return false;
	}
	if (!wakeup.stop_was_typed)
		kill(workload->pid, wakeup.stop ?: SIGTERM);
	workload->asked_to_end = true;
	workload->deadline_ns = now + GRACE_NS;
	return true;
}

void workload_finish(struct workload *workload)
{
	while (workload->pid && !workload->asked_to_end &&
	       workload_goes_on(workload, signals_wait(NSEC_PER_SEC, -1)))
		continue;
}

bool program_exists(const char *name)
{
	char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin"), *rest = folders;
	bool found = strchr(name, '/') && !access(name, X_OK);

	while (!strchr(name, '/') && rest && !found) {
		const char *folder = strsep(&rest, ":");
		char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		found = !access(path, X_OK);
		free(path);
	}
	free(folders);
	return found;
}
