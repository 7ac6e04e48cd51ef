// SPDX-License-Identifier: GPL-2.0
/* This project's events for a server's requests. */
#include "protocol/rnbd/handlers/handlers.h"

enum drop_reason {
	DROP_PATH_STATE = 1,
	DROP_BAD_SG_COUNT,
	DROP_BAD_USR_LEN,
	DROP_BAD_TYPE,
	DROP_BAD_BUFFER,
	DROP_POST_FAILED,
	DROP_RESPONSE_PATH_STATE,
	DROP_RESPONSE_FAILED,
};

static const struct symbol drop_reasons[] = {
	{ "PATH_STATE", DROP_PATH_STATE }, { "BAD_SG_COUNT", DROP_BAD_SG_COUNT },
	{ "BAD_USR_LEN", DROP_BAD_USR_LEN }, { "BAD_TYPE", DROP_BAD_TYPE },
	{ "BAD_BUFFER", DROP_BAD_BUFFER }, { "POST_FAILED", DROP_POST_FAILED },
	{ "RESPONSE_PATH_STATE", DROP_RESPONSE_PATH_STATE },
	{ "RESPONSE_FAILED", DROP_RESPONSE_FAILED }, {}
};

/* An execution's events, in their order. */
enum step {
	STEP_ARRIVE = 1,
	STEP_DISPATCH,
	STEP_SUBMIT,
	STEP_DONE,
	STEP_RESPOND,
};

/* The stock events now say nothing new, and would count each request again. */
static void forget_stock_execs(struct rnbd *rnbd, unsigned int host)
{
	struct execution *exec;

	pending_for_each(exec, &rnbd->execs, half.pending) {
		if (exec->half.host != host)
			continue;
		if (exec->io)
			exec->io->executions--;
		rnbd_exec_forget(rnbd, exec);
	}
}

static struct execution *latest_exec(struct rnbd *rnbd, const struct event *event,
				     const struct path *path)
{
	u32 sess_id = event_number(event, SLOT_SESS), buf = event_number(event, SLOT_BUF);
	struct execution *exec, *latest = NULL;

	for_each_by_buffer(exec, rnbd, execs_by_buffer, sess_id, buf)
		if (exec->half.path == path)
			latest = exec;
	return latest;
}

/* The execution that @event is @step of. One that is past that step has given up its buffer. */
static struct execution *event_exec(struct rnbd *rnbd, const struct event *event, enum step step)
{
	struct rnbd_host *host = rnbd_enter(rnbd, event);
	struct path *path = rnbd_event_path(rnbd, event, SIDE_SERVER);
	struct rnbd_thread *thread = rnbd_thread(rnbd, event);
	struct execution *exec;

	if (!host->our_server_io)
		forget_stock_execs(rnbd, event->host);
	host->our_server_io = true;
	thread->path = path;
	thread->dispatching = step == STEP_DISPATCH;
	thread->buf = event_number(event, SLOT_BUF);

	exec = latest_exec(rnbd, event, path);
	if (exec && exec->step >= (int)step) {
		table_remove(&rnbd->execs_by_buffer, &exec->half.by_buffer);
		if (!exec->half.ended && !exec->io)
			rnbd_exec_forget(rnbd, exec);
		else if (!exec->half.ended)
			rnbd_exec_end(rnbd, exec);
		exec = NULL;
	}
	if (!exec) {
		exec = rnbd_exec_new(rnbd, event);
		exec->half.has_buffer = true;
		exec->half.sess_id = event_number(event, SLOT_SESS);
		exec->half.buf = thread->buf;
		exec->half.path = path;
		exec->half.sess = path ? path->sess : NULL;
		if (step <= STEP_SUBMIT)
			exec->arrived_ns = event->time;
		else
			exec->half.flags |= REQUEST_BEGAN_EARLIER;
		table_add(&rnbd->execs_by_buffer, &exec->half.by_buffer, exec->half.sess_id,
			  exec->half.buf);
	}
	exec->step = step;
	rnbd_keep(rnbd, &exec->half, event);
	return exec;
}

static void keep_only(void *state, const struct event *event)
{
	struct execution *exec;

	exec = latest_exec(state, event, rnbd_event_path(state, event, SIDE_SERVER));
	if (exec)
		rnbd_keep(state, &exec->half, event);
}

static void arrive(void *state, const struct event *event)
{
	struct execution *exec = event_exec(state, event, STEP_ARRIVE);

	rnbd_enter(state, event)->our_server_paths = true;
	exec->half.rkey = event_number(event, SLOT_RKEY);
	exec->half.has_rkey = true;
	exec->queued = true;
	rnbd_join_exec(state, exec);
}

static void dispatch(void *state, const struct event *event)
{
	event_exec(state, event, STEP_DISPATCH);
}

static struct execution *submit(struct rnbd *rnbd, const struct event *event,
				struct content content)
{
	struct execution *exec = event_exec(rnbd, event, STEP_SUBMIT);

	/* With events lost, the buffer may have passed to another request unseen. */
	if (exec->io && !same_content(&exec->io->half.content, &content)) {
		rnbd_unjoin(exec->io);
		exec->counted = false;
	}
	if (exec->io)
		exec->io->executions++;
	exec->submitted_ns = event->time;
	exec->dev_id = event_number(event, SLOT_DEV_ID);
	rnbd_exec_set_content(rnbd, exec, content);
	rnbd_join_exec(rnbd, exec);
	return exec;
}

static void io_submit(void *state, const struct event *event)
{
	struct execution *exec = submit(state, event, rnbd_event_content(event));

	exec->half.disk = rnbd_disk_get(state, event->host, rnbd_event_dev(event));
	if (exec->half.disk)
		exec->half.disk->backing = true;
	rnbd_sess_set_open(exec->half.sess, exec->dev_id, true);
}

static void msg(void *state, const struct event *event)
{
	struct execution *exec = submit(state, event, rnbd_message_content(event));

	/* Only rtrs_srv_response shows its end. */
	if (!exec->queued)
		exec->counted = true;
}

static void finish(struct rnbd *rnbd, struct execution *exec, const struct event *event)
{
	exec->half.error = rnbd_error(event);
	if (!exec->queue_full)
		exec->done_ns = event->time;
	rnbd_join_exec(rnbd, exec);
	rnbd_exec_end(rnbd, exec);
}

static void io_reject(void *state, const struct event *event)
{
	finish(state, submit(state, event, rnbd_event_content(event)), event);
}

static void io_done(void *state, const struct event *event)
{
	finish(state, event_exec(state, event, STEP_DONE), event);
}

static void sq_full(void *state, const struct event *event)
{
	struct signal_origin at = rnbd_event_origin(state, event, SIDE_SERVER);
	struct execution *exec;

	exec = latest_exec(state, event, path_of(&at));
	if (!exec || exec->queue_full || exec->step == STEP_RESPOND)
		return;
	exec->queue_full = true;
	exec->done_ns = event->time;
	rnbd_keep(state, &exec->half, event);
	signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_QUEUE_FULL,
		      "a response had to wait for room in the server's send queue");
}

static void response(void *state, const struct event *event)
{
	struct execution *exec = event_exec(state, event, STEP_RESPOND);

	exec->replied_ns = event->time;
	/* Nothing has said what it was, and a control message is no I/O. */
	if (exec->half.content.op == OP_UNKNOWN && !event_number(event, SLOT_CID))
		exec->counted = true;
	finish(state, exec, event);
}

static void signal_drop(const struct signal_origin *at, const struct event *event)
{
	static const char *const bad_parts[] = {
		[DROP_BAD_SG_COUNT] = "scatter-gather count",
		[DROP_BAD_USR_LEN] = "header length",
		[DROP_BAD_TYPE] = "message type",
		[DROP_BAD_BUFFER] = "buffer offset",
	};
	s64 reason = event_number(event, SLOT_REASON);
	s32 value = (s32)event_number(event, SLOT_VALUE);

	if (reason >= DROP_BAD_SG_COUNT && reason <= DROP_BAD_BUFFER)
		signal_printf(at, SIGNAL_PROTOCOL_ERROR, CAUSE_REQUEST_DROPPED,
			    "the server dropped the request in buffer %u without a reply: it refused its %s, %d (%s)",
			      (u32)event_number(event, SLOT_BUF), bad_parts[reason], value,
			      symbol_name(drop_reasons, reason));
	else if (reason == DROP_POST_FAILED || reason == DROP_RESPONSE_FAILED)
		signal_printf(at, SIGNAL_POST_FAILED, CAUSE_REFUSED,
			      "the server could not post for a request, and dropped it: %s",
			      errno_name(value));
}

/* The client sends it again or fails it, so it is counted there or with its next execution. */
static void drop(void *state, const struct event *event)
{
	struct signal_origin at = rnbd_event_origin(state, event, SIDE_SERVER);
	struct execution *exec;

	signal_drop(&at, event);
	if (at.life)
		path_of(&at)->dropped = event_number(event, SLOT_REASON) > DROP_BAD_SG_COUNT;
	exec = latest_exec(state, event, path_of(&at));
	if (!exec || (exec->step == STEP_RESPOND &&
		     event_number(event, SLOT_REASON) != DROP_RESPONSE_FAILED))
		return;
	exec->step = STEP_RESPOND;
	exec->counted = true;
	rnbd_keep(state, &exec->half, event);
	rnbd_exec_end(state, exec);
}

static void sess_open(void *state, const struct event *event)
{
	rnbd_event_describes(rnbd_event_sess(state, event), event);
}

static void dev_open(void *state, const struct event *event)
{
	struct rnbd_session *sess;
	struct disk *disk;

	rnbd_enter(state, event);
	if (rnbd_error(event))
		return;
	sess = rnbd_event_sess(state, event);
	if (sess) {
		rnbd_sess_set_open(sess, event_number(event, SLOT_DEV_ID), true);
		sess->left_quietly = NULL;
	}
	disk = rnbd_disk_get(state, event->host, rnbd_event_dev(event));
	if (disk)
		disk->name = event_string(event, SLOT_DISK);
}

static void dev_close(void *state, const struct event *event)
{
	struct rnbd_session *sess = rnbd_event_sess(state, event);
	u32 dev_id = event_number(event, SLOT_DEV_ID);
	struct signal_origin at;

	if (!sess)
		return;
	at = rnbd_origin(state, sess->left_quietly, SIDE_SERVER);
	sess->left_quietly = NULL;
	/* So a device was open after all when the client left. */
	if (at.life && at.life->phase == PHASE_CLOSED && !event_number(event, SLOT_FORCED)) {
		rnbd_sess_set_open(sess, dev_id, true);
		at.life->phase = PHASE_UP;
		rnbd_path_client_left(state, &at);
	}
	rnbd_sess_set_open(sess, dev_id, false);
}

#define DEV_ID_FIELD	NUMBER("dev_id", SLOT_DEV_ID)

static const struct event_spec rnbd_specs[] = {
	{ "rnbd_srv", "rnbd_srv_io_submit", io_submit, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, DEV_ID_FIELD, DISK_FIELDS, CONTENT_FIELDS } },
	{ "rnbd_srv", "rnbd_srv_io_reject", io_reject, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, DEV_ID_FIELD, CONTENT_FIELDS, ERROR_FIELD } },
	{ "rnbd_srv", "rnbd_srv_io_done", io_done, PROFILE_FULL, { BUFFER_FIELDS, ERROR_FIELD } },
	{ "rnbd_srv", "rnbd_srv_msg", msg, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, SYMBOL("type", SLOT_OP, rnbd_messages) } },
	{ "rnbd_srv", "rnbd_srv_sess_open", sess_open, PROFILE_DEFAULT,
	  { SESS_FIELD, SESSNAME_FIELD, NUMBER("queue_depth", SLOT_DEPTH) } },
	{ "rnbd_srv", "rnbd_srv_sess_close", sess_open, PROFILE_DEFAULT,
	  { SESS_FIELD, SESSNAME_FIELD, NUMBER("queue_depth", SLOT_DEPTH) } },
	{ "rnbd_srv", "rnbd_srv_dev_open", dev_open, PROFILE_DEFAULT,
	  { SESS_FIELD, DEV_ID_FIELD, DISK_FIELDS, ERROR_FIELD, STRING("disk", SLOT_DISK) } },
	{ "rnbd_srv", "rnbd_srv_dev_close", dev_close, PROFILE_DEFAULT,
	  { SESS_FIELD, DEV_ID_FIELD, NUMBER("forced", SLOT_FORCED) } },
	{}
};

static const struct event_spec rtrs_specs[] = {
	{ "rtrs_srv", "rtrs_srv_arrive", arrive, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, NUMBER("buf_rkey", SLOT_RKEY) } },
	{ "rtrs_srv", "rtrs_srv_response", response, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, ERROR_FIELD, NUMBER("cid", SLOT_CID) } },
	{ "rtrs_srv", "rtrs_srv_sq_full", sq_full, PROFILE_DEFAULT, { BUFFER_FIELDS } },
	{ "rtrs_srv", "rtrs_srv_drop", drop, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, SYMBOL("reason", SLOT_REASON, drop_reasons),
	    NUMBER("value", SLOT_VALUE) } },
	{ "rtrs_srv", "rtrs_srv_dispatch", dispatch, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_srv", "rtrs_srv_local_inv", keep_only, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_srv", "rtrs_srv_local_inv_done", keep_only, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_srv", "rtrs_srv_reg", keep_only, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_srv", "rtrs_srv_mr_create", rnbd_mr_create, PROFILE_DEFAULT },
	{ "rtrs_srv", "rtrs_srv_mr_destroy", rnbd_mr_destroy, PROFILE_DEFAULT },
	{ "rtrs_srv", "rtrs_srv_reg_done" },
	{ "rtrs_srv", "rtrs_srv_reg_skipped" },
	{}
};

const struct event_family rnbd_server_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "server_io",
		.side = SIDE_SERVER,
		.ours = true,
		.events = "-e rnbd_srv",
		.adds = "each I/O's time on the backing device, and an exact join with the client",
	},
	.proves_rdma = true,
	.specs = rnbd_specs,
};

const struct event_family rtrs_server_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "server_transport",
		.side = SIDE_SERVER,
		.ours = true,
		.events = "-e rtrs_srv",
		.adds = "dropped requests, and why a path closed or was refused",
	},
	.proves_rdma = true,
	.specs = rtrs_specs,
};
