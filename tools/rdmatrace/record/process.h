/* SPDX-License-Identifier: GPL-2.0 */
/* Signals, and the command that a recording runs for. */
#ifndef RDMATRACE_RECORD_PROCESS_H
#define RDMATRACE_RECORD_PROCESS_H

#include <sys/types.h>

#include "lib/base.h"

/* As a shell reports them. */
#define STATUS_CANNOT_RUN	126
#define STATUS_NOT_FOUND	127
#define STATUS_SIGNALLED	128

struct traced_environment;

/*
 * From here on, signals are only read by signals_wait(), so none cuts a clean-up
 * short. Also allows a descriptor or two for each CPU.
 */
void process_prepare(void);

struct wakeup {
	int stop;			/* the signal that asks for the end, or 0 */
	bool stop_was_typed;		/* so the terminal sent it to the command too */
	bool save;			/* SIGUSR1 */
};

/* Sleeps until a signal, input on @input_fd (or -1), or the timeout. End of input is a SIGHUP. */
struct wakeup signals_wait(s64 timeout_ns, int input_fd);

struct workload {
	pid_t pid;			/* 0 without a command, or once it has ended */
	int status;			/* for exit() */
	int signal;			/* that ended it, or 0 */
	s64 deadline_ns;
	bool asked_to_end;
};

/* Runs @argv, if there is one. The run ends with it, or after @duration_ns unless 0. */
void workload_start(struct workload *workload, char **argv, s64 duration_ns,
		    const struct traced_environment *userspace);
/*
 * False once the run is over. A signal or the deadline goes on to the command,
 * which then gets a moment to end: one that hangs on its mount never will.
 */
bool workload_goes_on(struct workload *workload, struct wakeup wakeup);
/* For a recording that ended first: lets the command run its course. */
void workload_finish(struct workload *workload);

/* Where execvp() would find it. */
bool program_exists(const char *name);

#endif
