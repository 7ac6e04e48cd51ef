/* SPDX-License-Identifier: GPL-2.0 */
/* The facts that "rdmatrace record" stores. See Documentation/recording-format.rst. */
#ifndef RDMATRACE_PROTOCOL_RECORDING_H
#define RDMATRACE_PROTOCOL_RECORDING_H

#include "model/recording.h"

/* Rises only when a name changes its meaning. New names need no new format. */
#define RECORDING_FORMAT	1

extern const struct protocol recording_protocol;

#endif
