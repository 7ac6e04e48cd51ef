/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells a thread that waits for a completion from one that is busy elsewhere. */
#ifndef PROBES_POLLING_H
#define PROBES_POLLING_H

#include <stdbool.h>

/* Call after each poll of the program's own, before its completions are emitted. Keeps errno. */
void note_poll(bool found);

#endif
