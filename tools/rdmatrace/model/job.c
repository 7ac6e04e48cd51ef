// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "lib/secret.h"
#include "model/job.h"

struct rank_name rank_name(const struct rank *rank)
{
	struct rank_name name;

	if (!rank->pid)
		snprintf(name.text, sizeof(name.text), "rank %lld (not recorded)", rank->number);
	else
		snprintf(name.text, sizeof(name.text), "rank %lld (%s%spid %d)", rank->number,
			 stand_in(SECRET_HOST, rank->host) ?: "", rank->host ? ", " : "", rank->pid);
	return name;
}

static int by_number(const void *left, const void *right)
{
	const struct rank *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->job ?: "", b->job ?: "") ?: compare(a->number, b->number);
}

const struct rank **job_ranks(const struct job *job)
{
	const struct rank **ranks = xreallocarray(NULL, job->numbered + 1, sizeof(void *));
	const struct rank *rank;
	unsigned int count = 0;

	table_for_each(rank, &job->ranks, entry)
		if (is_rank(rank))
			ranks[count++] = rank;
	qsort(ranks, count, sizeof(void *), by_number);
	return ranks;
}

struct rank_pair *job_pair(const struct job *job, const struct rank *from, const struct rank *to)
{
	return table_get(&job->pairs, from->index, to->index);
}
