/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recording libibverbs and libfabric programs through a private LTTng session
 * daemon. These functions print their own errors and warnings.
 */
#ifndef RDMATRACE_RECORD_PROGRAM_USERSPACE_H
#define RDMATRACE_RECORD_PROGRAM_USERSPACE_H

#include "record/program/ring.h"

#define PROBES_FILE		"librdmatrace-probes.so"
#define FABRIC_HOOK_FILE	"librdmatrace-fi.so"
#define NOTHING_SAVED		"no trigger fired, so nothing was saved"

struct userspace_options {
	const char *output;		/* an absolute path, of a folder that exists */
	bool fabric;			/* libfabric's events as well as libibverbs' */
	bool flush_often;		/* so that the trace can be read while it grows */
	unsigned long buffer_kb;	/* for each CPU; 0 for the default */
	bool triggered;			/* keep a ring, and save it as @ring says */
	struct ring_options ring;
};

struct traced_environment {
	const char *probes;		/* their folder */
	const char *lttng_home;
	bool fabric;
};

struct userspace_session;

/* Whether the probes are installed, and can be preloaded. */
bool userspace_has_probes(void);
/* These return an absolute path to free, or NULL. The output must not hold a trace yet. */
char *userspace_find_probes(void);
char *userspace_make_output(const char *path);

/* Starts the daemon, as a child in a session of its own, and tracing. NULL on failure. */
struct userspace_session *userspace_start(const struct userspace_options *options);
const char *userspace_home(const struct userspace_session *session);
void userspace_note_ending(struct userspace_session *session, const struct ending *ending);

/*
 * Call several times a second. Saves the ring if that is due, or if the user has @asked,
 * and then returns a message to free. Once the programs are @over, nothing is waited for.
 */
char *userspace_watch(struct userspace_session *session, bool asked, bool over);

/* environment.c. Call in the child, between fork() and the exec() of @program. 0 or -1. */
int userspace_prepare_child(const struct traced_environment *traced, const char *program);

/*
 * Writes out the trace, ends the daemon and frees @session. Returns 1 if
 * anything was traced, 0 if nothing was (it says so, with the likely reasons),
 * and -1 on failure. With a ring, it returns whether anything was saved.
 */
int userspace_stop(struct userspace_session *session);

#endif
