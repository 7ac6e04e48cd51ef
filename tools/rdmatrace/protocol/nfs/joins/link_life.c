// SPDX-License-Identifier: GPL-2.0
/*
 * How the server's connections open and end. The server cannot tell an unmount
 * from a client that gave up, so it calls a connection lost only on an error,
 * or when a call on it was left without its reply.
 */
#include <stdarg.h>
#include <stdio.h>

#include "protocol/nfs/joins/server.h"

/* The server may learn of an end long after the client has moved on. */
static bool is_outdated(const struct link *link)
{
	const struct connection *connection = link->transport ? link->transport->connection : NULL;

	return connection && (connection->reconnects != link->reconnects_at_join ||
			      connection->state == CONNECTION_CLOSED);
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
	calls_strand(nfs, link);
	if (lost && link->peer_closed && !link->transport)
		report(nfs, link, time_ns, SIGNAL_PEER_CLOSED, CAUSE_NONE, "the client disconnected");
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

/* Where the client is recorded, it knows better whether it meant to close. */
static bool client_decides(const struct link *link)
{
	return link->transport &&
	       (link->peer_closed || link->transport->closing || !link->transport->connected);
}

static void end_unless_idle(struct nfs *nfs, struct link *link, const struct event *event)
{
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
	link->peer_closed = true;
	end_unless_idle(nfs, link, event);
}

void link_server_closed(struct nfs *nfs, struct link *link, const struct event *event)
{
	const char *process = event_process(event);

	link->detached_generation = link->generation;
	if (link->flushed && !link->peer_closed && link->transport && !is_outdated(link))
		link->transport->server_failed_first = true;
	if (known(link->ended_ns))
		return;

	/* An nfsd thread closes what others have asked it to; anyone else is the one asking. */
	if (process && strcmp(process, "nfsd") != 0) {
		char detail[DETAIL_MAX];

		snprintf(detail, sizeof(detail), "%s (pid %d) on the server closed the connection",
			 process, event->pid);
		report(nfs, link, event->time, SIGNAL_OTHER_CAUSE, CAUSE_PEER_CLOSED, detail);
	}
	end_unless_idle(nfs, link, event);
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
