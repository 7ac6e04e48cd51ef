// SPDX-License-Identifier: GPL-2.0
/* Follows each connection's signals, and keeps its outages. */
#include <stdlib.h>

#include "analysis/findings/outage.h"

/* Past this, a connection's next outage is added to its last. */
#define OUTAGES_MAX	2048
/* A live diagnosis keeps this many, and all that ended lately: those may be one incident. */
#define RECENT_OUTAGES	32
#define LATELY_NS	(120 * NSEC_PER_SEC)

struct track {
	struct entry entry;
	struct outage *latest;
	/* Symptoms and connects that have not yet come to an outage. */
	struct outage *brewing;
	s64 last_answer_ns;
	bool closed;
};

struct outages *outages_new(void)
{
	return xzalloc(sizeof(struct outages));
}

void diagnosis_forget_old_outages(struct diagnosis *diagnosis)
{
	diagnosis->outages->forgetful = true;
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
	free(outage);
}

void outages_free(struct outages *outages)
{
	struct outage *outage;

	while ((outage = outages->list)) {
		outages->list = outage->next;
		outage_free(outage);
	}
	while (outages->tracks.oldest) {
		struct track *track = container_of(outages->tracks.oldest, struct track, entry);

		table_remove(&outages->tracks, &track->entry);
		outage_free(track->brewing);
		free(track);
	}
	free(outages);
}

static struct track *track_of(struct outages *outages, const struct connection *connection)
{
	struct track *track = owner_of(table_find(&outages->tracks, 0, (uintptr_t)connection),
				       struct track, entry);

	if (!track) {
		track = xzalloc(sizeof(*track));
		track->last_answer_ns = UNKNOWN;
		table_add(&outages->tracks, &track->entry, 0, (uintptr_t)connection);
	}
	return track;
}

s64 outages_last_answer(struct outages *outages, const struct connection *connection)
{
	return track_of(outages, connection)->last_answer_ns;
}

static struct outage *current(struct track *track, const struct signal *signal)
{
	if (track->latest && !track->latest->ended)
		return track->latest;
	if (!track->brewing) {
		track->brewing = xzalloc(sizeof(*track->brewing));
		*track->brewing = (struct outage){
			.connection = signal->connection,
			.start_ns = signal->time_ns,
			.end_ns = UNKNOWN,
			.last_loss_ns = UNKNOWN,
			.last_answer_ns = UNKNOWN,
			.connecting_ns = UNKNOWN,
		};
	}
	return track->brewing;
}

static void mark(struct outage *outage, enum mark_kind kind, const struct signal *signal)
{
	struct mark *mark = &outage->marks[kind];

	if (!mark->count++) {
		mark->first_ns = signal->time_ns;
		mark->cause = cause_name(signal->cause);
		mark->side = signal->side;
	}
	mark->last_ns = signal->time_ns;
	outage->start_ns = min_known(outage->start_ns, signal->time_ns);
	if (!signal->detail || !*signal->detail)
		return;
	if (!mark->detail)
		mark->detail = xstrdup(signal->detail);
	else if (kind >= MARK_REJECTED && strcmp(mark->detail, signal->detail) != 0)
		keep_example(mark->others, MARK_OTHERS, signal->time_ns, signal->detail);
}

static struct outage *confirm(struct outages *outages, struct track *track,
			      const struct signal *signal)
{
	struct outage *outage = current(track, signal);

	if (outage != track->brewing)
		return outage;
	track->brewing = NULL;
	if (outages->count >= OUTAGES_MAX && track->latest) {
		outage_free(outage);
		track->latest->ended = false;
		track->latest->recovered = false;
		track->latest->end_ns = UNKNOWN;
		return track->latest;
	}
	outage->earlier = track->latest;
	track->latest = outage;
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
	link = &track_of(outages, oldest->connection)->latest;
	while (*link != oldest)
		link = &(*link)->earlier;
	*link = NULL;
	DL_DELETE(outages->list, oldest);
	outages->count--;
	outage_free(oldest);
}

static void conclude(struct outages *outages, struct track *track, const struct signal *signal)
{
	struct outage *outage = track->latest;

	outage_free(track->brewing);
	track->brewing = NULL;
	track->closed = signal->kind == SIGNAL_CLOSED;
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
	track->latest = outage->earlier;
	DL_DELETE(outages->list, outage);
	outages->count--;
	outage_free(outage);
}

static void lose(struct outages *outages, struct track *track, const struct signal *signal)
{
	bool is_new = !track->latest || track->latest->ended || !track->latest->losses;
	struct outage *outage = confirm(outages, track, signal);

	track->closed = false;
	if (is_new) {
		if (!outage->losses++)
			outage->last_answer_ns = track->last_answer_ns;
		outage->last_loss_ns = signal->time_ns;
	}
	mark(outage, MARK_LOST, signal);
}

static void begin_attempt(struct outages *outages, struct track *track, const struct signal *signal)
{
	struct outage *outage = confirm(outages, track, signal);

	track->closed = false;
	outage->connecting_ns = known(signal->since_ns) ? signal->since_ns : signal->time_ns;
	outage->connecting_side = signal->side;
	free(outage->connecting_detail);
	outage->connecting_detail = signal->detail && *signal->detail ? xstrdup(signal->detail) :
									NULL;
}

void outages_signal(struct outages *outages, const struct signal *signal)
{
	static const enum mark_kind symptoms[] = {
		[SIGNAL_COMPLETION_ERROR] = MARK_ERROR,
		[SIGNAL_PEER_CLOSED] = MARK_PEER_CLOSED,
		[SIGNAL_DEVICE_REMOVED] = MARK_REMOVED,
		[SIGNAL_OTHER_CAUSE] = MARK_OTHER,
	};
	struct track *track = track_of(outages, signal->connection);
	struct outage *outage;

	switch (signal->kind) {
	case SIGNAL_FLUSH:
		if (!track->closed)
			mark(current(track, signal),
			     signal->side == SIDE_SERVER ? MARK_SERVER_FLUSH : MARK_CLIENT_FLUSH,
			     signal);
		break;
	case SIGNAL_COMPLETION_ERROR:
	case SIGNAL_PEER_CLOSED:
	case SIGNAL_DEVICE_REMOVED:
	case SIGNAL_OTHER_CAUSE:
		mark(current(track, signal), symptoms[signal->kind], signal);
		break;
	case SIGNAL_LOST:
		lose(outages, track, signal);
		break;
	case SIGNAL_CLOSED:
	case SIGNAL_CONNECTED:
		conclude(outages, track, signal);
		break;
	case SIGNAL_CONNECTING:
		begin_attempt(outages, track, signal);
		break;
	case SIGNAL_CONNECT_REJECTED:
	case SIGNAL_CONNECT_FAILED:
		outage = confirm(outages, track, signal);
		end_attempt(outages, outage, signal->time_ns);
		mark(outage, signal->kind == SIGNAL_CONNECT_FAILED ? MARK_FAILED : MARK_REJECTED,
		     signal);
		break;
	default:
		break;
	}
}

static struct outage *outage_on(const struct track *track, const struct request *request)
{
	for (struct outage *outage = track->latest; outage; outage = outage->earlier) {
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
	return outage_on(track_of(outages, request->connection), request);
}

bool outages_request(struct outages *outages, const struct request *request)
{
	struct outage *outage;
	struct track *track;

	if (!request->connection || request->flags & REQUEST_OPEN_ENDED)
		return false;
	track = track_of(outages, request->connection);
	outage = outage_on(track, request);
	if (outage) {
		toll_add(&outage->toll, request, request->latency_ns);
		return true;
	}
	if (request->outcome != OUTCOME_OK)
		return false;

	track->last_answer_ns = max64(track->last_answer_ns, request->end_ns);
	/* Requests are handed out a little after they end, and signals at once. */
	for (outage = track->latest; outage && outage->start_ns > request->end_ns;
	     outage = outage->earlier)
		if (!outage->earlier || outage->earlier->start_ns < request->end_ns)
			outage->last_answer_ns = max64(outage->last_answer_ns, request->end_ns);
	/* Symptoms that a connection has outlived were not its own. */
	if (track->brewing && known(track->brewing->start_ns) &&
	    request->start_ns > track->brewing->start_ns) {
		outage_free(track->brewing);
		track->brewing = NULL;
	}
	return false;
}
