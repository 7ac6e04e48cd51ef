// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that libfabric's efa provider has itself. Its "efa" events
 * follow a call by work request id, and its "efa_rdm" events by context. They
 * name no endpoint, and show no failure.
 */
#include "protocol/fabric/operation.h"

enum { CONTEXT, ID, LENGTH };

/* Keeps the two kinds of key apart: no address has this bit in user space. */
#define BY_WORK_ID	BIT(63)

static struct process *own_process(struct user_state *user, const struct event *event)
{
	struct process *process = user_process(user, event);

	return fabric_of(process)->probed ? NULL : process;
}

static enum operation_kind event_kind(const struct event *event)
{
	const char *name = event->spec->name;

	if (strstr(name, "recv"))
		return OP_RECV;
	if (strstr(name, "read"))
		return OP_READ;
	return strstr(name, "write") ? OP_WRITE : OP_SEND;
}

static struct operation *begin(struct user_state *user, struct process *process, u64 key,
			       const struct event *event)
{
	struct operation *operation = operation_begin(user, process, endpoint_get(user, process, 0),
						      event_kind(event), event);

	if (!operation)
		return NULL;
	operation->context = event_number(event, CONTEXT);
	operation->may_end_unseen = true;
	/* An inject has neither, and no completion. */
	if (key & ~BY_WORK_ID)
		operation_expect(process, operation, key);
	return operation;
}

static void end(struct user_state *user, u64 key, bool receives, const struct event *event)
{
	struct process *process = own_process(user, event);
	struct operation *operation = !process ? NULL :
		operation_expecting(process, key, receives || key & BY_WORK_ID, !receives);

	if (!operation)
		return;
	if (event_has(event, LENGTH))
		operation->bytes = (u32)event_number(event, LENGTH);
	operation_emit(user, process, operation, NULL, 0, event);
	operation_free(user, process, operation);
}

static void direct_call(void *user, const struct event *event)
{
	struct process *process = own_process(user, event);
	struct caller *caller = process ? caller_get(user, process, event->tid) : NULL;

	if (!caller)
		return;
	caller->begun_context = event_number(event, CONTEXT);
	caller->begun_ns = event->time;
}

/* Both kinds of endpoint log this. On an efa_rdm one it is a packet of some operation. */
static void post(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct process *process = own_process(user, event);
	struct caller *caller = process ? caller_get(user, process, event->tid) : NULL;
	u64 context = event_number(event, CONTEXT);
	struct operation *operation;

	if (!caller)
		return;
	if (known(caller->begun_ns) && caller->begun_context == context) {
		operation = begin(user, process, event_number(event, ID) | BY_WORK_ID, event);
		if (operation)
			operation->called_ns = caller->begun_ns;
		caller->begun_ns = UNKNOWN;
	} else {
		operation = operation_expecting(process, context, true, true);
		if (operation)
			user_keep_event(user, &operation->events, event);
	}
	if (operation)
		operation->posted_ns = min_known(operation->posted_ns, event->time);
}

static void direct_completion(void *user, const struct event *event)
{
	end(user, event_number(event, ID) | BY_WORK_ID, false, event);
}

static void rdm_call(void *user, const struct event *event)
{
	struct process *process = own_process(user, event);
	struct caller *caller = process ? caller_get(user, process, event->tid) : NULL;
	const struct operation *latest = caller ? caller->latest : NULL;
	u64 context = event_number(event, CONTEXT);

	/* The same call again, with nothing posted, is a retry after FI_EAGAIN. */
	if (!caller || (latest && context && latest->context == context &&
			latest->kind == event_kind(event) && !known(latest->posted_ns) &&
			!is_receive(latest->kind)))
		return;
	begin(user, process, context, event);
}

static void rdm_end(void *user, const struct event *event)
{
	end(user, event_number(event, CONTEXT), event_kind(event) == OP_RECV, event);
}

#define CALL(provider, op, handler) \
	{ provider, op "_begin_msg_context", handler, .fields = { NUMBER("msg_ctx", CONTEXT) } }
#define OPERATION(op)									\
	CALL("efa", op, direct_call), CALL("efa_rdm", op, rdm_call),			\
	{ "efa", "post_" op, post, .fields = { NUMBER("wr_id", ID), NUMBER("context", CONTEXT) } }
#define COMPLETION(event) \
	{ "efa", event, direct_completion, .fields = { NUMBER("wr_id", ID) } }
#define RDM_END(event) \
	{ "efa_rdm", event, rdm_end, .needs = "ctx", \
	  .fields = { NUMBER("ctx", CONTEXT), NUMBER("total_len", LENGTH) } }

static const struct event_spec specs[] = {
	OPERATION("send"),
	OPERATION("recv"),
	OPERATION("read"),
	OPERATION("write"),
	COMPLETION("handle_tx_completion"),
	COMPLETION("handle_rx_completion"),
	COMPLETION("handle_completion"),
	RDM_END("send_end"),
	RDM_END("recv_end"),
	{}
};

const struct event_family fabric_efa_family = {
	.coverage = { .protocol = PROTOCOL_FABRIC },
	.proves_rdma = true,
	.specs = specs,
};
