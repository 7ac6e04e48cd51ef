/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of log lines, from files and from a recording's markers. */
#ifndef RDMATRACE_PROTOCOL_LOG_LOG_H
#define RDMATRACE_PROTOCOL_LOG_LOG_H

#include "protocol/protocol.h"

extern const struct protocol log_protocol;

/* For event_table.log_anchors. */
const struct anchors *log_anchors(void);

/* Whether @line is one that the reader would use: for a recorder to choose by. */
bool log_line_is_known(const char *line);

#endif
