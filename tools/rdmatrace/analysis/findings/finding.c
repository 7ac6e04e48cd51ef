// SPDX-License-Identifier: GPL-2.0
/* The parts that every family builds a finding from. */
#include <stdarg.h>
#include <stdio.h>

#include "analysis/findings/family.h"

void impact_add(struct impact *impact, const struct request *request, s64 age_ns)
{
	if (!impact->requests++ || age_ns > impact->worst_ns) {
		impact->worst_ns = age_ns;
		impact->worst = request_id(request);
	}
	impact->failed += request->outcome == OUTCOME_FAILED;
	impact->pending += request->outcome == OUTCOME_PENDING;
	impact->resent += request->attempts > 1;
	impact->ran_twice += request->executions > 1;
}

void impact_merge(struct impact *into, const struct impact *from)
{
	if (from->requests && (!into->requests || from->worst_ns > into->worst_ns)) {
		into->worst_ns = from->worst_ns;
		into->worst = from->worst;
	}
	into->requests += from->requests;
	into->failed += from->failed;
	into->pending += from->pending;
	into->resent += from->resent;
	into->ran_twice += from->ran_twice;
}

static unsigned int scope_word(const struct scope *scope, const struct connection *connection)
{
	return connection->number / 64 % ARRAY_SIZE(scope->seen);
}

bool scope_has(const struct scope *scope, const struct connection *connection)
{
	return connection &&
	       scope->seen[scope_word(scope, connection)] & BIT(connection->number % 64);
}

bool scope_add(struct scope *scope, struct connection *connection)
{
	connection = connection_resolve(connection);
	if (!connection || scope_has(scope, connection))
		return false;
	scope->seen[scope_word(scope, connection)] |= BIT(connection->number % 64);
	if (!scope->count++)
		scope->first = connection;
	return true;
}

void scope_merge(struct scope *into, const struct scope *from)
{
	if (!into->first)
		into->first = from->first;
	into->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(into->seen); i++) {
		into->seen[i] |= from->seen[i];
		into->count += __builtin_popcountll(into->seen[i]);
	}
}

struct finding *finding_new(struct diagnosis *diagnosis, enum finding_kind kind,
			    enum severity severity, s64 time_ns, s64 end_ns)
{
	struct finding *finding;

	diagnosis->findings = xreallocarray(diagnosis->findings, diagnosis->count + 1,
					    sizeof(*finding));
	finding = &diagnosis->findings[diagnosis->count++];
	*finding = (struct finding){
		.id = diagnosis->count,
		.kind = kind,
		.severity = severity,
		.party = finding_info(kind)->party,
		.lost_ns = UNKNOWN,
		.period_ns = UNKNOWN,
		.time_ns = time_ns,
		.end_ns = known(end_ns) ? max64(time_ns, end_ns) : UNKNOWN,
	};
	return finding;
}

void finding_set_impact(struct finding *finding, const struct impact *impact)
{
	finding->requests = impact->requests;
	finding->failed = impact->failed;
	finding->pending = impact->pending;
	finding->resent = impact->resent;
	finding->ran_twice = impact->ran_twice;
	finding->worst = impact->worst;
}

void finding_set_scope(struct finding *finding, const struct scope *scope, unsigned int among)
{
	struct connection *first = connection_resolve(scope->first);

	if (scope->count == 1)
		finding->connection = first;
	if (scope->count == 1 && among > 1)
		finding_note(finding, UNKNOWN, "only this one of %u connections is affected",
			     among);
	else if (scope->count > 1 && scope->count >= among)
		finding_note(finding, UNKNOWN, "all %u connections are affected", scope->count);
	else if (scope->count > 1)
		finding_note(finding, UNKNOWN, "%u of %u connections are affected, first %s",
			     scope->count, among, connection_name(first).text);
}

/* Keeps what has a time in order, ahead of what has none. */
void finding_note(struct finding *finding, s64 time_ns, const char *format, ...)
{
	struct evidence *slot = &finding->evidence[finding->evidence_count];
	char text[1024];
	va_list args;

	if (finding->evidence_count == FINDING_EVIDENCE_MAX)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	for (; known(time_ns) && slot > finding->evidence; slot--) {
		if (known(slot[-1].time_ns) && slot[-1].time_ns <= time_ns)
			break;
		*slot = slot[-1];
	}
	*slot = (struct evidence){ time_ns, xstrdup(text) };
	finding->evidence_count++;
}

void keep_example(struct evidence *examples, unsigned int room, s64 time_ns, const char *text)
{
	for (unsigned int i = 0; text && *text && i < room; i++) {
		if (examples[i].text && strcmp(examples[i].text, text) != 0)
			continue;
		if (!examples[i].text)
			examples[i] = (struct evidence){ time_ns, xstrdup(text) };
		return;
	}
}

unsigned int connections_open(const struct diagnosis *diagnosis, enum protocol_id protocol,
			      s64 time_ns)
{
	const struct connection *each = session_connections(diagnosis->session);
	unsigned int count = 0;

	for (; each; each = each->next)
		count += !each->same_as && each->protocol == protocol &&
			 overlaps(time_ns, time_ns, each->opened_ns,
				  each->state == CONNECTION_CLOSED ? each->closed_ns : UNKNOWN);
	return count;
}

bool in_gap(const struct diagnosis *diagnosis, s64 time_ns)
{
	for (unsigned int i = 0; i < diagnosis->gap_count; i++)
		if (overlaps(time_ns, time_ns, diagnosis->gaps[i].since_ns,
			     diagnosis->gaps[i].until_ns))
			return true;
	return false;
}

s64 request_age(const struct diagnosis *diagnosis, const struct request *request)
{
	const struct connection *connection = request->connection;
	s64 waited_ns = 0;

	/* Its spans reach to the end of the file that would have shown it end. */
	for (unsigned int i = 0; i < request->span_count; i++)
		waited_ns += request->spans[i].ns;
	if (session_host_count(diagnosis->session) > 1 && waited_ns)
		return waited_ns;
	return elapsed(request->start_ns,
		       session_host_end_ns(diagnosis->session, connection ? connection->host : 0));
}
