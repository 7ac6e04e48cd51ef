/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process for library code that a damaged trace can crash. To its parent a
 * crash is only the end of the data on the socket between them.
 */
#ifndef RDMATRACE_INPUT_CHILD_H
#define RDMATRACE_INPUT_CHILD_H

#include <sys/types.h>

struct child {
	pid_t pid;	/* 0 when there is none */
	int socket;
};

/* Calls @run in a copy of this process, which prints nothing and then exits. */
void child_start(struct child *child, void (*run)(int socket, void *argument), void *argument);
void child_stop(struct child *child);

#endif
