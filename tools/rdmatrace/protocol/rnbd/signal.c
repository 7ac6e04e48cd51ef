// SPDX-License-Identifier: GPL-2.0
/*
 * One story for each path, from what both its ends say. Only the client knows
 * whether it meant to leave and when it is back, so its word counts first.
 */
#include <stdarg.h>
#include <stdio.h>

#include "protocol/rnbd/state.h"

#define DETAIL_MAX	256
/* From the close of a session's last device to the end of its paths. */
#define LEAVING_NS	NSEC_PER_SEC

static void send_signal(const struct news *news, struct signal signal)
{
	signal.time_ns = news->rnbd->now_ns;
	signal.connection = path_connection(news->path);
	signal.side = news->side;
	session_signal(news->rnbd->session, &signal);
}

__printf(4, 0) static void vsignal(const struct news *news, enum signal_kind kind,
				   enum cause cause, const char *format, va_list args)
{
	char detail[DETAIL_MAX];

	vsnprintf(detail, sizeof(detail), format, args);
	send_signal(news, (struct signal){
		.kind = kind, .since_ns = UNKNOWN, .count = 1, .cause = cause, .detail = detail,
	});
}

void rnbd_signal(const struct news *news, enum signal_kind kind, enum cause cause,
		 const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsignal(news, kind, cause, format, args);
	va_end(args);
}

static bool is_up(const struct news *news)
{
	return news->path && news->path->phase == PHASE_UP;
}

/* A client that has yet to notice what the server has seen still has its own story to tell. */
bool rnbd_path_seems_up(const struct news *news)
{
	return is_up(news) ||
	       (news->path && news->side == SIDE_CLIENT && news->path->lost &&
		news->path->phase == PHASE_DOWN && news->path->lost_by == SIDE_SERVER);
}

void rnbd_signal_completion(const struct news *news, s64 status)
{
	if (rnbd_path_seems_up(news))
		rnbd_signal(news, status == WC_FLUSHED ? SIGNAL_FLUSH : SIGNAL_COMPLETION_ERROR,
			    completion_cause(status), "a work request completed with %s",
			    wc_status_name(status));
}

void rnbd_signal_cm_event(const struct news *news, s64 cm_event)
{
	if (!rnbd_path_seems_up(news))
		return;
	if (cm_event == CM_DISCONNECTED)
		rnbd_signal(news, SIGNAL_PEER_CLOSED, CAUSE_NONE, "the %s disconnected",
			    news->side == SIDE_CLIENT ? "server" : "client");
	else if (cm_event == CM_DEVICE_REMOVAL)
		rnbd_signal(news, SIGNAL_DEVICE_REMOVED, CAUSE_NONE,
			    "its RDMA device is being removed");
	else
		rnbd_signal(news, SIGNAL_OTHER_CAUSE, CAUSE_CM_ERROR,
			    "the connection manager reported %s", cm_event_name(cm_event));
}

static void enter_phase(const struct news *news, enum phase phase, enum signal_kind kind,
			s64 since_ns, const char *detail)
{
	news->path->phase = phase;
	news->path->phase_ns = news->rnbd->now_ns;
	send_signal(news, (struct signal){
		.kind = kind, .since_ns = since_ns, .count = UNKNOWN, .detail = detail,
	});
}

/* Whether this is the server's word, on a path whose client is telling its own story. */
static bool is_overruled(const struct news *news)
{
	if (!news->path)
		return true;
	news->path->sides |= news->side;
	return news->side == SIDE_SERVER && (news->path->sides & SIDE_CLIENT);
}

void rnbd_path_connecting(const struct news *news, s64 since_ns)
{
	if (is_overruled(news) || news->path->phase == PHASE_CONNECTING)
		return;
	news->path->refused = false;
	enter_phase(news, PHASE_CONNECTING, SIGNAL_CONNECTING, since_ns,
		    news->side == SIDE_CLIENT ? "the client's path is in CONNECTING" :
						"the server's path is in CONNECTING");
}

void rnbd_path_up(const struct news *news)
{
	if (is_overruled(news) || is_up(news))
		return;
	news->path->lost = false;
	news->path->retrying = false;
	enter_phase(news, PHASE_UP, SIGNAL_CONNECTED, UNKNOWN, NULL);
}

void rnbd_path_lost(const struct news *news)
{
	if (!rnbd_path_seems_up(news))
		return;
	news->path->sides |= news->side;
	news->path->lost_by = news->side;
	news->path->lost = true;
	news->path->lost_ns = news->rnbd->now_ns;
	enter_phase(news, PHASE_DOWN, SIGNAL_LOST, UNKNOWN,
		    news->side == SIDE_CLIENT ? "the client gave the path up" :
						"the server gave the path up");
}

void rnbd_path_closed(const struct news *news)
{
	if (is_overruled(news) || news->path->phase == PHASE_CLOSED)
		return;
	news->path->lost = false;
	enter_phase(news, PHASE_CLOSED, SIGNAL_CLOSED, UNKNOWN, NULL);
}

/* Stock sessions between two addresses look like one path, and any of them may be leaving. */
bool rnbd_path_in_use(const struct news *news)
{
	const struct rnbd *rnbd = news->rnbd;

	if (known(rnbd->emptied_ns) && rnbd->now_ns - rnbd->emptied_ns < LEAVING_NS)
		return false;
	return news->path->group && news->path->group->open_devices;
}

/* A server sees the same for an unmap and for a client in trouble, but an unmap closes first. */
void rnbd_path_client_left(const struct news *news)
{
	struct group *group = news->path ? news->path->group : NULL;

	if (!is_up(news) || is_overruled(news))
		return;
	if (rnbd_path_in_use(news)) {
		rnbd_signal(news, SIGNAL_PEER_CLOSED, CAUSE_NONE,
			    "the client disconnected with a device open");
		rnbd_path_lost(news);
		return;
	}
	if (group)
		group->left_quietly = news->path;
	rnbd_path_closed(news);
}

/* An attempt has several connections and two ends, but fails only once. */
void rnbd_attempt_failed(const struct news *news, enum signal_kind kind, const char *format, ...)
{
	va_list args;

	if (!news->path)
		return;
	news->path->retrying = false;
	news->path->phase = PHASE_DOWN;
	if (news->path->refused)
		return;
	news->path->refused = true;
	va_start(args, format);
	vsignal(news, kind, CAUSE_NONE, format, args);
	va_end(args);
}
