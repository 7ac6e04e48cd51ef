/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a file's records as their formats say. */
#ifndef RDMATRACE_INPUT_DAT_PRINTER_H
#define RDMATRACE_INPUT_DAT_PRINTER_H

#include "input/dat/file.h"

struct printer;

struct printer *printer_new(const struct dat_file *file);
void printer_free(struct printer *printer);

/* The caller frees the text. */
char *printer_describe(struct printer *printer, int id, const void *record, size_t size);

#endif
