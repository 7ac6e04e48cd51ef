// SPDX-License-Identifier: GPL-2.0
/* The processes of a user-space trace. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/fabric/fabric.h"
#include "protocol/verbs/verbs.h"

enum { NAME };

static void free_process(struct user_state *user, struct process *process)
{
	verbs_free(user, process);
	fabric_free(user, process);
	HASH_DEL(user->processes, process);
	user->recent = NULL;
	free(process);
}

static void end_process(struct user_state *user, struct process *process, s64 now_ns)
{
	verbs_finish(user, process);
	fabric_finish(user, process);
	process->exited = true;
	verbs_each_pending(user, process, now_ns);
	fabric_each_pending(user, process, now_ns);
	free_process(user, process);
}

static void forget_requests(struct user_state *user, unsigned int host)
{
	for (struct process *process = user->processes; process; process = process->hh.next) {
		if (process->key.host != host)
			continue;
		process->seen_whole = false;
		process->lost_events = true;
		verbs_forget_requests(user, process);
		fabric_forget_requests(user, process);
	}
}

static void close_gap(struct user_state *user)
{
	user->gap_end_ns = UNKNOWN;
	forget_requests(user, user->gap_host);
}

static void make_room(struct user_state *user, s64 now_ns)
{
	struct process *oldest = user->processes;

	while (oldest && !oldest->exited)
		oldest = oldest->hh.next;
	end_process(user, oldest ? oldest : user->processes, now_ns);
}

struct process *user_process(struct user_state *user, const struct event *event)
{
	struct process *process = user->recent;
	typeof(process->key) key = { event->host, event->pid };

	if (known(user->gap_end_ns) && event->time > user->gap_end_ns)
		close_gap(user);
	if (process && process->key.pid == key.pid && process->key.host == key.host)
		return process;
	HASH_FIND(hh, user->processes, &key, sizeof(key), process);
	if (!process) {
		if (HASH_COUNT(user->processes) == USER_PROCESSES_MAX)
			make_room(user, event->time);
		process = xzalloc(sizeof(*process));
		process->key = key;
		process->name = event_process(event);
		HASH_ADD(hh, user->processes, key, sizeof(key), process);
	}
	user->recent = process;
	return process;
}

struct connection *user_new_connection(struct user_state *user, const struct process *process,
				       enum protocol_id protocol, const char *device)
{
	struct connection *connection;

	if (user->connections == USER_CONNECTIONS_MAX)
		return NULL;
	user->connections++;
	connection = session_new_connection(user->session, protocol, process->key.host,
					    SIDE_CLIENT);
	connection->label = process->name;
	connection->client_device = device;
	return connection;
}

void user_request_init(const struct user_state *user, const struct process *process,
		       struct request *request, enum protocol_id protocol)
{
	request_init(request, protocol);
	request->sides = SIDE_CLIENT;
	request->attempts = 1;
	request->process = process->name;
	request->pid = process->key.pid;
	if (known(user->gap_end_ns))
		request->flags |= REQUEST_NEAR_LOSS;
}

void user_keep_event(struct user_state *user, struct request_event **list,
		     const struct event *event)
{
	session_keep_event_in(user->session, list, event);
	if (*list && !(*list)->prev->process)
		(*list)->prev->process = user_process(user, event)->name;
}

void user_signal(struct user_state *user, struct connection *connection, enum signal_kind kind,
		 s64 time_ns, enum cause cause, const char *format, ...)
{
	char detail[256];
	va_list args;

	if (!connection)
		return;
	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	session_signal(user->session, &(struct signal){
		.kind = kind,
		.time_ns = time_ns,
		.since_ns = UNKNOWN,
		.connection = connection,
		.side = SIDE_CLIENT,
		.count = 1,
		.cause = cause,
		.detail = detail,
	});
}

static void process_live(void *state, const struct event *event)
{
	user_process(state, event)->name = event_string(event, NAME);
}

static void process_start(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct process *process = user_process(user, event);

	/* The pid is used again, or the process has run exec(). Pid 0 stands for all. */
	if (event->pid && (process->verbs || process->fabric || process->exited)) {
		end_process(user, process, event->time);
		process = user_process(user, event);
	}
	process->name = event_string(event, NAME);
	process->seen_whole = !known(user->gap_end_ns);
	process->exited = false;
}

static void process_exit(void *state, const struct event *event)
{
	struct process *process = user_process(state, event);

	process->exited = true;
	process->exited_ns = event->time;
}

static void unhooked(void *state, const struct event *event)
{
	struct user_state *user = state;
	const char *call = event_string(event, NAME);

	user_process(user, event)->seen_whole = false;
	session_set_fact(user->session, event->host, "untraced_call", call ? call : "?");
}

static const struct event_family process_family = {
	.coverage = { .protocol = PROTOCOL_VERBS },
	.specs = (const struct event_spec[]){
		{ "rdmatrace_probe", "process_start", process_start,
		  .fields = { STRING("name", NAME) } },
		{ "rdmatrace_probe", "process_live", process_live,
		  .fields = { STRING("name", NAME) } },
		{ "rdmatrace_probe", "process_exit", process_exit },
		{ "rdmatrace_probe", "unhooked", unhooked, .fields = { STRING("call", NAME) } },
		{}
	},
};

static void *user_create(struct session *session)
{
	struct user_state *user = xzalloc(sizeof(*user));

	user->session = session;
	user->gap_end_ns = UNKNOWN;
	return user;
}

static void user_destroy(void *state)
{
	struct user_state *user = state;

	for (struct process *process = user->processes; process; process = process->hh.next) {
		verbs_free(user, process);
		fabric_free(user, process);
	}
	FREE_HASH(user->processes);
	free(user);
}

/*
 * Requests often share one id, so after a lost completion each would be paired
 * with its neighbour's. They are forgotten at both ends of a gap.
 */
static void user_events_lost(void *state, const struct event *marker)
{
	struct user_state *user = state;

	if (known(user->gap_end_ns) && user->gap_host != marker->host)
		close_gap(user);
	forget_requests(user, marker->host);
	user->gap_end_ns = max64(user->gap_end_ns, marker->time);
	user->gap_host = marker->host;
}

static void user_finish(void *state)
{
	struct user_state *user = state;

	if (known(user->gap_end_ns))
		close_gap(user);
	for (struct process *process = user->processes; process; process = process->hh.next) {
		verbs_finish(user, process);
		fabric_finish(user, process);
	}
}

static void user_each_pending(void *state)
{
	struct user_state *user = state;

	for (struct process *process = user->processes; process; process = process->hh.next) {
		verbs_each_pending(user, process, session_end_ns(user->session));
		fabric_each_pending(user, process, session_end_ns(user->session));
	}
}

const struct protocol user_protocol = {
	.families = (const struct event_family *const[]){
		&process_family, &verbs_probe_family, &verbs_provider_family,
		&fabric_probe_family, &fabric_efa_family, NULL
	},
	.create = user_create,
	.destroy = user_destroy,
	.events_lost = user_events_lost,
	.finish = user_finish,
	.each_pending = user_each_pending,
};
