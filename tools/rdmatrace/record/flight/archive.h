/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder's folder of files named flight-NUMBER-TIME-CONDITION.dat. */
#ifndef RDMATRACE_RECORD_FLIGHT_ARCHIVE_H
#define RDMATRACE_RECORD_FLIGHT_ARCHIVE_H

#include <time.h>

#include "lib/base.h"

/* Moves @file in as the newest. Returns its path, which the caller frees, or NULL. */
char *archive_add(const char *folder, const char *file, time_t when, const char *condition);

/* Removes the oldest files that are over either limit, but never the newest. */
void archive_prune(const char *folder, unsigned int keep, s64 budget_bytes);

#endif
