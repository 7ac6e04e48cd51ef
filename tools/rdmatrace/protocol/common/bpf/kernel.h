/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members that agents use of the kernel's own structs and the RDMA core's. libbpf finds
 * their offsets by name when it loads a program, so order and omissions do not matter.
 * A name that ends in "___x" is another layout of the struct before that.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_KERNEL_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_KERNEL_H

#include "lib/base.h"

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define PF_KTHREAD	0x00200000
#define WC_FLUSHED	5

#define offset_in(type, member)		bpf_core_field_offset(((type *)0)->member)
#define outer_of(pointer, type, member)	((type *)((u64)(pointer) - offset_in(type, member)))

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct kernfs_node {
	const char *name;
	struct kernfs_node *parent;
};

struct kernfs_node___6_15 {
	struct kernfs_node *__parent;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cred {
	struct {
		u32 val;
	} euid;
};

struct task_struct {
	unsigned int flags;
	int tgid;
	struct task_struct *group_leader;
	u64 start_time, self_exec_id;
	const struct cred *real_cred;
	struct css_set *cgroups;
	char comm[16];
};

struct net_generic {
	void *ptr[2];
};

struct net {
	struct list_head list;
	struct net_generic *gen;
};

struct __kernel_sockaddr_storage {
	unsigned short ss_family;
};

struct ib_cq {
	void *cq_context;
};

struct ib_qp {
	struct ib_cq *send_cq;
	void *qp_context;
};

enum ib_wc_status { IB_WC_SUCCESS };

struct ib_wc {
	enum ib_wc_status status;
	u32 vendor_err;
	struct ib_qp *qp;
};

enum ib_event_type { IB_EVENT_CQ_ERR };

struct ib_event {
	union {
		struct ib_qp *qp;
	} element;
	enum ib_event_type event;
};

struct rdma_cm_id {
	void *context;
	struct {
		struct {
			struct __kernel_sockaddr_storage src_addr, dst_addr;
		} addr;
	} route;
};

enum rdma_cm_event_type {
	RDMA_CM_EVENT_ROUTE_RESOLVED = 2,
};

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
};

#pragma clang attribute pop

#endif
