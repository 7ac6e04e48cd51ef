// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/child.h"
#include "lib/base.h"

static void prepare(void)
{
	static const int faults[] = {
		SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGPIPE, SIGSEGV, SIGVTALRM
	};
	/* The libraries' messages quote the trace unescaped. */
	int null = open("/dev/null", O_WRONLY);

	if (null < 0 || dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0)
		_exit(EXIT_BAD_INPUT);
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		signal(faults[i], SIG_DFL);
}

void child_start(struct child *child, void (*run)(int socket, void *argument), void *argument)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot make a socket pair: %m");
	child->pid = fork();
	if (child->pid < 0)
		die("cannot start a process: %m");
	if (!child->pid) {
		close(ends[0]);
		prepare();
		run(ends[1], argument);
		_exit(0);
	}
	close(ends[1]);
	child->socket = ends[0];
}

void child_stop(struct child *child)
{
	if (!child->pid)
		return;
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	close(child->socket);
	child->pid = 0;
}
