/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder reads of NFS from procfs and sysfs. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H
#define RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H

#include "model/recording.h"

extern const struct protocol_recording nfs_recording;

void nfs_write_mount_counters(struct fact_sink *sink);
void nfs_read_backlogs(struct backlogs *backlogs);
/*
 * The text of /proc/PID/@name, for the caller to free: of the first process, which is the
 * host's if a container shares its processes, and then of this one.
 */
char *nfs_read_mount_table(const char *name);
void nfs_write_names(struct fact_sink *sink);
/* Whether some server has several mounts, and the kernel does not show their RPC clients. */
bool nfs_mounts_look_alike(void);

#endif
