// SPDX-License-Identifier: GPL-2.0
/* Finds what a client's mounts and a server's exports are called. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/table.h"
#include "protocol/nfs/nfs_record.h"

#define RPC_CACHES	"/proc/net/rpc"

static void copy_option(const char *options, const char *name, char *value, size_t size)
{
	const char *found = strstr(options, name);

	found = found ? found + strlen(name) : "-";
	snprintf(value, size, "%.*s", (int)strcspn(found, ",%"), found);
}

/* "61 25 0:53 / /home rw shared:9 - nfs4 server:/export rw,proto=rdma,port=20049,addr=..." */
static bool parse_mount(char *line, struct mountinfo_line *mount)
{
	char *rest = strstr(line, " - nfs"), *words[5], *type, *source;

	if (!rest)
		return false;
	rest += strlen(" - ");
	type = strsep(&rest, " ");
	source = strsep(&rest, " ");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = strsep(&line, " ");
	if (!rest || !words[4] || (strcmp(type, "nfs") != 0 && strcmp(type, "nfs4") != 0))
		return false;
	mount->device = words[2];
	mount->point = words[4];
	mount->source = source;
	mount->export = strchr(source, '/') ?: "-";
	copy_option(rest, ",proto=", mount->transport, sizeof(mount->transport));
	copy_option(rest, ",addr=", mount->server, sizeof(mount->server));
	copy_option(rest, ",vers=", mount->version, sizeof(mount->version));
	copy_option(rest, ",port=", mount->port, sizeof(mount->port));
	return true;
}

static bool is_first(struct table *seen, const char *text)
{
	u64 hash = hash_bytes(text, strlen(text)), start = 0;

	memcpy(&start, text, strnlen(text, sizeof(start)));
	return !table_find(seen, hash, start) &&
	       table_new(seen, sizeof(struct entry), UINT32_MAX, hash, start);
}

char *nfs_read_mount_table(const char *name)
{
	char *own = read_text("/proc/self/%s", name), *host = NULL, *both;
	struct stat ours, first;

	if (!stat("/proc/self/ns/mnt", &ours) && !stat("/proc/1/ns/mnt", &first) &&
	    ours.st_ino != first.st_ino)
		host = read_text("/proc/1/%s", name);
	both = xasprintf("%s%s", host ?: "", own ?: "");
	free(host);
	free(own);
	return both;
}

void nfs_each_mount(void (*visit)(const struct mountinfo_line *mount, void *context),
		    void *context)
{
	char *text = nfs_read_mount_table("mountinfo"), *rest = text;
	struct mountinfo_line mount;
	struct table devices = {};

	while (rest)
		if (parse_mount(strsep(&rest, "\n"), &mount) && is_first(&devices, mount.device))
			visit(&mount, context);
	table_delete_all(&devices);
	free(text);
}

/* Since Linux 6.5, sysfs links each mount to its RPC clients. "3,4", to free; or NULL. */
static char *rpc_clients_of(const struct mountinfo_line *mount)
{
	static const char *const programs[] = { "nfs", "nfsacl" };
	char *ids = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		char path[80], link[128] = "", *id;

		snprintf(path, sizeof(path), "/sys/fs/nfs/%s/%s_client", mount->device, programs[i]);
		id = readlink(path, link, sizeof(link) - 1) > 0 ? strstr(link, "/clnt-") : NULL;
		if (id)
			list_append(&ids, ",", "%s", id + strlen("/clnt-"));
	}
	return ids;
}

static void write_mount(const struct mountinfo_line *mount, void *sink)
{
	char *ids = rpc_clients_of(mount);

	fact_write(sink, "mount", "%s %s %s %s %s %.400s %s", mount->device, ids ?: "-",
		   mount->transport, mount->server, mount->port, mount->export, mount->point);
	free(ids);
}

struct server_census {
	struct table servers;
	bool shared;
};

static void count_server(const struct mountinfo_line *mount, void *context)
{
	struct server_census *census = context;
	char *ids = rpc_clients_of(mount);

	if (!ids && !strncmp(mount->transport, "rdma", strlen("rdma")))
		census->shared |= !is_first(&census->servers, mount->server);
	free(ids);
}

bool nfs_mounts_look_alike(void)
{
	struct server_census census = {};

	nfs_each_mount(count_server, &census);
	table_delete_all(&census.servers);
	return census.shared;
}

/* The clients that /etc/exports treats alike, which nfsd calls a domain. */
struct export_domain {
	struct entry entry;
	const char *export;		/* "-" if they use several */
};

static struct export_domain *find_domain(struct table *domains, const char *name)
{
	u64 hash = hash_bytes(name, strlen(name));

	return table_get(domains, hash, strlen(name)) ?:
	       table_new(domains, sizeof(struct export_domain), UINT32_MAX, hash, strlen(name));
}

/* "/export\t192.0.2.0/24(rw,...)". NFSv4's made-up folders above an export have "v4root". */
static void read_exports(struct table *domains, char *text)
{
	while (text) {
		char *line = strsep(&text, "\n"), *path = strsep(&line, "\t");
		char *name = strsep(&line, "(");
		struct export_domain *domain;

		if (*path != '/' || !line || strstr(line, "v4root"))
			continue;
		domain = find_domain(domains, name);
		domain->export = domain->export ? "-" : path;
	}
}

/*
 * No event says which export a call is for. But nfsd's caches hold those that each
 * domain has used, and where that is just one, it is that of all its calls.
 */
static void write_exports(struct fact_sink *sink)
{
	char *exports = read_text(RPC_CACHES "/nfsd.export/content");
	char *clients = exports ? read_text(RPC_CACHES "/auth.unix.ip/content") : NULL;
	struct table domains = {};

	read_exports(&domains, exports);
	/* "nfsd 192.0.2.2 192.0.2.0/24" */
	for (char *rest = clients; rest;) {
		char *line = strsep(&rest, "\n"), *class = strsep(&line, " ");
		char *address = strsep(&line, " "), brief[INET6_ADDRSTRLEN];
		const char *export = line ? find_domain(&domains, line)->export : NULL;
		struct in6_addr binary;

		if (!export || strcmp(class, "nfsd") != 0)
			continue;
		fact_write(sink, "export", "%s %s",
			   inet_pton(AF_INET6, address, &binary) == 1 ?
			   inet_ntop(AF_INET6, &binary, brief, sizeof(brief)) : address, export);
	}
	table_delete_all(&domains);
	free(clients);
	free(exports);
}

void nfs_write_names(struct fact_sink *sink)
{
	if (!path_exists("/sys/module/sunrpc"))
		return;
	nfs_each_mount(write_mount, sink);
	write_exports(sink);
}
