// SPDX-License-Identifier: GPL-2.0
/* The processes of a user-space trace. */
#include <stdlib.h>

#include "protocol/fabric/fabric.h"
#include "protocol/user/ranks.h"
#include "protocol/verbs/verbs.h"

#define PROCESSES_MAX	65536
#define EXITED_MAX	4096

enum { NAME };

static void free_process(struct user_state *user, struct process *process)
{
	verbs_free(user, process);
	fabric_free(user, process);
	pending_remove(&process->exit);
	user->recent = NULL;
	table_delete(&user->processes, process);
}

static void finish_process(struct user_state *user, struct process *process, s64 now_ns)
{
	if (process->exited)
		now_ns = process->exit.since_ns;
	else
		rank_stalled(user, process, now_ns, false);
	verbs_finish(user, process, now_ns);
	fabric_finish(user, process);
}

static void end_process(struct user_state *user, struct process *process, s64 now_ns)
{
	finish_process(user, process, now_ns);
	process->exited = true;
	verbs_each_pending(user, process, now_ns);
	fabric_each_pending(user, process, now_ns);
	free_process(user, process);
}

static struct tracer_state *tracer_of(struct user_state *user, const struct event *event)
{
	struct tracer_state *tracer = table_get(&user->tracers, event->host, (uintptr_t)event->origin);

	if (tracer)
		return tracer;
	tracer = table_new(&user->tracers, sizeof(*tracer), UINT32_MAX, event->host,
			   (uintptr_t)event->origin);
	tracer->origin = event->origin;
	tracer->among_hosts = event->source->info.machines > 1;
	tracer->gap_end_ns = UNKNOWN;
	return tracer;
}

static void forget_requests(struct user_state *user, const struct tracer_state *tracer)
{
	struct process *process;

	table_for_each(process, &user->processes, entry) {
		if (process->tracer != tracer)
			continue;
		process->seen_whole = false;
		process->lost_events = true;
		verbs_forget_requests(user, process);
		fabric_forget_requests(user, process);
		if (process->rank)
			rank_lost_events(process->rank, tracer->gap_end_ns);
	}
}

static void close_gap(struct user_state *user, struct tracer_state *tracer)
{
	forget_requests(user, tracer);
	tracer->gap_end_ns = UNKNOWN;
}

static void make_room(struct user_state *user, s64 now_ns)
{
	struct process *exited = pending_oldest(&user->exited, struct process, exit);

	if (exited && (user->exited.count >= EXITED_MAX ||
		       table_count(&user->processes) == PROCESSES_MAX))
		end_process(user, exited, now_ns);
	if (table_count(&user->processes) < PROCESSES_MAX)
		return;
	session_over_limit(user->session, "running processes", PROCESSES_MAX);
	end_process(user, container_of(user->processes.oldest, struct process, entry), now_ns);
}

struct process *user_process(struct user_state *user, const struct event *event)
{
	struct process *process = user->recent;
	bool same_tracer = process && process->host == event->host &&
			   process->tracer->origin == event->origin;
	struct tracer_state *tracer = same_tracer ? process->tracer : tracer_of(user, event);

	if (known(tracer->gap_end_ns) && event->time > tracer->gap_end_ns)
		close_gap(user, tracer);
	if (same_tracer && process->pid == event->pid)
		return process;
	process = table_get(&user->processes, (uintptr_t)tracer, event->pid);
	if (!process) {
		make_room(user, event->time);
		process = table_new(&user->processes, sizeof(*process), PROCESSES_MAX,
				    (uintptr_t)tracer, event->pid);
		process->tracer = tracer;
		process->host = event->host;
		process->pid = event->pid;
		process->name = event_process(event);
		process->rank_number = event->origin ? event->origin->rank : UNKNOWN;
	}
	user->recent = process;
	return process;
}

struct connection *user_new_connection(struct user_state *user, const struct process *process,
				       enum protocol_id protocol, const char *device)
{
	struct connection *connection;

	if (user->connections == CONNECTIONS_MAX) {
		session_over_limit(user->session, "queue pairs and endpoints in use",
				   CONNECTIONS_MAX);
		return NULL;
	}
	user->connections++;
	connection = session_new_connection(user->session, protocol, process->host, SIDE_CLIENT);
	connection->label = process->name;
	connection->rank = process->rank ? &process->rank->rank : NULL;
	connection->client_device = device;
	return connection;
}

void user_request_init(const struct user_state *user, const struct process *process,
		       struct request *request, enum protocol_id protocol)
{
	request_init(request, protocol);
	request->sides = SIDE_CLIENT;
	request->host = process->host;
	request->attempts = 1;
	request->process = process->name;
	request->pid = process->pid;
	request->job = process->job;
	request->rank = process->rank ? &process->rank->rank : NULL;
	if (known(process->tracer->gap_end_ns))
		request->flags |= REQUEST_NEAR_LOSS;
}

void user_keep_event(struct user_state *user, struct request_event **list,
		     const struct event *event)
{
	session_keep_event_in(user->session, list, event);
	if (*list && !(*list)->prev->process)
		(*list)->prev->process = user_process(user, event)->name;
}

void user_bypassed(struct user_state *user, struct process *process, s64 now_ns, const char *what)
{
	char *detail;

	if (process->bypassed)
		return;
	process->bypassed = true;
	detail = xasprintf("%s (pid %d) %s", stand_in(SECRET_PROCESS, process->name) ?: "a process",
			   process->pid, what);
	session_signal(user->session, &(struct signal){
		.kind = SIGNAL_BLIND_SPOT,
		.time_ns = now_ns,
		.since_ns = UNKNOWN,
		.count = 1,
		.cause = CAUSE_BYPASSED,
		.detail = detail,
	});
	free(detail);
}

void *user_object_new(struct user_state *user, struct table *table, size_t size, u64 high, u64 low)
{
	if (user->objects == USER_OBJECTS_MAX) {
		session_over_limit(user->session, "queues, endpoints and MRs", USER_OBJECTS_MAX);
		return NULL;
	}
	user->objects++;
	return table_new(table, size, USER_OBJECTS_MAX, high, low);
}

void user_object_delete(struct user_state *user, struct table *table, void *object)
{
	user->objects--;
	table_delete(table, object);
}

void user_objects_delete(struct user_state *user, struct table *table)
{
	user->objects -= table_count(table);
	table_delete_all(table);
}

static void process_live(void *state, const struct event *event)
{
	struct process *process = user_process(state, event);

	process->name = event_string(event, NAME);
	process->listed_again = true;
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
	process->seen_whole = !known(process->tracer->gap_end_ns);
	process->listed_again = false;
	process->exited = false;
	pending_remove(&process->exit);
}

static void process_exit(void *state, const struct event *event)
{
	struct process *process = user_process(state, event);

	rank_stalled(state, process, event->time, true);
	if (process->rank && process->rank->rank.pid == process->pid)
		process->rank->rank.left = true;
	process->exited = true;
	pending_move(&process->exit, &((struct user_state *)state)->exited, event->time);
}

static void unhooked(void *state, const struct event *event)
{
	struct user_state *user = state;
	const char *call = event_string(event, NAME);
	struct process *process = user_process(user, event);
	char *what = xasprintf("makes a call that could not be traced: %s", call ?: "?");

	process->seen_whole = false;
	session_set_fact(user->session, event->host, "untraced_call", call ? call : "?");
	user_bypassed(user, process, event->time, what);
	free(what);
}

/* Under libfabric, the operations above tell what the adapter's own queues hide. */
static void direct_access(void *user, const struct event *event)
{
	user_process(user, event)->drives_adapter = true;
}

static const struct event_family process_family = {
	.specs = (const struct event_spec[]){
		{ "rdmatrace_probe", "process_start", process_start,
		  .fields = { STRING("name", NAME) } },
		{ "rdmatrace_probe", "process_live", process_live,
		  .fields = { STRING("name", NAME) } },
		{ "rdmatrace_probe", "process_exit", process_exit },
		{ "rdmatrace_probe", "unhooked", unhooked, .fields = { STRING("call", NAME) } },
		{ "rdmatrace_probe", "direct_access", direct_access },
		{}
	},
};

static void *user_create(struct session *session)
{
	struct user_state *user = xzalloc(sizeof(*user));

	user->session = session;
	user->job.first_ns = UNKNOWN;
	user->job.last_ns = UNKNOWN;
	user->job.stopped_ns = UNKNOWN;
	session_set_job(session, &user->job);
	return user;
}

static void user_destroy(void *state)
{
	struct user_state *user = state;
	struct process *process;

	table_for_each(process, &user->processes, entry)
		free_process(user, process);
	ranks_free(user);
	table_delete_all(&user->tracers);
	free(user);
}

/*
 * Requests often share one id, so after a lost completion each would be paired
 * with its neighbour's. They are forgotten at both ends of a gap.
 */
static void user_events_lost(void *state, const struct event *marker)
{
	struct user_state *user = state;
	struct tracer_state *tracer = tracer_of(user, marker);

	tracer->gap_end_ns = max64(tracer->gap_end_ns, marker->time);
	forget_requests(user, tracer);
}

static void user_finish(void *state)
{
	struct user_state *user = state;
	struct tracer_state *tracer;
	struct process *process;

	if (session_is_preview(user->session)) {
		skew_correct(user);
		return;
	}
	table_for_each(tracer, &user->tracers, entry)
		if (known(tracer->gap_end_ns))
			close_gap(user, tracer);
	table_for_each(process, &user->processes, entry)
		finish_process(user, process, session_end_ns(user->session));
}

static void user_each_pending(void *state)
{
	struct user_state *user = state;
	struct process *process;

	table_for_each(process, &user->processes, entry) {
		verbs_each_pending(user, process, session_end_ns(user->session));
		fabric_each_pending(user, process, session_end_ns(user->session));
	}
}

const struct protocol user_protocol = {
	.families = (const struct event_family *const[]){
		&process_family, &rank_family, &verbs_probe_family, &verbs_provider_family,
		&fabric_probe_family, &fabric_address_family, &fabric_efa_family, NULL
	},
	.create = user_create,
	.destroy = user_destroy,
	.events_lost = user_events_lost,
	.finish = user_finish,
	.each_pending = user_each_pending,
};
