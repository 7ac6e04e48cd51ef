/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures the host while it is traced, and writes the numbers into the trace: its
 * ports, its CPU and I/O pressure, and how late the sampler itself wakes. That tells
 * a host that did not run from a network that did not deliver. It also copies the
 * kernel's log lines about RDMA.
 *
 * It is a thread, so that an adapter that is slow to answer does not hold up the
 * reading of events, nor a slow disk the measuring of lateness.
 */
#ifndef RDMATRACE_RECORD_HOST_SAMPLER_H
#define RDMATRACE_RECORD_HOST_SAMPLER_H

#include "model/recording.h"

struct sampler;

/* @out is called from the thread too. Needs process_prepare(). */
struct sampler *sampler_start(struct fact_sink *out, s64 sample_every_ns);
void sampler_stop(struct sampler *sampler);

/* Samples leave out what has not changed. This writes it all, for a trace that begins here. */
void sampler_write_all(struct sampler *sampler);

#endif
