// SPDX-License-Identifier: GPL-2.0
/*
 * The block layer's events. They are all that a stock client shows of an I/O,
 * and on a stock server they show when the backing device has finished one.
 */
#include "protocol/rnbd/state.h"

/* From a path's last connection to the partition scan of the disk being mapped. */
#define MAP_WINDOW_NS	(10 * NSEC_PER_SEC)

/* An F before the operation asks for a flush first. */
static enum op block_op(const struct event *event, u32 sectors)
{
	const struct value *rwbs = &event->values[SLOT_RWBS];
	char text[3] = {};
	const char *op = text;

	if (!event_has(event, SLOT_RWBS))
		return OP_UNKNOWN;
	memcpy(text, rwbs->bytes, min64(rwbs->length, sizeof(text)));
	if (op[0] == 'F' && op[1] && strchr("RWDNF", op[1]))
		op++;
	switch (op[0]) {
	case 'R':
		return OP_READ;
	case 'W':
		return op[1] == 'Z' ? OP_WRITE_ZEROES : OP_WRITE;
	case 'D':
		return op[1] == 'E' ? OP_SECURE_ERASE : OP_DISCARD;
	case 'F':
		return OP_FLUSH;
	case 'N':
		/* Any other operation, and RNBD has only one. */
		return sectors ? OP_WRITE_ZEROES : OP_UNKNOWN;
	default:
		return OP_UNKNOWN;
	}
}

static struct content block_content(const struct event *event)
{
	u32 sectors = event_number(event, SLOT_SECTORS);

	return rnbd_content(block_op(event, sectors), event_number(event, SLOT_SECTOR),
			    sectors * SECTOR_BYTES);
}

/* A write of nothing stands for the flush that the block layer sends on its behalf. */
static bool is_empty_write(const struct content *content)
{
	return content->op == OP_WRITE && !content->bytes;
}

static u64 submitter_key(u32 dev, const struct content *content)
{
	return hash64(content->sector + ((u64)dev << 32) + ((u64)content->op << 60)) | BIT(63);
}

/* The slot that has @key, or else the one of its set that was filled longest ago. */
static struct submitter *submitter_slot(struct host_state *host, u64 key)
{
	struct submitter *set = host->submitters[key % SUBMITTER_SETS], *oldest = set;

	for (struct submitter *slot = set; slot < set + SUBMITTER_WAYS; slot++) {
		if (slot->key == key)
			return slot;
		if (slot->order < oldest->order)
			oldest = slot;
	}
	return oldest;
}

void rnbd_io_set_process(struct rnbd *rnbd, struct io *io, const struct event *event)
{
	u64 key = submitter_key(io->half.disk ? io->half.disk->dev : 0, &io->half.content);
	struct submitter *submitter = submitter_slot(rnbd->hosts[event->host], key);

	if (io->pid)
		return;
	if (submitter->key == key) {
		io->process = submitter->process;
		io->pid = submitter->pid;
	} else {
		io->process = event_process(event);
		io->pid = event->pid;
	}
}

static void submit_to_backing(struct rnbd *rnbd, struct run *run, const struct event *event)
{
	struct disk *disk = rnbd_disk_get(rnbd, event->host, rnbd_event_dev(event));

	if (!disk || run->half.ended)
		return;
	disk->backing = true;
	run->half.disk = disk;
	run->bio_sector = event_number(event, SLOT_SECTOR);
	run->sectors_left = run->half.content.bytes / SECTOR_BYTES;
	DL_APPEND2(disk->runs, run, disk_prev, disk_next);
	rnbd_keep(rnbd, &run->half, event);
}

static void bio_queue(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct task *task = rnbd_task(host, event);
	struct content content = block_content(event);
	u32 dev = rnbd_event_dev(event);
	u64 key;

	if (is_empty_write(&content))
		content = rnbd_content(OP_FLUSH, 0, 0);
	if (task->dispatched && task->dispatched->half.content.bytes == content.bytes) {
		submit_to_backing(state, task->dispatched, event);
		task->dispatched = NULL;
		return;
	}
	if (!rnbd_may_be_client(state, event->host, dev))
		return;

	/* The task that maps a disk connects, then reads the new disk's partition table. */
	if (host->mapper_pid && host->mapper_pid == event->pid) {
		if (event->time - host->mapper_ns < MAP_WINDOW_NS && content.op == OP_READ &&
		    !content.sector && !rnbd_disk_find(state, event->host, dev))
			rnbd_prove_client(state, event->host, dev);
		host->mapper_pid = 0;
	}
	key = submitter_key(dev, &content);
	*submitter_slot(host, key) = (struct submitter){
		key, ++host->submissions, event_process(event), event->pid
	};
}

/* The disk of a client's event, or NULL if the event is of no use. */
static struct disk *client_disk(struct rnbd *rnbd, const struct event *event,
				const struct content *content)
{
	u32 dev = rnbd_event_dev(event);

	if (rnbd->hosts[event->host]->our_client_io || content->op == OP_UNKNOWN ||
	    (!content->bytes && content->op != OP_FLUSH) ||
	    !rnbd_may_be_client(rnbd, event->host, dev))
		return NULL;
	return rnbd_disk_get(rnbd, event->host, dev);
}

static void rq_issue(void *state, const struct event *event)
{
	struct host_state *host = rnbd_enter(state, event);
	struct content content = block_content(event);
	struct disk *disk = client_disk(state, event, &content);
	struct io *io;

	if (!disk)
		return;
	io = rnbd_io_on_disk(state, disk, &content, true);
	if (!io)
		io = rnbd_io_new(state, event, disk, content);
	rnbd_io_set_process(state, io, event);
	rnbd_io_send(io, event->time);
	rnbd_keep(state, &io->half, event);
	if (io->issuer && io->issuer->issued == io)
		io->issuer->issued = NULL;
	io->issuer = rnbd_task(host, event);
	io->issuer->issued = io;
	if (session_clock_slack(((struct rnbd *)state)->session))
		rnbd_join_io(state, io);
}

/* With no issue before it, the driver had no buffer. After one, it could not post. */
static void rq_requeue(void *state, const struct event *event)
{
	struct task *task = rnbd_task(rnbd_enter(state, event), event);
	struct content content = block_content(event);
	struct disk *disk = client_disk(state, event, &content);
	struct io *io = task->issued;

	if (!disk)
		return;
	if (!io || io->half.ended || io->run || io->half.disk != disk ||
	    !same_content(&io->half.content, &content))
		io = rnbd_io_on_disk(state, disk, &content, true);
	if (!io)
		io = rnbd_io_new(state, event, disk, content);
	rnbd_io_wait(io, event->time);
	rnbd_keep(state, &io->half, event);
}

static void backing_done(struct rnbd *rnbd, struct run *run, const struct event *event)
{
	rnbd->hosts[event->host]->saw_backing_done = true;
	run->half.disk->completes = true;
	run->half.error = rnbd_error(event);
	run->done_ns = event->time;
	run->unanswered = run->half.error || run->half.content.op != OP_READ;
	run->pid = event->pid;
	run->cpu = event->cpu;
	rnbd_keep(rnbd, &run->half, event);
	rnbd_run_end(rnbd, run);
}

/*
 * A request of the backing device can hold several bios, or part of one. A bio
 * that was split is shown with its last part only.
 */
static void complete_backing(struct rnbd *rnbd, const struct event *event, bool whole_bio)
{
	struct disk *disk = rnbd_disk_find(rnbd, event->host, rnbd_event_dev(event));
	struct content content = block_content(event);
	u64 first = event_number(event, SLOT_SECTOR);
	u64 left = content.bytes / SECTOR_BYTES, end = first + left;
	unsigned int steps = 0;
	struct run *run, *next;

	if (!disk || content.op == OP_FLUSH)
		return;
	DL_FOREACH_SAFE2(disk->runs, run, next, disk_next) {
		u64 run_end = run->bio_sector + run->half.content.bytes / SECTOR_BYTES;
		u64 overlap;

		if (steps++ == SEARCH_MAX)
			return;
		if (run->half.content.op == OP_FLUSH && is_empty_write(&content) &&
		    first == run->bio_sector) {
			backing_done(rnbd, run, event);
			return;
		}
		if (run->half.content.op != content.op || run_end <= first ||
		    run->bio_sector >= end || (whole_bio && run_end != end))
			continue;
		overlap = (run_end < end ? run_end : end) -
			  (run->bio_sector > first ? run->bio_sector : first);
		if (whole_bio || overlap >= run->sectors_left)
			backing_done(rnbd, run, event);
		else
			run->sectors_left -= overlap;
		if (whole_bio || overlap >= left)
			return;
		left -= overlap;
	}
}

static void bio_complete(void *state, const struct event *event)
{
	rnbd_enter(state, event);
	complete_backing(state, event, true);
}

static void rq_complete(void *state, const struct event *event)
{
	struct content content = block_content(event);
	struct disk *disk;
	struct io *io;

	rnbd_enter(state, event);
	complete_backing(state, event, false);
	disk = client_disk(state, event, &content);
	if (!disk)
		return;
	io = rnbd_io_on_disk(state, disk, &content, false);
	if (!io)
		io = rnbd_io_on_disk(state, disk, &content, true);
	if (!io) {
		/* A disk that is offline fails a request without issuing it. */
		io = rnbd_io_new(state, event, disk, content);
		if (!rnbd_error(event))
			io->half.flags |= REQUEST_BEGAN_EARLIER;
	}
	rnbd_io_end(state, io, event, rnbd_error(event));
}

#define BLOCK_FIELDS							\
	NUMBER("dev", SLOT_DEV), NUMBER("major", SLOT_MAJOR),		\
	NUMBER("minor", SLOT_MINOR), STRING("rwbs", SLOT_RWBS),		\
	NUMBER("sector", SLOT_SECTOR), NUMBER("nr_sector", SLOT_SECTORS)
#define BLOCK_NEEDS	"dev|major rwbs sector nr_sector"

static const struct event_spec specs[] = {
	{ "block", "block_bio_queue", bio_queue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS },
	  { "{major},{minor} {rwbs} {sector} + {nr_sector}" }, BLOCK_NEEDS },
	{ "block", "block_bio_complete", bio_complete, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS, NUMBER("error", SLOT_ERROR) },
	  { "{major},{minor} {rwbs} {sector} + {nr_sector} [{error}]" }, BLOCK_NEEDS " error" },
	{ "block", "block_rq_issue", rq_issue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS },
	  { "{major},{minor} {rwbs} *) {sector} + {nr_sector}" }, BLOCK_NEEDS },
	{ "block", "block_rq_requeue", rq_requeue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS },
	  { "{major},{minor} {rwbs} *) {sector} + {nr_sector}" }, BLOCK_NEEDS },
	{ "block", "block_rq_complete", rq_complete, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS, NUMBER("error", SLOT_ERROR) },
	  { "{major},{minor} {rwbs} *) {sector} + {nr_sector} [{error}]",
	    "{major},{minor} {rwbs} *) {sector} + {nr_sector} * [{error}]" }, BLOCK_NEEDS " error" },
	{}
};

const struct event_family rnbd_block_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "block",
		.side = SIDE_BOTH,
		.events = "-e block",
		.adds = "a stock client's I/O, and when a stock server's disk finishes each read",
	},
	.specs = specs,
};
