// SPDX-License-Identifier: GPL-2.0
/* The probes on the RDMA core, which serve every driver. consumers.c reads them. */
#include "protocol/cm/consumers.h"

/* Those of ib_event_type that are read: DEVICE_FATAL, PORT_ACTIVE and PORT_ERR. */
static const struct probe_spec port_event = {
	"probe_port_event", "ib_core", "ib_dispatch_event", "brief port events",
	{
		{ "event", "$1.event" },
		{ "port_num", "$1.element.port_num" },
		{ "device", "$1.device.name", PROBE_STRING },
	},
	.filter = "event >= 8 && event <= 10",
};

/* In older kernels, an adapter's driver calls each consumer's handler itself. */
static const struct probe_spec qp_event = {
	"probe_qp_event", "ib_core", "__ib_qp_event_handler", "queue pairs' events",
	{
		{ "event", "$1.event" },
		{ "qp_num", "$1.element.qp.qp_num" },
		{ "send_cq_id", "$1.element.qp.send_cq.res.id" },
		{ "device", "$1.element.qp.device.name", PROBE_STRING },
		{ "module", "$1.element.qp.pd.res.kern_name", PROBE_STRING },
		{ "pd", "$1.element.qp.pd", PROBE_POINTER },
		{ "cq", "$1.element.qp.send_cq", PROBE_POINTER },
		{ "user_qp", "$1.element.qp.uobject", PROBE_POINTER },
	},
	.filter = "pd != 0 && cq != 0 && user_qp == 0",
	.only_in_some_kernels = true,
};

/* The core's tracepoint fires once for a batch, and a probe cannot loop over that. */
static const struct probe_spec wc_error = {
	"probe_wc_error", "ib_core", NULL, "its failed completions",
	{
		{ "status", "$2.status" },
		{ "vendor_err", "$2.vendor_err" },
		{ "qp_num", "$2.qp.qp_num" },
		{ "device", "$2.qp.device.name", PROBE_STRING },
		{ "qp", "$2.qp", PROBE_POINTER },
	},
	.filter = "status != 0 && qp != 0",
};

const struct protocol_recording core_recording = {
	.drivers = (const struct traced_driver[]){ {} },
	.probes = (const struct probe_spec *const[]){ &port_event, &qp_event, &wc_error, NULL },
};
