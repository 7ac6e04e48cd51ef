/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time that the requests of a table's row lost, by which --by ranks its rows.
 *
 * Requests are alike if they have one operation and about one size. Their normal
 * is the median on their own server, or over all servers if that is lower. One
 * that took more than twice its normal lost all that it took beyond the normal.
 * So among READs with a median of 1 ms, one of 1.5 ms lost nothing, and one of
 * 9 ms lost 8 ms.
 *
 * Medians are known only at the end. Until then a row keeps a count and a sum
 * for each kind of request and each power of two of latency.
 */
#ifndef RDMATRACE_ANALYSIS_LOST_TIME_H
#define RDMATRACE_ANALYSIS_LOST_TIME_H

#include "lib/table.h"
#include "model/model.h"

/* @kinds is shared by all rows, and @bins is the row's own. Both start empty. */
void lost_time_add(struct table *kinds, struct table *bins, const struct request *request);
/* Leaves @from empty. */
void lost_time_move(struct table *into, struct table *from);

/* Works out the normals. A kind with too few requests for one gets @fallback_ns at most. */
void lost_time_settle(struct table *kinds, s64 fallback_ns);
s64 lost_time_of(const struct table *bins);

void lost_time_free_kinds(struct table *kinds);

#endif
