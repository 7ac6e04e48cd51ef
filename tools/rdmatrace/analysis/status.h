/* SPDX-License-Identifier: GPL-2.0 */
/* What is wrong with a host now, as findings of the kinds that a diagnosis has. */
#ifndef RDMATRACE_ANALYSIS_STATUS_H
#define RDMATRACE_ANALYSIS_STATUS_H

#include "analysis/summary.h"
#include "model/status.h"

/* The two parts of the kernel's log, either side of STATUS_RECENT_NS. */
enum log_age {
	LOG_RECENT,
	LOG_EARLIER,
	LOG_AGES
};

struct assessment {
	struct host_status status;
	/* Each part of the log, read to its end. */
	struct session *logs[LOG_AGES];
	struct diagnosis *diagnoses[LOG_AGES];
	/* Only its session and its findings are set: faults first, each cause before its effects. */
	struct summary summary;
};

/* Makes the summary from the rest. */
void assess_status(struct assessment *assessment);
void assessment_clear(struct assessment *assessment);

/* Whether there is nothing to judge: no device and no fault, or nothing of the process. */
bool assessment_is_empty(const struct assessment *assessment);

static inline bool port_is_active(const struct status_port *port)
{
	return !strncmp(port->state, "ACTIVE", strlen("ACTIVE"));
}

/* Whether it reports trouble, by its format or its level. */
bool log_line_matters(const struct status_log_line *line);

#endif
