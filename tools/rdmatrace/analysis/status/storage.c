// SPDX-License-Identifier: GPL-2.0
/*
 * Judges mounts, sessions, controllers and disks. It knows no protocol: each has said
 * which of its rows are down, and how many of their requests are stuck.
 *
 * Rows with the same trouble and the same peer make one finding. What the kernel's log
 * says of their connection is that finding's evidence, and may be its cause.
 */
#include <stdlib.h>

#include "analysis/status/judges.h"

#define NAMES_LISTED	4

enum trouble {
	TROUBLE_NONE,
	TROUBLE_STUCK,
	TROUBLE_FAILED_OVER,
	TROUBLE_DOWN,
};

/* A list for a sentence: "a, b, c, d and 3 more". */
struct name_list {
	char *text;
	unsigned int count;
};

static void add_name(struct name_list *list, const char *kind, const char *name)
{
	if (list->count++ < NAMES_LISTED)
		list_append(&list->text, ", ", "%s%s%s", kind, *kind ? " " : "", name);
}

/* The caller frees it. */
static char *end_names(struct name_list *list)
{
	if (list->count > NAMES_LISTED)
		list_append(&list->text, " ", "and %u more", list->count - NAMES_LISTED);
	return list->text;
}

static bool are_akin(const struct status_storage *a, const struct status_storage *b)
{
	return a->protocol == b->protocol && a->side == b->side;
}

static bool has_stand_in(const struct host_status *status, const struct status_storage *storage)
{
	const struct status_storage *other;

	for_each_status(other, status)
		if (are_akin(other, storage) && other->health == STORAGE_UP && *storage->group &&
		    !strcmp(other->group, storage->group) && !strcmp(other->kind, storage->kind))
			return true;
	return false;
}

static s64 stuck_requests(const struct host_status *status, const struct status_storage *storage)
{
	const struct status_thread *thread;
	s64 count = max64(storage->stuck, 0);

	if (*storage->workers)
		for_each_status(thread, status)
			count += !strcmp(thread->name, storage->workers);
	return count;
}

static enum trouble trouble_of(const struct host_status *status,
			       const struct status_storage *storage)
{
	if (storage->health == STORAGE_DOWN)
		return has_stand_in(status, storage) ? TROUBLE_FAILED_OVER : TROUBLE_DOWN;
	return stuck_requests(status, storage) ? TROUBLE_STUCK : TROUBLE_NONE;
}

static bool is_logged_as(const struct status_storage *storage, const struct finding *logged)
{
	const struct connection *connection = logged->connection;
	const char *peer = connection ? connection_peer(connection)->host : NULL;

	if (!connection || connection->protocol != storage->protocol ||
	    !(connection->sides & storage->side))
		return false;
	if (connection->label && !strcmp(connection->label, storage->name))
		return true;
	/* A client's other sessions to the same peer are another matter. */
	return peer && (!connection->label || connection->label == connection->client_device) &&
	       (!strcmp(peer, storage->peer) || !strcmp(peer, storage->name));
}

bool storage_is_back(const struct host_status *status, const struct finding *logged)
{
	const struct status_storage *storage;

	for_each_status(storage, status)
		if (storage->health == STORAGE_UP && is_logged_as(storage, logged))
			return logged->kind != FINDING_IO_ERRORS;
	return false;
}

static void take_from_log(struct finding *finding, const struct status_storage *storage,
			  struct logged_finding *log)
{
	for (; log->finding; log++) {
		const struct finding *logged = log->finding;

		/* Some protocols do not log that they are back, so an old loss proves nothing. */
		if (log->told || logged->recovered == RECOVERY_YES || !is_logged_as(storage, logged) ||
		    (!log->recent && logged->reason != CAUSE_RPC_TIMEOUT))
			continue;
		log->told = true;
		finding_note(finding, logged->time_ns, "the kernel logged: %s", logged->summary);
		if (finding->reason != CAUSE_UNKNOWN || logged->kind != FINDING_CONNECTION_LOST ||
		    logged->reason == CAUSE_UNKNOWN)
			continue;
		finding_set_cause(finding, logged->reason);
		finding_set_advice(finding, logged->advice);
	}
}

/* Rows that have no requests of their own depend on those of their peer or group. */
static void note_dependants(struct finding *finding, const struct host_status *status,
			    const struct status_storage *storage)
{
	const struct status_storage *other;
	struct name_list names = {};

	for_each_status(other, status)
		if (are_akin(other, storage) && strcmp(other->kind, storage->kind) != 0 &&
		    other->health == STORAGE_UNJUDGED && !strcmp(other->transport, "rdma") &&
		    ((*storage->peer && !strcmp(other->peer, storage->peer)) ||
		     (*other->group && !strcmp(other->group, storage->name))))
			add_name(&names, other->kind, other->name);
	if (names.count)
		finding_note(finding, UNKNOWN, "this affects %s", end_names(&names));
	free(names.text);
}

static void note_workers(struct finding *finding, const struct host_status *status,
			 const struct status_storage *storage)
{
	const struct status_thread *thread;

	for_each_status(thread, status) {
		if (*thread->waits_in && !strcmp(thread->name, storage->workers)) {
			finding_note(finding, UNKNOWN, "%s thread %u waits in %s", thread->name,
				     thread->tid, thread->waits_in);
			return;
		}
	}
}

static struct finding *begin_finding(struct diagnosis *found, enum trouble trouble,
				     const struct status_storage *first)
{
	struct finding *finding;

	if (trouble == TROUBLE_FAILED_OVER)
		return present_finding(found, FINDING_PATH_FAILOVER, SEVERITY_WARNING, CAUSE_NONE,
				       NULL);
	if (trouble == TROUBLE_DOWN) {
		finding = present_finding(found, FINDING_CONNECTION_LOST, SEVERITY_ERROR,
					  CAUSE_UNKNOWN, NULL);
		finding_set_advice(finding,
				   "check that the peer is up and listens, and run rdmatrace status there");
		return finding;
	}
	finding = present_finding(found, FINDING_UNANSWERED, SEVERITY_WARNING, CAUSE_NONE, NULL);
	finding->party = first->side == SIDE_SERVER ? PARTY_SERVER : PARTY_UNKNOWN;
	finding_set_advice(finding, first->side == SIDE_SERVER ?
			   "check this host's disks (iostat -x), and see what its threads wait for: echo w >/proc/sysrq-trigger" :
			   "run rdmatrace status on the server too: it tells a hung disk from a lost request");
	return finding;
}

/* The finding of a port that is down, if that leaves @storage no way out; or 0. */
static unsigned int port_to_blame(const struct diagnosis *found, const struct host_status *status,
				  const struct status_storage *storage)
{
	const struct status_connection *connection;
	const struct status_port *port;
	const char *used = storage->port;
	char start[STATUS_PATH] = "port ";
	bool any_active = false;

	for_each_status(connection, status)
		if (!*used && *storage->peer && !strcmp(connection->peer, storage->peer))
			used = connection->port;
	for_each_status(port, status)
		any_active |= port_is_active(port);
	if (any_active)
		status_print(start, "port %s ", used);
	for (unsigned int i = 0; i < found->count; i++)
		if (found->findings[i].kind == FINDING_PORT_ERRORS &&
		    !strncmp(found->findings[i].summary, start, strlen(start)))
			return found->findings[i].id;
	return 0;
}

static char *summarize(enum trouble trouble, const struct status_storage *first, const char *names,
		       const struct finding *finding)
{
	bool says_peer = *first->peer && strcmp(first->peer, first->name) != 0;
	char *place = xasprintf("%s%s%s%s", names, says_peer ? " (" : "",
				says_peer ? first->peer : "", says_peer ? ")" : ""), *summary;

	if (trouble == TROUBLE_STUCK)
		summary = xasprintf("%llu request%s stuck for at least %s on %s", finding->pending,
				    plural(finding->pending), format_duration(STATUS_WATCH_NS).text,
				    place);
	else
		summary = xasprintf("%s: %s%s", place, first->state, trouble == TROUBLE_DOWN ? "" :
				    ", and another path carries the requests");
	free(place);
	return summary;
}

/* Reports @first and the later rows that are like it, and clears their @troubles. */
static void report_group(struct diagnosis *found, const struct host_status *status,
			 const struct status_storage *first, enum trouble *troubles, size_t count,
			 struct logged_finding *log)
{
	const enum trouble trouble = *troubles;
	unsigned int port = first->side == SIDE_CLIENT ? port_to_blame(found, status, first) : 0;
	struct finding *finding = begin_finding(found, trouble, first);
	struct name_list names = {};

	for (size_t i = 0; i < count; i++) {
		const struct status_storage *each = first + i;

		if (troubles[i] != trouble || !are_akin(each, first) ||
		    strcmp(each->peer, first->peer) != 0)
			continue;
		troubles[i] = TROUBLE_NONE;
		add_name(&names, each->kind, each->name);
		finding->pending += trouble == TROUBLE_STUCK ? stuck_requests(status, each) :
							       max64(each->in_flight, 0);
		if (each->stuck > 0 && *each->detail)
			finding_note(finding, UNKNOWN, "among them: %s", each->detail);
		take_from_log(finding, each, log);
	}
	finding->requests = finding->pending;
	finding->recovered = RECOVERY_NO;
	finding->summary = summarize(trouble, first, end_names(&names), finding);
	free(names.text);
	if (trouble != TROUBLE_FAILED_OVER)
		note_dependants(finding, status, first);
	if (*first->workers)
		note_workers(finding, status, first);
	if (!port)
		return;
	finding->caused_by = port;
	finding->party = PARTY_NETWORK;
	finding_set_cause(finding, CAUSE_PORT_DOWN);
	finding_set_advice(finding, "bring the port up: this follows from that");
}

/* Many hosts have such a mount on purpose, so it is no fault. */
static void report_other_transports(struct diagnosis *found, const struct host_status *status)
{
	const struct status_storage *storage;
	struct name_list names = {};
	struct finding *finding;

	for_each_status(storage, status)
		if (*storage->transport && strcmp(storage->transport, "rdma") != 0 &&
		    (storage->side == SIDE_CLIENT || *storage->workers))
			add_name(&names, storage->kind, storage->name);
	if (!names.count)
		return;
	finding = present_finding(found, FINDING_BLIND_SPOT, SEVERITY_INFO, CAUSE_BYPASSED,
				  xasprintf("on TCP, not RDMA, and so not judged: %s",
					    end_names(&names)));
	finding_set_advice(finding,
			   "if that is a mistake, ask for RDMA when you mount or connect (proto=rdma, -t rdma)");
	free(names.text);
}

void judge_storage(struct diagnosis *found, const struct host_status *status,
		   struct logged_finding *log)
{
	const struct status_storage *all = status->lists[STATUS_STORAGE].rows;
	const size_t count = status->lists[STATUS_STORAGE].count;
	enum trouble *troubles = xzalloc((count + 1) * sizeof(*troubles));

	for (size_t i = 0; i < count; i++)
		if (!*all[i].transport || !strcmp(all[i].transport, "rdma"))
			troubles[i] = trouble_of(status, &all[i]);
	for (enum trouble trouble = TROUBLE_DOWN; trouble > TROUBLE_NONE; trouble--)
		for (size_t i = 0; i < count; i++)
			if (troubles[i] == trouble)
				report_group(found, status, &all[i], &troubles[i], count - i, log);
	report_other_transports(found, status);
	free(troubles);
}
