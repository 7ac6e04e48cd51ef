/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Marks for "rdmatrace record --trigger". They do nothing without it. */
#ifndef PROBES_WATCH_H
#define PROBES_WATCH_H

#include "rdmatrace/lib/watch_page.h"

extern struct watch_page *watch_page __attribute__((visibility("hidden")));

void watch_start(void);

/* All ranks of a host share the page, so it is written only when the mark is not there. */
#define watch_mark(what)								\
	do {										\
		if (watch_page && !__atomic_load_n(&watch_page->what, __ATOMIC_RELAXED))	\
			__atomic_store_n(&watch_page->what, 1, __ATOMIC_RELAXED);	\
	} while (0)

#endif
