/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The block layer's events, decoded once for every protocol that sets
 * protocol.block. They come from all of a host's disks, and name no driver.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BLOCK_H
#define RDMATRACE_PROTOCOL_COMMON_BLOCK_H

#include "lib/table.h"
#include "protocol/protocol.h"

#define SECTOR_BYTES	512

enum block_op {
	BLOCK_READ,
	BLOCK_WRITE,
	BLOCK_FLUSH,
	BLOCK_DISCARD,
	BLOCK_SECURE_ERASE,
	BLOCK_WRITE_ZEROES,
	BLOCK_OTHER,
};

enum block_step {
	BLOCK_BIO_QUEUE,
	BLOCK_BIO_REMAP,
	BLOCK_BIO_COMPLETE,
	BLOCK_RQ_ISSUE,
	BLOCK_RQ_REQUEUE,
	BLOCK_RQ_COMPLETE,
};

struct block_message {
	const struct event *event;
	enum block_step step;
	enum block_op op;
	u32 dev;
	u32 sectors;
	u64 sector;
	u32 old_dev;		/* where a remapped bio was before */
	u64 old_sector;
	int error;		/* a positive errno, or 0 */
};

extern const struct protocol block_tracker;
extern const struct event_family block_family;

static inline u32 dev_major(u32 dev)
{
	return dev >> 20;
}

static inline u32 dev_minor(u32 dev)
{
	return dev & 0xfffff;
}

static inline u32 make_dev(u32 major, u32 minor)
{
	return major << 20 | dev_minor(minor);
}

/* A bio asks for a flush by writing nothing; the block layer then issues a request for it. */
static inline enum block_op bio_op(const struct block_message *message)
{
	return message->op == BLOCK_WRITE && !message->sectors ? BLOCK_FLUSH : message->op;
}

/* Who queued a bio. A worker may be the one to issue it. */
struct submitter {
	const char *process;
	s32 pid;
	s64 queued_ns;		/* UNKNOWN if the bio was not seen */
};

/* @submitters starts zeroed, and ends with table_delete_all(). */
void submitter_note(struct table *submitters, const struct block_message *queued);
void submitter_follow_remap(struct table *submitters, const struct block_message *remap);
/* Whoever queued the bio that starts this request, or else @event's own thread. */
struct submitter submitter_take(struct table *submitters, const struct event *event, u32 dev,
				enum block_op op, u64 sector);

/* A bio that a server has queued on its disk, and whose completion it waits for. */
struct bio_watch {
	struct entry entry;
	u64 sector;
	u32 sectors, sectors_left;
};

struct bio_watches {
	struct session *session;
	/* Given a watch that has just been removed, and the completion that ended it. */
	void (*done)(struct bio_watches *watches, struct bio_watch *watch,
		     const struct block_message *completion);
	struct table table;
	u8 size_classes[BLOCK_OTHER + 1];	/* a bit for each that has been used */
};

void bio_watch_add(struct bio_watches *watches, struct bio_watch *watch,
		   const struct block_message *queued);
/* Takes a bio's or a request's completion, and ends the watches that it completes. */
void bio_watches_complete(struct bio_watches *watches, const struct block_message *done);

static inline void bio_watch_remove(struct bio_watches *watches, struct bio_watch *watch)
{
	table_remove(&watches->table, &watch->entry);
}

#endif
