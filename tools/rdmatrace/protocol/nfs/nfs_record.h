/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder reads of NFS from procfs and sysfs. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H
#define RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H

#include "model/recording.h"

extern const struct protocol_recording nfs_recording;

void nfs_write_mount_counters(struct fact_sink *sink);
void nfs_read_backlogs(struct backlogs *backlogs);

#endif
