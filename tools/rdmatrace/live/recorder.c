// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/recorder.h"
#include "record/process.h"

/* A host that keeps failing must not pay for recording all the time. */
#define HOLDOFF_NS	(600 * NSEC_PER_SEC)
/* A diagnosis may take a few windows to be sure. */
#define FRESH_NS	(60 * NSEC_PER_SEC)

void recorder_prepare(const struct recorder *recorder)
{
	const char *folder = recorder->folder;
	int fd;

	if (!folder)
		return;
	fd = mkdir(folder, 0700) && errno != EEXIST ? -1 :
						      open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || faccessat(fd, ".", W_OK, AT_EACCESS))
		die("cannot record into %s: %s", folder, strerror(errno));
	close(fd);
}

/* It inherits the blocked signals, so a request to save waits until it is ready. */
static __noreturn void run_flight_recorder(const struct recorder *recorder)
{
	int nothing = open("/dev/null", O_RDWR);

	/* What is typed is for top, which passes it on as a request to save. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(nothing, STDIN_FILENO);
	if (recorder->quiet)
		dup2(nothing, STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	/* It needs a trigger, and this one leaves the moment to SIGUSR1. */
	execl("/proc/self/exe", "rdmatrace", "record", "--trigger", "latency=1000h", "--before",
	      "1000h", "--after", "0", "--count", "1", "--output", recorder->folder, NULL);
	_exit(STATUS_CANNOT_RUN);
}

static bool is_news(const struct recorder *recorder, const struct recent *recent,
		    const struct finding *finding)
{
	return finding->severity >= SEVERITY_WARNING &&
	       !finding_info(finding->kind)->about_recording &&
	       (!recorder->started_ns || finding->time_ns > recorder->started_ns) &&
	       recent_last_seen(finding) >= recent->end_ns - recent->window_ns - FRESH_NS;
}

void recorder_consider(struct recorder *recorder, const struct recent *recent)
{
	const struct finding *finding = recent->total.findings;
	const struct finding *end = finding + recent->total.finding_count;

	if (!recorder->folder || recorder->pid ||
	    (recorder->started_ns && recent->end_ns - recorder->started_ns < HOLDOFF_NS))
		return;
	while (finding < end && !is_news(recorder, recent, finding))
		finding++;
	if (finding == end)
		return;
	recorder->started_ns = recent->end_ns;
	recorder->saving = false;
	if (!recorder->quiet)
		warning("found %s, and so records into %s", finding_kind_name(finding->kind),
			recorder->folder);
	recorder->pid = fork();
	if (!recorder->pid)
		run_flight_recorder(recorder);
	if (recorder->pid < 0) {
		warning("cannot start a recorder: %s", strerror(errno));
		recorder->pid = 0;
	}
}

static void ask_to_save(struct recorder *recorder)
{
	if (!recorder->saving)
		kill(recorder->pid, SIGUSR1);
	recorder->saving = true;
}

static void reap(struct recorder *recorder, int options)
{
	int status = 0;

	if (!waitpid(recorder->pid, &status, options))
		return;
	recorder->pid = 0;
	if (status)
		warning("the recording into %s failed", recorder->folder);
}

void recorder_poll(struct recorder *recorder, s64 now_ns)
{
	if (!recorder->pid)
		return;
	if (now_ns - recorder->started_ns >= recorder->duration_ns)
		ask_to_save(recorder);
	reap(recorder, WNOHANG);
}

void recorder_finish(struct recorder *recorder)
{
	if (!recorder->pid)
		return;
	ask_to_save(recorder);
	reap(recorder, 0);
}
