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

static const char *advice_for(enum delay delay, enum protocol_id protocol)
{
	switch (delay) {
	case DELAY_SERVER:
		return "check the server's disks at that time (iostat -x)";
	case DELAY_NETWORK:
		return "check both ports' pause, retransmit and error counters (rdma statistic, "
		       "ethtool -S), and the switch between them";
	case DELAY_REMOTE:
		if (protocol == PROTOCOL_VERBS || protocol == PROTOCOL_FABRIC)
			return "this includes the time until the program polled: check that it had "
			       "a CPU, then the link";
		return "record the peer too: this side alone cannot tell the network from the "
		       "server";
	case DELAY_THREADS:
		return "find what keeps the threads busy; if the disks keep up, add threads in "
		       "/proc/fs/nfsd/threads";
	case DELAY_CREDITS:
		return protocol == PROTOCOL_NFS ?
		       "raise sunrpc.svc_rdma.max_requests on the server, or mount with nconnect" :
		       "raise the rtrs-server module's sess_queue_depth";
	default:
		return "check the device's MR limit (ibv_devinfo -v) against its use (rdma "
		       "resource), and the client's memory";
	}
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
	const struct sample *worst = stretch->worst;
	const struct class *class = &diagnosis->samples->classes[worst->class];
	bool estimated = diagnosis->samples->cutoff > 0 && stretch->slow != floor(stretch->slow);
	struct finding *finding;

	if (class->protocol == PROTOCOL_VERBS && is_told(diagnosis, stretch))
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
	finding->advice = xstrdup(advice_for(stretch->delay, class->protocol));
	finding_note(finding, worst->start_ns, "worst: %s %s, %s %s", class->op,
		     finding->worst.text, duration(worst->delays[stretch->delay]).text,
		     delays[stretch->delay].spent);
	finding_set_scope(finding, &stretch->scope, stretch->active.count);
	note_comparison(diagnosis, finding, stretch);
}
