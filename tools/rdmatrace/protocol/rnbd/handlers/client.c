// SPDX-License-Identifier: GPL-2.0
/* This project's events for a client's requests and MRs. */
#include <errno.h>

#include "protocol/rnbd/handlers/handlers.h"

/* Longer than this in the block layer, and the field is not a time. */
#define QUEUED_MAX_NS	(86400 * NSEC_PER_SEC)

static struct io *event_io(struct rnbd *rnbd, const struct event *event)
{
	rnbd_enter(rnbd, event);
	return rnbd_io_by_buffer(rnbd, event_number(event, SLOT_SESS),
				 event_number(event, SLOT_BUF));
}

static void set_buffer(struct rnbd *rnbd, struct io *io, const struct event *event)
{
	rnbd_io_set_buffer(rnbd, io, event_number(event, SLOT_SESS), event_number(event, SLOT_BUF));
}

/* The block layer's events now say nothing new, and would count each request again. */
static struct disk *enter_io(struct rnbd *rnbd, const struct event *event)
{
	struct rnbd_host *host = rnbd_enter(rnbd, event);
	struct io *io;

	if (!host->our_client_io) {
		host->our_client_io = true;
		pending_for_each(io, &rnbd->ios, half.pending)
			if (io->half.host == event->host && io->half.disk)
				rnbd_io_withdraw(rnbd, io);
	}
	rnbd_prove_client(rnbd, event->host, rnbd_event_dev(event));
	return rnbd_disk_get(rnbd, event->host, rnbd_event_dev(event));
}

static struct io *waiting_io(struct rnbd *rnbd, const struct event *event)
{
	struct content content = rnbd_event_content(event);
	struct disk *disk = enter_io(rnbd, event);
	struct io *io = rnbd_io_on_disk(rnbd, disk, &content, true);

	if (!io)
		io = rnbd_io_new(rnbd, event, disk, content);
	io->half.sess = rnbd_event_sess(rnbd, event);
	return io;
}

static void io_wait(void *state, const struct event *event)
{
	struct io *io = waiting_io(state, event);

	rnbd_io_wait(state, io, event->time);
	if (io->half.sess)
		io->half.sess->last_wait_ns = event->time;
	rnbd_keep(state, &io->half, event);
}

static void io_offline(void *state, const struct event *event)
{
	struct io *io = waiting_io(state, event);

	rnbd_io_set_process(state, io, event);
	rnbd_io_end(state, io, event, EIO);
}

static void io_submit(void *state, const struct event *event)
{
	struct io *io = waiting_io(state, event);
	s64 queued_ns = event_number(event, SLOT_QUEUED);

	if (queued_ns > 0 && queued_ns < QUEUED_MAX_NS)
		io->start_ns = min_known(io->start_ns, event->time - queued_ns);
	/* Only the first in line is told to wait, but those behind it wait as well. */
	if (io->half.sess && known(io->start_ns) && io->half.sess->last_wait_ns >= io->start_ns)
		io->waiting = true;
	rnbd_io_send(state, io, event->time);
	set_buffer(state, io, event);
	rnbd_io_set_process(state, io, event);
	rnbd_keep(state, &io->half, event);
}

/* The request that holds the event's buffer, or a new one if its start was not recorded. */
static struct io *ending_io(struct rnbd *rnbd, const struct event *event)
{
	struct content content = rnbd_event_content(event);
	struct disk *disk = enter_io(rnbd, event);
	struct io *io = event_io(rnbd, event);

	if (io && same_content(&io->half.content, &content))
		return io;
	io = rnbd_io_new(rnbd, event, disk, content);
	io->half.flags |= REQUEST_BEGAN_EARLIER;
	set_buffer(rnbd, io, event);
	return io;
}

/* The driver ends a request only after asking for its MR back, or seeing it come back. */
static void check_mr(struct rnbd *rnbd, struct io *io, const struct event *event)
{
	const struct rnbd_host *host = &rnbd->hosts[event->host];
	struct signal_origin at = rnbd_origin(rnbd, io->half.path, SIDE_CLIENT);

	if (!known(io->mr_since_ns) || io->invalidating || rnbd_error(event) ||
	    (io->half.flags & REQUEST_NEAR_LOSS) || !host->saw_local_inv || !host->saw_remote_inv)
		return;
	signal_printf(&at, SIGNAL_MR_LEAK, CAUSE_NONE,
		      "the request in buffer %u ended with its MR still valid", io->half.buf);
	io->mr_since_ns = UNKNOWN;
}

static void io_done(void *state, const struct event *event)
{
	struct io *io = ending_io(state, event);

	check_mr(state, io, event);
	rnbd_io_end(state, io, event, rnbd_error(event));
}

static void io_failed(void *state, const struct event *event)
{
	struct io *io = ending_io(state, event);
	struct rnbd *rnbd = state;
	int error = rnbd_error(event);

	if (error != EAGAIN && error != ENOMEM) {
		io->sent_ns = UNKNOWN;
		rnbd_io_end(rnbd, io, event, error);
		return;
	}
	rnbd_io_leave_path(rnbd, io);
	rnbd_io_wait(state, io, event->time);
	table_remove(&rnbd->ios_by_buffer, &io->half.by_buffer);
	io->half.has_buffer = false;
	rnbd_keep(rnbd, &io->half, event);
}

static void msg_send(void *state, const struct event *event)
{
	struct io *io;

	rnbd_enter(state, event);
	io = rnbd_io_new(state, event, NULL, rnbd_message_content(event));
	rnbd_io_send(state, io, event->time);
	set_buffer(state, io, event);
	rnbd_io_set_process(state, io, event);
	rnbd_keep(state, &io->half, event);
}

static void msg_done(void *state, const struct event *event)
{
	struct io *io = event_io(state, event);

	if (io && !io->half.disk)
		rnbd_io_end(state, io, event, rnbd_error(event));
}

static void sess_open(void *state, const struct event *event)
{
	rnbd_event_describes(rnbd_event_sess(state, event), event);
}

static void dev_map(void *state, const struct event *event)
{
	struct disk *disk;

	sess_open(state, event);
	rnbd_prove_client(state, event->host, rnbd_event_dev(event));
	disk = rnbd_disk_get(state, event->host, rnbd_event_dev(event));
	if (disk)
		disk->name = event_string(event, SLOT_DISK);
}

/* The events of the path, or of the refused OPEN, say more. But the path's may not be on. */
static void map_failed(void *state, const struct event *event)
{
	struct rnbd *rnbd = state;
	struct signal_origin at = { rnbd->session, .side = SIDE_CLIENT, .time_ns = event->time };
	int error = rnbd_error(event);

	if (!rnbd_enter(rnbd, event)->client_path &&
	    (error == ECONNRESET || error == ECONNREFUSED || error == EHOSTUNREACH ||
	     error == ENETUNREACH || error == EADDRNOTAVAIL || error == ETIMEDOUT))
		signal_printf(&at, SIGNAL_CONNECT_FAILED, CAUSE_NONE, "map_device ended with %s",
			      errno_name(error));
}

/* Without the rnbd_clt events, the request is the one that this thread has just issued. */
static struct io *sending_io(struct rnbd *rnbd, const struct event *event, u32 bytes)
{
	struct rnbd_thread *thread = rnbd_thread(rnbd, event);
	struct io *io = owner_of(thread->issued.other, struct io, half.thread);

	thread_unlink(&thread->issued);
	if (!io || io->half.ended || io->half.has_buffer ||
	    (bytes && bytes != io->half.content.bytes))
		return event_io(rnbd, event);
	rnbd_prove_client(rnbd, event->host, io->half.disk->dev);
	set_buffer(rnbd, io, event);
	return io;
}

static void reg(void *state, const struct event *event)
{
	struct io *io = sending_io(state, event, event_number(event, SLOT_BYTES));
	struct rnbd *rnbd = state;

	if (!io)
		return;
	rnbd_io_release_mr(rnbd, io);
	session_mr_registered(rnbd->session, PROTOCOL_RNBD);
	io->mr_since_ns = event->time;
	io->mrs++;
	rnbd_keep(rnbd, &io->half, event);
}

static void post(void *state, const struct event *event)
{
	struct io *io = event_number(event, SLOT_CID) ?
			sending_io(state, event, event_number(event, SLOT_BYTES)) :
			event_io(state, event);
	struct path *path = rnbd_event_path(state, event, SIDE_CLIENT);
	struct rnbd *rnbd = state;

	if (!io)
		return;
	if (io->posted)
		io->half.path->in_flight--;
	io->half.path = path;
	io->half.rkey = event_number(event, SLOT_RKEY);
	io->half.has_rkey = true;
	io->sent_ns = event->time;
	if (io->attempts == 1)
		io->first_sent_ns = event->time;
	io->posted = path;
	if (path) {
		struct connection *connection = path_connection(path);

		path->life.sides |= SIDE_CLIENT;
		connection->in_flight_peak = max64(connection->in_flight_peak, ++path->in_flight);
	}
	rnbd_keep(rnbd, &io->half, event);
	if (!io->exec && session_clock_slack(rnbd->session))
		rnbd_join_io(rnbd, io);
}

static struct io *step(struct rnbd *rnbd, const struct event *event)
{
	struct io *io = event_io(rnbd, event);

	if (io)
		rnbd_keep(rnbd, &io->half, event);
	return io;
}

static void keep_only(void *state, const struct event *event)
{
	step(state, event);
}

static void response(void *state, const struct event *event)
{
	struct io *io = step(state, event);

	if (io)
		io->answered_ns = event->time;
}

static void remote_inv(void *state, const struct event *event)
{
	struct io *io = step(state, event);

	rnbd_enter(state, event)->saw_remote_inv = true;
	if (io)
		rnbd_io_release_mr(state, io);
}

static void local_inv(void *state, const struct event *event)
{
	struct io *io = step(state, event);

	rnbd_enter(state, event)->saw_local_inv = true;
	if (io)
		io->invalidating = true;
}

static void local_inv_done(void *state, const struct event *event)
{
	struct io *io = step(state, event);

	if (io && event_number(event, SLOT_STATUS) == WC_SUCCESS)
		rnbd_io_release_mr(state, io);
}

static void post_failed(void *state, const struct event *event)
{
	struct io *io = step(state, event);
	struct signal_origin at = rnbd_event_origin(state, event, SIDE_CLIENT);

	if (io)
		rnbd_io_leave_path(state, io);
	signal_post_failed(&at, "a request could not be posted", rnbd_error(event));
}

static void failover(void *state, const struct event *event)
{
	struct io *io = step(state, event);
	struct signal_origin at = rnbd_event_origin(state, event, SIDE_CLIENT);

	signal_plain(&at, SIGNAL_FAILOVER, "a request moved to another path");
	if (!io)
		return;
	rnbd_io_leave_path(state, io);
	io->half.flags |= REQUEST_FAILED_OVER;
	io->half.has_rkey = false;
	io->attempts++;
	io->sent_ns = event->time;
	io->answered_ns = UNKNOWN;
}

static void failover_failed(void *state, const struct event *event)
{
	struct io *io = step(state, event);

	if (io)
		io->aborted = true;
}

void rnbd_mr_create(void *state, const struct event *event)
{
	session_edit_mrs(((struct rnbd *)state)->session, PROTOCOL_RNBD)->created++;
}

void rnbd_mr_destroy(void *state, const struct event *event)
{
	session_edit_mrs(((struct rnbd *)state)->session, PROTOCOL_RNBD)->destroyed++;
}

#define REQUEST_FIELDS	SESS_FIELD, DISK_FIELDS, CONTENT_FIELDS
#define DEVICE_FIELDS	SESS_FIELD, DISK_FIELDS, STRING("disk", SLOT_DISK), SESSNAME_FIELD

static const struct event_spec rnbd_specs[] = {
	{ "rnbd_clt", "rnbd_clt_io_submit", io_submit, PROFILE_DEFAULT,
	  { REQUEST_FIELDS, BUF_FIELD, NUMBER("queued_ns", SLOT_QUEUED) },
	  .needs = "sess major minor op sector bytes buf" },
	{ "rnbd_clt", "rnbd_clt_io_done", io_done, PROFILE_DEFAULT,
	  { REQUEST_FIELDS, BUF_FIELD, ERROR_FIELD } },
	{ "rnbd_clt", "rnbd_clt_io_failed", io_failed, PROFILE_DEFAULT,
	  { REQUEST_FIELDS, BUF_FIELD, ERROR_FIELD } },
	{ "rnbd_clt", "rnbd_clt_io_wait", io_wait, PROFILE_DEFAULT, { REQUEST_FIELDS } },
	{ "rnbd_clt", "rnbd_clt_io_offline", io_offline, PROFILE_DEFAULT, { REQUEST_FIELDS } },
	{ "rnbd_clt", "rnbd_clt_msg_send", msg_send, PROFILE_DEFAULT,
	  { SESS_FIELD, BUF_FIELD, SYMBOL("type", SLOT_OP, rnbd_messages) } },
	{ "rnbd_clt", "rnbd_clt_msg_done", msg_done, PROFILE_DEFAULT,
	  { SESS_FIELD, BUF_FIELD, ERROR_FIELD } },
	{ "rnbd_clt", "rnbd_clt_sess_open", sess_open, PROFILE_DEFAULT,
	  { SESS_FIELD, SESSNAME_FIELD, NUMBER("queue_depth", SLOT_DEPTH) } },
	{ "rnbd_clt", "rnbd_clt_dev_map", dev_map, PROFILE_DEFAULT, { DEVICE_FIELDS } },
	{ "rnbd_clt", "rnbd_clt_dev_remap", dev_map, PROFILE_DEFAULT, { DEVICE_FIELDS } },
	{ "rnbd_clt", "rnbd_clt_dev_unmap", dev_map, PROFILE_DEFAULT, { DEVICE_FIELDS } },
	{ "rnbd_clt", "rnbd_clt_map_failed", map_failed, PROFILE_DEFAULT, { ERROR_FIELD } },
	{ "rnbd_clt", "rnbd_clt_*" },
	{}
};

static const struct event_spec rtrs_specs[] = {
	{ "rtrs_clt", "rtrs_clt_post", post, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, NUMBER("cid", SLOT_CID), NUMBER("bytes", SLOT_BYTES),
	    NUMBER("buf_rkey", SLOT_RKEY) } },
	{ "rtrs_clt", "rtrs_clt_response", response, PROFILE_DEFAULT, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_post_failed", post_failed, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, ERROR_FIELD } },
	{ "rtrs_clt", "rtrs_clt_failover", failover, PROFILE_DEFAULT, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_failover_failed", failover_failed, PROFILE_DEFAULT,
	  { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_reg", reg, PROFILE_DEFAULT,
	  { BUFFER_FIELDS, NUMBER("length", SLOT_BYTES) }, .needs = "sess path buf" },
	{ "rtrs_clt", "rtrs_clt_remote_inv", remote_inv, PROFILE_DEFAULT, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_local_inv", local_inv, PROFILE_DEFAULT, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_local_inv_done", local_inv_done, PROFILE_FULL,
	  { BUFFER_FIELDS, STATUS_FIELD } },
	{ "rtrs_clt", "rtrs_clt_reg_done", keep_only, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_complete", keep_only, PROFILE_FULL, { BUFFER_FIELDS } },
	{ "rtrs_clt", "rtrs_clt_mr_create", rnbd_mr_create, PROFILE_DEFAULT },
	{ "rtrs_clt", "rtrs_clt_mr_destroy", rnbd_mr_destroy, PROFILE_DEFAULT },
	{ "rtrs_clt", "rtrs_clt_reg_skipped" },
	{}
};

const struct event_family rnbd_client_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "client_io",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "-e rnbd_clt",
		.adds = "each I/O's disk, session and queue time, and control messages",
	},
	.proves_rdma = true,
	.specs = rnbd_specs,
};

const struct event_family rtrs_client_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "client_transport",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "-e rtrs_clt",
		.adds = "each I/O's path, failovers and MRs, and why a path failed",
	},
	.proves_rdma = true,
	.specs = rtrs_specs,
};
