// SPDX-License-Identifier: GPL-2.0
/*
 * The block layer's events. They are all that a stock client shows of an I/O,
 * and on a stock server they show when the backing device has finished one.
 */
#include "protocol/rnbd/handlers/handlers.h"

/* From a path's last connection to the partition scan of the disk being mapped. */
#define MAP_WINDOW_NS	(10 * NSEC_PER_SEC)

static struct content block_content(const struct block_message *message)
{
	return rnbd_content(message->op, message->sector, message->sectors * SECTOR_BYTES);
}

static void submit_to_backing(struct rnbd *rnbd, struct execution *exec,
			      const struct block_message *bio)
{
	struct disk *disk = rnbd_disk_get(rnbd, bio->event->host, bio->dev);

	thread_unlink(&exec->half.thread);
	if (!disk || exec->half.ended)
		return;
	disk->backing = true;
	exec->half.disk = disk;
	bio_watch_add(&rnbd->backing_bios, &exec->bio, bio);
	rnbd_keep(rnbd, &exec->half, bio->event);
}

static void bio_queue(struct rnbd *rnbd, const struct block_message *bio)
{
	const struct event *event = bio->event;
	struct rnbd_thread *thread = thread_find(&rnbd->threads, event);
	struct rnbd_host *host = &rnbd->hosts[event->host];
	struct execution *exec = owner_of(thread ? thread->dispatched.other : NULL,
					  struct execution, half.thread);

	if (exec && exec->half.content.bytes == bio->sectors * SECTOR_BYTES) {
		submit_to_backing(rnbd, exec, bio);
		return;
	}
	if (!rnbd_may_be_client(rnbd, event->host, bio->dev))
		return;

	/* The thread that maps a disk connects, then reads the new disk's partition table. */
	if (host->mapper_pid && host->mapper_pid == event->pid) {
		if (event->time - host->mapper_ns < MAP_WINDOW_NS && bio->op == BLOCK_READ &&
		    !bio->sector && !table_find(&rnbd->disks, event->host, bio->dev))
			rnbd_prove_client(rnbd, event->host, bio->dev);
		host->mapper_pid = 0;
	}
	submitter_note(&rnbd->submitters, bio);
}

static void rq_issue(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		     struct content content)
{
	struct io *io = rnbd_io_on_disk(rnbd, disk, &content, true);

	if (!io)
		io = rnbd_io_new(rnbd, event, disk, content);
	rnbd_io_set_process(rnbd, io, event);
	rnbd_io_send(rnbd, io, event->time);
	rnbd_keep(rnbd, &io->half, event);
	thread_link(&rnbd_thread(rnbd, event)->issued, &io->half.thread);
	if (session_clock_slack(rnbd->session))
		rnbd_join_io(rnbd, io);
}

/* With no issue before it, the driver had no buffer. After one, it could not post. */
static void rq_requeue(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		       struct content content)
{
	struct io *io = owner_of(rnbd_thread(rnbd, event)->issued.other, struct io, half.thread);

	if (!io || io->half.ended || io->exec || io->half.disk != disk ||
	    !same_content(&io->half.content, &content))
		io = rnbd_io_on_disk(rnbd, disk, &content, true);
	if (!io)
		io = rnbd_io_new(rnbd, event, disk, content);
	rnbd_io_wait(rnbd, io, event->time);
	rnbd_keep(rnbd, &io->half, event);
}

static void rq_complete(struct rnbd *rnbd, const struct event *event, struct disk *disk,
			struct content content, int error)
{
	struct io *io = rnbd_io_on_disk(rnbd, disk, &content, false);

	if (!io)
		io = rnbd_io_on_disk(rnbd, disk, &content, true);
	if (!io) {
		/* A disk that is offline fails a request without issuing it. */
		io = rnbd_io_new(rnbd, event, disk, content);
		if (!error)
			io->half.flags |= REQUEST_BEGAN_EARLIER;
	}
	rnbd_io_end(rnbd, io, event, error);
}

void rnbd_on_backing_done(struct bio_watches *watches, struct bio_watch *watch,
			  const struct block_message *completion)
{
	struct execution *exec = container_of(watch, struct execution, bio);
	struct rnbd *rnbd = container_of(watches, struct rnbd, backing_bios);
	const struct event *event = completion->event;

	rnbd->hosts[event->host].saw_backing_done = true;
	exec->half.disk->completes = true;
	exec->half.error = completion->error;
	exec->done_ns = event->time;
	exec->unanswered = exec->half.error || exec->half.content.op != OP_READ;
	exec->pid = event->pid;
	exec->cpu = event->cpu;
	rnbd_keep(rnbd, &exec->half, event);
	rnbd_exec_end(rnbd, exec);
}

void rnbd_on_block(void *state, const struct block_message *message)
{
	const struct event *event = message->event;
	const struct rnbd_host *host = rnbd_enter(state, event);
	struct content content = block_content(message);
	struct rnbd *rnbd = state;
	struct disk *disk;

	rnbd->hosts[event->host].saw_rq_complete |= message->step == BLOCK_RQ_COMPLETE;
	if (message->step == BLOCK_BIO_QUEUE)
		bio_queue(rnbd, message);
	if (message->step == BLOCK_BIO_COMPLETE || message->step == BLOCK_RQ_COMPLETE)
		bio_watches_complete(&rnbd->backing_bios, message);
	if (message->step < BLOCK_RQ_ISSUE || host->our_client_io || content.op == OP_UNKNOWN ||
	    (!content.bytes && content.op != OP_FLUSH) ||
	    !rnbd_may_be_client(rnbd, event->host, message->dev))
		return;
	disk = rnbd_disk_get(rnbd, event->host, message->dev);
	if (disk && message->step == BLOCK_RQ_ISSUE)
		rq_issue(rnbd, event, disk, content);
	else if (disk && message->step == BLOCK_RQ_REQUEUE)
		rq_requeue(rnbd, event, disk, content);
	else if (disk)
		rq_complete(rnbd, event, disk, content, message->error);
}

const struct event_family rnbd_block_family = {
	.coverage = {
		.protocol = PROTOCOL_RNBD,
		.name = "block",
		.side = SIDE_BOTH,
		.events = "-e block",
		.adds = "a stock client's I/O, and when a stock server's disk finishes each read",
	},
	.tracked_by = &block_family,
};
