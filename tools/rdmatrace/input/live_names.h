/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of the processes in a live trace, from /proc. The kernel can note them
 * too, but only by hooking every context switch and wake-up.
 */
#ifndef RDMATRACE_INPUT_LIVE_NAMES_H
#define RDMATRACE_INPUT_LIVE_NAMES_H

#include "lib/base.h"

/* Every record begins with its event's id, two bytes of flags, and its thread. */
#define RECORD_PID_OFFSET	4

struct kbuffer;
struct process_names;

/* NULL in a PID namespace, whose /proc has other numbers. The rest accept that. */
struct process_names *process_names_new(void);
void process_names_free(struct process_names *names);

/* Looks up the processes of a page's events, while they are still alive. */
void process_names_learn(struct process_names *names, struct kbuffer *page, s64 now_ns);
/* Has @look called whenever a thread is looked up: at its first page, and each second. */
void process_names_watch(struct process_names *names,
			 void (*look)(void *context, s32 tid, s64 time_ns), void *context);
/* A trace may begin at @time_ns, so every thread is looked up again after that. */
void process_names_restart(struct process_names *names, s64 time_ns);

/* Whether what was noted at @noted_ns is in every trace that has the events of @time_ns. */
static inline bool note_covers(s64 noted_ns, s64 time_ns, s64 restart_ns)
{
	return noted_ns <= time_ns && (noted_ns >= restart_ns || time_ns < restart_ns);
}

/* Takes names from task:task_rename too, given its format. That covers brief processes. */
void process_names_follow_renames(struct process_names *names, const char *format);

/* Valid until the next page; NULL if it is not known. */
const char *process_names_find(const struct process_names *names, s32 pid);
/* Lines of "PID NAME", as in tracefs's saved_cmdlines. The caller frees them. */
char *process_names_list(const struct process_names *names);

#endif
