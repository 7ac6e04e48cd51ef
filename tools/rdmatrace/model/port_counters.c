// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/port_counters.h"

/* In a row, the names are in the order mlx5, rxe, bnxt_re, irdma, efa. */
static const struct port_counter counters[] = {
	/* The PortCounters of InfiniBand, in the folder "counters". */
	{ COUNTER_LINK_DOWN, "the link went down", { "link_downed" }, 0xff },
	{ COUNTER_DAMAGE, "bit errors on the cable", { "symbol_error" }, 0xffff },
	{ COUNTER_DAMAGE, "the link had to be trained again", { "link_error_recovery" }, 0xff },
	{ COUNTER_DAMAGE, "packets arrived with errors", { "port_rcv_errors" }, 0xffff },
	{ COUNTER_DAMAGE, "packets arrived that an earlier hop had marked as bad",
	  { "port_rcv_remote_physical_errors" }, 0xffff },
	{ COUNTER_DAMAGE, "physical errors passed the port's threshold",
	  { "local_link_integrity_errors" }, 0xf },
	{ COUNTER_DAMAGE, "the port's input buffer overran", { "excessive_buffer_overrun_errors" },
	  0xf },
	{ COUNTER_DAMAGE, "outgoing packets were dropped, as the port was down or congested",
	  { "port_xmit_discards" }, 0xffff },
	{ COUNTER_FAILED, "packets were dropped for having the wrong partition key",
	  { "port_xmit_constraint_errors", "port_rcv_constraint_errors" }, 0xff },
	{ COUNTER_CONGESTION, "subnet management packets were dropped for want of buffers",
	  { "VL15_dropped" } },
	{ COUNTER_CONGESTION, "ticks in which the port had data to send, and no credit or turn",
	  { "port_xmit_wait" } },

	/* The drivers' own, in "hw_counters". */
	{ COUNTER_DAMAGE, "packets arrived with a bad checksum",
	  { "rx_icrc_encapsulated", "CRC errors" } },
	{ COUNTER_DAMAGE, "incoming packets had errors",
	  { "rx_roce_errors", "ip4InTruncatedPkts", "ip6InTruncatedPkts", "tcpInOptErrors",
	    "tcpInProtoErrors" } },
	{ COUNTER_DAMAGE, "outgoing packets had errors", { "tx_roce_errors" } },
	{ COUNTER_DAMAGE, "the adapter dropped incoming packets",
	  { "rx_roce_discards", "ip4InDiscards", "ip6InDiscards" } },
	{ COUNTER_DAMAGE, "the adapter dropped outgoing packets", { "tx_roce_discards" } },

	{ COUNTER_GAVE_UP, "a queue pair failed, as its peer acknowledged none of its retries",
	  { "req_transport_retries_exceeded", "retry_exceeded_err", "max_retry_exceeded" } },
	{ COUNTER_FAILED, "a queue pair failed, as its peer never posted a Receive",
	  { "req_rnr_retries_exceeded", "retry_rnr_exceeded_err" } },
	{ COUNTER_FAILED, "a peer refused one of this host's memory keys or addresses",
	  { "req_remote_access_errors", "remote_access_err" } },
	{ COUNTER_FAILED, "this host refused a peer's memory key",
	  { "resp_remote_access_errors", "res_rx_invalid_rkey", "res_tx_invalid_rkey",
	    "res_rx_domain_err", "res_tx_domain_err" } },
	{ COUNTER_FAILED, "a peer asked for more than its memory key allows",
	  { "res_rx_no_perm", "res_tx_no_perm", "res_rx_range_err", "res_tx_range_err" } },
	{ COUNTER_FAILED, "a peer found a request invalid, or could not carry it out",
	  { "req_remote_invalid_request", "remote_invalid_req_err", "remote_op_err" } },
	{ COUNTER_FAILED, "a message did not fit its Receive or its stated length",
	  { "resp_local_length_error", "res_exceeds_wqe", "res_length_mismatch" } },
	{ COUNTER_FAILED, "a work request was wrong, or named memory that is not registered",
	  { "local_qp_op_err", "local_protection_err", "mem_mgmt_op_err" } },
	{ COUNTER_FAILED, "the adapter met an error that it could not recover from",
	  { "unrecoverable_err", "bad_resp_err", "res_tx_pci_err", "res_rx_pci_err" } },
	{ COUNTER_FAILED, "RDMA Reads or Writes failed", { "rdma_read_wr_err", "rdma_write_wr_err" } },
	{ COUNTER_FAILED, "packets could not be sent: no route, or the interface refused them",
	  { "send_err", "ip4OutNoRoutes", "ip6OutNoRoutes" } },
	{ COUNTER_FAILED, "the device refused to make a resource, or did not answer the driver",
	  { "create_qp_err", "create_cq_err", "reg_mr_err", "alloc_pd_err", "create_ah_err",
	    "no_completion_cmds" } },
	{ COUNTER_FAILED, "a peer stopped responding, or its connection was slowed for errors",
	  { "unresponsive_remote_events", "impaired_remote_conn_events" } },

	{ COUNTER_RETRY, "no acknowledgement came in time, so packets were sent again",
	  { "local_ack_timeout_err", "roce_adp_retrans", "to_retransmits",
	    "retrans_timeout_events" } },
	{ COUNTER_RETRY, "packets were sent again",
	  { "completer_retry_err", "tcpRetransSegs", "RetransSegs", "Retransmitted packets",
	    "retrans_pkts" } },
	{ COUNTER_RETRY, "a peer reported that this host's packets were missing",
	  { "packet_seq_err", "rcvd_seq_err", "seq_err_naks_rcvd", "Nak Sequence Error" } },
	{ COUNTER_RETRY, "part of the response to an RDMA Read was missing",
	  { "implied_nak_seq_err" } },
	{ COUNTER_RETRY, "a peer's packets were missing, or came out of order",
	  { "out_of_sequence", "out_of_seq_request", "oos_drop_count" } },
	{ COUNTER_RETRY, "a peer sent again what had already arrived",
	  { "duplicate_request", "dup_req" } },
	{ COUNTER_PEER_NOT_READY, "a peer had no Receive posted, so this host had to wait",
	  { "rnr_nak_retry_err", "rcvd_rnr_err", "rnr_naks_rcvd", "RNR received" } },
	{ COUNTER_NOT_READY, "packets were dropped, as no Receive was posted on this host",
	  { "out_of_buffer", "send_rnr_err", "rx_out_of_buffer", "RNR sent" } },
	{ COUNTER_NOT_READY, "the adapter dropped incoming packets", { "rx_drops" } },

	{ COUNTER_CONGESTION, "a switch marked incoming packets as congested (ECN)",
	  { "np_ecn_marked_roce_packets", "rx_ecn_marked_pkts", "RxECNMrkd" } },
	{ COUNTER_CONGESTION, "this host told senders to slow down",
	  { "np_cnp_sent", "tx_cnp_pkts", "cnpSent" } },
	{ COUNTER_CONGESTION, "this host was told to slow down",
	  { "rp_cnp_handled", "rx_cnp_pkts", "cnpHandled" } },
	{ COUNTER_CONGESTION, "this host was told to slow down, and did not: is DCQCN off?",
	  { "rp_cnp_ignored", "cnpIgnored" } },

	{ COUNTER_ROUTINE, "completions had an error status, flushes included",
	  { "req_cqe_error", "resp_cqe_error" } },
	{ COUNTER_ROUTINE, "work was flushed, as it is whenever a connection ends",
	  { "req_cqe_flush_error", "resp_cqe_flush_error" } },
	{ COUNTER_PACKETS_SENT, "packets were sent",
	  { "port_xmit_packets", "sent_pkts", "tx_pkts", "ip4OutPkts", "ip6OutPkts" } },
};

const struct port_counter *port_counter(const char *name)
{
	for (const struct port_counter *row = counters; row < counters + ARRAY_SIZE(counters); row++)
		for (size_t i = 0; i < ARRAY_SIZE(row->names) && row->names[i]; i++)
			if (!strcmp(row->names[i], name))
				return row;
	return NULL;
}

const char *counter_class_name(enum counter_class class)
{
	static const char *const names[] = {
		"link_down", "damage", "gave_up", "failed", "retry", "peer_not_ready", "not_ready",
		"congestion", "routine", "traffic",
	};

	return names[class];
}
