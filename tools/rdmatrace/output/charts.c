// SPDX-License-Identifier: GPL-2.0
#include "lib/secret.h"
#include "output/charts.h"
#include "output/safe.h"

#define COLUMNS_MIN		100
#define COLUMNS_MAX		1600
#define REQUESTS_PER_COLUMN	10

void chart_prepare(struct summary *summary)
{
	summary->statistics.interval_ns = NSEC_PER_USEC;
	summary->statistics.intervals_max = COLUMNS_MAX;
}

struct statistics chart_intervals(const struct summary *summary)
{
	s64 columns = (s64)summary->statistics.total.completed / REQUESTS_PER_COLUMN;
	s64 start, end;

	filter_window(&summary->filter, summary->session, &start, &end);
	columns = min64(max64(columns, COLUMNS_MIN), COLUMNS_MAX);
	return statistics_wider_intervals(&summary->statistics,
					  max64(time_between(start, end), 0) / columns);
}

double chart_rate(const struct statistics *intervals, s64 amount)
{
	return (double)max64(amount, 0) * NSEC_PER_SEC / (double)intervals->interval_ns;
}

struct phrase series_name(const struct session *session, const struct series *series)
{
	struct phrase name = {};

	if (session_host_count(session) > 1)
		phrase_add(&name, "%s: ",
			   stand_in(SECRET_HOST, host_name(session_host(session, series->total.host))));
	if (series->total.object)
		phrase_add(&name, "%s ", safe(series->total.object).text);
	phrase_add(&name, "%s", series_quantity(series));
	return name;
}

bool series_is_worth_plotting(const struct series *series)
{
	s64 dull = series_is_state(series) && series->count ? series->points->value : 0;

	for (unsigned int i = 0; series->count > 1 && i < series->count; i++) {
		if (series->points[i].value != dull)
			return true;
	}
	return false;
}
