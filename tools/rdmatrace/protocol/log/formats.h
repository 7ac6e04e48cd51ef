/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of log formats, each in its protocol's folder, and ending in an empty row. */
#ifndef RDMATRACE_PROTOCOL_LOG_FORMATS_H
#define RDMATRACE_PROTOCOL_LOG_FORMATS_H

#include "model/log_format.h"

extern const struct log_format nfs_log_formats[];
extern const struct log_format nvme_log_formats[];
extern const struct log_format rnbd_log_formats[];
extern const struct log_format verbs_log_formats[];

#endif
