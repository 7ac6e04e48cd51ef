// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The one place where each event goes out, and the loading of LTTng. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define _SDT_HAS_SEMAPHORES 1
#define SDT_USE_VARIADIC 1
#include <sys/sdt.h>

#include "core/trace.h"
#include "core/watch.h"
#include "lttng/backend.h"
#include "rdmatrace/lib/launcher.h"

static const int never;
static const struct backend *backend;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
/* Copies, since a dump runs on another thread than the one that may change the environment. */
static struct probe_rank own_rank = { -1 };
static void (*dumps[NR_PROBED])(void);

#define NEVER(provider, name, class) &never,
const int *lttng_enabled[NR_EVENTS] = { ALL_EVENTS(NEVER) };
unsigned short usdt_dumped;

static inline void to_lttng(enum event_id id, const void *event)
{
	if (*__atomic_load_n(&lttng_enabled[id], __ATOMIC_ACQUIRE) && backend) {
		KEEP_ERRNO();

		backend->events[id].emit(event);
	}
}

#define USDT_ARGUMENT(type, name) UNPACK(, event->name)
#define USDT_PROBE(...) STAP_PROBEV(__VA_ARGS__)
#define DEFINE_EVENT(provider, name, class)						\
	unsigned short semaphore(provider, name) __attribute__((used, section(".probes")));	\
	noinline void emit_##provider##_##name(const struct provider##_##name *event)	\
	{										\
		if (semaphore(provider, name))						\
			USDT_PROBE(rdmatrace_##provider, name FIELDS_##class(USDT_ARGUMENT));	\
		to_lttng(EVENT_##provider##_##name, event);				\
	}
ALL_EVENTS(DEFINE_EVENT)

void probes_lock(void)
{
	pthread_mutex_lock(&lock);
}

void probes_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void trace_rank(void)
{
	if (own_rank.rank >= 0 && event_on(probe, rank))
		emit_probe_rank(&own_rank);
}

static void dump_live_objects(void)
{
	KEEP_ERRNO();

	trace(probe, process_live, .pid = getpid(), .name = program_invocation_short_name);
	trace_rank();
	for (int library = 0; library < NR_PROBED; library++) {
		__auto_type dump = __atomic_load_n(&dumps[library], __ATOMIC_ACQUIRE);

		if (dump)
			dump();
	}
}

void dump_for_usdt(unsigned short attached)
{
	if (__atomic_exchange_n(&usdt_dumped, attached, __ATOMIC_RELAXED) < attached)
		dump_live_objects();
}

/* The back end lies beside this library. It is absent from a build without LTTng. */
static const struct backend *load_backend(void)
{
	const char *wanted = secure_getenv("RDMATRACE_LTTNG");
	char path[PATH_MAX + sizeof(BACKEND_FILE) + 1];
	const struct backend *found;
	void *self, *library;
	Dl_info info;

	if (wanted && !strcmp(wanted, "0"))
		return NULL;
	if (!dladdr1(&never, &info, &self, RTLD_DL_LINKMAP) || dlinfo(self, RTLD_DI_ORIGIN, path))
		return NULL;
	snprintf(path + strlen(path), sizeof(path) - strlen(path), "/%s", BACKEND_FILE);
	if (access(path, F_OK))
		return NULL;

	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	found = library ? dlsym(library, BACKEND_SYMBOL) : NULL;
	if (!found) {
		fprintf(stderr, "rdmatrace: no LTTng events: %s\n", dlerror());
		return NULL;
	}
	if (strcmp(found->version, RDMATRACE_VERSION) != 0 || found->nr_events != NR_EVENTS) {
		fprintf(stderr, "rdmatrace: no LTTng events: %s is from another release\n", path);
		return NULL;
	}
	return found;
}

static void start_once(void)
{
	struct launched launched = launched_as();

	if (launched.rank >= 0)
		own_rank = (struct probe_rank){
			launched.rank, strdup(launched.job) ?: "", launched.launcher
		};
	/* Registered first, so that fork() takes LTTng's locks before ours, as a dump does. */
	pthread_atfork(probes_lock, probes_unlock, probes_unlock);

	if (backend) {
		for (int id = 0; id < NR_EVENTS; id++)
			__atomic_store_n(&lttng_enabled[id], backend->events[id].enabled,
					 __ATOMIC_RELEASE);
		backend->attach(dump_live_objects);
	}
	watch_start();
	/* A tool that is here already will see every object being made. */
	usdt_dumped = semaphore(verbs, qp_live) + semaphore(fabric, ep_live);
	trace(probe, process_start, .pid = getpid(), .name = program_invocation_short_name);
	trace_rank();
	__atomic_store_n(&started, true, __ATOMIC_RELEASE);
}

void probes_start(enum probed_library library, void (*dump)(void))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct backend *found, *none = NULL;

	KEEP_ERRNO();

	if (!__atomic_load_n(&dumps[library], __ATOMIC_RELAXED))
		__atomic_store_n(&dumps[library], dump, __ATOMIC_RELEASE);
	if (__atomic_load_n(&started, __ATOMIC_ACQUIRE))
		return;
	/* Outside the once: a thread that waits for it may be a constructor inside dlopen(). */
	found = load_backend();
	__atomic_compare_exchange_n(&backend, &none, found, false,
				    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	pthread_once(&once, start_once);
}

static __attribute__((destructor)) void probes_exit(void)
{
	if (started)
		trace(probe, process_exit, .pid = getpid(), .name = program_invocation_short_name);
}
