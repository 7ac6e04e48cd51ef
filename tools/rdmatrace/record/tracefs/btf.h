/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the paths of a probe's fields into tracefs's fetch arguments, by the modules' BTF. */
#ifndef RDMATRACE_RECORD_TRACEFS_BTF_H
#define RDMATRACE_RECORD_TRACEFS_BTF_H

#include "model/probe.h"

struct kernel_types;

/* @folder is like /sys/kernel/btf. Its files are read as they are needed. */
struct kernel_types *kernel_types_new(const char *folder);
void kernel_types_free(struct kernel_types *types);

/* Where a probe goes, and whose structs it may name. */
struct probe_site {
	const char *module;		/* "vmlinux" for one that is built in */
	const char *function;
	const char *driver;		/* another module, or NULL */
};

/* NULL if @module has BTF that can be read; else why not. */
const char *kernel_types_lack(struct kernel_types *types, const char *module);
bool kernel_has_function(struct kernel_types *types, const char *module, const char *function);
/* The functions of @module that can be an ib_cqe's, each followed by a space; or NULL. */
char *kernel_completion_handlers(struct kernel_types *types, const char *module);

/*
 * "qp_num=+16(+8($arg1)):u32 ...". If any step is not as a path expects, this returns NULL
 * and sets *@why. The caller frees either.
 */
char *probe_arguments(struct kernel_types *types, const struct probe_site *site,
		      const struct probe_field *fields, char **why);

#endif
