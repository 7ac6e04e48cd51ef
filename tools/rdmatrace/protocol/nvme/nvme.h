/* SPDX-License-Identifier: GPL-2.0 */
/* NVMe over RDMA: what its descriptor points to. */
#ifndef RDMATRACE_PROTOCOL_NVME_NVME_H
#define RDMATRACE_PROTOCOL_NVME_NVME_H

#include "model/advice.h"
#include "model/recording.h"
#include "protocol/protocol.h"

extern const struct protocol nvme_protocol;
extern const struct protocol_advice nvme_advice;
extern const struct protocol_recording nvme_recording;
extern const struct probe_spec *const nvme_host_probes[], *const nvme_target_probes[];

void nvme_read_status(struct status_sink *sink);

#endif
