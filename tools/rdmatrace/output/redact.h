/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Redaction of finished text. Typed values are replaced before they get into a
 * sentence (lib/secret.h). This is for what the kernel or the recorder worded,
 * and for the names that the joins need as they are: devices, sessions and
 * hosts. Names are learnt from the model. Addresses are known by their shape,
 * and so is any long hexadecimal number that is not labelled as harmless.
 */
#ifndef RDMATRACE_OUTPUT_REDACT_H
#define RDMATRACE_OUTPUT_REDACT_H

#include "lib/secret.h"
#include "protocol/session.h"

/* Learns names from all that a session hands out. Call before any that prints. */
void redact_observe(struct session *session, struct observer *observer);
/* Call at the end, before findings are worded. */
void redact_learn_session(const struct session *session);

/* The caller frees the result. Outputs get here through safe() and redact_recorded(). */
char *redact(const char *text, enum exposure exposure);
char *redact_addresses(const char *text);

#endif
