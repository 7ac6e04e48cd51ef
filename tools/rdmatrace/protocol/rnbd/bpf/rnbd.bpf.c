// SPDX-License-Identifier: GPL-2.0
/*
 * The agent for an RNBD client. A connection is a session, since no hook that is safe says
 * which of its paths a request took.
 *
 * In its records, a request's @op is the block layer's, its @status a blk_status_t, and its
 * @name its disk. An event's @op is RTRS's link event, its @status the session's users, and
 * its @name, as that of AGENT_OPEN, the session's.
 */
#define AGENT_CELLS		4096
#define AGENT_RING_BYTES	(2 << 20)

#include "protocol/common/bpf/block.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct rtrs_clt_path {
	struct {
		struct list_head entry;
		struct __kernel_sockaddr_storage dst_addr, src_addr;
	} s;
};

struct rtrs_clt_sess {
	struct list_head paths_list;
	int paths_up;
};

struct rnbd_clt_session {
	struct list_head list;
	struct rtrs_clt_sess *rtrs;
	struct blk_mq_tag_set tag_set;
	struct {
		struct {
			int counter;
		} refs;
	} refcount;
	char sessname[255];
};

#pragma clang attribute pop

/* The address of a symbol. */
u64 sessions_at SEC(".data.rnbd");

static __always_inline struct rnbd_clt_session *session_of(const struct request *rq)
{
	return outer_of(BPF_CORE_READ(rq, q, tag_set), struct rnbd_clt_session, tag_set);
}

/* It goes by the addresses of its first path. */
static __always_inline void describe_session(struct agent_record *record,
					     struct rnbd_clt_session *session)
{
	struct list_head *first = BPF_CORE_READ(session, rtrs, paths_list.next);
	struct rtrs_clt_path *path = outer_of(first, struct rtrs_clt_path, s.entry);

	record->connection = address_of(session);
	set_address(record->names.client, &path->s.src_addr);
	set_address(record->names.server, &path->s.dst_addr);
}

static __always_inline void describe_pending(struct agent_record *record, const struct request *rq)
{
	struct gendisk *disk = BPF_CORE_READ(rq, q, disk);

	record->op = BPF_CORE_READ(rq, cmd_flags) & REQ_OP_MASK;
	describe_session(record, session_of(rq));
	set_name(record, disk->disk_name);
}

SEC("fentry/rnbd_queue_rq")
int BPF_PROG(io_is_sent, void *hw_queue, struct blk_mq_queue_data *data)
{
	block_sent(BPF_CORE_READ(data, rq), false);
	return 0;
}

/* The driver's own callback never hears of an I/O that it refused for want of a connection. */
SEC("raw_tp/block_rq_complete")
int BPF_PROG(io_ends, struct request *rq, u8 status)
{
	struct stashed *io = stash_find((u64)rq);
	struct agent_record record = {};

	if (!io)
		return 0;
	record.time_ns = bpf_ktime_get_ns();
	block_describe(&record, rq, io);
	stash_free(io);
	if (!control.counting)
		return 0;
	record.connection = (u64)session_of(rq);
	record.op = BPF_CORE_READ(rq, cmd_flags) & REQ_OP_MASK;
	record.status = status;
	if (status)
		record.flags |= AGENT_UNUSUAL;
	if (agent_count(&record, BLOCK_STAGES))
		return 0;
	describe_pending(&record, rq);
	return agent_keep(&record);
}

SEC("fentry/rnbd_clt_link_ev")
int BPF_PROG(link_changes, void *context, int event)
{
	struct rnbd_clt_session *session = (void *)address_of(context);
	struct agent_record record = { .op = event };

	if (!control.counting)
		return 0;
	record.status = BPF_CORE_READ(session, refcount.refs.counter);
	describe_session(&record, session);
	set_name(&record, session->sessname);
	agent_send_event(&record);
	return 0;
}

static long visit_session(u64 index, void *unused)
{
	struct list_head *node = next_node(WALK_DEVICES);
	struct rnbd_clt_session *session = outer_of(node, struct rnbd_clt_session, list);
	struct agent_record *record = walk_record(AGENT_OPEN);

	if (!node)
		return 1;
	control.in_use++;
	/* It is still making its first connection. */
	if (!BPF_CORE_READ(session, rtrs))
		return 0;
	describe_session(record, session);
	set_name(record, session->sessname);
	record->status = BPF_CORE_READ(session, rtrs, paths_up) ? 0 : -ENOTCONN;
	walk_send();
	walk_tag_set(&session->tag_set);
	return 0;
}

SEC("syscall")
int walk(void *unused)
{
	struct list_head *sessions = symbol_address(sessions_at, "rnbd_client:sess_list");

	if (!sessions)
		return -ENOENT;
	walk_begin();
	walk_list(WALK_DEVICES, sessions, visit_session);
	return 0;
}
