/* SPDX-License-Identifier: GPL-2.0 */
/* Who had the most of something, such as lost time, by each key that a finding names. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_BLAME_H
#define RDMATRACE_ANALYSIS_FINDINGS_BLAME_H

#include "analysis/findings.h"

#define BLAME_KEYS	8
#define BLAME_SLOTS	8

struct blame_share {
	struct who who;
	double amount;			/* since it took this slot */
	double inherited;		/* from those that had the slot before */
};

/* All zeroes is an empty one. */
struct blame {
	double total;
	struct blame_share shares[BLAME_KEYS][BLAME_SLOTS];	/* the largest amount first */
};

void blame_add(struct blame *blame, const struct request *request, double amount);
void blame_merge(struct blame *into, const struct blame *from);
/* The one with the most for @rank 0, and so on; NULL after the last. */
const struct blame_share *blame_rank(const struct blame *blame, enum group_by by,
				     unsigned int rank);
/* From 0 to 1. Exact for up to BLAME_SLOTS values of a key; beyond that, never too high. */
double blame_share(const struct blame *blame, enum group_by by, struct who who);

/* Adds to @finding's who the first few with at least @least_share. */
void finding_name_by(struct finding *finding, const struct diagnosis *diagnosis,
		     const struct blame *blame, enum role role, enum group_by by,
		     double least_share);
/* The same for every key, as victims. */
void finding_name_victims(struct finding *finding, const struct diagnosis *diagnosis,
			  const struct blame *blame);

#endif
