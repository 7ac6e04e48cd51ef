/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of assess_status(). Each adds its findings to @found. */
#ifndef RDMATRACE_ANALYSIS_STATUS_JUDGES_H
#define RDMATRACE_ANALYSIS_STATUS_JUDGES_H

#include "analysis/findings/family.h"
#include "analysis/status.h"
#include "model/recording.h"

/* A finding of the kernel's log. */
struct logged_finding {
	const struct finding *finding;
	bool recent;
	bool told;			/* as part of a finding about the present */
};

void judge_ports(struct diagnosis *found, const struct host_status *status);
void judge_counters(struct diagnosis *found, const struct host_status *status);
/* Call after judge_ports(), whose findings may be its causes. @log ends with an empty item. */
void judge_storage(struct diagnosis *found, const struct host_status *status,
		   struct logged_finding *log);
/* Whether the connection that @logged is about works now. */
bool storage_is_back(const struct host_status *status, const struct finding *logged);

/* A finding with no time, and with the advice of its cause or its kind. Takes over @summary. */
struct finding *present_finding(struct diagnosis *found, enum finding_kind kind,
				enum severity severity, enum cause cause, char *summary);
/* How often the recent log says that a port went down. */
unsigned int recent_port_downs(const struct host_status *status);

#endif
