// SPDX-License-Identifier: GPL-2.0
/* Puts a slow stretch into words. */
#include <math.h>

#include "analysis/findings/slow.h"

static const struct {
	enum finding_kind kind;
	const char *spent;		/* "... spent 5 ms %s" */
} delays[DELAY_KINDS] = {
	[DELAY_SERVER] = { FINDING_SLOW_SERVER, "executing on the server" },
	[DELAY_NETWORK] = { FINDING_SLOW_NETWORK, "on the network" },
	[DELAY_REMOTE] = { FINDING_SLOW_REMOTE, "on the network or at the peer" },
	[DELAY_THREADS] = { FINDING_SERVER_THREADS_BUSY, "waiting for a server thread" },
	[DELAY_CREDITS] = { FINDING_CREDIT_STARVED, "waiting for a credit" },
	[DELAY_MRS] = { FINDING_MR_STARVED, "waiting for an MR" },
};

static struct quantity duration(double ns)
{
	return format_duration(llround(ns));
}

static void note_comparison(struct diagnosis *diagnosis, struct finding *finding,
			    const struct stretch *stretch)
{
	const struct connection *connection = finding->connection;

	if (stretch->delay == DELAY_CREDITS) {
		finding_note(finding, UNKNOWN, "once sent, they took only %s",
			     duration(stretch->flight_ns).text);
		if (connection && known(connection->credits))
			finding_note(finding, UNKNOWN,
				     "the server grants %lld credit%s, and all were in use",
				     connection->credits, plural(connection->credits));
	} else if (stretch->absolute >= 0.5) {
		finding_note(finding, UNKNOWN,
			     "the trace has no healthy normal for them; the limit is %s",
			     format_duration(absolute_limit(&diagnosis->thresholds, stretch->delay))
				     .text);
	} else if (stretch->delay != DELAY_MRS) {
		finding_note(finding, UNKNOWN, "normal for such requests in this trace is %s",
			     duration(stretch->normal_ns).text);
	}
	if (stretch->delay == DELAY_THREADS)
		finding_note(finding, UNKNOWN, "the server was executing %.1f requests at a time",
			     stretch->executing);
}

/* A libfabric operation's delay shows again in the work requests that it posted. */
static bool is_told(const struct diagnosis *diagnosis, const struct stretch *stretch)
{
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		const struct finding *finding = &diagnosis->findings[i];

		if (finding->kind == delays[stretch->delay].kind &&
		    finding->severity >= stretch->severity &&
		    overlaps(finding->time_ns, finding->end_ns, stretch->start_ns, stretch->end_ns))
			return true;
	}
	return false;
}

void stretch_report(struct diagnosis *diagnosis, const struct stretch *stretch)
{
	const struct samples *samples = family_state(diagnosis, &slowness_family);
	const struct sample *worst = stretch->worst;
	const struct class *class = &samples->classes[worst->class];
	bool estimated = samples->cutoff > 0 && stretch->slow != floor(stretch->slow);
	struct finding *finding;

	if (!protocol_info(class->protocol)->in_kernel && is_told(diagnosis, stretch))
		return;
	finding = finding_new(diagnosis, delays[stretch->delay].kind, stretch->severity,
			      stretch->start_ns, stretch->end_ns);
	finding->requests = llround(stretch->slow);
	finding->recovered = stretch->recovered ? RECOVERY_YES : RECOVERY_UNKNOWN;
	finding->worst = request_id(&(struct request){ .tag = worst->tag, .salt = worst->salt });
	finding->summary =
		xasprintf("%s%llu request%s spent %s%s %s, %.0f%% of the latency",
			  estimated ? "about " : "", finding->requests, plural(finding->requests),
			  finding->requests > 1 ? "a mean " : "", duration(stretch->delay_ns).text,
			  delays[stretch->delay].spent,
			  fmin(100, 100 * stretch->delay_ns / fmax(1, stretch->latency_ns)));
	finding->advice = xstrdup(advice_for(finding->kind, CAUSE_NONE, class->protocol));
	finding_note(finding, worst->start_ns, "worst: %s %s, %s %s", class->op,
		     finding->worst.text, duration(worst->delays[stretch->delay]).text,
		     delays[stretch->delay].spent);
	finding_set_scope(finding, &stretch->scope, stretch->active.count);
	note_comparison(diagnosis, finding, stretch);
}
