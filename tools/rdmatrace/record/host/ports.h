/* SPDX-License-Identifier: GPL-2.0 */
/* RDMA devices and their ports, from sysfs. A device is given as its folder there. */
#ifndef RDMATRACE_RECORD_HOST_PORTS_H
#define RDMATRACE_RECORD_HOST_PORTS_H

#include "model/status.h"

#define RDMA_DEVICES	"/sys/class/infiniband/*"

/* Puts the device, its ports and, if @sink watches, their counters. */
void device_read_status(struct status_sink *sink, const char *folder);

#endif
