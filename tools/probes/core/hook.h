/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Replacing a function pointer in a provider's dispatch table.
 *
 * Each hooked call has a few stubs, and each stub is tied for good to one
 * provider function. So a stub needs no look-up to pass a call on, and stays
 * right when a table is shared, copied or used for an object that we never saw.
 * The table itself stays where it is, since providers free tables and compare
 * their addresses.
 */
#ifndef PROBES_HOOK_H
#define PROBES_HOOK_H

#include "core/base.h"

/* How many different implementations of one call a process can have traced. */
#define NR_STUBS 16
#define EACH_STUB(X, ...)								\
	X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__)		\
	X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)		\
	X(8, __VA_ARGS__) X(9, __VA_ARGS__) X(10, __VA_ARGS__) X(11, __VA_ARGS__)	\
	X(12, __VA_ARGS__) X(13, __VA_ARGS__) X(14, __VA_ARGS__) X(15, __VA_ARGS__)

typedef void (*any_function)(void);

struct hook {
	const char *name;
	any_function stubs[NR_STUBS];
	any_function real[NR_STUBS];
};

void hook_install(struct hook *hook, any_function *slot);

static inline bool hook_owns(const struct hook *hook, any_function function)
{
	for (int i = 0; i < NR_STUBS; i++)
		if (function == hook->stubs[i])
			return true;
	return false;
}

#define is_hooked(call, slot) hook_owns(&call##_hook, (any_function)(slot))

#define POINTER_TO(call) __typeof__(&call##_prototype)
#define STUB_ADDRESS(n, call) (any_function)call##_stub##n,
#define DEFINE_STUB(n, type, call, gate, parameters, arguments)			\
	static type call##_stub##n parameters					\
	{									\
		POINTER_TO(call) real = (POINTER_TO(call))call##_hook.real[n];	\
										\
		return likely(!(gate)) ? real arguments :			\
					 call##_traced(UNPACK arguments, real);	\
	}

/*
 * Follow this with a function body. It runs in place of the provider's function
 * while @gate is nonzero, with @parameters and with that function as real().
 */
#define DEFINE_HOOK(type, call, gate, parameters, arguments)			\
	type call##_prototype parameters;					\
	static struct hook call##_hook;						\
	static noinline type call##_traced(UNPACK parameters, POINTER_TO(call) real);	\
	EACH_STUB(DEFINE_STUB, type, call, gate, parameters, arguments)		\
	static struct hook call##_hook = { #call, { EACH_STUB(STUB_ADDRESS, call) } };	\
	static noinline type call##_traced(UNPACK parameters, POINTER_TO(call) real)

/* The gate of a call that keeps our records, which a later trace will need. */
#define ALWAYS 1

/* Hooks the function pointer @slot, unless it is NULL or hooked. The types must agree. */
#define hook_call(call, slot)						\
	do {								\
		(void)sizeof((slot) == call##_prototype);		\
		hook_install(&call##_hook, (any_function *)&(slot));	\
	} while (0)

#endif
