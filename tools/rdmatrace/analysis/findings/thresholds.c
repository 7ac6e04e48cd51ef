// SPDX-License-Identifier: GPL-2.0
/* The thresholds, and the names that --threshold knows them by. */
#include <stdlib.h>
#include <string.h>

#include "analysis/findings.h"
#include "lib/units.h"

const struct thresholds default_thresholds = {
	.slow_factor = 10,
	.slow_server_ns = 50 * NSEC_PER_MSEC,
	.slow_network_ns = 30 * NSEC_PER_MSEC,
	.slow_queue_ns = 100 * NSEC_PER_MSEC,
	.overdue_ns = 3 * NSEC_PER_SEC,
	.stuck_ns = 5 * NSEC_PER_SEC,
	.storm_window_ns = 60 * NSEC_PER_SEC,
	.storm_count = 3,
	.slow_count = 8,
};

static char *set_duration(s64 *threshold, const char *name, const char *value)
{
	if (parse_duration(value, threshold) && *threshold > 0)
		return NULL;
	return xasprintf("threshold %s takes a time such as 50ms, not '%s'", name, value);
}

static char *set_count(s64 *threshold, const char *name, const char *value)
{
	char *end;

	*threshold = strtoll(value, &end, 10);
	if (!*end && *threshold >= 2)
		return NULL;
	return xasprintf("threshold %s takes a whole number from 2, not '%s'", name, value);
}

static char *set_rate(s64 *threshold, const char *name, const char *value)
{
	char *end;
	double rate = strtod(value, &end);

	rate *= !strcmp(end, "kB/s") ? 1e3 : !strcmp(end, "MB/s") ? 1e6 :
		!strcmp(end, "GB/s") ? 1e9 : 0;
	if (!(rate >= 1 && rate <= 1e15))
		return xasprintf("threshold %s takes a rate such as 100MB/s, not '%s'", name, value);
	*threshold = (s64)rate;
	return NULL;
}

static char *set_factor(double *threshold, const char *value)
{
	char *end;

	*threshold = strtod(value, &end);
	if (!*end && *threshold > 1 && *threshold <= 1e6)
		return NULL;
	return xasprintf("threshold slow_factor takes a number above 1, up to 1000000, not '%s'",
			 value);
}

static const char *value_of(const char *assignment, const char *name)
{
	size_t length = strlen(name);

	if (strncmp(assignment, name, length) != 0 || assignment[length] != '=')
		return NULL;
	return assignment + length + 1;
}

char *thresholds_set(struct thresholds *thresholds, const char *assignment)
{
	const struct {
		const char *name;
		s64 *threshold;
		char *(*set)(s64 *threshold, const char *name, const char *value);
	} table[] = {
		{ "slow_count", &thresholds->slow_count, set_count },
		{ "slow_server", &thresholds->slow_server_ns, set_duration },
		{ "slow_network", &thresholds->slow_network_ns, set_duration },
		{ "slow_queue", &thresholds->slow_queue_ns, set_duration },
		{ "slow_rate", &thresholds->slow_rate, set_rate },
		{ "overdue", &thresholds->overdue_ns, set_duration },
		{ "stuck", &thresholds->stuck_ns, set_duration },
		{ "storm_count", &thresholds->storm_count, set_count },
		{ "storm_window", &thresholds->storm_window_ns, set_duration },
	};
	const char *value = value_of(assignment, "slow_factor");

	if (value)
		return set_factor(&thresholds->slow_factor, value);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		value = value_of(assignment, table[i].name);
		if (value)
			return table[i].set(table[i].threshold, table[i].name, value);
	}
	return xasprintf("'%s' is not NAME=VALUE with one of these names: %s, %s", assignment,
			 "slow_factor, slow_count, slow_server, slow_network, slow_queue",
			 "slow_rate, overdue, stuck, storm_count, storm_window");
}
