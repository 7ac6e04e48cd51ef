// SPDX-License-Identifier: GPL-2.0
/* What a trace leaves open: a controller's transport, or one of a command's two events. */
#include <stdlib.h>

#include "lib/units.h"
#include "model/recording.h"
#include "protocol/nvme/joins/joins.h"

#define NAMES_SHOWN	8

bool nvme_lacks_ends(const struct nvme *nvme, const struct controller *controller)
{
	const struct nvme_evidence *evidence = nvme_evidence(nvme, controller);

	return evidence->reused_id && !evidence->ends;
}

static void check_events(struct nvme *nvme, const struct controller *controller)
{
	struct nvme_evidence *evidence = nvme_evidence(nvme, controller);
	struct signal_origin at = { nvme->session, .side = controller->side, .time_ns = UNKNOWN };
	bool on_client = controller->side == SIDE_CLIENT;

	if (nvme_lacks_ends(nvme, controller))
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "%s is missing, so this is unknown: when and how NVMe commands ended",
			      on_client ? "nvme_complete_rq" : "nvmet_req_complete");
	else if (evidence->orphans && !evidence->starts)
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "%s is missing, so this is unknown: how long NVMe commands took",
			      on_client ? "nvme_setup_cmd" : "nvmet_req_init");
	evidence->orphans = false;
}

/* If the manager's events turn up later, they were on, and would have shown its connection. */
static bool is_undecided(const struct nvme *nvme, const struct controller *controller)
{
	return controller->transport == TRANSPORT_UNKNOWN && controller->uncounted &&
	       !(controller->queueless && nvme->hosts[controller->host].saw_cm && !nvme->lost_events);
}

static void warn_uncounted(struct nvme *nvme)
{
	const struct controller *controller;
	unsigned int count = 0;
	u64 uncounted = 0;
	char *names = NULL;

	table_for_each(controller, &nvme->controllers, entry) {
		/* A target's half of a command is no second command. */
		if (!is_undecided(nvme, controller) || (controller->side == SIDE_SERVER && controller->peer))
			continue;
		uncounted += controller->uncounted;
		if (count++ <= NAMES_SHOWN)
			list_append(&names, ", ", "%s",
				    count > NAMES_SHOWN ? "..." : nvme_controller_name(controller).text);
	}
	if (uncounted)
		warning("%llu NVMe command%s not counted: nothing shows the transport of %s. Give those that use RDMA to --nvme; see /sys/class/nvme/*/transport",
			uncounted, plural(uncounted), names);
	free(names);
}

void nvme_report_gaps(struct nvme *nvme)
{
	const struct controller *controller;
	bool any_rdma = false;

	table_for_each(controller, &nvme->controllers, entry) {
		if (controller->transport != TRANSPORT_RDMA)
			continue;
		any_rdma = true;
		check_events(nvme, controller);
	}
	/* Whoever has named some controllers has left out the rest on purpose. */
	if (!any_rdma || !host_fact(session_host(nvme->session, 0), "nvme_controllers"))
		warn_uncounted(nvme);
}
