// SPDX-License-Identifier: GPL-2.0
/* perf.data, as the text that "perf script" makes of it. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/reader.h"
#include "input/stream.h"

#define DATA_FD		3
#define DATA_PATH	"/proc/self/fd/3"

/* perf needs a file to itself, at offset 0. */
static int open_data(const struct extent *data)
{
	int fd;

	if (data->path)
		return open(data->path, O_RDONLY | O_CLOEXEC);
	fd = temporary_file();
	if (fd >= 0 && !extent_copy(data, fd)) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Returns 0 or an errno. */
static int start_perf(pid_t *pid, int data, int out, int messages)
{
	static char *const arguments[] = {
		"perf", "script", "--force", "--input", DATA_PATH, "--ns", "--hide-call-graph",
		"--show-lost-events", "--fields", "trace:comm,pid,tid,cpu,time,event,trace", NULL
	};
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	posix_spawn_file_actions_adddup2(&actions, data, DATA_FD);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	error = posix_spawnp(pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static char *collect(pid_t pid, int in, int messages, struct extent *text)
{
	char block[16 << 10], said[200] = "";
	char *error = NULL;
	ssize_t done;
	int status;

	while (!error && (done = TEMP_FAILURE_RETRY(read(in, block, sizeof(block)))) > 0)
		error = spool_append(text, block, done);
	close(in);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || error || !status)
		return error;
	if (pread(messages, said, sizeof(said) - 1, 0) <= 0)
		strcpy(said, "it gives no reason");
	return xasprintf("\"perf script\" cannot read this perf.data: %.*s",
			 (int)strcspn(said, "\n"), said);
}

static char *run_perf(const struct extent *data, struct extent *text)
{
	int fd = open_data(data), messages = temporary_file(), ends[2];
	char *error;
	pid_t pid;

	if (fd < 0 || messages < 0 || pipe2(ends, O_CLOEXEC)) {
		error = temporary_failure();
	} else {
		errno = start_perf(&pid, fd, ends[1], messages);
		error = !errno ? NULL : xasprintf(
			"this is perf.data, and perf cannot be run to read it: %m; install perf, or send what \"perf script\" prints");
		close(ends[1]);
		if (error)
			close(ends[0]);
		else
			error = collect(pid, ends[0], messages, text);
	}
	if (fd >= 0)
		close(fd);
	if (messages >= 0)
		close(messages);
	return error;
}

struct source *perf_data_open(struct stream *stream, const struct event_table *wanted, char **error)
{
	struct extent data, text = EXTENT_NONE;
	char *problem = stream_to_extent(stream, &data);
	struct source *source;

	problem = problem ?: run_perf(&data, &text);
	extent_close(&data);
	source = text_open(stream_open(&text), wanted, true, false, error);
	if (source) {
		source->info.format = "perf.data";
		source->info.damage = problem;
		return source;
	}
	free(*error);
	*error = problem ?:
		 xstrdup("this perf.data holds no trace events; record with: perf record -a -e 'rpcrdma:*' -e 'sunrpc:*'");
	return NULL;
}
