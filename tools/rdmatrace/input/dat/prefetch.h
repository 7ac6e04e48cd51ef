/* SPDX-License-Identifier: GPL-2.0 */
/* Scans the rings of a large file ahead of their reader, on a second thread. */
#ifndef RDMATRACE_INPUT_DAT_PREFETCH_H
#define RDMATRACE_INPUT_DAT_PREFETCH_H

#include "input/dat/scan.h"

struct prefetch;

struct prefetch *prefetch_start(const struct dat_file *file, unsigned int open_files);
void prefetch_stop(struct prefetch *prefetch);

/* A ring's next batch, valid until the next call for that ring; NULL at its end. */
const struct batch *prefetch_next(struct prefetch *prefetch, unsigned int ring);

/* The state in which a ring ended. Only for after its last batch. */
const struct scanner *prefetch_scanner(const struct prefetch *prefetch, unsigned int ring);

#endif
