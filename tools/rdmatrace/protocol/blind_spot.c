// SPDX-License-Identifier: GPL-2.0
/*
 * A verdict of OK needs evidence, so an event that is not understood is signalled,
 * once for each name:
 *
 * - one that a protocol reads, if it lacks a field that its spec needs;
 * - one of an RDMA system that no protocol reads, if its name, a status field or
 *   its text says that something failed.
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

const struct event_family unknown_events = { .specs = unknown_specs };

const struct event_spec *unknown_events_spec(const struct event_spec *wildcard)
{
	struct event_spec *spec = xzalloc(sizeof(*spec));

	*spec = *wildcard;
	spec->needs = "";
	for (size_t i = 0; i < ARRAY_SIZE(status_fields); i++)
		spec->fields[i] = (struct field_spec)NUMBER(status_fields[i], i);
	return spec;
}

static void signal_blind_spot(struct session *session, const struct event *event,
			      const char *detail)
{
	session_signal(session, &(struct signal){
		.kind = SIGNAL_BLIND_SPOT,
		.time_ns = event->time,
		.since_ns = UNKNOWN,
		.count = 1,
		.cause = CAUSE_UNKNOWN_FORMAT,
		.detail = detail,
	});
}

static bool names_failure(const char *name)
{
	static const char *const words[] = {
		"err", "fail", "flush", "fatal", "timeout", "timedout", "timed_out", "abort",
		"reject", "refuse", "drop", "overrun", "overflow", "_bad", "lost", "leak", "remov",
		"unreach",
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
	const char *tells = event->spec->tells ?: family->coverage.adds;
	struct unknown_event *unknown = find_unknown(session, event->name);
	char detail[512];

	if (unknown->signalled)
		return;
	unknown->signalled = true;
	snprintf(detail, sizeof(detail), "%s %s %s%s, so this is unknown: %s", event->name,
		 event->text ? "is worded in an unknown way: its" : "has no field", event->lacks,
		 event->text ? " cannot be read" : "", tells ?: "what it reports");
	session->run.blind_to_rdma |= family->proves_rdma;
	signal_blind_spot(session, event, detail);
}

void blind_spot_check_unknown(struct session *session, const struct event *event)
{
	struct unknown_event *unknown = find_unknown(session, event->name);
	char detail[512];

	if (unknown->signalled || (!unknown->named_as_failure && !shows_failure(event)))
		return;
	unknown->signalled = true;
	session->run.blind_to_rdma = true;
	snprintf(detail, sizeof(detail),
		 "%s reports a failure and is not known to this version, so this is unknown: what failed, and with what effect",
		 event->name);
	signal_blind_spot(session, event, detail);
}

const char *session_unknown_event(const struct session *session, unsigned int index)
{
	for (const struct unknown_event *each = session->run.unknown_events; each;
	     each = each->hh.next)
		if (!each->routine && !each->signalled && !index--)
			return each->name;
	return NULL;
}

void blind_spots_free(struct session *session)
{
	struct unknown_event *unknown = session->run.unknown_events, *next;

	HASH_CLEAR(hh, session->run.unknown_events);
	for (; unknown; unknown = next) {
		next = unknown->hh.next;
		free(unknown);
	}
}
