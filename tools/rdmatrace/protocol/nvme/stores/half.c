// SPDX-License-Identifier: GPL-2.0
/* Commands and executions, and the keys that they are found by. */
#include <stdlib.h>

#include "protocol/nvme/stores/state.h"

/* A Linux client's cid is a generation over a tag. Linux 5.10 logs only the tag at the end. */
#define TAG_MASK	0xfff

static void half_init(struct nvme_half *half, const struct event *event,
		      struct controller *controller)
{
	half->controller = controller;
	half->capsule.op = NVME_OP_UNKNOWN;
	half->bytes = UNKNOWN;
	half->offset = UNKNOWN;
	half->salt = hash64(event->own_time) + controller->id;
}

static void half_release(struct nvme_half *half)
{
	thread_unlink(&half->thread);
	pending_remove(&half->pending);
	request_events_free(&half->events);
}

struct nvme_command *nvme_command_new(struct nvme *nvme, const struct event *event,
				      struct controller *controller)
{
	struct nvme_command *command = xzalloc(sizeof(*command));

	half_init(&command->half, event, controller);
	command->start_ns = UNKNOWN;
	command->first_sent_ns = UNKNOWN;
	command->sent_ns = UNKNOWN;
	command->end_ns = UNKNOWN;
	command->mr_since_ns = UNKNOWN;
	return command;
}

struct nvme_command *nvme_command_find(struct nvme *nvme, const struct controller *controller,
				       u16 qid, u16 cid)
{
	return table_get(&nvme->commands_by_id, (uintptr_t)controller, key_pair(qid, cid & TAG_MASK));
}

void nvme_command_send(struct nvme *nvme, struct nvme_command *command, s64 time_ns)
{
	struct nvme_half *half = &command->half;

	command->start_ns = min_known(command->start_ns, time_ns);
	command->first_sent_ns = command->attempts > 1 ? command->first_sent_ns : time_ns;
	command->sent_ns = time_ns;
	command->end_ns = UNKNOWN;
	command->delivered = false;
	command->responded = false;
	command->found_no_path = false;
	command->error = 0;
	half->status = 0;
	table_remove(&nvme->commands_by_range, &half->by_range);
	table_add(&nvme->commands_by_id, &half->by_id, (uintptr_t)half->controller,
		  key_pair(half->capsule.qid, half->capsule.cid & TAG_MASK));
	table_add(&nvme->commands_by_wire, &half->by_wire, 0, nvme_wire_key(&half->capsule));
	pending_move(&half->pending, &nvme->sent, time_ns);
	pending_move(&command->on_controller, &half->controller->in_flight, time_ns);
}

void nvme_command_leave_queue(struct nvme *nvme, struct nvme_command *command, s64 time_ns)
{
	table_remove(&nvme->commands_by_id, &command->half.by_id);
	pending_remove(&command->on_controller);
	if (known(command->mr_since_ns))
		session_mr_released(nvme->session, PROTOCOL_NVME,
				    max64(time_ns, command->mr_since_ns) - command->mr_since_ns);
	command->mr_since_ns = UNKNOWN;
}

/* An execution that is still running stays, to take its own last events. */
void nvme_command_unjoin(struct nvme *nvme, struct nvme_command *command)
{
	struct nvme_execution *exec = command->exec;

	if (!exec)
		return;
	request_events_move(&command->half.events, &exec->half.events);
	command->executions += nvme_exec_ran(exec);
	command->exec = NULL;
	exec->command = NULL;
	exec->counted = true;
	if (exec->half.pending.list != &nvme->running)
		nvme_exec_free(nvme, exec);
}

void nvme_command_free(struct nvme *nvme, struct nvme_command *command)
{
	nvme_command_unjoin(nvme, command);
	nvme_command_leave_queue(nvme, command, UNKNOWN);
	table_remove(&nvme->commands_by_wire, &command->half.by_wire);
	table_remove(&nvme->commands_by_range, &command->half.by_range);
	half_release(&command->half);
	free(command);
}

struct nvme_execution *nvme_exec_new(struct nvme *nvme, const struct event *event,
				     struct controller *controller,
				     const struct nvme_capsule *capsule)
{
	struct nvme_execution *exec = xzalloc(sizeof(*exec));

	half_init(&exec->half, event, controller);
	exec->half.capsule = *capsule;
	exec->generation = controller->generation;
	exec->arrived_ns = event->time;
	exec->fetching_ns = UNKNOWN;
	exec->started_ns = UNKNOWN;
	exec->done_ns = UNKNOWN;
	table_add(&nvme->execs_by_id, &exec->half.by_id, (uintptr_t)controller,
		  key_pair(capsule->qid, capsule->cid));
	pending_move(&exec->half.pending, &nvme->running, event->time);
	return exec;
}

struct nvme_execution *nvme_exec_find(struct nvme *nvme, const struct controller *controller,
				      u16 qid, u16 cid)
{
	return table_get(&nvme->execs_by_id, (uintptr_t)controller, key_pair(qid, cid));
}

void nvme_exec_free(struct nvme *nvme, struct nvme_execution *exec)
{
	if (exec->command)
		exec->command->exec = NULL;
	table_remove(&nvme->execs_by_id, &exec->half.by_id);
	table_remove(&nvme->execs_by_wire, &exec->half.by_wire);
	table_remove(&nvme->execs_by_range, &exec->half.by_range);
	half_release(&exec->half);
	free(exec);
}
