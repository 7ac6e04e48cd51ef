// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "protocol/common/block.h"
#include "protocol/state.h"

#define ERRNO_MAX	4095
/* A bio that was merged is never asked for, so the oldest make way. */
#define SUBMITTERS_MAX	65536

enum { DEV, MAJOR, MINOR, RWBS, SECTOR, SECTORS, ERROR, OLD_DEV, OLD_MAJOR, OLD_MINOR, OLD_SECTOR };

struct queued_bio {
	struct entry entry;
	struct submitter submitter;
};

void submitter_note(struct table *submitters, const struct block_message *queued)
{
	const struct event *event = queued->event;
	u64 disk = key_pair(event->host << 3 | bio_op(queued), queued->dev);
	u64 sector = bio_op(queued) == BLOCK_FLUSH ? 0 : queued->sector;
	struct queued_bio *bio = table_get(submitters, disk, sector);

	if (!bio)
		bio = table_new_evicting(submitters, sizeof(*bio), SUBMITTERS_MAX, disk, sector);
	bio->submitter = (struct submitter){ event_process(event), event->pid, event->time };
}

void submitter_follow_remap(struct table *submitters, const struct block_message *remap)
{
	u32 kind = remap->event->host << 3 | bio_op(remap);
	struct entry *bio = table_find(submitters, key_pair(kind, remap->old_dev), remap->old_sector);

	if (!bio)
		return;
	table_remove(submitters, bio);
	table_delete(submitters, table_get(submitters, key_pair(kind, remap->dev), remap->sector));
	table_add(submitters, bio, key_pair(kind, remap->dev), remap->sector);
}

struct submitter submitter_take(struct table *submitters, const struct event *event, u32 dev,
				enum block_op op, u64 sector)
{
	struct queued_bio *bio = table_get(submitters, key_pair(event->host << 3 | op, dev),
					   op == BLOCK_FLUSH ? 0 : sector);
	struct submitter submitter;

	if (!bio)
		return (struct submitter){ event_process(event), event->pid, UNKNOWN };
	submitter = bio->submitter;
	/* One bio may bring a flush both before and after its data. */
	if (op != BLOCK_FLUSH)
		table_delete(submitters, bio);
	return submitter;
}

/* An F before the operation asks for a flush first. */
static enum block_op event_op(const struct event *event)
{
	const struct value *rwbs = &event->values[RWBS];
	char text[3] = {};
	const char *op = text;

	if (!event_has(event, RWBS))
		return BLOCK_OTHER;
	memcpy(text, rwbs->bytes, min64(rwbs->length, sizeof(text)));
	if (op[0] == 'F' && op[1] && strchr("RWDNF", op[1]))
		op++;
	switch (op[0]) {
	case 'R':
		return BLOCK_READ;
	case 'W':
		return op[1] == 'Z' ? BLOCK_WRITE_ZEROES : BLOCK_WRITE;
	case 'D':
		return op[1] == 'E' ? BLOCK_SECURE_ERASE : BLOCK_DISCARD;
	case 'F':
		return BLOCK_FLUSH;
	case 'N':
		/* Any other operation. Older kernels have no letter for writing zeroes. */
		return event_number(event, SECTORS) ? BLOCK_WRITE_ZEROES : BLOCK_OTHER;
	default:
		return BLOCK_OTHER;
	}
}

static void publish(struct session *session, const struct event *event, enum block_step step)
{
	const struct registry *registry = registry_get();
	const struct block_message message = {
		.event = event,
		.step = step,
		.op = event_op(event),
		.dev = event_has(event, DEV) ? (u32)event_number(event, DEV) :
		       make_dev(event_number(event, MAJOR), event_number(event, MINOR)),
		.old_dev = event_has(event, OLD_DEV) ? (u32)event_number(event, OLD_DEV) :
			   make_dev(event_number(event, OLD_MAJOR), event_number(event, OLD_MINOR)),
		.old_sector = event_number(event, OLD_SECTOR),
		.sector = event_number(event, SECTOR),
		.sectors = event_number(event, SECTORS),
		.error = (int)min64(llabs((s32)event_number(event, ERROR)), ERRNO_MAX),
	};

	for (unsigned int i = 0; i < registry->reader_count; i++)
		if (registry->readers[i]->block)
			registry->readers[i]->block(session->run.states[i], &message);
}

static void bio_queue(void *session, const struct event *event)
{
	publish(session, event, BLOCK_BIO_QUEUE);
}

static void bio_remap(void *session, const struct event *event)
{
	publish(session, event, BLOCK_BIO_REMAP);
}

static void bio_complete(void *session, const struct event *event)
{
	publish(session, event, BLOCK_BIO_COMPLETE);
}

static void rq_issue(void *session, const struct event *event)
{
	publish(session, event, BLOCK_RQ_ISSUE);
}

static void rq_requeue(void *session, const struct event *event)
{
	publish(session, event, BLOCK_RQ_REQUEUE);
}

static void rq_complete(void *session, const struct event *event)
{
	publish(session, event, BLOCK_RQ_COMPLETE);
}

#define BLOCK_FIELDS								\
	NUMBER("dev", DEV), NUMBER("major", MAJOR), NUMBER("minor", MINOR),	\
	STRING("rwbs", RWBS), NUMBER("sector", SECTOR), NUMBER("nr_sector", SECTORS)
#define BLOCK_NEEDS	"dev|major rwbs sector nr_sector"
#define BIO_TEXT	"{major},{minor} {rwbs} {sector} + {nr_sector}"
#define REQUEST_TEXT	"{major},{minor} {rwbs} *) {sector} + {nr_sector}"

static const struct event_spec specs[] = {
	{ "block", "block_bio_queue", bio_queue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS }, { BIO_TEXT }, BLOCK_NEEDS },
	{ "block", "block_bio_remap", bio_remap, PROFILE_FULL,
	  { BLOCK_FIELDS, NUMBER("old_dev", OLD_DEV), NUMBER("old_major", OLD_MAJOR),
	    NUMBER("old_minor", OLD_MINOR), NUMBER("old_sector", OLD_SECTOR) },
	  { BIO_TEXT " <- ({old_major},{old_minor}) {old_sector}" }, BLOCK_NEEDS },
	{ "block", "block_bio_complete", bio_complete, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS, NUMBER("error", ERROR) }, { BIO_TEXT " [{error}]" },
	  BLOCK_NEEDS " error" },
	{ "block", "block_rq_issue", rq_issue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS }, { REQUEST_TEXT }, BLOCK_NEEDS },
	{ "block", "block_rq_requeue", rq_requeue, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS }, { REQUEST_TEXT }, BLOCK_NEEDS },
	{ "block", "block_rq_complete", rq_complete, PROFILE_DEFAULT_STOCK,
	  { BLOCK_FIELDS, NUMBER("error", ERROR) },
	  { REQUEST_TEXT " [{error}]", REQUEST_TEXT " * [{error}]" },
	  BLOCK_NEEDS " error" },
	{}
};

const struct event_family block_family = {
	.coverage.adds = "what the disks did",
	.specs = specs,
};

static void *create(struct session *session)
{
	return session;
}

static void destroy(void *session)
{
}

const struct protocol block_tracker = {
	.families = (const struct event_family *const[]){ &block_family, NULL },
	.create = create,
	.destroy = destroy,
};
