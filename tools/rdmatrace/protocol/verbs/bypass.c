// SPDX-License-Identifier: GPL-2.0
/* Data paths that go round the probes. What they hide must not pass for health, or for a hang. */
#include "protocol/fabric/fabric.h"
#include "protocol/verbs/queue.h"

/* A program that is gone sooner than this after registering memory was only looking around. */
#define UNUSED_NS	NSEC_PER_SEC
#define REMEDY		"For UCX, set UCX_TLS=rc_verbs,sm,self; for libfabric, use record --fabric"

void verbs_note_foreign_cq(struct user_state *user, struct process *process, u32 cq)
{
	struct table *cqs = &verbs_of(process)->unpolled_cqs;

	if (!table_get(cqs, 0, cq))
		user_object_new(user, cqs, sizeof(struct entry), 0, cq);
}

void verbs_note_polled_cq(struct user_state *user, struct process *process, u32 cq)
{
	struct table *cqs = &verbs_of(process)->unpolled_cqs;
	struct entry *entry = table_get(cqs, 0, cq);

	if (entry)
		user_object_delete(user, cqs, entry);
}

bool qp_is_bypassed(const struct qp *qp)
{
	return qp->has_signalled && table_get(&qp->process->verbs->unpolled_cqs, 0, qp->send.cq);
}

void qp_report_bypass(struct user_state *user, struct qp *qp, s64 now_ns)
{
	if (qp_is_bypassed(qp) && !qp->is_beneath)
		user_bypassed(user, qp->process, now_ns,
			      "posted sends, and no poll of their CQ was seen: a provider's own call made it, and it may be read directly. For libfabric, use record --fabric");
}

void verbs_report_bypass(struct user_state *user, struct process *process, s64 now_ns)
{
	const struct verbs_process *verbs = process->verbs;

	if (fabric_has_worked(process))
		return;
	if (process->drives_adapter)
		user_bypassed(user, process, now_ns,
			      "took the adapter's own queues, and what it moves through them is not seen. " REMEDY);
	else if (verbs && verbs->has_registered && !verbs->has_worked && !verbs->has_connected &&
		 process->seen_whole && known(now_ns) && now_ns - verbs->registered_ns >= UNUSED_NS)
		user_bypassed(user, process, now_ns,
			      "registered memory, and no work request of it was seen: it may drive the adapter directly. " REMEDY);
}
