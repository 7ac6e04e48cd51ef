/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The next steps that depend on the protocol, since they name its settings and
 * files. A protocol fills in those that it can better; the rest stay general.
 */
#ifndef RDMATRACE_MODEL_ADVICE_H
#define RDMATRACE_MODEL_ADVICE_H

enum advice_topic {
	ADVICE_NONE,
	ADVICE_CONNECT_REJECTED,
	ADVICE_STALE_CONNECTION,
	ADVICE_LOCAL_REQUEST,		/* how to see who asked to disconnect */
	ADVICE_REQUEST_DROPPED,
	ADVICE_IO_ERRORS,
	ADVICE_QUEUE_FULL,
	ADVICE_SLOW_REMOTE,
	ADVICE_SERVER_THREADS,
	ADVICE_CREDITS,
	ADVICE_SLOTS,
	ADVICE_DELAY,			/* these three are the reasons to try again */
	ADVICE_JUKEBOX,
	ADVICE_GRACE,
	ADVICE_CALLBACKS,
	ADVICE_COMMAND_TIMEOUT,
	ADVICE_DISK_TIMEOUT,
	ADVICE_KEEP_ALIVE,
	ADVICE_TOPICS
};

struct protocol_advice {
	const char *steps[ADVICE_TOPICS];
};

#endif
