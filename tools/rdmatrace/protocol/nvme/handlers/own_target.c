// SPDX-License-Identifier: GPL-2.0
/* This project's events for a target. They time the RDMA Read, and say why a controller went. */
#include "protocol/nvme/handlers/handlers.h"

static void queue_open(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_SERVER);
	struct nvme_queue queue = nvme_event_queue(event, SIDE_SERVER);
	bool replay = event_number(event, N_REPLAY);
	struct nvme *nvme = state;

	nvme->hosts[event->host].own_target = true;
	if (!controller || event_number(event, N_QID))
		return;
	if (!replay && !controller->association)
		controller->peer = NULL;
	nvme_target_opens(nvme, controller, &queue, replay ? UNKNOWN : event->time);
}

static void ctrl_close(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_SERVER);
	const struct submitter asker = { event_process(event) ?: "a process", event->pid };
	s64 reason = event_number(event, N_REASON);
	struct nvme *nvme = state;
	struct signal_origin at;

	nvme->hosts[event->host].own_target = true;
	if (!controller)
		return;
	controller->shut_down |= event_number(event, N_SHUTDOWN);
	at = nvme_own_origin(nvme, event);
	if (life_seems_up(&at) && reason == WHY_DEVICE_REMOVED)
		signal_device_removed(&at, at.connection->server_device);
	else if (life_seems_up(&at) && event_number(event, N_EXPIRED) && reason == WHY_CTRL_FATAL)
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_KEEP_ALIVE_TIMEOUT,
			      "the target's keep-alive timer ran out");
	nvme_target_closed(nvme, controller, event->time, reason == WHY_PEER_CLOSED,
			   reason == WHY_DELETED || reason == WHY_PORT_DISABLED ||
			   reason == WHY_UNLOAD ? &asker : NULL);
}

static void reject(void *state, const struct event *event)
{
	const char *reason = symbol_name(nvme_rejects, event_number(event, N_REASON));
	struct nvme_queue queue = nvme_event_queue(event, SIDE_SERVER);
	struct signal_origin at = nvme_refusal_origin(state, event->host, &queue, event->time);

	life_attempt_failed(&at, SIGNAL_CONNECT_REJECTED, "the target said %s",
			    reason ? reason : "no");
}

static void wc_error(void *state, const struct event *event)
{
	struct signal_origin at = nvme_own_origin(state, event);
	const char *op = event_string(event, N_NAME);
	s64 status = event_number(event, N_STATUS);

	/* The host's queue may be flushed before the target learns of the error that did it. */
	if (life_seems_up(&at) ||
	    (at.life && at.life->lost &&
	     event->time - at.life->lost_ns < SAME_FAILURE_NS + session_clock_slack(at.session)))
		signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(status),
			      "%s on the target's %s", wc_status_name(status),
			      op ? op : "work request");
}

static void recv_drop(void *state, const struct event *event)
{
	struct signal_origin at = nvme_own_origin(state, event);

	signal_printf(&at, SIGNAL_PROTOCOL_ERROR, CAUSE_REQUEST_DROPPED,
		      "the target dropped a command of %u bytes without a reply",
		      (u32)event_number(event, N_LENGTH));
}

static struct nvme_execution *step(struct nvme *nvme, const struct event *event)
{
	struct nvme_execution *exec = nvme_exec_find(nvme,
						     nvme_own_controller(nvme, event, SIDE_SERVER),
						     event_number(event, N_QID),
						     event_number(event, N_CID));

	if (exec)
		nvme_keep(nvme, &exec->half, event);
	return exec;
}

static void keep_only(void *state, const struct event *event)
{
	step(state, event);
}

/* Without the stock events, this and the response make the execution. */
static void receives(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_SERVER);
	struct nvme_capsule capsule = nvme_event_capsule(event);
	struct nvme *nvme = state;

	if (controller && !nvme->hosts[event->host].saw_executions &&
	    !(capsule.op & NVME_FABRICS) && capsule.op != NVME_ASYNC_EVENT)
		nvme_begin_exec(nvme, event, controller, &capsule);
}

static void maps(void *state, const struct event *event)
{
	struct nvme_execution *exec = step(state, event);

	/* The stock events give the offset too, once a bio has shown the size of a block. */
	if (exec && !exec->half.capsule.blocks &&
	    (exec->half.capsule.op == NVME_READ || exec->half.capsule.op == NVME_WRITE))
		exec->half.bytes = (u32)event_number(event, N_LENGTH);
}

static void responds(void *state, const struct event *event)
{
	struct nvme_execution *exec = step(state, event);

	if (!exec)
		return;
	exec->half.status = event_number(event, N_STATUS);
	/* ANA sends the command elsewhere, and it counts there. */
	exec->counted |= nvme_is_path_error(exec->half.status);
	nvme_exec_end(state, exec, event->time);
}

static void sq_wait(void *state, const struct event *event)
{
	struct nvme_execution *exec = step(state, event);

	if (exec)
		exec->waited = true;
}

static void fetches(void *state, const struct event *event)
{
	struct nvme_execution *exec = step(state, event);

	if (exec)
		exec->fetching_ns = event->time;
}

static void execute(void *state, const struct event *event)
{
	struct nvme_execution *exec = step(state, event);

	if (!exec)
		return;
	exec->started_ns = event->time;
	exec->fetched = known(exec->fetching_ns);
}

#define EVENT(name, handler, profile, ...) \
	{ "nvmet_rdma", "nvmet_rdma_" name, handler, profile, { __VA_ARGS__ } }
#define LIFE(name, handler, ...)	EVENT(name, handler, PROFILE_DEFAULT, __VA_ARGS__)

static const struct event_spec specs[] = {
	LIFE("queue_open", queue_open, OPEN_FIELDS),
	LIFE("ctrl_close", ctrl_close, NUMBER("ctrl_id", N_CTRL), REASON_FIELD,
	     NUMBER("shutdown", N_SHUTDOWN), NUMBER("keep_alive_expired", N_EXPIRED)),
	LIFE("reject", reject, REJECT_FIELD, ADDRESS("local", N_LOCAL), ADDRESS("peer", N_PEER)),
	LIFE("wc_error", wc_error, QUEUE_FIELDS, STRING("op", N_NAME), STATUS_FIELD),
	LIFE("qp_event", nvme_qp_event, QUEUE_FIELDS, SYMBOL("event", N_EVENT, qp_events)),
	LIFE("post_failed", nvme_post_failed, QUEUE_FIELDS, STRING("op", N_NAME),
	     NUMBER("error", N_ERROR)),
	LIFE("recv_drop", recv_drop, QUEUE_FIELDS, NUMBER("length", N_LENGTH)),
	LIFE("sq_wait", sq_wait, COMMAND_FIELDS),
	LIFE("read", fetches, COMMAND_FIELDS),
	LIFE("execute", execute, COMMAND_FIELDS),
	EVENT("recv", receives, PROFILE_FULL, COMMAND_FIELDS, NUMBER("opcode", N_OPCODE)),
	EVENT("map", maps, PROFILE_FULL, COMMAND_FIELDS, NUMBER("length", N_LENGTH)),
	EVENT("response", responds, PROFILE_FULL, COMMAND_FIELDS, NUMBER("nvme_status", N_STATUS)),
	EVENT("read_done", keep_only, PROFILE_FULL, COMMAND_FIELDS),
	/* A reject to the host follows the first, and the host reports the second. */
	LIFE("accept_failed", NULL), LIFE("rejected", NULL),
	LIFE("ctrl_open", NULL), LIFE("queue_close", NULL), LIFE("cm_event", NULL),
	EVENT("device_add", NULL, PROFILE_FULL), EVENT("queue_create", NULL, PROFILE_FULL),
	EVENT("queue_free", NULL, PROFILE_FULL), EVENT("wc_flush", NULL, PROFILE_FULL),
	EVENT("write", NULL, PROFILE_FULL), EVENT("write_done", NULL, PROFILE_FULL),
	EVENT("recv_not_live", NULL, PROFILE_FULL), EVENT("send_done", NULL, PROFILE_FULL),
	{}
};

const struct event_family nvme_own_target_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "server_transport",
		.side = SIDE_SERVER,
		.ours = true,
		.events = "-e nvmet_rdma",
		.adds = "the RDMA Read of any namespace, and why the target closed or refused a controller",
	},
	.proves_rdma = true,
	.specs = specs,
};
