/* SPDX-License-Identifier: GPL-2.0 */
/* libfabric: operations, from the call to the completion that the program reads. */
#ifndef RDMATRACE_PROTOCOL_FABRIC_FABRIC_H
#define RDMATRACE_PROTOCOL_FABRIC_FABRIC_H

#include "protocol/user/user.h"

extern const struct event_family fabric_probe_family;
extern const struct event_family fabric_address_family;
extern const struct event_family fabric_efa_family;

void fabric_forget_requests(struct user_state *user, struct process *process);
void fabric_finish(struct user_state *user, struct process *process);
void fabric_each_pending(struct user_state *user, struct process *process, s64 now_ns);
/* Tells rank_awaits() of the operations in flight. */
void fabric_note_awaited(struct user_state *user, struct process *process);
bool fabric_has_worked(const struct process *process);
void fabric_free(struct user_state *user, struct process *process);

#endif
