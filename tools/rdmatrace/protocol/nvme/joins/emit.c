// SPDX-License-Identifier: GPL-2.0
/* Makes a request, with its stages, of a command, an execution, or both. */
#include "protocol/nvme/joins/joins.h"
#include "protocol/rdma.h"

/* Every target takes a write of this size in the command's own capsule. */
#define INLINE_BYTES	4096

static void take_range(struct request *request, const struct nvme_half *half)
{
	const struct nvme_capsule *capsule = &half->capsule;
	int shift = half->disk ? half->disk->lba_shift : -1;

	if (known(half->bytes)) {
		request->bytes = half->bytes;
		request->offset = half->offset;
	} else if (capsule->blocks && shift >= 0 && capsule->slba < BIT(48)) {
		request->bytes = ((s64)capsule->blocks << shift) * SECTOR_BYTES;
		request->offset = ((s64)capsule->slba << shift) * SECTOR_BYTES;
	}
}

static void describe(struct nvme *nvme, struct request *request, const struct nvme_half *half)
{
	struct controller *controller = half->controller;

	request_init(request, PROTOCOL_NVME);
	request->op = nvme_op_name(half->capsule.op);
	request->tag = (u32)half->capsule.qid << 16 | half->capsule.cid;
	request->salt = half->salt;
	request->sides = controller->side;
	request->host = controller->host;
	request->flags = half->flags;
	request->device = half->disk ? half->disk->head->name : NULL;
	request->wire_key = half->capsule.blocks ? nvme_wire_key(&half->capsule) : 0;
	if (!controller->association && controller->former)
		request->connection = nvme_connection(nvme, controller->former);
	else if (controller->transport == TRANSPORT_RDMA)
		request->connection = nvme_connection(nvme, nvme_association_of(nvme, controller));
}

static s64 shifted(s64 time_ns, s64 shift_ns)
{
	return known(time_ns) ? time_ns + shift_ns : UNKNOWN;
}

/*
 * Where the time goes after the last step that the target has logged. A write
 * whose bio was not seen may have spent it fetching its data, and so on the network.
 */
static enum stage last_stage(const struct request *request, const struct nvme_execution *exec)
{
	const struct nvme_half *half = &exec->half;

	if (known(exec->started_ns))
		return STAGE_SERVER_EXECUTE;
	if (known(exec->fetching_ns))
		return STAGE_RDMA_READ;
	if (exec->waited)
		return STAGE_SERVER_QUEUE;
	if (half->capsule.op != NVME_WRITE || half->capsule.blocks == 1 ||
	    (known(request->bytes) && request->bytes <= INLINE_BYTES))
		return STAGE_SERVER_EXECUTE;
	if (!known(exec->done_ns) && half->disk && half->disk->dev)
		return STAGE_RDMA_READ;
	return request->sides == SIDE_BOTH ? STAGE_REMOTE : STAGE_UNKNOWN;
}

bool nvme_is_fetching(const struct nvme_execution *exec)
{
	struct request request = { .bytes = UNKNOWN };

	take_range(&request, &exec->half);
	return last_stage(&request, exec) == STAGE_RDMA_READ;
}

static void add_target_spans(struct request *request, const struct nvme_execution *exec,
			     s64 shift_ns, s64 until_ns)
{
	if (exec->waited)
		request_add_span(request, STAGE_SERVER_QUEUE,
				 shifted(min_known(exec->fetching_ns, exec->started_ns), shift_ns));
	if (exec->fetched)
		request_add_span(request, STAGE_RDMA_READ, shifted(exec->started_ns, shift_ns));
	request_add_span(request, last_stage(request, exec),
			 known(exec->done_ns) ? exec->done_ns + shift_ns : until_ns);
}

static void add_remote_spans(struct request *request, const struct nvme_command *command,
			     s64 until_ns)
{
	const struct nvme_execution *exec = command->exec;
	bool one_clock = exec && exec->half.controller->host == command->half.controller->host;
	s64 shift_ns = 0;

	if (!exec) {
		request_add_span(request, STAGE_REMOTE, until_ns);
		return;
	}
	/* The execution keeps its own length, and moves inside the time that its client waited. */
	if (!one_clock && known(exec->done_ns) && known(until_ns))
		shift_ns = min64(0, until_ns - exec->done_ns);
	shift_ns = max64(shift_ns, command->sent_ns - exec->arrived_ns);
	request_add_span(request, one_clock ? STAGE_TO_SERVER : STAGE_NETWORK,
			 exec->arrived_ns + shift_ns);
	if (!known(exec->done_ns) &&
	    (request->outcome == OUTCOME_OK || exec->half.flags & REQUEST_NEAR_LOSS)) {
		request_add_span(request, STAGE_REMOTE, until_ns);
		return;
	}
	add_target_spans(request, exec, shift_ns, until_ns);
	if (known(exec->done_ns))
		request_add_span(request, one_clock ? STAGE_TO_CLIENT : STAGE_NETWORK, until_ns);
}

static void add_spans(struct nvme *nvme, struct request *request,
		      const struct nvme_command *command)
{
	s64 until_ns = known(request->end_ns) ? request->end_ns :
		       session_host_end_ns(nvme->session, request->host);

	if (!known(command->sent_ns)) {
		request_add_span(request, STAGE_CLIENT_QUEUE, until_ns);
		return;
	}
	if (command->first_sent_ns > command->start_ns)
		request_add_span(request, STAGE_CLIENT_QUEUE, command->first_sent_ns);
	if (command->half.pending.list == &nvme->retrying || command->found_no_path) {
		request_add_span(request, STAGE_RETRY, until_ns);
		return;
	}
	if (command->attempts > 1)
		request_add_span(request, STAGE_RETRY, command->sent_ns);
	add_remote_spans(request, command, until_ns);
}

void nvme_emit_command(struct nvme *nvme, struct nvme_command *command, enum outcome outcome)
{
	struct nvme_execution *exec = command->exec;
	struct nvme_half *half = &command->half;
	struct request request;

	/* The loss of the connection says all that there is to say of these. */
	if ((half->capsule.op == NVME_KEEP_ALIVE && outcome == OUTCOME_FAILED) ||
	    (command->reconnects && outcome != OUTCOME_PENDING))
		return;
	describe(nvme, &request, half);
	/* It belongs to the path that cost it its time. */
	if (command->left)
		request.connection = nvme_connection(nvme, command->left);
	request.outcome = outcome;
	request.start_ns = command->start_ns;
	request.sent_ns = command->sent_ns;
	request.attempts = command->attempts;
	request.executions = command->executions;
	request.process = command->submitter.process;
	request.pid = command->submitter.pid;
	request.mrs = command->mrs;
	if (outcome != OUTCOME_PENDING) {
		request.end_ns = command->end_ns;
		request.answered_ns = command->end_ns;
		request.status = half->status ? nvme_status_name(half->status) : NULL;
		if (command->error)
			request.status = errno_name(command->error);
		if (command->found_no_path || (half->status & NVME_STATUS_CODE) == NVME_CANCELLED)
			request.flags |= REQUEST_FLUSHED;
	}
	if (exec) {
		request.sides = SIDE_BOTH;
		request.flags |= exec->half.flags & REQUEST_NEAR_LOSS;
		request.executions += nvme_exec_ran(exec);
		request.arrived_ns = exec->arrived_ns;
		request.replied_ns = exec->done_ns;
		request_events_move(&half->events, &exec->half.events);
		take_range(&request, &exec->half);
	}
	take_range(&request, half);
	if (request.connection)
		request.connection->sides |= request.sides;
	if (known(command->start_ns))
		add_spans(nvme, &request, command);
	/* A pending request is shown again later, so its events are only lent. */
	request.events = half->events;
	session_emit(nvme->session, &request);
}

void nvme_emit_exec(struct nvme *nvme, struct nvme_execution *exec)
{
	const struct nvme_half *half = &exec->half;
	struct request request;

	describe(nvme, &request, half);
	take_range(&request, half);
	request.start_ns = exec->arrived_ns;
	request.end_ns = exec->done_ns;
	request.arrived_ns = exec->arrived_ns;
	request.replied_ns = exec->done_ns;
	request.attempts = 1;
	request.executions = 1;
	if (known(exec->done_ns)) {
		request.outcome = half->status && nvme_is_io(half->capsule.op) ? OUTCOME_FAILED :
										 OUTCOME_OK;
		request.status = half->status ? nvme_status_name(half->status) : NULL;
	}
	if (known(exec->arrived_ns))
		add_target_spans(&request, exec, 0, session_host_end_ns(nvme->session, request.host));
	request.events = half->events;
	session_emit(nvme->session, &request);
}
