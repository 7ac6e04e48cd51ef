// SPDX-License-Identifier: GPL-2.0
/* Reads ahead to give every file's times one unit and one origin. */
#include <stdlib.h>

#include "protocol/clock_fit.h"
#include "protocol/state.h"

#define TICK_SAMPLES		15
#define SIGHTINGS_MAX		16384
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
	size_t count;
	unsigned int level;
	bool placed;
	s64 first_time, last_time;
	u64 events;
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
	if (survey->count < SIGHTINGS_MAX) {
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

	return (left->key > right->key) - (left->key < right->key);
}

static void take_survey(struct session *session, unsigned int index, struct survey *survey)
{
	struct source *source = session->files[index].source;

	survey->observer.request = survey_request;
	survey->sightings = xreallocarray(NULL, SIGHTINGS_MAX, sizeof(*survey->sightings));
	session_preview(session, index, &survey->observer);
	qsort(survey->sightings, survey->count, sizeof(*survey->sightings), by_key);
	survey->first_time = source->info.first_time;
	survey->last_time = source->info.last_time;
	survey->events = source->info.events;
	source_rewind(source);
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

static void place(struct file *file, struct survey *survey, const struct clock_fit *fit)
{
	struct file in_ns = { .clock = { fit->offset_ns, fit->pivot_ns, fit->drift } };

	file->clock = in_ns.clock;
	file->placed.clock_offset_ns = fit->offset_ns;
	file->placed.clock_error_ns = fit->error_ns;
	file->placed.clock_drift_ppm = fit->drift * 1e6;
	if (known(file->placed.host->wall_offset_ns))
		file->placed.host->wall_offset_ns += fit->offset_ns;
	for (size_t i = 0; i < survey->count; i++) {
		survey->sightings[i].from_ns = file_time(&in_ns, survey->sightings[i].from_ns);
		survey->sightings[i].to_ns = file_time(&in_ns, survey->sightings[i].to_ns);
	}
	survey->placed = true;
}

/* Places one more file by the requests that it shares with one already placed. */
static bool place_by_requests(struct session *session, struct survey *surveys,
			      struct clock_bound *bounds)
{
	for (unsigned int own = 0; own < session->file_count; own++) {
		for (unsigned int by = 0; by < session->file_count && !surveys[own].placed; by++) {
			struct clock_fit fit;
			size_t count;
			s64 inherited;

			if (!surveys[by].placed)
				continue;
			count = collect_bounds(&surveys[own], &surveys[by], bounds);
			if (!count)
				continue;
			fit = clock_fit(bounds, count);
			session->clock_slack_ns = max64(session->clock_slack_ns,
							SLACK_MIN_NS + SLACK_ERRORS * fit.error_ns);
			inherited = session->files[by].placed.clock_error_ns;
			fit.error_ns = known(inherited) ? fit.error_ns + inherited : UNKNOWN;
			place(&session->files[own], &surveys[own], &fit);
			if (!known(session->files[by].placed.clock_offset_ns))
				session->files[own].placed.clock_offset_ns = UNKNOWN;
			return true;
		}
	}
	return false;
}

/* With no request in common, the wall clock is all there is, and its error is unknown. */
static void place_by_wall_clock(struct session *session, unsigned int index, struct survey *survey)
{
	struct file *file = &session->files[index];
	s64 first = session->files->placed.host->wall_offset_ns;
	bool dated = known(first) && known(file->placed.host->wall_offset_ns);
	struct clock_fit fit = {
		.offset_ns = dated ? first - file->placed.host->wall_offset_ns : 0,
		.error_ns = UNKNOWN,
	};

	place(file, survey, &fit);
	if (!dated)
		file->placed.clock_offset_ns = UNKNOWN;
}

static char *find_twins(const struct session *session, const struct survey *surveys)
{
	for (unsigned int i = 1; i < session->file_count; i++)
		for (unsigned int j = 0; j < i; j++)
			if (surveys[i].events && surveys[i].events == surveys[j].events &&
			    surveys[i].first_time == surveys[j].first_time &&
			    surveys[i].last_time == surveys[j].last_time)
				return xasprintf("%s and %s are the same recording; give only one",
						 session->files[j].source->info.name,
						 session->files[i].source->info.name);
	return NULL;
}

static char *line_up(struct session *session)
{
	struct survey *surveys = xzalloc(session->file_count * sizeof(*surveys));
	struct clock_bound *bounds = xreallocarray(NULL, SIGHTINGS_MAX, sizeof(*bounds));
	char *error;

	for (unsigned int i = 0; i < session->file_count; i++)
		take_survey(session, i, &surveys[i]);
	error = find_twins(session, surveys);

	surveys[0].placed = true;
	for (unsigned int i = 1; i < session->file_count; i++) {
		while (place_by_requests(session, surveys, bounds))
			;
		if (!surveys[i].placed)
			place_by_wall_clock(session, i, &surveys[i]);
	}

	for (unsigned int i = 0; i < session->file_count; i++)
		free(surveys[i].sightings);
	free(surveys);
	free(bounds);
	return error;
}

char *clocks_align(struct session *session)
{
	for (unsigned int i = 0; i < session->file_count; i++) {
		struct file *file = &session->files[i];

		if (file->source->info.clock == CLOCK_TICKS)
			measure_ticks(session, i);
		if (file->placed.host->has_time)
			continue;
		if (session->file_count > 1)
			return xasprintf("%s: its trace clock gives order but no time, so it can "
					 "only be read alone",
					 file->source->info.name);
		session->has_time = false;
	}
	return session->file_count > 1 ? line_up(session) : NULL;
}
