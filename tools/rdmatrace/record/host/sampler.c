// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "input/live_pages.h"
#include "lib/files.h"
#include "lib/table.h"
#include "record/host/facts.h"
#include "record/host/log_notes.h"
#include "record/host/sampler.h"

#define TICK_NS			(20 * NSEC_PER_MSEC)
#define LATE_LEAST_NS		(20 * NSEC_PER_MSEC)
#define PRESSURE_EVERY_NS	(200 * NSEC_PER_MSEC)
#define SERIES_EVERY_NS		(500 * NSEC_PER_MSEC)
/* With very many ports or mounts, a series is read less often, to stay at 2% of one CPU. */
#define REST_PER_WORK		50

/* Lines that are read again and again, and written when they differ from the last time. */
struct sampled_series {
	struct fact_sink sink;
	struct fact_sink *out;
	const char *sample;		/* the fact that announces each reading, or NULL */
	void (*read)(struct fact_sink *sink);
	struct table before, now;	/* the hashes of the lines */
	s64 every_ns, due_ns, earliest_ns, work_ns;
};

struct sampler {
	struct fact_sink *out;
	pthread_t reading_thread, waking_thread;
	bool stopping;
	/* Guards the series. Readings of a counter must reach the trace in their order. */
	pthread_mutex_t lock;
	struct sampled_series ports, names;
	struct log_notes *log;		/* NULL if the kernel's log may not be read */
	int mounts_fd;			/* shows POLLPRI after a mount or an unmount */
	s64 pressure_ns, cpu_stalled_ns, io_stalled_ns;
};

static void write_if_new(struct fact_sink *sink, const char *line)
{
	struct sampled_series *series = container_of(sink, struct sampled_series, sink);
	size_t length = strlen(line);
	u64 head = hash_bytes(line, length / 2), whole = hash_bytes(line, length);

	if (!table_find(&series->before, head, whole))
		series->out->write(series->out, line);
	table_new(&series->now, sizeof(struct entry), UINT32_MAX, head, whole);
}

static s64 thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

static void read_series(struct sampled_series *series)
{
	s64 cpu_before = thread_cpu_ns(), work_ns, now;

	if (series->sample)
		fact_write(series->out, "sample", "%s", series->sample);
	series->read(&series->sink);
	table_delete_all(&series->before);
	series->before = series->now;
	series->now = (struct table){};

	now = live_now();
	work_ns = thread_cpu_ns() - cpu_before;
	/* One slow reading proves nothing: a pause of a virtual machine counts as CPU time. */
	series->earliest_ns = now + min64(work_ns, series->work_ns) * REST_PER_WORK;
	series->work_ns = work_ns;
	series->due_ns = now + series->every_ns;
}

static void read_names(struct fact_sink *sink)
{
	for_each_recording(recording)
		if (recording->write_names)
			recording->write_names(sink);
}

static void read_due_series(struct sampler *sampler, s64 now)
{
	bool mounted = poll(&(struct pollfd){ sampler->mounts_fd, POLLPRI }, 1, 0) > 0;

	pthread_mutex_lock(&sampler->lock);
	if (sampler->log)
		log_notes_write_new(sampler->log, sampler->out);
	if (mounted)
		sampler->names.due_ns = now;
	if (now >= max64(sampler->names.due_ns, sampler->names.earliest_ns))
		read_series(&sampler->names);
	if (now >= max64(sampler->ports.due_ns, sampler->ports.earliest_ns))
		read_series(&sampler->ports);
	pthread_mutex_unlock(&sampler->lock);
}

/* The time since boot in which some task waited for @resource; UNKNOWN without PSI. */
static s64 stalled_ns(const char *resource)
{
	char *some = read_line("/proc/pressure/%s", resource);
	const char *total = some ? strstr(some, "total=") : NULL;
	s64 ns = total ? strtoll(total + strlen("total="), NULL, 10) * NSEC_PER_USEC : UNKNOWN;

	free(some);
	return ns;
}

static void read_pressure(struct sampler *sampler)
{
	s64 cpu = stalled_ns("cpu"), io = stalled_ns("io"), now = live_now();

	if (known(min64(cpu, io)) && known(min64(sampler->cpu_stalled_ns, sampler->io_stalled_ns)))
		fact_write(sampler->out, "pressure", "%lld cpu:%lld io:%lld",
			   now - sampler->pressure_ns, cpu - sampler->cpu_stalled_ns,
			   io - sampler->io_stalled_ns);
	sampler->pressure_ns = now;
	sampler->cpu_stalled_ns = cpu;
	sampler->io_stalled_ns = io;
}

/* Waits for the SIGCONT that follows a Ctrl-Z or a SIGSTOP. False if none came. */
static bool was_continued(s64 wait_ns)
{
	sigset_t resumed;

	sigemptyset(&resumed);
	sigaddset(&resumed, SIGCONT);
	return sigtimedwait(&resumed, NULL, &(struct timespec){ .tv_nsec = wait_ns }) > 0 ||
	       errno != EAGAIN;
}

static bool is_stopping(const struct sampler *sampler)
{
	return __atomic_load_n(&sampler->stopping, __ATOMIC_RELAXED);
}

/*
 * Each tick is timed from the last, since a starved thread can as well be held up while it
 * writes its note. For that, this thread does no other work, which would count as lateness.
 */
static void *watch_lateness(void *context)
{
	struct sampler *sampler = context;
	s64 woke_ns = live_now();

	while (!is_stopping(sampler)) {
		s64 due_ns = woke_ns + TICK_NS;
		bool stopped = was_continued(TICK_NS);

		woke_ns = live_now();
		/* To have been stopped is no fault of the host's. */
		if (woke_ns - due_ns >= LATE_LEAST_NS && !stopped && !was_continued(0))
			fact_write(sampler->out, "late", "%lld", woke_ns - due_ns);
	}
	return NULL;
}

static void *sample_host(void *context)
{
	struct sampler *sampler = context;

	while (!is_stopping(sampler)) {
		if (live_now() - sampler->pressure_ns >= PRESSURE_EVERY_NS)
			read_pressure(sampler);
		read_due_series(sampler, live_now());
		nanosleep(&(struct timespec){ .tv_nsec = TICK_NS }, NULL);
	}
	return NULL;
}

struct sampler *sampler_start(struct fact_sink *out, s64 sample_every_ns)
{
	struct sampler *sampler = xzalloc(sizeof(*sampler));
	s64 every_ns = max64(sample_every_ns, SERIES_EVERY_NS), due_ns = live_now() + every_ns;
	sigset_t all, before;
	int error;

	*sampler = (struct sampler){
		.out = out,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.ports = { { write_if_new }, out, "ports", ports_write, .every_ns = every_ns, due_ns },
		.names = { { write_if_new }, out, NULL, read_names, .every_ns = every_ns, due_ns },
		.mounts_fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
		.log = log_notes_open(),
		.cpu_stalled_ns = UNKNOWN,
	};
	/* The terminal's handlers must run on the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&sampler->reading_thread, NULL, sample_host, sampler) ?:
		pthread_create(&sampler->waking_thread, NULL, watch_lateness, sampler);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		die("cannot start a thread: %s", strerror(error));
	return sampler;
}

void sampler_write_all(struct sampler *sampler)
{
	pthread_mutex_lock(&sampler->lock);
	table_delete_all(&sampler->names.before);
	table_delete_all(&sampler->ports.before);
	read_series(&sampler->names);
	read_series(&sampler->ports);
	if (sampler->log) {
		log_notes_write_earlier(sampler->log, sampler->out);
		log_notes_write_new(sampler->log, sampler->out);
	} else {
		fact_write(sampler->out, "log_lost", "the recorder may not read /dev/kmsg");
	}
	pthread_mutex_unlock(&sampler->lock);
	/* This tells a reader that lateness would have been noticed. */
	fact_write(sampler->out, "late", "0");
}

void sampler_stop(struct sampler *sampler)
{
	__atomic_store_n(&sampler->stopping, true, __ATOMIC_RELAXED);
	pthread_join(sampler->reading_thread, NULL);
	pthread_join(sampler->waking_thread, NULL);
	table_delete_all(&sampler->names.before);
	table_delete_all(&sampler->ports.before);
	if (sampler->log)
		log_notes_close(sampler->log);
	if (sampler->mounts_fd >= 0)
		close(sampler->mounts_fd);
	free(sampler);
}
