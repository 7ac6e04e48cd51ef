/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a status that belong to no protocol. Each runs in a process of its own. */
#ifndef RDMATRACE_RECORD_STATUS_PROBES_H
#define RDMATRACE_RECORD_STATUS_PROBES_H

#include "model/status.h"

/* The connections and owners of @device, and the queue pairs of @pid, unless that is 0. */
void probe_resources(struct status_sink *sink, const char *device, unsigned int pid);
void probe_threads(struct status_sink *sink);
void probe_tracing(struct status_sink *sink);

/* The process that a thread belongs to; 0 if /proc has no such thread. */
unsigned int process_of_thread(unsigned int tid);

/* Runs them all, and those of the devices and protocols. Takes 5 seconds at most. */
void status_gather(struct host_status *status, unsigned int pid);

#endif
