// SPDX-License-Identifier: GPL-2.0
/* The reader's life, and what all its event handlers share. */
#include <stdlib.h>

#include "protocol/rnbd/state.h"

#define OP_MASK		0xff
#define ERRNO_MAX	4095

enum message_type {
	MESSAGE_SESS_INFO = 0,
	MESSAGE_OPEN = 2,
	MESSAGE_CLOSE = 5,
};

/*
 * Stock kernels print the operation as if it were flags. Joining the names
 * again gives the number back: WRITE|FLUSH is 3, a discard.
 */
const struct symbol rnbd_ops[] = {
	{ "READ", OP_READ }, { "WRITE", OP_WRITE }, { "FLUSH", OP_FLUSH },
	{ "DISCARD", OP_DISCARD }, { "SECURE_ERASE", OP_SECURE_ERASE },
	{ "WRITE_ZEROES", OP_WRITE_ZEROES },
	{ "SYNC", 0x100 }, { "FUA", 0x200 }, { "PREFLUSH", 0x400 }, { "NOUNMAP", 0x800 }, {}
};

const struct symbol rnbd_messages[] = {
	{ "SESS_INFO", MESSAGE_SESS_INFO }, { "OPEN", MESSAGE_OPEN }, { "CLOSE", MESSAGE_CLOSE }, {}
};

const struct symbol rnbd_directions[] = {
	{ "READ", DIRECTION_READ }, { "WRITE", DIRECTION_WRITE }, {}
};

const struct symbol rtrs_client_states[] = {
	{ "CONNECTING", CLIENT_CONNECTING }, { "CONNECTING_ERR", CLIENT_CONNECTING_ERR },
	{ "RECONNECTING", CLIENT_RECONNECTING }, { "CONNECTED", CLIENT_CONNECTED },
	{ "CLOSING", CLIENT_CLOSING }, { "CLOSED", CLIENT_CLOSED }, { "DEAD", CLIENT_DEAD }, {}
};

const struct symbol rtrs_server_states[] = {
	{ "CONNECTING", SERVER_CONNECTING }, { "CONNECTED", SERVER_CONNECTED },
	{ "CLOSING", SERVER_CLOSING }, { "CLOSED", SERVER_CLOSED }, { "NONE", 255 }, {}
};

struct host_state *rnbd_enter(struct rnbd *rnbd, const struct event *event)
{
	rnbd->now_ns = event->time;
	if (!rnbd->tables)
		rnbd->tables = xzalloc(sizeof(*rnbd->tables));
	if (!rnbd->hosts[event->host])
		rnbd->hosts[event->host] = xzalloc(sizeof(struct host_state));
	return rnbd->hosts[event->host];
}

struct task *rnbd_task(struct host_state *host, const struct event *event)
{
	/* Every CPU's idle task has pid 0, and interrupts run in it. */
	s32 pid = event->pid ? event->pid : -2 - (event->cpu & 0xffff);
	struct task *task = &host->tasks[(u32)pid % TASK_SLOTS];

	if (task->pid != pid)
		*task = (struct task){ .pid = pid, .message.op = OP_UNKNOWN };
	return task;
}

struct content rnbd_content(s64 op, u64 sector, u32 bytes)
{
	op &= OP_MASK;
	if (op == OP_FLUSH)
		return (struct content){ .op = OP_FLUSH };
	return (struct content){ sector, bytes, op <= OP_WRITE_ZEROES ? (enum op)op : OP_UNKNOWN };
}

struct content rnbd_event_content(const struct event *event)
{
	return rnbd_content(event_has(event, SLOT_OP) ? event_number(event, SLOT_OP) : OP_UNKNOWN,
			    event_number(event, SLOT_SECTOR), event_number(event, SLOT_BYTES));
}

struct content rnbd_message_content(const struct event *event)
{
	switch (event_number(event, SLOT_OP)) {
	case MESSAGE_SESS_INFO:
		return (struct content){ .op = OP_SESS_INFO };
	case MESSAGE_OPEN:
		return (struct content){ .op = OP_OPEN };
	case MESSAGE_CLOSE:
		return (struct content){ .op = OP_CLOSE };
	default:
		return (struct content){ .op = OP_UNKNOWN };
	}
}

int rnbd_error(const struct event *event)
{
	s64 error = (s32)event_number(event, SLOT_ERROR);

	return (int)min64(llabs(error), ERRNO_MAX);
}

static void *rnbd_create(struct session *session)
{
	struct rnbd *rnbd = xzalloc(sizeof(*rnbd));

	rnbd->session = session;
	rnbd->hosts = xzalloc(session_host_count(session) * sizeof(void *));
	rnbd->server_since_ns = UNKNOWN;
	rnbd->emptied_ns = UNKNOWN;
	return rnbd;
}

static void forget_ios(struct rnbd *rnbd, struct io_list *list)
{
	struct io *io, *next;

	DL_FOREACH_SAFE(list->head, io, next)
		rnbd_io_forget(rnbd, io);
}

static void forget_runs(struct rnbd *rnbd, struct run_list *list)
{
	struct run *run, *next;

	DL_FOREACH_SAFE(list->head, run, next)
		rnbd_run_forget(rnbd, run);
}

static void rnbd_destroy(void *state)
{
	struct rnbd *rnbd = state;
	struct group *group = rnbd->groups, *next_group;
	struct disk *disk = rnbd->disks, *next_disk;
	struct path *path, *next_path;

	forget_runs(rnbd, &rnbd->runs);
	forget_runs(rnbd, &rnbd->held_runs);
	forget_ios(rnbd, &rnbd->ios);
	forget_ios(rnbd, &rnbd->held_ios);
	forget_ios(rnbd, &rnbd->suspect_ios);
	forget_ios(rnbd, &rnbd->unproven_ios);

	HASH_CLEAR(hh, rnbd->groups);
	HASH_CLEAR(hh, rnbd->disks);
	HASH_CLEAR(hh, rnbd->paths_by_id);
	HASH_CLEAR(by_ends, rnbd->paths_by_ends);
	for (; group; group = next_group) {
		next_group = group->hh.next;
		free(group);
	}
	for (; disk; disk = next_disk) {
		next_disk = disk->hh.next;
		free(disk);
	}
	LL_FOREACH_SAFE(rnbd->paths, path, next_path)
		free(path);
	for (unsigned int i = 0; i < session_host_count(rnbd->session); i++)
		free(rnbd->hosts[i]);
	free(rnbd->hosts);
	free(rnbd->tables);
	free(rnbd);
}

static void rnbd_events_lost(void *state, const struct event *marker)
{
	struct rnbd *rnbd = state;
	struct io *io = rnbd->ios.head ? rnbd->ios.head->prev : NULL;
	struct run *run = rnbd->runs.head ? rnbd->runs.head->prev : NULL;

	/* Newest first: those before one that is marked were marked with it. */
	for (; io && !(io->half.flags & REQUEST_NEAR_LOSS); io = io->prev)
		io->half.flags |= REQUEST_NEAR_LOSS;
	for (; run && !(run->half.flags & REQUEST_NEAR_LOSS); run = run->prev)
		run->half.flags |= REQUEST_NEAR_LOSS;
	if (rnbd->hosts[marker->host])
		memset(rnbd->hosts[marker->host]->tasks, 0, sizeof(struct task) * TASK_SLOTS);
}

static void rnbd_advance(void *state, s64 now_ns)
{
	rnbd_release_held(state, now_ns);
}

static void rnbd_finish(void *state)
{
	rnbd_release_held(state, INT64_MAX);
	rnbd_warn_uncounted(state);
}

/* What was in flight across a gap has most likely ended in it, so it is not called pending. */
static void rnbd_each_pending(void *state)
{
	struct rnbd *rnbd = state;
	struct run *run;
	struct io *io;

	DL_FOREACH(rnbd->ios.head, io) {
		struct disk *disk = io->half.disk;

		if (io->half.flags & REQUEST_NEAR_LOSS)
			continue;
		/* A server that still holds this very request is proof enough. */
		if (!disk || rnbd_is_client(rnbd, io->half.host, disk->dev) ||
		    (io->run && !disk->missed))
			rnbd_emit_io(rnbd, io);
		else if (io->run)
			rnbd_emit_run(rnbd, io->run);
	}
	DL_FOREACH(rnbd->runs.head, run)
		if (!run->io && !run->counted && !(run->half.flags & REQUEST_NEAR_LOSS) &&
		    !rnbd_run_is_blind(rnbd, run))
			rnbd_emit_run(rnbd, run);
}

static const struct event_family *const families[] = {
	&rnbd_block_family,
	&rnbd_stock_server_family,
	&rnbd_stock_response_family,
	&rnbd_stock_path_family,
	&rnbd_cm_family,
	&rnbd_client_family,
	&rtrs_client_family,
	&rtrs_client_path_family,
	&rnbd_server_family,
	&rtrs_server_family,
	&rtrs_server_path_family,
	NULL
};

const struct protocol rnbd_protocol = {
	.families = families,
	.create = rnbd_create,
	.destroy = rnbd_destroy,
	.events_lost = rnbd_events_lost,
	.advance = rnbd_advance,
	.finish = rnbd_finish,
	.each_pending = rnbd_each_pending,
};
