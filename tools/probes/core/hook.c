// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/hook.h"
#include "core/trace.h"

/* Has the kernel add 0 to the word, which fails cleanly where a store would crash. */
static bool is_writable(void *address)
{
	int unused = 0;

	return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, address,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0 || errno != EFAULT;
}

static bool needs_hook(const struct hook *hook, any_function function)
{
	return function && !hook_owns(hook, function);
}

/* Returns why it could not be done, or NULL. */
static const char *install_locked(struct hook *hook, any_function *slot)
{
	any_function function = *slot;
	int i = 0;

	if (!needs_hook(hook, function))
		return NULL;
	while (i < NR_STUBS && hook->real[i] && hook->real[i] != function)
		i++;
	if (i == NR_STUBS)
		return "too many implementations";
	if (!is_writable(slot))
		return "read-only table";
	hook->real[i] = function;
	/* If the provider has just stored another function, that one must stay. */
	__atomic_compare_exchange_n(slot, &function, hook->stubs[i], false,
				    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
	return NULL;
}

void hook_install(struct hook *hook, any_function *slot)
{
	if (needs_hook(hook, __atomic_load_n(slot, __ATOMIC_RELAXED))) {
		const char *failure;

		KEEP_ERRNO();

		probes_lock();
		failure = install_locked(hook, slot);
		probes_unlock();
		if (failure)
			trace(probe, unhooked, .call = hook->name, .reason = failure);
	}
}
