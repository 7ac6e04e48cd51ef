// SPDX-License-Identifier: GPL-2.0
/*
 * When one rank dies, every rank that talks to it fails, and then the launcher ends
 * the rest. This finds what came first, and the peer that the others point to.
 *
 * Example: rank 2 is killed at 10.0 s. Ranks 1 and 3 get RETRY_EXC_ERR from it at 10.5
 * and exit, and rank 0 loses rank 1 at 11.0. Two of three losses point to rank 2.
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/findings/job.h"

/* A launcher signals all ranks within this time. One that is stopped earlier was singled out. */
#define TOGETHER_NS	(500 * NSEC_PER_MSEC)

struct rank_name rank_ending(const struct rank *rank)
{
	struct rank_name ending = {};

	if (!known(rank->ended_ns) || rank->was_stopped)
		return ending;
	if (rank->exit_signal)
		snprintf(ending.text, sizeof(ending.text), "was killed by signal %d", rank->exit_signal);
	else
		snprintf(ending.text, sizeof(ending.text), "exited with status %d", rank->exit_status);
	return ending;
}

/* When somebody began to end the whole job; INT64_MAX if nobody is known to have. */
static s64 stop_time(const struct job_view *view)
{
	s64 first_ns = INT64_MAX, second_ns = INT64_MAX;

	for (unsigned int i = 0; i < view->count; i++) {
		s64 ended_ns = view->ranks[i]->was_stopped ? view->ranks[i]->ended_ns : INT64_MAX;

		second_ns = min64(second_ns, max64(first_ns, ended_ns));
		first_ns = min64(first_ns, ended_ns);
	}
	if (view->count > 1 && second_ns - TOGETHER_NS > first_ns)
		first_ns = second_ns;
	return min_known(first_ns, view->job->stopped_ns);
}

/* When @rank went without closing its connections, or UNKNOWN. */
static s64 death_time(const struct rank *rank, s64 stop_ns)
{
	s64 time_ns = min_known(rank->missed_ns, rank->ended_ns);
	bool failed = known(rank->ended_ns) && (rank->exit_signal || rank->was_stopped ||
						(rank->exit_status && known(rank->missed_ns)));

	if (!rank->pid || !known(time_ns) || rank->active_ns > time_ns + TOGETHER_NS)
		return UNKNOWN;
	/* Its peers can notice before its recorder gets to say that it was told to stop. */
	if (time_ns >= stop_ns || (rank->was_stopped && rank->ended_ns >= stop_ns &&
				   time_ns >= stop_ns - TOGETHER_NS))
		return UNKNOWN;
	if (rank->left && !(rank->exit_status && known(rank->missed_ns)))
		return UNKNOWN;
	return failed || !known(rank->ended_ns) ? time_ns : UNKNOWN;
}

static const struct rank *first_death(const struct job_view *view, s64 *time_ns)
{
	s64 stop_ns = stop_time(view);
	const struct rank *first = NULL;

	for (unsigned int i = 0; view->count > 1 && i < view->count; i++) {
		s64 died_ns = death_time(view->ranks[i], stop_ns);

		if (known(died_ns) && (!first || died_ns < *time_ns)) {
			first = view->ranks[i];
			*time_ns = died_ns;
		}
	}
	return first;
}

static bool is_job_failure(const struct finding *finding)
{
	return finding->kind == FINDING_CONNECTION_LOST &&
	       (finding->scope.count ? is_rank(finding->scope.first->rank) : finding->who_count &&
				       finding->who->kind == BY_RANK);
}

static const char *how_it_went(const struct rank *rank, struct rank_name *ending)
{
	*ending = rank_ending(rank);
	return *ending->text ? ending->text : rank->was_stopped ? "was stopped before the others" :
					      "ended without closing its connections";
}

/* A rank that only waits for a dead one gets no error, so there may be no outage to tell of it. */
void report_death(const struct job_view *view)
{
	struct diagnosis *diagnosis = view->diagnosis;
	struct rank_name ending;
	struct finding *finding;
	s64 time_ns = UNKNOWN;
	const struct rank *dead = first_death(view, &time_ns);

	if (!dead)
		return;
	for (unsigned int i = 0; i < diagnosis->count; i++)
		if (is_job_failure(&diagnosis->findings[i]) &&
		    diagnosis->findings[i].time_ns < stop_time(view))
			return;
	finding = finding_new(diagnosis, FINDING_CONNECTION_LOST, SEVERITY_ERROR, time_ns,
			      session_end_ns(diagnosis->session));
	finding_set_cause(finding, CAUSE_PEER_CLOSED);
	finding->party = PARTY_CLIENT;
	finding->recovered = RECOVERY_NO;
	finding->summary = xasprintf("%s %s, and the job lost it", rank_name(dead).text,
				     how_it_went(dead, &ending));
	finding_set_advice(finding,
			   "read that rank's own output, and its host's dmesg for a crash or the OOM killer");
	finding_name_rank(finding, ROLE_SOURCE, dead, 1);
	if (known(dead->active_ns))
		finding_note(finding, dead->active_ns, "rank %lld posts or completes for the last time",
			     dead->number);
	if (dead->missed_by)
		finding_note(finding, dead->missed_ns, "%s sees its connection to rank %lld end",
			     rank_name(dead->missed_by).text, dead->number);
}

/* A peer is a rank where that is known, and else an address. */
struct suspect {
	struct entry entry;
	const struct rank *rank;
	const struct address *address;
	unsigned int losses;
};

struct pointers {
	struct table suspects;
	const struct suspect *top;
	unsigned int losses;
};

static void point_at(struct pointers *pointers, const struct connection *connection)
{
	const void *key = connection->peer_rank ?: (const void *)connection->server.host;
	struct suspect *suspect;

	pointers->losses++;
	if (!key)
		return;
	suspect = table_get(&pointers->suspects, 0, (uintptr_t)key) ?:
		  table_new(&pointers->suspects, sizeof(*suspect), UINT32_MAX, 0, (uintptr_t)key);
	suspect->rank = connection->peer_rank;
	suspect->address = &connection->server;
	if (++suspect->losses > (pointers->top ? pointers->top->losses : 0))
		pointers->top = suspect;
}

static void append_summary(struct finding *finding, char *more)
{
	char *summary = finding->summary;

	finding->summary = xasprintf("%s; %s", summary, more);
	free(summary);
	free(more);
}

static void name_suspect(const struct job_view *view, struct finding *first,
			 const struct pointers *pointers)
{
	const struct suspect *top = pointers->top;
	s64 died_ns = UNKNOWN;
	const struct rank *dead = first_death(view, &died_ns);
	struct rank_name ending;

	/* One that died of the first error is a victim like the rest. */
	if (dead && dead->active_ns <= first->time_ns && died_ns <= first->time_ns + TOGETHER_NS &&
	    dead != first->scope.first->rank) {
		append_summary(first, xasprintf("%s %s", rank_name(dead).text, how_it_went(dead, &ending)));
		finding_name_rank(first, ROLE_SOURCE, dead, 1);
		if (top && top->rank == dead)
			finding_note(first, UNKNOWN, "%u of %u lost connections led to rank %lld",
				     top->losses, pointers->losses, dead->number);
	} else if (top && (top->losses > 1 || pointers->losses == 1)) {
		append_summary(first, xasprintf("%u of %u lost connection%s led to %s", top->losses,
						pointers->losses, plural(pointers->losses),
						top->rank ? rank_name(top->rank).text :
							    address_format(top->address).text));
		if (top->rank)
			finding_name_rank(first, ROLE_SOURCE, top->rank,
					  (double)top->losses / pointers->losses);
	}
}

struct finding *relate_failures(const struct job_view *view)
{
	struct finding *each, *first = NULL, *end = view->diagnosis->findings + view->diagnosis->count;
	struct pointers pointers = {};
	s64 stop_ns = stop_time(view);

	for (each = view->diagnosis->findings; each < end; each++) {
		if (!is_job_failure(each))
			continue;
		if (each->time_ns >= stop_ns) {
			each->severity = SEVERITY_INFO;
			finding_note(each, stop_ns, "the job was told to stop, and this follows from that");
			continue;
		}
		for (unsigned int i = 0; i < each->scope.count; i++)
			point_at(&pointers, each->scope.all[i]);
		if (!first || each->time_ns < first->time_ns)
			first = each;
	}
	for (each = view->diagnosis->findings; first && each < end; each++)
		if (each != first && is_job_failure(each) && !each->caused_by && !first->caused_by)
			each->caused_by = first->id;
	if (first && first->scope.count) {
		finding_note(first, UNKNOWN, "the first to fail was %s",
			     rank_name(first->scope.first->rank).text);
		name_suspect(view, first, &pointers);
	}
	table_delete_all(&pointers.suspects);
	return first;
}
