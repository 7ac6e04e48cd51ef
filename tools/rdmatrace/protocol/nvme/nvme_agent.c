// SPDX-License-Identifier: GPL-2.0
/* The command's half of the agent for an NVMe host. The kernel's is in bpf/. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "protocol/nvme/nvme_agent.h"
#include "protocol/nvme/nvme_agent_abi.h"
#include "protocol/nvme/stores/wire.h"
#include "protocol/rdma.h"

static_assert(NVME_AGENT_ADMIN == NVME_ADMIN && NVME_AGENT_FABRICS == NVME_FABRICS,
	      "an agent's operations are enum nvme_op");

static void set_label(struct connection *connection, u32 instance)
{
	char name[16];

	snprintf(name, sizeof(name), "nvme%u", instance);
	connection->label = intern_string(name);
}

static void describe_open(const struct agent_record *record, struct connection *connection)
{
	set_label(connection, record->tag);
}

static void describe_request(struct agent *agent, const struct agent_record *record,
			     struct request *request)
{
	struct agent_link *link = agent_get_link(agent, record);

	request->connection = link ? link->connection : NULL;
	request->op = nvme_op_name(record->op);
	request->device = record->place ? agent_record_name(record) : NULL;
	if (!nvme_has_range(record->op) && record->op != NVME_DISCARD)
		request->bytes = UNKNOWN;
	if (!record->status)
		return;
	request->status = nvme_status_name(record->status);
	/* A host asks a controller for things that it may not have. */
	if (nvme_is_io(record->op) || nvme_is_path_error(record->status))
		request->outcome = OUTCOME_FAILED;
	if ((record->status & NVME_STATUS_CODE) == NVME_CANCELLED)
		request->flags |= REQUEST_FLUSHED;
}

static void change_state(struct agent *agent, struct agent_link *link,
			 const struct signal_origin *at, enum nvme_agent_state state)
{
	switch (state) {
	case NVME_STATE_NEW:
		break;
	case NVME_STATE_LIVE:
		agent_link_up(agent, link, at);
		break;
	case NVME_STATE_RESETTING:
		life_lost(at, "");
		break;
	case NVME_STATE_CONNECTING:
		/* A reset that was asked for changes the state where no hook sees it. */
		if (link->walks_seen || known(link->life.phase_ns))
			life_lost(at, "");
		life_connecting(at, UNKNOWN, "");
		break;
	default:
		life_closed(at);
	}
}

static void take_cm_event(struct agent_link *link, const struct signal_origin *at,
			  const struct agent_record *record)
{
	switch (record->tag) {
	case CM_ADDR_RESOLVED:
		/* The state stays the same from one attempt to the next. */
		life_connecting(at, UNKNOWN, "");
		break;
	case CM_ADDR_ERROR:
	case CM_ROUTE_ERROR:
	case CM_CONNECT_ERROR:
	case CM_UNREACHABLE:
	case CM_REJECTED:
		link->life.refused = false;
		life_attempt_ended(at, record->tag, record->status);
		break;
	case CM_DISCONNECTED:
	case CM_ADDR_CHANGE:
	case CM_DEVICE_REMOVAL:
		life_cm_event(at, record->tag);
		break;
	}
}

static void take_event(struct agent *agent, const struct agent_record *record)
{
	struct agent_link *link = agent_get_link(agent, record);
	struct signal_origin at = agent_origin(agent, link, record);

	if (!link)
		return;
	if (record->op != NVME_EVENT_FAILOVER)
		set_label(link->connection, record->place);
	switch (record->op) {
	case NVME_EVENT_STATE:
		change_state(agent, link, &at, record->tag);
		break;
	case NVME_EVENT_CM:
		if (link->life.phase != PHASE_CLOSED &&
		    (record->tag != CM_ADDR_RESOLVED || link->life.phase == PHASE_DOWN))
			take_cm_event(link, &at, record);
		break;
	case NVME_EVENT_TIMEOUT:
		if (life_seems_up(&at))
			signal_printf(&at, SIGNAL_OTHER_CAUSE,
				      record->tag == NVME_KEEP_ALIVE ? CAUSE_KEEP_ALIVE_TIMEOUT :
								       CAUSE_COMMAND_TIMEOUT,
				      "the host's %s timed out", nvme_op_name(record->tag));
		break;
	case NVME_EVENT_FAILOVER:
		/* Leaving a path that is being removed on purpose is no failover. */
		if (link->life.phase != PHASE_CLOSED)
			signal_plain(&at, SIGNAL_FAILOVER, "a request moved to another path");
		break;
	}
}

static bool in_use(void)
{
	glob_t found = find_paths("/sys/class/nvme/nvme*/transport");
	bool used = false;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *transport = read_line("%s", found.gl_pathv[i]);

		used |= transport && !strcmp(transport, "rdma");
		free(transport);
	}
	globfree(&found);
	return used;
}

const struct protocol_agent nvme_agent = {
	.image = &nvme_agent_image,
	.modules = (const char *const []){ "nvme_core", "nvme_rdma", NULL },
	.uncovered_module = "nvmet_rdma",
	.in_use = in_use,
	.sees_less = "BPF would miss I/O that waits for a path",
	.request = describe_request,
	.event = take_event,
	.open = describe_open,
};
