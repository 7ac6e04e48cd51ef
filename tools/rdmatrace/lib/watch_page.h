/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the probes tell a flight recorder, which reads no events. They set these; it clears them. */
#ifndef RDMATRACE_LIB_WATCH_PAGE_H
#define RDMATRACE_LIB_WATCH_PAGE_H

#include <stdint.h>

/* A file in the folder that LTTNG_HOME names. */
#define WATCH_FILE	"rdmatrace-watch"

struct watch_page {
	uint32_t progress;		/* a poll has found something */
	uint32_t error;			/* a completion has failed */
};

#endif
