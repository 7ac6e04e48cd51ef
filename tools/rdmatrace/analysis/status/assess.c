// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a status's findings together: those about the present, those of the kernel's
 * log, and one for each thing that could not be seen.
 *
 * The verdict is about now. So a finding of the log is only info if it is old, or if its
 * connection is known to work again.
 */
#include <stdlib.h>
#include <sys/syslog.h>

#include "analysis/status/judges.h"
#include "protocol/log/lines.h"
#include "protocol/log/log.h"

#define FLAPS_LEAST	3
#define EXAMPLES_MAX	6

struct finding *present_finding(struct diagnosis *found, enum finding_kind kind,
				enum severity severity, enum cause cause, char *summary)
{
	struct finding *finding = finding_new(found, kind, severity, UNKNOWN, UNKNOWN);

	finding->summary = summary;
	finding_set_cause(finding, cause);
	finding_set_advice(finding, advice_for(kind, cause, PROTOCOL_COUNT));
	if (kind == FINDING_BLIND_SPOT)
		finding->headline = "part of this host could not be judged";
	return finding;
}

static bool is_recent(const struct host_status *status, const struct status_log_line *line)
{
	return line->time_ns >= status->time_ns - STATUS_RECENT_NS;
}

bool log_line_matters(const struct status_log_line *line)
{
	const u64 harmless = BIT(LOG_CONNECTED) | BIT(LOG_CLOSED) | BIT(LOG_PORT_UP) |
			     BIT(LOG_NOTHING) | BIT(LOG_NOT_RDMA);
	struct log_message message;

	if (log_parse(line->text, &message))
		return !(harmless & BIT(message.format->meaning));
	return line->level <= LOG_WARNING || log_line_is_known(line->text);
}

unsigned int recent_port_downs(const struct host_status *status)
{
	const struct status_log_line *line;
	struct log_message message;
	unsigned int most = 0;
	struct table ports = {};
	struct port_downs {
		struct entry entry;
		unsigned int count;
	} *port;

	for_each_status(line, status) {
		if (!is_recent(status, line) || !log_parse(line->text, &message) ||
		    message.format->meaning != LOG_PORT_DOWN ||
		    (message.format->flags & LOG_ALSO_AT_BOOT && line->time_ns < LOG_BOOT_NS))
			continue;
		port = table_get(&ports, (uintptr_t)message.device, 0) ?:
		       table_new(&ports, sizeof(*port), UINT32_MAX, (uintptr_t)message.device, 0);
		most = max64(most, ++port->count);
	}
	table_delete_all(&ports);
	return most;
}

/* The list ends with an empty item. */
static struct logged_finding *list_logged(struct assessment *assessment)
{
	struct status_list list = {};

	for (enum log_age age = 0; age < LOG_AGES; age++) {
		unsigned int count;
		const struct finding *all = diagnosis_findings(assessment->diagnoses[age], &count);

		for (unsigned int i = 0; i < count; i++) {
			struct logged_finding logged = { &all[i], age == LOG_RECENT };

			status_list_add(&list, &logged, sizeof(logged));
		}
	}
	status_list_add(&list, &(struct logged_finding){}, sizeof(struct logged_finding));
	return list.rows;
}

static void adopt(struct diagnosis *found, const struct host_status *status,
		  const struct logged_finding *logged)
{
	const struct finding *from = logged->finding;
	struct finding *finding = finding_new(found, from->kind, from->severity, from->time_ns,
					      from->end_ns);

	finding->summary = xstrdup(from->summary);
	finding_set_cause(finding, from->reason);
	finding_set_advice(finding, from->advice ?: "read the kernel's log");
	finding->party = from->party;
	finding->pattern = from->pattern;
	finding->period_ns = from->period_ns;
	finding->connection = from->connection;
	finding->requests = from->requests;
	finding->failed = from->failed;
	finding->recovered = storage_is_back(status, from) ? RECOVERY_YES : from->recovered;
	for (unsigned int i = 0; i < from->evidence_count; i++)
		finding_note(finding, from->evidence[i].time_ns, "%s", from->evidence[i].text);

	/* What keeps happening is not over for being mended just now. */
	if (!logged->recent ||
	    (from->kind == FINDING_PORT_ERRORS ? recent_port_downs(status) < FLAPS_LEAST :
	     finding->recovered == RECOVERY_YES && from->kind != FINDING_RECONNECT_STORM))
		finding->severity = SEVERITY_INFO;
}

/* An adapter's driver has many more errors to tell of than have a known format. */
static void judge_unknown_errors(struct diagnosis *found, const struct host_status *status)
{
	static const char *const drivers[] = {
		"mlx4_", "mlx5_", "bnxt_re", "irdma", "efa ", "infiniband ",
	};
	const struct status_log_line *line;
	struct finding *finding = NULL;

	for_each_status(line, status) {
		bool of_driver = false;

		for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
			of_driver |= !!strstr(line->text, drivers[i]);
		if (!of_driver || line->level > LOG_ERR || !is_recent(status, line) ||
		    log_line_is_known(line->text))
			continue;
		finding = finding ?:
			  present_finding(found, FINDING_BLIND_SPOT, SEVERITY_WARNING,
					  CAUSE_UNKNOWN_FORMAT,
					  xstrdup("an adapter's driver has just logged errors that are not known here"));
		finding_set_advice(finding, "read them in dmesg, and ask the adapter's vendor");
		/* It is not known which of its words are names. */
		if (!redacting() && finding->evidence_count < EXAMPLES_MAX)
			finding_note(finding, line->time_ns, "%s", line->text);
	}
}

static void judge_process(struct diagnosis *found, const struct host_status *status)
{
	struct finding *finding = NULL;
	const struct status_qp *qp;
	unsigned int failed = 0;

	for_each_status(qp, status) {
		if (!qp->in_error)
			continue;
		finding = finding ?: present_finding(found, FINDING_CONNECTION_LOST, SEVERITY_ERROR,
						     CAUSE_QP_ERROR, NULL);
		if (failed++ < EXAMPLES_MAX)
			finding_note(finding, UNKNOWN, "QP %u on %s is in the state %s%s%s", qp->number,
				     qp->port, qp->state, *qp->peer ? "; its peer is " : "", qp->peer);
	}
	if (!finding)
		return;
	finding->recovered = RECOVERY_NO;
	finding->summary = xasprintf("%u of the %zu queue pairs of process %u failed or were closed",
				     failed, status->lists[STATUS_QP].count, status->pid);
	finding_set_advice(finding,
			   "look in the program's log for its first completion error, and check that those peers still run");
}

/* A queue pair is also in this state for a moment whenever a connection closes. */
static void judge_owners(struct diagnosis *found, const struct host_status *status)
{
	const struct status_owner *owner;
	struct finding *finding = NULL;

	for_each_status(owner, status) {
		if (!owner->qps_in_error || !owner->pid || owner->pid == status->pid)
			continue;
		finding = finding ?:
			  present_finding(found, FINDING_CONNECTION_LOST, SEVERITY_INFO, CAUSE_QP_ERROR,
					  xasprintf("%s (pid %u) holds queue pairs that failed or were closed",
						    owner->name, owner->pid));
		finding_note(finding, UNKNOWN, "%s (pid %u): %llu of %llu on %s", owner->name,
			     owner->pid, owner->qps_in_error, owner->qps, owner->device);
		finding_set_advice(finding, "if it has hung, run rdmatrace status --pid PID");
	}
}

static void judge_gaps(struct diagnosis *found, const struct host_status *status)
{
	const struct status_gap *gap;

	for_each_status(gap, status) {
		struct finding *finding =
			present_finding(found, FINDING_BLIND_SPOT,
					gap->needed ? SEVERITY_WARNING : SEVERITY_INFO,
					CAUSE_MISSING_EVENTS,
					xasprintf("could not see %s: %s", gap->what, gap->why));

		finding_set_advice(finding, gap->no_answer ?
				   "its driver may be hung: look in dmesg for a firmware error, a PCI error or a blocked task" :
				   "do not take this status as proof that this part is well");
	}
}

/* The gravest first, and otherwise in their order. A port that is a cause is an error. */
static void publish(struct summary *summary, struct diagnosis *found)
{
	unsigned int *new_ids = xzalloc((found->count + 1) * sizeof(*new_ids));

	summary->findings = xreallocarray(NULL, found->count + 1, sizeof(*summary->findings));
	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_INFO; severity--) {
		for (unsigned int i = 0; i < found->count; i++) {
			struct finding finding = found->findings[i];

			if ((int)finding.severity != severity)
				continue;
			new_ids[finding.id] = summary->finding_count + 1;
			finding.id = new_ids[finding.id];
			finding.caused_by = new_ids[finding.caused_by];
			summary->findings[summary->finding_count++] = finding;
		}
	}
	free(new_ids);
	free(found->findings);
}

void assess_status(struct assessment *assessment)
{
	const struct host_status *status = &assessment->status;
	struct diagnosis found = { .session = assessment->logs[LOG_RECENT] };
	struct logged_finding *log = list_logged(assessment);

	judge_ports(&found, status);
	judge_storage(&found, status, log);
	judge_process(&found, status);
	for (const struct logged_finding *each = log; each->finding; each++)
		if (!each->told)
			adopt(&found, status, each);
	judge_counters(&found, status);
	judge_owners(&found, status);
	judge_unknown_errors(&found, status);
	judge_gaps(&found, status);
	assessment->summary = (struct summary){ .session = found.session };
	publish(&assessment->summary, &found);
	free(log);
}

bool assessment_is_empty(const struct assessment *assessment)
{
	const struct host_status *status = &assessment->status;
	const struct status_owner *owner;

	if (summary_count_findings(&assessment->summary, SEVERITY_WARNING))
		return false;
	for_each_status(owner, status)
		if (status->pid && owner->pid == status->pid)
			return false;
	return status->pid || !status->device_count;
}

void assessment_clear(struct assessment *assessment)
{
	for (unsigned int i = 0; i < assessment->summary.finding_count; i++)
		finding_release(&assessment->summary.findings[i]);
	free(assessment->summary.findings);
	for (enum log_age age = 0; age < LOG_AGES; age++) {
		diagnosis_free(assessment->diagnoses[age]);
		session_close(assessment->logs[age]);
	}
	for (enum status_kind kind = 0; kind < STATUS_KINDS; kind++)
		free(assessment->status.lists[kind].rows);
}
