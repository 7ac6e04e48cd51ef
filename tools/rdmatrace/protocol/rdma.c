// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/errno_names.h"
#include "protocol/rdma.h"

const struct symbol wc_statuses[] = {
	{ "SUCCESS", WC_SUCCESS }, { "LOC_LEN_ERR", WC_LOCAL_LENGTH },
	{ "LOC_QP_OP_ERR", 2 },
	{ "LOC_EEC_OP_ERR", 3 }, { "LOC_PROT_ERR", 4 }, { "WR_FLUSH_ERR", WC_FLUSHED },
	{ "MW_BIND_ERR", 6 }, { "BAD_RESP_ERR", 7 }, { "LOC_ACCESS_ERR", 8 },
	{ "REM_INV_REQ_ERR", 9 }, { "REM_ACCESS_ERR", 10 }, { "REM_OP_ERR", 11 },
	{ "RETRY_EXC_ERR", 12 }, { "RNR_RETRY_EXC_ERR", 13 }, { "LOC_RDD_VIOL_ERR", 14 },
	{ "REM_INV_RD_REQ_ERR", 15 }, { "REM_ABORT_ERR", 16 }, { "INV_EECN_ERR", 17 },
	{ "INV_EEC_STATE_ERR", 18 }, { "FATAL_ERR", 19 }, { "RESP_TIMEOUT_ERR", 20 },
	{ "GENERAL_ERR", 21 }, {}
};

const struct symbol cm_events[] = {
	{ "ADDR_RESOLVED", CM_ADDR_RESOLVED }, { "ADDR_ERROR", CM_ADDR_ERROR },
	{ "ROUTE_RESOLVED", CM_ROUTE_RESOLVED }, { "ROUTE_ERROR", CM_ROUTE_ERROR },
	{ "CONNECT_REQUEST", CM_CONNECT_REQUEST }, { "CONNECT_RESPONSE", CM_CONNECT_RESPONSE },
	{ "CONNECT_ERROR", CM_CONNECT_ERROR }, { "UNREACHABLE", CM_UNREACHABLE },
	{ "REJECTED", CM_REJECTED }, { "ESTABLISHED", CM_ESTABLISHED },
	{ "DISCONNECTED", CM_DISCONNECTED }, { "DEVICE_REMOVAL", CM_DEVICE_REMOVAL },
	{ "MULTICAST_JOIN", CM_MULTICAST_JOIN }, { "MULTICAST_ERROR", CM_MULTICAST_ERROR },
	{ "ADDR_CHANGE", CM_ADDR_CHANGE }, { "TIMEWAIT_EXIT", CM_TIMEWAIT_EXIT }, {}
};

const struct symbol qp_events[] = {
	{ "CQ_ERR", 0 }, { "QP_FATAL", 1 }, { "QP_REQ_ERR", 2 }, { "QP_ACCESS_ERR", 3 },
	{ "COMM_EST", 4 }, { "SQ_DRAINED", 5 }, { "PATH_MIG", 6 }, { "PATH_MIG_ERR", 7 },
	{ "DEVICE_FATAL", 8 }, { "PORT_ACTIVE", 9 }, { "PORT_ERR", 10 }, { "LID_CHANGE", 11 },
	{ "PKEY_CHANGE", 12 }, { "SM_CHANGE", 13 }, { "SRQ_ERR", 14 },
	{ "SRQ_LIMIT_REACHED", 15 }, { "QP_LAST_WQE_REACHED", 16 }, { "CLIENT_REREGISTER", 17 },
	{ "GID_CHANGE", 18 }, { "WQ_FATAL", 19 }, {}
};

/* The InfiniBand CM's reasons that are met in practice. */
static const struct symbol reject_reasons[] = {
	{ "the peer has no queue pair free", 1 },
	{ "the peer is out of resources", 3 },
	{ "timed out", 4 },
	{ "the peer does not know this connection", 6 },
	{ "nothing listens on that port", 8 },
	{ "stale connection", 10 },
	{ "invalid GID", 12 },
	{ "invalid path MTU", 26 },
	{ "the peer lacks responder resources", 27 },
	{ "refused by the peer's service", 28 },
	{}
};

static const char *name_or_number(const char *name, const char *what, s64 number)
{
	char text[64];

	if (name)
		return name;
	snprintf(text, sizeof(text), "%s %lld", what, number);
	return intern_string(text);
}

const char *wc_status_name(s64 status)
{
	return name_or_number(symbol_name(wc_statuses, status), "status", status);
}

enum cause completion_cause(s64 status)
{
	switch (status) {
	case WC_LOCAL_LENGTH:
		return CAUSE_LOCAL_LENGTH;
	case WC_LOCAL_PROTECTION:
		return CAUSE_LOCAL_PROTECTION;
	case WC_REMOTE_ACCESS:
		return CAUSE_REMOTE_ACCESS;
	case WC_RETRY_EXCEEDED:
		return CAUSE_RETRY_EXCEEDED;
	case WC_RNR_RETRY_EXCEEDED:
		return CAUSE_RNR_RETRY_EXCEEDED;
	default:
		return CAUSE_COMPLETION_ERROR;
	}
}

const char *cm_event_name(s64 event)
{
	return name_or_number(symbol_name(cm_events, event), "CM event", event);
}

const char *qp_event_name(s64 event)
{
	return name_or_number(symbol_name(qp_events, event), "event", event);
}

bool is_fatal_qp_event(s64 event)
{
	const char *name = qp_event_name(event);

	return strstr(name, "_FATAL") || (strstr(name, "_ERR") && !strstr(name, "PORT"));
}

const char *reject_reason_text(s64 reason)
{
	/* iWARP has no reasons of its own, and gives the errno of its TCP connection. */
	if (reason == -ECONNREFUSED)
		return "nothing listens on that port, or its service refused (ECONNREFUSED)";
	if (reason == -ECONNRESET)
		return "the peer reset the connection (ECONNRESET)";
	if (reason < 0)
		return errno_name(reason);
	return name_or_number(symbol_name(reject_reasons, reason), "reason", reason);
}

const char *errno_name(s64 error)
{
	return name_or_number(errno_symbol(error < 0 ? -(u64)error : (u64)error), "error", error);
}
