// SPDX-License-Identifier: GPL-2.0
/*
 * Whether an association was lost or closed. A stock client disconnects its I/O
 * queues and cancels their commands in either case, and says why in neither. But
 * only when it was asked to does it then write the controller's CC property,
 * before it disconnects the admin queue. So from the first sign the association
 * is "closing", and whichever of those two comes first decides. Where the admin
 * queue is not known, a while without that write does.
 *
 * Example: two queues are disconnected at 105.629, a Keep Alive is cancelled, and
 * the admin queue goes at 105.635. With no write to CC, it was lost at 105.629.
 */
#include <stdlib.h>

#include "lib/secret.h"
#include "lib/units.h"
#include "protocol/nvme/joins/joins.h"

/* From the first disconnect to the write. Each queue is drained in between. */
#define CLOSING_NS	(3 * NSEC_PER_SEC)

/* Teardown is about to cancel these commands. */
static void note_in_flight(struct nvme *nvme, struct association *association, s64 now_ns)
{
	const struct pending_list *commands = &association->controller->in_flight;
	const struct nvme_command *oldest = pending_oldest(commands, struct nvme_command,
							   on_controller);
	const struct nvme_execution *exec = oldest ? oldest->exec : NULL;
	const char *where = "", *disk = "";

	if (!oldest)
		return;
	if (exec && known(exec->done_ns)) {
		where = ", though the target had answered it";
	} else if (exec && known(exec->started_ns) && exec->half.disk) {
		where = " for the target's disk ";
		disk = stand_in(SECRET_DEVICE, exec->half.disk->name);
	} else if (exec) {
		where = " at the target";
	}
	association->in_flight =
		xasprintf("%u command%s in flight: the oldest, %s, had waited %s%s%s",
			  commands->count, plural(commands->count),
			  nvme_op_name(oldest->half.capsule.op),
			  format_duration(now_ns - oldest->sent_ns).text, where, disk);
	association->stall = nvme_stall_of(nvme, exec, now_ns - oldest->sent_ns, now_ns);
	if (oldest->half.flags & REQUEST_NEAR_LOSS)
		association->stall.place = STALL_UNKNOWN;
}

void nvme_begin_closing(struct nvme *nvme, struct association *association, s64 time_ns)
{
	struct signal_origin at = { .side = SIDE_CLIENT, .life = &association->life };

	if (!association->closing.list && life_seems_up(&at))
		pending_move(&association->closing, &nvme->closing, time_ns);
	if (association->closing.list && !association->in_flight && association->controller)
		note_in_flight(nvme, association, time_ns);
}

static void stop_closing(struct association *association)
{
	pending_remove(&association->closing);
	free(association->in_flight);
	association->in_flight = NULL;
	association->stall.place = STALL_UNKNOWN;
	association->peer_closed = false;
	association->cancelled = false;
	association->failed_over = 0;
}

void nvme_end_closing(struct nvme *nvme, struct association *association, s64 time_ns, bool lost)
{
	struct signal_origin at;

	nvme_begin_closing(nvme, association, time_ns);
	if (!association->closing.list)
		return;
	at = nvme_origin(nvme, association, SIDE_CLIENT, association->closing.since_ns);
	if (lost && association->peer_closed)
		signal_plain(&at, SIGNAL_PEER_CLOSED, "the target disconnected");
	else if (lost && !nvme->hosts[association->host].own_client)
		nvme_signal_stall(&at, association->stall, false);
	if (lost)
		life_lost(&at, association->in_flight);
	else
		life_closed(&at);
	pending_remove(&association->closing);
	for (; lost && association->failed_over; association->failed_over--)
		nvme_signal_failover(nvme, association, time_ns);
	stop_closing(association);
	association->knows_admin_queue = false;
	association->building_ns = UNKNOWN;
	if (association->controller)
		association->controller->generation++;
}

void nvme_settle_closing(struct nvme *nvme, s64 now_ns, bool end)
{
	struct association *association;

	pending_for_each(association, &nvme->closing, closing) {
		const struct nvme_host *host = &nvme->hosts[association->host];
		bool due = association->closing.since_ns < now_ns - CLOSING_NS;

		if (!due && !end)
			break;
		if (association->cancelled)
			nvme_end_closing(nvme, association, now_ns, true);
		/* The queue was another controller's, or our events have told what happened. */
		else if (association->knows_admin_queue || host->own_client ||
			 (!due && !association->peer_closed))
			stop_closing(association);
		else
			nvme_end_closing(nvme, association, now_ns,
					 association->peer_closed || host->saw_commands);
	}
}

/* Leaving a path that is being removed on purpose is no failover. */
void nvme_signal_failover(struct nvme *nvme, struct association *from, s64 time_ns)
{
	struct signal_origin at;

	if (!from || from->life.phase == PHASE_CLOSED)
		return;
	if (from->closing.list) {
		from->failed_over++;
		return;
	}
	at = nvme_origin(nvme, from, SIDE_CLIENT, time_ns);
	signal_plain(&at, SIGNAL_FAILOVER, "a request moved to another path");
}

void nvme_target_closed(struct nvme *nvme, struct controller *controller, s64 time_ns, bool by_peer,
			const struct submitter *asker)
{
	struct nvme_stall stall = by_peer ? nvme_targets_stall(nvme, controller, time_ns) :
					    (struct nvme_stall){ STALL_UNKNOWN };
	struct association *association = controller->association;
	struct signal_origin at;

	controller->generation++;
	if (!association)
		return;
	controller->association = NULL;
	controller->former = association;
	association->target_closer = asker ? asker->pid : 0;
	association->target_closed_ns = time_ns;
	at = nvme_origin(nvme, association, SIDE_SERVER, time_ns);
	if (association->side == SIDE_CLIENT) {
		/* Its client says what became of it, and may have moved on to a new controller. */
		if (asker && association->life.phase == PHASE_UP && association->controller &&
		    association->controller->peer == controller)
			signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_PEER_CLOSED,
				      "%s (pid %d) on the target closed the connection",
				      asker->process, asker->pid);
		return;
	}
	association->controller = NULL;
	if (controller->shut_down) {
		life_closed(&at);
		return;
	}
	if (asker && life_seems_up(&at))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_LOCAL_REQUEST,
			      "%s (pid %d) closed a controller that its host had not shut down",
			      asker->process, asker->pid);
	else if (by_peer && life_seems_up(&at) && !nvme_signal_stall(&at, stall, false))
		signal_plain(&at, SIGNAL_PEER_CLOSED,
			     "the host disconnected without shutting the controller down");
	life_lost(&at, by_peer ? NULL : "the target deleted the controller");
}
