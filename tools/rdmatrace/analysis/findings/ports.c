// SPDX-License-Identifier: GPL-2.0
/*
 * The family for what the ports say of themselves: their state, and those of
 * their counters that mean trouble.
 *
 * It reports last. Trouble at the time of another family's finding is that
 * finding's evidence, and may settle its cause: a connection that was lost for
 * no known reason while link_downed rose was lost to port_down. Only trouble that
 * explains nothing else is a finding of its own.
 */
#include <stdlib.h>

#include "analysis/findings/family.h"
#include "lib/secret.h"
#include "model/port_counters.h"

/* Past this, a counter's next rise is added to its last. */
#define RISES_MAX		1024
/* Rises of one counter that are this close together are kept as one. */
#define TOGETHER_NS		(2 * NSEC_PER_SEC)
/* A queue pair can retry for this long after its link has failed. */
#define RETRYING_NS		(30 * NSEC_PER_SEC)
/* Retransmissions explain slowness from one for so many slow requests. */
#define SLOW_PER_RETRANSMIT	4
/* By themselves they are a fault from one for so many requests. */
#define REQUESTS_PER_RETRANSMIT	100
#define RISES_LISTED		4

/* The gravest first. */
enum port_trouble {
	PORT_DOWN,
	PORT_DAMAGE,
	PORT_RETRANSMITS,
	PORT_TROUBLES
};

struct counter_rise {
	unsigned int host;
	const char *port;
	const char *name;		/* NULL for a change of state */
	enum port_trouble trouble;
	s64 since_ns, until_ns;
	u64 amount;
	bool from_start;		/* it was down when first heard of */
	bool explains;			/* another finding, in the report being written */
};

struct port_state {
	struct entry entry;
	bool seen, up;
	s64 rate;
};

struct ports {
	struct counter_rise *rises;
	unsigned int count;
	struct table states;
	u64 requests;
};

/* Those that an orderly close or mere congestion raises are left out. */
static enum port_trouble trouble_of(const char *name)
{
	const struct port_counter *counter = port_counter(name);

	switch (counter ? counter->class : COUNTER_ROUTINE) {
	case COUNTER_LINK_DOWN:
		return PORT_DOWN;
	case COUNTER_DAMAGE:
		return PORT_DAMAGE;
	case COUNTER_GAVE_UP:
	case COUNTER_RETRY:
	case COUNTER_PEER_NOT_READY:
		return PORT_RETRANSMITS;
	default:
		return PORT_TROUBLES;
	}
}

static void add_rise(struct ports *ports, struct counter_rise rise)
{
	for (unsigned int i = ports->count; i-- > 0;) {
		struct counter_rise *last = &ports->rises[i];

		if (last->host != rise.host || last->port != rise.port || last->name != rise.name)
			continue;
		if (last->from_start)
			break;
		if (ports->count < RISES_MAX && elapsed(last->until_ns, rise.since_ns) > TOGETHER_NS)
			break;
		last->until_ns = rise.until_ns;
		last->amount += rise.amount;
		return;
	}
	ports->rises = xreallocarray(ports->rises, ports->count + 1, sizeof(rise));
	ports->rises[ports->count++] = rise;
}

static void take_measurement(void *state, const struct measurement *measurement)
{
	struct counter_rise rise = {
		measurement->host, measurement->object, measurement->name, PORT_DOWN,
		measurement->since_ns, measurement->time_ns, 1,
	};
	u64 key = (uintptr_t)measurement->object;
	struct ports *ports = state;
	struct port_state *port;

	if (measurement->kind == MEASURED_PORT_COUNTER) {
		rise.trouble = trouble_of(rise.name);
		rise.amount = measurement->value;
		if (rise.trouble != PORT_TROUBLES)
			add_rise(ports, rise);
	} else if (measurement->kind == MEASURED_PORT_UP || measurement->kind == MEASURED_PORT_RATE) {
		/* The names are interned, and so have a limit. */
		port = table_get(&ports->states, rise.host, key) ?:
		       table_new(&ports->states, sizeof(*port), UINT32_MAX, rise.host, key);
		if (measurement->kind == MEASURED_PORT_RATE) {
			port->rate = max64(port->rate, port->up ? measurement->value : 0);
			return;
		}
		rise.from_start = !port->seen;
		if ((port->up || !port->seen) && !measurement->value)
			add_rise(ports, rise);
		port->seen = true;
		port->up = measurement->value;
	}
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	((struct ports *)state)->requests += request_weight(request);
	return false;
}

s64 slowest_link_rate(const struct diagnosis *diagnosis)
{
	const struct ports *ports = family_state(diagnosis, &port_family);
	const struct port_state *port;
	s64 rate = 0;

	table_for_each(port, &ports->states, entry)
		if (port->rate && (!rate || port->rate < rate))
			rate = port->rate;
	return rate;
}

static bool is_port_of(const char *port, const char *device)
{
	return strncmp(port, device, strlen(device)) == 0 &&
	       (!port[strlen(device)] || port[strlen(device)] == '/');
}

static bool may_carry(const struct counter_rise *rise, const struct connection *connection)
{
	const char *client = connection->client_device, *server = connection->server_device;

	if (connection->sides != SIDE_BOTH && connection->host != rise->host)
		return false;
	return (connection->sides & SIDE_CLIENT && (!client || is_port_of(rise->port, client))) ||
	       (connection->sides & SIDE_SERVER && (!server || is_port_of(rise->port, server)));
}

/* The recorder lists every port at the start, cabled or not. A log tells only of changes. */
static bool is_unused_port(const struct diagnosis *diagnosis, const struct counter_rise *rise)
{
	const struct session *session = diagnosis->session;

	for (unsigned int i = 0; rise->from_start && i < session_source_count(session); i++)
		if (session_source(session, i)->info->is_log &&
		    session_source(session, i)->host == session_host(session, rise->host))
			return false;
	return rise->from_start;
}

static bool bears_on(const struct counter_rise *rise, const struct finding *finding)
{
	s64 from_ns = finding->time_ns;
	bool carries = !finding->scope.count;

	if (known(from_ns) && finding->kind == FINDING_CONNECTION_LOST)
		from_ns -= RETRYING_NS;
	/* A change of state is seen only at the next sample. */
	if (known(rise->since_ns) &&
	    !overlaps(from_ns, finding->end_ns, rise->since_ns - TOGETHER_NS, rise->until_ns))
		return false;
	for (unsigned int i = 0; !carries && i < finding->scope.count; i++)
		carries = may_carry(rise, finding->scope.all[i]);
	return carries;
}

static const char *port_name(const struct diagnosis *diagnosis, const struct counter_rise *rise)
{
	struct who_name host = who_name(diagnosis->session,
					(struct who){ .number = rise->host + 1LL }, BY_HOST);
	bool several = session_host_count(diagnosis->session) > 1;
	char *text = xasprintf("%s%s%s", stand_in(SECRET_DEVICE, rise->port), several ? " on " : "",
			       several ? host.text : "");
	const char *name = intern_string(text);

	free(text);
	return name;
}

static char *describe_rise(const struct diagnosis *diagnosis, const struct counter_rise *rise)
{
	if (!rise->name)
		return xasprintf("port %s went down %llu time%s", port_name(diagnosis, rise),
				 rise->amount, plural(rise->amount));
	return xasprintf("%s rose by %llu on port %s", rise->name, rise->amount,
			 port_name(diagnosis, rise));
}

/* What some rises come to. */
struct port_evidence {
	const struct counter_rise *gravest;
	u64 retransmits;
	unsigned int listed;
};

static void add_evidence(struct port_evidence *evidence, const struct counter_rise *rise)
{
	const struct counter_rise *gravest = evidence->gravest;

	if (!gravest || rise->trouble < gravest->trouble ||
	    (rise->trouble == gravest->trouble && rise->amount > gravest->amount))
		evidence->gravest = rise;
	evidence->retransmits += rise->trouble == PORT_RETRANSMITS ? rise->amount : 0;
}

static void note_rise(const struct diagnosis *diagnosis, struct finding *finding,
		      const struct counter_rise *rise, unsigned int *listed)
{
	char *text = describe_rise(diagnosis, rise);
	bool timed = known(rise->since_ns) && rise->until_ns - rise->since_ns <= TOGETHER_NS;

	if ((*listed)++ < RISES_LISTED)
		finding_note(finding, timed ? rise->until_ns : UNKNOWN, "%s", text);
	free(text);
}

static void blame_port(const struct diagnosis *diagnosis, struct finding *finding,
		       const struct counter_rise *rise)
{
	finding->party = PARTY_NETWORK;
	/* A failed work request is kept, as the first error. */
	if (finding->reason == CAUSE_RETRY_EXCEEDED)
		return;
	finding_set_cause(finding, CAUSE_PORT_DOWN);
	free(finding->summary);
	finding->summary = xasprintf("port %s went down", port_name(diagnosis, rise));
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_PORT_DOWN, PROTOCOL_COUNT));
}

static void settle_cause(const struct diagnosis *diagnosis, struct finding *finding,
			 const struct port_evidence *evidence)
{
	enum cause cause = finding->reason;

	if (finding->kind == FINDING_CONNECTION_LOST && evidence->gravest->trouble == PORT_DOWN &&
	    (cause == CAUSE_UNKNOWN || cause == CAUSE_QP_ERROR || cause == CAUSE_HEARTBEAT_LOST ||
	     cause == CAUSE_RETRY_EXCEEDED || cause == CAUSE_LOST_IN_TRANSIT))
		blame_port(diagnosis, finding, evidence->gravest);
	/* A response that was never posted is not sent again either. */
	if (cause == CAUSE_RESPONSE_TIMEOUT &&
	    evidence->retransmits >= (u64)diagnosis->thresholds.slow_count)
		finding->party = PARTY_NETWORK;
	if ((finding->kind != FINDING_SLOW_NETWORK && finding->kind != FINDING_SLOW_REMOTE &&
	     !finding->may_be_network) ||
	    evidence->retransmits * SLOW_PER_RETRANSMIT < finding->requests)
		return;
	finding->kind = FINDING_SLOW_NETWORK;
	finding->headline = finding_info(finding->kind)->headline;
	finding->party = PARTY_NETWORK;
	finding_set_cause(finding, CAUSE_RETRANSMITS);
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_RETRANSMITS, PROTOCOL_COUNT));
}

static void explain(struct ports *ports, const struct diagnosis *diagnosis, struct finding *finding)
{
	struct port_evidence evidence = {};

	for (enum port_trouble trouble = 0; trouble < PORT_TROUBLES; trouble++) {
		for (struct counter_rise *rise = ports->rises; rise < ports->rises + ports->count;
		     rise++) {
			if (rise->trouble != trouble || is_unused_port(diagnosis, rise) ||
			    !bears_on(rise, finding))
				continue;
			rise->explains = true;
			add_evidence(&evidence, rise);
			note_rise(diagnosis, finding, rise, &evidence.listed);
		}
	}
	if (evidence.gravest)
		settle_cause(diagnosis, finding, &evidence);
}

static void report_rest(const struct ports *ports, struct diagnosis *diagnosis)
{
	const struct counter_rise *rise, *end = ports->rises + ports->count;
	s64 since_ns = UNKNOWN, until_ns = UNKNOWN;
	struct port_evidence evidence = {};
	struct finding *finding;

	for (rise = ports->rises; rise < end; rise++) {
		if (rise->explains)
			continue;
		add_evidence(&evidence, rise);
		since_ns = min_known(since_ns, rise->since_ns);
		until_ns = max64(until_ns, rise->until_ns);
	}
	if (!evidence.gravest)
		return;
	finding = finding_new(diagnosis, FINDING_PORT_ERRORS, SEVERITY_WARNING, since_ns, until_ns);
	finding->summary = describe_rise(diagnosis, evidence.gravest);
	finding_set_cause(finding, evidence.gravest->trouble == PORT_DOWN ? CAUSE_PORT_DOWN :
				   evidence.gravest->trouble == PORT_RETRANSMITS ?
					CAUSE_RETRANSMITS : CAUSE_NONE);
	finding_set_advice(finding, advice_for(finding->kind, finding->reason, PROTOCOL_COUNT));
	if (evidence.gravest->trouble == PORT_RETRANSMITS &&
	    (evidence.retransmits < (u64)diagnosis->thresholds.slow_count ||
	     evidence.retransmits * REQUESTS_PER_RETRANSMIT < ports->requests))
		finding->severity = SEVERITY_INFO;
	for (rise = ports->rises; rise < end; rise++)
		if (!rise->explains)
			note_rise(diagnosis, finding, rise, &evidence.listed);
}

static void report(void *state, struct diagnosis *diagnosis)
{
	struct ports *ports = state;

	if (!ports->count)
		return;
	for (unsigned int i = 0; i < ports->count; i++)
		ports->rises[i].explains = is_unused_port(diagnosis, &ports->rises[i]);
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		struct finding *finding = &diagnosis->findings[i];

		if ((finding_info(finding->kind)->ports_explain || finding->may_be_network) &&
		    finding->severity > SEVERITY_INFO)
			explain(ports, diagnosis, finding);
	}
	report_rest(ports, diagnosis);
}

static void clear(void *state)
{
	struct ports *ports = state;

	free(ports->rises);
	table_delete_all(&ports->states);
}

const struct finding_family port_family = {
	.size = sizeof(struct ports),
	.request = take_request,
	.measurement = take_measurement,
	.report = report,
	.clear = clear,
};
