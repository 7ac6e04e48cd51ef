// SPDX-License-Identifier: GPL-2.0
/*
 * When commands and executions are handed out. They move through these lists:
 *
 *   sent               in flight
 *   retrying           its attempt failed in a way that makes the client send it again
 *   failed             for good on this disk, though dm-multipath may yet try another
 *   moved              ended on another path, before its first is known to be lost
 *   answered           with two clocks, the target's events may still follow
 *   running            an execution in flight
 *   done               an execution that no command has claimed yet
 *   unproven_commands, unproven_execs
 *                      ended on a controller that is not known to be RDMA's
 *
 * Example: a write is cancelled when its queue closes, and moves to retrying. Seven
 * seconds later the same range is sent on another path, which moves it back to
 * sent. It is handed out once, with two attempts and seven seconds of retry.
 */
#include "protocol/nvme/joins/joins.h"

#define UNPROVEN_MAX	32768
#define FAILED_WAIT_NS	NSEC_PER_SEC
/* A client resends all that waits as soon as any path works. */
#define RESEND_NS	NSEC_PER_SEC

#define command_due(list, until_ns, limit) \
	pending_due(list, until_ns, limit, struct nvme_command, half.pending)
#define exec_due(list, until_ns, limit) \
	pending_due(list, until_ns, limit, struct nvme_execution, half.pending)

/* The file that could prove a controller is not being read while clocks are compared. */
static bool counts(struct nvme *nvme, struct controller *controller, s64 now_ns)
{
	if (nvme_is_rdma(nvme, controller, now_ns))
		return true;
	return session_is_preview(nvme->session) && controller->transport == TRANSPORT_UNKNOWN;
}

/* An admin command that is refused was answered: clients probe for features that way. */
static enum outcome outcome_of(const struct nvme_half *half)
{
	return half->status && (nvme_is_io(half->capsule.op) || nvme_is_path_error(half->status)) ?
	       OUTCOME_FAILED : OUTCOME_OK;
}

/* False if it is kept, until its controller's transport is known. */
static bool release_half(struct nvme *nvme, struct nvme_half *half, struct pending_list *unproven)
{
	struct controller *controller = half->controller;

	if (controller->transport != TRANSPORT_UNKNOWN || session_is_preview(nvme->session))
		return true;
	controller->uncounted += nvme_is_io(half->capsule.op);
	pending_move(&half->pending, unproven, 0);
	return false;
}

static void release_command(struct nvme *nvme, struct nvme_command *command)
{
	if (counts(nvme, command->half.controller, command->end_ns))
		nvme_emit_command(nvme, command, outcome_of(&command->half));
	if (release_half(nvme, &command->half, &nvme->unproven_commands)) {
		nvme_command_free(nvme, command);
		return;
	}
	table_remove(&nvme->commands_by_wire, &command->half.by_wire);
	table_remove(&nvme->commands_by_range, &command->half.by_range);
}

void nvme_command_end(struct nvme *nvme, struct nvme_command *command, s64 time_ns, bool final)
{
	struct nvme_half *half = &command->half;

	command->end_ns = time_ns;
	nvme_command_leave_queue(nvme, command, time_ns);
	if (!half->status && half->disk)
		half->disk->head->served_ns = max64(half->disk->head->served_ns, command->sent_ns);
	if (!final || (nvme_is_io(half->capsule.op) && nvme_is_path_error(half->status))) {
		table_add(&nvme->commands_by_range, &half->by_range,
			  nvme_range_key(half->controller->host, half->capsule.op),
			  half->capsule.slba);
		pending_move(&half->pending, final ? &nvme->failed : &nvme->retrying, time_ns);
	} else if (nvme_is_path_error(half->status)) {
		/* By then the loss that cancelled it has been signalled. */
		pending_move(&half->pending, &nvme->failed, time_ns);
	} else if (command->left && command->left->closing.list) {
		table_remove(&nvme->commands_by_range, &half->by_range);
		pending_move(&half->pending, &nvme->moved, time_ns);
	} else if (session_clock_slack(nvme->session) || half->flags & REQUEST_BEGAN_EARLIER) {
		table_remove(&nvme->commands_by_range, &half->by_range);
		pending_move(&half->pending, &nvme->answered, time_ns);
	} else {
		release_command(nvme, command);
	}
}

void nvme_command_give_up(struct nvme *nvme, struct nvme_command *command, s64 time_ns, int error)
{
	command->found_no_path = true;
	command->error = error;
	command->half.status = command->half.status ?: NVME_NEVER_SENT;
	nvme_command_end(nvme, command, max64(time_ns, command->end_ns), true);
}

/* Whether the client's own events cover @exec, so that its request is counted there. */
static bool client_counts(const struct nvme *nvme, const struct nvme_execution *exec)
{
	const struct controller *client = exec->half.controller->peer;

	if (exec->command || exec->counted)
		return true;
	return client && (!known(exec->done_ns) || exec->done_ns >= client->first_ns) &&
	       exec->half.pending.since_ns <= session_host_end_ns(nvme->session, client->host) &&
	       (known(exec->done_ns) || exec->arrived_ns >= client->first_ns);
}

static void release_exec(struct nvme *nvme, struct nvme_execution *exec)
{
	if (exec->command) {
		pending_remove(&exec->half.pending);
		return;
	}
	table_remove(&nvme->execs_by_wire, &exec->half.by_wire);
	if (!client_counts(nvme, exec)) {
		if (counts(nvme, exec->half.controller, exec->done_ns))
			nvme_emit_exec(nvme, exec);
		if (!release_half(nvme, &exec->half, &nvme->unproven_execs))
			return;
	}
	nvme_exec_free(nvme, exec);
}

void nvme_exec_end(struct nvme *nvme, struct nvme_execution *exec, s64 time_ns)
{
	exec->done_ns = time_ns;
	table_remove(&nvme->execs_by_id, &exec->half.by_id);
	table_remove(&nvme->execs_by_range, &exec->half.by_range);
	pending_move(&exec->half.pending, &nvme->done, time_ns);
	if (exec->command)
		release_exec(nvme, exec);
}

/* A target that lost its queues never answers what it had yet to fetch the data of. */
static bool is_abandoned(const struct nvme_execution *exec)
{
	return exec->half.flags & REQUEST_NEAR_LOSS ||
	       (exec->generation != exec->half.controller->generation && !known(exec->started_ns));
}

/* Resent bios may be merged into another request, which then stands for them. */
static bool went_with_another(const struct nvme_command *command)
{
	return command->half.disk && command->half.disk->head->served_ns > command->end_ns + RESEND_NS;
}

static void release_retrying(struct nvme *nvme, s64 until_ns, bool end)
{
	struct nvme_command *command;

	pending_for_each(command, &nvme->retrying, half.pending) {
		s64 deleted_ns = command->half.controller->deleted_ns;

		if (went_with_another(command) || command->half.flags & REQUEST_NEAR_LOSS)
			nvme_command_free(nvme, command);
		else if (known(deleted_ns) && max64(deleted_ns, command->end_ns) < until_ns - RESEND_NS)
			nvme_command_give_up(nvme, command, deleted_ns, 0);
		else if (!end)
			break;
	}
}

static bool is_decided(struct nvme *nvme, const struct nvme_half *half, s64 now_ns)
{
	if (nvme_is_rdma(nvme, half->controller, now_ns) && half->controller->overflowed)
		session_over_limit(nvme->session,
				   "NVMe commands before their controller is shown to be RDMA's",
				   UNPROVEN_MAX);
	return half->controller->transport != TRANSPORT_UNKNOWN;
}

/* Until the end, those behind a controller that stays unknown are let out as it is evicted. */
static void release_unproven(struct nvme *nvme, s64 now_ns, bool end)
{
	struct nvme_command *command;
	struct nvme_execution *exec;

	pending_for_each(command, &nvme->unproven_commands, half.pending) {
		if (is_decided(nvme, &command->half, now_ns)) {
			release_command(nvme, command);
		} else if (nvme->unproven_commands.count > UNPROVEN_MAX) {
			command->half.controller->overflowed = true;
			nvme_command_free(nvme, command);
		} else if (!end) {
			break;
		}
	}
	pending_for_each(exec, &nvme->unproven_execs, half.pending) {
		if (is_decided(nvme, &exec->half, now_ns)) {
			exec->half.pending.since_ns = exec->done_ns;
			release_exec(nvme, exec);
		} else if (nvme->unproven_execs.count > UNPROVEN_MAX) {
			exec->half.controller->overflowed = true;
			nvme_exec_free(nvme, exec);
		} else if (!end) {
			break;
		}
	}
}

static void note_eviction(struct nvme *nvme, const struct nvme_half *half)
{
	if (half->controller->transport == TRANSPORT_RDMA && !(half->flags & REQUEST_NEAR_LOSS))
		session_over_limit(nvme->session, "NVMe commands in flight", IN_FLIGHT_MAX);
}

static void evict(struct nvme *nvme)
{
	struct nvme_command *command;
	struct nvme_execution *exec;

	while ((command = command_due(&nvme->sent, UNKNOWN, IN_FLIGHT_MAX)) ||
	       (command = command_due(&nvme->retrying, UNKNOWN, IN_FLIGHT_MAX))) {
		note_eviction(nvme, &command->half);
		nvme_command_free(nvme, command);
	}
	while ((exec = exec_due(&nvme->running, UNKNOWN, IN_FLIGHT_MAX))) {
		if (!is_abandoned(exec))
			note_eviction(nvme, &exec->half);
		nvme_exec_free(nvme, exec);
	}
}

void nvme_release(struct nvme *nvme, s64 now_ns, bool end)
{
	s64 until_ns = end ? INT64_MAX : now_ns - session_clock_slack(nvme->session) - 1;
	struct nvme_command *command;
	struct nvme_execution *exec;

	evict(nvme);
	release_retrying(nvme, until_ns, end);
	while ((command = command_due(&nvme->answered, until_ns, IN_FLIGHT_MAX)) ||
	       (command = command_due(&nvme->failed, until_ns - FAILED_WAIT_NS, IN_FLIGHT_MAX)))
		release_command(nvme, command);
	while ((command = command_due(&nvme->moved, until_ns, IN_FLIGHT_MAX)) &&
	       !command->left->closing.list)
		release_command(nvme, command);
	while ((exec = exec_due(&nvme->done, until_ns, IN_FLIGHT_MAX)))
		release_exec(nvme, exec);
	release_unproven(nvme, end ? INT64_MAX : now_ns, end);
}

/* What was in flight across a gap has most likely ended in it, so it is not called pending. */
void nvme_each_pending(void *state)
{
	struct nvme *nvme = state;
	const struct pending_list *lists[] = { &nvme->retrying, &nvme->sent };
	s64 now_ns = max64(session_end_ns(nvme->session), 0);
	struct nvme_command *command;
	struct nvme_execution *exec;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		pending_for_each(command, lists[i], half.pending)
			if (!(command->half.flags & REQUEST_NEAR_LOSS) &&
			    !nvme_lacks_ends(nvme, command->half.controller) &&
			    nvme_is_rdma(nvme, command->half.controller, now_ns))
				nvme_emit_command(nvme, command, OUTCOME_PENDING);
	pending_for_each(exec, &nvme->running, half.pending)
		if (!is_abandoned(exec) && !client_counts(nvme, exec) &&
		    !nvme_lacks_ends(nvme, exec->half.controller) &&
		    nvme_is_rdma(nvme, exec->half.controller, now_ns))
			nvme_emit_exec(nvme, exec);
}
