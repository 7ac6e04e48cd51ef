// SPDX-License-Identifier: GPL-2.0
/*
 * NFS as it is now: mounts, the servers behind them, and this host's exports.
 *
 * The kernel counts waiting RPCs for each transport switch, which all mounts of one
 * server and version share. They are stuck if the switch holds some at both readings
 * and has finished none in between, apart from NFSv4's renewals of its lease, which go
 * on while a server's disk hangs.
 *
 * With debugfs a few stuck RPCs show among many that finish, by their xids. They count
 * only if the queue has turned over several times, as a deep queue is merely slow.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/table.h"
#include "model/status.h"
#include "protocol/nfs/nfs_record.h"

#define TURNOVERS	4
#define EXAMPLES_MAX	3

struct nfs_server {
	struct entry entry;
	struct status_storage storage;
	bool mounted, down;
	unsigned int transports, connected;
	u64 work[2], renewals[2];	/* RPCs that its mounts had finished, at each reading */
	u64 stuck, survivors;
};

struct nfs_mount {
	struct entry entry;		/* by its mount point */
	struct nfs_server *server;
};

struct switch_reading {
	struct entry entry;		/* by its folder */
	struct nfs_server *server;
	unsigned int transports, connected;
	u64 waiting, last_used;
};

struct nfs_survey {
	struct status_sink *sink;
	struct table servers, mounts, switches, xids;
	bool again;			/* this is the second reading */
};

static void *find_by_name(struct table *table, const char *name, size_t size)
{
	u64 hash = hash_bytes(name, strlen(name)), half = hash_bytes(name, strlen(name) / 2);

	return table_get(table, hash, half) ?:
	       size ? table_new(table, size, UINT32_MAX, hash, half) : NULL;
}

static struct nfs_server *find_server(struct nfs_survey *survey, const char *address)
{
	struct nfs_server *server = find_by_name(&survey->servers, address, sizeof(*server));

	if (!*server->storage.kind) {
		server->storage = storage_new(PROTOCOL_NFS, SIDE_CLIENT, "server", address);
		status_copy(server->storage.peer, address);
	}
	return server;
}

static void put_mount(const struct mountinfo_line *line, void *context)
{
	struct status_storage storage = storage_new(PROTOCOL_NFS, SIDE_CLIENT, "mount", line->point);
	struct nfs_survey *survey = context;
	const char *colon = strstr(line->source, ":/");
	struct nfs_mount *mount;

	/* "rdma6" and "tcp6" are the same over IPv6. */
	status_print(storage.transport, "%.*s", (int)strcspn(line->transport, "6"), line->transport);
	status_copy(storage.source, line->export);
	status_copy(storage.peer, line->server);
	status_print(storage.detail, "NFSv%s", line->version);
	unescape_word(storage.name);
	unescape_word(storage.source);
	status_put(survey->sink, &storage);
	if (strcmp(storage.transport, "rdma") != 0)
		return;
	mount = find_by_name(&survey->mounts, line->point, sizeof(*mount));
	mount->server = find_server(survey, line->server);
	/* The kernel's log calls the server what the mount command did. */
	if (!mount->server->mounted && colon && *line->source != '[')
		status_print(mount->server->storage.name, "%.*s", (int)(colon - line->source),
			     line->source);
	mount->server->mounted = true;
}

static void count_work(const char *point, struct counter_reading *reading, void *context)
{
	struct nfs_survey *survey = context;
	const struct nfs_mount *mount = find_by_name(&survey->mounts, point, 0);

	for (unsigned int i = 0; mount && i < reading->count; i++) {
		const struct counter *counter = &reading->counters[i];

		if (!strcmp(counter->name, "SEQUENCE") || !strcmp(counter->name, "RENEW"))
			mount->server->renewals[survey->again] += counter->value;
		else if (isupper((u8)*counter->name) && !strstr(counter->name, "_ms"))
			mount->server->work[survey->again] += counter->value;
	}
	free(reading->counters);
}

/* Its server is NULL unless it has RDMA transports. */
static struct switch_reading read_switch(struct nfs_survey *survey, const char *folder)
{
	glob_t found = find_paths("%s/xprt-*-rdma", folder);
	struct switch_reading reading = { .transports = found.gl_pathc };
	char address[STATUS_NAME], *info;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		/* Of the addresses of a trunked server, take the one that was mounted. */
		if (status_read(address, "%s/dstaddr", found.gl_pathv[i]) && *address != '<' &&
		    !(reading.server && reading.server->mounted))
			reading.server = find_server(survey, address);
		/* One that is not connected has only "<closed>" here. */
		info = read_text("%s/xprt_info", found.gl_pathv[i]);
		reading.connected += info && strstr(info, "last_used=");
		reading.last_used += nfs_sum_after(info, "last_used=");
		free(info);
	}
	globfree(&found);
	info = reading.server ? read_text("%s/xprt_switch_info", folder) : NULL;
	reading.waiting = nfs_sum_after(info, "queue_len=");
	free(info);
	return reading;
}

static void take_reading(struct nfs_survey *survey, const char *name, struct switch_reading now)
{
	struct switch_reading *before = find_by_name(&survey->switches, name, sizeof(*before));
	struct nfs_server *server = now.server;
	u64 both = min64(before->waiting, now.waiting);

	if (survey->again || !survey->sink->watches) {
		server->storage.in_flight = max64(server->storage.in_flight, 0) + now.waiting;
		server->transports += now.transports;
		server->connected += now.connected;
		server->down |= now.transports && !now.connected && now.waiting &&
				(!survey->again || (both && !before->connected));
	}
	if (both && (now.last_used == before->last_used ||
		     (server->renewals[0] != server->renewals[1] &&
		      server->work[0] == server->work[1])))
		server->stuck += both;
	now.entry = before->entry;
	*before = now;
}

/* Before Linux 5.14 only debugfs has the queues, and only the mounts say what has finished. */
static void read_without_sysfs(struct nfs_survey *survey)
{
	struct backlogs backlogs = {};

	nfs_read_backlogs(&backlogs);
	for (unsigned int i = 0; i < backlogs.count; i++) {
		struct nfs_server *server = find_server(survey, backlogs.items[i].name);

		if (server->mounted)
			take_reading(survey, backlogs.items[i].name, (struct switch_reading){
				.server = server,
				.waiting = backlogs.items[i].requests,
				.last_used = server->work[survey->again],
			});
	}
	if (backlogs.incomplete && !survey->again && table_count(&survey->mounts))
		status_put_gap(survey->sink, true, "NFS's waiting requests",
			       "before Linux 5.14 they are only in debugfs, which needs root");
	free(backlogs.items);
}

/* "17 4281 0 0x3 0x6a1f09c2 59912 nfs_pgio_common_ops [nfs] nfsv3 WRITE a:call_status [sunrpc] q:..." */
static void take_task(struct nfs_survey *survey, struct nfs_server *server, char *line)
{
	char *client = strstr(line, " 0x"), *action = strstr(line, " a:"), *end;
	const char *operation;
	u64 id, xid;

	if (!client || !action)
		return;
	id = strtoull(client, &end, 16) << 32 | strtoul(line, NULL, 10);
	xid = strtoull(end, NULL, 16);
	if (xid && !survey->again)
		table_new(&survey->xids, sizeof(struct entry), UINT32_MAX, id, xid);
	if (!survey->again || !table_find(&survey->xids, id, xid) ||
	    server->survivors++ >= EXAMPLES_MAX)
		return;
	*action = '\0';
	operation = strrchr(line, ' ') + 1;
	end = server->storage.detail + strlen(server->storage.detail);
	status_print_to(end, server->storage.detail + STATUS_PATH - end, "%s%s xid 0x%08llx",
			server->survivors > 1 ? ", " : "", operation, xid);
}

static void read_tasks(struct nfs_survey *survey)
{
	glob_t clients = find_paths(DEBUGFS_CLIENTS "/*");

	for (size_t i = 0; i < clients.gl_pathc; i++) {
		char *tasks = read_text("%s/tasks", clients.gl_pathv[i]), *rest = tasks;
		char *info = tasks && *tasks ? read_text("%s/xprt/info", clients.gl_pathv[i]) : NULL;
		char *address = info && strstr(info, "netid: rdma") ? strstr(info, "addr:  ") : NULL;
		struct nfs_server *server = NULL;

		if (address) {
			address += strlen("addr:  ");
			server = find_server(survey, strsep(&address, "\n"));
		}
		while (server && rest)
			take_task(survey, server, strsep(&rest, "\n"));
		free(info);
		free(tasks);
	}
	globfree(&clients);
}

static void read_clients(struct nfs_survey *survey)
{
	glob_t switches = find_paths(RPC_SWITCHES);

	if (survey->sink->watches) {
		nfs_each_mount_counters(count_work, survey);
		read_tasks(survey);
	}
	for (size_t i = 0; i < switches.gl_pathc; i++) {
		struct switch_reading reading = read_switch(survey, switches.gl_pathv[i]);

		if (reading.server)
			take_reading(survey, switches.gl_pathv[i], reading);
	}
	globfree(&switches);
	if (!path_exists("/sys/kernel/sunrpc"))
		read_without_sysfs(survey);
}

static void put_server(const struct nfs_survey *survey, struct nfs_server *server)
{
	struct status_storage *storage = &server->storage;

	/* A server has a transport to each client too, for callbacks. */
	if (!server->mounted && storage->in_flight <= 0)
		return;
	if (survey->again && known(storage->in_flight)) {
		storage->stuck = server->stuck;
		if (server->work[1] >= server->work[0] + TURNOVERS * (u64)storage->in_flight)
			storage->stuck = max64(storage->stuck, server->survivors);
	}
	if (storage->stuck <= 0)
		*storage->detail = '\0';
	/* The client closes a connection after five idle minutes. */
	storage->health = server->down ? STORAGE_DOWN : server->connected ? STORAGE_UP :
									    STORAGE_UNJUDGED;
	if (server->transports)
		status_copy(storage->state, server->down ? "disconnected" :
					    server->connected ? "connected" : "idle");
	status_put(survey->sink, storage);
}

/* "/export\t192.0.2.0/24(rw,...)", with a line for each group of clients. */
static void put_exports(struct status_sink *sink, const char *transport)
{
	char *text = read_text("/var/lib/nfs/etab") ?: read_text("/proc/fs/nfs/exports");
	struct table seen = {};

	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n"), *path = strsep(&line, "\t");
		struct status_storage export = storage_new(PROTOCOL_NFS, SIDE_SERVER, "export", path);

		if (*path != '/' || !line || strstr(line, "v4root") || find_by_name(&seen, path, 0))
			continue;
		find_by_name(&seen, path, sizeof(struct entry));
		unescape_word(export.name);
		status_copy(export.transport, transport);
		status_put(sink, &export);
	}
	table_delete_all(&seen);
	free(text);
}

static void put_nfsd(struct status_sink *sink)
{
	struct status_storage nfsd = storage_new(PROTOCOL_NFS, SIDE_SERVER, "service", "nfsd");
	char *counts = read_text("/proc/net/rpc/nfsd"), *ports;
	u64 threads = nfs_sum_after(counts, "\nth ");
	const char *rdma;

	free(counts);
	if (!threads)
		return;
	/* This takes a lock that is held for as long as a hung server takes to stop. */
	ports = sink->watches ? read_text("/proc/fs/nfsd/portlist") : NULL;
	rdma = ports ? strstr(ports, "rdma ") : NULL;
	status_copy(nfsd.transport, rdma ? "rdma" : ports ? "tcp" : "");
	status_copy(nfsd.workers, "nfsd");
	status_copy(nfsd.state, "running");
	if (rdma)
		status_print(nfsd.detail, "%llu threads, port %lu", threads,
			     strtoul(rdma + strlen("rdma "), NULL, 10));
	else
		status_print(nfsd.detail, "%llu threads", threads);
	status_put(sink, &nfsd);
	put_exports(sink, nfsd.transport);
	free(ports);
}

void nfs_read_status(struct status_sink *sink)
{
	struct nfs_survey survey = { sink };
	struct nfs_server *server;

	if (!path_exists("/sys/module/sunrpc"))
		return;
	nfs_each_mount(put_mount, &survey);
	read_clients(&survey);
	survey.again = table_count(&survey.servers) && status_pause(sink);
	if (survey.again)
		read_clients(&survey);
	table_for_each(server, &survey.servers, entry)
		put_server(&survey, server);
	put_nfsd(sink);
	table_delete_all(&survey.servers);
	table_delete_all(&survey.mounts);
	table_delete_all(&survey.switches);
	table_delete_all(&survey.xids);
}
