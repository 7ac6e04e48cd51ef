/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of the processes in a live trace, from /proc. The kernel can note them
 * too, but only by hooking every context switch and wake-up.
 */
#ifndef RDMATRACE_INPUT_LIVE_NAMES_H
#define RDMATRACE_INPUT_LIVE_NAMES_H

#include "lib/base.h"

struct kbuffer;
struct process_names;

/* NULL in a PID namespace, whose /proc has other numbers. The rest accept that. */
struct process_names *process_names_new(void);
void process_names_free(struct process_names *names);

/* Looks up the processes of a page's events, while they are still alive. */
void process_names_learn(struct process_names *names, struct kbuffer *page, s64 now_ns);
/* Takes names from task:task_rename too, given its format. That covers brief processes. */
void process_names_follow_renames(struct process_names *names, const char *format);

/* Valid until the next page; NULL if it is not known. */
const char *process_names_find(const struct process_names *names, s32 pid);
/* Lines of "PID NAME", as in tracefs's saved_cmdlines. The caller frees them. */
char *process_names_list(const struct process_names *names);

#endif
