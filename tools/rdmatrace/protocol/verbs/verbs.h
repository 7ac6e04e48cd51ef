/* SPDX-License-Identifier: GPL-2.0 */
/* libibverbs: work requests, from their post to the completion that the program polls. */
#ifndef RDMATRACE_PROTOCOL_VERBS_VERBS_H
#define RDMATRACE_PROTOCOL_VERBS_VERBS_H

#include "protocol/user/user.h"

extern const struct event_family verbs_probe_family;
extern const struct event_family verbs_provider_family;

void verbs_forget_requests(struct user_state *user, struct process *process);
void verbs_finish(struct user_state *user, struct process *process);
void verbs_each_pending(struct user_state *user, struct process *process, s64 now_ns);
void verbs_free(struct user_state *user, struct process *process);

#endif
