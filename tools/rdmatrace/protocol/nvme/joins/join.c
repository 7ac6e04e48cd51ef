// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the execution that belongs to a command, and the command that an attempt
 * repeats.
 *
 * Both ends log a command's queue, cid, opcode and range, but number their
 * controllers differently. A Connect's result gives the client its target's
 * number. Without it, the first command with a range that both ends log in time
 * pairs the controllers, and the pair then decides among commands that have no
 * range and look alike, such as Keep Alives.
 *
 * Example: nvme0 sends cid 113 on queue 2, a read of block 8, and the target's
 * controller 7 gets the same. From now on nvme0's flushes are 7's, and not 9's.
 *
 * Multipath resends a command under a new cid, queue and perhaps controller, so
 * an attempt is known by its namespace, opcode and first block alone.
 */
#include "protocol/nvme/joins/joins.h"

#define ALIKE_MAX	4096

enum pairing {
	PAIRING_NONE,
	PAIRING_POSSIBLE,
	PAIRING_BY_CNTLID,
	PAIRING_KNOWN,
};

static bool too_many_alike(struct nvme *nvme, unsigned int *steps)
{
	if ((*steps)++ < ALIKE_MAX)
		return false;
	session_over_limit(nvme->session, "equal NVMe commands in flight", ALIKE_MAX);
	return true;
}

static enum pairing pairing(const struct nvme *nvme, const struct nvme_command *command,
			    const struct nvme_execution *exec)
{
	const struct controller *client = command->half.controller, *target = exec->half.controller;
	s64 slack_ns = client->host == target->host ? 0 : session_clock_slack(nvme->session);
	/* A cancelled attempt may still be on its way. */
	bool answered = known(command->end_ns) && command->half.status != NVME_CANCELLED;

	/* Nothing says that clocks which could not be lined up are near each other. */
	if (command->exec || (client->host != target->host && !slack_ns) ||
	    exec->arrived_ns < command->sent_ns - slack_ns ||
	    (answered && exec->arrived_ns > command->end_ns + slack_ns))
		return PAIRING_NONE;
	if (client->peer == target || target->peer == client)
		return PAIRING_KNOWN;
	/* A target does not know the controller of a Connect until it has run. */
	if (command->half.capsule.op == NVME_CONNECT)
		return PAIRING_POSSIBLE;
	if (known(client->cntlid) && known(target->cntlid))
		return client->cntlid == target->cntlid ? PAIRING_BY_CNTLID : PAIRING_NONE;
	return command->half.capsule.blocks || (!client->peer && !target->peer) ?
	       PAIRING_POSSIBLE : PAIRING_NONE;
}

static void pair(struct nvme *nvme, struct controller *client, struct controller *target)
{
	struct association *own = target->association;

	client->peer = target;
	target->peer = client;
	if (client->transport == TRANSPORT_UNKNOWN)
		client->transport = target->transport;
	target->transport = client->transport;
	if (client->transport != TRANSPORT_RDMA || !nvme_association_of(nvme, client) ||
	    own == client->association)
		return;
	if (own && own->side == SIDE_SERVER) {
		if (!client->association->server.host)
			nvme_association_set_ends(nvme, client->association, own->client, own->server);
		connection_merge(nvme_connection(nvme, client->association),
				 nvme_connection(nvme, own));
	}
	nvme_bind(target, client->association);
}

static void join(struct nvme *nvme, struct nvme_command *command, struct nvme_execution *exec,
		 enum pairing how)
{
	struct controller *client = command->half.controller, *target = exec->half.controller;

	command->exec = exec;
	exec->command = command;
	table_remove(&nvme->execs_by_wire, &exec->half.by_wire);
	if ((how != PAIRING_POSSIBLE || command->half.capsule.blocks) &&
	    (client->peer != target || client->transport != target->transport ||
	     client->association != target->association))
		pair(nvme, client, target);
}

static void join_exec(struct nvme *nvme, struct nvme_execution *exec)
{
	u64 key = nvme_wire_key(&exec->half.capsule);
	struct nvme_command *command, *best = NULL;
	enum pairing best_how = PAIRING_NONE;
	unsigned int steps = 0;

	table_for_each_equal(command, &nvme->commands_by_wire, half.by_wire, 0, key) {
		enum pairing how = pairing(nvme, command, exec);

		if (how > best_how) {
			best_how = how;
			best = command;
		}
		if (how == PAIRING_KNOWN || too_many_alike(nvme, &steps))
			break;
	}
	if (best)
		join(nvme, best, exec, best_how);
	else if (session_clock_slack(nvme->session))
		table_add(&nvme->execs_by_wire, &exec->half.by_wire, 0, key);
}

/* With two clocks, the target's event may be read first. It is then among the newest. */
static void join_command(struct nvme *nvme, struct nvme_command *command)
{
	struct entry *entry = table_find_newest(&nvme->execs_by_wire, 0, command->half.by_wire.key[1]);
	struct nvme_execution *best = NULL;
	enum pairing best_how = PAIRING_NONE;

	for (; entry; entry = table_find_previous(entry)) {
		struct nvme_execution *exec = container_of(entry, struct nvme_execution,
							   half.by_wire);
		enum pairing how = pairing(nvme, command, exec);

		if (exec->arrived_ns < command->sent_ns - session_clock_slack(nvme->session))
			break;
		if (how > best_how) {
			best_how = how;
			best = exec;
		}
	}
	if (best)
		join(nvme, command, best, best_how);
}

static bool may_resend(const struct nvme *nvme, const struct nvme_command *command,
		       const struct controller *controller, const struct nvme_disk *disk,
		       const struct nvme_capsule *capsule)
{
	const struct controller *before = command->half.controller;
	const struct nvme_disk *first = command->half.disk;

	/* dm-multipath resends on another disk, once the block layer has failed the first attempt. */
	if (command->half.pending.list == &nvme->failed)
		return first != disk && command->half.capsule.blocks == capsule->blocks;
	if (first && disk)
		return first->head == disk->head;
	/* Our events alone name no disk. */
	return !first && !disk &&
	       (before == controller || (before->subsystem && before->subsystem == controller->subsystem));
}

/* The command that @capsule sends again, readied for that attempt; or NULL. */
static struct nvme_command *take_resent(struct nvme *nvme, const struct event *event,
					struct controller *controller, const struct nvme_disk *disk,
					const struct nvme_capsule *capsule)
{
	struct nvme_command *command;
	unsigned int steps = 0;

	table_for_each_equal(command, &nvme->commands_by_range, half.by_range,
			     nvme_range_key(event->host, capsule->op), capsule->slba) {
		struct association *path = command->half.controller->association;

		if (too_many_alike(nvme, &steps))
			break;
		if (!may_resend(nvme, command, controller, disk, capsule))
			continue;
		/* A target that points to another path has not failed. */
		if (command->half.controller != controller &&
		    !nvme_is_ana_error(command->half.status)) {
			command->half.flags |= REQUEST_FAILED_OVER;
			command->left = command->left ?: path;
			nvme_signal_failover(nvme, path, event->time);
		}
		nvme_command_unjoin(nvme, command);
		command->half.controller = controller;
		command->attempts++;
		return command;
	}
	return NULL;
}

/* One that could not be posted is set up again. Any other with these ids has ended unseen. */
static struct nvme_command *take_unposted(struct nvme *nvme, const struct controller *controller,
					  const struct nvme_capsule *capsule)
{
	struct nvme_command *command = nvme_command_find(nvme, controller, capsule->qid, capsule->cid);

	/*
	 * All of a controller's Connects are logged under one id, and are answered in order.
	 * One whose answer was lost would take the next one's.
	 */
	while (command && capsule->op == NVME_CONNECT && command->half.flags & REQUEST_NEAR_LOSS) {
		nvme_command_free(nvme, command);
		command = nvme_command_find(nvme, controller, capsule->qid, capsule->cid);
	}
	if (!command || capsule->op == NVME_CONNECT || command->half.capsule.op == NVME_CONNECT)
		return NULL;
	if (!command->exec && !(command->half.flags & REQUEST_NEAR_LOSS) &&
	    nvme_wire_key(&command->half.capsule) == nvme_wire_key(capsule))
		return command;
	nvme_evidence(nvme, controller)->reused_id = true;
	nvme_command_free(nvme, command);
	return NULL;
}

struct nvme_command *nvme_begin_attempt(struct nvme *nvme, const struct event *event,
					struct controller *controller, struct nvme_disk *disk,
					const struct nvme_capsule *capsule)
{
	struct nvme_command *command = take_unposted(nvme, controller, capsule) ?:
				       take_resent(nvme, event, controller, disk, capsule);
	struct association *association = controller->association;

	if (!command) {
		command = nvme_command_new(nvme, event, controller);
		command->attempts = 1;
		command->submitter = (struct submitter){ event_process(event), event->pid };
	}
	command->half.capsule = *capsule;
	command->half.disk = disk;
	command->reconnects = !capsule->qid && association && association->life.lost;
	if (disk)
		disk->head->controller = controller;
	nvme_command_send(nvme, command, event->time);
	nvme_keep(nvme, &command->half, event);
	join_command(nvme, command);
	if (association && association->connection && capsule->qid) {
		struct connection *connection = nvme_connection(nvme, association);

		connection->in_flight_peak = max64(connection->in_flight_peak,
						   controller->in_flight.count);
	}
	return command;
}

struct nvme_execution *nvme_begin_exec(struct nvme *nvme, const struct event *event,
				       struct controller *controller,
				       const struct nvme_capsule *capsule)
{
	struct nvme_execution *exec = nvme_exec_find(nvme, controller, capsule->qid, capsule->cid);

	/* Connects have no controller yet, and so share their ids. */
	if (exec && capsule->op != NVME_CONNECT) {
		nvme_evidence(nvme, controller)->reused_id |= exec->half.capsule.blocks &&
							      exec->generation == controller->generation;
		nvme_exec_free(nvme, exec);
	}
	exec = nvme_exec_new(nvme, event, controller, capsule);
	nvme_keep(nvme, &exec->half, event);
	join_exec(nvme, exec);
	return exec;
}
