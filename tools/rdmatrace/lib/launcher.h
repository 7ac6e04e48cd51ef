/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A process's place in a job, from its launcher's environment. The probes use this too. */
#ifndef RDMATRACE_LIB_LAUNCHER_H
#define RDMATRACE_LIB_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct launched {
	int32_t rank;		/* -1 outside a job */
	const char *job;	/* may be empty */
	const char *launcher;	/* the variable that holds the rank; empty outside a job */
};

/* The scheduler's id comes first, as it is the one that people know a job by. */
static inline const char *launched_job(void)
{
	static const char *const names[] = {
		"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE",
		"OMPI_MCA_ess_base_jobid", "PMI_JOBID",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (getenv(names[i]))
			return getenv(names[i]);
	return "";
}

/* Launchers nest, and the outer one's variables stay set. So the likely inner ones come first. */
static inline struct launched launched_as(void)
{
	static const struct {
		const char *rank, *proof;
	} launchers[] = {
		{ "RANK", "TORCHELASTIC_RUN_ID" }, { "OMPI_COMM_WORLD_RANK" }, { "PMIX_RANK" },
		{ "PMI_RANK" }, { "MV2_COMM_WORLD_RANK" }, { "PALS_RANKID" },
		{ "RANK", "WORLD_SIZE" }, { "RANK", "LOCAL_RANK" }, { "SLURM_PROCID" },
	};

	for (size_t i = 0; i < sizeof(launchers) / sizeof(*launchers); i++) {
		const char *text = getenv(launchers[i].rank);
		char *end;
		long rank;

		if (!text || !*text || (launchers[i].proof && !getenv(launchers[i].proof)))
			continue;
		rank = strtol(text, &end, 10);
		if (!*end && rank >= 0 && rank <= INT32_MAX)
			return (struct launched){ (int32_t)rank, launched_job(), launchers[i].rank };
	}
	return (struct launched){ -1, "", "" };
}

#endif
