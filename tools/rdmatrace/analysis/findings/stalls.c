// SPDX-License-Identifier: GPL-2.0
/*
 * The family for hosts that did not get to run. The recorder sleeps for a short
 * time again and again, and notes each time that it wakes late.
 *
 * Requests that such a stall held up are the slowness family's, which asks here.
 * But a stalled client also sends nothing, and so has few slow requests to show.
 * Stalls that take most of a host's time are therefore a finding by themselves:
 * for example, 23 of 300 ms each within 7.5 s.
 */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* Past this, the shorter half of the stalls is forgotten. */
#define STALLS_MAX	4096
/* A run of stalls, each at most its own length after the last, is a finding from these. */
#define RUN_STALLS	3
#define RUN_NS		NSEC_PER_SEC

struct host_stalls {
	struct interval *all;		/* in order, and apart */
	unsigned int count;
	s64 least_ns;			/* of those that are kept */
	bool watched;
	enum side sides;		/* on which it showed requests first */
	/* The worst share of a sample in which some task waited. */
	double cpu_pressure, io_pressure;
};

struct stalls {
	struct host_stalls *hosts;
	unsigned int count;
};

static struct host_stalls *host_of(struct stalls *stalls, unsigned int host)
{
	if (host >= stalls->count) {
		stalls->hosts = xreallocarray(stalls->hosts, host + 1, sizeof(*stalls->hosts));
		while (stalls->count <= host)
			stalls->hosts[stalls->count++] = (struct host_stalls){};
	}
	return &stalls->hosts[host];
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	host_of(state, request->host)->sides |= request->sides;
	return false;
}

static s64 length_of(const struct interval *stall)
{
	return stall->end_ns - stall->start_ns;
}

static void add_stall(struct host_stalls *host, struct interval stall)
{
	while (host->count == STALLS_MAX) {
		host->least_ns = max64(2 * host->least_ns, NSEC_PER_MSEC);
		host->count = 0;
		for (unsigned int i = 0; i < STALLS_MAX; i++)
			if (length_of(&host->all[i]) >= host->least_ns)
				host->all[host->count++] = host->all[i];
	}
	if (host->count)
		stall.start_ns = max64(stall.start_ns, host->all[host->count - 1].end_ns);
	if (length_of(&stall) <= host->least_ns)
		return;
	host->all = xreallocarray(host->all, host->count + 1, sizeof(stall));
	host->all[host->count++] = stall;
}

static void take_measurement(void *state, const struct measurement *measurement)
{
	struct host_stalls *host = host_of(state, measurement->host);
	s64 span_ns = elapsed(measurement->since_ns, measurement->time_ns);
	bool of_cpu = measurement->kind == MEASURED_CPU_PRESSURE;
	bool is_pressure = of_cpu || measurement->kind == MEASURED_IO_PRESSURE;
	double *pressure = of_cpu ? &host->cpu_pressure : &host->io_pressure;

	/* A recorder that samples the pressure also times its wake-ups. */
	host->watched |= is_pressure || measurement->kind == MEASURED_LATE_WAKEUP;
	if (span_ns <= 0)
		return;
	if (measurement->kind == MEASURED_LATE_WAKEUP)
		add_stall(host, (struct interval){ measurement->since_ns, measurement->time_ns });
	else if (is_pressure && (double)measurement->value > *pressure * (double)span_ns)
		*pressure = (double)min64(measurement->value, span_ns) / (double)span_ns;
}

/* Also gives how many stalls had a part in that. */
static s64 stalled_between(const struct host_stalls *host, s64 start_ns, s64 end_ns,
			   unsigned int *count)
{
	unsigned int low = 0, high = host->count;
	s64 stalled_ns = 0;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (host->all[middle].end_ns <= start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (; high < host->count && host->all[high].start_ns < end_ns; high++)
		stalled_ns += min64(host->all[high].end_ns, end_ns) -
			      max64(host->all[high].start_ns, start_ns);
	*count = high - low;
	return stalled_ns;
}

s64 host_stall_time(const struct diagnosis *diagnosis, unsigned int *host, bool or_server,
		    s64 start_ns, s64 end_ns)
{
	const struct stalls *stalls = family_state(diagnosis, &stall_family);
	unsigned int own = *host, count;
	s64 longest_ns = 0;

	for (unsigned int i = 0; i < stalls->count; i++) {
		const struct host_stalls *each = &stalls->hosts[i];
		s64 stalled_ns;

		if (!each->count || (i != own && (!or_server || each->sides & SIDE_CLIENT)))
			continue;
		stalled_ns = stalled_between(each, start_ns, end_ns, &count);
		if (stalled_ns > longest_ns) {
			longest_ns = stalled_ns;
			*host = i;
		}
	}
	return longest_ns;
}

bool hosts_were_watched(const struct diagnosis *diagnosis)
{
	const struct stalls *stalls = family_state(diagnosis, &stall_family);
	unsigned int watched = 0;

	for (unsigned int i = 0; i < stalls->count; i++)
		watched += stalls->hosts[i].watched;
	return watched == session_host_count(diagnosis->session);
}

void note_host_stalls(struct diagnosis *diagnosis, struct finding *finding, unsigned int index)
{
	const struct host_stalls *host = host_of(family_state(diagnosis, &stall_family), index);
	struct who_name name = who_name(diagnosis->session, (struct who){ .number = index + 1LL },
					BY_HOST);
	unsigned int count;
	s64 stalled_ns = stalled_between(host, finding->time_ns, finding->end_ns, &count);

	/* With one host, requests that have both sides have both on it. */
	if (!(host->sides & SIDE_CLIENT))
		finding->party = PARTY_SERVER;
	else if (host->sides == SIDE_CLIENT || session_host_count(diagnosis->session) > 1)
		finding->party = PARTY_CLIENT;
	finding_note(finding, UNKNOWN, "the recorder on %s woke late %u time%s, by %s in all",
		     name.text, count, plural(count), format_duration(stalled_ns).text);
	if (host->cpu_pressure || host->io_pressure)
		finding_note(finding, UNKNOWN,
			     "at worst, tasks there waited %.0f%% of the time for a processor, and %.0f%% for I/O",
			     100 * host->cpu_pressure, 100 * host->io_pressure);
	if (finding->who_count < FINDING_WHO_MAX)
		finding->who[finding->who_count++] =
			(struct finding_who){ ROLE_SOURCE, BY_HOST, xstrdup(name.text), 1 };
}

static bool is_told(const struct diagnosis *diagnosis, struct interval run)
{
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		const struct finding *finding = &diagnosis->findings[i];

		if (finding->kind == FINDING_HOST_STALLED && finding->severity > SEVERITY_INFO &&
		    overlaps(finding->time_ns, finding->end_ns, run.start_ns, run.end_ns))
			return true;
	}
	return false;
}

static void report_run(struct diagnosis *diagnosis, unsigned int host, struct interval run,
		       s64 stalled_ns)
{
	struct finding *finding = finding_new(diagnosis, FINDING_HOST_STALLED, SEVERITY_WARNING,
					      run.start_ns, run.end_ns);

	finding->lost_ns = stalled_ns;
	finding->summary = xasprintf("programs on a host did not get to run for %s out of %s",
				     format_duration(stalled_ns).text,
				     format_duration(length_of(&run)).text);
	finding_set_advice(finding, advice_for(finding->kind, CAUSE_NONE, PROTOCOL_COUNT));
	note_host_stalls(diagnosis, finding, host);
}

static void report_host(struct diagnosis *diagnosis, unsigned int index,
			const struct host_stalls *host)
{
	struct interval run = {};
	unsigned int count = 0;
	s64 stalled_ns = 0;

	for (unsigned int i = 0; i <= host->count; i++) {
		const struct interval *stall = i < host->count ? &host->all[i] : NULL;

		if (stall && length_of(stall) < diagnosis->thresholds.slow_queue_ns)
			continue;
		if (!stall || !count || stall->start_ns - run.end_ns > length_of(stall)) {
			if (count >= RUN_STALLS && stalled_ns >= RUN_NS && !is_told(diagnosis, run))
				report_run(diagnosis, index, run, stalled_ns);
			if (!stall)
				return;
			run.start_ns = stall->start_ns;
			count = 0;
			stalled_ns = 0;
		}
		run.end_ns = stall->end_ns;
		count++;
		stalled_ns += length_of(stall);
	}
}

static void report(void *state, struct diagnosis *diagnosis)
{
	const struct stalls *stalls = state;

	for (unsigned int i = 0; diagnosis->any_completed && i < stalls->count; i++)
		report_host(diagnosis, i, &stalls->hosts[i]);
}

static void clear(void *state)
{
	struct stalls *stalls = state;

	for (unsigned int i = 0; i < stalls->count; i++)
		free(stalls->hosts[i].all);
	free(stalls->hosts);
}

const struct finding_family stall_family = {
	.size = sizeof(struct stalls),
	.request = take_request,
	.measurement = take_measurement,
	.report = report,
	.clear = clear,
};
