/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the RNBD client and server print what is on the wire between them.
 * Include this inside the multi-read section of an event header.
 *
 * Fields with one meaning everywhere, and the same value on both hosts:
 *   sess, buf  as in <trace/misc/rtrs.h>: together they name one request
 *   dev_id     the server's id for an open device, unique in its session
 * major and minor are a local block device; error is 0 or a negative errno.
 */

TRACE_DEFINE_ENUM(RNBD_OP_READ);
TRACE_DEFINE_ENUM(RNBD_OP_WRITE);
TRACE_DEFINE_ENUM(RNBD_OP_FLUSH);
TRACE_DEFINE_ENUM(RNBD_OP_DISCARD);
TRACE_DEFINE_ENUM(RNBD_OP_SECURE_ERASE);

/* Older kernels call 5 WRITE_SAME, but never send it. */
#define rnbd_show_op(x)							\
	__print_symbolic(x,						\
		{ RNBD_OP_READ, "READ" },				\
		{ RNBD_OP_WRITE, "WRITE" },				\
		{ RNBD_OP_FLUSH, "FLUSH" },				\
		{ RNBD_OP_DISCARD, "DISCARD" },				\
		{ RNBD_OP_SECURE_ERASE, "SECURE_ERASE" },		\
		{ 5, "WRITE_ZEROES" })

TRACE_DEFINE_ENUM(RNBD_MSG_SESS_INFO);
TRACE_DEFINE_ENUM(RNBD_MSG_OPEN);
TRACE_DEFINE_ENUM(RNBD_MSG_CLOSE);

#define rnbd_show_msg_type(x)						\
	__print_symbolic(x,						\
		{ RNBD_MSG_SESS_INFO, "SESS_INFO" },			\
		{ RNBD_MSG_OPEN, "OPEN" },				\
		{ RNBD_MSG_CLOSE, "CLOSE" })

TRACE_DEFINE_ENUM(RNBD_ACCESS_RO);
TRACE_DEFINE_ENUM(RNBD_ACCESS_RW);
TRACE_DEFINE_ENUM(RNBD_ACCESS_MIGRATION);

#define rnbd_show_access(x)						\
	__print_symbolic(x,						\
		{ RNBD_ACCESS_RO, "RO" },				\
		{ RNBD_ACCESS_RW, "RW" },				\
		{ RNBD_ACCESS_MIGRATION, "MIGRATION" })

#define rnbd_assign_devt(devt)						\
	do {								\
		__entry->major = MAJOR(devt);				\
		__entry->minor = MINOR(devt);				\
	} while (0)

#define rnbd_assign_rw(rw)						\
	do {								\
		u32 __rw = (rw);					\
									\
		__entry->op = rnbd_op(__rw);				\
		__entry->sync = !!(__rw & RNBD_F_SYNC);			\
		__entry->fua = !!(__rw & RNBD_F_FUA);			\
	} while (0)
