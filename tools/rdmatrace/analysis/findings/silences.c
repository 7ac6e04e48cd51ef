// SPDX-License-Identifier: GPL-2.0
/*
 * The family for a client that stalled with no recorder to notice. Such a client
 * sends nothing, so nearly all of its lost time falls between requests.
 *
 * A silence is a time in which the client had no request in flight. Silences
 * alone prove nothing, since a program may pause as it likes. But a program's
 * pause never falls inside a request, and a stall does now and then.
 *
 * For example, 40 requests a second turn into a few after each of 21 silences of
 * 300 ms, and two requests take 300 ms longer than the server needed for them.
 */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* A run is a finding from this many requests that were caught in it. */
#define RUN_CAUGHT	2
/* Where more than one in so many are caught, the requests are slow and the pauses usual. */
#define CAUGHT_SHARE	4
/* A caught request is within this factor of a silence in length. */
#define SAME_LENGTH	2
/* Outside the run, requests came this many times as often. */
#define BUSIER		2

/* Silences and long requests, each at most its own length after the last. */
struct silent_run {
	s64 start_ns, end_ns;
	s64 silent_ns, caught_ns;
	u64 silences, caught;
	u64 earlier, requests;		/* before it, and in it */
};

struct silent_host {
	s64 start_ns, end_ns;
	u64 requests;
	struct silent_run latest, longest;
};

struct silences {
	struct silent_host *hosts;
	unsigned int count;
};

static bool looks_stalled(const struct silent_run *run)
{
	s64 silence_ns, caught_ns;

	if (run->caught < RUN_CAUGHT || run->caught * CAUGHT_SHARE > run->silences)
		return false;
	silence_ns = run->silent_ns / (s64)run->silences;
	caught_ns = run->caught_ns / (s64)run->caught;
	return min64(silence_ns, caught_ns) >= max64(silence_ns, caught_ns) / SAME_LENGTH;
}

static struct silent_run *extend_run(struct silent_host *host, s64 start_ns, s64 end_ns)
{
	struct silent_run *run = &host->latest;

	if (!run->requests || start_ns - run->end_ns > end_ns - start_ns)
		*run = (struct silent_run){ start_ns, .earlier = host->requests };
	run->end_ns = max64(run->end_ns, end_ns);
	run->requests = host->requests + 1 - run->earlier;
	return run;
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	s64 least_ns = diagnosis->thresholds.slow_queue_ns, held_ns;
	struct silences *silences = state;
	struct silent_run *run = NULL;
	struct silent_host *host;

	if (!(request->sides & SIDE_CLIENT) || !protocol_info(request->protocol)->in_kernel ||
	    !known(request->start_ns) || !known(request->latency_ns) || request->batch)
		return false;
	while (silences->count <= request->host) {
		silences->hosts = xreallocarray(silences->hosts, silences->count + 1, sizeof(*host));
		silences->hosts[silences->count++] = (struct silent_host){};
	}
	host = &silences->hosts[request->host];
	if (!host->requests)
		host->start_ns = host->end_ns = request->start_ns;

	if (request->start_ns - host->end_ns >= least_ns) {
		run = extend_run(host, host->end_ns, request->start_ns);
		run->silences++;
		run->silent_ns += request->start_ns - host->end_ns;
	}
	held_ns = request->latency_ns - max64(0, request->stage_ns[STAGE_SERVER_EXECUTE]);
	if (held_ns >= least_ns) {
		run = extend_run(host, request->start_ns, request->end_ns);
		run->caught++;
		run->caught_ns = add_saturating(run->caught_ns, held_ns);
	}
	if (run && looks_stalled(run) && run->silent_ns >= host->longest.silent_ns)
		host->longest = *run;
	host->end_ns = max64(host->end_ns, request->end_ns);
	host->requests++;
	return false;
}

static bool was_busier_outside(const struct silent_host *host)
{
	const struct silent_run *run = &host->longest;
	double inside_ns = (double)(run->end_ns - run->start_ns);
	double outside_ns = (double)(host->end_ns - host->start_ns) - inside_ns;

	return host->requests > 2 * run->requests &&
	       (double)(host->requests - run->requests) * inside_ns >=
	       BUSIER * (double)run->requests * outside_ns;
}

/* The caught requests may have passed for a slow network. False if another fault was found. */
static bool explain_caught(struct diagnosis *diagnosis, const struct silent_run *run)
{
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		struct finding *other = &diagnosis->findings[i];

		if (other->severity == SEVERITY_INFO ||
		    !overlaps(other->time_ns, other->end_ns, run->start_ns, run->end_ns))
			continue;
		if (other->kind != FINDING_SLOW_NETWORK && other->kind != FINDING_SLOW_REMOTE)
			return false;
		if (other->requests > run->caught || other->reason == CAUSE_RETRANSMITS)
			return false;
		other->severity = SEVERITY_INFO;
	}
	return true;
}

static void report(void *state, struct diagnosis *diagnosis)
{
	const struct silences *silences = state;

	for (unsigned int i = 0; i < silences->count; i++) {
		const struct silent_run *run = &silences->hosts[i].longest;
		struct finding *finding;

		if (!run->silences || !was_busier_outside(&silences->hosts[i]) ||
		    !explain_caught(diagnosis, run))
			continue;
		finding = finding_new(diagnosis, FINDING_HOST_STALLED, SEVERITY_WARNING,
				      run->start_ns, run->end_ns);
		finding->headline = "the client seems not to have got to run";
		finding->party = PARTY_CLIENT;
		finding->pattern = PATTERN_RECURRING;
		finding->requests = run->caught;
		finding->lost_ns = add_saturating(run->silent_ns, run->caught_ns);
		finding->summary = xasprintf(
			"the client fell silent %llu times for a mean %s, and %llu requests stalled for as long",
			run->silences,
			format_mean((double)run->silent_ns, (double)run->silences).text, run->caught);
		finding_note(finding, UNKNOWN,
			     "that suggests a stalled host, but only the recorder's own late wake-ups would prove it");
		finding_set_advice(finding, advice_for(finding->kind, CAUSE_NONE, PROTOCOL_COUNT));
	}
}

static void clear(void *state)
{
	free(((struct silences *)state)->hosts);
}

const struct finding_family silence_family = {
	.size = sizeof(struct silences),
	.request = take_request,
	.report = report,
	.clear = clear,
};
