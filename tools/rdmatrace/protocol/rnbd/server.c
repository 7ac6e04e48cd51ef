// SPDX-License-Identifier: GPL-2.0
/* This project's events for a server's requests. */
#include "protocol/rnbd/state.h"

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

/* A run's events, in their order. */
enum step {
	STEP_ARRIVE = 1,
	STEP_DISPATCH,
	STEP_SUBMIT,
	STEP_DONE,
	STEP_RESPOND,
};

/* The stock events now say nothing new, and would count each request again. */
static void forget_stock_runs(struct rnbd *rnbd, unsigned int host)
{
	struct run *run, *next;

	DL_FOREACH_SAFE(rnbd->runs.head, run, next) {
		if (run->half.host != host)
			continue;
		if (run->io)
			run->io->executions--;
		rnbd_run_forget(rnbd, run);
	}
}

static struct run *latest_run(struct rnbd *rnbd, const struct event *event, struct path *path)
{
	u32 sess = event_number(event, SLOT_SESS), buf = event_number(event, SLOT_BUF);
	struct search search = index_search(&rnbd->tables->runs_by_buffer, buffer_key(sess, buf));
	struct run *run, *latest = NULL;

	while ((run = search_next(&search, struct run, half.by_buffer)))
		if (run->half.sess == sess && run->half.buf == buf && run->half.path == path)
			latest = run;
	return latest;
}

/* The run that @event is @step of. One that is past that step has given up its buffer. */
static struct run *event_run(struct rnbd *rnbd, const struct event *event, enum step step)
{
	struct host_state *host = rnbd_enter(rnbd, event);
	struct path *path = rnbd_path_by_id(rnbd, event, SIDE_SERVER);
	struct task *task = rnbd_task(host, event);
	struct run *run;

	if (!host->our_server_io)
		forget_stock_runs(rnbd, event->host);
	host->our_server_io = true;
	task->path = path;
	task->dispatching = step == STEP_DISPATCH;
	task->buf = event_number(event, SLOT_BUF);

	run = latest_run(rnbd, event, path);
	if (run && run->step >= (int)step) {
		index_remove(&rnbd->tables->runs_by_buffer, &run->half.by_buffer);
		if (!run->half.ended && !run->io)
			rnbd_run_forget(rnbd, run);
		else if (!run->half.ended)
			rnbd_run_end(rnbd, run);
		run = NULL;
	}
	if (!run) {
		run = rnbd_run_new(rnbd, event);
		run->half.has_buffer = true;
		run->half.sess = event_number(event, SLOT_SESS);
		run->half.buf = task->buf;
		run->half.path = path;
		run->half.group = path ? path->group : NULL;
		if (step <= STEP_SUBMIT)
			run->arrived_ns = event->time;
		else
			run->half.flags |= REQUEST_BEGAN_EARLIER;
		index_add(&rnbd->tables->runs_by_buffer, &run->half.by_buffer,
			  buffer_key(run->half.sess, run->half.buf));
	}
	run->step = step;
	rnbd_keep(rnbd, &run->half, event);
	return run;
}

static void keep_only(void *state, const struct event *event)
{
	struct run *run;

	rnbd_enter(state, event);
	run = latest_run(state, event, rnbd_path_by_id(state, event, SIDE_SERVER));
	if (run)
		rnbd_keep(state, &run->half, event);
}

static void arrive(void *state, const struct event *event)
{
	struct run *run = event_run(state, event, STEP_ARRIVE);

	rnbd_enter(state, event)->our_server_paths = true;
	run->half.rkey = event_number(event, SLOT_RKEY);
	run->half.has_rkey = true;
	run->queued = true;
	rnbd_join_run(state, run);
}

static void dispatch(void *state, const struct event *event)
{
	event_run(state, event, STEP_DISPATCH);
}

static struct run *submit(struct rnbd *rnbd, const struct event *event, struct content content)
{
	struct run *run = event_run(rnbd, event, STEP_SUBMIT);

	/* With events lost, the buffer may have passed to another request unseen. */
	if (run->io && !same_content(&run->io->half.content, &content)) {
		rnbd_unjoin(run->io);
		run->counted = false;
	}
	if (run->io)
		run->io->executions++;
	run->submitted_ns = event->time;
	run->dev_id = event_number(event, SLOT_DEV_ID);
	rnbd_run_set_content(rnbd, run, content);
	rnbd_join_run(rnbd, run);
	return run;
}

static void io_submit(void *state, const struct event *event)
{
	struct run *run = submit(state, event, rnbd_event_content(event));

	run->half.disk = rnbd_disk_get(state, event->host, rnbd_event_dev(event));
	if (run->half.disk)
		run->half.disk->backing = true;
	if (run->half.group)
		run->half.group->open_devices |= device_bit(run->dev_id);
}

static void msg(void *state, const struct event *event)
{
	struct run *run = submit(state, event, rnbd_message_content(event));

	/* Only rtrs_srv_response shows its end. */
	if (!run->queued)
		run->counted = true;
}

static void finish(struct rnbd *rnbd, struct run *run, const struct event *event)
{
	run->half.error = rnbd_error(event);
	if (!run->queue_full)
		run->done_ns = event->time;
	rnbd_join_run(rnbd, run);
	rnbd_run_end(rnbd, run);
}

static void io_reject(void *state, const struct event *event)
{
	finish(state, submit(state, event, rnbd_event_content(event)), event);
}

static void io_done(void *state, const struct event *event)
{
	finish(state, event_run(state, event, STEP_DONE), event);
}

static void sq_full(void *state, const struct event *event)
{
	struct news news = { state, NULL, SIDE_SERVER };
	struct run *run;

	rnbd_enter(state, event);
	news.path = rnbd_path_by_id(state, event, SIDE_SERVER);
	run = latest_run(state, event, news.path);
	if (!run || run->queue_full || run->step == STEP_RESPOND)
		return;
	run->queue_full = true;
	run->done_ns = event->time;
	rnbd_keep(state, &run->half, event);
	rnbd_signal(&news, SIGNAL_POST_FAILED, CAUSE_QUEUE_FULL,
		    "a response had to wait for room in the server's send queue");
}

static void response(void *state, const struct event *event)
{
	struct run *run = event_run(state, event, STEP_RESPOND);

	run->replied_ns = event->time;
	/* Nothing has said what it was, and a control message is no I/O. */
	if (run->half.content.op == OP_UNKNOWN && !event_number(event, SLOT_CID))
		run->counted = true;
	finish(state, run, event);
}

static void signal_drop(const struct news *news, const struct event *event)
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
		rnbd_signal(news, SIGNAL_PROTOCOL_ERROR, CAUSE_REQUEST_DROPPED,
			    "the server dropped the request in buffer %u without a reply: it refused its %s, %d (%s)",
			    (u32)event_number(event, SLOT_BUF), bad_parts[reason], value,
			    symbol_name(drop_reasons, reason));
	else if (reason == DROP_POST_FAILED || reason == DROP_RESPONSE_FAILED)
		rnbd_signal(news, SIGNAL_POST_FAILED, CAUSE_REFUSED,
			    "the server could not post for a request, and dropped it: %s",
			    errno_name(value));
}

/* The client sends it again or fails it, so it is counted there or with its next run. */
static void drop(void *state, const struct event *event)
{
	struct news news = { state, NULL, SIDE_SERVER };
	struct run *run;

	rnbd_enter(state, event);
	news.path = rnbd_path_by_id(state, event, SIDE_SERVER);
	signal_drop(&news, event);
	if (news.path)
		news.path->dropped = event_number(event, SLOT_REASON) > DROP_BAD_SG_COUNT;
	run = latest_run(state, event, news.path);
	if (!run || (run->step == STEP_RESPOND &&
		     event_number(event, SLOT_REASON) != DROP_RESPONSE_FAILED))
		return;
	run->step = STEP_RESPOND;
	run->counted = true;
	rnbd_keep(state, &run->half, event);
	rnbd_run_end(state, run);
}

static void sess_open(void *state, const struct event *event)
{
	rnbd_enter(state, event);
	rnbd_group_describe(rnbd_group_by_id(state, event), event);
}

static void dev_open(void *state, const struct event *event)
{
	struct group *group;
	struct disk *disk;

	rnbd_enter(state, event);
	if (rnbd_error(event))
		return;
	group = rnbd_group_by_id(state, event);
	if (group) {
		group->open_devices |= device_bit(event_number(event, SLOT_DEV_ID));
		group->left_quietly = NULL;
	}
	disk = rnbd_disk_get(state, event->host, rnbd_event_dev(event));
	if (disk)
		disk->name = event_string(event, SLOT_DISK);
}

static void dev_close(void *state, const struct event *event)
{
	struct news news = { state, NULL, SIDE_SERVER };
	struct group *group;

	rnbd_enter(state, event);
	group = rnbd_group_by_id(state, event);
	if (!group)
		return;
	news.path = group->left_quietly;
	group->left_quietly = NULL;
	/* So a device was open after all when the client left. */
	if (news.path && news.path->phase == PHASE_CLOSED && !event_number(event, SLOT_FORCED)) {
		group->open_devices |= device_bit(event_number(event, SLOT_DEV_ID));
		news.path->phase = PHASE_UP;
		rnbd_path_client_left(&news);
	}
	group->open_devices &= ~device_bit(event_number(event, SLOT_DEV_ID));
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
