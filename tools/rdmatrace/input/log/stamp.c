// SPDX-License-Identifier: GPL-2.0
/*
 * Job launchers and mail put anything in front of a line, so a stamp is looked for
 * by its shape. A date is preferred to an uptime:
 *
 *	Mar  4 02:10:05 node12 kernel:		syslog, journalctl
 *	[Wed Mar  4 02:10:05 2026]		dmesg -T
 *	2026-03-04T02:10:05.123456+01:00	the ISO forms of all three, and NCCL's
 *	[ 5150.210044]				dmesg; with a Unix time, UCX
 *	3,812,5150210044,-;			/dev/kmsg
 *	1772586605.123456 node12 kernel:	journalctl -o short-unix
 */
#include <ctype.h>
#include <time.h>

#include "input/log/stamp.h"
#include "input/reader.h"

static bool fits(const char *at, const char *shape)
{
	for (; *shape; at++, shape++)
		if (*shape == 'd' ? !is_digit(*at) : *at != *shape)
			return false;
	return true;
}

static int two_digits(const char *at)
{
	return (at[0] - '0') * 10 + at[1] - '0';
}

static const char *read_fraction(const char *at, s64 *ns)
{
	*ns = 0;
	if ((*at != '.' && *at != ',') || !is_digit(at[1]))
		return at;
	at++;
	for (s64 unit = NSEC_PER_SEC / 10; is_digit(*at); unit /= 10)
		*ns += (*at++ - '0') * unit;
	return at;
}

/* Reads "Mar  4 " or "Mar 04 ", which ends at @end. */
static bool read_month_day(const char *start, const char *end, struct tm *date)
{
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	const char *at = end - 2, *month;

	if (end - start < 6 || !is_digit(*at))
		return false;
	at -= is_digit(at[-1]);
	date->tm_mday = is_digit(at[1]) ? two_digits(at) : *at - '0';
	while (at > start && at[-1] == ' ')
		at--;
	for (month = months; *month && at - start >= 3; month += 3) {
		if (!memcmp(month, at - 3, 3)) {
			date->tm_mon = (month - months) / 3;
			return true;
		}
	}
	return false;
}

/* The first date is not in the future, and each later one is near the one before. */
static int guess_year(const struct stamp_reader *reader, const struct tm *date)
{
	time_t tomorrow = time(NULL) + 86400;
	struct tm latest;

	if (reader->year)
		return reader->year + (date->tm_mon < reader->month - 6) -
		       (date->tm_mon > reader->month + 6);
	localtime_r(&tomorrow, &latest);
	return latest.tm_year - (date->tm_mon * 32 + date->tm_mday >
				 latest.tm_mon * 32 + latest.tm_mday);
}

/* Seconds east of Greenwich, or UNKNOWN for local time. */
static s64 read_zone(const char *at)
{
	if (*at == 'Z' || fits(at, " UTC"))
		return 0;
	if ((*at != '+' && *at != '-') || !(fits(at + 1, "dd:dd") || fits(at + 1, "dddd")))
		return UNKNOWN;
	return (*at == '-' ? -60 : 60) *
	       (s64)(two_digits(at + 1) * 60 + two_digits(at + 3 + (at[3] == ':')));
}

/* @clock is at "hh:mm:ss". */
static s64 read_date(struct stamp_reader *reader, const char *start, const char *clock)
{
	struct tm date = { .tm_hour = two_digits(clock), .tm_isdst = -1 };
	s64 fraction, zone, key, seconds;
	const char *end = read_fraction(clock + 8, &fraction);

	if (clock - start >= 11 && fits(clock - 11, "dddd-dd-dd")) {
		date.tm_year = two_digits(clock - 11) * 100 + two_digits(clock - 9) - 1900;
		date.tm_mon = two_digits(clock - 6) - 1;
		date.tm_mday = two_digits(clock - 3);
	} else if (!read_month_day(start, clock, &date)) {
		return UNKNOWN;
	} else if (fits(end, " 20dd]")) {
		date.tm_year = 100 + two_digits(end + 3);
	} else {
		date.tm_year = guess_year(reader, &date);
	}
	reader->year = date.tm_year;
	reader->month = date.tm_mon;
	zone = read_zone(end);
	key = (((date.tm_year * 100LL + date.tm_mon) * 100 + date.tm_mday) * 100 + date.tm_hour) * 2 +
	      known(zone);
	if (key != reader->hour_key)
		reader->hour_start = known(zone) ? timegm(&date) : mktime(&date);
	reader->hour_key = key;
	seconds = reader->hour_start + two_digits(clock + 3) * 60LL + two_digits(clock + 6) -
		  (known(zone) ? zone : 0);
	if (seconds < DATE_MIN / NSEC_PER_SEC || seconds >= TIME_MAX / NSEC_PER_SEC)
		return UNKNOWN;
	return seconds * NSEC_PER_SEC + fraction;
}

/* Seconds with at least three decimals, and then @after or the "<" of dmesg -d. */
static s64 read_seconds(const char *start, char after)
{
	u64 seconds;
	s64 fraction;
	const char *dot = read_decimal(start, &seconds), *end = read_fraction(dot, &fraction);

	if (dot == start || dot - start > 10 || *dot != '.' || end - dot < 4 ||
	    (*end != after && !fits(end, " <")) || seconds >= TIME_MAX / NSEC_PER_SEC)
		return UNKNOWN;
	return seconds * NSEC_PER_SEC + fraction;
}

static s64 read_kmsg(const char *at)
{
	u64 number;

	for (int field = 0; field < 3; field++) {
		const char *end = read_decimal(at, &number);

		if (end == at || *end != ',')
			return UNKNOWN;
		at = end + 1;
	}
	return *at && strchr("-c+", *at) && number < DATE_MIN / NSEC_PER_USEC ?
	       (s64)number * NSEC_PER_USEC : UNKNOWN;
}

s64 stamp_time(struct stamp_reader *reader, struct text prefix)
{
	s64 time = UNKNOWN;
	const char *at;

	for (at = prefix.start; !known(time) && (at = memchr(at, ':', prefix.end - at)); at++)
		if (at - prefix.start > 2 && fits(at - 2, "dd:dd:dd"))
			time = read_date(reader, prefix.start, at - 2);
	for (at = prefix.start; !known(time) && (at = memchr(at, '[', prefix.end - at)); at++)
		time = read_seconds(skip_spaces(at + 1), ']');
	if (known(time))
		return time;
	time = read_seconds(prefix.start, ' ');
	return time >= DATE_MIN ? time : read_kmsg(prefix.start);
}

static struct text name_before(const char *start, const char *end)
{
	const char *at = end;

	while (at > start && (is_word(at[-1]) || at[-1] == '-' || at[-1] == '.'))
		at--;
	return (struct text){ at, end };
}

struct text stamp_host(struct text prefix)
{
	struct text host = { prefix.start, prefix.start };
	const char *colon = prefix.start;

	for (; (colon = memchr(colon, ':', prefix.end - colon)); colon++) {
		struct text name = name_before(prefix.start, colon);
		const char *end;
		u64 pid;

		if (!isalpha((u8)*name.start))
			continue;
		/* syslog and the journal: "HOST kernel:" */
		if (text_length(name) == 6 && text_starts(name, "kernel") &&
		    name.start > prefix.start) {
			name = name_before(prefix.start, name.start - 1);
			return name.start > prefix.start && name.start[-1] == ' ' ? name : host;
		}
		/* NCCL and UCX: "HOST:PID:THREAD" */
		end = read_decimal(colon + 1, &pid);
		if (end > colon + 1 && fits(skip_spaces(end), ":d"))
			return name;
		/* pdsh and clush: "HOST: [UPTIME]" */
		if (name.start == prefix.start && fits(colon, ": ["))
			host = name;
	}
	return host;
}
