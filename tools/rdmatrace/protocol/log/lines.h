/* SPDX-License-Identifier: GPL-2.0 */
/* What one line of a log says, by the protocols' tables of formats. */
#ifndef RDMATRACE_PROTOCOL_LOG_LINES_H
#define RDMATRACE_PROTOCOL_LOG_LINES_H

#include "model/log_format.h"

/* An Ethernet driver reports "down" when it is loaded, before the link first comes up. */
#define LOG_BOOT_NS	(300 * NSEC_PER_SEC)

/* Strings are interned or NULL, and numbers may be UNKNOWN. */
struct log_message {
	const struct log_format *format;
	enum protocol_id protocol;
	const char *name, *device, *work, *reason;
	struct address local, peer;
	s64 status, qp, error;
};

/* False if no format fits. */
bool log_parse(const char *line, struct log_message *message);

/* Completes @message if @line is the last row of an mlx5 error CQE. */
bool log_parse_cqe(const char *line, struct log_message *message);

/* The completion status for the syndrome of an mlx5 CQE, or UNKNOWN. */
s64 mlx5_status(unsigned int syndrome);

#endif
