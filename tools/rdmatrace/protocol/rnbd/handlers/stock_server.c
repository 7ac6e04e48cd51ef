// SPDX-License-Identifier: GPL-2.0
/*
 * The stock server's events. A request has a sector and no id; a response has
 * an id and no sector. The backing device's completion comes between them.
 */
#include "protocol/rnbd/handlers/handlers.h"

/* A response that is not found among this many requests has an unknown time. */
#define RECENT_MAX	1024

static struct rnbd_session *named_sess(struct rnbd *rnbd, const struct event *event)
{
	return rnbd_sess_by_name(rnbd, event->host, event_string(event, SLOT_SESSNAME));
}

static void process_rdma(void *state, const struct event *event)
{
	struct rnbd_host *host = rnbd_enter(state, event);
	struct rnbd_thread *thread = rnbd_thread(state, event);
	struct execution *exec;

	if (host->our_server_io) {
		if (thread->dispatching && thread->path && thread->path->sess &&
		    !thread->path->sess->name)
			rnbd_event_describes(thread->path->sess, event);
		return;
	}
	exec = rnbd_exec_new(state, event);
	exec->half.sess = named_sess(state, event);
	exec->dev_id = event_number(event, SLOT_DEV_ID);
	exec->arrived_ns = event->time;
	exec->submitted_ns = event->time;
	thread_link(&thread->dispatched, &exec->half.thread);
	thread->message = OP_UNKNOWN;
	rnbd_sess_set_open(exec->half.sess, exec->dev_id, true);
	rnbd_exec_set_content(state, exec, rnbd_content(event_number(event, SLOT_FLAGS),
							event_number(event, SLOT_SECTOR),
							event_number(event, SLOT_BYTES)));
	if (exec->half.content.op != OP_READ)
		pending_move(&exec->due, &host->due, event->time);
	rnbd_keep(state, &exec->half, event);
	rnbd_join_exec(state, exec);
}

/* A response is sent from the completion of its bio, so it follows that in the same thread. */
static struct execution *exec_just_done(struct rnbd *rnbd, const struct event *event)
{
	struct execution *exec;
	unsigned int steps = 0;

	pending_for_each_reverse(exec, &rnbd->held_execs, half.pending) {
		if (exec->unanswered && exec->half.host == event->host && exec->pid == event->pid &&
		    exec->cpu == event->cpu)
			return exec;
		if (++steps == RECENT_MAX)
			break;
	}
	return NULL;
}

/*
 * Without the backing device's events, a response is one of those still due.
 * Taking the oldest keeps the counts right; the time is right only if it is alone.
 */
static struct execution *exec_due(struct rnbd *rnbd, const struct event *event,
				  const struct path *path, bool *alone)
{
	bool read = event_number(event, SLOT_DIR) == DIRECTION_READ;
	struct execution *exec, *oldest = NULL, *other = NULL;
	unsigned int steps = 0;

	*alone = false;
	pending_for_each(exec, &rnbd->hosts[event->host].due, due) {
		if (steps++ == RECENT_MAX)
			return oldest ? oldest : other;
		if ((exec->half.content.op == OP_FLUSH) != read)
			continue;
		if (path && path->sess && path->sess != exec->half.sess) {
			other = other ? other : exec;
			continue;
		}
		if (oldest) {
			exec->shuffled = true;
			return oldest;
		}
		oldest = exec;
	}
	*alone = oldest ? !oldest->shuffled : other && !other->shuffled && steps == 1;
	return oldest ? oldest : other;
}

/* Nothing says which read it was, so the latest stands in for it. */
static struct execution *failed_read(struct rnbd *rnbd, const struct event *event)
{
	struct execution *exec;
	unsigned int steps = 0;

	pending_for_each_reverse(exec, &rnbd->execs, half.pending) {
		if (exec->half.host == event->host && exec->half.content.op == OP_READ)
			return exec;
		if (++steps == RECENT_MAX)
			break;
	}
	return NULL;
}

static void answer_message(struct rnbd *rnbd, struct rnbd_thread *thread, const struct event *event,
			   struct path *path)
{
	struct execution *exec = rnbd_exec_new(rnbd, event);

	rnbd_path_set_sess(path, thread->message_sess);
	exec->half.content.op = thread->message;
	exec->half.sess = thread->message_sess;
	exec->half.path = path;
	exec->half.error = rnbd_error(event);
	exec->arrived_ns = thread->message_ns;
	exec->submitted_ns = thread->message_ns;
	exec->done_ns = event->time;
	thread->message = OP_UNKNOWN;
	rnbd_keep(rnbd, &exec->half, event);
	rnbd_exec_end(rnbd, exec);
}

static void send_io_resp_imm(void *state, const struct event *event)
{
	struct rnbd_host *host = rnbd_enter(state, event);
	struct rnbd_thread *thread = rnbd_thread(state, event);
	bool certain = true;
	struct path *path;
	struct execution *exec;

	if (host->our_server_io) {
		if (thread->path && !thread->path->ends.server &&
		    thread->buf == (u32)event_number(event, SLOT_BUF))
			rnbd_path_set_ends(state, thread->path, rnbd_path_name_ends(event));
		return;
	}
	host->saw_responses = true;
	path = rnbd_path_by_ends(state, event->host, rnbd_path_name_ends(event), SIDE_SERVER);
	if (path && (path->life.retrying || !(path->life.sides & SIDE_CLIENT))) {
		struct signal_origin at = rnbd_origin(state, path, path->life.retrying ?
						      SIDE_CLIENT : SIDE_SERVER);

		life_up(&at);
	}
	/* Of the control messages, only a close and one that failed are answered this way. */
	if (thread->message == OP_CLOSE || (thread->message == OP_OPEN && rnbd_error(event))) {
		answer_message(state, thread, event, path);
		return;
	}

	exec = host->saw_backing_done ? exec_just_done(state, event) : NULL;
	if (!exec)
		exec = exec_due(state, event, path, &certain);
	if (!exec && rnbd_error(event) && event_number(event, SLOT_DIR) == DIRECTION_READ)
		exec = failed_read(state, event);
	if (!exec || (!exec->half.ended && exec->half.disk && exec->half.disk->completes))
		return;
	if (!exec->half.ended && exec->half.disk)
		exec->half.disk->silent = true;
	exec->unanswered = false;
	exec->half.error = rnbd_error(event);
	if (certain) {
		exec->done_ns = event->time;
		exec->half.path = path;
		rnbd_path_set_sess(path, exec->half.sess);
		rnbd_keep(state, &exec->half, event);
	}
	rnbd_exec_end(state, exec);
}

static struct rnbd_session *begin_message(struct rnbd *rnbd, const struct event *event, enum op op)
{
	struct rnbd_host *host = rnbd_enter(rnbd, event);
	struct rnbd_thread *thread = rnbd_thread(rnbd, event);

	if (host->our_server_io)
		return NULL;
	thread->message = op;
	thread->message_sess = named_sess(rnbd, event);
	thread->message_ns = event->time;
	return thread->message_sess;
}

static void process_msg_open(void *state, const struct event *event)
{
	begin_message(state, event, OP_OPEN);
}

static void process_msg_close(void *state, const struct event *event)
{
	struct rnbd_session *sess = begin_message(state, event, OP_CLOSE);

	if (!sess)
		return;
	rnbd_sess_set_open(sess, event_number(event, SLOT_DEV_ID), false);
	if (!table_count(&sess->open_devices))
		((struct rnbd *)state)->emptied_ns = event->time;
}

static void create_sess(void *state, const struct event *event)
{
	struct rnbd_host *host = rnbd_enter(state, event);
	struct rnbd_session *sess;

	if (host->our_server_paths)
		return;
	sess = named_sess(state, event);
	rnbd_event_describes(sess, event);
	if (sess)
		table_delete_all(&sess->open_devices);
	/* A session begins with the handshake of its first path. */
	if (host->accepted_path && event->time - host->accepted_path->life.phase_ns < NSEC_PER_SEC)
		rnbd_path_set_sess(host->accepted_path, sess);
	host->accepted_path = NULL;
}

#define REQUEST_TEXT \
	"I/O req: sess: {sessname}, type: *devid: {device_id}, sector: {sector}, bsize: {bi_size}, "

static const struct event_spec request_specs[] = {
	{ "rnbd_srv", "process_rdma", process_rdma, PROFILE_DEFAULT_STOCK,
	  { SESSNAME_FIELD, NUMBER("device_id", SLOT_DEV_ID), NUMBER("sector", SLOT_SECTOR),
	    NUMBER("bi_size", SLOT_BYTES), SYMBOL("flags", SLOT_FLAGS, rnbd_ops) },
	  /* Tools print nothing for a plain read, whose flags are 0. */
	  { REQUEST_TEXT "flags: {flags},", REQUEST_TEXT "flags: ," } },
	{ "rnbd_srv", "process_msg_open", process_msg_open, PROFILE_DEFAULT_STOCK,
	  { SESSNAME_FIELD },
	  { "Open message received: session='{sessname}' path" } },
	{ "rnbd_srv", "process_msg_close", process_msg_close, PROFILE_DEFAULT_STOCK,
	  { SESSNAME_FIELD, NUMBER("device_id", SLOT_DEV_ID) },
	  { "Close message received: session='{sessname}' device id='{device_id}'" } },
	{ "rnbd_srv", "create_sess", create_sess, PROFILE_DEFAULT_STOCK,
	  { SESSNAME_FIELD, NUMBER("qdepth", SLOT_DEPTH) },
	  { "sessname: {sessname} qdepth: {qdepth}" } },
	{ "rnbd_srv", "destroy_sess" },
	{ "rnbd_srv", "process_msg_sess_info" },
	{}
};

static const struct event_spec response_specs[] = {
	{ "rtrs_srv", "send_io_resp_imm", send_io_resp_imm, PROFILE_DEFAULT_STOCK,
	  { STRING("sessname", SLOT_PATHNAME), SYMBOL("dir", SLOT_DIR, rnbd_directions),
	    NUMBER("errno", SLOT_ERROR), NUMBER("msg_id", SLOT_BUF) },
	  { "sess='{sessname}' state=* dir={dir} err='{errno}' *msgid='{msg_id}'" } },
	{}
};

const struct event_family rnbd_stock_server_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "server",
		.side = SIDE_SERVER,
		.events = "-e rnbd_srv",
		.adds = "network and server time apart, and which disks are RNBD's",
	},
	.proves_rdma = true,
	.specs = request_specs,
};

const struct event_family rnbd_stock_response_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "server_responses",
		.side = SIDE_SERVER,
		.events = "-e rtrs_srv",
		.adds = "the path and the result of each write",
	},
	.proves_rdma = true,
	.specs = response_specs,
};
