// SPDX-License-Identifier: GPL-2.0
/*
 * A verdict of OK needs evidence, so an event that is not understood is signalled,
 * once for each name:
 *
 * - one that a protocol reads, if it lacks a field that its spec needs;
 * - one of an RDMA system that no protocol reads, if its name, a status field or
 *   its text says that something failed;
 * - one of a struct event_group that is missing, while an unknown one of the same
 *   prefix is about as frequent as the rest of the group, and may have replaced it.
 *
 * So "svcrdma_wc_future: status=REM_ACCESS_ERR (10/0x88)" is a blind spot, while
 * the same with "status=SUCCESS (0/0x0)" is only listed as unknown.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/hash.h"
#include "protocol/blind_spot.h"
#include "protocol/state.h"

/* One for each name, and intern() bounds those. */
struct unknown_event {
	UT_hash_handle hh;
	const char *name;
	u64 count;
	bool routine;
	bool named_as_failure;
	bool signalled;
};

/* Any value but 0 is a failure in the first few, and a negative one in the rest. */
static const char *const status_fields[] = {
	"status", "wc_status", "error", "err", "errno", "vendor_err", "rc", "ret", "result", "res",
};

#define NONZERO_FIELDS	6

static const struct event_spec unknown_specs[] = {
	{ "rpcrdma", "*" }, { "rpcrdma", "rpcrdma_*" },
	{ "rdma_cma", "*" }, { "rdma_cma", "cm_*" },
	{ "ib_cma", "*" }, { "ib_cma", "icm_*" },
	{ "rtrs_clt", "*" }, { "rtrs_clt", "rtrs_*" },
	{ "rtrs_srv", "*" }, { "rtrs_srv", "rtrs_srv_*" },
	{ "rnbd_clt", "*" },
	{ "rnbd_srv", "*" }, { "rnbd_srv", "rnbd_srv_*" },
	{ "nvme_rdma", "*" }, { "nvme_rdma", "nvme_rdma_*" },
	{ "nvmet_rdma", "*" }, { "nvmet_rdma", "nvmet_rdma_*" },
	{}
};

static const struct event_family unknown_events = { .specs = unknown_specs };

const struct event_spec *unknown_events_spec(const struct event_spec *wildcard)
{
	struct event_spec *spec = xzalloc(sizeof(*spec));

	*spec = *wildcard;
	spec->needs = "";
	for (size_t i = 0; i < ARRAY_SIZE(status_fields); i++)
		spec->fields[i] = (struct field_spec)NUMBER(status_fields[i], i);
	return spec;
}

static void signal_blind_spot(struct session *session, s64 time_ns, enum cause cause,
			      const char *detail)
{
	session_signal(session, &(struct signal){
		.kind = SIGNAL_BLIND_SPOT,
		.time_ns = time_ns,
		.since_ns = UNKNOWN,
		.count = 1,
		.cause = cause,
		.detail = detail,
	});
}

static bool names_failure(const char *name)
{
	static const char *const words[] = {
		"err", "fail", "flush", "fatal", "timeout", "timedout", "timed_out", "abort",
		"reject", "refuse", "drop", "overrun", "overflow", "_bad", "lost", "leak", "remov",
		"unreach", "disconn", "_stop", "_clos",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const char *at = strstr(name, words[i]);

		/* "deferred" and "interrupt" are no errors, but "maperr" is one. */
		if (at && (i || !islower((u8)at[3]) || !strncmp(at, "error", 5)))
			return true;
	}
	return false;
}

/* A status that is printed as a word gives no number. */
static bool text_shows_failure(const char *text)
{
	const char *word = strstr(text, "status=");

	if (strstr(text, "_ERR") || strstr(text, "FATAL") || strstr(text, "=-E"))
		return true;
	if (!word)
		return false;
	word += strlen("status=");
	return isalpha((u8)*word) && strncasecmp(word, "SUCCESS", 7) && strncasecmp(word, "OK", 2);
}

static bool shows_failure(const struct event *event)
{
	for (size_t i = 0; event->present >> i; i++) {
		s32 value = event_number(event, i);

		if (i < NONZERO_FIELDS ? value : value < 0)
			return true;
	}
	return event->text && text_shows_failure(event->text);
}

static struct unknown_event *find_unknown(struct session *session, const char *name)
{
	struct unknown_event *unknown;

	HASH_FIND_PTR(session->run.unknown_events, &name, unknown);
	if (unknown)
		return unknown;
	unknown = xzalloc(sizeof(*unknown));
	unknown->name = name;
	unknown->routine = is_routine_event(name);
	unknown->named_as_failure = !unknown->routine && names_failure(name);
	HASH_ADD_PTR(session->run.unknown_events, name, unknown);
	return unknown;
}

void blind_spot_unreadable(struct session *session, const struct event_family *family,
			   const struct event *event)
{
	const char *tells = event->spec->tells ?: family->coverage.adds ?: "what it reports";
	struct unknown_event *unknown = find_unknown(session, event->name);
	char detail[512];

	if (unknown->signalled)
		return;
	unknown->signalled = true;
	/* When a pattern does not fit, there is no telling which field is to blame. */
	if (event->text && event->spec->patterns[0])
		snprintf(detail, sizeof(detail),
			 "%s is worded in an unknown way, so this is unknown: %s", event->name, tells);
	else
		snprintf(detail, sizeof(detail), "%s has no %sfield %s, so this is unknown: %s",
			 event->name, event->text ? "readable " : "", event->lacks, tells);
	session->run.blind_to_rdma |= family->proves_rdma;
	signal_blind_spot(session, event->time, CAUSE_UNKNOWN_FORMAT, detail);
}

void blind_spot_check_unknown(struct session *session, const struct event *event)
{
	struct unknown_event *unknown = find_unknown(session, event->name);
	char detail[512];

	unknown->count++;
	if (unknown->signalled || (!unknown->named_as_failure && !shows_failure(event)))
		return;
	unknown->signalled = true;
	session->run.blind_to_rdma = true;
	snprintf(detail, sizeof(detail),
		 "%s reports a failure and is not known to this version, so this is unknown: what failed, and with what effect",
		 event->name);
	signal_blind_spot(session, event->time, CAUSE_UNKNOWN_FORMAT, detail);
}

const char *session_unknown_event(const struct session *session, unsigned int index)
{
	for (const struct unknown_event *each = session->run.unknown_events; each;
	     each = each->hh.next)
		if (!each->routine && !each->signalled && !index--)
			return each->name;
	return NULL;
}

/* How often any of @names, which are separated by '|', was read. */
static u64 times_seen(const struct session *session, const char *names)
{
	const struct event_table *table = session_event_table();
	u64 count = 0;

	for (size_t length; (length = strcspn(names, "|")); names += length + !!names[length])
		for (unsigned int i = 0; i < table->count; i++)
			if (!strncmp(table->specs[i]->name, names, length) &&
			    !table->specs[i]->name[length])
				count += session->run.spec_counts[i];
	return count;
}

static void check_group(struct session *session, const struct event_group *group)
{
	const char *missing = NULL;
	u64 least = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(group->events) && group->events[i]; i++) {
		u64 count = times_seen(session, group->events[i]);

		if (!count)
			missing = group->events[i];
		else if (count < least)
			least = count;
	}
	for (struct unknown_event *each = session->run.unknown_events; missing && each;
	     each = each->hh.next) {
		char *detail;

		if (each->routine || each->signalled || each->count * 2 < least ||
		    strncmp(each->name, group->prefix, strlen(group->prefix)))
			continue;
		each->signalled = true;
		detail = xasprintf("%.*s is missing, and the unknown %s may have replaced it, so this is unknown: %s",
				   (int)strcspn(missing, "|"), missing, each->name, group->tells);
		signal_blind_spot(session, UNKNOWN, CAUSE_MISSING_EVENTS, detail);
		free(detail);
		break;
	}
}

static void *blind_spots_create(struct session *session)
{
	session->run.spec_counts = xzalloc(session_event_table()->count * sizeof(u64));
	return session;
}

static void blind_spots_finish(void *state)
{
	struct session *session = state;

	for (enum protocol_id id = 0; id < PROTOCOL_COUNT; id++)
		for (const struct event_group *group = protocol_info(id)->event_groups;
		     group && group->prefix && session->run.unknown_events; group++)
			check_group(session, group);
	if (intern_is_full())
		session_over_limit(session, "MiB of different names", INTERN_MIB_MAX);
}

static void blind_spots_destroy(void *state)
{
	struct session *session = state;
	struct unknown_event *unknown = session->run.unknown_events, *next;

	HASH_CLEAR(hh, session->run.unknown_events);
	for (; unknown; unknown = next) {
		next = unknown->hh.next;
		free(unknown);
	}
	free(session->run.spec_counts);
}

const struct protocol blind_spot_reader = {
	.families = (const struct event_family *const []){ &unknown_events, NULL },
	.create = blind_spots_create,
	.destroy = blind_spots_destroy,
	.finish = blind_spots_finish,
};
