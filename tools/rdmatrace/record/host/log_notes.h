/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the kernel's log lines about RDMA into a trace. One thread at a time may use it. */
#ifndef RDMATRACE_RECORD_HOST_LOG_NOTES_H
#define RDMATRACE_RECORD_HOST_LOG_NOTES_H

#include "model/recording.h"

struct log_notes;

/* Reads what was logged before now. NULL, with errno set, if the log may not be read. */
struct log_notes *log_notes_open(void);
void log_notes_close(struct log_notes *notes);

/* Writes the lines that have come since the last call, or as many as one call may. */
void log_notes_write_new(struct log_notes *notes, struct fact_sink *sink);
/* Writes the latest trouble again, for a trace that begins here. */
void log_notes_write_earlier(const struct log_notes *notes, struct fact_sink *sink);

#endif
