/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Every event is listed once, as X(provider, name, class), and every class as
 * a list of F(type, name). The structures here, the USDT probes and the LTTng
 * tracepoints are all made from those lists.
 *
 * A USDT probe takes at most 12 arguments, so a class has at most 12 fields.
 * bpftrace may reach only the first six, so the most useful come first.
 */
#ifndef PROBES_EVENTS_H
#define PROBES_EVENTS_H

#include <stdint.h>

#include "events/fabric.h"
#include "events/verbs.h"

#define PROBE_EVENTS(X)				\
	X(probe, process_start, PROCESS)	\
	X(probe, process_live, PROCESS)		\
	X(probe, process_exit, PROCESS)		\
	X(probe, rank, RANK)			\
	X(probe, polling, POLLING)		\
	X(probe, direct_access, DIRECT_ACCESS)	\
	X(probe, unhooked, UNHOOKED)

#define FIELDS_PROCESS(F)	\
	F(s32, pid)		\
	F(string, name)

#define FIELDS_RANK(F)		\
	F(s32, rank)		\
	F(string, job)		\
	F(string, launcher)

#define FIELDS_POLLING(F)	\
	F(u64, duration_ns)	\
	F(u64, polls)		\
	F(u8, asleep)

#define FIELDS_DIRECT_ACCESS(F)	\
	F(string, call)

#define FIELDS_UNHOOKED(F)	\
	F(string, call)		\
	F(string, reason)

#define ALL_EVENTS(X) PROBE_EVENTS(X) VERBS_EVENTS(X) FABRIC_EVENTS(X)

/* An x marks an integer that is printed in hexadecimal. */
#define CTYPE_string		const char *
#define CTYPE_u8		uint8_t
#define CTYPE_u16		uint16_t
#define CTYPE_u32		uint32_t
#define CTYPE_u64		uint64_t
#define CTYPE_s16		int16_t
#define CTYPE_s32		int32_t
#define CTYPE_s64		int64_t
#define CTYPE_x32		uint32_t
#define CTYPE_x64		uint64_t
#define CTYPE_qp_type		uint32_t
#define CTYPE_qp_state		uint32_t
#define CTYPE_queue		uint8_t
#define CTYPE_wr_opcode		uint32_t
#define CTYPE_wc_opcode		uint32_t
#define CTYPE_wc_status		uint32_t
#define CTYPE_async_type	uint32_t
#define CTYPE_ep_type		uint8_t
#define CTYPE_cm_type		uint8_t
#define CTYPE_op_kind		uint8_t
#define CTYPE_op_form		uint8_t
#define CTYPE_run_state		uint8_t

/* struct verbs_post_send, and so on. */
#define EVENT_MEMBER(type, name) CTYPE_##type name;
#define EVENT_STRUCT(provider, name, class) \
	struct provider##_##name { FIELDS_##class(EVENT_MEMBER) };
ALL_EVENTS(EVENT_STRUCT)

#define EVENT_ID(provider, name, class) EVENT_##provider##_##name,
enum event_id { ALL_EVENTS(EVENT_ID) NR_EVENTS };

#endif
