/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes in the trace whom each thread works for: its process, user and job, and with
 * the full profile the files that it has open. It looks only at threads that have
 * events, and reads nothing but /proc, so a hung mount cannot block it.
 */
#ifndef RDMATRACE_RECORD_HOST_OWNERS_H
#define RDMATRACE_RECORD_HOST_OWNERS_H

#include <sys/types.h>

#include "input/live_pages.h"

#define POD_LOGS	"/var/log/pods"

struct owners;

/* Looks at the threads of each page that is read from @pages, which must outlast it. */
struct owners *owners_new(struct live_pages *pages, bool with_files);
void owners_free(struct owners *owners);
/* A trace may begin at @time_ns, so each thread is noted again after that. */
void owners_restart(struct owners *owners, s64 time_ns);
/* Its name, or else its number. Valid until the next call. */
const char *owners_user_name(struct owners *owners, uid_t uid);

/*
 * "slurm:4711", "pod:NAMESPACE/NAME" or "pod:UID" from the text of /proc/PID/cgroup, for
 * the caller to free; or NULL. @pod_logs is the kubelet's folder, which has the pods' names.
 */
char *job_of_cgroups(const char *cgroups, const char *pod_logs);

#endif
