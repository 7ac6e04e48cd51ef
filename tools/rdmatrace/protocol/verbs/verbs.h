/* SPDX-License-Identifier: GPL-2.0 */
/* libibverbs: work requests, from their post to the completion that the program polls. */
#ifndef RDMATRACE_PROTOCOL_VERBS_VERBS_H
#define RDMATRACE_PROTOCOL_VERBS_VERBS_H

#include "protocol/user/user.h"

extern const struct event_family verbs_probe_family;
extern const struct event_family verbs_provider_family;

void verbs_forget_requests(struct user_state *user, struct process *process);
void verbs_finish(struct user_state *user, struct process *process, s64 now_ns);
void verbs_each_pending(struct user_state *user, struct process *process, s64 now_ns);
/* Tells rank_awaits() of the requests in flight. */
void verbs_note_awaited(struct user_state *user, struct process *process);
/* Notes that libfabric works through this queue. */
void verbs_note_beneath(struct process *process, const char *device, u32 number, bool is_srq);
void verbs_free(struct user_state *user, struct process *process);

#endif
