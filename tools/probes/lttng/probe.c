// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#define TRACEPOINT_PROVIDER rdmatrace_probe
#define PROVIDER_EVENTS PROBE_EVENTS
#define PROVIDER_ENUMS(X)

#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "lttng/provider.h"

PROBE_EVENTS(DEFINE_EMITTER)
