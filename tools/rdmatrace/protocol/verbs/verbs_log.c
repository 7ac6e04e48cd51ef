// SPDX-License-Identifier: GPL-2.0
/* The log lines of libraries that use verbs, and of the adapters below every protocol. */
#include "protocol/log/formats.h"

#define ADAPTER(meaning, also)	meaning, SIDE_CLIENT, .flags = LOG_OF_ADAPTER | (also)
#define NCCL_MORE	{ "*from peer {peer}<", "* hca {device}" }

const struct log_format verbs_log_formats[] = {
	/* NCCL's transport/net_ib, in all its versions. The opcode of a failed completion is junk. */
	{ "Got completion with error (*wc->status=(*){status},", LOG_COMPLETION, SIDE_CLIENT },
	{ "Got completion *with error {status},", LOG_COMPLETION, SIDE_CLIENT, .more = NCCL_MORE },
	{ "Got completion *with status=IBV_WC_*({status})", LOG_COMPLETION, SIDE_CLIENT,
	  .more = NCCL_MORE },
	{ "Got completion *with status={status} ", LOG_COMPLETION, SIDE_CLIENT, .more = NCCL_MORE },
	{ "NET/IB : {device}:{port} Got *async *event*: port error", ADAPTER(LOG_PORT_DOWN, 0) },
	{ "NET/IB : {device}:{port} Got *async *event*: port active", ADAPTER(LOG_PORT_UP, 0) },
	{ " async fatal event on QP*: {reason:*}", LOG_LOST, SIDE_CLIENT, "the queue pair failed",
	  CAUSE_QP_ERROR },
	{ " async fatal event on CQ*: {reason:*}", LOG_LOST, SIDE_CLIENT,
	  "the completion queue failed", CAUSE_CQ_ERROR },
	{ " async fatal event: {reason:*}", LOG_LOST, SIDE_CLIENT, "the adapter failed" },

	/* UCX's ib_mlx5_log.c had one line at first. Now a second names the peer. */
	{ "ib_mlx5_log.c:*Error on *QP {qp} wqe[*]: * (synd {syndrome} *) opcode {work}",
	  LOG_COMPLETION, SIDE_CLIENT, .more = { "*Error on {device}:{port} QP" } },
	{ "ib_mlx5_log.c:* on {device}:{port}/* (synd {syndrome} ", LOG_COMPLETION, SIDE_CLIENT,
	  .flags = LOG_BEGINS },
	{ "ib_mlx5_log.c:* QP {qp} wqe[*]: opcode {work}", .flags = LOG_CONTINUES },
	{ "ib_mlx5_log.c:* QP {qp} wqe[*]: {work} ", .flags = LOG_CONTINUES,
	  .more = { "*dgid={peer} ", "* dgid {peer} ", "* rlid {lid}", "* dlid={lid}" } },

	/* UCX's rc_verbs_iface.c, ib_iface.h and ib_device.c. */
	{ "send completion with error: {status}", LOG_COMPLETION, SIDE_CLIENT,
	  .flags = LOG_BEGINS, .more = { "*[qpn {qp}" } },
	{ " [rqpn *", .flags = LOG_CONTINUES, .more = { "*dgid={peer} ", "* dlid={lid}" } },
	{ " completion[*] with error on {device}/*: {status}, vendor_err", LOG_COMPLETION,
	  SIDE_CLIENT },
	{ "IB Async event on {device}: port error on port {port}", ADAPTER(LOG_PORT_DOWN, 0) },
	{ "IB Async event on {device}: port active on port {port}", ADAPTER(LOG_PORT_UP, 0) },
	{ "IB Async event on {device}: {reason} error on QPN {qp}", LOG_LOST, SIDE_CLIENT,
	  "the queue pair had an error", CAUSE_QP_ERROR },

	/* rdma-core's providers/mlx5/cq.c. A CQE follows. */
	{ ": got completion with error:", ADAPTER(LOG_COMPLETION, LOG_BEGINS) },

	/* drivers/infiniband/hw/mlx5/cq.c, newest first. A CQE follows. */
	{ "{device}: dump_cqe:*WC error: {status},", ADAPTER(LOG_COMPLETION, LOG_BEGINS) },
	{ "{device}: dump_cqe:", ADAPTER(LOG_COMPLETION, LOG_BEGINS) },
	{ "{device}:dump_cqe:", ADAPTER(LOG_COMPLETION, LOG_BEGINS) },

	/* drivers/infiniband/sw/rxe/ and core/cache.c */
	{ "non-flush error status = {status}", ADAPTER(LOG_COMPLETION, 0) },
	{ "infiniband {device}: set down", ADAPTER(LOG_PORT_DOWN, 0) },
	{ "infiniband {device}: set active", ADAPTER(LOG_PORT_UP, 0) },
	{ "{device}: Port: {port} Link DOWN", ADAPTER(LOG_PORT_DOWN, 0) },
	{ "{device}: Port: {port} Link ACTIVE", ADAPTER(LOG_PORT_UP, 0) },

	/* drivers/net/ethernet/mellanox/mlx5/core/health.c */
	{ "mlx5_core {device}: *device's health compromised", ADAPTER(LOG_LOST, 0),
	  .words = "the adapter's firmware stopped responding" },
	{ "mlx5_core {device}: *Fatal error * detected", ADAPTER(LOG_LOST, 0),
	  .words = "the adapter had a fatal error" },

	/* The Ethernet side of Mellanox's adapters. */
	{ "mlx5_core * {device}: Link down", ADAPTER(LOG_PORT_DOWN, LOG_ALSO_AT_BOOT) },
	{ "mlx5_core * {device}: Link up", ADAPTER(LOG_PORT_UP, 0) },
	{ "mlx4_en: {device}: Link Down", ADAPTER(LOG_PORT_DOWN, LOG_ALSO_AT_BOOT) },
	{ "mlx4_en: {device}: Link Up", ADAPTER(LOG_PORT_UP, 0) },

	/* drivers/iommu/intel/dmar.c and amd/iommu.c, which may name the device first. */
	{ "] Request device [{device}]*fault addr", ADAPTER(LOG_IOMMU_FAULT, 0) },
	{ "IO_PAGE_FAULT device={device} ", ADAPTER(LOG_IOMMU_FAULT, 0) },
	{ "mlx5_core {device}: AMD-Vi: Event logged [IO_PAGE_FAULT", ADAPTER(LOG_IOMMU_FAULT, 0) },
	{}
};
