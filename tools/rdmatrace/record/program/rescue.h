/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_RECORD_PROGRAM_RESCUE_H
#define RDMATRACE_RECORD_PROGRAM_RESCUE_H

#include "lib/base.h"
#include "record/program/userspace_lttng.h"

/*
 * Stops the session and waits until it is written to @output. If LTTng cannot finish, the
 * daemon is ended and the trace is completed from its buffers. Returns false with a warning.
 */
bool finish_session(struct lttng_daemon *daemon, const char *name, const char *output);

/*
 * Adds to the snapshot in @save the packets that LTTng passed over as unfinished. It was asked
 * for at @asked_ns. A failure gives a warning, and leaves the snapshot usable.
 */
void complete_snapshot(const struct lttng_daemon *daemon, const char *save, s64 asked_ns);

#endif
