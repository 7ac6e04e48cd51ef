/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _XPRTRDMA_RQST_TRACE_H
#define _XPRTRDMA_RQST_TRACE_H

#include <linux/sunrpc/svc_rdma.h>

#include <trace/events/rpcrdma_rqst.h>

#define svc_rdma_reply_rctxt(pcl) container_of(pcl, struct svc_rdma_recv_ctxt, rc_reply_pcl)

/*
 * On kernels that export svc_rdma_send_write_chunk() to the rest of svcrdma,
 * it takes this name along with @rctxt, which its event needs.
 */
int svc_rdma_send_rqst_write_chunk(struct svcxprt_rdma *rdma,
				   const struct svc_rdma_recv_ctxt *rctxt,
				   const struct svc_rdma_chunk *chunk,
				   const struct xdr_buf *xdr);

#endif /* _XPRTRDMA_RQST_TRACE_H */
