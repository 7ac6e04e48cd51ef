// SPDX-License-Identifier: GPL-2.0
/*
 * Block devices, and which of them are RNBD's. Block events give a number and
 * no driver, so a disk counts only once something proves its major number.
 */
#include <stdio.h>
#include <stdlib.h>

#include "lib/units.h"
#include "protocol/rnbd/stores/half.h"

/* rnbd-client asks for any free major number, and they are given from 254 down. */
#define DYNAMIC_MAJOR_LOW	200
#define DYNAMIC_MAJOR_HIGH	254
#define MINORS_PER_DISK		64
#define DISKS_MAX		65536

struct disk *rnbd_disk_get(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	struct disk *disk = table_get(&rnbd->disks, host, dev);

	if (disk)
		return disk;
	disk = session_table_new(rnbd->session, &rnbd->disks, sizeof(*disk), DISKS_MAX,
				 "RNBD disks", host, dev);
	if (!disk)
		return NULL;
	disk->host = host;
	disk->dev = dev;
	rnbd->hosts[host].client_disks += rnbd->hosts[host].rnbd_majors[dev_major(dev)];
	return disk;
}

unsigned long rnbd_stated_major(struct rnbd *rnbd, unsigned int host)
{
	const char *major = host_fact(session_host(rnbd->session, host), "rnbd_major");

	return major ? strtoul(major, NULL, 10) : 0;
}

void rnbd_note_major(struct rnbd *rnbd, unsigned int host, u32 major)
{
	const struct disk *disk;

	rnbd->hosts[host].rnbd_majors[major] = true;
	rnbd->saw_client = true;
	table_for_each(disk, &rnbd->disks, entry)
		if (disk->host == host && dev_major(disk->dev) == major)
			rnbd->hosts[host].client_disks++;
}

bool rnbd_is_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	u32 major = dev_major(dev);

	if (!rnbd->hosts[host].rnbd_majors[major] && major &&
	    major == rnbd_stated_major(rnbd, host))
		rnbd_note_major(rnbd, host, major);
	return rnbd->hosts[host].rnbd_majors[major];
}

bool rnbd_may_be_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	if (rnbd_is_client(rnbd, host, dev))
		return true;
	return dev_major(dev) >= DYNAMIC_MAJOR_LOW && dev_major(dev) <= DYNAMIC_MAJOR_HIGH &&
	       dev_minor(dev) % MINORS_PER_DISK == 0 && !rnbd->hosts[host].client_disks;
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
		const struct rnbd_host *host = &rnbd->hosts[i];

		if (!host->uncounted || host->client_disks ||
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
