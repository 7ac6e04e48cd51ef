/* SPDX-License-Identifier: GPL-2.0 */
/* An LTTng session daemon that shares nothing with the user's or the system's. */
#ifndef RDMATRACE_RECORD_PROGRAM_USERSPACE_LTTNG_H
#define RDMATRACE_RECORD_PROGRAM_USERSPACE_LTTNG_H

#include <stdbool.h>
#include <sys/types.h>

struct lttng_daemon {
	char *home;	/* its LTTNG_HOME, a temporary folder */
	char *log;	/* what the last command printed */
	char *buffers;	/* a folder in memory, for a session's --shm-path */
	int buffers_lock;
	pid_t pid;
};

enum lttng_outcome { LTTNG_FAILED, LTTNG_DONE, LTTNG_GIVEN_UP };

/* These print their own errors. Call lttng_daemon_stop() even if the start failed. */
bool lttng_daemon_start(struct lttng_daemon *daemon);
void lttng_daemon_stop(struct lttng_daemon *daemon);
/* Ends the daemon before it can remove its buffers. */
void lttng_daemon_kill(struct lttng_daemon *daemon);

/* Runs lttng(1) with the arguments, which end in NULL. */
__attribute__((sentinel)) bool lttng_command(const struct lttng_daemon *daemon, ...);

/* Runs "lttng destroy", which waits for the trace to be written. Asks @give_up once a second. */
enum lttng_outcome lttng_destroy_unless(const struct lttng_daemon *daemon, const char *session,
					bool (*give_up)(void *context), void *context);
/* Copies what the buffers still hold into the new folder @to, as CTF. Prints no error. */
bool lttng_copy_buffers(const struct lttng_daemon *daemon, const char *to);

/* Brings the metadata of the trace in @output up to date, from the copy beside the buffers. */
void lttng_copy_metadata(const struct lttng_daemon *daemon, const char *output);

bool lttng_is_at_least(const struct lttng_daemon *daemon, long major, long minor);

/* Repeats, as warnings, the last command's lines that contain @word. */
void lttng_repeat_output(const struct lttng_daemon *daemon, const char *word);

#endif
