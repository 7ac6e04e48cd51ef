// SPDX-License-Identifier: GPL-2.0
/*
 * Where the target was with the command that its client gave up on. The target's
 * adapter acknowledges a command at once, so a timeout alone blames no one. A command
 * that has been with the disk for nearly all of its wait blames the disk. A write
 * whose RDMA Read has not ended in that time blames the network, since the client's
 * adapter answers a Read by itself. One that the target finished that long ago clears the
 * disk, but its response may have been lost or never posted.
 *
 * Example: a write of 32 KiB arrives at 295.2, and has no bio when its client times
 * out at 327.1. Earlier writes had theirs within 1 ms. Its data never came.
 */
#include "lib/secret.h"
#include "protocol/nvme/joins/joins.h"

/* nvme_core.io_timeout is in whole seconds. */
#define TIMEOUT_MIN_NS	NSEC_PER_SEC

static bool is_most_of(s64 since_ns, s64 waited_ns, s64 now_ns)
{
	return known(since_ns) && now_ns - since_ns >= max64(TIMEOUT_MIN_NS, waited_ns) / 10 * 9;
}

/* A worker that is blocked in any disk's queue does not see that a Read has ended. */
static bool may_be_blocked(struct nvme *nvme, unsigned int host, s64 now_ns)
{
	const struct nvme_execution *exec;

	pending_for_each(exec, &nvme->running, half.pending) {
		if (exec->half.pending.since_ns > now_ns - TIMEOUT_MIN_NS / 2)
			break;
		if (exec->half.controller->host == host && known(exec->started_ns))
			return true;
	}
	return false;
}

struct nvme_stall nvme_stall_of(struct nvme *nvme, const struct nvme_execution *exec, s64 waited_ns,
				s64 now_ns)
{
	struct nvme_stall none = { STALL_UNKNOWN };
	s64 since_ns;

	if (!exec || exec->half.flags & REQUEST_NEAR_LOSS)
		return none;
	if (known(exec->done_ns))
		return is_most_of(exec->done_ns, waited_ns, now_ns) ?
		       (struct nvme_stall){ STALL_RESPONSE } : none;
	if (nvme_is_fetching(exec)) {
		if (!is_most_of(max64(exec->arrived_ns, exec->fetching_ns), waited_ns, now_ns) ||
		    may_be_blocked(nvme, exec->half.controller->host, now_ns))
			return none;
		return (struct nvme_stall){ STALL_DATA };
	}
	/* Until its bio, a write may be waiting for its data. */
	since_ns = known(exec->started_ns) || exec->half.capsule.op == NVME_WRITE ?
		   exec->started_ns : exec->arrived_ns;
	if (!exec->half.disk || !is_most_of(since_ns, waited_ns, now_ns))
		return none;
	return (struct nvme_stall){ STALL_DISK, stand_in(SECRET_DEVICE, exec->half.disk->name) };
}

struct nvme_stall nvme_targets_stall(struct nvme *nvme, const struct controller *controller,
				     s64 now_ns)
{
	const struct nvme_execution *exec;

	if (nvme_lacks_ends(nvme, controller))
		return (struct nvme_stall){ STALL_UNKNOWN };
	pending_for_each(exec, &nvme->running, half.pending) {
		if (exec->half.pending.since_ns > now_ns - TIMEOUT_MIN_NS / 2)
			break;
		if (exec->half.controller == controller && exec->generation == controller->generation)
			return nvme_stall_of(nvme, exec, 0, now_ns);
	}
	return (struct nvme_stall){ STALL_UNKNOWN };
}

bool nvme_signal_stall(const struct signal_origin *at, struct nvme_stall stall, bool timed_out)
{
	/* A dead link ends a controller in several ways, and a hung disk only by a timeout. */
	if (stall.place == STALL_DISK)
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_DISK_TIMEOUT,
			      "the host gave up on a command that was stuck in the target's disk %s",
			      stall.disk);
	else if (stall.place == STALL_DATA)
		signal_printf(at, SIGNAL_OTHER_CAUSE,
			      timed_out ? CAUSE_TRANSIT_TIMEOUT : CAUSE_LOST_IN_TRANSIT,
			      "the host gave up on a write whose data had not reached the target");
	/* Without the timeout, it may be only the event of its completion that is missing. */
	else if (stall.place == STALL_RESPONSE && timed_out)
		signal_printf(at, SIGNAL_OTHER_CAUSE, CAUSE_RESPONSE_TIMEOUT,
			      "a command timed out, though the target had finished it: no response came");
	else
		return false;
	return true;
}
