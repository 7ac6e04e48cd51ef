/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder reads of NFS from procfs and sysfs. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H
#define RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H

#include "model/recording.h"

extern const struct protocol_recording nfs_recording;

void nfs_write_mount_counters(struct fact_sink *sink);
void nfs_read_backlogs(struct backlogs *backlogs);
void nfs_write_names(struct fact_sink *sink);
/* Whether some server has several mounts, and the kernel does not show their RPC clients. */
bool nfs_mounts_look_alike(void);

#endif
