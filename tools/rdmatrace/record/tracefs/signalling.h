/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drivers' signal_fastreg parameters. They belong to the whole host, so the
 * last recorder that wants them puts them back. Call these under the set-up lock.
 */
#ifndef RDMATRACE_RECORD_TRACEFS_SIGNALLING_H
#define RDMATRACE_RECORD_TRACEFS_SIGNALLING_H

#include "lib/base.h"

/* Turns it on in each loaded driver that has it; may be repeated. False if none has. */
bool signalling_claim(void);
/* Gives up this process's claim, and undoes what no living recorder needs. */
void signalling_release(void);

#endif
