// SPDX-License-Identifier: GPL-2.0
/* The parts that every family builds a finding from. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/findings/family.h"

void impact_add(struct impact *impact, const struct request *request, s64 lost_ns)
{
	u64 times = request_weight(request);

	if (!impact->requests || lost_ns > impact->worst_ns) {
		impact->worst_ns = lost_ns;
		impact->worst = request_id(request);
	}
	impact->requests += times;
	impact->failed += request->outcome == OUTCOME_FAILED ? times : 0;
	impact->pending += request->outcome == OUTCOME_PENDING ? times : 0;
	impact->resent += request->attempts > 1 ? times : 0;
	impact->ran_twice += request->executions > 1 ? times : 0;
	impact->large_attempts += is_large(request) ? request->attempts * times : 0;
	impact->lost_ns = add_saturating(impact->lost_ns, repeated(max64(lost_ns, 0), times));
	impact->victims = impact->victims ?: xzalloc(sizeof(*impact->victims));
	blame_add(impact->victims, request, (double)max64(lost_ns, 1) * (double)times);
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
	into->large_attempts += from->large_attempts;
	into->lost_ns = add_saturating(into->lost_ns, from->lost_ns);
	if (from->victims) {
		into->victims = into->victims ?: xzalloc(sizeof(*into->victims));
		blame_merge(into->victims, from->victims);
	}
}

void impact_clear(struct impact *impact)
{
	free(impact->victims);
	*impact = (struct impact){};
}

struct quantity format_mean(double sum_ns, double count)
{
	return format_duration(llround(fmin(sum_ns / count, 9e18)));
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
		.headline = finding_info(kind)->headline,
		.pattern = known(time_ns) ? PATTERN_STRETCH : PATTERN_NONE,
		.party = finding_info(kind)->party,
		.lost_ns = UNKNOWN,
		.period_ns = UNKNOWN,
		.incidents = 1,
		.time_ns = time_ns,
		.end_ns = known(end_ns) ? max64(time_ns, end_ns) : UNKNOWN,
	};
	return finding;
}

void finding_release(struct finding *finding)
{
	free(finding->summary);
	free(finding->advice);
	for (unsigned int i = 0; i < finding->evidence_count; i++)
		free(finding->evidence[i].text);
	for (unsigned int i = 0; i < finding->who_count; i++)
		free(finding->who[i].name);
	scope_clear(&finding->scope);
}

void finding_set_cause(struct finding *finding, enum cause cause)
{
	finding->reason = cause;
	finding->cause = cause_name(cause);
}

void finding_set_advice(struct finding *finding, const char *advice)
{
	free(finding->advice);
	finding->advice = xstrdup(advice);
}

void report_over_limit(struct diagnosis *diagnosis, const char *limit)
{
	struct finding *finding = finding_new(diagnosis, FINDING_BLIND_SPOT, SEVERITY_WARNING,
					      UNKNOWN, UNKNOWN);

	finding_set_cause(finding, CAUSE_OVER_LIMIT);
	finding->summary = xasprintf("%s, so a fault among the rest may be missed", limit);
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_OVER_LIMIT, PROTOCOL_COUNT));
}

void finding_set_impact(struct finding *finding, const struct diagnosis *diagnosis,
			const struct impact *impact)
{
	if (impact->victims)
		finding_name_victims(finding, diagnosis, impact->victims);
	if (!impact->requests || known(impact->worst_ns))
		finding->lost_ns = impact->lost_ns;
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
	unsigned int notes = finding->evidence_count;

	/* Some may have turned out to be the two ends of one. */
	scope_merge(&finding->scope, scope);
	scope = &finding->scope;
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
	if (finding->evidence_count > notes)
		finding->scope_note = finding->evidence[notes].text;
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

bool meets_gap(const struct diagnosis *diagnosis, s64 start_ns, s64 end_ns)
{
	for (unsigned int i = 0; i < diagnosis->gap_count; i++)
		if (overlaps(start_ns, end_ns, diagnosis->gaps[i].start_ns,
			     diagnosis->gaps[i].end_ns))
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
