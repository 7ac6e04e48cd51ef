// SPDX-License-Identifier: GPL-2.0
/* This project's events for a client. They name the controller, and say why it failed. */
#include "lib/units.h"
#include "protocol/nvme/handlers/handlers.h"

enum { CTRL_NEW, CTRL_LIVE, CTRL_RESETTING, CTRL_CONNECTING };

static const struct symbol states[] = {
	{ "NEW", CTRL_NEW }, { "LIVE", CTRL_LIVE }, { "RESETTING", CTRL_RESETTING },
	{ "CONNECTING", CTRL_CONNECTING }, { "DELETING", 4 }, { "DELETING_NOIO", 5 }, { "DEAD", 6 },
	{}
};

static struct association *event_association(struct nvme *nvme, const struct event *event)
{
	struct controller *controller = nvme_own_controller(nvme, event, SIDE_CLIENT);

	nvme->hosts[event->host].own_client = true;
	return controller ? nvme_association_of(nvme, controller) : NULL;
}

static struct signal_origin event_origin(struct nvme *nvme, const struct event *event)
{
	return nvme_origin(nvme, event_association(nvme, event), SIDE_CLIENT, event->time);
}

static void ctrl_connect(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_CLIENT);
	struct nvme_queue ends = nvme_event_queue(event, SIDE_CLIENT);
	struct association *own = controller ? controller->association : NULL;
	struct signal_origin at;

	if (!controller)
		return;
	controller->deleted_ns = UNKNOWN;
	controller->subsystem = event_string(event, N_NAME);
	if (!own || own->life.phase == PHASE_CLOSED || own->controller != controller) {
		/* Attempts that keep failing are one story, each under a new controller. */
		own = nvme_associations_with(state, event->host, SIDE_CLIENT, &ends.server);
		while (own && (own->controller || own->life.phase != PHASE_DOWN))
			own = nvme_association_next(own);
		if (own)
			own->life.lost = true;
		nvme_bind(controller, own ? own : nvme_association_new(state, event->host, SIDE_CLIENT,
								       ends.client, ends.server));
	} else if (!own->server.host) {
		nvme_association_set_ends(state, own, ends.client, ends.server);
	}
	at = event_origin(state, event);
	/* The recording has begun in the middle of an outage. */
	if (at.life && !known(at.life->phase_ns) && event_number(event, N_VALUE))
		life_lost(&at, NULL);
	life_connecting(&at, UNKNOWN, "the host is connecting the controller's queues");
}

static void ctrl_open(void *state, const struct event *event)
{
	struct association *association = event_association(state, event);
	struct signal_origin at = event_origin(state, event);
	s64 ctrl_state = event_number(event, N_STATE);

	if (!association || !association->controller)
		return;
	if (!association->server.host)
		nvme_association_set_ends(state, association, association->client,
					  nvme_event_queue(event, SIDE_CLIENT).server);
	association->controller->cntlid = (u16)event_number(event, N_CNTLID);
	association->controller->subsystem = event_string(event, N_NAME);
	association->knows_admin_queue = true;
	if (!event_number(event, N_REPLAY))
		life_up(&at);
	else if (!known(at.life->phase_ns) && ctrl_state == CTRL_CONNECTING)
		life_lost(&at, "it was reconnecting when the recording began");
}

static void queue_open(void *state, const struct event *event)
{
	struct association *association = event_association(state, event);
	struct nvme_queue queue = nvme_event_queue(event, SIDE_CLIENT);

	if (association && !event_number(event, N_QID))
		nvme_describe_association(state, association, &queue);
}

static void attempt_failed(void *state, const struct event *event)
{
	struct signal_origin at = event_origin(state, event);

	if (event_number(event, N_STATUS))
		nvme_signal_connect_status(&at, (u16)event_number(event, N_STATUS));
	else
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED, "the attempt ended with %s",
				    errno_name((s32)event_number(event, N_ERROR)));
}

static void cm_event(void *state, const struct event *event)
{
	struct association *association = event_association(state, event);
	struct nvme_queue ends = nvme_event_queue(event, SIDE_CLIENT);
	enum cm_event kind = event_number(event, N_EVENT);
	struct signal_origin at;

	/* This is how the target's events find the association. */
	if (kind == CM_ADDR_RESOLVED && association)
		nvme_queue_new(state, ~(u64)(u32)event_number(event, N_QID), (uintptr_t)association,
			       SIDE_CLIENT, ends.client, association->server)->association = association;
	/* An event of its own follows a reject, and has NVMe's reason too. */
	if (!cm_event_ends_attempt(kind) || kind == CM_REJECTED)
		return;
	at = event_origin(state, event);
	if (at.life && at.life->phase == PHASE_CONNECTING)
		life_attempt_ended(&at, kind, (s32)event_number(event, N_CM_STATUS));
}

static void rejected(void *state, const struct event *event)
{
	const char *reason = event_number(event, N_REASON) ?
			     symbol_name(nvme_rejects, event_number(event, N_REASON)) : NULL;
	struct signal_origin at = event_origin(state, event);

	life_attempt_failed(&at, SIGNAL_CONNECT_REJECTED, "%s%s%s",
			    reject_reason_text((s32)event_number(event, N_CM_STATUS)),
			    reason ? ": " : "", reason ? reason : "");
}

static void timeout(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_CLIENT);
	struct nvme_command *command = nvme_command_find(state, controller,
							 event_number(event, N_QID),
							 event_number(event, N_CID));

	if (command)
		nvme_keep(state, &command->half, event);
	if (!controller)
		return;
	controller->timeout_ms = event_number(event, N_LENGTH);
	/* The Send's completion and the response are both still to come. */
	controller->timed_out_unacknowledged = event_number(event, N_VALUE) > 1;
}

static void signal_timeout(const struct signal_origin *at, const struct controller *controller,
			   bool keep_alive)
{
	bool unacknowledged = controller->timed_out_unacknowledged;

	signal_printf(at, SIGNAL_OTHER_CAUSE,
		      keep_alive ? CAUSE_KEEP_ALIVE_TIMEOUT : CAUSE_COMMAND_TIMEOUT,
		      "%s timed out%s%s%s", keep_alive ? "a Keep Alive" : "a command",
		      controller->timeout_ms ? " after " : "",
		      controller->timeout_ms ?
		      format_duration(controller->timeout_ms * NSEC_PER_MSEC).text : "",
		      !controller->timeout_ms ? "" :
		      unacknowledged ? ", and the target's adapter had not acknowledged it" :
				       ", though the target's adapter had acknowledged it");
}

void nvme_signal_reason(const struct signal_origin *at, const struct association *association,
			u64 reason, s64 status)
{
	static const struct {
		enum cause cause;
		const char *phrase;
	} plain[] = {
		[WHY_ADDRESS_CHANGED] = { CAUSE_ADDRESS_CHANGED,
					  "the host's address moved to another port" },
		[WHY_CM_EVENT] = { CAUSE_CM_ERROR, "the connection manager reported an error" },
		[WHY_BAD_CID] = { CAUSE_PROTOCOL_ERROR, "the target answered an unknown command" },
		[WHY_BAD_RKEY] = { CAUSE_PROTOCOL_ERROR, "the target invalidated the wrong key" },
		[WHY_SHORT_RESPONSE] = { CAUSE_PROTOCOL_ERROR, "the target's response was too short" },
		[WHY_POST_FAILED] = { CAUSE_POST_FAILED, "the host's adapter refused a post" },
	};

	if (reason == WHY_PEER_CLOSED)
		signal_plain(at, SIGNAL_PEER_CLOSED, "the target disconnected");
	else if (reason == WHY_DEVICE_REMOVED)
		signal_device_removed(at, at->connection->client_device);
	else if (reason == WHY_COMPLETION)
		life_completion_failed(at, status);
	else if (reason == WHY_KEEP_ALIVE ||
		 (reason == WHY_TIMEOUT && !nvme_signal_stall(at, association->stall, true)))
		signal_timeout(at, association->controller, reason == WHY_KEEP_ALIVE);
	else if (reason < ARRAY_SIZE(plain) && plain[reason].phrase)
		signal_printf(at, SIGNAL_OTHER_CAUSE, plain[reason].cause, "%s", plain[reason].phrase);
}

static void recovery(void *state, const struct event *event)
{
	struct association *association = event_association(state, event);
	struct signal_origin at = event_origin(state, event);

	if (!life_seems_up(&at) || !association->controller)
		return;
	nvme_begin_closing(state, association, event->time);
	nvme_signal_reason(&at, association, event_number(event, N_REASON),
			   event_number(event, N_STATUS));
	association->peer_closed = false;
	nvme_end_closing(state, association, event->time, event_number(event, N_REASON) != WHY_RESET);
}

/* Recovery repeats the first bad completion's status, but a flush can overtake the error. */
static void wc_error(void *state, const struct event *event)
{
	struct signal_origin at = event_origin(state, event);
	s64 status = event_number(event, N_STATUS);

	if (at.life && at.life->lost && event->time - at.life->lost_ns < SAME_FAILURE_NS)
		signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(status),
			      "a work request completed with %s", wc_status_name(status));
}

static void ctrl_close(void *state, const struct event *event)
{
	struct association *association = event_association(state, event);
	struct signal_origin at = event_origin(state, event);
	s64 reason = event_number(event, N_REASON);

	if (!association || !association->controller)
		return;
	association->controller->deleted_ns = event->time;
	if (reason == WHY_DEVICE_REMOVED) {
		recovery(state, event);
	} else if (reason == WHY_GAVE_UP) {
		at.life->refused = false;
		life_attempt_failed(&at, SIGNAL_CONNECT_FAILED,
				    "the host gave up reconnecting, and deleted the controller");
	} else if (reason != WHY_CONNECT_FAILED) {
		nvme_end_closing(state, association, event->time, false);
		life_closed(&at);
	}
	if (at.life->phase == PHASE_DOWN)
		association->controller = NULL;
}

#define LIFE(name, handler, ...) \
	{ "nvme_rdma", "nvme_rdma_" name, handler, PROFILE_DEFAULT, { __VA_ARGS__ } }
#define STEP(name, handler, ...) \
	{ "nvme_rdma", "nvme_rdma_" name, handler, PROFILE_FULL, { COMMAND_FIELDS, __VA_ARGS__ } }
#define CTRL_FIELDS \
	NUMBER("ctrl_id", N_CTRL), ADDRESS("peer", N_PEER), STRING("subsysnqn", N_NAME)
#define FAILED_FIELDS \
	NUMBER("ctrl_id", N_CTRL), NUMBER("error", N_ERROR), NUMBER("nvme_status", N_STATUS)

static const struct event_spec specs[] = {
	LIFE("ctrl_connect", ctrl_connect, CTRL_FIELDS, NUMBER("attempt", N_VALUE)),
	LIFE("ctrl_open", ctrl_open, CTRL_FIELDS, NUMBER("cntlid", N_CNTLID),
	     SYMBOL("state", N_STATE, states), NUMBER("replay", N_REPLAY)),
	LIFE("ctrl_failed", attempt_failed, FAILED_FIELDS),
	LIFE("cm_failed", attempt_failed, FAILED_FIELDS),
	LIFE("connect_failed", attempt_failed, FAILED_FIELDS),
	LIFE("recovery", recovery, QUEUE_FIELDS, REASON_FIELD, STATUS_FIELD),
	LIFE("ctrl_close", ctrl_close, NUMBER("ctrl_id", N_CTRL), REASON_FIELD),
	LIFE("cm_event", cm_event, QUEUE_FIELDS, SYMBOL("cm_event", N_EVENT, cm_events),
	     NUMBER("cm_status", N_CM_STATUS), ADDRESS("local", N_LOCAL)),
	LIFE("rejected", rejected, QUEUE_FIELDS, NUMBER("cm_status", N_CM_STATUS), REJECT_FIELD),
	LIFE("queue_open", queue_open, OPEN_FIELDS),
	LIFE("qp_event", nvme_qp_event, QUEUE_FIELDS, SYMBOL("event", N_EVENT, qp_events)),
	LIFE("post_failed", nvme_post_failed, QUEUE_FIELDS, STRING("op", N_NAME),
	     NUMBER("error", N_ERROR)),
	LIFE("timeout", timeout, COMMAND_FIELDS, NUMBER("timeout_ms", N_LENGTH),
	     NUMBER("awaited", N_VALUE)),
	LIFE("wc_error", wc_error, NUMBER("ctrl_id", N_CTRL), STATUS_FIELD),
	LIFE("reconnect_wait", NULL),
	LIFE("queue_close", nvme_own_queue_close, QUEUE_FIELDS),
	STEP("map", nvme_own_map, NUMBER("length", N_LENGTH)),
	STEP("reg", nvme_own_reg),
	STEP("send", nvme_own_send, NUMBER("opcode", N_OPCODE)),
	STEP("send_done", nvme_own_send_done, STATUS_FIELD),
	STEP("response", nvme_own_response, NUMBER("nvme_status", N_STATUS)),
	STEP("reg_done", nvme_own_step),
	STEP("remote_inv", nvme_own_step), STEP("local_inv", nvme_own_step),
	STEP("local_inv_done", nvme_own_step), STEP("mr_release", nvme_own_step),
	{ "nvme_rdma", "nvme_rdma_wc_flush" },
	{ "nvme_rdma", "nvme_rdma_reg_skipped" },
	{}
};

const struct event_family nvme_own_client_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "client_transport",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "-e nvme_rdma",
		.adds = "why a controller was reset or could not connect",
	},
	.proves_rdma = true,
	.specs = specs,
};
