// SPDX-License-Identifier: GPL-2.0
/* Follows each connection's signals, and keeps its outages. */
#include <stdlib.h>

#include "analysis/findings/outage.h"

/* Past this, a connection's next outage is added to its last. */
#define OUTAGES_MAX	8192
/* A live diagnosis keeps this many, and all that ended lately: those may be one incident. */
#define RECENT_OUTAGES	32
#define LATELY_NS	(120 * NSEC_PER_SEC)

struct outage_history {
	struct entry entry;
	struct outage *latest;
	/* Symptoms and connects that have not yet come to an outage. */
	struct outage *suspected;
	s64 last_answer_ns;
	bool closed;
};

void diagnosis_forget_old_outages(struct diagnosis *diagnosis)
{
	outages_of(diagnosis)->forgetful = true;
}

static void outage_free(struct outage *outage)
{
	if (!outage)
		return;
	for (unsigned int kind = 0; kind < MARK_KINDS; kind++) {
		free(outage->marks[kind].detail);
		for (unsigned int i = 0; i < MARK_OTHERS; i++)
			free(outage->marks[kind].others[i].text);
	}
	free(outage->connecting_detail);
	impact_clear(&outage->impact);
	impact_clear(&outage->held);
	free(outage);
}

static void clear(void *state)
{
	struct outages *outages = state;
	struct outage *outage;

	while ((outage = outages->list)) {
		outages->list = outage->next;
		outage_free(outage);
	}
	while (outages->histories.oldest) {
		struct outage_history *history =
			container_of(outages->histories.oldest, struct outage_history, entry);

		table_remove(&outages->histories, &history->entry);
		outage_free(history->suspected);
		free(history);
	}
}

static struct outage_history *history_of(struct outages *outages,
					 const struct connection *connection)
{
	struct outage_history *history =
		owner_of(table_find(&outages->histories, 0, (uintptr_t)connection),
			 struct outage_history, entry);

	if (!history) {
		history = xzalloc(sizeof(*history));
		history->last_answer_ns = UNKNOWN;
		table_add(&outages->histories, &history->entry, 0, (uintptr_t)connection);
	}
	return history;
}

s64 outages_last_answer(const struct diagnosis *diagnosis, const struct connection *connection)
{
	return history_of(outages_of(diagnosis), connection)->last_answer_ns;
}

static struct outage *current(struct outage_history *history, const struct signal *signal)
{
	if (history->latest && !history->latest->ended)
		return history->latest;
	if (!history->suspected) {
		history->suspected = xzalloc(sizeof(*history->suspected));
		*history->suspected = (struct outage){
			.connection = signal->connection,
			.start_ns = signal->time_ns,
			.end_ns = UNKNOWN,
			.last_loss_ns = UNKNOWN,
			.last_answer_ns = UNKNOWN,
			.held_since_ns = UNKNOWN,
			.connecting_ns = UNKNOWN,
		};
	}
	return history->suspected;
}

static void mark(struct outage *outage, enum mark_kind kind, const struct signal *signal)
{
	struct mark *mark = &outage->marks[kind];

	if (!mark->count) {
		mark->first_ns = signal->time_ns;
		mark->cause = signal->cause;
		mark->side = signal->side;
	}
	/* A log's repeats come as one signal. */
	mark->count += max64(signal->count, 1);
	mark->last_ns = signal->time_ns;
	outage->start_ns = min_known(outage->start_ns, signal->time_ns);
	if (!signal->detail || !*signal->detail)
		return;
	if (!mark->detail)
		mark->detail = xstrdup(signal->detail);
	else if (kind >= MARK_REJECTED && strcmp(mark->detail, signal->detail) != 0)
		keep_example(mark->others, MARK_OTHERS, signal->time_ns, signal->detail);
}

static struct outage *confirm(struct outages *outages, struct outage_history *history,
			      const struct signal *signal)
{
	struct outage *outage = current(history, signal);

	if (outage != history->suspected)
		return outage;
	history->suspected = NULL;
	if (outages->count >= OUTAGES_MAX && history->latest) {
		outages->overflowed = true;
		outage_free(outage);
		history->latest->ended = false;
		history->latest->recovered = false;
		history->latest->end_ns = UNKNOWN;
		return history->latest;
	}
	outage->earlier = history->latest;
	history->latest = outage;
	DL_APPEND(outages->list, outage);
	outages->count++;
	return outage;
}

static bool went_wrong(const struct outage *outage)
{
	return outage->losses || outage->marks[MARK_REJECTED].count ||
	       outage->marks[MARK_FAILED].count;
}

static void end_attempt(struct outages *outages, struct outage *outage, s64 time_ns)
{
	outages->slowest_connect_ns = max64(outages->slowest_connect_ns,
					    elapsed(outage->connecting_ns, time_ns));
	outage->connecting_ns = UNKNOWN;
}

static void forget_oldest(struct outages *outages, s64 now_ns)
{
	struct outage *oldest = outages->list, **link;

	while (oldest && (!oldest->ended || oldest->earlier))
		oldest = oldest->next;
	if (!oldest || elapsed(oldest->end_ns, now_ns) < LATELY_NS)
		return;
	link = &history_of(outages, oldest->connection)->latest;
	while (*link != oldest)
		link = &(*link)->earlier;
	*link = NULL;
	DL_DELETE(outages->list, oldest);
	outages->count--;
	outage_free(oldest);
}

static void conclude(struct outages *outages, struct outage_history *history,
		     const struct signal *signal)
{
	struct outage *outage = history->latest;

	outage_free(history->suspected);
	history->suspected = NULL;
	history->closed = signal->kind == SIGNAL_CLOSED;
	if (!outage || outage->ended)
		return;
	end_attempt(outages, outage, signal->time_ns);
	outage->ended = true;
	outage->recovered = signal->kind == SIGNAL_CONNECTED;
	outage->end_ns = signal->time_ns;
	if (went_wrong(outage)) {
		if (outages->forgetful && outages->count > RECENT_OUTAGES)
			forget_oldest(outages, signal->time_ns);
		return;
	}
	/* It was only a connect. */
	history->latest = outage->earlier;
	DL_DELETE(outages->list, outage);
	outages->count--;
	outage_free(outage);
}

static void lose(struct outages *outages, struct outage_history *history,
		 const struct signal *signal)
{
	bool is_new = !history->latest || history->latest->ended || !history->latest->losses;
	struct outage *outage = confirm(outages, history, signal);

	history->closed = false;
	if (is_new) {
		if (!outage->losses++)
			outage->last_answer_ns = history->last_answer_ns;
		outage->last_loss_ns = signal->time_ns;
	}
	mark(outage, MARK_LOST, signal);
}

static void begin_attempt(struct outages *outages, struct outage_history *history,
			  const struct signal *signal)
{
	struct outage *outage = confirm(outages, history, signal);

	history->closed = false;
	outage->connecting_ns = known(signal->since_ns) ? signal->since_ns : signal->time_ns;
	free(outage->connecting_detail);
	outage->connecting_detail = signal->detail && *signal->detail ? xstrdup(signal->detail) :
									NULL;
}

static void take_signal(void *state, const struct signal *signal)
{
	static const enum mark_kind symptoms[] = {
		[SIGNAL_COMPLETION_ERROR] = MARK_ERROR,
		[SIGNAL_PEER_CLOSED] = MARK_PEER_CLOSED,
		[SIGNAL_DEVICE_REMOVED] = MARK_REMOVED,
		[SIGNAL_OTHER_CAUSE] = MARK_OTHER,
	};
	struct outages *outages = state;
	struct outage_history *history = history_of(outages, signal->connection);
	struct outage *outage;

	switch (signal->kind) {
	case SIGNAL_FLUSH:
		if (!history->closed)
			mark(current(history, signal),
			     signal->side == SIDE_SERVER ? MARK_SERVER_FLUSH : MARK_CLIENT_FLUSH,
			     signal);
		break;
	case SIGNAL_COMPLETION_ERROR:
	case SIGNAL_PEER_CLOSED:
	case SIGNAL_DEVICE_REMOVED:
	case SIGNAL_OTHER_CAUSE:
		mark(current(history, signal), symptoms[signal->kind], signal);
		break;
	case SIGNAL_LOST:
		lose(outages, history, signal);
		break;
	case SIGNAL_CLOSED:
	case SIGNAL_CONNECTED:
		conclude(outages, history, signal);
		break;
	case SIGNAL_CONNECTING:
		begin_attempt(outages, history, signal);
		break;
	case SIGNAL_CONNECT_REJECTED:
	case SIGNAL_CONNECT_FAILED:
		outage = confirm(outages, history, signal);
		end_attempt(outages, outage, signal->time_ns);
		mark(outage, signal->kind == SIGNAL_CONNECT_FAILED ? MARK_FAILED : MARK_REJECTED,
		     signal);
		break;
	default:
		break;
	}
}

static struct outage *outage_on(const struct outage_history *history,
				const struct request *request)
{
	for (struct outage *outage = history->latest; outage; outage = outage->earlier) {
		if (known(outage->end_ns) && outage->end_ns < request->start_ns)
			break;
		/* With no times to go by, only a resend shows that it was caught. */
		if (!known(outage->start_ns))
			return request->attempts > 1 || !outage->ended ? outage : NULL;
		if (!known(request->end_ns) || request->end_ns >= outage->start_ns)
			return outage;
	}
	return NULL;
}

struct outage *outage_of(struct outages *outages, const struct request *request)
{
	if (!request->connection || request->flags & REQUEST_OPEN_ENDED)
		return NULL;
	return outage_on(history_of(outages, request->connection), request);
}

struct outage *outage_while_held(struct outage *latest, const struct request *request,
				 const struct thresholds *thresholds, s64 *since_ns)
{
	double least_ns = thresholds->slow_factor * (double)thresholds->slow_server_ns;
	s64 from_ns = request->start_ns;
	struct outage *first = NULL;

	/* The family of replies tells of those that timed out. */
	if (!known(from_ns) || request->flags & (REQUEST_NEAR_LOSS | REQUEST_TIMED_OUT))
		return NULL;
	for (unsigned int i = 0; i < request->span_count; from_ns += request->spans[i++].ns) {
		const struct span *span = &request->spans[i];

		for (struct outage *each = latest; span->stage == STAGE_SERVER_EXECUTE && each &&
		     (double)elapsed(from_ns, each->start_ns) >= least_ns; each = each->earlier)
			if (each->start_ns <= from_ns + span->ns)
				first = each;
		if (first)
			break;
	}
	*since_ns = from_ns;
	return first;
}

void outage_add_held(struct outage *outage, const struct request *request, s64 since_ns,
		     s64 lost_ns)
{
	outage->held_since_ns = min_known(outage->held_since_ns, since_ns);
	impact_add(&outage->held, request, lost_ns);
}

static struct outage *first_outage_of(struct outage *outage, const struct request *request)
{
	while (known(request->start_ns) && outage->earlier &&
	       outage->earlier->end_ns >= request->start_ns)
		outage = outage->earlier;
	return outage;
}

/* Requests are handed out a little after they end, and signals at once. */
static void note_large_answer(struct outage *outage, const struct request *request)
{
	while (outage && outage->start_ns > request->end_ns)
		outage = outage->earlier;
	if (outage)
		outage->large_answered = true;
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	struct outages *outages = state;
	struct outage *outage;
	struct outage_history *history;
	s64 since_ns;

	if (!request->connection || request->flags & REQUEST_OPEN_ENDED)
		return false;
	history = history_of(outages, request->connection);
	/* A server that has replied does not know that the reply arrived. */
	if (request->outcome == OUTCOME_OK && is_large(request) &&
	    (request->sides & SIDE_CLIENT || request->chunks[CHUNK_READ].segments ||
	     !outage_on(history, request)))
		note_large_answer(history->latest, request);
	outage = outage_on(history, request);
	if (outage) {
		impact_add(&first_outage_of(outage, request)->impact, request, request->latency_ns);
		outage = outage_while_held(outage, request, &diagnosis->thresholds, &since_ns);
		if (outage)
			outage_add_held(outage, request, since_ns, request->latency_ns);
		return true;
	}
	if (request->outcome != OUTCOME_OK)
		return false;

	history->last_answer_ns = max64(history->last_answer_ns, request->end_ns);
	for (outage = history->latest; outage && outage->start_ns > request->end_ns;
	     outage = outage->earlier)
		if (!outage->earlier || outage->earlier->start_ns < request->end_ns)
			outage->last_answer_ns = max64(outage->last_answer_ns, request->end_ns);
	/* Symptoms that a connection has outlived were not its own. */
	if (history->suspected && known(history->suspected->start_ns) &&
	    request->start_ns > history->suspected->start_ns) {
		outage_free(history->suspected);
		history->suspected = NULL;
	}
	return false;
}

const struct finding_family outage_family = {
	.size = sizeof(struct outages),
	.request = take_request,
	.signal = take_signal,
	.report = outages_report,
	.clear = clear,
};
