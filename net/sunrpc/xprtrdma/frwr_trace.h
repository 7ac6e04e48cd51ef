/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracing the completion of FastReg work requests, and the MR pool.
 */
#ifndef _XPRTRDMA_FRWR_TRACE_H
#define _XPRTRDMA_FRWR_TRACE_H

#include <rdma/ib_verbs.h>

/* patch: rpcrdma_fastreg */
/* Recordings hold these numbers. Never change one. */
enum frwr_skip_reason {
	FRWR_SKIP_BUSY		= 1,
	FRWR_SKIP_WRITE_PAD	= 2,
};

/* patch: end */
/* A registration as it was posted. @time_ns is zero unless it was signaled. */
struct frwr_posted {
	u64	time_ns;
	u32	xid;
	u32	handle;
};

/* patch: rpcrdma_fastreg */
/*
 * A signaled FastReg cannot use mr_cqe. The Reply can be handled before its
 * completion, and then LocalInv takes mr_cqe over: the FastReg completion
 * would run the LocalInv handler, and release the MR twice.
 */
struct frwr_signal {
	struct ib_cqe		cqe;
	unsigned long		busy;	/* bit 0: @cqe and @posted are in use */
	struct frwr_posted	posted;
};

/* patch: end */
struct rpcrdma_mr;
struct rpcrdma_req;
struct rpcrdma_xprt;

/* patch: rpcrdma_fastreg */
void frwr_signal_fastreg(struct rpcrdma_mr *mr);
void frwr_trace_write_pad(const struct rpcrdma_mr *mr);
/* patch: end */
void frwr_trace_unsignaled(const struct rpcrdma_mr *mr, const struct ib_wc *wc);
void frwr_trace_mr_wait(struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req);

#endif /* _XPRTRDMA_FRWR_TRACE_H */
