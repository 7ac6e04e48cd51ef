// SPDX-License-Identifier: GPL-2.0
/* Finds the stretches in which requests were slow. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/slow.h"

/* This many healthy requests in a row end a stretch. */
#define HEALTHY_RUN		64
/* A stretch outlasts its requests this many times; a shorter one may be a single hiccup. */
#define GENERATIONS		3
#define REFINE_PASSES		3

/*
 * The last sample of the stretch that starts at @first: the point where the
 * slow requests are furthest ahead of the healthy ones that are like them.
 */
static unsigned int stretch_last(const struct search *search, unsigned int first, bool *recovered)
{
	bool affected[CLASSES_MAX] = {};
	double passed[CLASSES_MAX] = {};	/* healthy, of a class not affected so far */
	unsigned int last = first, healthy = 0;
	double score = 0, best = 0;
	struct scope scope = {};

	for (unsigned int i = first; i < search->count && score >= 0 && healthy < HEALTHY_RUN;
	     i++) {
		const struct sample *sample = search->samples[i];
		enum verdict verdict = judge(search, sample);
		double weight = weight_of(search, sample);

		if (verdict >= SLOW) {
			affected[sample->class] = true;
			scope_add(&scope, sample->connection);
			score += weight - passed[sample->class];
			passed[sample->class] = 0;
		} else if (verdict != HEALTHY || !in_scope(&scope, sample)) {
			continue;
		} else if (affected[sample->class]) {
			score -= weight;
			healthy++;
		} else {
			passed[sample->class] += weight;
		}
		if (score > best) {
			best = score;
			last = i;
			healthy = 0;
		}
	}
	*recovered = healthy > 1;
	return last;
}

static void add_slow(struct stretch *stretch, const struct search *search,
		     const struct sample *sample, enum verdict verdict)
{
	const struct norm *norm = &search->norms[sample->class];
	double weight = weight_of(search, sample), delay_ns = sample->delays[search->delay];

	stretch->busy_ns += (double)max64(0, sample->end_ns -
						     max64(sample->start_ns, stretch->end_ns));
	stretch->end_ns = max64(stretch->end_ns, sample->end_ns);
	stretch->slow += weight;
	stretch->absolute += verdict == SLOW_ABSOLUTELY ? weight : 0;
	stretch->delay_ns += weight * delay_ns;
	stretch->normal_ns += verdict == SLOW ? weight * norm->delay_ns : 0;
	stretch->latency_ns += weight * (double)(sample->end_ns - sample->start_ns);
	stretch->flight_ns += weight * sample->delays[DELAY_FLIGHT];
	stretch->normal_flight_ns += weight * norm->flight_ns;
	stretch->best_flight_ns += weight * norm->best_flight_ns;
	scope_add(&stretch->scope, sample->connection);
	if (!stretch->worst || delay_ns > stretch->worst->delays[search->delay])
		stretch->worst = sample;
}

static void measure(struct stretch *stretch, const struct search *search, unsigned int first,
		    unsigned int last)
{
	double *means[] = {
		&stretch->delay_ns, &stretch->normal_ns, &stretch->latency_ns, &stretch->flight_ns,
		&stretch->normal_flight_ns, &stretch->best_flight_ns, &stretch->absolute,
	};

	stretch->delay = search->delay;
	stretch->start_ns = search->samples[first]->start_ns;
	stretch->end_ns = stretch->start_ns;
	for (unsigned int i = first; i <= last; i++) {
		enum verdict verdict = judge(search, search->samples[i]);

		if (verdict >= SLOW)
			add_slow(stretch, search, search->samples[i], verdict);
	}
	for (size_t i = 0; i < ARRAY_SIZE(means); i++)
		*means[i] /= stretch->slow;
	if (stretch->absolute < 1)
		stretch->normal_ns /= 1 - stretch->absolute;
}

/* False if @stretch is not worth a word. */
static bool rate(const struct search *search, const struct stretch *stretch, unsigned int samples,
		 enum severity *severity)
{
	const struct thresholds *thresholds = &search->diagnosis->thresholds;
	double factor = thresholds->slow_factor;
	bool extreme = stretch->delay_ns >= factor * factor * stretch->normal_flight_ns;
	bool endless = stretch->delay_ns >=
		       factor * (double)absolute_limit(thresholds, stretch->delay);
	bool lasting = stretch->busy_ns >= GENERATIONS * stretch->delay_ns ||
		       stretch->delay == DELAY_CREDITS || stretch->delay == DELAY_THREADS;

	*severity = SEVERITY_WARNING;
	if (samples >= thresholds->slow_count && (lasting || extreme || endless))
		return true;
	if (samples > 1 && extreme && endless)
		return true;
	*severity = SEVERITY_INFO;
	return extreme || endless;
}

static int by_cost(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;
	double difference = right->slow * right->delay_ns - left->slow * left->delay_ns;

	if (left->severity != right->severity)
		return left->severity > right->severity ? -1 : 1;
	return (difference > 0) - (difference < 0);
}

static unsigned int count_slow(const struct search *search, unsigned int first, unsigned int last)
{
	unsigned int count = 0;

	while (first <= last)
		count += judge(search, search->samples[first++]) >= SLOW;
	return count;
}

/* False if the stretch is ruled out as harmless. */
static bool consider(struct search *search, unsigned int first, unsigned int last, bool recovered)
{
	struct stretch *stretch = &search->found[search->found_count];

	*stretch = (struct stretch){ .recovered = recovered };
	measure(stretch, search, first, last);
	if (!rate(search, stretch, count_slow(search, first, last), &stretch->severity))
		return true;
	if (stretch_is_harmless(search, stretch, first, last))
		return false;
	qsort(search->found, search->found_count + 1, sizeof(*stretch), by_cost);
	search->found_count += search->found_count < STRETCHES_MAX;
	return true;
}

/* What is much less than this is not part of the same trouble. */
static double typical_delay(const struct search *search, unsigned int first, unsigned int last)
{
	struct histogram delays = {};
	s64 typical_ns;

	for (unsigned int i = first; i <= last; i++)
		if (judge(search, search->samples[i]) >= SLOW)
			histogram_add(&delays, (s64)search->samples[i]->delays[search->delay], 1);
	typical_ns = histogram_percentile(&delays, 75);
	histogram_clear(&delays);
	return (double)typical_ns;
}

/*
 * Goes over a rough stretch again, to part it from the jitter around it. What
 * still looks like jitter may hide something worse, so the floor rises further.
 */
static void refine(struct search *search, unsigned int first, unsigned int end, int passes)
{
	double floor_ns = search->floor_ns;
	bool recovered;

	if (search->delay <= DELAY_THREADS)
		search->floor_ns = fmax(typical_delay(search, first, end - 1) / HEALTHY_FACTOR,
					floor_ns * HEALTHY_FACTOR);
	for (; first < end; first++) {
		unsigned int start = first;

		if (judge(search, search->samples[first]) < SLOW)
			continue;
		first = min64(stretch_last(search, start, &recovered), end - 1);
		search->digging = passes < REFINE_PASSES;
		if (!consider(search, start, first, recovered) && passes > 1 &&
		    search->delay <= DELAY_THREADS)
			refine(search, start, first + 1, passes - 1);
	}
	search->floor_ns = floor_ns;
}

static void find_stretches(struct search *search)
{
	const struct stretch *found = search->found;
	bool recovered;

	search->found_count = 0;
	measure_spread(search);
	for (unsigned int first = 0; first < search->count; first++) {
		unsigned int start = first;

		if (judge(search, search->samples[first]) < SLOW)
			continue;
		first = stretch_last(search, start, &recovered);
		refine(search, start, first + 1, REFINE_PASSES);
	}
	/* Of stray slow requests, only the worst is mentioned. */
	for (unsigned int i = 0; i < search->found_count; i++)
		if (!i || found[i].severity > SEVERITY_INFO)
			stretch_report(search->diagnosis, &found[i]);
}

static int by_start(const void *a, const void *b)
{
	const struct sample *left = *(const struct sample *const *)a;
	const struct sample *right = *(const struct sample *const *)b;

	if (left->start_ns != right->start_ns)
		return left->start_ns < right->start_ns ? -1 : 1;
	return (left->tag > right->tag) - (left->tag < right->tag);
}

void slowness_report(void *state, struct diagnosis *diagnosis)
{
	const struct samples *samples = state;
	struct search search = {
		.diagnosis = diagnosis,
		.all = samples,
		.samples = xreallocarray(NULL, samples->count, sizeof(void *)),
	};

	/* libfabric before the verbs that it is built on. */
	for (unsigned int protocol = PROTOCOL_COUNT; protocol-- > 0;) {
		search.count = 0;
		for (unsigned int i = 0; i < samples->count; i++)
			if (samples->classes[samples->kept[i].class].protocol == protocol)
				search.samples[search.count++] = &samples->kept[i];
		qsort(search.samples, search.count, sizeof(void *), by_start);
		for (search.delay = 0; search.count && search.delay < DELAY_KINDS; search.delay++) {
			set_norms(&search);
			find_stretches(&search);
		}
	}
	free(search.samples);
}
