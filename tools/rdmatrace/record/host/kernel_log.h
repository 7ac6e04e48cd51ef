/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of the kernel's log that have to do with RDMA. Reading takes none away. */
#ifndef RDMATRACE_RECORD_HOST_KERNEL_LOG_H
#define RDMATRACE_RECORD_HOST_KERNEL_LOG_H

#include "model/status.h"

struct kernel_log {
	int fd;
	unsigned int rows_due;		/* of a dump, whose rows may name nothing */
	bool overrun;			/* the kernel has overwritten lines that were not yet read */
};

/* Starts where dmesg does: after the last clear. False, with errno set, if it may not be read. */
bool kernel_log_open(struct kernel_log *log);
void kernel_log_close(struct kernel_log *log);
/* Passes over all that has been logged so far. */
void kernel_log_skip(struct kernel_log *log);

/*
 * False if there is none for now, or none among the next *@budget lines, which it
 * counts down. Any thread may call this.
 */
bool kernel_log_next(struct kernel_log *log, struct status_log_line *line, unsigned int *budget);

#endif
