/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a recording says about its host, as trace_marker lines. They are a stored
 * format: see Documentation/recording-format.rst and protocol/recording.c.
 */
#ifndef RDMATRACE_RECORD_HOST_FACTS_H
#define RDMATRACE_RECORD_HOST_FACTS_H

#include "record/tracefs/tracer.h"

/* Writes every fact, and replays the live connections. A trace may begin here. */
void facts_write(struct tracer *tracer);

void ports_write(struct fact_sink *sink);
void state_write(struct fact_sink *out);

struct cm_connection {
	const char *module;
	const char *device;
	u32 qp_number;
	struct address local, remote;
};

/* The kernel's established RDMA CM connections. */
void each_cm_connection(void (*each)(void *context, const struct cm_connection *connection),
			void *context);

#endif
