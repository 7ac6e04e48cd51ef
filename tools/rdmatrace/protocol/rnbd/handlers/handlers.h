/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of RNBD's and RTRS's events, and the calls that read them. */
#ifndef RDMATRACE_PROTOCOL_RNBD_HANDLERS_H
#define RDMATRACE_PROTOCOL_RNBD_HANDLERS_H

#include "protocol/rnbd/joins/joins.h"

enum slot {
	SLOT_SESS, SLOT_PATH, SLOT_BUF, SLOT_CID, SLOT_RKEY,
	SLOT_MAJOR, SLOT_MINOR, SLOT_DEV_ID, SLOT_DISK, SLOT_SESSNAME, SLOT_PATHNAME,
	SLOT_OP, SLOT_FLAGS, SLOT_DIR, SLOT_SECTOR, SLOT_BYTES,
	SLOT_QUEUED, SLOT_ERROR, SLOT_STATUS, SLOT_REASON, SLOT_VALUE, SLOT_STEP, SLOT_FORCED,
	SLOT_STATE, SLOT_STATE_MS, SLOT_REPLAY, SLOT_DEPTH, SLOT_ATTEMPTS, SLOT_ATTEMPTS_MAX,
	SLOT_CLIENT, SLOT_SERVER, SLOT_DEVICE, SLOT_CM_EVENT, SLOT_CM_STATUS,
};

/* Fields that many of our events have. */
#define SESS_FIELD	NUMBER("sess", SLOT_SESS)
#define BUF_FIELD	NUMBER("buf", SLOT_BUF)
#define ERROR_FIELD	NUMBER("error", SLOT_ERROR)
#define SESSNAME_FIELD	STRING("sessname", SLOT_SESSNAME)
#define STATUS_FIELD	SYMBOL("status", SLOT_STATUS, wc_statuses)
#define PATH_FIELDS	SESS_FIELD, NUMBER("path", SLOT_PATH)
#define BUFFER_FIELDS	PATH_FIELDS, BUF_FIELD
#define DISK_FIELDS	NUMBER("major", SLOT_MAJOR), NUMBER("minor", SLOT_MINOR)
#define CONTENT_FIELDS	SYMBOL("op", SLOT_OP, rnbd_ops), NUMBER("sector", SLOT_SECTOR), \
			NUMBER("bytes", SLOT_BYTES)

enum direction {
	DIRECTION_READ,
	DIRECTION_WRITE,
};

enum client_state {
	CLIENT_CONNECTING,
	CLIENT_CONNECTING_ERR,
	CLIENT_RECONNECTING,
	CLIENT_CONNECTED,
	CLIENT_CLOSING,
	CLIENT_CLOSED,
	CLIENT_DEAD,
};

enum server_state {
	SERVER_CONNECTING,
	SERVER_CONNECTED,
	SERVER_CLOSING,
	SERVER_CLOSED,
};

extern const struct symbol rnbd_ops[], rnbd_messages[], rnbd_directions[];
extern const struct symbol rtrs_client_states[], rtrs_server_states[];

extern const struct event_family rnbd_block_family, rnbd_cm_family;
extern const struct event_family rnbd_stock_server_family, rnbd_stock_response_family;
extern const struct event_family rnbd_stock_path_family;
extern const struct event_family rnbd_client_family, rtrs_client_family;
extern const struct event_family rnbd_server_family, rtrs_server_family;
extern const struct event_family rtrs_client_path_family, rtrs_server_path_family;

void rnbd_on_block(void *state, const struct block_message *message);
void rnbd_on_backing_done(struct bio_watches *watches, struct bio_watch *watch,
			  const struct block_message *completion);
void rnbd_on_cm(void *state, const struct cm_message *cm);
void rnbd_on_qp_trouble(void *state, const struct qp_trouble *trouble);
void rnbd_mr_create(void *state, const struct event *event);
void rnbd_mr_destroy(void *state, const struct event *event);

struct content rnbd_content(s64 op, u64 sector, u32 bytes);
struct content rnbd_event_content(const struct event *event);
struct content rnbd_message_content(const struct event *event);
int rnbd_error(const struct event *event);
u32 rnbd_event_dev(const struct event *event);
struct rnbd_session *rnbd_event_sess(struct rnbd *rnbd, const struct event *event);
/* Gives @sess the name and the number of buffers, where @event has them. */
void rnbd_event_describes(struct rnbd_session *sess, const struct event *event);
struct path *rnbd_event_path(struct rnbd *rnbd, const struct event *event, enum side side);
struct signal_origin rnbd_event_origin(struct rnbd *rnbd, const struct event *event,
				       enum side side);
struct ends rnbd_path_name_ends(const struct event *event);

#endif
