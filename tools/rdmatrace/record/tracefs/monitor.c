// SPDX-License-Identifier: GPL-2.0
#include "record/host/facts.h"
#include "record/tracefs/monitor.h"

/* An event has its time before it can be read. This covers a preempted virtual CPU. */
#define SETTLE_NS	(20 * NSEC_PER_MSEC)

#define ENDED_CONNECTIONS_MAX	2048

void monitor_open(struct monitor *monitor, struct tracer *tracer, struct page_tap tap)
{
	*monitor = (struct monitor){ .tracer = tracer, .now_ns = live_now() - SETTLE_NS };
	monitor->source = live_open(tracer->pages, session_event_table(), tap);
	monitor->session = session_from_source(monitor->source);
}

void monitor_close(struct monitor *monitor)
{
	session_close(monitor->session);
}

static void read_until(struct monitor *monitor, s64 until_ns)
{
	const struct traced_event *event = monitor->last_known;

	for (event = event ? event->next : monitor->tracer->events; event; event = event->next) {
		live_add_format(monitor->source, event->system, event->format);
		monitor->last_known = event;
	}
	monitor->now_ns = until_ns;
	live_begin_round(monitor->source, until_ns);
	session_read(monitor->session, UINT64_MAX);
	session_advance(monitor->session, until_ns);
}

bool monitor_read(struct monitor *monitor)
{
	s64 before = monitor->now_ns;
	bool going = tracer_refresh(monitor->tracer);

	read_until(monitor, live_now() - SETTLE_NS);
	monitor->rest_ns = tracer_rest(monitor->tracer, live_round_pages(monitor->source),
				       monitor->now_ns - before);
	return going;
}

void monitor_read_now(struct monitor *monitor)
{
	read_until(monitor, live_now());
}

bool monitor_is_cluttered(struct monitor *monitor)
{
	const struct connection *each = session_connections(monitor->session);
	unsigned int all = 0, ended = 0;

	for (; each; each = each->next, all++)
		ended += each->same_as || each->state != CONNECTION_UP;
	monitor->most_connected = max64(monitor->most_connected, all - ended);
	/* A server that loses all its clients at once must not forget that very outage. */
	return ended > ENDED_CONNECTIONS_MAX + 2 * monitor->most_connected;
}

void monitor_renew(struct monitor *monitor)
{
	session_rewind(monitor->session);
	monitor->most_connected = 0;
	facts_write(monitor->tracer);
}

void monitor_each_pending(struct monitor *monitor, struct observer *observer)
{
	if (!live_loss_ahead(monitor->source))
		session_each_pending(monitor->session, observer);
}
