// SPDX-License-Identifier: GPL-2.0
/*
 * The events of the RDMA systems that no protocol need read, from Linux 5.4 on. They
 * mark steps of healthy work, or repeat what an event that is read says as well.
 */
#include <string.h>

#include "protocol/blind_spot.h"

static const char *const routine[] = {
	"xprtrdma_cb_setup", "xprtrdma_decode_seg", "xprtrdma_defer_cmp", "xprtrdma_fixup",
	"xprtrdma_mr_fastreg", "xprtrdma_mr_get", "xprtrdma_mr_put", "xprtrdma_mrs_zap",
	"xprtrdma_conn_start", "xprtrdma_conn_tout", "xprtrdma_create", "xprtrdma_fixup_pg",
	"xprtrdma_mr_recycle", "xprtrdma_mr_remoteinv", "xprtrdma_op_setport", "xprtrdma_reconnect",
	"xprtrdma_reinsert", "xprtrdma_remove", "xprtrdma_state_transition",
	"xprtrdma_cm_event_err", "xprtrdma_connect_err", "xprtrdma_op_set_cto",
	"xprtrdma_post_recv", "xprtrdma_chunk_wp", "xprtrdma_reply_rqst",
	"xprtrdma_reply_rqst_err", "xprtrdma_fastreg_skipped",

	"svcrdma_cc_release", "svcrdma_dma_unmap_page", "svcrdma_encode_read_chunk",
	"svcrdma_encode_write_chunk", "svcrdma_send_pzr", "svcrdma_send_read_chunk",
	"svcrdma_send_reply_chunk", "svcrdma_send_write_chunk", "svcrdma_send_wseg",
	"svcrdma_sq_full", "svcrdma_sq_retry", "svcrdma_peer_limits", "svcrdma_qp_request",
	"svcrdma_err_vers", "svcrdma_wc_reply", "svcrdma_encode_write", "svcrdma_encode_reply",
	"svcrdma_post_rw",

	"rpcrdma_client_add_one", "rpcrdma_client_completion", "rpcrdma_client_register",
	"rpcrdma_client_unregister", "rpcrdma_client_remove_one", "rpcrdma_client_remove_one_done",
	"rpcrdma_client_wait_on",

	"cm_add_one", "cm_id_create", "cm_id_destroy", "cm_qp_destroy",
	"cm_req_handler", "cm_event_done", "cm_send_req", "cm_send_rep", "cm_send_rtu",
	"cm_send_mra", "cm_prepare_mra", "cm_send_rej", "cm_send_sidr_req", "cm_send_sidr_rep",
	"cm_sent_dreq", "cm_sent_drep",

	"icm_send_req", "icm_send_rep", "icm_send_rtu", "icm_send_mra",
	"icm_send_dreq", "icm_send_drep", "icm_send_dup_req", "icm_send_dup_rep",
	"icm_send_sidr_req", "icm_send_sidr_rep", "icm_issue_drep", "icm_issue_rej",
	"icm_dreq_skipped",

	"rnbd_clt_dev_resize", "rnbd_clt_link_up", "rnbd_clt_link_down", "rnbd_clt_sess_close",
	"rtrs_clt_cm_event", "rtrs_srv_cm_event",
};

bool is_routine_event(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(routine); i++)
		if (!strcmp(routine[i], name))
			return true;
	return false;
}
