/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why something happened. A protocol puts one in a signal, and a finding passes
 * its name on to scripts. Causes that differ only in their advice share a name.
 */
#ifndef RDMATRACE_MODEL_CAUSE_H
#define RDMATRACE_MODEL_CAUSE_H

#define FOR_EACH_CAUSE(row)								\
	row(CAUSE_NONE, NULL)								\
	/* Of a lost connection. For a work request's status, see completion_cause(). */ \
	row(CAUSE_UNKNOWN, "unknown")							\
	row(CAUSE_COMPLETION_ERROR, "completion_error")					\
	row(CAUSE_RETRY_EXCEEDED, "completion_error")					\
	row(CAUSE_RNR_RETRY_EXCEEDED, "completion_error")				\
	row(CAUSE_LOCAL_LENGTH, "completion_error")					\
	row(CAUSE_LOCAL_PROTECTION, "completion_error")					\
	row(CAUSE_REMOTE_ACCESS, "completion_error")					\
	row(CAUSE_PEER_CLOSED, "peer_closed")						\
	row(CAUSE_DEVICE_REMOVED, "device_removed")					\
	row(CAUSE_LOCAL_REQUEST, "local_request")					\
	row(CAUSE_RPC_TIMEOUT, "rpc_timeout")						\
	row(CAUSE_COMMAND_TIMEOUT, "command_timeout")					\
	row(CAUSE_DISK_TIMEOUT, "command_timeout")					\
	row(CAUSE_RESPONSE_TIMEOUT, "command_timeout")					\
	/* An RDMA Read never ended; with a timeout, or with none seen. */		\
	row(CAUSE_TRANSIT_TIMEOUT, "command_timeout")					\
	row(CAUSE_LOST_IN_TRANSIT, "unknown")						\
	row(CAUSE_KEEP_ALIVE_TIMEOUT, "keep_alive_timeout")				\
	row(CAUSE_HEARTBEAT_LOST, "heartbeat_lost")					\
	row(CAUSE_ADDRESS_CHANGED, "address_changed")					\
	row(CAUSE_PORT_DOWN, "port_down")						\
	row(CAUSE_QP_ERROR, "qp_error")							\
	row(CAUSE_CQ_ERROR, "cq_error")							\
	row(CAUSE_CM_ERROR, "cm_error")							\
	row(CAUSE_ENDPOINT_ERROR, "endpoint_error")					\
	row(CAUSE_POST_FAILED, "post_failed")						\
	row(CAUSE_REQUEST_FAILED, "request_failed")					\
	row(CAUSE_PROTOCOL_ERROR, "protocol_error")					\
	row(CAUSE_BACKCHANNEL_OVERFLOW, "backchannel_overflow")				\
	row(CAUSE_INJECTED, "injected")							\
	/* Of a rejected connect: the server still holds the connection before it. */	\
	row(CAUSE_STALE_CONNECTION, "stale_connection")					\
	/* Of SIGNAL_PROTOCOL_ERROR. */							\
	row(CAUSE_BAD_VERSION, "bad_version")						\
	row(CAUSE_BAD_HEADER, "bad_header")						\
	row(CAUSE_BAD_CHUNK, "bad_chunk")						\
	row(CAUSE_BAD_MESSAGE, "bad_message")						\
	row(CAUSE_MARSHAL_FAILED, "marshal_failed")					\
	row(CAUSE_REQUEST_DROPPED, "request_dropped")					\
	/* Of SIGNAL_POST_FAILED. */							\
	row(CAUSE_QUEUE_FULL, "queue_full")						\
	row(CAUSE_QUEUE_ACCOUNTING, "queue_accounting")					\
	row(CAUSE_TOO_MANY_SGES, "too_many_sges")					\
	row(CAUSE_WRONG_STATE, "wrong_state")						\
	row(CAUSE_EAGAIN, "eagain")							\
	row(CAUSE_REFUSED, "refused")							\
	row(CAUSE_TRANSMIT_LOOP, "transmit_loop")					\
	/* Of SIGNAL_CALLBACK_DOWN. */							\
	row(CAUSE_CALLBACK_FAILED, "callback_failed")					\
	row(CAUSE_REBINDING, "rebinding")						\
	/* Of findings that no signal raises. */					\
	row(CAUSE_DELAY, "delay")							\
	row(CAUSE_JUKEBOX, "jukebox")							\
	row(CAUSE_GRACE, "grace")							\
	row(CAUSE_TO_SERVER, "to_server")						\
	row(CAUSE_TO_CLIENT, "to_client")						\
	row(CAUSE_RETRANSMITS, "retransmits")						\
	row(CAUSE_LARGE_MESSAGES, "large_messages")					\
	row(CAUSE_STUCK, "stuck")							\
	row(CAUSE_FLOOD, "flood")							\
	row(CAUSE_STRAGGLER, "straggler")						\
	row(CAUSE_HUNG, "hung")								\
	/* Of SIGNAL_EVENTS_LOST. */							\
	row(CAUSE_BUFFER_OVERRUN, "buffer_overrun")					\
	row(CAUSE_BUFFER_WRAPPED, "buffer_wrapped")					\
	row(CAUSE_WRITER_KILLED, "writer_killed")					\
	row(CAUSE_INPUT_DAMAGED, "input_damaged")					\
	/* Of SIGNAL_BLIND_SPOT. */							\
	row(CAUSE_UNKNOWN_FORMAT, "unknown_format")					\
	row(CAUSE_MISSING_EVENTS, "missing_events")					\
	row(CAUSE_BYPASSED, "bypassed")							\
	row(CAUSE_OVER_LIMIT, "over_limit")

enum cause {
#define CAUSE_ID(id, name) id,
	FOR_EACH_CAUSE(CAUSE_ID)
#undef CAUSE_ID
	CAUSE_COUNT
};

/* NULL for CAUSE_NONE. */
const char *cause_name(enum cause cause);

#endif
