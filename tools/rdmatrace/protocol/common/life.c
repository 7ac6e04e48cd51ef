// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/common/life.h"
#include "protocol/rdma.h"

#define DETAIL_MAX	640

static void send_signal(const struct signal_origin *at, enum signal_kind kind, s64 since_ns,
			enum cause cause, const char *detail)
{
	session_signal(at->session, &(struct signal){
		.kind = kind,
		.time_ns = at->time_ns,
		.since_ns = since_ns,
		.connection = at->connection,
		.side = at->side,
		.count = 1,
		.cause = cause,
		.detail = detail,
	});
}

void signal_plain(const struct signal_origin *at, enum signal_kind kind, const char *detail)
{
	send_signal(at, kind, UNKNOWN, CAUSE_NONE, detail);
}

void signal_printf(const struct signal_origin *at, enum signal_kind kind, enum cause cause,
		   const char *format, ...)
{
	char detail[DETAIL_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	send_signal(at, kind, UNKNOWN, cause, detail);
}

void signal_connecting(const struct signal_origin *at, s64 since_ns, const char *detail)
{
	send_signal(at, SIGNAL_CONNECTING, since_ns, CAUSE_NONE, detail);
}

void signal_post_failed(const struct signal_origin *at, const char *what, int error)
{
	signal_printf(at, SIGNAL_POST_FAILED,
		      llabs(error) == ENOMEM ? CAUSE_QUEUE_FULL : CAUSE_REFUSED,
		      "%s: %s", what, errno_name(error));
}

void signal_device_removed(const struct signal_origin *at, const char *device)
{
	signal_printf(at, SIGNAL_DEVICE_REMOVED, CAUSE_NONE, "the %s's device%s%s was removed",
		      side_noun(at->side), device ? " " : "", device ? device : "");
}

/* A client notices a loss after its server has, and may know the cause better. */
bool life_seems_up(const struct signal_origin *at)
{
	const struct life *life = at->life;

	return life && (life->phase == PHASE_UP ||
			(at->side == SIDE_CLIENT && life->lost && life->phase == PHASE_DOWN &&
			 life->lost_by == SIDE_SERVER));
}

void life_completion_failed(const struct signal_origin *at, s64 status)
{
	if (life_seems_up(at))
		signal_printf(at, status == WC_FLUSHED ? SIGNAL_FLUSH : SIGNAL_COMPLETION_ERROR,
			      completion_cause(status), "a work request completed with %s",
			      wc_status_name(status));
}

void life_cm_event(const struct signal_origin *at, s64 cm_event)
{
	if (!life_seems_up(at))
		return;
	if (cm_event == CM_DISCONNECTED)
		signal_printf(at, SIGNAL_PEER_CLOSED, CAUSE_NONE, "the %s disconnected",
			      side_noun(at->side ^ SIDE_BOTH));
	else if (cm_event == CM_DEVICE_REMOVAL)
		signal_plain(at, SIGNAL_DEVICE_REMOVED, "its RDMA device is being removed");
	else
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_CM_ERROR,
			      "the connection manager reported %s", cm_event_name(cm_event));
}

static void enter_phase(const struct signal_origin *at, enum phase phase)
{
	at->life->phase = phase;
	at->life->phase_ns = at->time_ns;
}

bool life_decides(const struct signal_origin *at)
{
	if (!at->life)
		return false;
	at->life->sides |= at->side;
	return at->side == SIDE_CLIENT || !(at->life->sides & SIDE_CLIENT);
}

void life_connecting(const struct signal_origin *at, s64 since_ns, const char *detail)
{
	if (!life_decides(at) || at->life->phase == PHASE_CONNECTING)
		return;
	at->life->refused = false;
	enter_phase(at, PHASE_CONNECTING);
	signal_connecting(at, since_ns, detail);
}

void life_up(const struct signal_origin *at)
{
	if (!life_decides(at) || at->life->phase == PHASE_UP)
		return;
	at->life->lost = false;
	at->life->retrying = false;
	enter_phase(at, PHASE_UP);
	signal_plain(at, SIGNAL_CONNECTED, NULL);
}

void life_lost(const struct signal_origin *at, const char *detail)
{
	if (!life_seems_up(at))
		return;
	at->life->sides |= at->side;
	at->life->lost_by = at->side;
	at->life->lost = true;
	at->life->lost_ns = at->time_ns;
	enter_phase(at, PHASE_DOWN);
	signal_plain(at, SIGNAL_LOST, detail);
}

void life_closed(const struct signal_origin *at)
{
	if (!life_decides(at) || at->life->phase == PHASE_CLOSED)
		return;
	at->life->lost = false;
	enter_phase(at, PHASE_CLOSED);
	signal_plain(at, SIGNAL_CLOSED, NULL);
}

void life_attempt_failed(const struct signal_origin *at, enum signal_kind kind,
			 const char *format, ...)
{
	char detail[DETAIL_MAX];
	va_list args;

	if (!at->life)
		return;
	at->life->retrying = false;
	at->life->phase = PHASE_DOWN;
	if (at->life->refused)
		return;
	at->life->refused = true;
	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	signal_plain(at, kind, detail);
}

void life_attempt_ended(const struct signal_origin *at, s64 cm_event, int status)
{
	if (cm_event == CM_REJECTED)
		life_attempt_failed(at, SIGNAL_CONNECT_REJECTED, "%s", reject_reason_text(status));
	else
		life_attempt_failed(at, SIGNAL_CONNECT_FAILED, "the connection manager reported %s",
				    cm_event_name(cm_event));
}
