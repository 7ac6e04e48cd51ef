/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_PROTOCOL_RNBD_RNBD_RECORD_H
#define RDMATRACE_PROTOCOL_RNBD_RNBD_RECORD_H

#include "model/recording.h"

extern const struct protocol_recording rnbd_recording;

void rnbd_read_status(struct status_sink *sink);

#endif
