/* SPDX-License-Identifier: GPL-2.0 */
/* How a protocol says which lines of a log are its own, and what they mean. */
#ifndef RDMATRACE_MODEL_LOG_FORMAT_H
#define RDMATRACE_MODEL_LOG_FORMAT_H

#include "model/model.h"

enum log_meaning {
	LOG_COMPLETION,		/* a work request ended with {status}: an error, or a flush */
	LOG_LOST,		/* the connection ended, for the row's @cause if it has one */
	LOG_CONNECTED,
	LOG_CLOSED,
	LOG_REJECTED,		/* a connect, for {reason} */
	LOG_CONNECT_FAILED,
	LOG_IO_FAILED,		/* a request, with {error} */
	LOG_PORT_DOWN,
	LOG_PORT_UP,
	LOG_IOMMU_FAULT,
	LOG_NOTHING,		/* it only describes its connection, or repeats another line */
	LOG_NOT_RDMA,		/* its connection uses another transport */
};

enum log_flag {
	LOG_OF_ADAPTER		= 1 << 0,	/* a driver's line, about whichever protocol */
	LOG_ANY_TRANSPORT	= 1 << 1,	/* TCP prints the same */
	LOG_BEGINS		= 1 << 2,	/* a later line of the host has the rest */
	LOG_CONTINUES		= 1 << 3,
	LOG_ALSO_AT_BOOT	= 1 << 4,
};

/*
 * @pattern is as in input/event.h, with these fields: name, which tells a host's
 * connections apart, or else peer does; unit, the number of a name such as nvme0,
 * whose letters end the first literal text; local, device, port, lid, work,
 * status, syndrome (of mlx5), qp, error and reason. {end:*} must be empty.
 *
 * Lines are searched for the pattern's first literal text, which needs seven
 * characters; a field before it is the start of that word. Of the rows that begin
 * alike, the first that fits is used. @more are optional, and start at the same place.
 */
struct log_format {
	const char *pattern;
	enum log_meaning meaning;
	enum side side;
	const char *words;	/* the work that failed, or what happened */
	enum cause cause;
	unsigned int flags;
	const char *more[4];
};

#endif
