/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel-side filters, which keep out other disks, other peers, and routine events. */
#ifndef RDMATRACE_RECORD_FILTER_H
#define RDMATRACE_RECORD_FILTER_H

#include "lib/base.h"

#define FILTER_CLIENTS_MAX	160	/* a filter must fit in a page */

struct kernel_filter {
	bool full;			/* the profile */
	const char *peer;		/* a numeric address, or NULL */
	/* The RPC clients that talked only to others when the recording began. */
	unsigned int others[FILTER_CLIENTS_MAX];
	unsigned int other_count;
	int rnbd_major;			/* 0 while the client is not loaded */
};

void kernel_filter_init(struct kernel_filter *filter, const char *peer, bool full);
/* Looks at the host again. True if the expressions have changed. */
bool kernel_filter_update(struct kernel_filter *filter);
/* The expression for an event, for the caller to free; NULL if it needs none. */
char *kernel_filter_for(const struct kernel_filter *filter, const char *system,
			const char *name, const char *format);

#endif
