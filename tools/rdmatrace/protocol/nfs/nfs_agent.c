// SPDX-License-Identifier: GPL-2.0
/* What the agent's records say of an RPC. The rules are those that joins/ applies to events. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "lib/units.h"
#include "protocol/common/block.h"
#include "protocol/nfs/nfs_agent.h"
#include "protocol/nfs/stores/status.h"
#include "protocol/rdma.h"

#define ERESTARTSYS	512
#define BINDS_MIN	5
#define BIND_GAP_NS	(120 * NSEC_PER_SEC)

/* RFC 7530, 8881, 7862 and 8276, spelled as nfsd's events do. */
static const char *const nfs4_operations[] = {
	[3] = "ACCESS", "CLOSE", "COMMIT", "CREATE", "DELEGPURGE", "DELEGRETURN", "GETATTR",
	[10] = "GETFH", "LINK", "LOCK", "LOCKT", "LOCKU", "LOOKUP", "LOOKUPP", "NVERIFY", "OPEN",
	"OPENATTR",
	[20] = "OPEN_CONFIRM", "OPEN_DOWNGRADE", "PUTFH", "PUTPUBFH", "PUTROOTFH", "READ",
	"READDIR", "READLINK", "REMOVE", "RENAME",
	[30] = "RENEW", "RESTOREFH", "SAVEFH", "SECINFO", "SETATTR", "SETCLIENTID",
	"SETCLIENTID_CONFIRM", "VERIFY", "WRITE", "RELEASE_LOCKOWNER",
	[40] = "BACKCHANNEL_CTL", "BIND_CONN_TO_SESSION", "EXCHANGE_ID", "CREATE_SESSION",
	"DESTROY_SESSION", "FREE_STATEID", "GET_DIR_DELEGATION", "GETDEVICEINFO", "GETDEVICELIST",
	"LAYOUTCOMMIT",
	[50] = "LAYOUTGET", "LAYOUTRETURN", "SECINFO_NO_NAME", "SEQUENCE", "SET_SSV",
	"TEST_STATEID", "WANT_DELEGATION", "DESTROY_CLIENTID", "RECLAIM_COMPLETE", "ALLOCATE",
	[60] = "COPY", "COPY_NOTIFY", "DEALLOCATE", "IO_ADVISE", "LAYOUTERROR", "LAYOUTSTATS",
	"OFFLOAD_CANCEL", "OFFLOAD_STATUS", "READ_PLUS", "SEEK",
	[70] = "WRITE_SAME", "CLONE", "GETXATTR", "SETXATTR", "LISTXATTRS", "REMOVEXATTR",
};

static bool is_call(const struct agent_record *record)
{
	return (record->flags & AGENT_SERVER) && !(record->flags & NFS_CALLBACK);
}

static const char *operation_of(const struct agent_record *record)
{
	u32 number = NFS_OP_PROCEDURE(record->op);

	if (is_call(record) && NFS_OP_VERSION(record->op) == 4 &&
	    number < ARRAY_SIZE(nfs4_operations) && nfs4_operations[number])
		return intern_string(nfs4_operations[number]);
	return agent_record_name(record) ?: "UNKNOWN";
}

static void set_label(const struct agent_record *record, struct connection *connection)
{
	static const char *const labels[] = { [2] = "NFSv2", [3] = "NFSv3", [4] = "NFSv4" };

	if (NFS_OP_VERSION(record->op) < ARRAY_SIZE(labels))
		connection->label = labels[NFS_OP_VERSION(record->op)] ?: connection->label;
}

static void set_result(struct agent *agent, const struct agent_record *record,
		       struct request *request)
{
	int status = is_call(record) ? status_of_reply(record->status) : record->status;
	bool unanswered = record->flags & NFS_UNANSWERED;

	if (is_call(record) && unanswered) {
		status = -ENOTCONN;
		request->flags |= REQUEST_FLUSHED;
	}
	if (!status)
		return;
	request->status = status_name(status);
	request->deferral = status_deferral(status);
	agent->deferral = request->deferral ?: agent->deferral;
	if (status_class(status) == STATUS_FAILURE)
		request->outcome = OUTCOME_FAILED;
	else if (status_class(status) == STATUS_REFUSAL)
		request->flags |= REQUEST_REFUSED;
	else if (status_class(status) == STATUS_TRY_AGAIN)
		request->flags |= REQUEST_TURNED_AWAY;
	/* A soft mount reports its timeouts as EIO. */
	if (status == -ETIMEDOUT || (status == -EIO && unanswered))
		request->flags |= REQUEST_TIMED_OUT;
}

static void set_bytes(const struct agent_record *record, struct request *request)
{
	bool plus = !strcmp(request->op, "READ_PLUS");

	if (!plus && strcmp(request->op, "READ") != 0 && strcmp(request->op, "WRITE") != 0)
		request->bytes = UNKNOWN;
	else if (request->status || (!plus && (record->flags & NFS_BYTES_ASKED)))
		request->bytes = 0;
}

/* As joins/rebinding.c. */
static void count_binds(struct agent *agent, struct agent_link *link, const struct request *request)
{
	struct link_notes *binds = &link->notes;
	unsigned int before;
	char *detail;

	if (!binds->repeats || binds->first_repeat_ns < agent->connected_ns ||
	    request->end_ns - binds->last_repeat_ns > BIND_GAP_NS) {
		binds->repeats = 0;
		binds->first_repeat_ns = request->end_ns;
	}
	before = binds->repeats;
	binds->repeats += request_weight(request);
	binds->last_repeat_ns = request->end_ns;
	if (binds->repeats < BINDS_MIN)
		return;
	detail = xasprintf("the client sent BIND_CONN_TO_SESSION %u times in %s on one connection",
			   binds->repeats,
			   format_duration(request->end_ns - binds->first_repeat_ns).text);
	session_signal(agent->session, &(struct signal){
		.kind = SIGNAL_CALLBACK_DOWN,
		.cause = CAUSE_REBINDING,
		.time_ns = request->end_ns,
		.since_ns = binds->first_repeat_ns,
		.connection = link->connection,
		.side = SIDE_CLIENT,
		.count = binds->repeats - (before < BINDS_MIN ? 0 : before),
		.detail = detail,
	});
	free(detail);
}

static void note_faults(struct agent *agent, struct agent_link *link,
			const struct agent_record *record, const struct request *request)
{
	struct signal_origin at = agent_origin(agent, link, record);

	if (record->flags & NFS_CALLBACK) {
		/* Callbacks fail whenever a connection closes. */
		if (record->status && record->status != -ERESTARTSYS &&
		    link->life.phase == PHASE_UP && link->life.phase_ns < request->start_ns)
			signal_printf(&at, SIGNAL_CALLBACK_DOWN, CAUSE_CALLBACK_FAILED,
				      "the server's %s (xid 0x%08x) ended with %s, though the connection was up",
				      request->op, record->tag, errno_name(record->status));
	} else if (request->flags & REQUEST_FLUSHED) {
		nfs_agent_call_cut_off(agent, link, record);
	} else if (!is_call(record) && !request->deferral &&
		   !strcmp(request->op, "BIND_CONN_TO_SESSION")) {
		count_binds(agent, link, request);
	}
}

static void set_mount(const struct agent_record *record, struct request *request)
{
	char device[24];

	request->mount_id = record->place;
	snprintf(device, sizeof(device), "%u:%u", dev_major(record->names.device),
		 dev_minor(record->names.device));
	if (record->names.device)
		request->device = intern_string(device);
}

static void describe_request(struct agent *agent, const struct agent_record *record,
			     struct request *request)
{
	/* Such a one can outlast its connection, and must not make a new one. */
	bool stray = (record->flags & AGENT_SERVER) &&
		     (record->flags & (NFS_UNANSWERED | NFS_CALLBACK));
	struct agent_link *link = stray ? agent_find_link(agent, record) :
					  agent_get_link(agent, record);

	request->op = operation_of(record);
	if (link) {
		request->connection = link->connection;
		set_label(record, link->connection);
	}
	if (record->flags & NFS_CALLBACK)
		request->flags |= REQUEST_CALLBACK;
	else if (!is_call(record) && record->connection)
		set_mount(record, request);
	if (record->kind == AGENT_ENDED) {
		set_result(agent, record, request);
		request->attempts = request->attempts ?: 1;
		if (link)
			note_faults(agent, link, record, request);
	} else if (!is_call(record) && (record->flags & NFS_UNANSWERED)) {
		request->spans[0].stage = STAGE_RETRY;
		request->backoff_ns = request->spans[0].ns;
		request->deferral = agent->deferral;
	}
	set_bytes(record, request);
}

static bool in_use(void)
{
	glob_t mounts = find_paths("/sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma");
	char *listeners = read_text("/proc/fs/nfsd/portlist");
	bool used = mounts.gl_pathc || (listeners && strstr(listeners, "rdma"));

	free(listeners);
	globfree(&mounts);
	return used;
}

const struct protocol_agent nfs_agent = {
	.image = &nfs_agent_image,
	.modules = (const char *const []){ "sunrpc", "rpcrdma", "rdma_cm", NULL },
	.optional_modules = (const char *const []){ "nfsd", NULL },
	.in_use = in_use,
	.request = describe_request,
	.event = nfs_agent_event,
	.open = set_label,
};
