// SPDX-License-Identifier: GPL-2.0
/*
 * Block devices, and which of them are RNBD's. Block events give a number and
 * no driver, so a disk counts only once something proves its major number.
 */
#include <stdio.h>
#include <stdlib.h>

#include "lib/units.h"
#include "protocol/rnbd/state.h"

/* rnbd-client asks for any free major number, and they are given from 254 down. */
#define DYNAMIC_MAJOR_LOW	200
#define DYNAMIC_MAJOR_HIGH	254
#define MINORS_PER_DISK		64
/* What it takes to prove a disk that has done I/O which the server did not see. */
#define MATCHES_AFTER_MISS	4

u32 rnbd_event_dev(const struct event *event)
{
	if (event_has(event, SLOT_DEV))
		return event_number(event, SLOT_DEV);
	return (u32)event_number(event, SLOT_MAJOR) << 20 |
	       dev_minor(event_number(event, SLOT_MINOR));
}

struct disk *rnbd_disk_find(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	u64 key = (u64)host << 32 | dev;
	struct disk *disk;

	HASH_FIND(hh, rnbd->disks, &key, sizeof(key), disk);
	return disk;
}

struct disk *rnbd_disk_get(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	struct disk *disk = rnbd_disk_find(rnbd, host, dev);

	if (disk)
		return disk;
	if (HASH_COUNT(rnbd->disks) >= OBJECTS_MAX) {
		session_over_limit(rnbd->session, "RNBD disks", OBJECTS_MAX);
		return NULL;
	}
	disk = xzalloc(sizeof(*disk));
	disk->key = (u64)host << 32 | dev;
	disk->dev = dev;
	HASH_ADD(hh, rnbd->disks, key, sizeof(disk->key), disk);
	if (rnbd->hosts[host]->rnbd_majors[dev_major(dev)])
		rnbd->hosts[host]->client_disks++;
	return disk;
}

/* The number that the recorder or the user gave, or 0. */
unsigned long rnbd_stated_major(struct rnbd *rnbd, unsigned int host)
{
	const struct fact *fact;

	LL_FOREACH(session_host(rnbd->session, host)->facts, fact)
		if (!strcmp(fact->name, "rnbd_major"))
			return strtoul(fact->value, NULL, 10);
	return 0;
}

static void prove_major(struct rnbd *rnbd, unsigned int host, u32 major)
{
	rnbd->hosts[host]->rnbd_majors[major] = true;
	rnbd->saw_client = true;
	for (struct disk *disk = rnbd->disks; disk; disk = disk->hh.next)
		if (disk->key >> 32 == host && dev_major(disk->dev) == major)
			rnbd->hosts[host]->client_disks++;
}

bool rnbd_is_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	u32 major = dev_major(dev);

	if (!rnbd->hosts[host]->rnbd_majors[major] && major &&
	    major == rnbd_stated_major(rnbd, host))
		prove_major(rnbd, host, major);
	return rnbd->hosts[host]->rnbd_majors[major];
}

bool rnbd_may_be_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	if (rnbd_is_client(rnbd, host, dev))
		return true;
	return dev_major(dev) >= DYNAMIC_MAJOR_LOW && dev_major(dev) <= DYNAMIC_MAJOR_HIGH &&
	       dev_minor(dev) % MINORS_PER_DISK == 0 && !rnbd->hosts[host]->client_disks;
}

void rnbd_prove_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	if (rnbd->hosts[host]->rnbd_majors[dev_major(dev)])
		return;
	prove_major(rnbd, host, dev_major(dev));
	rnbd_release_unproven(rnbd);
}

/* Takes a completed I/O of an unproven disk as evidence for it, or against. */
void rnbd_weigh_disk(struct rnbd *rnbd, struct io *io)
{
	struct disk *disk = io->half.disk;

	if (io->run) {
		/* All flushes look alike. */
		if (io->half.content.op != OP_FLUSH && !disk->backing &&
		    ++disk->matches >= (disk->missed ? MATCHES_AFTER_MISS : 1))
			rnbd_prove_client(rnbd, io->half.host, disk->dev);
	} else if (!io->ambiguous && known(rnbd->server_since_ns) &&
		   io->sent_ns > rnbd->server_since_ns) {
		disk->missed = true;
		disk->matches = 0;
	}
}

const char *rnbd_disk_name(struct disk *disk, enum side side)
{
	char name[32];

	if (!disk || disk->name)
		return disk ? disk->name : NULL;
	if (side == SIDE_CLIENT)
		snprintf(name, sizeof(name), "rnbd%u", dev_minor(disk->dev) / MINORS_PER_DISK);
	else
		snprintf(name, sizeof(name), "%u:%u", dev_major(disk->dev), dev_minor(disk->dev));
	disk->name = intern_string(name);
	return disk->name;
}

void rnbd_warn_uncounted(struct rnbd *rnbd)
{
	if (session_is_preview(rnbd->session) || known(rnbd->server_since_ns))
		return;
	for (unsigned int i = 0; i < session_host_count(rnbd->session); i++) {
		const struct host_state *host = rnbd->hosts[i];

		if (!host || !host->uncounted || host->client_disks ||
		    rnbd_stated_major(rnbd, i) ||
		    (!host->client_path && session_saw_rdma(rnbd->session)))
			continue;
		warning("%s: %llu block I/O%s not counted, as on disk %u:%u: %s %s",
			session_host(rnbd->session, i)->first_source, host->uncounted,
			plural(host->uncounted), dev_major(host->uncounted_dev),
			dev_minor(host->uncounted_dev), "nothing shows whether it is RNBD's.",
			"Add the server's trace, or give --rnbd-major from /proc/devices");
	}
}
