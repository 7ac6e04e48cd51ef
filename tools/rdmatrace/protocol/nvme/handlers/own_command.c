// SPDX-License-Identifier: GPL-2.0
/*
 * This project's events for a client's commands. Beside the stock events they add
 * the MRs. Alone they make the commands too, which then have no disk and no range.
 */
#include "protocol/nvme/handlers/handlers.h"

static bool stands_alone(const struct nvme *nvme, const struct event *event)
{
	return !nvme->hosts[event->host].saw_commands;
}

static struct nvme_command *step(struct nvme *nvme, const struct event *event)
{
	struct nvme_command *command = nvme_command_find(nvme,
							 nvme_own_controller(nvme, event, SIDE_CLIENT),
							 event_number(event, N_QID),
							 event_number(event, N_CID));

	if (command)
		nvme_keep(nvme, &command->half, event);
	return command;
}

void nvme_own_step(void *state, const struct event *event)
{
	step(state, event);
}

void nvme_own_map(void *state, const struct event *event)
{
	if (stands_alone(state, event))
		nvme_thread(state, event)->mapped_bytes = event_number(event, N_LENGTH);
	else
		step(state, event);
}

/* The MR goes back to its pool when the attempt ends. */
static void take_mr(struct nvme *nvme, struct nvme_command *command, s64 time_ns)
{
	if (!command || known(command->mr_since_ns))
		return;
	session_mr_registered(nvme->session, PROTOCOL_NVME);
	command->mr_since_ns = time_ns;
	command->mrs++;
}

void nvme_own_reg(void *state, const struct event *event)
{
	if (stands_alone(state, event))
		nvme_thread(state, event)->registered = true;
	else
		take_mr(state, step(state, event), event->time);
}

void nvme_own_send(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_CLIENT);
	struct nvme_capsule capsule = nvme_event_capsule(event);
	struct nvme_command *command;
	struct nvme_thread *thread;

	if (!stands_alone(state, event) || !controller) {
		step(state, event);
		return;
	}
	thread = nvme_thread(state, event);
	/* The event does not say which fabrics command it is. */
	if (!(capsule.op & NVME_FABRICS)) {
		command = nvme_begin_attempt(state, event, controller, NULL, &capsule);
		if (capsule.op == NVME_READ || capsule.op == NVME_WRITE)
			command->half.bytes = thread->mapped_bytes ?: UNKNOWN;
		if (thread->registered)
			take_mr(state, command, event->time);
	}
	thread->mapped_bytes = 0;
	thread->registered = false;
}

/* A queue is drained after it has closed, and may still deliver a response. */
static struct nvme_command *cancelled_in_vain(struct nvme *nvme, const struct event *event)
{
	const struct controller *controller = nvme_own_controller(nvme, event, SIDE_CLIENT);
	struct nvme_command *command;

	pending_for_each_reverse(command, &nvme->retrying, half.pending) {
		if (command->half.controller != controller)
			break;
		if (command->half.capsule.qid == event_number(event, N_QID) &&
		    command->half.capsule.cid == event_number(event, N_CID))
			return command;
	}
	return NULL;
}

/*
 * A command ends with both its response and its Send's completion, in either order.
 * Nothing here says whether the host retries an error, so only a path's is taken to be.
 */
static void end_if_whole(struct nvme *nvme, struct nvme_command *command, const struct event *event)
{
	if (command->responded && (command->delivered || !nvme->hosts[event->host].saw_send_done))
		nvme_command_end(nvme, command, event->time,
				 !command->half.capsule.qid ||
				 !nvme_is_path_error(command->half.status));
}

void nvme_own_send_done(void *state, const struct event *event)
{
	struct nvme_command *command = step(state, event);
	struct nvme *nvme = state;

	nvme->hosts[event->host].saw_send_done = true;
	if (!command || !stands_alone(nvme, event) || event_number(event, N_STATUS) != WC_SUCCESS)
		return;
	command->delivered = true;
	end_if_whole(nvme, command, event);
}

void nvme_own_response(void *state, const struct event *event)
{
	struct nvme_command *command = step(state, event);

	if (!stands_alone(state, event))
		return;
	command = command ?: cancelled_in_vain(state, event);
	if (!command)
		return;
	nvme_evidence(state, command->half.controller)->ends = true;
	command->half.status = event_number(event, N_STATUS);
	command->responded = true;
	end_if_whole(state, command, event);
}

void nvme_own_queue_close(void *state, const struct event *event)
{
	struct controller *controller = nvme_own_controller(state, event, SIDE_CLIENT);
	struct nvme_command *command;

	if (!stands_alone(state, event) || !controller)
		return;
	pending_for_each(command, &controller->in_flight, on_controller) {
		if (command->half.capsule.qid != event_number(event, N_QID))
			continue;
		command->half.status = NVME_CANCELLED;
		nvme_command_end(state, command, event->time, !command->half.capsule.qid);
	}
}
