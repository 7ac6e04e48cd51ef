/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recording libibverbs and libfabric programs through a private LTTng session
 * daemon. These functions print their own errors and warnings.
 */
#ifndef RDMATRACE_RECORD_PROGRAM_USERSPACE_H
#define RDMATRACE_RECORD_PROGRAM_USERSPACE_H

#include <stdbool.h>

struct userspace_options {
	const char *output;	/* a folder: made if missing, refused if it holds a CTF trace */
	bool verbs;
	bool fabric;		/* includes the verbs that libfabric calls */
	unsigned long buffer_kb;	/* for each CPU; 0 for the default */
};

struct userspace_session;

/* Whether the probes are installed, and can be preloaded. */
bool userspace_has_probes(void);

/* Starts the daemon, as a child in a session of its own, and tracing. NULL on failure. */
struct userspace_session *userspace_start(const struct userspace_options *options);

/* Call in the child, between fork() and exec(): sets its environment. 0 or -1. */
int userspace_prepare_child(const struct userspace_session *session);

/*
 * Writes out the trace, ends the daemon and frees @session. Returns 1 if
 * anything was traced, 0 if nothing was (it says so, with the likely reasons),
 * and -1 on failure.
 */
int userspace_stop(struct userspace_session *session);

#endif
