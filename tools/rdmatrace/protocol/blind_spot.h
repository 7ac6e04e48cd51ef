/* SPDX-License-Identifier: GPL-2.0 */
/* Events that were recorded and not understood. */
#ifndef RDMATRACE_PROTOCOL_BLIND_SPOT_H
#define RDMATRACE_PROTOCOL_BLIND_SPOT_H

#include "protocol/protocol.h"

/* Takes the events of the RDMA systems that no protocol names. */
extern const struct protocol blind_spot_reader;

/* A lasting copy of @wildcard, with the fields in which events report failures. */
const struct event_spec *unknown_events_spec(const struct event_spec *wildcard);

/* Whether kernels are known to have this event, and a diagnosis does not need it. */
bool is_routine_event(const char *name);

/* Counts the input as RDMA's, for a fault that belongs to no connection. */
void session_saw_rdma_fault(struct session *session);

/* Signals that @family cannot use @event, which lacks a field. */
void blind_spot_unreadable(struct session *session, const struct event_family *family,
			   const struct event *event);

#endif
