// SPDX-License-Identifier: GPL-2.0
/*
 * How the server's connections end. The server cannot tell an unmount from a
 * client that gave up, so it calls a connection lost only on an error, when
 * a call on it was left without its reply, or when a program stopped the service.
 *
 * A failed completion may fit several links, since CQ ids repeat between adapters
 * and old kernels give none. The error is then held for the first of them that is
 * flushed or closed, which in a real failure follows at once.
 */
#include <stdarg.h>
#include <stdio.h>

#include "protocol/nfs/joins/server.h"

#define ERROR_HOLD_NS	NSEC_PER_SEC

/* The server may learn of an end long after the client has moved on. */
static bool is_outdated(const struct link *link)
{
	const struct transport *transport = link->transport;

	return transport && (transport->connected_ns != link->connected_ns ||
			     transport->connection->state == CONNECTION_CLOSED);
}

struct signal_origin link_origin(struct nfs *nfs, struct link *link, s64 time_ns)
{
	return (struct signal_origin){
		nfs->session, link ? link_connection(nfs, link) : NULL, SIDE_SERVER, time_ns
	};
}

static void report(struct nfs *nfs, struct link *link, s64 time_ns, enum signal_kind kind,
		   enum cause cause, const char *detail)
{
	struct signal_origin at;

	if (is_outdated(link))
		return;
	at = link_origin(nfs, link, time_ns);
	signal_printf(&at, kind, cause, "%s", detail);
}

void link_end(struct nfs *nfs, struct link *link, s64 time_ns, bool lost)
{
	if (link->lost || (known(link->ended_ns) && !lost))
		return;
	time_ns = min_known(link->ended_ns, time_ns);
	link->ended_ns = time_ns;
	link->lost = lost;
	pending_move(&link->pending, &nfs->server.links, time_ns);
	nfs->server.has_ended_links = true;
	calls_strand(nfs, link);
	cq_closes(nfs, link->host, link->receive_cq, time_ns);
	if (lost && link->peer_closed && !link->transport)
		report(nfs, link, time_ns, SIGNAL_PEER_CLOSED, CAUSE_NONE,
		       "the client disconnected");
	if (lost || link->own_connection)
		report(nfs, link, time_ns, lost ? SIGNAL_LOST : SIGNAL_CLOSED, CAUSE_NONE, "");
}

void link_fail(struct nfs *nfs, struct link *link, s64 time_ns, enum signal_kind kind,
	       enum cause cause, const char *detail, ...)
{
	char text[DETAIL_MAX];
	va_list args;

	va_start(args, detail);
	vsnprintf(text, sizeof(text), detail, args);
	va_end(args);
	report(nfs, link, time_ns, kind, cause, text);
	link_end(nfs, link, time_ns, true);
}

static void charge_held_error(struct nfs *nfs, struct link *link)
{
	struct held_error *error = &nfs->server.held_error;

	link->flushed = true;
	link_fail(nfs, link, error->time_ns, SIGNAL_COMPLETION_ERROR,
		  completion_cause(error->status), "%s on a server %s",
		  wc_status_name(error->status), error->subject);
	error->subject = NULL;
}

static void claim_held_error(struct nfs *nfs, struct link *link, s64 time_ns)
{
	const struct held_error *error = &nfs->server.held_error;

	if (error->subject && error->host == link->host && !known(link->ended_ns) &&
	    time_ns - error->time_ns < ERROR_HOLD_NS &&
	    (link->send_cq == NO_CQ || link->send_cq == error->cq || link->receive_cq == error->cq))
		charge_held_error(nfs, link);
}

/* An error that no link has claimed is reported on a connection with no address. */
void links_settle(struct nfs *nfs, s64 settled_ns)
{
	const struct held_error *error = &nfs->server.held_error;

	if (error->subject && error->time_ns <= settled_ns - ERROR_HOLD_NS)
		charge_held_error(nfs, link_new(nfs, error->host));
}

void link_hold_error(struct nfs *nfs, const struct event *event)
{
	links_settle(nfs, INT64_MAX);
	nfs->server.held_error = (struct held_error){
		completion_subject(event), event->host, event_cq(event),
		event_number(event, F_STATUS), event->time
	};
}

/* Where the client is recorded, it knows better whether it meant to close. */
static bool client_decides(const struct link *link)
{
	return link->transport &&
	       (link->peer_closed || link->transport->closing || !link->transport->connected);
}

static void end_unless_idle(struct nfs *nfs, struct link *link, const struct event *event)
{
	claim_held_error(nfs, link, event->time);
	if (!known(link->ended_ns))
		link_end(nfs, link, event->time,
			 !client_decides(link) && calls_running_on(nfs, link));
}

/* A client whose recording has stopped may have had its replies since. */
static bool client_waits(const struct nfs *nfs, const struct transport *transport, s64 time_ns)
{
	return transport && transport->in_flight &&
	       session_host_end_ns(nfs->session, transport->host) >= time_ns;
}

/*
 * No call is running before it is decoded, or once its reply is posted. A client whose
 * Send was acknowledged sees no error then, so the server's flush is the only sign.
 */
static bool flush_cuts_off_call(const struct nfs *nfs, const struct link *link,
				const struct call *flushed, s64 time_ns)
{
	return link->flushed && !link->peer_closed && !client_decides(link) &&
	       (flushed || client_waits(nfs, link->transport, time_ns));
}

void link_peer_closed(struct nfs *nfs, struct link *link, const struct event *event)
{
	if (known(link->ended_ns))
		return;
	claim_held_error(nfs, link, event->time);
	link->peer_closed = true;
	end_unless_idle(nfs, link, event);
}

void link_released(struct nfs *nfs, struct link *link, const struct event *event)
{
	link->detached_generation = link->generation;
	if (link->flushed && !link->peer_closed && link->transport && !is_outdated(link))
		link->transport->server_failed_first = true;
	end_unless_idle(nfs, link, event);
}

void link_server_closed(struct nfs *nfs, struct link *link, const struct event *event)
{
	const char *process = event_process(event);
	char detail[DETAIL_MAX];

	/* An nfsd thread closes what others have asked it to; anyone else is the one asking. */
	if (!known(link->ended_ns) && process && strcmp(process, "nfsd") != 0) {
		snprintf(detail, sizeof(detail), "%s (pid %d) on the server closed the connection",
			 process, event->pid);
		report(nfs, link, event->time, SIGNAL_OTHER_CAUSE, CAUSE_PEER_CLOSED, detail);
		/* Its client had not left, and is refused until the service is back. */
		if (link->own_connection && !link->peer_closed && !is_kernel_worker(process))
			link_end(nfs, link, event->time, true);
	}
	link_released(nfs, link, event);
}

void link_device_removed(struct nfs *nfs, struct link *link, const struct event *event)
{
	const char *device = link->endpoints.device;

	link_fail(nfs, link, event->time, SIGNAL_DEVICE_REMOVED, CAUSE_NONE,
		  "the server's device%s%s was removed", device ? " " : "", device ? device : "");
}

void link_flushed(struct nfs *nfs, struct link *link, const struct call *call,
		  const struct event *event)
{
	bool cut_off = flush_cuts_off_call(nfs, link, call, event->time);
	s64 first_ns = min_known(link->ended_ns, event->time);

	claim_held_error(nfs, link, event->time);
	if (link->transport || link->lost || cut_off || calls_running_on(nfs, link)) {
		for (; link->idle_flushes; link->idle_flushes--)
			report(nfs, link, first_ns, SIGNAL_FLUSH, CAUSE_NONE, "");
		report(nfs, link, event->time, SIGNAL_FLUSH, CAUSE_NONE, "");
	} else {
		link->idle_flushes++;
	}
	if (cut_off)
		link_end(nfs, link, event->time, true);
	end_unless_idle(nfs, link, event);
}
