// SPDX-License-Identifier: GPL-2.0
/* Who holds the queue pairs, completion queues and memory regions of one device. */
#include <errno.h>
#include <string.h>

#include "lib/table.h"
#include "record/host/nldev.h"
#include "record/status/probes.h"

#define PSN_MASK	0xffffff

/* The kernel's enum ib_qp_state. */
enum { QP_SEND_ERROR = 5, QP_ERROR };

struct qp_ends {
	struct entry entry;		/* by QP number */
	struct address local, peer;
	const char *module;		/* interned; NULL for a program's */
};

struct known_thread {
	struct entry entry;
	unsigned int pid;
};

struct counted_owner {
	struct entry entry;
	struct status_owner row;
};

struct counted_connection {
	struct entry entry;
	struct status_connection row;
};

struct watched_qp {
	struct entry entry;
	struct status_qp row;
	s64 send_psn, receive_psn;
};

struct census {
	const char *device;
	unsigned int pid;
	struct table ends, threads, owners, connections, qps;
};

static void *find_or_add(struct table *table, size_t size, u64 high, u64 low)
{
	return table_get(table, high, low) ?: table_new(table, size, UINT32_MAX, high, low);
}

static const char *name_in(const char *const *names, size_t count, s64 number)
{
	return number >= 0 && (size_t)number < count && names[number] ? names[number] : "other";
}

/* The kernel names the thread that made a resource, and none once that thread has ended. */
static unsigned int process_of(struct census *census, const struct nldev_entry *entry)
{
	s64 tid = nldev_number(entry, RDMA_NLDEV_ATTR_RES_PID);
	struct known_thread *thread;

	if (!known(tid))
		return 0;
	thread = find_or_add(&census->threads, sizeof(*thread), tid, 0);
	thread->pid = thread->pid ?: process_of_thread(tid) ?: tid;
	return thread->pid;
}

/* A queue pair that the RDMA CM made for a module carries the CM's name, and not that module's. */
static const char *module_of(const struct census *census, const struct nldev_entry *entry)
{
	const struct qp_ends *ends = table_get(&census->ends,
					       nldev_number(entry, RDMA_NLDEV_ATTR_RES_LQPN), 0);

	return ends && ends->module ? ends->module : nldev_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);
}

static struct status_owner *owner_of_entry(struct census *census, const struct nldev_entry *entry)
{
	const char *module = module_of(census, entry);
	unsigned int pid = process_of(census, entry);
	struct counted_owner *counted = find_or_add(&census->owners, sizeof(*counted), pid,
						    module ? (uintptr_t)intern_string(module) : 0);
	struct status_owner *owner = &counted->row;

	if (*owner->device)
		return owner;
	*owner = (struct status_owner){ .pid = pid, .in_kernel = module };
	status_copy(owner->device, census->device);
	if (pid)
		status_read(owner->name, "/proc/%u/comm", pid);
	else
		status_copy(owner->name, module ?: "");
	return owner;
}

static void take_cm_id(void *context, const struct nldev_entry *entry)
{
	const char *module = nldev_string(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	s64 number = nldev_number(entry, RDMA_NLDEV_ATTR_RES_LQPN);
	struct census *census = context;
	struct qp_ends *ends;

	if (!known(number))
		return;
	ends = find_or_add(&census->ends, sizeof(*ends), number, 0);
	ends->module = module ? intern_string(module) : NULL;
	nldev_address(entry, RDMA_NLDEV_ATTR_RES_SRC_ADDR, &ends->local);
	nldev_address(entry, RDMA_NLDEV_ATTR_RES_DST_ADDR, &ends->peer);
}

static struct status_qp describe_qp(const struct census *census, const struct nldev_entry *entry)
{
	static const char *const states[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
	static const char *const types[] = {
		"SMI", "GSI", "RC", "UC", "UD", [8] = "RAW_PACKET", "XRC_INI", "XRC_TGT",
	};
	s64 state = nldev_number(entry, RDMA_NLDEV_ATTR_RES_STATE);
	s64 port = nldev_number(entry, RDMA_NLDEV_ATTR_PORT_INDEX);
	struct status_qp qp = {
		.number = nldev_number(entry, RDMA_NLDEV_ATTR_RES_LQPN),
		.peer_number = nldev_number(entry, RDMA_NLDEV_ATTR_RES_RQPN) ?: UNKNOWN,
		.packets_sent = UNKNOWN,
		.packets_received = UNKNOWN,
		.in_error = state == QP_SEND_ERROR || state == QP_ERROR,
	};
	const struct qp_ends *ends = table_get(&census->ends, qp.number, 0);

	if (known(port))
		status_print(qp.port, "%s/%lld", census->device, port);
	else
		status_copy(qp.port, census->device);
	status_copy(qp.state, name_in(states, ARRAY_SIZE(states), state));
	status_copy(qp.type, name_in(types, ARRAY_SIZE(types),
				     nldev_number(entry, RDMA_NLDEV_ATTR_RES_TYPE)));
	if (ends) {
		status_copy(qp.local, ends->local.host ?: "");
		status_copy(qp.peer, ends->peer.host ?: "");
		qp.local_port = ends->local.port;
		qp.peer_port = ends->peer.port;
	}
	return qp;
}

static void count_connection(struct census *census, const char *module, const struct status_qp *qp)
{
	struct status_connection row = {};
	struct counted_connection *counted;

	status_copy(row.module, module);
	status_copy(row.port, qp->port);
	status_copy(row.local, qp->local);
	status_copy(row.peer, qp->peer);
	counted = find_or_add(&census->connections, sizeof(*counted),
			      hash_bytes((const char *)&row, sizeof(row)),
			      (uintptr_t)intern_string(qp->peer));
	if (!counted->row.qps)
		counted->row = row;
	counted->row.qps++;
	counted->row.qps_in_error += qp->in_error;
}

static s64 packets_between(s64 before, s64 now)
{
	return known(before) && known(now) ? (now - before) & PSN_MASK : UNKNOWN;
}

/* Its packet sequence numbers tell a queue pair that is working from one that is silent. */
static void watch_qp(void *context, const struct nldev_entry *entry)
{
	s64 send_psn = nldev_number(entry, RDMA_NLDEV_ATTR_RES_SQ_PSN);
	s64 receive_psn = nldev_number(entry, RDMA_NLDEV_ATTR_RES_RQ_PSN);
	struct census *census = context;
	struct watched_qp *watched;
	struct status_qp qp;

	if (!census->pid || process_of(census, entry) != census->pid)
		return;
	qp = describe_qp(census, entry);
	watched = find_or_add(&census->qps, sizeof(*watched), qp.number, 0);
	if (*watched->row.port) {
		qp.packets_sent = packets_between(watched->send_psn, send_psn);
		qp.packets_received = packets_between(watched->receive_psn, receive_psn);
	}
	watched->row = qp;
	watched->send_psn = send_psn;
	watched->receive_psn = receive_psn;
}

static void take_qp(void *context, const struct nldev_entry *entry)
{
	struct census *census = context;
	struct status_owner *owner = owner_of_entry(census, entry);
	struct status_qp qp = describe_qp(census, entry);

	owner->qps++;
	owner->qps_in_error += qp.in_error;
	if (owner->in_kernel && *qp.peer)
		count_connection(census, owner->name, &qp);
	watch_qp(census, entry);
}

static void take_cq(void *census, const struct nldev_entry *entry)
{
	owner_of_entry(census, entry)->cqs++;
}

static void take_mr(void *census, const struct nldev_entry *entry)
{
	struct status_owner *owner = owner_of_entry(census, entry);

	owner->mrs++;
	/* A region for on-demand paging may span the whole address space. */
	if (__builtin_add_overflow(owner->mr_bytes,
				   max64(nldev_number(entry, RDMA_NLDEV_ATTR_RES_MRLEN), 0),
				   &owner->mr_bytes))
		owner->mr_bytes = INT64_MAX;
}

static void put_rows(struct status_sink *sink, struct census *census, bool whole)
{
	struct counted_connection *connection;
	struct counted_owner *owner;
	struct watched_qp *qp;

	table_for_each(connection, &census->connections, entry)
		status_put(sink, &connection->row);
	table_for_each(owner, &census->owners, entry) {
		if (!whole)
			owner->row.cqs = owner->row.mrs = owner->row.mr_bytes = UNKNOWN;
		status_put(sink, &owner->row);
	}
	if (table_count(&census->qps) && status_pause(sink))
		nldev_each(NLDEV_QPS, census->device, watch_qp, census);
	table_for_each(qp, &census->qps, entry)
		status_put(sink, &qp->row);
}

void probe_resources(struct status_sink *sink, const char *device, unsigned int pid)
{
	struct census census = { device, pid };
	char what[STATUS_PATH];
	int error;

	error = nldev_each(NLDEV_CM_IDS, device, take_cm_id, &census) ?:
		nldev_each(NLDEV_QPS, device, take_qp, &census) ?:
		nldev_each(NLDEV_CQS, device, take_cq, &census) ?:
		nldev_each(NLDEV_MRS, device, take_mr, &census);
	status_print(what, "the queue pairs and memory regions of %s", device);
	if (error)
		status_put_gap(sink, pid, what, "the kernel refused to list them: %s",
			       strerror(-error));
	put_rows(sink, &census, !error);
	table_delete_all(&census.ends);
	table_delete_all(&census.threads);
	table_delete_all(&census.owners);
	table_delete_all(&census.connections);
	table_delete_all(&census.qps);
}
