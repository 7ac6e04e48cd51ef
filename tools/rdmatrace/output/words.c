// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "output/words.h"

static const struct {
	const char *name, *meaning;
} request_flags[REQUEST_FLAG_COUNT] = {
	{ "began_earlier", "it began before the trace" },
	{ "near_loss", "events were lost while it ran" },
	{ "upper_bound", "it was not signalled, so its latency is an upper bound" },
	{ "callback", "it is a callback, from the server to the client" },
	{ "failed_over", "it moved to another path" },
	{ "open_ended", "it may rightly wait for ever" },
	{ "flushed", "it failed because its connection did" },
	{ "turned_away", "the server told the client to try again" },
	{ "refused", "the server refused it" },
	{ "timed_out", "the client gave up waiting for a reply" },
};

static __printf(2, 0) void phrase_append(struct phrase *phrase, const char *format, va_list args)
{
	size_t length = strlen(phrase->text);

	vsnprintf(phrase->text + length, sizeof(phrase->text) - length, format, args);
}

void phrase_add(struct phrase *phrase, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	phrase_append(phrase, format, args);
	va_end(args);
}

void phrase_item(struct phrase *phrase, const char *format, ...)
{
	va_list args;

	if (*phrase->text)
		phrase_add(phrase, ", ");
	va_start(args, format);
	phrase_append(phrase, format, args);
	va_end(args);
}

const char *side_name(enum side side)
{
	static const char *const names[] = { NULL, "client", "server", "both" };

	return names[side & SIDE_BOTH];
}

const char *chunk_name(enum chunk_kind kind)
{
	static const char *const names[CHUNK_KINDS] = { "read", "write", "reply" };

	return names[kind];
}

const char *request_flag_name(unsigned int bit)
{
	return request_flags[bit].name;
}

const char *request_flag_meaning(unsigned int bit)
{
	return request_flags[bit].meaning;
}

const char *stage_meaning(enum stage stage)
{
	static const char *const meanings[STAGE_COUNT] = {
		[STAGE_CLIENT_QUEUE] = "on the client, before it was sent",
		[STAGE_RETRY] = "lost to earlier attempts",
		[STAGE_TO_SERVER] = "on the way to the server",
		[STAGE_SERVER_QUEUE] = "waiting for a server thread",
		[STAGE_RDMA_READ] = "the server fetching the data",
		[STAGE_SERVER_EXECUTE] = "the server's file system or disk",
		[STAGE_TO_CLIENT] = "on the way back",
		[STAGE_NETWORK] = "the network, both ways",
		[STAGE_REMOTE] = "the network and the server together",
		[STAGE_CLIENT_FINISH] = "on the client, after the reply",
		[STAGE_UNKNOWN] = "the trace does not show where",
	};

	return meanings[stage];
}

const char *longest_stage_name(const s64 stage_ns[STAGE_COUNT])
{
	enum stage stage = longest_stage(stage_ns);

	return stage == STAGE_COUNT ? NULL : stage_name(stage);
}

const char *deferral_name(enum deferral deferral)
{
	static const char *const names[] = {
		[DEFERRAL_DELAY] = "delay",
		[DEFERRAL_JUKEBOX] = "jukebox",
		[DEFERRAL_GRACE] = "grace",
	};

	return names[deferral];
}

struct quantity format_count(u64 count)
{
	struct quantity out;
	char digits[24], *to = out.text;
	int length = snprintf(digits, sizeof(digits), "%llu", count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	*to = '\0';
	return out;
}

struct quantity format_share(s64 part, s64 whole)
{
	struct quantity out = { "-" };

	if (known(part) && whole > 0)
		snprintf(out.text, sizeof(out.text), "%.0f%%", 100 * (double)part / (double)whole);
	return out;
}

struct quantity format_moment(s64 ns)
{
	struct quantity out = format_timestamp(ns);

	if (known(ns))
		out.text[strlen(out.text) - 3] = '\0';
	return out;
}

s64 round_bound(unsigned int index)
{
	static const s64 steps[] = { 1, 2, 5 };
	s64 bound = steps[index % ARRAY_SIZE(steps)];

	if (index >= ROUND_BOUNDS - 1)
		return INT64_MAX;
	for (index /= ARRAY_SIZE(steps); index; index--)
		bound *= 10;
	return bound;
}

struct quantity format_round_duration(s64 ns)
{
	struct quantity out = format_duration(ns);
	char *point = strchr(out.text, '.');
	char *unit = point ? point + 1 + strspn(point + 1, "0") : NULL;

	if (unit && *unit == ' ')
		memmove(point, unit, strlen(unit) + 1);
	return out;
}

struct quantity format_request_duration(const struct request *request)
{
	struct quantity out = format_duration(request_duration(request));
	bool pending = request->outcome == OUTCOME_PENDING;

	if (known(request_duration(request)) && (pending || request->flags & REQUEST_UPPER_BOUND)) {
		memmove(out.text + 1, out.text, strlen(out.text) + 1);
		*out.text = pending ? '>' : '<';
	}
	return out;
}

const char *request_stage_name(const struct request *request)
{
	if (request->outcome == OUTCOME_PENDING && request->span_count)
		return stage_name(request->spans[request->span_count - 1].stage);
	return longest_stage_name(request->stage_ns);
}

struct phrase request_result(const struct request *request)
{
	struct phrase result;

	*result.text = '\0';
	phrase_add(&result, "%s", outcome_name(request->outcome));
	if (request->status)
		phrase_add(&result, " (%s)", request->status);
	if (request->attempts > 1)
		phrase_item(&result, "sent %u times", request->attempts);
	if (request->executions > 1)
		phrase_item(&result, "run %u times", request->executions);
	return result;
}

static bool local_time(const struct session *session, s64 time_ns, struct tm *local)
{
	s64 wall_ns = wall_time_ns(session, time_ns);
	time_t seconds = wall_ns / NSEC_PER_SEC;

	return wall_ns >= 0 && localtime_r(&seconds, local);
}

struct wall_time format_wall_time(const struct session *session, s64 time_ns)
{
	struct wall_time out = {};
	struct tm local;
	size_t length;

	if (!local_time(session, time_ns, &local))
		return out;
	length = strftime(out.text, sizeof(out.text), "%F %T", &local);
	snprintf(out.text + length, sizeof(out.text) - length, ".%03lld %s",
		 wall_time_ns(session, time_ns) % NSEC_PER_SEC / NSEC_PER_MSEC, local.tm_zone);
	return out;
}

struct quantity format_time(const struct session *session, s64 time_ns, int decimals)
{
	struct quantity out = format_timestamp(time_ns);
	struct tm local, first;
	size_t length;

	if (local_time(session, time_ns, &local)) {
		bool same_day = !local_time(session, session_start_ns(session), &first) ||
				(first.tm_yday == local.tm_yday && first.tm_year == local.tm_year);

		length = strftime(out.text, sizeof(out.text), same_day ? "%T" : "%F %T", &local);
		snprintf(out.text + length, sizeof(out.text) - length, ".%06lld",
			 wall_time_ns(session, time_ns) % NSEC_PER_SEC / NSEC_PER_USEC);
	}
	if (known(time_ns))
		out.text[strlen(out.text) - (decimals ? 6 - decimals : 7)] = '\0';
	return out;
}

enum side sides_recorded(struct session *session)
{
	unsigned int count, sides = 0;
	const struct coverage *family = session_coverage(session, &count);

	/* A family that either side may log proves neither. */
	for (; count; count--, family++) {
		if (family->present && family->side != SIDE_BOTH)
			sides |= family->side;
	}
	for (struct connection *each = session_connections(session); each; each = each->next)
		sides |= each->sides;
	return sides;
}
