/* SPDX-License-Identifier: GPL-2.0 */
/* Pairing the halves of a request, and handing it out. */
#ifndef RDMATRACE_PROTOCOL_RNBD_JOINS_H
#define RDMATRACE_PROTOCOL_RNBD_JOINS_H

#include "protocol/rnbd/stores/half.h"

/* release.c */
void rnbd_io_end(struct rnbd *rnbd, struct io *io, const struct event *event, int error);
/* The I/O does not count, but the server's half does in any case. */
void rnbd_io_withdraw(struct rnbd *rnbd, struct io *io);
/* Counts the I/O of every disk that has the major number of @dev, even that which has ended. */
void rnbd_prove_client(struct rnbd *rnbd, unsigned int host, u32 dev);
/* Hands out what has been held since before @until_ns, and what there is no room for. */
void rnbd_release_held(struct rnbd *rnbd, s64 until_ns);

/* join.c */
void rnbd_join_exec(struct rnbd *rnbd, struct execution *exec);
void rnbd_join_io(struct rnbd *rnbd, struct io *io);
void rnbd_untangle(struct rnbd *rnbd, struct io *io);

/* emit.c */
void rnbd_emit_io(struct rnbd *rnbd, struct io *io);
void rnbd_emit_exec(struct rnbd *rnbd, struct execution *exec);

/* failover.c */
/* No I/O that took this long on a path that then failed was answered on that path. */
#define STALL_NS	(200 * NSEC_PER_MSEC)

void rnbd_stock_io_succeeded(struct rnbd *rnbd, struct io *io);

#endif
