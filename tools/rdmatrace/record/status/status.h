/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the status of this host, for "status" and "bundle". output/status.h prints it. */
#ifndef RDMATRACE_RECORD_STATUS_STATUS_H
#define RDMATRACE_RECORD_STATUS_STATUS_H

#include "output/status.h"

/*
 * Changes nothing, and returns within 5 seconds whatever hangs. It forks, so call it while
 * there is one thread. @pid may be 0. If redaction is on, every output of @assessment is
 * redacted, and the log keeps only lines of a known format. Undo with assessment_clear().
 */
void status_take(struct assessment *assessment, unsigned int pid);

/* The kernel's lines about RDMA, as dmesg prints them. */
void status_write_log(FILE *out, const struct assessment *assessment);

#endif
