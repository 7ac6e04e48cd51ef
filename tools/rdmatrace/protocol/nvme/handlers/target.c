// SPDX-License-Identifier: GPL-2.0
/* The stock events of a target's commands. They are the same for every transport. */
#include "protocol/nvme/handlers/handlers.h"

/* From the disconnect of a controller's admin queue to the failure of its AER. */
#define TEARDOWN_NS	(2 * NSEC_PER_SEC)

/* Before its Connect has run, a queue has no controller, which is logged as 0. */
static struct controller *event_controller(struct nvme *nvme, const struct event *event)
{
	nvme->hosts[event->host].saw_executions = true;
	return nvme_controller(nvme, event, SIDE_SERVER,
			       event_has(event, N_CTRL) ? (u16)event_number(event, N_CTRL) :
							  event_number(event, N_CTRL_POINTER));
}

static void req_init(void *state, const struct event *event)
{
	struct controller *controller = event_controller(state, event);
	struct nvme_capsule capsule = nvme_event_capsule(event);
	struct nvme_execution *exec;
	struct nvme *nvme = state;

	/* An Asynchronous Event Request is pending by design. */
	if (!controller || capsule.op == NVME_ASYNC_EVENT)
		return;
	/* A client that disables a controller on its way up enables it next. */
	if (capsule.op == NVME_PROPERTY_SET)
		controller->shut_down = nvme_stops_controller(event, true);
	if (capsule.op == NVME_CONNECT)
		controller = nvme_controller(nvme, event, SIDE_SERVER, 0);
	if (!controller)
		return;
	nvme_evidence(nvme, controller)->starts = true;
	exec = nvme_begin_exec(nvme, event, controller, &capsule);
	exec->half.disk = nvme_disk(nvme, event->host, event_string(event, N_DISK));
	exec->opens_controller = capsule.op == NVME_CONNECT && nvme_connects_admin_queue(event);
	if (capsule.blocks && capsule.op != NVME_WRITE_ZEROES)
		table_add(&nvme->execs_by_range, &exec->half.by_range,
			  nvme_range_key(event->host, capsule.op), capsule.slba);
	thread_link(&nvme_thread(nvme, event)->received, &exec->half.thread);
}

/* The one stock event that names a controller as it goes: its AER is failed. */
static void controller_goes(struct nvme *nvme, const struct event *event,
			    struct controller *controller)
{
	const struct nvme_host *host = &nvme->hosts[event->host];
	bool seen = host->disconnect.client.host &&
		    event->time - host->disconnect.time_ns < TEARDOWN_NS;
	struct association *association = controller->association;

	if (host->own_target || controller->transport == TRANSPORT_OTHER ||
	    (!association && controller->generation))
		return;
	if (seen || nvme_is_rdma(nvme, controller, event->time))
		association = nvme_association_of(nvme, controller);
	if (seen && association && !association->client.host)
		nvme_association_set_ends(nvme, association, host->disconnect.client,
					  host->disconnect.server);
	nvme_target_closed(nvme, controller, seen ? host->disconnect.time_ns : event->time,
			   seen && host->disconnect.by_peer,
			   seen && host->disconnect.asker.process ? &host->disconnect.asker : NULL);
}

/* A Connect arrives as queue 0 of no controller, and ends under its real numbers. */
static struct nvme_execution *end_connect(struct nvme *nvme, const struct event *event,
					  struct controller *controller, u16 status)
{
	struct controller *none = nvme_controller(nvme, event, SIDE_SERVER, 0);
	struct nvme_execution *exec = nvme_exec_find(nvme, none, 0, event_number(event, N_CID));

	if (!exec || exec->half.capsule.op != NVME_CONNECT)
		return NULL;
	nvme_target_connected(nvme, event, controller == none ? NULL : controller,
			      exec->opens_controller, status, exec->arrived_ns);
	exec->half.controller = controller;
	/* The Connect that ends an outage is no victim of it. */
	exec->counted = !status && controller->association && controller->association->life.lost_by;
	return exec;
}

static void req_complete(void *state, const struct event *event)
{
	struct controller *controller = event_controller(state, event);
	u16 status = event_number(event, N_STATUS);
	struct nvme_capsule capsule = {
		.op = NVME_OP_UNKNOWN,
		.qid = event_number(event, N_QID),
		.cid = event_number(event, N_CID),
	};
	struct nvme_execution *exec;
	struct nvme *nvme = state;

	if (!controller)
		return;
	nvme_evidence(nvme, controller)->ends = true;
	exec = controller->id ? nvme_exec_find(nvme, controller, capsule.qid, capsule.cid) : NULL;
	if (!exec)
		exec = end_connect(nvme, event, controller, status);
	if (!exec && !capsule.qid && status == (NVME_DO_NOT_RETRY | NVME_INTERNAL_ERROR))
		controller_goes(nvme, event, controller);
	/* One that is refused as it is parsed has no other event. ANA sends it elsewhere. */
	if (!exec && capsule.qid && !nvme_is_path_error(status)) {
		exec = nvme_exec_new(nvme, event, controller, &capsule);
		exec->half.disk = nvme_disk(nvme, event->host, event_string(event, N_DISK));
		exec->half.flags |= status ? 0 : REQUEST_BEGAN_EARLIER;
		exec->arrived_ns = UNKNOWN;
		nvme_evidence(nvme, controller)->orphans |= !status;
	}
	if (!exec)
		return;
	exec->half.status = status;
	nvme_keep(nvme, &exec->half, event);
	nvme_exec_end(nvme, exec, event->time);
}

#define RESULT_TEXT	"qid={qid}, cmdid={cid}, res=*, status={status}"

static const struct event_spec specs[] = {
	{ "nvmet", "nvmet_req_init", req_init, PROFILE_DEFAULT,
	  { CAPSULE_FIELDS, NUMBER("ctrl", N_CTRL_POINTER) },
	  { CAPSULE_TEXT("nvmet{ctrl_id}", ","), "nvmet_: " CAPSULE_IDS ", recfmt=*, qid={queue}," },
	  "qid cid opcode", "which commands the NVMe target got" },
	{ "nvmet", "nvmet_req_complete", req_complete, PROFILE_DEFAULT,
	  { COMMAND_FIELDS, NUMBER("ctrl", N_CTRL_POINTER), STRING("disk", N_DISK),
	    NUMBER("status", N_STATUS) },
	  { "nvmet{ctrl_id}: disk={disk}, " RESULT_TEXT, "nvmet{ctrl_id}: " RESULT_TEXT,
	    "nvmet_: " RESULT_TEXT },
	  "qid cid status", "how the NVMe target's commands ended" },
	{ "nvmet", "nvmet_async_event" },
	{}
};

const struct event_family nvme_target_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "server",
		.side = SIDE_SERVER,
		.events = "-e nvmet",
		.adds = "network and target time apart",
	},
	.specs = specs,
};
