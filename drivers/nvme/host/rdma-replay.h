/* SPDX-License-Identifier: GPL-2.0 */
/*
 * nvme_rdma/emit_state in debugfs, which repeats the open events of what is live
 * for a recording that starts later. Part of rdma.c.
 *
 * A reconnect frees a queue's cm_id and queue pair under no lock that could be
 * taken here, so each queue keeps a copy of what its event shows.
 */
#ifndef _NVME_RDMA_REPLAY_H
#define _NVME_RDMA_REPLAY_H

#include <linux/debugfs.h>

static struct dentry *nvme_rdma_debugfs;

static void nvme_rdma_replay_ctrl(struct nvme_rdma_ctrl *ctrl)
{
	unsigned int i;

	for (i = 0; i < READ_ONCE(ctrl->ctrl.queue_count); i++) {
		struct nvme_rdma_queue *queue = &ctrl->queues[i];

		if (test_bit(NVME_RDMA_Q_LIVE, &queue->flags))
			trace_nvme_rdma_queue_open(queue, &queue->endpoint, true);
	}
	trace_nvme_rdma_ctrl_open(ctrl, true);
}

static int nvme_rdma_emit_state(void *data, u64 emit)
{
	struct nvme_rdma_ctrl *ctrl;

	if (!emit)
		return 0;

	mutex_lock(&nvme_rdma_ctrl_mutex);
	list_for_each_entry(ctrl, &nvme_rdma_ctrl_list, list)
		if (!nvme_rdma_deleting(ctrl))
			nvme_rdma_replay_ctrl(ctrl);
	mutex_unlock(&nvme_rdma_ctrl_mutex);

	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(nvme_rdma_emit_state_fops, NULL, nvme_rdma_emit_state,
			 "%llu\n");

static void nvme_rdma_replay_init(void)
{
	nvme_rdma_debugfs = debugfs_create_dir("nvme_rdma", NULL);
	debugfs_create_file_unsafe("emit_state", 0200, nvme_rdma_debugfs, NULL,
				   &nvme_rdma_emit_state_fops);
}

static void nvme_rdma_replay_exit(void)
{
	debugfs_remove_recursive(nvme_rdma_debugfs);
}

#endif /* _NVME_RDMA_REPLAY_H */
