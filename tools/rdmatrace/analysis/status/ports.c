// SPDX-License-Identifier: GPL-2.0
/*
 * Judges ports by their state, and by the counters that rose between the two readings.
 *
 * Most adapters have a port that was never cabled. So one that is down is a fault only
 * if something tries to use it, it has been up before, or no other is active.
 */
#include <stdlib.h>

#include "analysis/status/judges.h"
#include "model/port_counters.h"

/* A port with fewer retries than one in so many packets is working as it should. */
#define PACKETS_PER_RETRY	1000

static bool is_in_use(const struct host_status *status, const struct status_port *port)
{
	const struct status_connection *connection;
	const struct status_storage *storage;
	const struct status_qp *qp;
	bool used = false;

	for_each_status(connection, status)
		used |= !strcmp(connection->port, port->name);
	for_each_status(storage, status)
		used |= !strcmp(storage->port, port->name);
	for_each_status(qp, status)
		used |= !strcmp(qp->port, port->name);
	return used;
}

static u64 times_downed(const struct host_status *status, const struct status_port *port)
{
	const struct status_counter *counter;

	for_each_status(counter, status)
		if (!strcmp(counter->port, port->name) && !strcmp(counter->name, "link_downed"))
			return counter->value;
	return 0;
}

static void judge_inactive(struct diagnosis *found, const struct host_status *status,
			   const struct status_port *port, bool any_active)
{
	bool unmanaged = !strcmp(port->state, "INIT") || !strcmp(port->state, "ARMED");
	bool used = is_in_use(status, port);
	u64 downs = times_downed(status, port);
	struct finding *finding;

	if (!*port->state) {
		finding = present_finding(found, FINDING_PORT_ERRORS, SEVERITY_ERROR, CAUSE_NONE,
					  xasprintf("port %s cannot report its state", port->name));
		finding->headline = "a device does not answer";
		finding_set_advice(finding, advice_for(finding->kind, CAUSE_DEVICE_REMOVED,
						       PROTOCOL_COUNT));
		return;
	}
	if (any_active && !used && !unmanaged && !downs && !recent_port_downs(status))
		return;
	finding = present_finding(found, FINDING_PORT_ERRORS,
				  used || !any_active ? SEVERITY_ERROR : SEVERITY_WARNING,
				  CAUSE_PORT_DOWN,
				  xasprintf("port %s is %s", port->name, port->state));
	finding->headline = "a port is down";
	finding->recovered = RECOVERY_NO;
	if (*port->physical_state)
		finding_note(finding, UNKNOWN, "its physical state is %s", port->physical_state);
	if (downs)
		finding_note(finding, UNKNOWN, "its link has gone down %llu time%s", downs,
			     plural(downs));
	if (used)
		finding_note(finding, UNKNOWN, "connections use it");
	if (!any_active)
		finding_note(finding, UNKNOWN, "no port of this host is active");
	if (unmanaged)
		finding_set_advice(finding,
				   "the link is up, but no subnet manager has activated it: check that one runs (sminfo)");
}

void judge_ports(struct diagnosis *found, const struct host_status *status)
{
	const struct status_port *port;
	bool any_active = false;

	for_each_status(port, status)
		any_active |= port_is_active(port);
	for_each_status(port, status)
		if (!port_is_active(port))
			judge_inactive(found, status, port, any_active);
}

static const struct port_counter *risen(const struct status_counter *counter)
{
	return counter->rise > 0 ? port_counter(counter->name) : NULL;
}

static void set_counter_advice(struct finding *finding, enum counter_class class)
{
	static const char *const steps[] = {
		[COUNTER_FAILED] = "find whose work fails: look in the programs' logs, and run rdmatrace record",
		[COUNTER_NOT_READY] = "a receiver on this host does not keep up: check that it runs, and posts enough Receives",
	};
	static const enum cause causes[] = {
		[COUNTER_LINK_DOWN] = CAUSE_PORT_DOWN,
		[COUNTER_GAVE_UP] = CAUSE_RETRY_EXCEEDED,
		[COUNTER_RETRY] = CAUSE_RETRANSMITS,
		[COUNTER_PEER_NOT_READY] = CAUSE_RNR_RETRY_EXCEEDED,
		[COUNTER_NOT_READY] = CAUSE_NONE,
	};

	finding_set_advice(finding, steps[class] ?: advice_for(finding->kind, causes[class],
							       PROTOCOL_COUNT));
	if (class == COUNTER_LINK_DOWN || class == COUNTER_RETRY)
		finding_set_cause(finding, causes[class]);
	else if (class != COUNTER_DAMAGE)
		finding->party = PARTY_UNKNOWN;
}

/* The counters from @first up to @end are those of one port. */
static void judge_rises(struct diagnosis *found, const struct status_counter *first,
			const struct status_counter *end)
{
	const struct status_counter *gravest = NULL, *each;
	enum counter_class class = COUNTER_CONGESTION;
	double packets = 0, retries = 0;
	struct finding *finding;

	for (each = first; each < end; each++) {
		const struct port_counter *row = risen(each);

		if (row && row->class == COUNTER_PACKETS_SENT && (double)each->rise > packets)
			packets = (double)each->rise;
		if (!row || row->class >= COUNTER_CONGESTION)
			continue;
		retries += (double)each->rise;
		if (!gravest || row->class < class ||
		    (row->class == class && each->rise > gravest->rise)) {
			gravest = each;
			class = row->class;
		}
	}
	if (!gravest)
		return;
	finding = present_finding(found, FINDING_PORT_ERRORS, SEVERITY_WARNING, CAUSE_NONE,
				  xasprintf("%s rose by %lld on %s in %s: %s", gravest->name,
					    gravest->rise, gravest->port,
					    format_duration(STATUS_WATCH_NS).text,
					    risen(gravest)->meaning));
	set_counter_advice(finding, class);
	if (class >= COUNTER_RETRY && (retries < (double)default_thresholds.slow_count ||
				       retries * PACKETS_PER_RETRY < packets))
		finding->severity = SEVERITY_INFO;
	for (each = first; each < end; each++)
		if (each != gravest && risen(each) && risen(each)->class <= COUNTER_CONGESTION)
			finding_note(finding, UNKNOWN, "%s rose by %lld: %s", each->name, each->rise,
				     risen(each)->meaning);
	if (packets > 0)
		finding_note(finding, UNKNOWN, "%.0f packets were sent meanwhile", packets);
}

/* InfiniBand's error counters are narrow, and stop when they are full. */
static void judge_ceiling(struct diagnosis *found, const struct status_counter *counter)
{
	const struct port_counter *row = port_counter(counter->name);
	struct finding *finding;

	if (!row || !row->ceiling || counter->value != row->ceiling || counter->rise)
		return;
	finding = present_finding(found, FINDING_BLIND_SPOT, SEVERITY_WARNING, CAUSE_OVER_LIMIT,
				  xasprintf("%s of %s is full at %llu, so it cannot show a rise",
					    counter->name, counter->port, counter->value));
	finding_note(finding, UNKNOWN, "it counts this: %s", row->meaning);
	finding_set_advice(finding, "clear the port's counters (perfquery -R), and look again");
}

void judge_counters(struct diagnosis *found, const struct host_status *status)
{
	const struct status_counter *first = status->lists[STATUS_COUNTER].rows, *counter = NULL;

	for_each_status(counter, status) {
		if (strcmp(counter->port, first->port) != 0) {
			judge_rises(found, first, counter);
			first = counter;
		}
	}
	if (counter)
		judge_rises(found, first, counter + 1);
	for_each_status(counter, status)
		judge_ceiling(found, counter);
}
