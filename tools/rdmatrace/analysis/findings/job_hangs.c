// SPDX-License-Identifier: GPL-2.0
/*
 * A job that is stuck when its recording ends. Each waiting rank points to the peers
 * of its operations in flight. A rank that is pointed to, and does not wait itself, is
 * a root; the root that most ranks lead to is the one that hung. A cycle that leads to
 * no root is a deadlock.
 *
 * Having a receive posted is not waiting. The probes say whether a rank is polling.
 * In a trace of release 0.1, one that leaves a completion untaken is known not to be.
 *
 * Example: rank 1 waits for 0, 0 for 3, and 3 for 2. Rank 2 has a receive posted too,
 * but rank 1 sent that message 15 s ago. Rank 2 hung.
 */
#include <stdlib.h>

#include "analysis/findings/job.h"

struct wait_edge {
	const struct rank *from, *to;	/* @to is NULL if it is unknown */
	const struct awaited *awaited;
	struct wait_edge *next_in, *next_out;
};

struct wait_node {
	struct wait_edge *in, *out;
	const struct wait_edge *path;	/* towards the root, or round the cycle */
	unsigned int visit;
	bool waits, explained;
};

struct wait_graph {
	const struct job_view *view;
	struct wait_node *nodes;	/* by rank.index */
	const struct rank **queue;
	unsigned int visit;
};

/* A root, and the ranks that lead to it: the first @count of the graph's queue after the root. */
struct hang {
	const struct rank *root;
	unsigned int count;
	bool named;			/* by an operation, and not only by a stock of receives */
	s64 since_ns, until_ns, longest_ns, lost_ns;
};

static s64 stall_length(const struct rank *rank)
{
	return elapsed(rank->stall.since_ns, rank->stall.until_ns);
}

static bool is_sending_to(const struct rank *from, const struct rank *to)
{
	for (unsigned int i = 0; from && i < from->stall.count; i++)
		if (from->stall.awaited[i].kind == AWAIT_DELIVERY && from->stall.awaited[i].peer == to)
			return true;
	return false;
}

/* An operation whose completion it would have had, if it had looked; or NULL. */
static const struct awaited *untaken(const struct rank *rank)
{
	for (unsigned int i = 0; i < rank->stall.count; i++) {
		const struct awaited *each = &rank->stall.awaited[i];

		if (each->peer_is_done &&
		    (each->kind == AWAIT_DELIVERY || !is_sending_to(each->peer, rank)))
			return each;
	}
	return NULL;
}

static bool is_waiting(const struct rank *rank)
{
	if (!rank->stall.count)
		return false;
	return rank->shows_polling ? rank->stall.polling : !rank->stall.given_up && !untaken(rank);
}

static void add_edge(struct wait_graph *graph, const struct rank *from, const struct rank *to,
		     const struct awaited *awaited)
{
	struct wait_edge *edge = xzalloc(sizeof(*edge));

	*edge = (struct wait_edge){ from, to, awaited };
	LL_PREPEND2(graph->nodes[from->index].out, edge, next_out);
	if (to)
		LL_PREPEND2(graph->nodes[to->index].in, edge, next_in);
}

static void add_edges(struct wait_graph *graph, const struct rank *rank)
{
	const struct job_view *view = graph->view;
	const struct awaited *from_anyone = NULL;

	for (unsigned int i = 0; i < rank->stall.count; i++) {
		const struct awaited *each = &rank->stall.awaited[i];

		if (!each->peer && each->kind == AWAIT_ANYTHING)
			from_anyone = each;
		else if (each->peer != rank)
			add_edge(graph, rank, each->peer, each);
	}
	for (unsigned int i = 0; from_anyone && i < view->count; i++) {
		const struct rank_pair *pair = job_pair(view->job, view->ranks[i], rank);

		if (pair && pair->transfers)
			add_edge(graph, rank, view->ranks[i], from_anyone);
	}
}

static void add_waiter(struct hang *hang, const struct rank *rank)
{
	hang->count++;
	hang->since_ns = min_known(hang->since_ns, rank->stall.since_ns);
	hang->until_ns = max64(hang->until_ns, rank->stall.until_ns);
	hang->longest_ns = max64(hang->longest_ns, stall_length(rank));
	hang->lost_ns = add_saturating(hang->lost_ns, stall_length(rank));
}

/* A breadth-first search against the edges, so the nearest waiters come first. */
static struct hang find_waiters(struct wait_graph *graph, const struct rank *root)
{
	struct hang hang = { root, .since_ns = UNKNOWN, .until_ns = UNKNOWN };

	graph->queue[0] = root;
	graph->nodes[root->index].visit = ++graph->visit;
	for (unsigned int next = 0; next <= hang.count; next++) {
		const struct wait_edge *edge = graph->nodes[graph->queue[next]->index].in;

		for (; edge; edge = edge->next_in) {
			struct wait_node *node = &graph->nodes[edge->from->index];

			hang.named |= !next && edge->awaited->kind != AWAIT_ANYTHING;
			if (node->visit == graph->visit)
				continue;
			node->visit = graph->visit;
			node->path = edge;
			add_waiter(&hang, edge->from);
			graph->queue[hang.count] = edge->from;
		}
	}
	return hang;
}

/* A job with long steps has long silences. One that it has had twice is no hang. */
static bool is_overdue(const struct wait_graph *graph, const struct rank *rank, s64 silence_ns)
{
	return silence_ns >= graph->view->diagnosis->thresholds.overdue_ns &&
	       silence_ns / 2 >= rank->silences_ns[1];
}

static bool is_hang(const struct wait_graph *graph, const struct hang *hang)
{
	const struct rank *root = hang->root;

	if (hang->longest_ns < graph->view->diagnosis->thresholds.overdue_ns ||
	    (!hang->named && (root->left || root->stall.polling || !root->pid)))
		return false;
	return !known(root->active_ns) || is_overdue(graph, root, hang->until_ns - root->active_ns);
}

static bool is_likelier(const struct hang *a, const struct hang *b)
{
	if (!b->root || a->named != b->named)
		return !b->root || a->named;
	if (!a->root->pid != !b->root->pid)
		return a->root->pid;
	if (a->count != b->count)
		return a->count > b->count;
	if (!untaken(a->root) != !untaken(b->root))
		return untaken(a->root);
	return a->root->active_ns < b->root->active_ns;
}

static struct finding *hang_finding(const struct wait_graph *graph, const struct hang *hang)
{
	struct finding *finding = waiting_finding(graph->view, CAUSE_HUNG, hang->since_ns,
						  hang->until_ns);

	finding->severity = SEVERITY_ERROR;
	finding->recovered = RECOVERY_NO;
	finding->lost_ns = hang->lost_ns;
	return finding;
}

static void note_wait(struct finding *finding, const struct wait_edge *edge)
{
	if (edge->to)
		finding_note(finding, edge->from->stall.since_ns, "%s waits in %s for rank %lld",
			     rank_name(edge->from).text, edge->awaited->op, edge->to->number);
	else
		finding_note(finding, edge->from->stall.since_ns, "%s waits in %s",
			     rank_name(edge->from).text, edge->awaited->op);
	finding_name_rank(finding, ROLE_VICTIM, edge->from,
			  (double)stall_length(edge->from) / (double)max64(finding->lost_ns, 1));
}

static void note_root(struct finding *finding, const struct rank *root)
{
	const struct awaited *missed = untaken(root);
	struct rank_name ending = rank_ending(root);

	if (known(root->active_ns))
		finding_note(finding, root->active_ns, "rank %lld posts or completes for the last time",
			     root->number);
	if (*ending.text)
		finding_note(finding, root->ended_ns, "rank %lld %s", root->number, ending.text);
	if (root->stall.polling)
		finding_note(finding, UNKNOWN,
			     "rank %lld is polling with nothing in flight: it may wait for something that is not traced, such as shared memory",
			     root->number);
	else if (missed && missed->peer)
		finding_note(finding, UNKNOWN,
			     "rank %lld has not taken the completion of its %s, though rank %lld has done its part",
			     root->number, missed->op, missed->peer->number);
}

static void report_root(struct wait_graph *graph, const struct rank *root, unsigned int roots)
{
	struct hang hang = find_waiters(graph, root);
	struct finding *finding = hang_finding(graph, &hang);
	const char *what = !root->pid ? "does not answer" : root->left ? "has left the job" :
			   root->stall.polling ? "posts nothing" :
			   root->shows_polling ? "neither posts nor polls" : "has stopped posting";

	finding->party = root->pid ? PARTY_CLIENT : PARTY_UNKNOWN;
	finding->summary = xasprintf("%s %s, and %u rank%s waited for it for %s",
				     rank_name(root).text, what, hang.count,
				     hang.count == 1 ? " has" : "s have",
				     format_duration(hang.longest_ns).text);
	finding_name_rank(finding, ROLE_SOURCE, root, 1);
	note_root(finding, root);
	for (unsigned int i = 1; i <= hang.count && i <= RANKS_LISTED; i++)
		note_wait(finding, graph->nodes[graph->queue[i]->index].path);
	if (!hang.named && !root->shows_polling)
		finding_note(finding, UNKNOWN,
			     "this trace does not show who polls: rank %lld may itself wait, on another of its CQs",
			     root->number);
	if (roots > 1)
		finding_note(finding, UNKNOWN, "%u more rank%s waited for, and wait%s for nobody",
			     roots - 1, roots == 2 ? " is" : "s are", roots == 2 ? "s" : "");
	if (!root->pid)
		finding_set_advice(finding, "record that rank too, and read all ranks together");
}

static bool report_roots(struct wait_graph *graph)
{
	struct hang best = {};
	unsigned int roots = 0;
	const struct rank *rank;

	table_for_each(rank, &graph->view->job->ranks, entry) {
		struct hang hang;

		if (!graph->nodes[rank->index].in || graph->nodes[rank->index].waits)
			continue;
		hang = find_waiters(graph, rank);
		if (!is_hang(graph, &hang))
			continue;
		roots++;
		if (is_likelier(&hang, &best))
			best = hang;
	}
	if (roots)
		report_root(graph, best.root, roots);
	return roots;
}

static bool is_stuck(const struct wait_graph *graph, const struct rank *rank)
{
	/* That it polls is evidence enough, however long its steps are. */
	return graph->nodes[rank->index].waits &&
	       (rank->shows_polling ?
		stall_length(rank) >= graph->view->diagnosis->thresholds.overdue_ns :
		is_overdue(graph, rank, stall_length(rank)));
}

/* A depth-first search, with the path as its stack. Returns a rank on a cycle, or NULL. */
static const struct rank *find_cycle(struct wait_graph *graph, const struct rank *start)
{
	unsigned int depth = 0;

	graph->queue[depth++] = start;
	graph->nodes[start->index].path = NULL;
	graph->nodes[start->index].visit = graph->visit;
	while (depth) {
		struct wait_node *node = &graph->nodes[graph->queue[depth - 1]->index], *next;
		const struct wait_edge *edge = node->path ? node->path->next_out : node->out;

		node->path = edge;
		if (!edge) {
			node->explained = true;
			depth--;
			continue;
		}
		if (!edge->to || edge->awaited->kind == AWAIT_ANYTHING || !is_stuck(graph, edge->to))
			continue;
		next = &graph->nodes[edge->to->index];
		if (next->explained)
			continue;
		if (next->visit == graph->visit)
			return edge->to;
		next->visit = graph->visit;
		next->path = NULL;
		graph->queue[depth++] = edge->to;
	}
	return NULL;
}

static void report_cycle(struct wait_graph *graph, const struct rank *member)
{
	const struct wait_edge *listed[RANKS_LISTED], *sent = NULL;
	const struct wait_edge *edge = graph->nodes[member->index].path;
	unsigned int length = 0;
	struct finding *finding;
	struct hang hang;

	do {
		if (length < RANKS_LISTED)
			listed[length] = edge;
		length++;
		if (edge->awaited->kind == AWAIT_MESSAGE && edge->awaited->peer_is_done)
			sent = edge;
		edge = graph->nodes[edge->to->index].path;
	} while (edge->from != member);

	hang = find_waiters(graph, member);
	add_waiter(&hang, member);
	finding = hang_finding(graph, &hang);
	for (unsigned int i = 0; i < length && i < RANKS_LISTED; i++)
		note_wait(finding, listed[i]);
	if (sent) {
		finding->party = sent->to->shows_polling ? PARTY_NETWORK : PARTY_UNKNOWN;
		finding->summary = xasprintf("a message that %s has posted does not reach %s, and %u ranks have waited for %s",
					     rank_name(sent->to).text, rank_name(sent->from).text,
					     hang.count, format_duration(hang.longest_ns).text);
		finding_set_advice(finding,
				   "check the link between those two ranks' hosts, and that both ranks are running");
		return;
	}
	finding->party = PARTY_CLIENT;
	finding->summary = xasprintf("deadlock: %s waits for %s, in a cycle of %u; %u ranks have waited for %s",
				     rank_name(member).text, rank_name(listed[0]->to).text, length,
				     hang.count, format_duration(hang.longest_ns).text);
	finding_set_advice(finding,
			   "compare the order of these ranks' calls, and their tags: each waits for what the next will do only afterwards");
	if (!member->shows_polling)
		finding_note(finding, UNKNOWN, "this trace does not show whether they were polling");
}

static bool report_deadlock(struct wait_graph *graph)
{
	graph->visit++;
	for (unsigned int i = 0; i < graph->view->count; i++) {
		const struct rank *rank = graph->view->ranks[i];

		if (graph->nodes[rank->index].explained || !is_stuck(graph, rank))
			continue;
		rank = find_cycle(graph, rank);
		if (rank) {
			report_cycle(graph, rank);
			return true;
		}
	}
	return false;
}

/* Sends that get nowhere are "unanswered" already. */
static void report_unknown_peer(struct wait_graph *graph)
{
	for (unsigned int i = 0; i < graph->view->count; i++) {
		const struct rank *rank = graph->view->ranks[i];
		const struct wait_edge *edge = graph->nodes[rank->index].out;
		struct finding *finding;
		struct hang hang;

		while (edge && (edge->to || edge->awaited->kind != AWAIT_MESSAGE))
			edge = edge->next_out;
		if (!edge || !is_stuck(graph, rank))
			continue;
		hang = find_waiters(graph, rank);
		add_waiter(&hang, rank);
		finding = hang_finding(graph, &hang);
		finding->summary = xasprintf("a peer that was not recorded has kept %s waiting for %s",
					     rank_name(rank).text,
					     format_duration(stall_length(rank)).text);
		finding_set_advice(finding, "record every rank, and read them together");
		note_wait(finding, edge);
		return;
	}
}

void report_hangs(const struct job_view *view)
{
	unsigned int count = table_count(&view->job->ranks);
	struct wait_graph graph = {
		.view = view,
		.nodes = xzalloc(count * sizeof(*graph.nodes)),
		.queue = xreallocarray(NULL, count + 1, sizeof(void *)),
	};
	struct wait_edge *edge, *next;

	for (unsigned int i = 0; i < view->count; i++) {
		graph.nodes[view->ranks[i]->index].waits = is_waiting(view->ranks[i]);
		if (graph.nodes[view->ranks[i]->index].waits)
			add_edges(&graph, view->ranks[i]);
	}
	/* Ranks that wait for a deadlock may be idle, or have left: the cycle comes first. */
	if (!report_deadlock(&graph) && !report_roots(&graph))
		report_unknown_peer(&graph);
	for (unsigned int i = 0; i < count; i++)
		LL_FOREACH_SAFE2(graph.nodes[i].out, edge, next, next_out)
			free(edge);
	free(graph.nodes);
	free(graph.queue);
}
