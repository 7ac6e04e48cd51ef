// SPDX-License-Identifier: GPL-2.0
/* Runs of FI_EAGAIN: normal while a queue drains or a connection is made, but not for ever. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/units.h"
#include "protocol/fabric/operation.h"

#define STUCK_NS	NSEC_PER_SEC
#define RUNS_MAX	1024

static bool alike(const struct refusals *a, const struct refusals *b)
{
	return a->peer == b->peer && is_receive(a->kind) == is_receive(b->kind);
}

void refusals_note(struct user_state *user, struct endpoint *endpoint, const struct refusals *run)
{
	struct refusals **link = &endpoint->refusals;
	unsigned int count = 0;

	for (; *link && !alike(*link, run); link = &(*link)->next)
		count++;
	if (!*link) {
		if (count == RUNS_MAX || !user_take_object(user))
			return;
		*link = xzalloc(sizeof(**link));
		**link = *run;
		(*link)->peer_closed_ns = endpoint_peer_closed(endpoint, run->since_ns);
	}
	(*link)->count = run->count;
	(*link)->until_ns = run->until_ns;
}

static void print_moment(FILE *out, const char *what, s64 time_ns, s64 since_ns)
{
	if (known(time_ns))
		fprintf(out, "; %s %s %s the first", what,
			format_duration(llabs(since_ns - time_ns)).text,
			time_ns <= since_ns ? "before" : "after");
}

static void report_run(struct user_state *user, const struct process *process,
		       struct endpoint *endpoint, const struct refusals *run)
{
	char *detail = NULL;
	size_t size;
	FILE *out = open_memstream(&detail, &size);

	if (!out)
		die("out of memory");
	fputs(operation_name(run->kind), out);
	if (run->peer >= 0)
		fprintf(out, " to peer %lld", run->peer);
	fprintf(out, " got EAGAIN %llu times in %s and was never accepted", run->count,
		format_duration(run->until_ns - run->since_ns).text);
	print_moment(out, "the last completion came", endpoint->completed_ns, run->since_ns);
	print_moment(out, "a peer shut down", run->peer_closed_ns, run->since_ns);
	fclose(out);
	if (known(run->peer_closed_ns))
		endpoint_lose(user, process, endpoint, run->since_ns);
	session_signal(user->session, &(struct signal){
		.kind = SIGNAL_POST_FAILED,
		.time_ns = run->until_ns,
		.since_ns = run->since_ns,
		.connection = endpoint_connection(user, process, endpoint),
		.side = SIDE_CLIENT,
		.count = run->count,
		.cause = CAUSE_EAGAIN,
		.detail = detail,
	});
	free(detail);
}

void refusals_end(struct user_state *user, const struct process *process, struct endpoint *endpoint,
		  const struct refusals *like, bool report)
{
	for (struct refusals **link = &endpoint->refusals; *link;) {
		struct refusals *run = *link;

		if (like && !alike(run, like)) {
			link = &run->next;
			continue;
		}
		if (report && run->until_ns - run->since_ns >= STUCK_NS)
			report_run(user, process, endpoint, run);
		*link = run->next;
		user->objects--;
		free(run);
	}
}
