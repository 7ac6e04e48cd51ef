/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Small things that all of the probes use. */
#ifndef PROBES_BASE_H
#define PROBES_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#define noinline	__attribute__((__noinline__))
#define exported	__attribute__((visibility("default")))
#define UNPACK(...)	__VA_ARGS__

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

/* errno has its present value again when the enclosing block is left. */
#define KEEP_ERRNO() const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Counters that several threads may touch at once. */
#define count_up(counter)	__atomic_add_fetch(counter, 1, __ATOMIC_RELAXED)
#define take_count(counter)	__atomic_exchange_n(counter, 0, __ATOMIC_RELAXED)

/* Guards the registries and hooks. It is never held across an event or a provider's call. */
void probes_lock(void);
void probes_unlock(void);

/* The libraries that are probed, from the lowest up. */
enum probed_library {
	PROBED_VERBS,
	PROBED_FABRIC,
	NR_PROBED
};

/*
 * Call when a device or fabric is opened: until then this library does nothing. When a
 * tracer arrives, @dump is called, on any thread, to emit *_live events from our records.
 */
void probes_start(enum probed_library library, void (*dump)(void));

#endif
