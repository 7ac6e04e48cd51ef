// SPDX-License-Identifier: GPL-2.0
/* The stock events of a client's commands. They are the same for every transport. */
#include "protocol/nvme/handlers/handlers.h"

/* The default of nvme_core.max_retries. */
#define RETRIES_MAX	5
/* From a disconnect to what the same thread does next to that controller. */
#define FOLLOWS_NS	(5 * NSEC_PER_SEC)

static struct controller *event_controller(struct nvme *nvme, const struct event *event)
{
	nvme->hosts[event->host].saw_commands = true;
	return nvme_controller(nvme, event, SIDE_CLIENT, (u32)event_number(event, N_CTRL));
}

/* A cancelled command may complete on another CPU than the one that disconnected its queue. */
static struct association *newest_unnamed(struct nvme *nvme, const struct controller *controller)
{
	const struct association *own = controller->association;
	struct association *each;

	pending_for_each_reverse(each, &nvme->closing, closing)
		if (!each->controller && each->host == controller->host &&
		    (!own || !own->server.host || own->server.host == each->server.host))
			return each;
	return NULL;
}

/*
 * The association of a controller that is being torn down, or NULL if it is not
 * RDMA's. If the trace began after its connect, this thread has just disconnected
 * its queues, and their addresses were all that the association had.
 */
static struct association *going_association(struct nvme *nvme, const struct event *event,
					     struct controller *controller)
{
	const struct nvme_thread *thread = nvme_thread(nvme, event);
	struct association *unnamed = thread->disconnected, *own;

	nvme_is_rdma(nvme, controller, event->time);
	own = controller->association;
	if (!unnamed || event->time - thread->disconnected_ns >= FOLLOWS_NS)
		unnamed = own && (own->closing.list || own->life.lost) ? NULL :
			  newest_unnamed(nvme, controller);
	if (unnamed && !unnamed->controller && unnamed->life.phase != PHASE_CLOSED &&
	    controller->transport != TRANSPORT_OTHER && !(own && own->knows_admin_queue)) {
		if (own && own->connection)
			connection_merge(own->connection, nvme_connection(nvme, unnamed));
		nvme_bind(controller, unnamed);
	}
	return controller->transport == TRANSPORT_RDMA ? nvme_association_of(nvme, controller) : NULL;
}

static void property_set(struct nvme *nvme, const struct event *event,
			 struct controller *controller)
{
	struct association *association = controller->association;
	bool shutdown = nvme_stops_controller(event, false);

	/* A controller is also written to as disabled on its way up. */
	if (!shutdown && (!nvme_stops_controller(event, true) ||
			  !(nvme_thread(nvme, event)->disconnected ||
			    (association && association->closing.list))))
		return;
	if (nvme->hosts[event->host].own_client ||
	    (!shutdown && association && known(association->building_ns)))
		return;
	association = going_association(nvme, event, controller);
	if (association) {
		association->closed_by_worker = shutdown && nvme_is_worker(event_process(event));
		nvme_end_closing(nvme, association, event->time, false);
	}
	controller->deleted_ns = shutdown ? event->time : UNKNOWN;
}

static void setup_cmd(void *state, const struct event *event)
{
	struct controller *controller = event_controller(state, event);
	struct nvme_capsule capsule = nvme_event_capsule(event);
	struct nvme_command *command;
	struct nvme *nvme = state;

	if (!controller)
		return;
	nvme_evidence(nvme, controller)->starts = true;
	if (capsule.op == NVME_CONNECT)
		nvme_client_connects(nvme, controller, nvme_connects_admin_queue(event), event->time);
	else if (capsule.op == NVME_PROPERTY_SET)
		property_set(nvme, event, controller);
	/* I/O queues may connect side by side. The controller is put to use after the last. */
	else if (controller->association && controller->association->has_io_queue &&
		 !(capsule.op & NVME_FABRICS) && capsule.op != NVME_KEEP_ALIVE)
		controller->association->building_ns = UNKNOWN;
	/* Another transport's commands are followed only to keep its target's half out too. */
	if (controller->transport == TRANSPORT_OTHER && !nvme->hosts[event->host].saw_executions)
		return;

	command = nvme_begin_attempt(nvme, event, controller,
				     nvme_disk(nvme, event->host, event_string(event, N_DISK)), &capsule);
	command->opens_controller = capsule.op == NVME_CONNECT && nvme_connects_admin_queue(event);
	thread_link(&nvme_thread(nvme, event)->sent, &command->half.thread);
}

/* An I/O command whose setup is not in the trace; or NULL. */
static struct nvme_command *command_unseen(struct nvme *nvme, const struct event *event,
					   struct controller *controller, u16 status)
{
	struct nvme_disk *disk = nvme_disk(nvme, event->host, event_string(event, N_DISK));
	struct nvme_thread *thread = nvme_thread(nvme, event);
	struct nvme_command *command;

	/* One that never left has a stale cid. The block layer says next whether it has failed. */
	if ((status & NVME_STATUS_CODE) == NVME_NEVER_SENT) {
		if (disk)
			disk->head->controller = controller;
		thread_unlink(&thread->completed);
		thread->unsent = disk;
		return NULL;
	}
	command = nvme_command_new(nvme, event, controller);
	command->half.capsule.qid = event_number(event, N_QID);
	command->half.capsule.cid = event_number(event, N_CID);
	command->half.disk = disk;
	command->half.flags |= REQUEST_BEGAN_EARLIER;
	command->attempts = 1;
	nvme_evidence(nvme, controller)->orphans = true;
	return command;
}

static void cancelled(struct nvme *nvme, const struct event *event, struct controller *controller)
{
	struct association *association = going_association(nvme, event, controller);

	if (!association)
		return;
	nvme_begin_closing(nvme, association, event->time);
	association->cancelled = association->closing.list;
}

static void complete_rq(void *state, const struct event *event)
{
	struct controller *controller = event_controller(state, event);
	u16 status = event_number(event, N_STATUS), qid = event_number(event, N_QID);
	struct nvme_command *command;
	struct nvme *nvme = state;
	bool final = !status || !qid || status & NVME_DO_NOT_RETRY ||
		     event_number(event, N_RETRIES) >= RETRIES_MAX;

	if (!controller)
		return;
	nvme_evidence(nvme, controller)->ends = true;
	if ((status & NVME_STATUS_CODE) == NVME_CANCELLED)
		cancelled(nvme, event, controller);
	command = nvme_command_find(nvme, controller, qid, event_number(event, N_CID));
	if (!command && qid && controller->transport != TRANSPORT_OTHER)
		command = command_unseen(nvme, event, controller, status);
	if (!command)
		return;
	if (command->opens_controller && !status && event_has(event, N_RESULT))
		controller->cntlid = (u16)event_number(event, N_RESULT);
	if (command->half.capsule.op == NVME_CONNECT)
		nvme_client_connected(nvme, controller, command->opens_controller, status,
				      event->time);
	command->half.status = status;
	nvme_keep(nvme, &command->half, event);
	if (status || command->half.flags & REQUEST_BEGAN_EARLIER) {
		struct nvme_thread *thread = nvme_thread(nvme, event);

		thread_link(&thread->completed, &command->half.thread);
		thread->unsent = NULL;
		thread->failed_command = status && qid && final;
	}
	nvme_command_end(nvme, command, event->time, final);
}

/* Only a PCIe controller has a queue in memory whose head could be logged. */
static void sq(void *state, const struct event *event)
{
	struct controller *controller = nvme_controller(state, event, SIDE_CLIENT,
							(u32)event_number(event, N_CTRL));

	if (controller && controller->transport == TRANSPORT_UNKNOWN)
		controller->transport = TRANSPORT_OTHER;
}

#define RESULT_TEXT	"qid={qid}, cmdid={cid}, res={result}, retries={retries}, *status={status}"

static const struct event_spec specs[] = {
	{ "nvme", "nvme_setup_cmd", setup_cmd, PROFILE_DEFAULT,
	  { CAPSULE_FIELDS }, { CAPSULE_TEXT("nvme{ctrl_id}", "") }, "ctrl_id qid cid opcode",
	  "which NVMe commands were sent" },
	{ "nvme", "nvme_complete_rq", complete_rq, PROFILE_DEFAULT,
	  { COMMAND_FIELDS, STRING("disk", N_DISK), NUMBER("result", N_RESULT),
	    NUMBER("retries", N_RETRIES), NUMBER("status", N_STATUS) },
	  { "nvme{ctrl_id}: disk={disk}, " RESULT_TEXT, "nvme{ctrl_id}: " RESULT_TEXT },
	  "ctrl_id qid cid status", "how NVMe commands ended" },
	{ "nvme", "nvme_sq", sq, PROFILE_FULL, { NUMBER("ctrl_id", N_CTRL) }, { "nvme{ctrl_id}:" } },
	{ "nvme", "nvme_async_event" },
	{}
};

const struct event_family nvme_client_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "client",
		.side = SIDE_CLIENT,
		.events = "-e nvme",
		.adds = "each command as its host sees it, over all its attempts and paths",
	},
	.specs = specs,
};
