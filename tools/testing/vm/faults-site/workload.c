// SPDX-License-Identifier: GPL-2.0
/*
 * workload NAME ACTION FILE BYTES PAUSE_MS SECONDS [THREADS]
 *
 * A process called NAME that repeats one action, with a pause after each. It
 * prints "CALLS FAILED WORST_MS": what the application saw, to judge a diagnosis by.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FILE_BYTES	(256 * 1024)
#define THREADS_MAX	128

struct worker {
	pthread_t thread;
	int fd;
	void *buffer;
	long calls, failed;
	double worst;
};

static const char *path;
static long bytes, pause_ms;
static double deadline;
static bool (*action)(struct worker *worker);

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool do_read(struct worker *worker)
{
	return pread(worker->fd, worker->buffer, bytes, worker->calls * bytes % FILE_BYTES) > 0;
}

static bool do_write(struct worker *worker)
{
	return pwrite(worker->fd, worker->buffer, bytes, worker->calls * bytes % FILE_BYTES) > 0;
}

static bool do_append(struct worker *worker)
{
	return pwrite(worker->fd, worker->buffer, bytes, worker->calls * bytes) > 0;
}

static bool do_reopen(struct worker *worker)
{
	int fd = open(path, O_WRONLY | O_DIRECT);
	bool done = fd >= 0 && write(fd, worker->buffer, bytes) > 0;

	close(fd);
	return done;
}

/* A new name each time, so that the client's cache cannot answer. */
static bool do_search(struct worker *worker)
{
	char name[256];

	snprintf(name, sizeof(name), "%s.%ld", path, worker->calls);
	return access(name, F_OK) == 0;
}

/* As Samba does. A client's open then has to wait for the pause to end. */
static bool do_lease(struct worker *worker)
{
	signal(SIGIO, SIG_IGN);
	return fcntl(worker->fd, F_SETLEASE, F_WRLCK) == 0;
}

/* Keeps everything else off the processor, for BYTES milliseconds. */
static bool do_spin(struct worker *worker)
{
	struct sched_param priority = { .sched_priority = 99 };
	double end = now() + bytes / 1e3;

	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		return false;
	while (now() < end)
		for (int i = 0; i < 100000; i++)
			__asm__ __volatile__("");
	return true;
}

static const struct {
	const char *name;
	bool (*action)(struct worker *worker);
	int open_flags;			/* or -1, to keep no file open */
} actions[] = {
	{ "read", do_read, O_RDONLY | O_DIRECT },
	{ "write", do_write, O_WRONLY | O_DIRECT },
	{ "append", do_append, O_WRONLY | O_DIRECT | O_CREAT },
	{ "reopen", do_reopen, -1 },
	{ "search", do_search, -1 },
	{ "lease", do_lease, O_RDWR },
	{ "spin", do_spin, -1 },
	{}
};

static void *work(void *argument)
{
	struct worker *worker = argument;

	while (now() < deadline) {
		double start = now();

		worker->failed += !action(worker);
		worker->calls++;
		if (now() - start > worker->worst)
			worker->worst = now() - start;
		usleep(pause_ms * 1000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static struct worker workers[THREADS_MAX], total;
	int threads = argc > 7 ? atoi(argv[7]) : 1, index = 0, fd = -1;

	while (argc > 6 && actions[index].name && strcmp(actions[index].name, argv[2]))
		index++;
	if (argc < 7 || !actions[index].name || threads > THREADS_MAX)
		errx(2, "usage: workload NAME ACTION FILE BYTES PAUSE_MS SECONDS [THREADS]");
	prctl(PR_SET_NAME, argv[1]);
	action = actions[index].action;
	path = argv[3];
	bytes = atol(argv[4]);
	pause_ms = atol(argv[5]);
	if (actions[index].open_flags != -1) {
		fd = open(path, actions[index].open_flags, 0644);
		if (fd < 0)
			err(1, "%s", path);
	}

	deadline = now() + atof(argv[6]);
	for (struct worker *each = workers; each < workers + threads; each++) {
		each->fd = fd;
		each->buffer = aligned_alloc(4096, FILE_BYTES);
		pthread_create(&each->thread, NULL, work, each);
	}
	for (struct worker *each = workers; each < workers + threads; each++) {
		pthread_join(each->thread, NULL);
		total.calls += each->calls;
		total.failed += each->failed;
		if (each->worst > total.worst)
			total.worst = each->worst;
	}
	printf("%ld %ld %.0f\n", total.calls, total.failed, total.worst * 1e3);
	return 0;
}
