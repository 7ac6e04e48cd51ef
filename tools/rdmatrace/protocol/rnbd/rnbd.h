/* SPDX-License-Identifier: GPL-2.0 */
/* RNBD, and the RTRS transport under it. */
#ifndef RDMATRACE_PROTOCOL_RNBD_RNBD_H
#define RDMATRACE_PROTOCOL_RNBD_RNBD_H

#include "protocol/protocol.h"

extern const struct protocol rnbd_protocol;

#endif
