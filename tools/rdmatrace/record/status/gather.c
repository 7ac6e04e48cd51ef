// SPDX-License-Identifier: GPL-2.0
/*
 * Gathers a status without ever waiting on the host.
 *
 * A counter of an adapter with dead firmware takes a minute to read, and a thread that
 * waits for a driver's lock cannot even be killed. So this process reads nothing that
 * a driver serves. It forks a probe for each device and each protocol, and these write
 * their rows to one pipe. A probe that has not ended by the deadline is killed and left
 * behind; its rows so far are kept, and its silence is a row too.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/live_pages.h"
#include "lib/files.h"
#include "lib/secret.h"
#include "model/protocol_info.h"
#include "model/recording.h"
#include "record/host/kernel_log.h"
#include "record/host/ports.h"
#include "record/status/probes.h"

#define DEADLINE_SECONDS	5
#define INHERITED_FDS_MAX	1024
#define LOG_LINES_MAX		20000

/* Then the row. Together they fit in PIPE_BUF, so no two writers' messages mix. */
struct message_head {
	u32 probe;
	u32 kind;			/* STATUS_KINDS says that the probe has finished */
	u32 size;
};

struct probe {
	char what[STATUS_NAME * 2];
	bool needed;
	pid_t pid;
	bool finished;
};

struct gathering_run {
	struct status_sink sink;	/* in a child */
	struct host_status *status;
	struct status_list probes;
	int pipe[2];
};

static void send_row(struct status_sink *sink, enum status_kind kind, const void *row, size_t size)
{
	const struct gathering_run *run = container_of(sink, struct gathering_run, sink);
	struct message_head head = { run->probes.count - 1, kind, size };
	struct iovec parts[] = { { &head, sizeof(head) }, { (void *)row, size } };

	if (writev(run->pipe[1], parts, ARRAY_SIZE(parts)) < 0)
		_exit(EXIT_FAILURE);
}

static void add_gap(struct gathering_run *run, const struct probe *probe, const char *why,
		    bool no_answer)
{
	struct status_gap gap = { .needed = probe->needed, .no_answer = no_answer };

	status_copy(gap.what, probe->what);
	status_copy(gap.why, why);
	status_list_add(&run->status->lists[STATUS_GAP], &gap, sizeof(gap));
}

/* True in the child, which must call end_probe(). */
static bool start_probe(struct gathering_run *run, bool needed, const char *what, const char *name)
{
	struct probe *probe = status_list_add(&run->probes, &(struct probe){ .needed = needed },
					      sizeof(*probe));
	int null;

	status_print(probe->what, "%s%s", what, name);
	probe->pid = fork();
	if (probe->pid < 0)
		add_gap(run, probe, strerror(errno), false);
	if (probe->pid)
		return false;

	/* If it hangs, it must not keep whoever reads this command's output waiting. */
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd < INHERITED_FDS_MAX; fd++) {
		if (fd == null || fd == run->pipe[1])
			continue;
		if (fd > STDERR_FILENO || dup2(null, fd) < 0)
			close(fd);
	}
	return true;
}

static __noreturn void end_probe(struct gathering_run *run)
{
	send_row(&run->sink, STATUS_KINDS, NULL, 0);
	_exit(EXIT_SUCCESS);
}

/* Keeps the latest lines. In a flood it stops at @until_ns, so as to have something. */
static void probe_log(struct status_sink *sink, s64 until_ns)
{
	struct status_log_line *lines = xzalloc(LOG_LINES_MAX * sizeof(*lines)), line = {};
	unsigned int budget = UINT_MAX;
	struct kernel_log log;
	u64 count = 0;

	if (!kernel_log_open(&log))
		status_put_gap(sink, false, "the kernel's log", "%s", geteuid() && errno != ENOENT ?
			       "it needs root; or try: journalctl -k | rdmatrace diagnose -" :
			       strerror(errno));
	while (live_now() < until_ns && kernel_log_next(&log, &line, &budget))
		lines[count++ % LOG_LINES_MAX] = line;
	if (count > LOG_LINES_MAX)
		status_put_gap(sink, false, "the start of the kernel's log",
			       "only the last %d lines about RDMA are kept", LOG_LINES_MAX);
	if (live_now() >= until_ns)
		status_put_gap(sink, false, "the end of the kernel's log",
			       "it could not be read in time");
	for (u64 i = max64(count - LOG_LINES_MAX, 0); i < count; i++)
		status_put(sink, &lines[i % LOG_LINES_MAX]);
	kernel_log_close(&log);
	free(lines);
}

static void start_probes(struct gathering_run *run)
{
	glob_t devices = find_paths(RDMA_DEVICES);
	struct host_status *status = run->status;

	status->device_count = devices.gl_pathc;
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *name = basename(devices.gl_pathv[i]);

		/* One that never answers has no row to learn its name from. */
		secret_learn(SECRET_DEVICE, name, EXPOSED_IN_SENTENCES);
		if (start_probe(run, true, "device ", name)) {
			device_read_status(&run->sink, devices.gl_pathv[i]);
			end_probe(run);
		}
		if (start_probe(run, status->pid, "the queue pairs and memory regions of ", name)) {
			probe_resources(&run->sink, name, status->pid);
			end_probe(run);
		}
	}
	globfree(&devices);
	for (enum protocol_id id = 0; id < PROTOCOL_COUNT; id++) {
		const struct protocol_recording *recording = protocol_info(id)->recording;

		if (recording && recording->read_status &&
		    start_probe(run, true, "the state of ", protocol_name(id))) {
			recording->read_status(&run->sink);
			end_probe(run);
		}
	}
	if (start_probe(run, false, "the kernel's log", "")) {
		probe_log(&run->sink, live_now() + (DEADLINE_SECONDS - 1) * NSEC_PER_SEC);
		end_probe(run);
	}
	if (start_probe(run, false, "blocked threads", "")) {
		probe_threads(&run->sink);
		end_probe(run);
	}
	if (start_probe(run, false, "what can be traced", "")) {
		probe_tracing(&run->sink);
		end_probe(run);
	}
}

/* False once every probe has closed the pipe. */
static bool receive_row(struct gathering_run *run)
{
	struct probe *probes = run->probes.rows;
	struct message_head head;
	char row[PIPE_BUF];

	if (read(run->pipe[0], &head, sizeof(head)) != sizeof(head) || head.size > sizeof(row) ||
	    read(run->pipe[0], row, head.size) != (ssize_t)head.size)
		return false;
	if (head.kind == STATUS_KINDS)
		probes[head.probe].finished = true;
	else
		status_list_add(&run->status->lists[head.kind], row, head.size);
	return true;
}

/* True if the deadline passed. */
static bool receive_rows(struct gathering_run *run)
{
	s64 deadline_ns = live_now() + DEADLINE_SECONDS * NSEC_PER_SEC;

	for (;;) {
		s64 left_ms = max64(deadline_ns - live_now(), 0) / NSEC_PER_MSEC;
		int ready = poll(&(struct pollfd){ run->pipe[0], POLLIN }, 1, (int)left_ms);

		/* What has been sent already is read even so: this process may have been stopped. */
		if (!ready)
			return true;
		if (ready > 0 && !receive_row(run))
			return false;
	}
}

static void end_probes(struct gathering_run *run, bool late)
{
	struct probe *probes = run->probes.rows;
	char why[STATUS_NAME];

	status_print(why, "no answer in %d seconds", DEADLINE_SECONDS);
	for (struct probe *probe = probes; probe < probes + run->probes.count; probe++) {
		if (probe->pid < 0)
			continue;
		if (!probe->finished) {
			kill(probe->pid, SIGKILL);
			add_gap(run, probe, late ? why : "the process that was reading it died", late);
		}
		waitpid(probe->pid, NULL, probe->finished ? 0 : WNOHANG);
	}
	free(probes);
}

void status_gather(struct host_status *status, unsigned int pid)
{
	struct gathering_run run = { { send_row, .watches = true }, status };
	struct utsname host;

	*status = (struct host_status){
		.time_ns = live_now(),
		.wall_offset_ns = live_wall_offset(),
		.pid = pid,
	};
	uname(&host);
	status_copy(status->hostname, host.nodename);
	status_copy(status->kernel, host.release);
	if (pipe2(run.pipe, O_CLOEXEC))
		die("cannot make a pipe: %m");
	fflush(NULL);
	start_probes(&run);
	close(run.pipe[1]);
	end_probes(&run, receive_rows(&run));
	close(run.pipe[0]);
}
