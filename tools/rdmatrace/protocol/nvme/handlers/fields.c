// SPDX-License-Identifier: GPL-2.0
/*
 * How the events spell a command, and what both sides' own events share. A
 * recording has the command's dwords 10 to 15 as bytes; the kernel's text has them
 * decoded, in a form for each opcode.
 */
#include "protocol/nvme/handlers/handlers.h"

#define CDW10_BYTES	24

const struct symbol nvme_reasons[] = {
	{ "UNKNOWN", WHY_UNKNOWN }, { "PEER_CLOSED", WHY_PEER_CLOSED },
	{ "ADDRESS_CHANGED", WHY_ADDRESS_CHANGED }, { "CM_EVENT", WHY_CM_EVENT },
	{ "DEVICE_REMOVED", WHY_DEVICE_REMOVED }, { "CONNECT_FAILED", WHY_CONNECT_FAILED },
	{ "DELETED", WHY_DELETED }, { "COMPLETION", WHY_COMPLETION }, { "TIMEOUT", WHY_TIMEOUT },
	{ "KEEP_ALIVE", WHY_KEEP_ALIVE }, { "BAD_CID", WHY_BAD_CID }, { "BAD_RKEY", WHY_BAD_RKEY },
	{ "SHORT_RESPONSE", WHY_SHORT_RESPONSE }, { "POST_FAILED", WHY_POST_FAILED },
	{ "RESET", WHY_RESET }, { "GAVE_UP", WHY_GAVE_UP }, { "UNLOAD", WHY_UNLOAD },
	{ "QUEUE_ERROR", WHY_QUEUE_ERROR }, { "CTRL_FATAL", WHY_CTRL_FATAL },
	{ "PORT_DISABLED", WHY_PORT_DISABLED }, {}
};

const struct symbol nvme_rejects[] = {
	{ "NONE", 0 }, { "INVALID_LEN", 1 }, { "INVALID_RECFMT", 2 }, { "INVALID_QID", 3 },
	{ "INVALID_HSQSIZE", 4 }, { "INVALID_HRQSIZE", 5 }, { "NO_RSC", 6 }, { "INVALID_IRD", 7 },
	{ "INVALID_ORD", 8 }, { "INVALID_CNTLID", 9 }, {}
};

/* Reads @size bytes at @offset in the dwords, or else what the text has in @slot. */
static bool read_field(const struct event *event, unsigned int offset, unsigned int size,
		       unsigned int slot, u64 *value)
{
	const struct value *dwords = &event->values[N_CDW10];

	*value = event_number(event, slot);
	if (!event_has(event, N_CDW10) || dwords->length < CDW10_BYTES)
		return event_has(event, slot);
	while (size--)
		*value = *value << 8 | (u8)dwords->bytes[offset + size];
	return true;
}

struct nvme_capsule nvme_event_capsule(const struct event *event)
{
	unsigned int op = event_number(event, N_OPCODE) & (NVME_OP_UNKNOWN - 1);
	struct nvme_capsule capsule = {
		.qid = event_number(event, N_QID),
		.cid = event_number(event, N_CID),
		.nsid = event_number(event, N_NSID),
	};
	u64 slba, length;

	if (op == NVME_FABRICS_OPCODE)
		op = NVME_FABRICS | (u8)event_number(event, N_FCTYPE);
	else if (!capsule.qid && nvme_is_io(op))
		op |= NVME_ADMIN;
	capsule.op = op;
	if (nvme_has_range(op) && read_field(event, 0, 8, N_SLBA, &slba) &&
	    read_field(event, 8, 2, N_LENGTH, &length)) {
		capsule.slba = slba;
		capsule.blocks = (u16)length + 1;
	}
	return capsule;
}

/* trace-cmd may print no dwords for the first Connect of a file, which is an admin queue's. */
bool nvme_connects_admin_queue(const struct event *event)
{
	u64 qid;

	return !read_field(event, 2, 2, N_QUEUE, &qid) || !qid;
}

bool nvme_stops_controller(const struct event *event, bool or_disables)
{
	u64 offset, value;

	return read_field(event, 4, 4, N_OFFSET, &offset) && offset == NVME_CC_OFFSET &&
	       read_field(event, 8, 4, N_VALUE, &value) &&
	       (value & NVME_CC_SHUTDOWN || (or_disables && !(value & NVME_CC_ENABLE)));
}

struct controller *nvme_own_controller(struct nvme *nvme, const struct event *event, enum side side)
{
	s32 id = (s32)event_number(event, N_CTRL);
	struct controller *controller = id < 0 || (side == SIDE_SERVER && !id) ? NULL :
					nvme_controller(nvme, event, side, id);

	if (controller)
		controller->transport = TRANSPORT_RDMA;
	return controller;
}

struct nvme_queue nvme_event_queue(const struct event *event, enum side side)
{
	struct nvme_queue queue = {
		.side = side,
		.device = event_string(event, N_DEVICE),
		.qp_number = event_has(event, N_QP) ? event_number(event, N_QP) : UNKNOWN,
	};

	event_address(event, side == SIDE_CLIENT ? N_LOCAL : N_PEER, &queue.client);
	event_address(event, side == SIDE_CLIENT ? N_PEER : N_LOCAL, &queue.server);
	return queue;
}

struct signal_origin nvme_own_origin(struct nvme *nvme, const struct event *event)
{
	enum side side = strcmp(event->spec->system, "nvmet_rdma") ? SIDE_CLIENT : SIDE_SERVER;
	struct controller *controller = nvme_own_controller(nvme, event, side);
	bool exists = controller && (controller->association || !controller->former);

	return nvme_origin(nvme, exists ? nvme_association_of(nvme, controller) : NULL, side,
			   event->time);
}

void nvme_qp_event(void *state, const struct event *event)
{
	s64 kind = event_number(event, N_EVENT);
	struct signal_origin at;

	if (!is_fatal_qp_event(kind))
		return;
	at = nvme_own_origin(state, event);
	if (life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
			      "the %s's queue pair reported %s",
			      at.side == SIDE_CLIENT ? "host" : "target", qp_event_name(kind));
}

void nvme_post_failed(void *state, const struct event *event)
{
	struct signal_origin at = nvme_own_origin(state, event);
	const char *op = event_string(event, N_NAME);

	signal_post_failed(&at, op ? op : "a post", (s32)event_number(event, N_ERROR));
}
