// SPDX-License-Identifier: GPL-2.0
/*
 * Reads ahead to give every file's times one unit and one origin.
 *
 * A request reaches its server after the client sent it, and is answered before
 * the client has the reply. So each request that two files share bounds the
 * difference of their clocks, and a line is fitted between the bounds. Files
 * are placed outwards from the first: its servers, then their other clients.
 *
 * Example: a client sends at 10.000 s and has the reply at 10.003. The server
 * sees the call at 50.001 and replies at 50.002. Its clock is ahead by 39.999
 * to 40.001 s.
 */
#include <stdlib.h>

#include "protocol/clock_fit.h"
#include "protocol/state.h"

#define TICK_SAMPLES		15
#define SIGHTINGS_MAX		16384
/* Enough for a client among many, since its server keeps only its share anyway. */
#define CLIENT_SIGHTINGS_MIN	512
#define SLACK_ERRORS		4
#define SLACK_MIN_NS		NSEC_PER_MSEC

/* The longest ones, in which the time between two nearby readings matters least. */
struct tick_samples {
	s64 ns[TICK_SAMPLES];
	double ticks_per_ns[TICK_SAMPLES];
	unsigned int count;
};

/* One side of a request: from send to answer, or from arrival to reply. */
struct sighting {
	u64 key;		/* hashed, with the low bit set on the server */
	s64 from_ns, to_ns;
};

/*
 * Keeps the keys that start with @level zero bits. Every file picks the same
 * requests that way, however many it has to leave out.
 */
struct survey {
	struct observer observer;
	struct sighting *sightings;
	size_t count, client_limit;
	unsigned int level;
	enum side sides;
	bool placed;
};

void session_time_sample(struct session *session, s64 ticks, s64 ns)
{
	struct tick_samples *samples = session->tick_samples;
	unsigned int slot = 0;

	if (!samples || ticks <= 0 || ns <= 0)
		return;
	if (samples->count < TICK_SAMPLES) {
		slot = samples->count++;
	} else {
		for (unsigned int i = 1; i < TICK_SAMPLES; i++)
			if (samples->ns[i] < samples->ns[slot])
				slot = i;
		if (samples->ns[slot] >= ns)
			return;
	}
	samples->ns[slot] = ns;
	samples->ticks_per_ns[slot] = (double)ticks / (double)ns;
}

static void measure_ticks(struct session *session, unsigned int index)
{
	struct file *file = &session->files[index];
	struct tick_samples samples = {};

	session->tick_samples = &samples;
	session_preview(session, index, NULL);
	session->tick_samples = NULL;
	source_rewind(file->source);
	if (samples.count) {
		file->placed.ticks_per_ns = median(samples.ticks_per_ns, samples.count);
		file->placed.host->has_time = true;
	}
}

static bool is_sampled(const struct survey *survey, u64 key)
{
	return key <= UINT64_MAX >> survey->level;
}

static void add_sighting(struct survey *survey, u64 key, s64 from_ns, s64 to_ns)
{
	size_t kept = 0;

	if (!known(from_ns) || !known(to_ns) || !is_sampled(survey, key))
		return;
	survey->sides |= key & 1 ? SIDE_SERVER : SIDE_CLIENT;
	if (survey->count < (survey->sides & SIDE_SERVER ? SIGHTINGS_MAX : survey->client_limit)) {
		survey->sightings[survey->count++] = (struct sighting){ key, from_ns, to_ns };
		return;
	}
	if (survey->level == 63)
		return;
	survey->level++;
	for (size_t i = 0; i < survey->count; i++)
		if (is_sampled(survey, survey->sightings[i].key))
			survey->sightings[kept++] = survey->sightings[i];
	survey->count = kept;
}

static void survey_request(struct observer *observer, const struct request *request)
{
	struct survey *survey = container_of(observer, struct survey, observer);
	u64 key = hash64(request->wire_key + request->protocol) & ~1ULL;

	if (!request->wire_key || request->attempts > 1)
		return;
	add_sighting(survey, key, request->sent_ns, request->answered_ns);
	add_sighting(survey, key | 1, request->arrived_ns, request->replied_ns);
}

static int by_key(const void *a, const void *b)
{
	const struct sighting *left = a, *right = b;

	return compare(left->key, right->key);
}

static void take_survey(struct session *session, unsigned int index, struct survey *survey)
{
	struct file *file = &session->files[index];

	survey->observer.request = survey_request;
	survey->client_limit = max64(2 * SIGHTINGS_MAX / session->file_count, CLIENT_SIGHTINGS_MIN);
	survey->sightings = xreallocarray(NULL, SIGHTINGS_MAX, sizeof(struct sighting));
	session_preview(session, index, &survey->observer);
	survey->sightings = xreallocarray(survey->sightings, survey->count + 1,
					  sizeof(struct sighting));
	qsort(survey->sightings, survey->count, sizeof(struct sighting), by_key);
	file->first_time = file->source->info.first_time;
	file->last_time = file->source->info.last_time;
	source_rewind(file->source);
}

static bool is_unique(const struct survey *survey, const struct sighting *sighting)
{
	size_t i = sighting - survey->sightings;

	return (i == 0 || sighting[-1].key != sighting->key) &&
	       (i + 1 == survey->count || sighting[1].key != sighting->key);
}

/* Bounds on @own's clock minus the session's, from the requests that @placed shares. */
static size_t collect_bounds(const struct survey *own, const struct survey *placed,
			     struct clock_bound *bounds)
{
	size_t count = 0;

	for (size_t i = 0; i < own->count; i++) {
		const struct sighting *mine = &own->sightings[i], *theirs;
		struct sighting wanted = { .key = mine->key ^ 1 };
		bool server = mine->key & 1;
		s64 calls, replies;

		theirs = bsearch(&wanted, placed->sightings, placed->count, sizeof(wanted), by_key);
		if (!theirs || !is_unique(own, mine) || !is_unique(placed, theirs))
			continue;
		calls = mine->from_ns - theirs->from_ns;
		replies = mine->to_ns - theirs->to_ns;
		/* No server takes longer over a request than its client waits. */
		if (server ? replies <= calls : calls <= replies)
			bounds[count++] = (struct clock_bound){
				mine->from_ns, min64(calls, replies), max64(calls, replies)
			};
	}
	return count;
}

/* The sources in the order in which they got their place on the session's clock. */
struct placement {
	struct session *session;
	struct survey *surveys;
	struct clock_bound *bounds;
	unsigned int *order;
	unsigned int count;
};

/* Sources of one host have one clock, so they are placed together. */
static void place(struct placement *placement, const struct file *file, const struct clock_fit *fit,
		  bool offset_known)
{
	struct file in_ns = { .clock = { fit->offset_ns, fit->pivot_ns, fit->drift } };
	struct host *host = file->placed.host;

	if (known(host->wall_offset_ns))
		host->wall_offset_ns += fit->offset_ns;
	for (unsigned int i = 0; i < placement->session->file_count; i++) {
		struct file *each = &placement->session->files[i];
		struct survey *survey = &placement->surveys[i];

		if (each->placed.host != host)
			continue;
		each->clock = in_ns.clock;
		each->placed.ticks_per_ns = file->placed.ticks_per_ns;
		each->placed.clock_offset_ns = offset_known ? fit->offset_ns : UNKNOWN;
		each->placed.clock_error_ns = fit->error_ns;
		each->placed.clock_drift_ppm = fit->drift * 1e6;
		for (struct sighting *seen = survey->sightings;
		     seen < survey->sightings + survey->count; seen++) {
			seen->from_ns = file_time(&in_ns, seen->from_ns);
			seen->to_ns = file_time(&in_ns, seen->to_ns);
		}
		survey->placed = true;
		placement->order[placement->count++] = i;
	}
}

static bool may_share_requests(const struct survey *a, const struct survey *b)
{
	return a->sides && b->sides && (a->sides | b->sides) == SIDE_BOTH;
}

/* Places each file that shares requests with file @by, which has its place. */
static void place_by_requests(struct placement *placement, unsigned int by)
{
	struct session *session = placement->session;
	const struct placed_source *base = &session->files[by].placed;
	struct survey *surveys = placement->surveys;

	for (unsigned int own = 0; own < session->file_count; own++) {
		struct clock_fit fit;
		size_t count;

		if (surveys[own].placed || !may_share_requests(&surveys[own], &surveys[by]))
			continue;
		count = collect_bounds(&surveys[own], &surveys[by], placement->bounds);
		if (!count)
			continue;
		fit = clock_fit(placement->bounds, count);
		session->clock_slack_ns = max64(session->clock_slack_ns,
						SLACK_MIN_NS + SLACK_ERRORS * fit.error_ns);
		fit.error_ns = known(base->clock_error_ns) ? fit.error_ns + base->clock_error_ns :
							     UNKNOWN;
		place(placement, &session->files[own], &fit, known(base->clock_offset_ns));
	}
}

/* With no request in common, the wall clock is all there is, and its error is unknown. */
static void place_by_wall_clock(struct placement *placement, const struct file *file)
{
	s64 first = placement->session->hosts->wall_offset_ns;
	s64 own = file->placed.host->wall_offset_ns;
	bool dated = known(first) && known(own);
	struct clock_fit fit = { .offset_ns = dated ? first - own : 0, .error_ns = UNKNOWN };

	place(placement, file, &fit, dated);
}

static void line_up(struct session *session)
{
	struct placement placement = {
		.session = session,
		.surveys = xzalloc(session->file_count * sizeof(struct survey)),
		.bounds = xreallocarray(NULL, SIGHTINGS_MAX, sizeof(struct clock_bound)),
		.order = xreallocarray(NULL, session->file_count, sizeof(unsigned int)),
	};
	unsigned int unplaced = 0;

	for (unsigned int i = 0; i < session->file_count; i++)
		take_survey(session, i, &placement.surveys[i]);
	join_overlapping_sources(session);

	place(&placement, session->files, &(struct clock_fit){}, true);
	for (unsigned int next = 0; placement.count < session->file_count; next++) {
		if (next == placement.count) {
			while (placement.surveys[unplaced].placed)
				unplaced++;
			place_by_wall_clock(&placement, &session->files[unplaced]);
		}
		place_by_requests(&placement, placement.order[next]);
	}

	for (unsigned int i = 0; i < session->file_count; i++)
		free(placement.surveys[i].sightings);
	free(placement.surveys);
	free(placement.bounds);
	free(placement.order);
}

char *clocks_align(struct session *session)
{
	for (unsigned int i = 0; i < session->file_count; i++) {
		struct file *file = &session->files[i];

		if (file->source->info.clock == CLOCK_TICKS)
			measure_ticks(session, i);
		/* A preview lines up the hosts within a source. Several files all get one below. */
		if (file->source->info.machines > 1 && session->file_count == 1) {
			session_preview(session, i, NULL);
			source_rewind(file->source);
		}
		if (file->placed.host->has_time)
			continue;
		if (session->file_count > 1)
			return xasprintf("%s: its trace clock gives order but no time, so it can "
					 "only be read alone",
					 file->source->info.name);
		session->has_time = false;
	}
	if (session->file_count > 1)
		line_up(session);
	return NULL;
}
