// SPDX-License-Identifier: GPL-2.0
/*
 * The agent for an NVMe over RDMA host. Its driver has no tracepoint, so the hooks are
 * functions that are called through a pointer or from another module, and so are never inlined.
 */
#define AGENT_CELLS		4096
#define AGENT_RING_BYTES	(2 << 20)

#include "protocol/common/bpf/block.h"
#include "protocol/nvme/nvme_agent_abi.h"

#define FABRICS_OPCODE		0x7f
#define DO_NOT_RETRY		0x4000
#define STATUS_TYPE		0x700
#define STATUS_TYPE_PATH	0x300
#define REQ_FAILFAST		(BIT(8) | BIT(9) | BIT(10))

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

enum req_flag_bits { __REQ_DRV };
enum nvme_ctrl_state { NVME_CTRL_NEW };

struct nvme_ctrl_ops {
	const char *name;
};

struct nvme_ctrl {
	enum nvme_ctrl_state state;
	const struct nvme_ctrl_ops *ops;
	int instance;
	struct blk_mq_tag_set *tagset, *admin_tagset;
};

struct nvme_ns_head {
	struct gendisk *disk;
};

struct nvme_ns {
	struct nvme_ns_head *head;
};

struct nvme_request {
	void *cmd;
	u8 retries;
	u16 status;
	struct nvme_ctrl *ctrl;
};

struct nvme_rdma_ctrl {
	struct list_head list;
	struct __kernel_sockaddr_storage addr, src_addr;
	struct nvme_ctrl ctrl;
};

struct nvme_rdma_queue {
	struct nvme_rdma_ctrl *ctrl;
};

#pragma clang attribute pop

/* The addresses of symbols. */
struct {
	u64 controllers, max_retries;
} at SEC(".data.nvme");

/* The start of a command, as the specification lays it out. */
struct command_head {
	u8 opcode, flags;
	u16 id;
	u8 fabrics_type;
};

static __always_inline u32 op_of(const struct request *rq)
{
	struct nvme_request *request = driver_part(rq);
	struct command_head head = {};

	bpf_probe_read_kernel(&head, sizeof(head), BPF_CORE_READ(request, cmd));
	if (head.opcode == FABRICS_OPCODE)
		return NVME_AGENT_FABRICS | head.fabrics_type;
	/* Only a namespace's queue has data. */
	return BPF_CORE_READ(rq, q, queuedata) ? head.opcode : NVME_AGENT_ADMIN | head.opcode;
}

static __always_inline void describe_controller(struct agent_record *record, struct nvme_ctrl *ctrl)
{
	struct nvme_rdma_ctrl *rdma = outer_of(address_of(ctrl), struct nvme_rdma_ctrl, ctrl);

	record->connection = address_of(ctrl);
	set_address(record->names.client, &rdma->src_addr);
	set_address(record->names.server, &rdma->addr);
}

/* With multipath, users know the disk by its head's name. */
static __always_inline void describe_names(struct agent_record *record, const struct request *rq)
{
	struct nvme_request *request = driver_part(rq);
	struct nvme_ns *ns = BPF_CORE_READ(rq, q, queuedata);
	struct gendisk *disk = BPF_CORE_READ(ns, head, disk) ?: BPF_CORE_READ(rq, q, disk);

	describe_controller(record, BPF_CORE_READ(request, ctrl));
	if (disk)
		set_name(record, disk->disk_name);
}

static __always_inline void describe_pending(struct agent_record *record, const struct request *rq)
{
	record->op = op_of(rq);
	describe_names(record, rq);
}

static __always_inline int send_event(enum nvme_agent_event event, struct nvme_ctrl *ctrl, u32 tag,
				      int status)
{
	struct agent_record record = { .op = event, .tag = tag, .status = status };

	if (!control.counting)
		return 0;
	describe_controller(&record, ctrl);
	record.place = BPF_CORE_READ(ctrl, instance);
	agent_send_event(&record);
	return 0;
}

SEC("fentry/nvme_rdma_queue_rq")
int BPF_PROG(command_is_sent, void *hw_queue, struct blk_mq_queue_data *data)
{
	struct request *rq = BPF_CORE_READ(data, rq);
	struct nvme_request *request = driver_part(rq);

	block_sent(rq, BPF_CORE_READ(request, retries));
	return 0;
}

static __always_inline bool may_try_again(u32 flags, u16 status, u8 retries)
{
	u8 max_retries = 0;

	bpf_probe_read_kernel(&max_retries, sizeof(max_retries), (void *)at.max_retries);
	return !(flags & REQ_FAILFAST) && !(status & DO_NOT_RETRY) && retries < max_retries;
}

/* This fires for each attempt. As nvme_decide_disposition(), it tells which is the last. */
SEC("raw_tp/nvme_complete_rq")
int BPF_PROG(command_ends, struct request *rq)
{
	struct nvme_request *request = driver_part(rq);
	struct stashed *io = stash_find((u64)rq);
	struct agent_record record = {};
	u32 flags;
	u8 retries;

	if (!io)
		return 0;
	record.status = BPF_CORE_READ(request, status);
	retries = BPF_CORE_READ(request, retries);
	flags = record.status ? BPF_CORE_READ(rq, cmd_flags) : 0;
	if (record.status && may_try_again(flags, record.status, retries)) {
		if (!(flags & BIT(bpf_core_enum_value(enum req_flag_bits, __REQ_DRV))) ||
		    (record.status & STATUS_TYPE) != STATUS_TYPE_PATH)
			return 0;
		stash_free(io);
		/* Its bios go to another path, and count there. */
		record.op = NVME_EVENT_FAILOVER;
		describe_controller(&record, BPF_CORE_READ(request, ctrl));
		if (control.counting)
			agent_send_event(&record);
		return 0;
	}
	record.time_ns = bpf_ktime_get_ns();
	block_describe(&record, rq, io);
	stash_free(io);
	if (!control.counting)
		return 0;
	record.connection = (u64)BPF_CORE_READ(request, ctrl);
	record.op = op_of(rq);
	record.attempts = retries < ATTEMPTS_MAX ? retries + 1 : ATTEMPTS_MAX;
	if (record.status || retries)
		record.flags |= AGENT_UNUSUAL;
	if (agent_count(&record, BLOCK_STAGES))
		return 0;
	describe_names(&record, rq);
	return agent_keep(&record);
}

SEC("fentry/nvme_rdma_timeout")
int BPF_PROG(command_times_out, struct request *rq)
{
	struct nvme_request *request = driver_part(rq);

	return send_event(NVME_EVENT_TIMEOUT, BPF_CORE_READ(request, ctrl), op_of(rq), 0);
}

SEC("fentry/nvme_rdma_cm_handler")
int BPF_PROG(cm_event, struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nvme_rdma_queue *queue = BPF_CORE_READ(id, context);
	struct nvme_rdma_ctrl *rdma = BPF_CORE_READ(queue, ctrl);

	return send_event(NVME_EVENT_CM, &rdma->ctrl, BPF_CORE_READ(event, event),
			  BPF_CORE_READ(event, status));
}

SEC("fexit/nvme_change_ctrl_state")
int BPF_PROG(state_changes, struct nvme_ctrl *ctrl, int state, bool changed)
{
	char name[2] = {};

	/* The others are "pcie", "tcp", "fc" and "loop". */
	bpf_probe_read_kernel(name, sizeof(name), BPF_CORE_READ(ctrl, ops, name));
	if (changed && name[0] == 'r' && name[1] == 'd')
		send_event(NVME_EVENT_STATE, ctrl, state, 0);
	return 0;
}

static long visit_controller(u64 index, void *unused)
{
	struct list_head *node = next_node(WALK_DEVICES);
	struct nvme_ctrl *ctrl = &outer_of(node, struct nvme_rdma_ctrl, list)->ctrl;
	struct agent_record *record = walk_record(AGENT_OPEN);

	if (!node)
		return 1;
	control.in_use++;
	describe_controller(record, ctrl);
	record->tag = BPF_CORE_READ(ctrl, instance);
	record->status = (int)BPF_CORE_READ(ctrl, state) == NVME_STATE_LIVE ? 0 : -ENOTCONN;
	walk_send();
	walk_tag_set(BPF_CORE_READ(ctrl, tagset));
	walk_tag_set(BPF_CORE_READ(ctrl, admin_tagset));
	return 0;
}

SEC("syscall")
int walk(void *unused)
{
	struct list_head *controllers = symbol_address(at.controllers,
						       "nvme_rdma:nvme_rdma_ctrl_list");

	if (!controllers || !symbol_address(at.max_retries, "nvme_max_retries"))
		return -ENOENT;
	walk_begin();
	walk_list(WALK_DEVICES, controllers, visit_controller);
	return 0;
}
