// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Finding the real verbs, and giving ours to a program that looks them up itself.
 *
 * NCCL opens libibverbs and takes each verb from it with dlvsym(), which passes over
 * a preloaded library. So dlvsym() is interposed too. It answers with our wrapper only
 * where the true answer is the very function that the wrapper calls.
 */
#include <dlfcn.h>
#include <string.h>

#include "verbs/verbs.h"

static void *(*real_dlvsym)(void *handle, const char *name, const char *version);

static noinline __typeof__(real_dlvsym) next_dlvsym(void)
{
	void *next = __atomic_load_n(&real_dlvsym, __ATOMIC_RELAXED);

	if (!next) {
		next = dlsym(RTLD_NEXT, "dlvsym");
		/* Loaded as libfabric's hook, we may come after libc, and interpose nothing. */
		next = next ?: dlsym(RTLD_DEFAULT, "dlvsym");
		__atomic_store_n(&real_dlvsym, next, __ATOMIC_RELAXED);
	}
	return next;
}

/* NULL unless @name is one of those that we interpose. */
static const char *library_of(const char *name)
{
	if (!strncmp(name, "ibv_", strlen("ibv_")))
		return "libibverbs.so.1";
	if (!strncmp(name, "mlx5dv_", strlen("mlx5dv_")))
		return "libmlx5.so.1";
	return !strncmp(name, "efadv_", strlen("efadv_")) ? "libefa.so.1" : NULL;
}

static void *look_up(const char *name, const char *version)
{
	/* Never closed, so that what we cache outlives a plug-in that brought the library. */
	void *library = dlopen(library_of(name), RTLD_LAZY | RTLD_NOLOAD);
	void *function = next_dlvsym()(RTLD_NEXT, name, version);

	/* RTLD_NEXT does not reach a library that was loaded with RTLD_LOCAL. */
	if (!function && library)
		function = next_dlvsym()(library, name, version);
	return function;
}

void *find_real(void **cache, const char *name, const char *version)
{
	void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

	if (!function) {
		int saved = errno;

		function = look_up(name, version);
		__atomic_store_n(cache, function, __ATOMIC_RELAXED);
		errno = function ? saved : EOPNOTSUPP;
	}
	return function;
}

/* Elsewhere a call through a pointer cannot be a jump. */
#if defined(__x86_64__) || defined(__aarch64__)

static void *our_wrapper(const char *name, const char *version)
{
	static const char anchor;
	Dl_info self;
	void *library = dladdr(&anchor, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	return library ? next_dlvsym()(library, name, version) : NULL;
}

/* The program's own lookup comes last, so that dlerror() tells of that one. */
static noinline void *find_verb(void *handle, const char *name, const char *version)
{
	int saved = errno;
	void *ours = our_wrapper(name, version);
	void *wrapped = ours ? look_up(name, version) : NULL, *theirs;

	errno = saved;
	theirs = next_dlvsym()(handle, name, version);
	return theirs && theirs == wrapped ? ours : theirs;
}

/*
 * What RTLD_NEXT and RTLD_DEFAULT find depends on who asks, which libc takes from the
 * return address. So the last call must be a jump, whatever the build's optimisation.
 */
#ifdef __clang__
#define as_jump		__attribute__((musttail))
#define with_jumps
#else
#define as_jump
#define with_jumps	__attribute__((optimize("O2", "optimize-sibling-calls")))
#endif

exported with_jumps void *dlvsym(void *handle, const char *name, const char *version)
{
	typeof(dlvsym) *next = next_dlvsym();

	if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && library_of(name))
		return find_verb(handle, name, version);
	as_jump return next(handle, name, version);
}

#endif
