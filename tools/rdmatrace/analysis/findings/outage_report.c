// SPDX-License-Identifier: GPL-2.0
/* Writes the findings of each incident. */
#include <stdlib.h>

#include "analysis/findings/outage_group.h"

/* A connect is stuck sooner than the threshold says if it has taken this many requests' time. */
#define STUCK_LATENCIES	5000
#define STUCK_CONNECTS	10
#define STORM_MEMBERS_LISTED	4
/* How long before a loss the error that led to it may have come. */
#define FIRST_ERROR_NS	NSEC_PER_SEC
#define FAILED_ACCEPT_ADVICE	"read the server's dmesg, and check that the client is still reachable"

static void count_pending(struct observer *observer, const struct request *request)
{
	struct incidents *incidents = container_of(observer, struct incidents, observer);
	struct outage *outage = outage_of(outages_of(incidents->diagnosis), request);
	s64 age_ns = request_age(incidents->diagnosis, request), since_ns;

	if (!outage)
		return;
	impact_add(&incidents->all[outage->index].outage.impact, request, age_ns);
	outage = outage_while_held(outage, request, &incidents->diagnosis->thresholds, &since_ns);
	if (outage)
		outage_add_held(&incidents->all[outage->index].outage, request, since_ns, age_ns);
}

static const char *outage_advice(const struct outage *outage, enum finding_kind kind,
				 enum cause cause)
{
	return advice_for(kind, cause,
			  outage->connection ? outage->connection->protocol : PROTOCOL_COUNT);
}

static enum party party_of(const struct outage *outage)
{
	enum mark_kind leading = leading_mark(outage);
	bool on_server = leading < MARK_KINDS && outage->marks[leading].side == SIDE_SERVER;

	if (!outage->connection || !protocol_info(outage->connection->protocol)->in_kernel)
		return PARTY_UNKNOWN;
	switch (cause_of(outage)) {
	case CAUSE_DEVICE_REMOVED:
	case CAUSE_LOCAL_REQUEST:
		return on_server ? PARTY_SERVER : PARTY_CLIENT;
	case CAUSE_PEER_CLOSED:
		return on_server && leading == MARK_PEER_CLOSED ? PARTY_CLIENT : PARTY_SERVER;
	case CAUSE_DISK_TIMEOUT:
		return PARTY_SERVER;
	case CAUSE_TRANSIT_TIMEOUT:
	case CAUSE_LOST_IN_TRANSIT:
	case CAUSE_PORT_DOWN:
		return PARTY_NETWORK;
	default:
		return PARTY_UNKNOWN;
	}
}

/*
 * A switch with too small an MTU passes connects and small requests. Each large
 * one is retried in vain until the connection fails, and is then sent again.
 */
static bool dies_on_large_messages(const struct incident *incident)
{
	enum cause cause = cause_of(&incident->outage);

	if (!incident->storm || incident->outage.held.requests ||
	    incident->outage.impact.large_attempts < incident->outage.losses)
		return false;
	for (const struct outage *each = incident->last; each != incident->origin;) {
		each = each->earlier;
		if (each->large_answered)
			return false;
	}
	/* The end that gives up first closes the connection, so a close proves nothing. */
	return cause == CAUSE_UNKNOWN || cause == CAUSE_RETRY_EXCEEDED || cause == CAUSE_QP_ERROR ||
	       cause == CAUSE_TRANSIT_TIMEOUT || cause == CAUSE_LOST_IN_TRANSIT ||
	       (cause == CAUSE_PEER_CLOSED && leading_mark(&incident->outage) == MARK_PEER_CLOSED);
}

static void blame_large_messages(struct finding *finding)
{
	finding->party = PARTY_NETWORK;
	finding_note(finding, UNKNOWN,
		     "each loss caught a large request; none was answered between them");
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_LARGE_MESSAGES, PROTOCOL_COUNT));
}

static enum recovery recovery_of(const struct diagnosis *diagnosis, const struct outage *outage)
{
	if (outage->recovered)
		return RECOVERY_YES;
	/* The reconnect may be among the lost events. */
	if (!outage->connection || outage->connection->from_log ||
	    (!outage->ended && diagnosis->last_loss_ns > outage->start_ns))
		return RECOVERY_UNKNOWN;
	return RECOVERY_NO;
}

static struct finding *incident_finding(struct diagnosis *diagnosis,
					const struct incident *incident, enum finding_kind kind,
					s64 time_ns)
{
	const struct outage *outage = &incident->outage;
	s64 end_ns = outage->ended ? outage->end_ns : session_end_ns(diagnosis->session);
	struct finding *finding = finding_new(diagnosis, kind, SEVERITY_WARNING, time_ns, end_ns);

	finding->recovered = recovery_of(diagnosis, outage);
	if (finding->recovered == RECOVERY_NO)
		finding->severity = SEVERITY_ERROR;
	finding_set_impact(finding, diagnosis, &outage->impact);
	if (outage->connection)
		finding_set_scope(finding, &incident->scope,
				  connections_open(diagnosis, outage->connection->protocol,
						   time_ns));
	return finding;
}

static void note_symptoms(struct finding *finding, const struct outage *outage)
{
	static const char *const defaults[MARK_LOST] = {
		[MARK_REMOVED] = "the device was removed",
		[MARK_ERROR] = "a work request failed",
		[MARK_OTHER] = "the connection was ended",
		[MARK_PEER_CLOSED] = "the peer disconnected",
		[MARK_CLIENT_FLUSH] = "client",
		[MARK_SERVER_FLUSH] = "server",
	};
	enum mark_kind leading = leading_mark(outage);
	bool tagged = false;

	for (unsigned int kind = 0; kind < MARK_LOST; kind++) {
		const struct mark *mark = &outage->marks[kind];
		const char *tag = "";

		if (!mark->count)
			continue;
		if (kind == leading)
			tag = kind == MARK_ERROR ? " <- first error" : " <- cause";
		else if (leading == MARK_KINDS && !tagged && mark->first_ns == outage->start_ns)
			tag = " <- first symptom";
		tagged |= *tag;
		if (kind >= MARK_CLIENT_FLUSH)
			finding_note(finding, mark->first_ns,
				     "%s queue pair flushed %llu work request%s%s", defaults[kind],
				     mark->count, plural(mark->count), tag);
		else
			finding_note(finding, mark->first_ns, "%s%s",
				     mark->detail ? mark->detail : defaults[kind], tag);
	}
}

/* The events that would have shown an unmount can be among the lost ones. */
static bool may_be_orderly(const struct diagnosis *diagnosis, const struct outage *outage)
{
	return leading_mark(outage) >= MARK_PEER_CLOSED && !outage->impact.resent &&
	       !outage->impact.failed && !outage->recovered && !has_attempts(outage) &&
	       meets_gap(diagnosis, outage->start_ns, outage->start_ns);
}

/* What seems to be the cause may be only one end's answer to an error or a timeout. */
static bool may_lack_first_error(const struct diagnosis *diagnosis, const struct outage *outage)
{
	return known(outage->start_ns) &&
	       meets_gap(diagnosis, outage->start_ns - FIRST_ERROR_NS, outage->start_ns);
}

/* A failed work request in plain words. Its task id and chunks stay in the evidence. */
static char *explain_error(const struct outage *outage, const char *detail)
{
	static const char *const meanings[CAUSE_COUNT] = {
		[CAUSE_RETRY_EXCEEDED] = "the peer stopped acknowledging: ",
		[CAUSE_RNR_RETRY_EXCEEDED] = "the peer was not ready to receive: ",
		[CAUSE_LOCAL_LENGTH] = "a message was too long: ",
		[CAUSE_LOCAL_PROTECTION] = "a local buffer was not mapped: ",
		[CAUSE_REMOTE_ACCESS] = "a memory key was refused: ",
	};
	const struct connection *connection = outage->connection;
	char *text, *open, *close;

	/* A program's author, and whoever read the log, look for those very words. */
	if (!connection || connection->from_log || !protocol_info(connection->protocol)->in_kernel)
		return NULL;
	text = xasprintf("%s%s", meanings[cause_of(outage)] ?: "", detail);
	open = strstr(text, " (task ");
	close = open ? strchr(open, ')') : NULL;
	if (close)
		memmove(open, close + 1, strlen(close + 1) + 1);
	return text;
}

/* A client gives up a connection on which it gets no answer, though nothing is wrong with it. */
static void report_held(struct diagnosis *diagnosis, const struct incident *incident)
{
	const struct outage *outage = &incident->outage;
	enum cause cause = cause_of(outage);
	struct finding *finding;

	if (!outage->held.requests ||
	    (cause != CAUSE_PEER_CLOSED && cause != CAUSE_RPC_TIMEOUT && cause != CAUSE_HEARTBEAT_LOST))
		return;
	finding = finding_new(diagnosis, FINDING_SLOW_SERVER, SEVERITY_ERROR, outage->held_since_ns,
			      add_saturating(outage->held_since_ns, outage->held.worst_ns));
	finding->end_ns = max64(finding->end_ns, outage->last_loss_ns);
	finding_set_cause(finding, CAUSE_STUCK);
	finding_set_impact(finding, diagnosis, &outage->held);
	finding_set_scope(finding, &incident->scope,
			  connections_open(diagnosis, outage->connection->protocol, finding->time_ns));
	finding->summary = xasprintf(
		"%llu request%s stayed on the server until the connection was given up, and took up to %s",
		finding->requests, plural(finding->requests),
		format_duration(outage->held.worst_ns).text);
	finding_set_advice(finding, outage_advice(outage, finding->kind, CAUSE_STUCK));
}

static void report_loss(struct diagnosis *diagnosis, const struct incident *incident)
{
	const struct outage *outage = &incident->outage;
	struct finding *finding = incident_finding(diagnosis, incident, FINDING_CONNECTION_LOST,
						   outage->start_ns);
	enum mark_kind leading = leading_mark(outage);
	const char *why = leading < MARK_KINDS ? outage->marks[leading].detail : NULL;
	const struct mark *lost = &outage->marks[MARK_LOST];
	bool flushed = outage->marks[MARK_CLIENT_FLUSH].count ||
		       outage->marks[MARK_SERVER_FLUSH].count;
	char *error = leading == MARK_ERROR && why ? explain_error(outage, why) : NULL;

	finding_set_cause(finding, cause_of(outage));
	finding->party = party_of(outage);
	finding->incidents = outage->losses;
	if (finding->requests)
		finding->severity = SEVERITY_ERROR;
	if (error)
		why = error;
	else if (leading == MARK_KINDS && !flushed && outage->connection &&
		 outage->connection->from_log)
		why = "the cause is not in the log";
	else if (leading == MARK_KINDS)
		why = flushed ? "only flushes were recorded, so the cause is not in the trace" :
				"the cause is not in the trace";
	if (outage->losses > 1)
		finding->summary = xasprintf("%llu connection losses, the first: %s",
					     outage->losses, why ? why : finding->cause);
	else
		finding->summary = xstrdup(why ? why : finding->cause);
	free(error);
	finding_set_advice(finding, outage_advice(outage, finding->kind, finding->reason));

	if (incident->storm)
		finding->pattern = PATTERN_RECURRING;
	if (dies_on_large_messages(incident)) {
		free(finding->summary);
		finding->summary = xasprintf("%llu connection losses, each with a large request in flight",
					     outage->losses);
		blame_large_messages(finding);
	}
	if (may_be_orderly(diagnosis, outage)) {
		finding->severity = SEVERITY_INFO;
		finding_note(finding, UNKNOWN,
			     "events are missing here: it may have been an orderly close");
	} else if (may_lack_first_error(diagnosis, outage)) {
		finding_note(finding, UNKNOWN,
			     "events are missing here: what failed first may be among them");
	}
	if (known(outage->last_answer_ns))
		finding_note(finding, outage->last_answer_ns, "last reply");
	note_symptoms(finding, outage);
	finding_note(finding, lost->first_ns, "connection down%s%s", lost->detail ? "; " : "",
		     lost->detail ? lost->detail : "");
	if (outage->recovered && outage->losses > incident->scope.count)
		finding_note(finding, outage->end_ns, "connected for the last time");
	else if (outage->recovered)
		finding_note(finding, outage->end_ns, "connected again after %s",
			     format_duration(elapsed(outage->start_ns, outage->end_ns)).text);
	else if (outage->ended)
		finding_note(finding, outage->end_ns, "closed without having come back");
	else if (finding->recovered == RECOVERY_NO)
		finding_note(finding, finding->end_ns, "still down when the trace ends");
	if (outage->ended && incident->idle)
		finding_note(finding, UNKNOWN,
			     "%u idle connection%s not made again: a client does that when it has something to send",
			     incident->idle, incident->idle == 1 ? " was" : "s were");
}

/* Each connection's own rate, and who ended it. */
static void note_storm_members(struct diagnosis *diagnosis, struct finding *finding,
			       const struct incident *incident)
{
	const struct connection *each = session_connections(diagnosis->session);
	s64 length_ns = elapsed(finding->time_ns, finding->end_ns);
	unsigned int listed = 0;

	for (; each && listed < STORM_MEMBERS_LISTED; each = each->next) {
		const struct outage *outage, *first = NULL;
		u64 losses = 0, alike = 0;
		const char *why;

		DL_FOREACH(outages_of(diagnosis)->list, outage) {
			if (outage->connection != each || !scope_has(&incident->scope, each) ||
			    !outage->losses ||
			    !overlaps(outage->start_ns, outage->end_ns, finding->time_ns,
				      finding->end_ns))
				continue;
			first = first ? first : outage;
			losses += outage->losses;
			alike += same_cause(outage, first) ? outage->losses : 0;
		}
		if (!first)
			continue;
		why = leading_mark(first) < MARK_KINDS ? first->marks[leading_mark(first)].detail :
							 NULL;
		finding_note(finding, UNKNOWN, "%s: lost %llu times, once every %s; %llu by %s%s%s",
			     connection_name(each).text, losses,
			     format_duration(known(length_ns) ? length_ns / (s64)losses : UNKNOWN)
				     .text,
			     alike, cause_name(cause_of(first)), why ? ": " : "", why ? why : "");
		listed++;
	}
}

static void report_storm(struct diagnosis *diagnosis, const struct incident *incident)
{
	const struct outage *outage = &incident->outage;
	struct finding *finding = incident_finding(diagnosis, incident, FINDING_RECONNECT_STORM,
						   outage->start_ns);

	finding->severity = SEVERITY_ERROR;
	finding_set_cause(finding, cause_of(outage));
	finding->party = party_of(outage);
	finding->summary =
		xasprintf("lost and made again %llu times in %s", outage->losses,
			  format_duration(elapsed(finding->time_ns, finding->end_ns)).text);
	finding->advice = xstrdup(leading_mark(outage) == MARK_ERROR ?
		"see whether one request is resent before each loss, and so sets it off" :
		outage_advice(outage, finding->kind, cause_of(outage)));
	finding->pattern = PATTERN_RECURRING;
	if (dies_on_large_messages(incident))
		blame_large_messages(finding);
	note_storm_members(diagnosis, finding, incident);
}

static void report_attempts(struct diagnosis *diagnosis, const struct incident *incident,
			    enum mark_kind kind)
{
	const struct mark *mark = &incident->outage.marks[kind];
	const char *why = mark->detail ? mark->detail : "the reason is not in the trace";
	const char *verb = kind == MARK_REJECTED ? "rejected" : "failed";
	struct finding *finding;

	if (!mark->count)
		return;
	finding = incident_finding(diagnosis, incident,
				   kind == MARK_REJECTED ? FINDING_CONNECT_REJECTED :
							   FINDING_CONNECT_FAILED, mark->first_ns);
	finding->summary = xasprintf("%llu connect%s %s: %s", mark->count, plural(mark->count),
				     verb, why);
	finding->variant = hash_bytes(why, strlen(why));
	if (!incident->outage.connection || (mark->side == SIDE_SERVER && kind == MARK_FAILED))
		finding->advice = xstrdup(FAILED_ACCEPT_ADVICE);
	else
		finding->advice = xstrdup(outage_advice(&incident->outage, finding->kind,
							mark->cause));
	finding_note(finding, mark->first_ns, "%s %s: %s", mark->count > 1 ? "first" : "connect",
		     verb, why);
	for (unsigned int i = 0; i < MARK_OTHERS && mark->others[i].text; i++)
		finding_note(finding, mark->others[i].time_ns, "%s: %s", verb,
			     mark->others[i].text);
	if (mark->count > 1)
		finding_note(finding, mark->last_ns, "last %s", verb);
	if (incident->outage.recovered)
		finding_note(finding, incident->outage.end_ns, "connected");
}

static void report_stuck(struct diagnosis *diagnosis, const struct incident *incident)
{
	const struct outage *outage = &incident->outage;
	s64 limit_ns, waited_ns;
	struct finding *finding;

	if (!outage->connection || !known(outage->connecting_ns) ||
	    diagnosis->last_loss_ns > outage->connecting_ns)
		return;
	waited_ns = session_host_end_ns(diagnosis->session, outage->connection->host) -
		    outage->connecting_ns;
	limit_ns = beyond_reason(diagnosis, outage->connection->protocol, STUCK_LATENCIES);
	if (waited_ns < diagnosis->thresholds.stuck_ns &&
	    (waited_ns < limit_ns ||
	     waited_ns / STUCK_CONNECTS < outages_of(diagnosis)->slowest_connect_ns))
		return;

	finding = incident_finding(diagnosis, incident, FINDING_CONNECT_STUCK,
				   outage->connecting_ns);
	finding->summary = xasprintf("a connect was neither accepted nor refused in %s",
				     format_duration(waited_ns).text);
	finding->advice = xstrdup(outage_advice(outage, finding->kind, CAUSE_NONE));
	finding_note(finding, outage->connecting_ns, "%s",
		     outage->connecting_detail ? outage->connecting_detail : "connect started");
	finding_note(finding, finding->end_ns, "no result when the trace ends");
}

void outages_report(void *state, struct diagnosis *diagnosis)
{
	struct outages *outages = state;
	struct incidents incidents = { .observer.request = count_pending, .diagnosis = diagnosis };
	struct outage *outage;

	if (!outages->count)
		return;
	incidents.all = xzalloc(outages->count * sizeof(*incidents.all));
	DL_FOREACH(outages->list, outage) {
		struct incident *incident = &incidents.all[incidents.count];

		outage->index = incidents.count++;
		incident->outage = *outage;
		incident->outage.impact = (struct impact){};
		impact_merge(&incident->outage.impact, &outage->impact);
		incident->outage.held = (struct impact){};
		impact_merge(&incident->outage.held, &outage->held);
		incident->origin = outage;
		incident->last = outage;
		scope_add(&incident->scope, outage->connection);
	}
	session_each_pending(diagnosis->session, &incidents.observer);
	group_storms(&incidents);
	group_simultaneous(&incidents);

	for (unsigned int i = 0; i < incidents.count; i++) {
		const struct incident *incident = &incidents.all[i];

		if (incident->absorbed)
			continue;
		if (incident->outage.losses) {
			report_held(diagnosis, incident);
			report_loss(diagnosis, incident);
		}
		if (incident->storm)
			report_storm(diagnosis, incident);
		report_attempts(diagnosis, incident, MARK_REJECTED);
		report_attempts(diagnosis, incident, MARK_FAILED);
		report_stuck(diagnosis, incident);
	}
	for (unsigned int i = 0; i < incidents.count; i++) {
		impact_clear(&incidents.all[i].outage.impact);
		impact_clear(&incidents.all[i].outage.held);
		scope_clear(&incidents.all[i].scope);
	}
	free(incidents.all);
	if (outages->overflowed)
		report_over_limit(diagnosis, "the trace has too many outages to tell them apart");
}
