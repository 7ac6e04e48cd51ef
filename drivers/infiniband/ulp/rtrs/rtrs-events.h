/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the trace events of RTRS and of its users have in common.
 */
#ifndef RTRS_EVENTS_H
#define RTRS_EVENTS_H

#include <linux/uuid.h>
#include <rdma/ib_verbs.h>

struct rtrs_clt_sess;
struct rtrs_con;
struct rtrs_path;
struct rtrs_permit;
struct rtrs_srv_op;
struct rtrs_srv_sess;

/* Recordings hold the numbers below: add to them, but never change one. */

/* In an 8-bit state or event field: there is none. */
#define RTRS_TRACE_NONE 255

enum rtrs_stop_reason {
	RTRS_STOP_USER			= 1,	/* sysfs: disconnect, remove_path */
	RTRS_STOP_USER_RECONNECT	= 2,	/* sysfs: reconnect */
	RTRS_STOP_SESSION_CLOSE		= 3,	/* last unmap, or module unload */
	RTRS_STOP_HEARTBEAT_LOST	= 4,
	RTRS_STOP_COMPLETION		= 5,	/* a failed work completion */
	RTRS_STOP_CM_EVENT		= 6,
	RTRS_STOP_POST_FAILED		= 7,
	RTRS_STOP_BAD_MESSAGE		= 8,
	RTRS_STOP_CONNECT_FAILED	= 9,	/* a new path is given up */
	RTRS_STOP_RECONNECT_LIMIT	= 10,	/* max_reconnect_attempts */
};

enum rtrs_connect_step {
	RTRS_STEP_CONNECT		= 1,
	RTRS_STEP_HANDSHAKE		= 2,
};

enum rtrs_reject_reason {
	RTRS_REJECT_BAD_REQUEST		= 1,	/* too short, or not RTRS */
	RTRS_REJECT_BAD_VERSION		= 2,
	RTRS_REJECT_BAD_CID		= 3,	/* or a bad number of connections */
	RTRS_REJECT_NO_SESSION		= 4,	/* a further path of an unknown one */
	RTRS_REJECT_PATH_STATE		= 5,	/* the old path is still there */
	RTRS_REJECT_CON_EXISTS		= 6,	/* so it is, and still CONNECTING */
	RTRS_REJECT_ADDR_IN_USE		= 7,	/* another path has these addresses */
	RTRS_REJECT_NO_RESOURCES	= 8,
	RTRS_REJECT_ACCEPT_FAILED	= 9,
};

/* Each with what the event's value field holds, if not 0. */
enum rtrs_drop_reason {
	RTRS_DROP_PATH_STATE		= 1,
	RTRS_DROP_BAD_SG_COUNT		= 2,	/* the count */
	RTRS_DROP_BAD_USR_LEN		= 3,	/* the length */
	RTRS_DROP_BAD_TYPE		= 4,	/* the message type */
	RTRS_DROP_BAD_BUFFER		= 5,	/* the offset in the buffer */
	RTRS_DROP_POST_FAILED		= 6,	/* the errno */
	RTRS_DROP_RESPONSE_PATH_STATE	= 7,	/* the result that is lost */
	RTRS_DROP_RESPONSE_FAILED	= 8,	/* the errno */
};

/* patch: rtrs_replay */
/*
 * A path, session or device whose open event can be emitted again. They are
 * on a list of their own, because the drivers hold the locks of their lists
 * across network waits: just when someone starts to record.
 */
struct rtrs_live {
	struct list_head entry;
	void (*replay)(struct rtrs_live *live);
};

void rtrs_live_add(struct rtrs_live *live, void (*replay)(struct rtrs_live *));
void rtrs_live_del(struct rtrs_live *live);

/* patch: end */
struct rtrs_path_trace {
	u32 sess;
	u32 path;
	unsigned long state_since;	/* jiffies */
	int owes_close;			/* on the client, until that event */
/* patch: rtrs_replay */
	struct rtrs_live live;
/* patch: end */
	void (*qp_event)(const struct rtrs_con *con, const struct ib_event *ev);
};

/* What the client and the server keep in different places. */
struct rtrs_path_info {
	const struct sockaddr_storage *client;
	const struct sockaddr_storage *server;
	const char *device;
	u32 queue_depth;
	u32 buf_size;
	u8 port;
	u8 state;
	bool always_invalidate;
	bool replay;
};

/* patch: rtrs_fastreg */
/*
 * The completion entry of one signalled registration. The completion can come
 * after the buffer was reused, so it carries a snapshot of what it reports.
 */
struct rtrs_reg_signal {
	struct ib_cqe cqe;
	struct ib_cqe *stock_cqe;
	const struct rtrs_path *path;
	unsigned long busy;
	u64 posted_ns;
	u32 buf;
	u32 mr;
	u32 rkey;
};

bool rtrs_reg_signal_arm(struct rtrs_reg_signal *signal, struct ib_reg_wr *wr,
			 const struct rtrs_path *path, u32 buf,
			 void (*done)(struct ib_cq *cq, struct ib_wc *wc));
void rtrs_reg_signal_end(struct rtrs_reg_signal *signal, struct ib_cq *cq,
			 struct ib_wc *wc);

/* patch: end */
/* The client sends both UUIDs as it connects, so both hosts get the same ids. */
static inline u32 rtrs_trace_id(const uuid_t *uuid)
{
	__be32 id;

	memcpy(&id, uuid, sizeof(id));
	return be32_to_cpu(id);
}

/* For the events of RTRS's users: the ids that RTRS's own events have. */
u32 rtrs_clt_trace_sess_id(const struct rtrs_clt_sess *clt);
u32 rtrs_clt_trace_buf_id(const struct rtrs_permit *permit);
u32 rtrs_srv_trace_sess_id(const struct rtrs_srv_sess *srv);
void rtrs_srv_trace_op_ids(const struct rtrs_srv_op *id, u32 *sess, u32 *path,
			   u32 *buf);

u32 rtrs_trace_state_ms(const struct rtrs_path *s);
void rtrs_trace_copy_addr(void *field, const struct sockaddr_storage *addr);
void rtrs_trace_copy_name(char *field, size_t size, const char *name);

/* __string() for a name that a peer may have left unterminated, or put blanks in. */
#define rtrs_name(field, src, max)					\
	__dynamic_array(char, field, strnlen(src, max) + 1)
#define rtrs_assign_name(field, src)					\
	rtrs_trace_copy_name(__get_str(field), __get_dynamic_array_len(field), src)

#endif /* RTRS_EVENTS_H */
