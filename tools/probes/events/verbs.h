/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The events of provider rdmatrace_verbs. Documentation/events/user-space.rst
 * says when each fires. Values are numbers, since the headers at build time
 * may be older than the library at run time.
 */
#ifndef PROBES_EVENTS_VERBS_H
#define PROBES_EVENTS_VERBS_H

#define VERBS_EVENTS(X)				\
	X(verbs, device_open, DEVICE)		\
	X(verbs, device_close, DEVICE)		\
	X(verbs, port_lid, PORT_LID)		\
	X(verbs, cq_create, CQ)			\
	X(verbs, cq_live, CQ)			\
	X(verbs, cq_destroy, CQ_POLLED)		\
	X(verbs, cq_arm, CQ_ARM)		\
	X(verbs, cq_wait, CQ_WAIT)		\
	X(verbs, cq_wake, CQ_POLLED)		\
	X(verbs, srq_create, SRQ)		\
	X(verbs, srq_live, SRQ)			\
	X(verbs, srq_destroy, SRQ)		\
	X(verbs, qp_create, QP)			\
	X(verbs, qp_live, QP)			\
	X(verbs, qp_state, QP_STATE)		\
	X(verbs, qp_destroy, QP_DESTROY)	\
	X(verbs, mr_reg, MR_REG)		\
	X(verbs, mr_dereg, MR_DEREG)		\
	X(verbs, post_send, POST_SEND)		\
	X(verbs, post_recv, POST_RECV)		\
	X(verbs, post_failed, POST_FAILED)	\
	X(verbs, poll_cq, POLL_CQ)		\
	X(verbs, async_event, ASYNC_EVENT)

#define FIELDS_DEVICE(F)	\
	F(string, device)

#define FIELDS_PORT_LID(F)	\
	F(string, device)	\
	F(u8, port)		\
	F(u16, lid)

#define FIELDS_CQ(F)		\
	F(string, device)	\
	F(u32, cq)		\
	F(u32, entries)		\
	F(s32, channel)

#define FIELDS_CQ_POLLED(F)	\
	F(string, device)	\
	F(u32, cq)		\
	F(u64, empty_polls)

#define FIELDS_CQ_ARM(F)	\
	F(string, device)	\
	F(u32, cq)		\
	F(u8, solicited_only)	\
	F(u64, empty_polls)

#define FIELDS_CQ_WAIT(F)	\
	F(string, device)	\
	F(s32, channel)

#define FIELDS_SRQ(F)		\
	F(string, device)	\
	F(u32, srq)		\
	F(u32, max_wr)		\
	F(u32, max_sge)

#define FIELDS_QP(F)		\
	F(string, device)	\
	F(u32, qp_num)		\
	F(qp_type, type)	\
	F(u32, send_cq)		\
	F(u32, recv_cq)		\
	F(u32, srq)		\
	F(u32, max_send_wr)	\
	F(u32, max_recv_wr)	\
	F(u32, max_send_sge)	\
	F(u32, max_recv_sge)	\
	F(u32, max_inline_data)	\
	F(u8, sq_sig_all)

#define FIELDS_QP_STATE(F)	\
	F(string, device)	\
	F(u32, qp_num)		\
	F(qp_state, old_state)	\
	F(qp_state, new_state)	\
	F(u8, port)		\
	F(u32, remote_qp_num)	\
	F(u16, remote_lid)	\
	F(string, local_gid)	\
	F(string, remote_gid)	\
	F(s16, sl)		\
	F(s16, traffic_class)	\
	F(s32, error)

#define FIELDS_QP_DESTROY(F)	\
	F(string, device)	\
	F(u32, qp_num)

#define FIELDS_MR_REG(F)	\
	F(string, device)	\
	F(x64, mr)		\
	F(x64, addr)		\
	F(u64, length)		\
	F(u64, duration_ns)	\
	F(s32, error)		\
	F(x32, access)		\
	F(x32, lkey)		\
	F(x32, rkey)		\
	F(u8, dereg_visible)

#define FIELDS_MR_DEREG(F)	\
	F(string, device)	\
	F(x64, mr)		\
	F(u64, length)		\
	F(x32, lkey)		\
	F(x32, rkey)		\
	F(u64, duration_ns)	\
	F(s32, error)

#define FIELDS_POST_SEND(F)	\
	F(string, device)	\
	F(u32, qp_num)		\
	F(x64, wr_id)		\
	F(wr_opcode, opcode)	\
	F(x32, flags)		\
	F(u64, length)		\
	F(u32, remote_qp_num)	\
	F(u32, num_sge)		\
	F(s16, sl)		\
	F(s16, traffic_class)	\
	F(x64, remote_addr)	\
	F(x32, rkey)

#define FIELDS_POST_RECV(F)	\
	F(string, device)	\
	F(u32, queue_num)	\
	F(x64, wr_id)		\
	F(u64, length)		\
	F(u32, num_sge)		\
	F(u8, is_srq)

#define FIELDS_POST_FAILED(F)	\
	F(string, device)	\
	F(queue, queue)		\
	F(u32, queue_num)	\
	F(x64, wr_id)		\
	F(s32, error)		\
	F(u32, unposted)	\
	F(wr_opcode, opcode)	\
	F(x32, flags)		\
	F(u64, length)		\
	F(u32, num_sge)

#define FIELDS_POLL_CQ(F)	\
	F(string, device)	\
	F(u32, qp_num)		\
	F(x64, wr_id)		\
	F(wc_opcode, opcode)	\
	F(wc_status, status)	\
	F(u32, length)		\
	F(u32, cq)		\
	F(u32, src_qp)		\
	F(x32, vendor_err)	\
	F(x32, flags)		\
	F(u64, empty_polls)	\
	F(u8, batch_full)

#define FIELDS_ASYNC_EVENT(F)	\
	F(string, device)	\
	F(async_type, type)	\
	F(u32, qp_num)		\
	F(u32, cq)		\
	F(u32, srq)		\
	F(u8, port)

#define VERBS_ENUMS(X)		\
	X(verbs, qp_type)	\
	X(verbs, qp_state)	\
	X(verbs, queue)		\
	X(verbs, wr_opcode)	\
	X(verbs, wc_opcode)	\
	X(verbs, wc_status)	\
	X(verbs, async_type)

#define VALUES_qp_type(V)						\
	V(RC, 2) V(UC, 3) V(UD, 4) V(RAW_PACKET, 8) V(XRC_SEND, 9)	\
	V(XRC_RECV, 10) V(DRIVER, 255)

#define VALUES_qp_state(V)						\
	V(RESET, 0) V(INIT, 1) V(RTR, 2) V(RTS, 3) V(SQD, 4) V(SQE, 5)	\
	V(ERR, 6) V(UNKNOWN, 7)

enum queue { QUEUE_SEND, QUEUE_RECV, QUEUE_SRQ };

#define VALUES_queue(V) \
	V(SEND, QUEUE_SEND) V(RECV, QUEUE_RECV) V(SRQ, QUEUE_SRQ)

#define OPCODE_FLUSH		14
#define OPCODE_ATOMIC_WRITE	15
#define OPCODE_RECV		128
#define OPCODE_UNKNOWN		255

#define VALUES_wr_opcode(V)						\
	V(RDMA_WRITE, 0) V(RDMA_WRITE_WITH_IMM, 1) V(SEND, 2)		\
	V(SEND_WITH_IMM, 3) V(RDMA_READ, 4) V(ATOMIC_CMP_AND_SWP, 5)	\
	V(ATOMIC_FETCH_AND_ADD, 6) V(LOCAL_INV, 7) V(BIND_MW, 8)	\
	V(SEND_WITH_INV, 9) V(TSO, 10) V(DRIVER1, 11)			\
	V(FLUSH, OPCODE_FLUSH) V(ATOMIC_WRITE, OPCODE_ATOMIC_WRITE)	\
	V(RECV, OPCODE_RECV)

#define VALUES_wc_opcode(V)						\
	V(SEND, 0) V(RDMA_WRITE, 1) V(RDMA_READ, 2) V(COMP_SWAP, 3)	\
	V(FETCH_ADD, 4) V(BIND_MW, 5) V(LOCAL_INV, 6) V(TSO, 7)		\
	V(FLUSH, 8) V(ATOMIC_WRITE, 9) V(RECV, OPCODE_RECV)		\
	V(RECV_RDMA_WITH_IMM, 129) V(TM_ADD, 130) V(TM_DEL, 131)	\
	V(TM_SYNC, 132) V(TM_RECV, 133) V(TM_NO_TAG, 134)		\
	V(DRIVER1, 135) V(DRIVER2, 136) V(DRIVER3, 137)			\
	V(UNKNOWN, OPCODE_UNKNOWN)

#define VALUES_wc_status(V)						\
	V(SUCCESS, 0) V(LOC_LEN_ERR, 1) V(LOC_QP_OP_ERR, 2)		\
	V(LOC_EEC_OP_ERR, 3) V(LOC_PROT_ERR, 4) V(WR_FLUSH_ERR, 5)	\
	V(MW_BIND_ERR, 6) V(BAD_RESP_ERR, 7) V(LOC_ACCESS_ERR, 8)	\
	V(REM_INV_REQ_ERR, 9) V(REM_ACCESS_ERR, 10) V(REM_OP_ERR, 11)	\
	V(RETRY_EXC_ERR, 12) V(RNR_RETRY_EXC_ERR, 13)			\
	V(LOC_RDD_VIOL_ERR, 14) V(REM_INV_RD_REQ_ERR, 15)		\
	V(REM_ABORT_ERR, 16) V(INV_EECN_ERR, 17)			\
	V(INV_EEC_STATE_ERR, 18) V(FATAL_ERR, 19)			\
	V(RESP_TIMEOUT_ERR, 20) V(GENERAL_ERR, 21) V(TM_ERR, 22)	\
	V(TM_RNDV_INCOMPLETE, 23)

#define VALUES_async_type(V)						\
	V(CQ_ERR, 0) V(QP_FATAL, 1) V(QP_REQ_ERR, 2)			\
	V(QP_ACCESS_ERR, 3) V(COMM_EST, 4) V(SQ_DRAINED, 5)		\
	V(PATH_MIG, 6) V(PATH_MIG_ERR, 7) V(DEVICE_FATAL, 8)		\
	V(PORT_ACTIVE, 9) V(PORT_ERR, 10) V(LID_CHANGE, 11)		\
	V(PKEY_CHANGE, 12) V(SM_CHANGE, 13) V(SRQ_ERR, 14)		\
	V(SRQ_LIMIT_REACHED, 15) V(QP_LAST_WQE_REACHED, 16)		\
	V(CLIENT_REREGISTER, 17) V(GID_CHANGE, 18) V(WQ_FATAL, 19)

#endif
