/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of NVMe's events, and the calls that read them. */
#ifndef RDMATRACE_PROTOCOL_NVME_HANDLERS_H
#define RDMATRACE_PROTOCOL_NVME_HANDLERS_H

#include "protocol/nvme/joins/joins.h"

enum nvme_slot {
	N_CTRL, N_CTRL_POINTER, N_QID, N_CID, N_DISK, N_NSID, N_OPCODE, N_FCTYPE, N_CDW10,
	N_SLBA, N_LENGTH, N_QUEUE, N_OFFSET, N_VALUE, N_RESULT, N_RETRIES, N_STATUS,
	N_CNTLID, N_STATE, N_REPLAY, N_REASON, N_LOCAL, N_PEER, N_DEVICE, N_QP, N_SIZE, N_NAME,
	N_ERROR, N_EVENT, N_CM_STATUS, N_SHUTDOWN, N_EXPIRED,
};

#define QUEUE_FIELDS	NUMBER("ctrl_id", N_CTRL), NUMBER("qid", N_QID)
#define COMMAND_FIELDS	QUEUE_FIELDS, NUMBER("cid", N_CID)

/* What the stock events hold. The last five exist only in the kernel's text. */
#define CAPSULE_FIELDS									\
	COMMAND_FIELDS, STRING("disk", N_DISK), NUMBER("nsid", N_NSID),			\
	SYMBOL("opcode", N_OPCODE, nvme_opcodes), NUMBER("fctype", N_FCTYPE),		\
	BYTES("cdw10", N_CDW10), NUMBER("slba", N_SLBA), NUMBER("len", N_LENGTH),	\
	NUMBER("queue", N_QUEUE), NUMBER("ofst", N_OFFSET), NUMBER("value", N_VALUE)

/* @who names the controller, and the target prints a @comma after the opcode. */
#define CAPSULE_TEXT(who, comma)							\
	who ": disk={disk}, " CAPSULE_IDS comma " slba={slba}, len={len},",		\
	who ": disk={disk}, " CAPSULE_IDS comma " ",					\
	who ": " CAPSULE_IDS comma " recfmt=*, qid={queue},",				\
	who ": " CAPSULE_IDS comma " attrib=*, ofst={ofst}, value={value})",		\
	who ": " CAPSULE_IDS comma " "
#define CAPSULE_IDS	"qid={qid}, cmdid={cid}, nsid={nsid}, *cmd=({opcode}"

/* Why our events say that something closed: enum nvme_rdma_reason. */
enum nvme_reason {
	WHY_UNKNOWN, WHY_PEER_CLOSED, WHY_ADDRESS_CHANGED, WHY_CM_EVENT, WHY_DEVICE_REMOVED,
	WHY_CONNECT_FAILED, WHY_DELETED, WHY_COMPLETION, WHY_TIMEOUT, WHY_KEEP_ALIVE, WHY_BAD_CID,
	WHY_BAD_RKEY, WHY_SHORT_RESPONSE, WHY_POST_FAILED, WHY_RESET, WHY_GAVE_UP, WHY_UNLOAD,
	WHY_QUEUE_ERROR, WHY_CTRL_FATAL, WHY_PORT_DISABLED,
};

#define REASON_FIELD	SYMBOL("reason", N_REASON, nvme_reasons)
#define REJECT_FIELD	SYMBOL("nvme_reject", N_REASON, nvme_rejects)
#define STATUS_FIELD	SYMBOL("status", N_STATUS, wc_statuses)
#define OPEN_FIELDS									\
	QUEUE_FIELDS, ADDRESS("local", N_LOCAL), ADDRESS("peer", N_PEER),		\
	NUMBER("qp_num", N_QP), STRING("device", N_DEVICE), NUMBER("replay", N_REPLAY)

/* A flush and an error this close in time are of one failure. */
#define SAME_FAILURE_NS	(10 * NSEC_PER_MSEC)

extern const struct symbol nvme_reasons[], nvme_rejects[];
extern const struct event_family nvme_client_family, nvme_target_family;
extern const struct event_family nvme_own_client_family, nvme_own_target_family;
extern const struct event_family nvme_block_family, nvme_cm_family, nvme_probed_family;

void nvme_on_block(void *state, const struct block_message *message);
void nvme_on_cm(void *state, const struct cm_message *cm);

/* own_client.c: why a client begins its recovery. @status is that of a failed completion. */
void nvme_signal_reason(const struct signal_origin *at, const struct association *association,
			u64 reason, s64 status);

/* own_command.c */
void nvme_own_step(void *state, const struct event *event);
void nvme_own_map(void *state, const struct event *event);
void nvme_own_reg(void *state, const struct event *event);
void nvme_own_send(void *state, const struct event *event);
void nvme_own_send_done(void *state, const struct event *event);
void nvme_own_response(void *state, const struct event *event);
void nvme_own_queue_close(void *state, const struct event *event);

/* fields.c */
struct nvme_capsule nvme_event_capsule(const struct event *event);
/* Whether a Connect is an admin queue's. */
bool nvme_connects_admin_queue(const struct event *event);
/* Whether a Property Set shuts the controller down; with @or_disables, or resets it. */
bool nvme_stops_controller(const struct event *event, bool or_disables);
/* Of one of our events, which proves its transport. NULL if it has none yet. */
struct controller *nvme_own_controller(struct nvme *nvme, const struct event *event, enum side side);
/* Where to signal what it reports. */
struct signal_origin nvme_own_origin(struct nvme *nvme, const struct event *event);
/* What one of our events says of a queue. */
struct nvme_queue nvme_event_queue(const struct event *event, enum side side);
/* Handlers for our events that both sides have. */
void nvme_qp_event(void *state, const struct event *event);
void nvme_post_failed(void *state, const struct event *event);

#endif
