// SPDX-License-Identifier: GPL-2.0
/*
 * sunrpc's events about one call on the server. They are the same for TCP, so a
 * call counts only once something shows that it came over RDMA.
 */
#include <ctype.h>
#include <stdlib.h>

#include "protocol/nfs/handlers/server.h"

/* In Linux 5.4, early 5.10 and RHEL 8.3, svc_process gives only the procedure's number. */
static const char *procedure_name(const struct event *event)
{
	static const char *const v3[] = {
		"NULL", "GETATTR", "SETATTR", "LOOKUP", "ACCESS", "READLINK", "READ", "WRITE",
		"CREATE", "MKDIR", "SYMLINK", "MKNOD", "REMOVE", "RMDIR", "RENAME", "LINK",
		"READDIR", "READDIRPLUS", "FSSTAT", "FSINFO", "PATHCONF", "COMMIT",
	};
	const char *name = event_string(event, F_PROCEDURE), *service;
	u64 version = event_number(event, F_VERSION), number;

	if (name && !isdigit((u8)*name))
		return name;
	number = name ? strtoull(name, NULL, 10) : (u64)event_number(event, F_COUNT);
	service = event_string(event, F_PROGRAM);
	if (number && (!service || strcmp(service, "nfsd") != 0))
		return NULL;
	if (!number || (version == 3 && number < ARRAY_SIZE(v3)))
		return intern_string(v3[number]);
	return version == 4 && number == 1 ? intern_string("COMPOUND") : NULL;
}

/* A socket's client has a port, and an RDMA client has none from Linux 5.10 on. */
static bool is_rdma_client(const struct address *client)
{
	return client->host && !client->port && strpbrk(client->host, ".:");
}

/* With no rpcrdma event, all that shows of a call is from svc_process to svc_send. */
static void prove_by_address(struct nfs *nfs, struct call *call)
{
	call->decoded_ns = min_known(call->decoded_ns, call->processed_ns);
	call_prove_rdma(nfs, call);
}

static void processes(void *state, const struct event *event)
{
	static const char *const labels[] = { [2] = "NFSv2", [3] = "NFSv3", [4] = "NFSv4" };
	struct server_host *host = server_host(state, event->host);
	u64 version = event_number(event, F_VERSION);
	struct call *call = call_of_thread(state, event);
	struct address client;

	/* The client's callback service has no address to show. */
	if (!event_address(event, F_PEER, &client))
		return;
	host->has_svc_process = true;
	if (!call || known(call->ended_ns))
		call = call_take_up(state, event);
	if (known(call->read_posted_ns) && !known(call->resumed_ns)) {
		call_claim_read(state, call);
		call->resumed_ns = event->time;
	}
	call->processed_ns = event->time;
	call->status = 0;		/* a deferred call runs again */
	call->client = client;
	call->op = procedure_name(event);
	if (version < ARRAY_SIZE(labels))
		call->label = labels[version];
	if (host->sunrpc_only && !host->has_decodes && is_rdma_client(&client))
		prove_by_address(state, call);
	if (call->rdma)
		call_link(state, call);
}

static void reports(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event) ?: call_take_up(state, event);
	u64 execute_us = event_number(event, F_EXECUTE);
	s64 since_ns = known(call->read_posted_ns) ? call->resumed_ns : call->decoded_ns;
	struct nfs *nfs = state;

	if (!call->op)
		call->op = event_string(event, F_PROCEDURE);
	if (known(since_ns) && execute_us < BIT(40))
		session_time_sample(nfs->session, event->time - since_ns,
				    (s64)execute_us * NSEC_PER_USEC);
}

static void has_sent(void *state, const struct event *event)
{
	struct server_host *host = server_host(state, event->host);
	struct server_thread *thread = server_thread(state, event);
	struct call *call = call_of_thread(state, event);
	s64 posted_ns = thread->posted_ns;

	if (call && known(call->ended_ns)) {
		/* Its Send has ended it, as usual. */
	} else if (known(posted_ns)) {
		/* A Send just before this shows that the call came over RDMA. */
		call = call ?: call_take_up(state, event);
		event_address(event, F_PEER, &call->client);
		call->send_cq = thread->posted_cq;
		call->acknowledged = true;
		call_prove_rdma(state, call);
		call_end(state, call, posted_ns);
	} else if (call && (call->rdma || (!host->has_decodes && is_rdma_client(&call->client)))) {
		/* The Send's own event was lost, or rpcrdma has none. */
		if (!call->rdma) {
			host->sunrpc_only = true;
			prove_by_address(state, call);
		}
		call->dropped |= (s32)event_number(event, F_STATUS) < 0;
		call->acknowledged = true;
		call_end(state, call, event->time);
	}
	if (call && call->link && !call->link->endpoints.local.host)
		event_address(event, F_LOCAL, &call->link->endpoints.local);
	call_bind(state, thread, NULL);
}

/* The server's task for a callback transmits right after its Send. */
static void transmits(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));
	struct server_thread *thread;

	if (!rpc || !rpc->callback)
		return;
	thread = server_thread(state, event);
	if (known(thread->posted_ns) && thread->posted_ns >= rpc->begun_ns) {
		callback_seen(state, rpc, event, thread->posted_cq);
		rpc->attempts++;
	}
	thread->posted_ns = UNKNOWN;
}

static const struct event_spec specs[] = {
	{ "sunrpc", "svc_process", processes, PROFILE_DEFAULT,
	  { ADDRESS("addr", F_PEER), XID_FIELD, STRING("service", F_PROGRAM),
	    NUMBER("vers", F_VERSION), STRING("procedure", F_PROCEDURE), NUMBER("proc", F_COUNT) },
	  { "addr={addr} xid={xid} service={service} vers={vers} proc={procedure}" },
	  .needs = "addr xid vers procedure|proc" },
	{ "sunrpc", "svc_stats_latency", reports, PROFILE_FULL,
	  { XID_FIELD, STRING("procedure", F_PROCEDURE), NUMBER("execute", F_EXECUTE) },
	  { "*xid={xid} *proc={procedure} execute-us={execute}",
	    "*xid={xid} *execute-us={execute}" },
	  .needs = "xid execute" },
	{ "sunrpc", "svc_send", has_sent, PROFILE_FULL,
	  { XID_FIELD, ADDRESS("server", F_LOCAL), ADDRESS("client", F_PEER),
	    ADDRESS("addr", F_PEER), NUMBER("status", F_STATUS) },
	  { "xid={xid} server={server} client={client} status={status}",
	    "addr={addr} xid={xid} status={status}" },
	  .needs = "xid" },
	{}
};

const struct event_family nfs_server_rpc_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "server_rpc",
		.side = SIDE_SERVER,
		.events = "-e sunrpc",
		.adds = "each call's operation and client address on the server",
	},
	.specs = specs,
};

static const struct event_spec callback_specs[] = {
	{ "sunrpc", "xprt_transmit", transmits, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{}
};

const struct event_family nfs_callback_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = callback_specs,
};
