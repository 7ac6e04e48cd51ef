/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* LTTng's spelling of each event, enumeration and field type: 2.12's, which later ones accept. */
#ifndef PROBES_LTTNG_FIELDS_H
#define PROBES_LTTNG_FIELDS_H

#include "events/events.h"

#define INTEGER(type, name)	ctf_integer(CTYPE_##type, name, event->name)
#define HEX(type, name)		ctf_integer_hex(CTYPE_##type, name, event->name)
#define NAMED(provider, type, name) \
	ctf_enum(rdmatrace_##provider, type, CTYPE_##type, name, event->name)

#define FIELD_string(name)	ctf_string(name, event->name)
#define FIELD_u8(name)		INTEGER(u8, name)
#define FIELD_u16(name)		INTEGER(u16, name)
#define FIELD_u32(name)		INTEGER(u32, name)
#define FIELD_u64(name)		INTEGER(u64, name)
#define FIELD_s16(name)		INTEGER(s16, name)
#define FIELD_s32(name)		INTEGER(s32, name)
#define FIELD_s64(name)		INTEGER(s64, name)
#define FIELD_x32(name)		HEX(x32, name)
#define FIELD_x64(name)		HEX(x64, name)
#define FIELD_qp_type(name)	NAMED(verbs, qp_type, name)
#define FIELD_qp_state(name)	NAMED(verbs, qp_state, name)
#define FIELD_queue(name)	NAMED(verbs, queue, name)
#define FIELD_wr_opcode(name)	NAMED(verbs, wr_opcode, name)
#define FIELD_wc_opcode(name)	NAMED(verbs, wc_opcode, name)
#define FIELD_wc_status(name)	NAMED(verbs, wc_status, name)
#define FIELD_async_type(name)	NAMED(verbs, async_type, name)
#define FIELD_ep_type(name)	NAMED(fabric, ep_type, name)
#define FIELD_cm_type(name)	NAMED(fabric, cm_type, name)
#define FIELD_op_kind(name)	NAMED(fabric, op_kind, name)
#define FIELD_op_form(name)	NAMED(fabric, op_form, name)
#define FIELD_run_state(name)	NAMED(fabric, run_state, name)

#define FIELD_OF(type, name)	FIELD_##type(name)
#define VALUE_OF(label, value)	ctf_enum_value(#label, value)

#define TRACEPOINT_ENUM_OF(provider, type) \
	TRACEPOINT_ENUM(rdmatrace_##provider, type, TP_ENUM_VALUES(VALUES_##type(VALUE_OF)))

#define TRACEPOINT_OF(provider, name, class)					\
	TRACEPOINT_EVENT(rdmatrace_##provider, name,				\
			 TP_ARGS(const struct provider##_##name *, event),	\
			 TP_FIELDS(FIELDS_##class(FIELD_OF)))

/* For lttng/backend.c, which cannot include three providers' headers at once. */
#define DEFINE_EMITTER(provider, name, class)					\
	void lttng_emit_##provider##_##name(const void *event)			\
	{									\
		do_tracepoint(rdmatrace_##provider, name, event);		\
	}
#define DECLARE_EMITTER(provider, name, class) \
	void lttng_emit_##provider##_##name(const void *event);
ALL_EVENTS(DECLARE_EMITTER)

#endif
