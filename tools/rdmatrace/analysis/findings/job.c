// SPDX-License-Identifier: GPL-2.0
/* The family of findings about jobs, and what it has to add to the others' findings. */
#include <stdlib.h>

#include "analysis/findings/job.h"

/* A few short waits for nobody in particular do not put the verdict in doubt. */
#define UNTRACED_MIN_NS		NSEC_PER_SEC

static struct job_view view_job(struct diagnosis *diagnosis)
{
	struct job_view view = { diagnosis, session_job(diagnosis->session) };

	view.ranks = job_ranks(view.job);
	for (unsigned int i = 0; i < view.job->numbered; i++)
		if (view.ranks[i]->pid)
			view.ranks[view.count++] = view.ranks[i];
	return view;
}

void finding_name_rank(struct finding *finding, enum role role, const struct rank *rank,
		       double share)
{
	if (finding->who_count < FINDING_WHO_MAX)
		finding->who[finding->who_count++] = (struct finding_who){
			role, BY_RANK, xasprintf("%lld", rank->number), share
		};
}

struct finding *waiting_finding(const struct job_view *view, enum cause cause, s64 start_ns,
				s64 end_ns)
{
	struct finding *finding = finding_new(view->diagnosis, FINDING_WAITING_ON_PEER,
					      SEVERITY_WARNING, start_ns, end_ns);

	finding_set_cause(finding, cause);
	finding_set_advice(finding, advice_for(finding->kind, cause, PROTOCOL_COUNT));
	/* Each is about other ranks, so none is a repeat. */
	finding->variant = finding->id;
	if (cause == CAUSE_HUNG)
		finding->word = "STALL";
	return finding;
}

static void report_untraced(const struct job_view *view)
{
	const struct job *job = view->job;
	s64 untraced_ns = job_peers_are_known(job) ? job->untraced_ns : job->waited_ns;
	struct finding *finding;

	if (untraced_ns < UNTRACED_MIN_NS || untraced_ns < job->waited_ns / 2)
		return;
	finding = finding_new(view->diagnosis, FINDING_BLIND_SPOT, SEVERITY_WARNING, job->first_ns,
			      job->last_ns);
	finding_set_cause(finding, CAUSE_MISSING_EVENTS);
	finding->summary = xasprintf("ranks waited %s for peers that the trace does not show, so this is unknown: which rank they waited for",
				     format_duration(untraced_ns).text);
	finding_set_advice(finding,
			   "record every rank from its start into one folder: mpirun rdmatrace record --fabric -o DIR -- PROGRAM");
}

static void report(void *state, struct diagnosis *diagnosis)
{
	struct job_view view = view_job(diagnosis);

	if (view.count && job_peers_are_known(view.job)) {
		report_stragglers(&view);
		report_hangs(&view);
		report_death(&view);
	}
	report_untraced(&view);
	free(view.ranks);
}

static void clear(void *state)
{
}

const struct finding_family job_family = { .size = 1, .report = report, .clear = clear };

/* NULL unless all of its connections are one rank's. */
static const struct rank *only_rank(const struct finding *finding)
{
	const struct rank *rank = finding->scope.count ? finding->scope.first->rank : NULL;

	for (unsigned int i = 0; i < finding->scope.count; i++)
		if (finding->scope.all[i]->rank != rank)
			return NULL;
	return is_rank(rank) ? rank : NULL;
}

static void say_whose(struct finding *finding)
{
	const struct rank *rank = only_rank(finding);
	char *summary = finding->summary;

	if (!rank || finding->kind == FINDING_CONNECTION_LOST)
		return;
	finding->summary = xasprintf("%s: %s", rank_name(rank).text, summary);
	free(summary);
	finding_name_rank(finding, ROLE_VICTIM, rank, 1);
}

/* A send that its peer does not take is slow, unanswered or refused, through no fault of its own. */
static bool is_symptom_of(const struct finding *effect, const struct finding *wait)
{
	if (!effect->scope.count || !is_rank(effect->scope.first->rank) ||
	    !overlaps(effect->time_ns, effect->end_ns, wait->time_ns, wait->end_ns))
		return false;
	return effect->kind == FINDING_SLOW_REMOTE || effect->kind == FINDING_SLOW_CLIENT ||
	       (wait->reason == CAUSE_HUNG &&
		(effect->kind == FINDING_UNANSWERED || effect->reason == CAUSE_EAGAIN));
}

static void relate_wait(struct diagnosis *diagnosis, struct finding *wait, struct finding *failure)
{
	struct finding *end = diagnosis->findings + diagnosis->count;

	for (struct finding *each = diagnosis->findings; each < end; each++) {
		if (each->caused_by || !is_symptom_of(each, wait))
			continue;
		each->caused_by = wait->id;
		each->severity = SEVERITY_INFO;
		finding_set_advice(each, "mend what the ranks wait for: this follows from that");
	}
	if (!failure || failure->caused_by || wait->recovered != RECOVERY_NO)
		return;
	/* A loss that comes long into a hang is somebody ending the job. */
	if (elapsed(wait->time_ns, failure->time_ns) < diagnosis->thresholds.overdue_ns) {
		wait->caused_by = failure->id;
		return;
	}
	failure->caused_by = wait->id;
	if (!failure->failed)
		failure->severity = SEVERITY_INFO;
}

void relate_job_findings(struct diagnosis *diagnosis)
{
	struct job_view view = view_job(diagnosis);
	struct finding *failure = view.count ? relate_failures(&view) : NULL;

	for (unsigned int i = 0; view.count && i < diagnosis->count; i++) {
		say_whose(&diagnosis->findings[i]);
		if (diagnosis->findings[i].kind == FINDING_WAITING_ON_PEER)
			relate_wait(diagnosis, &diagnosis->findings[i], failure);
	}
	free(view.ranks);
}
