/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder reads of NFS from procfs and sysfs. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H
#define RDMATRACE_PROTOCOL_NFS_NFS_RECORD_H

#include <netinet/in.h>

#include "model/recording.h"

#define RPC_SWITCHES	"/sys/kernel/sunrpc/xprt-switches/*"
#define DEBUGFS_CLIENTS	"/sys/kernel/debug/sunrpc/rpc_clnt"

/* An NFS mount. Its strings point into a line of mountinfo, and keep the escapes of that. */
struct mountinfo_line {
	char *device, *point, *source, *export;
	char transport[16], server[INET6_ADDRSTRLEN], port[8], version[8];
};

extern const struct protocol_recording nfs_recording;
extern const struct probe_spec *const nfs_probes[];

/* A file system that is mounted in several places goes by the first. */
void nfs_each_mount(void (*visit)(const struct mountinfo_line *mount, void *context),
		    void *context);
/* Only RDMA mounts have counters. @visit must free them. */
void nfs_each_mount_counters(void (*visit)(const char *point, struct counter_reading *reading,
					   void *context), void *context);
/* Adds up the numbers that follow @label in @text, which may be NULL. */
u64 nfs_sum_after(const char *text, const char *label);

void nfs_read_status(struct status_sink *sink);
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
