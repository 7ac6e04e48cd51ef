/* SPDX-License-Identifier: GPL-2.0 */
/* What the HTML page and the Perfetto trace both plot over time. */
#ifndef RDMATRACE_OUTPUT_CHARTS_H
#define RDMATRACE_OUTPUT_CHARTS_H

#include "output/words.h"

/* Has @summary keep intervals that are fine enough. Call it before reading. */
void chart_prepare(struct summary *summary);
/* Intervals for rates: as fine as leaves several requests in each. Clear them after use. */
struct statistics chart_intervals(const struct summary *summary);

/* @amount in an interval of @intervals, per second. 0 if it is unknown. */
double chart_rate(const struct statistics *intervals, s64 amount);

/* "mlx5_0/1 packet_seq_err", after its host's name if there are several. Redacted. */
struct phrase series_name(const struct session *session, const struct series *series);
/* Whether it was measured more than once, and shows anything. */
bool series_is_worth_plotting(const struct series *series);

#endif
