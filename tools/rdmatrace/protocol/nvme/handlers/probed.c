// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for stock drivers: see nvme_probes.c. They add the cause of a loss, which
 * the connection manager's events then show.
 *
 * Example: a worker runs nvme0's timeout handler for a Keep Alive, and the same worker
 * then moves nvme0 from LIVE to RESETTING. So the Keep Alive began the recovery.
 */
#include "model/probe.h"
#include "protocol/nvme/handlers/handlers.h"
#include "protocol/recording.h"

#define STATE_LIVE	1
/* A driver logs a line between the two calls, which may go to a slow console. */
#define FOLLOWS_NS	NSEC_PER_SEC

static void note_reason(struct nvme *nvme, const struct event *event, enum nvme_reason reason)
{
	nvme_thread(nvme, event)->probed = (struct probed_reason){
		reason, event_number(event, N_STATUS), event->time
	};
}

static struct probed_reason take_reason(struct nvme *nvme, const struct event *event)
{
	struct nvme_thread *thread = nvme_thread(nvme, event);
	struct probed_reason probed = thread->probed;

	thread->probed.reason = WHY_UNKNOWN;
	return event->time - probed.time_ns < FOLLOWS_NS ? probed : (struct probed_reason){};
}

static struct association *association_of(struct nvme *nvme, const struct event *event,
					  enum side side)
{
	struct controller *controller = nvme_own_controller(nvme, event, side);

	if (!controller)
		return NULL;
	/* One that a target has closed stays closed. */
	return side == SIDE_SERVER && controller->generation ? controller->association :
							       nvme_association_of(nvme, controller);
}

/* The recorder's note of a controller, which has its address, may not have been read yet. */
static struct association *client_association(struct nvme *nvme, const struct event *event)
{
	struct controller *controller = nvme_controller(nvme, event, SIDE_CLIENT,
							(u32)event_number(event, N_CTRL));

	if (controller)
		nvme_is_rdma(nvme, controller, event->time);
	return association_of(nvme, event, SIDE_CLIENT);
}

static void wc_status(void *state, const struct event *event)
{
	note_reason(state, event, WHY_COMPLETION);
}

/* An idle controller gets no connection by this. */
static void client_state(void *state, const struct event *event)
{
	struct nvme *nvme = state;
	const struct controller *controller =
		table_get(&nvme->controllers, key_pair(event->host, SIDE_CLIENT),
			  (u32)event_number(event, N_CTRL));
	struct association *association = controller ? controller->association : NULL;
	struct nvme_queue queue = nvme_event_queue(event, SIDE_CLIENT);
	const struct listed_connection *listed =
		recording_connection(nvme->session, event->host, queue.device, queue.qp_number);

	if (!association || !association->connection || !queue.device ||
	    known(connection_resolve(association->connection)->qp_number))
		return;
	queue.client = listed ? listed->local : association->client;
	queue.server = listed ? listed->remote : association->server;
	nvme_describe_association(nvme, association, &queue);
}

static void timeout(void *state, const struct event *event)
{
	struct association *association = client_association(state, event);
	struct controller *controller = association ? association->controller : NULL;
	u16 qid = event_number(event, N_DISK) ? event_number(event, N_QUEUE) + 1 : 0;
	bool keep_alive = !qid && (NVME_ADMIN | (u8)event_number(event, N_OPCODE)) == NVME_KEEP_ALIVE;
	struct nvme_command *command;

	if (!controller)
		return;
	command = nvme_command_find(state, controller, qid, event_number(event, N_CID));
	if (command)
		nvme_keep(state, &command->half, event);
	if (event_number(event, N_STATE) != STATE_LIVE)
		return;
	controller->timeout_ms = command && known(command->sent_ns) ?
				 (event->time - command->sent_ns) / NSEC_PER_MSEC : 0;
	controller->timed_out_unacknowledged = event_number(event, N_VALUE) > 1;
	note_reason(state, event, keep_alive ? WHY_KEEP_ALIVE : WHY_TIMEOUT);
}

/* With no reason noted, it is a reset, or the connection manager has given the cause. */
static void recovery(void *state, const struct event *event)
{
	struct probed_reason probed = take_reason(state, event);
	struct association *association = probed.reason ? client_association(state, event) : NULL;
	struct signal_origin at = nvme_origin(state, association, SIDE_CLIENT, event->time);

	if (!association || !life_seems_up(&at) || !association->controller)
		return;
	nvme_begin_closing(state, association, event->time);
	association->cancelled = true;
	nvme_signal_reason(&at, association, probed.reason, probed.status);
}

static void reconnect(void *state, const struct event *event)
{
	struct nvme *nvme = state;
	struct signal_origin at;

	if (nvme->hosts[event->host].saw_cm)
		return;
	at = nvme_origin(nvme, client_association(nvme, event), SIDE_CLIENT, event->time);
	if (at.life && !known(at.life->phase_ns))
		life_lost(&at, "it was reconnecting when the recording began");
}

static void qp_event(struct nvme *nvme, const struct event *event, enum side side)
{
	s64 kind = event_number(event, N_EVENT);
	struct signal_origin at;

	if (!is_fatal_qp_event(kind))
		return;
	at = nvme_origin(nvme, side == SIDE_CLIENT ? client_association(nvme, event) :
						     association_of(nvme, event, side),
			 side, event->time);
	if (life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR, "the %s's queue pair reported %s",
			      side == SIDE_CLIENT ? "host" : "target", qp_event_name(kind));
}

static void client_qp_event(void *state, const struct event *event)
{
	qp_event(state, event, SIDE_CLIENT);
}

static void target_qp_event(void *state, const struct event *event)
{
	qp_event(state, event, SIDE_SERVER);
}

static struct signal_origin target_origin(struct nvme *nvme, const struct event *event)
{
	return nvme_origin(nvme, association_of(nvme, event, SIDE_SERVER), SIDE_SERVER, event->time);
}

static void keep_alive_expires(void *state, const struct event *event)
{
	struct signal_origin at = target_origin(state, event);

	take_reason(state, event);
	if (life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_KEEP_ALIVE_TIMEOUT,
			      "the target's keep-alive timer ran out");
}

static void target_fails(void *state, const struct event *event)
{
	struct probed_reason probed = take_reason(state, event);
	struct signal_origin at = target_origin(state, event);

	if (probed.reason == WHY_COMPLETION)
		life_completion_failed(&at, probed.status);
}

#define PROBED(name, handler, ...) \
	{ PROBE_SYSTEM, "probe_" name, handler, PROFILE_DEFAULT, { __VA_ARGS__ } }
#define CTRL_FIELD	NUMBER("ctrl_id", N_CTRL)

static const struct event_spec specs[] = {
	PROBED("wc_status", wc_status, NUMBER("status", N_STATUS)),
	PROBED("nvme_state", client_state, CTRL_FIELD, NUMBER("qp_num", N_QP),
	       STRING("device", N_DEVICE)),
	PROBED("nvme_timeout", timeout, CTRL_FIELD, NUMBER("state", N_STATE),
	       NUMBER("hw_queue", N_QUEUE), NUMBER("cid", N_CID), NUMBER("opcode", N_OPCODE),
	       NUMBER("awaited", N_VALUE), NUMBER("namespace", N_DISK)),
	PROBED("nvme_recovery", recovery, CTRL_FIELD),
	PROBED("nvme_reconnect", reconnect, CTRL_FIELD),
	PROBED("nvme_qp_event", client_qp_event, CTRL_FIELD, NUMBER("event", N_EVENT)),
	PROBED("nvmet_keep_alive", keep_alive_expires, CTRL_FIELD),
	PROBED("nvmet_fatal", target_fails, CTRL_FIELD),
	PROBED("nvmet_qp_event", target_qp_event, CTRL_FIELD, NUMBER("event", N_EVENT)),
	{}
};

const struct event_family nvme_probed_family = {
	.coverage = { .protocol = PROTOCOL_NVME, .adds = "why a controller was reset" },
	.specs = specs,
};
