// SPDX-License-Identifier: GPL-2.0
/*
 * The block layer's events. On a client they add a command's process, size and time
 * in the queue, say whether a failure is final, and show the I/O that fails for want
 * of a path. On a target, a write's bio marks the end of the RDMA Read that fetched its data.
 */
#include "protocol/nvme/handlers/handlers.h"

#define LBA_SHIFT_MAX	3
#define INLINE_SECTORS	8
/* More than are ever in flight to one block of different disks. */
#define ALIKE_MAX	4096

/* The event that follows a setup in its thread is the same request's. */
static void rq_issue(struct nvme *nvme, struct nvme_thread *thread, const struct block_message *rq)
{
	struct nvme_command *command = owner_of(thread->sent.other, struct nvme_command, half.thread);
	struct nvme_half *half = command ? &command->half : NULL;
	struct submitter submitter;

	thread_unlink(&thread->sent);
	if (!half || !half->disk || nvme_block_op(half->capsule.op) != rq->op ||
	    rq->op == BLOCK_OTHER)
		return;
	nvme_keep(nvme, half, rq->event);
	nvme_disk_set_dev(nvme, rq->event->host, half->disk, rq->dev);
	if (half->capsule.blocks && rq->sectors >= half->capsule.blocks)
		half->disk->head->lba_shift = __builtin_ctz(rq->sectors / half->capsule.blocks);
	half->bytes = (s64)rq->sectors * SECTOR_BYTES;
	if (rq->op != BLOCK_FLUSH && rq->sector <= INT64_MAX / SECTOR_BYTES)
		half->offset = (s64)rq->sector * SECTOR_BYTES;
	submitter = submitter_take(&nvme->submitters, rq->event, rq->dev, rq->op, rq->sector);
	if (command->attempts > 1 || !known(submitter.queued_ns))
		return;
	command->submitter = submitter;
	/* The block layer makes flushes of its own, long after the last bio that asked for one. */
	if (rq->op != BLOCK_FLUSH)
		command->start_ns = min64(command->start_ns, submitter.queued_ns);
}

/* A bio goes from the disk that programs open to one of its paths. */
static void follow_to_path(struct nvme *nvme, const struct block_message *remap)
{
	struct nvme_disk *path = nvme_disk_of_dev(nvme, remap->event->host, remap->dev);

	if (path && path->head != path)
		nvme_disk_set_dev(nvme, remap->event->host, path->head, remap->old_dev);
}

/* The command of @io, if that has been sent before and waits for another attempt. */
static struct nvme_command *waiting_command(struct nvme *nvme, const struct nvme_disk *head,
					    const struct block_message *io)
{
	enum nvme_op op = nvme_op_of_block(bio_op(io));
	struct nvme_command *command;
	unsigned int steps = 0;

	table_for_each_equal(command, &nvme->commands_by_range, half.by_range,
			     nvme_range_key(io->event->host, op),
			     nvme_has_range(op) ? io->sector >> max64(head->lba_shift, 0) : 0) {
		if (command->half.pending.list == &nvme->retrying && command->half.disk &&
		    command->half.disk->head == head)
			return command;
		if (++steps == ALIKE_MAX)
			break;
	}
	return NULL;
}

/* @io has failed with no command in flight: its controller was down for too long, or is gone. */
static void fail_unsent(struct nvme *nvme, struct nvme_disk *disk, const struct block_message *io)
{
	struct nvme_command *command;

	if (!disk || !disk->head->controller || io->sector > INT64_MAX / SECTOR_BYTES)
		return;
	command = waiting_command(nvme, disk->head, io);
	if (!command) {
		command = nvme_command_new(nvme, io->event, disk->head->controller);
		command->submitter = submitter_take(&nvme->submitters, io->event, io->dev, bio_op(io),
						    io->sector);
		command->start_ns = command->submitter.queued_ns;
		command->half.capsule.op = nvme_op_of_block(bio_op(io));
		if (nvme_has_range(command->half.capsule.op) && disk->head->lba_shift >= 0) {
			command->half.capsule.slba = io->sector >> disk->head->lba_shift;
			command->half.capsule.blocks = io->sectors >> disk->head->lba_shift;
		}
		command->half.disk = disk;
		command->half.bytes = (s64)io->sectors * SECTOR_BYTES;
		command->half.offset = (s64)io->sector * SECTOR_BYTES;
	}
	nvme_keep(nvme, &command->half, io->event);
	nvme_command_give_up(nvme, command, io->event->time, io->error);
}

/* Multipath takes the bios back and completes no sectors; a retry has no completion at all. */
static void rq_complete(struct nvme *nvme, struct nvme_thread *thread,
			const struct block_message *rq)
{
	struct nvme_command *command = owner_of(thread->completed.other, struct nvme_command,
						half.thread);
	struct nvme_half *half = command ? &command->half : NULL;

	thread_unlink(&thread->completed);
	/* The newest kernels have no nvme_complete_rq for a request that was never sent. */
	if (rq->error && !thread->unsent && !thread->failed_command)
		thread->unsent = nvme_disk_of_dev(nvme, rq->event->host, rq->dev);
	if (!half && rq->error)
		fail_unsent(nvme, thread->unsent, rq);
	thread->unsent = NULL;
	thread->failed_command = false;
	if (!half)
		return;
	if (half->capsule.op == NVME_OP_UNKNOWN && (rq->sectors || rq->op == BLOCK_FLUSH)) {
		half->capsule.op = nvme_op_of_block(rq->op);
		half->bytes = (s64)rq->sectors * SECTOR_BYTES;
	}
	if (rq->error && half->pending.list == &nvme->retrying)
		nvme_command_end(nvme, command, command->end_ns, true);
}

static bool is_bio_of(const struct nvme_execution *exec, const struct block_message *bio, int shift)
{
	const struct nvme_disk *disk = exec->half.disk;

	return bio->sectors <= (u64)exec->half.capsule.blocks << shift &&
	       !(bio->sectors % BIT(shift)) &&
	       (!disk || !disk->dev || (disk->dev == bio->dev && disk->lba_shift <= shift));
}

/* No event has a namespace's block size, so each is tried. */
static struct nvme_execution *exec_of_bio(struct nvme *nvme, const struct block_message *bio,
					  u64 sector, int *shift)
{
	u64 key = nvme_range_key(bio->event->host, nvme_op_of_block(bio->op));
	struct nvme_execution *exec;
	unsigned int steps = 0;

	for (*shift = 0; *shift <= LBA_SHIFT_MAX && !(sector % BIT(*shift)); ++*shift) {
		table_for_each_equal(exec, &nvme->execs_by_range, half.by_range, key,
				     sector >> *shift) {
			if (exec->generation == exec->half.controller->generation &&
			    is_bio_of(exec, bio, *shift))
				return exec;
			if (++steps == ALIKE_MAX)
				return NULL;
		}
	}
	return NULL;
}

/* After an RDMA Read, any worker may queue the bio, so only its range leads to the command. */
static void backing_bio(struct nvme *nvme, const struct block_message *bio)
{
	struct nvme_thread *thread = nvme_thread(nvme, bio->event);
	/* A partition's start has just been added. */
	u64 sector = thread->remapped_to == bio->sector ? thread->remapped_from : bio->sector;
	int shift;
	struct nvme_execution *exec = exec_of_bio(nvme, bio, sector, &shift);

	if (!exec)
		return;
	table_remove(&nvme->execs_by_range, &exec->half.by_range);
	nvme_keep(nvme, &exec->half, bio->event);
	if (exec->half.disk && sector) {
		exec->half.disk->dev = bio->dev;
		exec->half.disk->lba_shift = shift;
	}
	if (known(exec->started_ns))
		return;
	exec->started_ns = bio->event->time;
	exec->fetched = bio->op == BLOCK_WRITE &&
			(bio->sectors > INLINE_SECTORS || thread->received.other != &exec->half.thread);
}

void nvme_on_block(void *state, const struct block_message *message)
{
	struct nvme *nvme = state;
	const struct nvme_host *host = &nvme->hosts[message->event->host];
	bool on_client = host->saw_commands && dev_major(message->dev) == EXTENDED_MAJOR;
	struct nvme_thread *thread;

	if (!host->saw_commands && !host->saw_executions && dev_major(message->dev) != EXTENDED_MAJOR)
		return;
	thread = nvme_thread(nvme, message->event);
	if (message->step == BLOCK_RQ_ISSUE && on_client) {
		rq_issue(nvme, thread, message);
	} else if (message->step == BLOCK_RQ_COMPLETE && on_client) {
		rq_complete(nvme, thread, message);
	} else if (message->step == BLOCK_BIO_COMPLETE && on_client && message->error) {
		/* The bios of a request have no such event, or one that shows no error. */
		fail_unsent(nvme, nvme_disk_of_dev(nvme, message->event->host, message->dev), message);
	} else if (message->step == BLOCK_BIO_REMAP) {
		if (on_client)
			follow_to_path(nvme, message);
		thread->remapped_from = message->old_sector;
		thread->remapped_to = message->sector;
		submitter_follow_remap(&nvme->submitters, message);
	} else if (message->step == BLOCK_BIO_QUEUE) {
		if (table_count(&nvme->execs_by_range))
			backing_bio(nvme, message);
		thread->remapped_from = 0;
		thread->remapped_to = 0;
		if (dev_major(message->dev) == EXTENDED_MAJOR)
			submitter_note(&nvme->submitters, message);
	}
}

const struct event_family nvme_block_family = {
	.coverage = {
		.protocol = PROTOCOL_NVME,
		.name = "block",
		.side = SIDE_BOTH,
		.events = "-e block",
		.adds = "sizes, who queued each request and when, and a write's RDMA Read apart from its disk",
	},
	.tracked_by = &block_family,
};
