/* SPDX-License-Identifier: GPL-2.0 */
/* Types and small helpers that every layer uses. */
#ifndef RDMATRACE_LIB_BASE_H
#define RDMATRACE_LIB_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

/* A time, size or count that the trace does not show. JSON prints null. */
#define UNKNOWN		INT64_MIN

#define NSEC_PER_USEC	1000LL
#define NSEC_PER_MSEC	1000000LL
#define NSEC_PER_SEC	1000000000LL

#define EXIT_FINDINGS	1
#define EXIT_BAD_INPUT	2
#define EXIT_NO_EVENTS	3

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
/* For qsort(): -1, 0 or 1. */
#define compare(a, b)		(((a) > (b)) - ((a) < (b)))
#define BIT(n)			(1ULL << (n))
#define container_of(ptr, type, member) \
	((type *)((char *)(ptr) - offsetof(type, member)))
#define __printf(fmt, args)	__attribute__((format(printf, fmt, args)))
#define __noreturn		__attribute__((noreturn))

static inline bool known(s64 value)
{
	return value != UNKNOWN;
}

/* Since UNKNOWN is the least value, max64() prefers one that is known. */
static inline s64 max64(s64 a, s64 b)
{
	return a > b ? a : b;
}

static inline s64 min64(s64 a, s64 b)
{
	return a < b ? a : b;
}

static inline s64 min_known(s64 a, s64 b)
{
	return known(a) && known(b) ? min64(a, b) : max64(a, b);
}

/* Spreads every bit of @value over the result. */
static inline u64 hash64(u64 value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15ULL;
	value = (value ^ value >> 29) * 0x9e3779b97f4a7c15ULL;
	return value ^ value >> 32;
}

/* Adds @word to a hash of several. BPF programs call it too, so it must be inlined. */
static inline __attribute__((always_inline)) u64 hash_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Both print "rdmatrace: ..." to standard error; die() exits with status 2. */
__printf(1, 2) void warning(const char *format, ...);
__printf(1, 2) __noreturn void die(const char *format, ...);

/* These die when memory runs out. xzalloc() clears what it returns. */
void *xzalloc(size_t size);
void *xreallocarray(void *old, size_t count, size_t size);
/* Returns @array, which holds @count of *@room, with room for one more. */
void *xgrow(void *array, unsigned int count, unsigned int *room, size_t size);
char *xstrdup(const char *text);
__printf(1, 2) char *xasprintf(const char *format, ...);

/*
 * The one lasting copy of a name: equal names give equal pointers. A damaged
 * trace can hold any number of names, so past a limit new ones become "?".
 */
const char *intern(const char *text, size_t length);
const char *intern_string(const char *text);
/* Whether any name has become "?". The limit holds about 200,000. */
#define INTERN_MIB_MAX	16
bool intern_is_full(void);

#endif
