// SPDX-License-Identifier: GPL-2.0
/* Runs of FI_EAGAIN: normal while a queue drains or a connection is made, but not for ever. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/units.h"
#include "protocol/fabric/operation.h"

#define STUCK_NS	NSEC_PER_SEC

static struct refusals *find_like(const struct endpoint *endpoint, const struct refusals *like)
{
	return table_get(&endpoint->refusals, is_receive(like->kind), like->peer);
}

void refusals_note(struct user_state *user, struct endpoint *endpoint, const struct refusals *run)
{
	struct refusals *kept = find_like(endpoint, run);

	if (!kept) {
		kept = user_object_new(user, &endpoint->refusals, sizeof(*kept),
				       is_receive(run->kind), run->peer);
		if (!kept)
			return;
		kept->peer = run->peer;
		kept->kind = run->kind;
		kept->since_ns = run->since_ns;
		kept->peer_closed_ns = endpoint_peer_closed(endpoint, run->since_ns);
	}
	kept->count = run->count;
	kept->until_ns = run->until_ns;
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
	struct refusals *run;

	while ((run = like ? find_like(endpoint, like) : (void *)endpoint->refusals.oldest)) {
		if (report && run->until_ns - run->since_ns >= STUCK_NS)
			report_run(user, process, endpoint, run);
		user_object_delete(user, &endpoint->refusals, run);
	}
}
