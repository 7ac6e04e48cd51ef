/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for the few addresses that events print. Nothing is read until one is
 * asked for, and no table is built: a kernel's would take 40 MB.
 */
#ifndef RDMATRACE_INPUT_DAT_SYMBOLS_H
#define RDMATRACE_INPUT_DAT_SYMBOLS_H

#include "input/dat/file.h"

struct symbols;

/* For the life of the printing process. */
struct symbols *symbols_new(const struct dat_file *file);

/* A tep_func_resolver_t, whose @argument is the struct symbols. */
char *symbols_resolve(void *argument, unsigned long long *address, char **module);

#endif
