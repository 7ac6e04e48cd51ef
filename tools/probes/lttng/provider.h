/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Turns the event lists into an LTTng tracepoint provider. The including file
 * defines TRACEPOINT_PROVIDER, PROVIDER_EVENTS and PROVIDER_ENUMS.
 * LTTng reads this file many times, with its own macros redefined.
 */
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "lttng/provider.h"

#if !defined(PROBES_LTTNG_PROVIDER_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define PROBES_LTTNG_PROVIDER_H

#include <lttng/tracepoint.h>

#include "lttng/fields.h"

PROVIDER_ENUMS(TRACEPOINT_ENUM_OF)
PROVIDER_EVENTS(TRACEPOINT_OF)

#endif

#include <lttng/tracepoint-event.h>
