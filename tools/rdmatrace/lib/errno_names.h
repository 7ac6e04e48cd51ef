/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_LIB_ERRNO_NAMES_H
#define RDMATRACE_LIB_ERRNO_NAMES_H

#include "lib/base.h"

/* "EIO" for 5, or NULL. strerrorname_np() would need glibc 2.32. */
const char *errno_symbol(u64 error);

#endif
