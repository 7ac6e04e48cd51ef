// SPDX-License-Identifier: GPL-2.0
/*
 * The stock server's events. A request has a sector and no id; a response has
 * an id and no sector. The backing device's completion comes between them.
 */
#include "protocol/rnbd/state.h"

static void process_rdma(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct task *task = rnbd_task(host, event);
	struct run *run;

	if (host->our_server_io) {
		if (task->dispatching && task->path && task->path->group &&
		    !task->path->group->name)
			rnbd_group_describe(task->path->group, event);
		return;
	}
	run = rnbd_run_new(state, event);
	run->half.group = rnbd_group_by_name(state, event);
	run->dev_id = event_number(event, SLOT_DEV_ID);
	run->arrived_ns = event->time;
	run->submitted_ns = event->time;
	run->task = task;
	task->dispatched = run;
	task->message.op = OP_UNKNOWN;
	if (run->half.group)
		run->half.group->open_devices |= device_bit(run->dev_id);
	rnbd_run_set_content(state, run, rnbd_content(event_number(event, SLOT_FLAGS),
						      event_number(event, SLOT_SECTOR),
						      event_number(event, SLOT_BYTES)));
	if (run->half.content.op != OP_READ)
		DL_APPEND2(host->due, run, due_prev, due_next);
	rnbd_keep(state, &run->half, event);
	rnbd_join_run(state, run);
}

/* A response is sent from the completion of its bio, so it follows that in the same task. */
static struct run *run_just_done(struct rnbd *rnbd, const struct event *event)
{
	struct run *run = rnbd->held_runs.head ? rnbd->held_runs.head->prev : NULL;

	for (unsigned int steps = 0; run && steps < SEARCH_MAX; steps++, run = run->prev) {
		if (run->unanswered && run->half.host == event->host && run->pid == event->pid &&
		    run->cpu == event->cpu)
			return run;
		if (run == rnbd->held_runs.head)
			break;
	}
	return NULL;
}

/*
 * Without the backing device's events, a response is one of those still due.
 * Taking the oldest keeps the counts right; the time is right only if it is alone.
 */
static struct run *run_due(struct rnbd *rnbd, const struct event *event, const struct path *path,
			   bool *alone)
{
	bool read = event_number(event, SLOT_DIR) == DIRECTION_READ;
	struct run *run, *oldest = NULL, *other = NULL;
	unsigned int steps = 0;

	*alone = false;
	DL_FOREACH2(rnbd->hosts[event->host]->due, run, due_next) {
		if (steps++ == SEARCH_MAX)
			break;
		if ((run->half.content.op == OP_FLUSH) != read)
			continue;
		if (path && path->group && path->group != run->half.group) {
			other = other ? other : run;
			continue;
		}
		if (oldest) {
			run->shuffled = true;
			return oldest;
		}
		oldest = run;
	}
	*alone = oldest ? !oldest->shuffled : other && !other->shuffled && steps == 1;
	return oldest ? oldest : other;
}

/* Nothing says which read it was, so the latest stands in for it. */
static struct run *failed_read(struct rnbd *rnbd, const struct event *event)
{
	struct run *run = rnbd->runs.head ? rnbd->runs.head->prev : NULL;

	for (unsigned int steps = 0; run && steps < SEARCH_MAX; steps++, run = run->prev) {
		if (run->half.host == event->host && run->half.content.op == OP_READ)
			return run;
		if (run == rnbd->runs.head)
			break;
	}
	return NULL;
}

static void answer_message(struct rnbd *rnbd, struct task *task, const struct event *event,
			   struct path *path)
{
	struct run *run = rnbd_run_new(rnbd, event);

	rnbd_path_set_group(path, task->message_group);
	run->half.content = task->message;
	run->half.group = task->message_group;
	run->half.path = path;
	run->half.error = rnbd_error(event);
	run->arrived_ns = task->message_ns;
	run->submitted_ns = task->message_ns;
	run->done_ns = event->time;
	task->message.op = OP_UNKNOWN;
	rnbd_keep(rnbd, &run->half, event);
	rnbd_run_end(rnbd, run);
}

static void send_io_resp_imm(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct task *task = rnbd_task(host, event);
	struct news news = { state, NULL, SIDE_SERVER };
	bool certain = true;
	struct run *run;

	if (host->our_server_io) {
		if (task->path && !task->path->ends.server &&
		    task->buf == (u32)event_number(event, SLOT_BUF))
			rnbd_path_set_ends(state, task->path, rnbd_path_name_ends(event));
		return;
	}
	host->saw_responses = true;
	news.path = rnbd_path_by_ends(state, event, rnbd_path_name_ends(event), SIDE_SERVER);
	if (news.path && (news.path->retrying || !(news.path->sides & SIDE_CLIENT))) {
		news.side = news.path->retrying ? SIDE_CLIENT : SIDE_SERVER;
		rnbd_path_up(&news);
	}
	/* Of the control messages, only a close and one that failed are answered this way. */
	if (task->message.op == OP_CLOSE || (task->message.op == OP_OPEN && rnbd_error(event))) {
		answer_message(state, task, event, news.path);
		return;
	}

	run = host->saw_backing_done ? run_just_done(state, event) : NULL;
	if (!run)
		run = run_due(state, event, news.path, &certain);
	if (!run && rnbd_error(event) && event_number(event, SLOT_DIR) == DIRECTION_READ)
		run = failed_read(state, event);
	if (!run || (!run->half.ended && run->half.disk && run->half.disk->completes))
		return;
	if (!run->half.ended && run->half.disk)
		run->half.disk->silent = true;
	run->unanswered = false;
	run->half.error = rnbd_error(event);
	if (certain) {
		run->done_ns = event->time;
		run->half.path = news.path;
		rnbd_path_set_group(news.path, run->half.group);
		rnbd_keep(state, &run->half, event);
	}
	rnbd_run_end(state, run);
}

static struct group *begin_message(struct rnbd *rnbd, const struct event *event, enum op op)
{
	struct host_state *host = rnbd_enter(rnbd, event);
	struct task *task = rnbd_task(host, event);

	if (host->our_server_io)
		return NULL;
	task->message = (struct content){ .op = op };
	task->message_group = rnbd_group_by_name(rnbd, event);
	task->message_ns = event->time;
	return task->message_group;
}

static void process_msg_open(void *state, const struct event *event)
{
	begin_message(state, event, OP_OPEN);
}

static void process_msg_close(void *state, const struct event *event)
{
	struct group *group = begin_message(state, event, OP_CLOSE);

	if (!group)
		return;
	group->open_devices &= ~device_bit(event_number(event, SLOT_DEV_ID));
	if (!group->open_devices)
		((struct rnbd *)state)->emptied_ns = event->time;
}

static void create_sess(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct group *group;

	if (host->our_server_paths)
		return;
	group = rnbd_group_by_name(state, event);
	rnbd_group_describe(group, event);
	if (group)
		group->open_devices = 0;
	/* A session begins with the handshake of its first path. */
	if (host->accepted_path && event->time - host->accepted_path->phase_ns < NSEC_PER_SEC)
		rnbd_path_set_group(host->accepted_path, group);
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
