// SPDX-License-Identifier: GPL-2.0
/* The command's half of the agent for an RNBD client. bpf/ has the kernel's, and its records. */
#include <errno.h>

#include "lib/files.h"
#include "protocol/rdma.h"
#include "protocol/rnbd/rnbd_agent.h"

enum link_event { LINK_RECONNECTED, LINK_DISCONNECTED };

static void describe_open(const struct agent_record *record, struct connection *connection)
{
	connection->label = agent_record_name(record);
}

static void describe_request(struct agent *agent, const struct agent_record *record,
			     struct request *request)
{
	/* By enum req_op, and by blk_status_t. */
	static const char *const ops[] = {
		"READ", "WRITE", "FLUSH", "DISCARD", [5] = "SECURE_ERASE", [9] = "WRITE_ZEROES",
	};
	static const int errors[] = {
		0, EOPNOTSUPP, ETIMEDOUT, ENOSPC, ENOLINK, EREMOTEIO, EBADE, ENODATA, EILSEQ, ENOMEM,
	};
	struct agent_link *link = agent_get_link(agent, record);
	u32 status = record->status;

	request->connection = link ? link->connection : NULL;
	if (record->op < ARRAY_SIZE(ops) && ops[record->op])
		request->op = ops[record->op];
	request->device = record->place ? agent_record_name(record) : NULL;
	if (status) {
		request->outcome = OUTCOME_FAILED;
		request->status = errno_name(status < ARRAY_SIZE(errors) ? errors[status] : EIO);
	}
}

static void take_event(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = agent_get_link(agent, record);
	struct signal_origin at = agent_origin(agent, link, record);

	if (!link)
		return;
	describe_open(record, link->connection);
	if (record->op == LINK_RECONNECTED) {
		agent_link_up(agent, link, &at);
	} else if (record->status) {
		life_lost(&at, "the session's last path went down");
	} else {
		life_closed(&at);
		agent_free_link(agent, link, at.time_ns, false);
	}
}

static bool in_use(void)
{
	glob_t disks = find_paths("/sys/block/rnbd*");
	bool used = disks.gl_pathc;

	globfree(&disks);
	return used;
}

const struct protocol_agent rnbd_agent = {
	.image = &rnbd_agent_image,
	.modules = (const char *const []){ "rtrs_client", "rnbd_client", NULL },
	.uncovered_module = "rnbd_server",
	.in_use = in_use,
	.sees_less = "BPF would miss the loss of one path",
	.request = describe_request,
	.event = take_event,
	.open = describe_open,
};
