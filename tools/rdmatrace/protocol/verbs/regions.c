// SPDX-License-Identifier: GPL-2.0
/* A process's memory regions. */
#include <stdlib.h>

#include "lib/units.h"
#include "protocol/verbs/queue.h"

struct region {
	struct entry entry;
	u64 bytes;
	s64 registered_ns;
	bool may_leak;		/* its deregistration would be seen */
};

void region_register(struct user_state *user, struct process *process, u64 id, u64 bytes,
		     bool may_leak, s64 now_ns)
{
	struct verbs_process *verbs = verbs_of(process);
	struct mr_totals *totals = session_edit_mrs(user->session, PROTOCOL_VERBS);
	struct region *region = table_get(&verbs->regions, 0, id);

	if (!verbs->has_registered)
		verbs->registered_ns = now_ns;
	verbs->has_registered = true;
	/* The id is an address, so the last region there went unseen. */
	if (region)
		totals->held_now--;
	else
		region = user_object_new(user, &verbs->regions, sizeof(*region), 0, id);
	if (!region) {
		totals->registered++;
		return;
	}
	region->bytes = bytes;
	region->registered_ns = now_ns;
	region->may_leak = may_leak;
	session_mr_registered(user->session, PROTOCOL_VERBS);
}

void region_deregister(struct user_state *user, struct process *process, u64 id, s64 now_ns)
{
	struct verbs_process *verbs = verbs_of(process);
	struct region *region = table_get(&verbs->regions, 0, id);

	session_mr_released(user->session, PROTOCOL_VERBS,
			    region ? now_ns - region->registered_ns : UNKNOWN);
	if (region)
		user_object_delete(user, &verbs->regions, region);
}

/* Only a process that ended by itself has had its chance to deregister. */
void regions_report_leaks(struct user_state *user, const struct process *process)
{
	struct signal signal = {
		.kind = SIGNAL_MR_LEAK,
		.time_ns = process->exit.since_ns,
		.since_ns = UNKNOWN,
		.side = SIDE_CLIENT,
	};
	const struct region *each;
	u64 bytes = 0;
	char *detail;

	if (!process->exited || process->lost_events)
		return;
	table_for_each(each, &process->verbs->regions, entry) {
		if (!each->may_leak)
			continue;
		signal.count++;
		signal.since_ns = min_known(signal.since_ns, each->registered_ns);
		bytes += each->bytes;
	}
	if (!signal.count)
		return;
	detail = xasprintf("%s (pid %d) exited with %lld MR%s of %s in all never deregistered",
			   process->name ? process->name : "a process", process->pid,
			   signal.count, plural(signal.count),
			   format_bytes(bytes & INT64_MAX).text);
	signal.detail = detail;
	session_signal(user->session, &signal);
	free(detail);
}
