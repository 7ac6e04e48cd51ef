// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "analysis/who.h"
#include "lib/secret.h"
#include "model/job.h"

/* Marks a file that is known only by the hash of its handle. */
#define FILE_HASH_MARK	((s64)BIT(62))

const char *group_by_name(enum group_by by)
{
	static const char *const names[BY_COUNT] = {
		[BY_OP] = "op",
		[BY_PEER] = "peer",
		[BY_CONNECTION] = "connection",
		[BY_DEVICE] = "device",
		[BY_PROCESS] = "process",
		[BY_PID] = "pid",
		[BY_USER] = "user",
		[BY_JOB] = "job",
		[BY_MOUNT] = "mount",
		[BY_EXPORT] = "export",
		[BY_FILE] = "file",
		[BY_HOST] = "host",
		[BY_CLIENT] = "client",
		[BY_RANK] = "rank",
	};

	return names[by];
}

static struct who named(const char *name)
{
	return (struct who){ .name = name };
}

static const char *disk_of(const struct request *request)
{
	return protocol_info(request->protocol)->serves_disks ? request->device : NULL;
}

static const char *adapter_of(const struct request *request)
{
	const struct connection *connection = connection_resolve(request->connection);

	return connection ? connection->client_device ?: connection->server_device : NULL;
}

static struct who file_of(const struct request *request)
{
	if (request->file)
		return named(request->file);
	if (known(request->file_id) && request->file_id)
		return (struct who){ request->mount ?: request->device, .number = request->file_id };
	if (known(request->file_hash))
		return (struct who){ .number = FILE_HASH_MARK | (u32)request->file_hash };
	return named(NULL);
}

struct who who_of(const struct request *request, enum group_by by)
{
	switch (by) {
	case BY_OP:
		return named(intern_string(request->op));
	case BY_PEER:
	case BY_CONNECTION:
	case BY_CLIENT:
		return who_resolve((struct who){ .connection = request->connection }, by);
	case BY_DEVICE:
		return named(disk_of(request) ?: adapter_of(request) ?: request->device);
	case BY_PROCESS:
		return named(request->process);
	case BY_PID:
		/* Two hosts can use one pid. */
		return (struct who){
			.name = request->rank && request->rank->among_hosts ? request->rank->host : NULL,
			.number = request->pid ? (s64)request->host << 32 | (u32)request->pid : 0,
		};
	case BY_USER:
		return named(request->user);
	case BY_JOB:
		return named(request->job);
	case BY_MOUNT:
		return named(request->mount ?: request->sides & SIDE_CLIENT ? request->device : NULL);
	case BY_EXPORT:
		return named(request->export ?:
			     request->sides == SIDE_SERVER ? disk_of(request) : NULL);
	case BY_FILE:
		return file_of(request);
	case BY_HOST:
		if (request->rank && request->rank->host)
			return named(request->rank->host);
		return (struct who){ .number = request->host + 1LL };
	case BY_RANK:
		return (struct who){ .number = is_rank(request->rank) ? request->rank->number + 1 : 0 };
	default:
		return named(NULL);
	}
}

struct who who_resolve(struct who who, enum group_by by)
{
	const char *address = NULL;

	who.connection = connection_resolve(who.connection);
	if (who.connection && by == BY_PEER)
		address = connection_peer(who.connection)->host;
	else if (who.connection && by == BY_CLIENT)
		address = who.connection->client.host;
	return address ? named(address) : who;
}

static void name_pid(struct who_name *name, const struct session *session, struct who who)
{
	const char *host = who.name ?: host_name(session_host(session, who.number >> 32));

	if (who.name || session_host_count(session) > 1)
		snprintf(name->text, sizeof(name->text), "%d on %s", (s32)who.number,
			 stand_in(SECRET_HOST, host));
	else
		snprintf(name->text, sizeof(name->text), "%d", (s32)who.number);
}

static void name_file(struct who_name *name, struct who who)
{
	if (!who.name && (who.number & ~(s64)UINT32_MAX) == FILE_HASH_MARK)
		snprintf(name->text, sizeof(name->text), "handle %s", format_key(who.number).text);
	else
		snprintf(name->text, sizeof(name->text), "inode %llu%s%s", (u64)who.number,
			 who.name ? " on " : "", who.name ?: "");
}

struct who_name who_name(const struct session *session, struct who who, enum group_by by)
{
	struct who_name name;

	who = who_resolve(who, by);
	if (by == BY_HOST && who.number)
		who.name = host_name(session_host(session, who.number - 1));
	/* A client's trace need not show its own address. */
	else if (by == BY_CLIENT && who.connection && who.connection->sides == SIDE_CLIENT)
		who.name = host_name(session_host(session, who.connection->host));
	if (by == BY_HOST || by == BY_CLIENT || by == BY_PEER)
		who.name = stand_in(SECRET_HOST, who.name);

	if (by == BY_PID && who.number)
		name_pid(&name, session, who);
	else if (by == BY_RANK && who.number)
		snprintf(name.text, sizeof(name.text), "%lld", who.number - 1);
	else if (by == BY_FILE && who.number)
		name_file(&name, who);
	else if (by == BY_CONNECTION && who.connection)
		snprintf(name.text, sizeof(name.text), "%s", connection_name(who.connection).text);
	else
		snprintf(name.text, sizeof(name.text), "%s", who.name ?: "");
	return name;
}
