/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The events of provider rdmatrace_fabric. Documentation/events/user-space.rst
 * says when each fires.
 */
#ifndef PROBES_EVENTS_FABRIC_H
#define PROBES_EVENTS_FABRIC_H

#define FABRIC_EVENTS(X)				\
	X(fabric, ep_open, EP)				\
	X(fabric, ep_live, EP)				\
	X(fabric, ep_bind, EP_BIND)			\
	X(fabric, ep_close, EP_CLOSE)			\
	X(fabric, ep_address, EP_ADDRESS)		\
	X(fabric, av_bind, AV_BIND)			\
	X(fabric, av_insert, AV_INSERT)			\
	X(fabric, cm_event, CM_EVENT)			\
	X(fabric, op, OP)				\
	X(fabric, op_wr, OP_WR)				\
	X(fabric, op_failed, OP_FAILED)			\
	X(fabric, eagain, RETRIES)			\
	X(fabric, completion, COMPLETION)		\
	X(fabric, completion_error, COMPLETION_ERROR)

#define FIELDS_EP(F)		\
	F(u32, ep)		\
	F(u8, layer)		\
	F(string, provider)	\
	F(string, domain)	\
	F(ep_type, type)	\
	F(u64, tx_size)		\
	F(u64, rx_size)

#define FIELDS_EP_BIND(F)	\
	F(u32, ep)		\
	F(u8, layer)		\
	F(u32, tx_cq)		\
	F(u32, rx_cq)

#define FIELDS_EP_CLOSE(F)	\
	F(u32, ep)		\
	F(u8, layer)

#define FIELDS_EP_ADDRESS(F)	\
	F(u32, ep)		\
	F(string, address)	\
	F(string, peer_address)

#define FIELDS_AV_BIND(F)	\
	F(u32, ep)		\
	F(u32, av)

#define FIELDS_AV_INSERT(F)	\
	F(u32, av)		\
	F(s64, peer)		\
	F(string, address)

#define FIELDS_CM_EVENT(F)	\
	F(u32, ep)		\
	F(u8, layer)		\
	F(cm_type, type)	\
	F(s32, error)		\
	F(s32, provider_error)

#define FIELDS_OP(F)		\
	F(u32, ep)		\
	F(u8, layer)		\
	F(op_kind, op)		\
	F(x64, context)		\
	F(u64, length)		\
	F(s64, peer)		\
	F(u64, op_id)		\
	F(u64, parent_id)	\
	F(op_form, form)	\
	F(x64, tag)		\
	F(x64, flags)		\
	F(u8, completes)

#define FIELDS_OP_WR(F)		\
	F(u64, op_id)		\
	F(u64, top_op_id)	\
	F(string, device)	\
	F(u32, queue_num)	\
	F(u8, is_srq)		\
	F(x64, wr_id)

#define FIELDS_OP_FAILED(F)	\
	F(u32, ep)		\
	F(u8, layer)		\
	F(op_kind, op)		\
	F(x64, context)		\
	F(s32, error)		\
	F(s64, peer)		\
	F(u64, op_id)

#define FIELDS_RETRIES(F)	\
	F(u32, ep)		\
	F(u8, layer)		\
	F(op_kind, op)		\
	F(s64, peer)		\
	F(u64, count)		\
	F(u64, duration_ns)	\
	F(run_state, state)

#define FIELDS_COMPLETION(F)	\
	F(u32, cq)		\
	F(u8, layer)		\
	F(x64, context)		\
	F(x64, flags)		\
	F(u64, length)		\
	F(x64, tag)		\
	F(u64, empty_polls)

#define FIELDS_COMPLETION_ERROR(F)	\
	F(u32, cq)			\
	F(u8, layer)			\
	F(x64, context)			\
	F(s32, error)			\
	F(s32, provider_error)		\
	F(x64, flags)			\
	F(u64, length)			\
	F(x64, tag)

#define FABRIC_ENUMS(X)		\
	X(fabric, ep_type)	\
	X(fabric, cm_type)	\
	X(fabric, op_kind)	\
	X(fabric, op_form)	\
	X(fabric, run_state)

#define EP_SHARED_RX 255

#define VALUES_ep_type(V) \
	V(UNSPEC, 0) V(MSG, 1) V(DGRAM, 2) V(RDM, 3) V(SHARED_RX, EP_SHARED_RX)

enum cm_type { CM_CONNECTED, CM_SHUTDOWN, CM_LOCAL_SHUTDOWN, CM_ERROR };

#define VALUES_cm_type(V)						\
	V(CONNECTED, CM_CONNECTED) V(SHUTDOWN, CM_SHUTDOWN)		\
	V(LOCAL_SHUTDOWN, CM_LOCAL_SHUTDOWN) V(ERROR, CM_ERROR)

enum op_kind { OP_SEND, OP_RECV, OP_TSEND, OP_TRECV, OP_READ, OP_WRITE };

#define VALUES_op_kind(V)						\
	V(SEND, OP_SEND) V(RECV, OP_RECV) V(TSEND, OP_TSEND)		\
	V(TRECV, OP_TRECV) V(READ, OP_READ) V(WRITE, OP_WRITE)

enum op_form { FORM_PLAIN, FORM_VECTOR, FORM_MSG, FORM_INJECT, FORM_DATA, FORM_INJECT_DATA };

#define VALUES_op_form(V)						\
	V(PLAIN, FORM_PLAIN) V(VECTOR, FORM_VECTOR) V(MSG, FORM_MSG)	\
	V(INJECT, FORM_INJECT) V(DATA, FORM_DATA) V(INJECT_DATA, FORM_INJECT_DATA)

enum run_state { RUN_ONGOING, RUN_ACCEPTED, RUN_FAILED, RUN_CLOSED };

#define VALUES_run_state(V)						\
	V(ONGOING, RUN_ONGOING) V(ACCEPTED, RUN_ACCEPTED)		\
	V(FAILED, RUN_FAILED) V(CLOSED, RUN_CLOSED)

#endif
