/* SPDX-License-Identifier: GPL-2.0 */
/* The families of events, and the fields and handlers that several of them share. */
#ifndef RDMATRACE_PROTOCOL_NFS_HANDLERS_HANDLERS_H
#define RDMATRACE_PROTOCOL_NFS_HANDLERS_HANDLERS_H

#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/joins/server.h"

/* How most client events name their task. */
#define TASK_FIELDS	NUMBER("task_id", F_TASK), NUMBER("client_id", F_CLIENT)
#define TASK_TEXT	"task:{task_id:x}@{client_id:p}"

#define PEER_FIELDS	STRING("addr", F_PEER), STRING("port", F_PORT)
#define PEER_TEXT	"peer=[{addr}]:{port}"

/* Some of the server's events print "cq_id" up to 6.7. */
#define CID_FIELDS	NUMBER("cq_id", F_CQ), NUMBER("completion_id", F_CID)
#define CID_TEXT	"cq*id={cq_id} cid={completion_id}"

#define STATUS_FIELDS	NUMBER("status", F_STATUS), NUMBER("vendor_err", F_VENDOR_ERR)
#define STATUS_TEXT	"status=* ({status}/{vendor_err})"

#define SEGMENT_FIELDS	NUMBER("length", F_LENGTH), NUMBER("offset", F_OFFSET), \
			NUMBER("handle", F_HANDLE)
#define SEGMENT_TEXT	"{length}@{offset}:{handle}"

extern const struct event_family nfs_client_rdma_events, nfs_client_rpc_events;
extern const struct event_family nfs_transport_rdma_events, nfs_transport_rpc_events;
extern const struct event_family nfs_mr_events, nfs_cm_events, nfs_client_file_events;
extern const struct event_family nfs_own_client_events;
extern const struct event_family nfs_completion_events, nfs_old_transport_events;
extern const struct event_family nfs_server_rdma_events, nfs_server_rpc_events;
extern const struct event_family nfs_link_rdma_events, nfs_link_rpc_events;
extern const struct event_family nfs_server_file_events, nfs_callback_events;
extern const struct event_family nfs_own_server_events, nfs_probed_events;

/* task.c: for events that only add to what "show" lists */
void rpc_mention(void *state, const struct event *event);

/* cm.c */
void nfs_on_cm(void *nfs, const struct cm_message *cm);

/* probed.c */
void nfs_on_qp_trouble(void *state, const struct qp_trouble *trouble);

#endif
