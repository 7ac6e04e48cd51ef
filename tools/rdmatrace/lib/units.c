// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/units.h"

static const struct quantity unknown = { "-" };

/* Three significant digits, in the largest of @units that leaves at least 1. */
static struct quantity scaled(s64 count, double step, const char *const *units)
{
	double value = (double)count;
	struct quantity out;
	int decimals = 0;

	if (!known(count))
		return unknown;
	for (; fabs(value) >= step - 0.5 && units[1]; units++) {
		value /= step;
		decimals = (fabs(value) < 99.95) + (fabs(value) < 9.995);
	}
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, *units);
	return out;
}

struct quantity format_duration(s64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s", NULL };

	return scaled(ns, 1000, units);
}

struct quantity format_bytes(s64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", NULL };

	return scaled(bytes, 1024, units);
}

struct quantity format_timestamp(s64 ns)
{
	struct quantity out;

	if (!known(ns))
		return unknown;
	snprintf(out.text, sizeof(out.text), "%s%lld.%06lld", ns < 0 ? "-" : "",
		 llabs(ns) / NSEC_PER_SEC, llabs(ns) % NSEC_PER_SEC / NSEC_PER_USEC);
	return out;
}

bool parse_duration(const char *text, s64 *ns)
{
	static const struct {
		const char *name;
		s64 ns;
	} units[] = {
		{ "ns", 1 }, { "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC }, { "", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "min", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC },
	};
	long double value;
	char *unit;

	if (!isdigit((u8)text[*text == '.']))
		return false;
	value = strtold(text, &unit);
	unit += *unit == ' ';
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(unit, units[i].name) != 0)
			continue;
		if (value * units[i].ns >= INT64_MAX)
			return false;
		*ns = llroundl(value * units[i].ns);
		return true;
	}
	return false;
}
