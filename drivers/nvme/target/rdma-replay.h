/* SPDX-License-Identifier: GPL-2.0 */
/*
 * nvmet_rdma/emit_state in debugfs, which repeats the open events of what is live
 * for a recording that starts later. Part of rdma.c.
 */
#ifndef _NVMET_RDMA_REPLAY_H
#define _NVMET_RDMA_REPLAY_H

#include <linux/debugfs.h>

static struct dentry *nvmet_rdma_debugfs;

/* A queue keeps its cm_id and its controller for as long as it is listed. */
static int nvmet_rdma_emit_state(void *data, u64 emit)
{
	struct nvmet_rdma_queue *queue;

	if (!emit)
		return 0;

	mutex_lock(&nvmet_rdma_queue_mutex);
	list_for_each_entry(queue, &nvmet_rdma_queue_list, queue_list)
		if (READ_ONCE(queue->nvme_sq.ctrl) && READ_ONCE(queue->cntlid))
			nvmet_rdma_trace_open(queue, true);
	mutex_unlock(&nvmet_rdma_queue_mutex);

	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(nvmet_rdma_emit_state_fops, NULL, nvmet_rdma_emit_state,
			 "%llu\n");

static void nvmet_rdma_replay_init(void)
{
	nvmet_rdma_debugfs = debugfs_create_dir("nvmet_rdma", NULL);
	debugfs_create_file_unsafe("emit_state", 0200, nvmet_rdma_debugfs, NULL,
				   &nvmet_rdma_emit_state_fops);
}

static void nvmet_rdma_replay_exit(void)
{
	debugfs_remove_recursive(nvmet_rdma_debugfs);
}

#endif /* _NVMET_RDMA_REPLAY_H */
