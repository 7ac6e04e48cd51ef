/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Macros that Coccinelle must be told about. It skips, without a word, any
 * function that it cannot parse.
 */
#define for_each_possible_cpu(cpu) for (;;)
#define scoped_with_init_fs() for (;;)
