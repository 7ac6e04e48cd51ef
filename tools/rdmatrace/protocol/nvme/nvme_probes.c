// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for stock NVMe drivers, which have no events of their own. handlers/probed.c
 * reads them.
 *
 * Their functions for a failed completion and for recovery are inlined, and their
 * completion handlers are too busy to probe. But they log a failure through the RDMA core,
 * and then tell the NVMe core of it in the same thread, and those two calls can be seen.
 */
#include "protocol/nvme/nvme.h"

#define HOST_TELLS	"why an NVMe controller was reset"
#define TARGET_TELLS	"why an NVMe target dropped a controller"

static const struct probe_spec wc_status = {
	"probe_wc_status", "ib_core", "ib_wc_status_msg", "NVMe's failed completions",
	{ { "status", "$1" } },
};

#define RDMA_CTRL	"$1.nvme_rdma_ctrl<ctrl"
/* NVME_CTRL_LIVE */
#define LIVE_OVER_RDMA	"transport == \"rdma\" && state == 1"

/* It fires when a controller's "address" is read in sysfs, as the recorder does for its facts. */
static const struct probe_spec nvme_state = {
	"probe_nvme_state", "nvme_fabrics", "nvmf_get_address", "NVMe controllers' queue pairs",
	{
		{ "ctrl_id", "$1.instance" },
		{ "qp_num", RDMA_CTRL ".queues.qp.qp_num" },
		{ "device", RDMA_CTRL ".queues.qp.device.name", PROBE_STRING },
		{ "state", "$1.state" },
		{ "transport", "$1.ops.name", PROBE_STRING },
	},
	.filter = LIVE_OVER_RDMA,
};

#define REQUEST		"$1.>nvme_rdma_request"

/* An admin command has no namespace. */
static const struct probe_spec nvme_timeout = {
	"probe_nvme_timeout", "nvme_rdma", "nvme_rdma_timeout", HOST_TELLS,
	{
		{ "ctrl_id", REQUEST ".req.ctrl.instance" },
		{ "state", REQUEST ".req.ctrl.state" },
		{ "hw_queue", "$1.mq_hctx.queue_num" },
		{ "cid", REQUEST ".req.cmd.common.command_id" },
		{ "opcode", REQUEST ".req.cmd.common.opcode" },
		{ "awaited", REQUEST ".ref.refs.counter" },
		{ "namespace", "$1.q.queuedata", PROBE_POINTER },
	},
};

/* To NVME_CTRL_RESETTING. */
static const struct probe_spec nvme_recovery = {
	"probe_nvme_recovery", "nvme_core", "nvme_change_ctrl_state", HOST_TELLS,
	{
		{ "ctrl_id", "$1.instance" },
		{ "state", "$1.state" },
		{ "new_state", "$2" },
		{ "transport", "$1.ops.name", PROBE_STRING },
	},
	.filter = LIVE_OVER_RDMA " && new_state == 2",
};

static const struct probe_spec nvme_reconnect = {
	"probe_nvme_reconnect", "nvme_rdma", "nvme_rdma_reconnect_ctrl_work",
	"NVMe controllers that are reconnecting",
	{ { "ctrl_id", "$1.delayed_work<work.nvme_rdma_ctrl<reconnect_work.ctrl.instance" } },
};

static const struct probe_spec nvme_qp_event = {
	"probe_nvme_qp_event", "nvme_rdma", "nvme_rdma_qp_event", HOST_TELLS,
	{
		{ "ctrl_id", "$2.(nvme_rdma_queue).ctrl.ctrl.instance" },
		{ "event", "$1.event" },
		{ "queue", "$2", PROBE_POINTER },
	},
	.filter = "queue != 0",
};

const struct probe_spec *const nvme_host_probes[] = {
	&wc_status, &nvme_state, &nvme_timeout, &nvme_recovery, &nvme_reconnect, &nvme_qp_event, NULL
};

#define TIMER_CTRL	"$1.delayed_work<work.nvmet_ctrl<ka_work"
/* NVMF_TRTYPE_RDMA */
#define OVER_RDMA	"trtype == 1"

/* The timer starts over if there has been traffic, and else has run out. */
static const struct probe_spec nvmet_keep_alive = {
	"probe_nvmet_keep_alive", "nvmet", "nvmet_keep_alive_timer", TARGET_TELLS,
	{
		{ "ctrl_id", TIMER_CTRL ".cntlid" },
		{ "had_traffic", TIMER_CTRL ".reset_tbkas" },
		{ "trtype", TIMER_CTRL ".ops.type" },
	},
	.filter = OVER_RDMA " && had_traffic == 0",
};

static const struct probe_spec nvmet_fatal = {
	"probe_nvmet_fatal", "nvmet", "nvmet_ctrl_fatal_error", TARGET_TELLS,
	{ { "ctrl_id", "$1.cntlid" }, { "trtype", "$1.ops.type" } },
	.filter = OVER_RDMA,
};

/* A queue has no controller until its Connect. */
static const struct probe_spec nvmet_qp_event = {
	"probe_nvmet_qp_event", "nvmet_rdma", "nvmet_rdma_qp_event", TARGET_TELLS,
	{
		{ "ctrl", "$2.(nvmet_rdma_queue).nvme_sq.ctrl", PROBE_POINTER },
		{ "ctrl_id", "$2.(nvmet_rdma_queue).nvme_sq.ctrl.cntlid" },
		{ "event", "$1.event" },
		{ "queue", "$2", PROBE_POINTER },
	},
	.filter = "queue != 0 && ctrl != 0",
};

const struct probe_spec *const nvme_target_probes[] = {
	&wc_status, &nvmet_keep_alive, &nvmet_fatal, &nvmet_qp_event, NULL
};
