/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Replaces addresses, names, kernel pointers and keys with stand-ins such as
 * "host1", the same one each time. All but names are known by their shape;
 * names must be learnt before any text that holds them is printed.
 */
#ifndef RDMATRACE_OUTPUT_REDACT_H
#define RDMATRACE_OUTPUT_REDACT_H

#include "protocol/session.h"

void redact_enable(void);
bool redacting(void);

/* These do nothing while redaction is off. */
void redact_learn_request(const struct request *request);
void redact_learn_signal(const struct signal *signal);
void redact_learn_session(const struct session *session);

/* The caller frees the result. Outputs get here through safe(). */
char *redact(const char *text);

#endif
