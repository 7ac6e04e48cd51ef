// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "lib/clock_time.h"

#define SECONDS_MAX	(INT64_MAX / NSEC_PER_SEC / 2)

static const char *parse_fraction(const char *text, s64 *ns)
{
	s64 worth = NSEC_PER_SEC;

	if (*text != '.' || !isdigit((u8)text[1]))
		return text;
	while (isdigit((u8)*++text)) {
		worth /= 10;
		*ns += (*text - '0') * worth;
	}
	return text;
}

bool clock_time_parse(struct clock_time *time, const char *text)
{
	const char *rest;

	*time = (struct clock_time){};
	rest = strptime(text, "%Y-%m-%d", &time->fields);
	time->has_date = rest;
	if (rest && !*rest)
		return true;
	text = strptime(rest ? rest + (*rest == 'T') : text, " %H:%M", &time->fields);
	if (text && *text == ':') {
		text = strptime(text, ":%S", &time->fields);
		text = text ? parse_fraction(text, &time->fraction_ns) : NULL;
	}
	if (!text || !*text)
		return text;
	time->has_zone = true;
	rest = strcmp(text, " UTC") ? strptime(text, "%z", &time->fields) : "";
	return rest && !*rest;
}

static s64 on_date(const struct clock_time *time, const struct tm *date, int days_later)
{
	struct tm fields = time->fields;
	s64 seconds;

	fields.tm_year = date->tm_year;
	fields.tm_mon = date->tm_mon;
	fields.tm_mday = date->tm_mday + days_later;
	fields.tm_isdst = -1;
	seconds = time->has_zone ? timegm(&fields) - time->fields.tm_gmtoff : mktime(&fields);
	return max64(min64(seconds, SECONDS_MAX), -SECONDS_MAX) * NSEC_PER_SEC + time->fraction_ns;
}

static double distance(s64 ns, s64 start_ns, s64 end_ns)
{
	return (double)max64(ns, start_ns) - (double)min64(ns, end_ns);
}

s64 clock_time_ns(const struct clock_time *time, s64 start_ns, s64 end_ns)
{
	time_t start = start_ns / NSEC_PER_SEC;
	struct tm date = {};
	s64 best;

	if (time->has_date)
		return on_date(time, &time->fields, 0);
	localtime_r(&start, &date);
	best = on_date(time, &date, -1);
	for (int day = 0; day <= 1; day++) {
		s64 ns = on_date(time, &date, day);

		if (distance(ns, start_ns, end_ns) < distance(best, start_ns, end_ns))
			best = ns;
	}
	return best;
}
