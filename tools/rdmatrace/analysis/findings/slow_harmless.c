// SPDX-License-Identifier: GPL-2.0
/* Rules out the slow stretches that are no fault: plain load, and jitter. */
#include <math.h>

#include "analysis/findings/slow.h"

#define LOAD_MARGIN		3
#define LOAD_PROBES		32
#define NEIGHBOURS		1024
/* Full credits are to blame until round trips grow this much, when something else is full. */
#define FEW_CREDITS		32
#define SATURATED_WITH_FEW	20
#define SATURATED_WITH_MANY	4
/* A stretch is this many times slower than three quarters of all other requests. */
#define CONTRAST		4
/* Or else three quarters of it are this many times slower than nine tenths of their like. */
#define SEPARATION		1.5

/*
 * The best that a request did stands for no load at all, unless even that was slow.
 * Then only the time that its data takes at the least rate allowed is put down to load.
 */
static double unloaded_delay(const struct norm *norm)
{
	return norm->best_delay_ns < norm->limit_ns / 2 ? norm->best_delay_ns :
							  norm->transfer_ns / LOAD_MARGIN;
}

/* Takes in every request that ran alongside, slow or not. */
static void measure_company(struct stretch *stretch, const struct search *search,
			    unsigned int first)
{
	double length_ns = (double)(stretch->end_ns - stretch->start_ns + 1);

	while (first && search->samples[first - 1]->end_ns > stretch->start_ns)
		first--;
	for (unsigned int i = first; i < search->count; i++) {
		const struct sample *sample = search->samples[i];
		double weight = weight_of(search, sample);

		if (sample->start_ns >= stretch->end_ns)
			break;
		scope_add(&stretch->active, sample->connection);
		stretch->executing += weight * fmax(0, sample->delays[DELAY_SERVER]) / length_ns;
	}
}

/* The unloaded delays of all that shared a stage with @sample, on its connection, summed. */
static double queued_work(const struct search *search, unsigned int index)
{
	const struct sample *sample = search->samples[index];
	unsigned int first = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
	double work_ns = 0;

	for (unsigned int i = first; i < search->count && i < index + NEIGHBOURS; i++) {
		const struct sample *other = search->samples[i];
		s64 shared_ns = min64(sample->end_ns, other->end_ns) -
				max64(sample->start_ns, other->start_ns);

		if (other->start_ns > sample->end_ns)
			break;
		if (shared_ns <= 0 || other->connection != sample->connection)
			continue;
		work_ns += weight_of(search, other) * unloaded_delay(&search->norms[other->class]) *
			   fmax(0, other->delays[search->delay]) / sample_span(other) *
			   (double)shared_ns / sample_span(sample);
	}
	return work_ns;
}

static double mean_queued_work(const struct search *search, unsigned int first, unsigned int last)
{
	unsigned int step = (last - first) / LOAD_PROBES + 1, probes = 0;
	double work_ns = 0;

	for (unsigned int i = first; i <= last; i += step) {
		while (i < last && judge(search, search->samples[i]) < SLOW)
			i++;
		work_ns += queued_work(search, i);
		probes++;
	}
	return probes ? work_ns / probes : 0;
}

static void spread_add(struct spread *spread, const struct search *search,
		       const struct sample *sample, double sign)
{
	double times = sample->delays[search->delay] / search->norms[sample->class].delay_ns;
	unsigned int step = (unsigned int)fmin(STEPS - 1,
					       STEPS_PER_DOUBLING * log2(fmax(1, times)));

	if (times >= 0)
		spread->requests[step] += sign * weight_of(search, sample);
}

void measure_spread(struct search *search)
{
	search->spread = (struct spread){};
	for (unsigned int i = 0; search->delay <= DELAY_THREADS && i < search->count; i++)
		spread_add(&search->spread, search, search->samples[i], 1);
}

static double spread_quantile(const struct spread *spread, double share)
{
	double total = 0, below = 0;
	unsigned int step;

	for (step = 0; step < STEPS; step++)
		total += spread->requests[step];
	for (step = 0; step < STEPS - 1; step++) {
		below += spread->requests[step];
		if (below >= share * total - 0.01)
			break;
	}
	return exp2((double)step / STEPS_PER_DOUBLING);
}

/* Whether few other requests of the @affected classes took nearly as long as @delays. */
static bool stands_apart(const struct search *search, const bool *affected,
			 const struct histogram *delays)
{
	const struct samples *samples = search->all;
	s64 near_ns = (s64)((double)histogram_percentile(delays, 25) / SEPARATION);
	double others = -(double)delays->count,
	       faster = -(double)histogram_count_to(delays, near_ns);

	for (unsigned int i = 0; i < samples->class_count; i++) {
		const struct histogram *all = &samples->classes[i].delays[search->delay];

		if (affected[i]) {
			others += (double)all->count;
			faster += (double)histogram_count_to(all, near_ns);
		}
	}
	return faster >= 0.9 * others;
}

/* On a busy host, runs of slow requests come about by chance. */
static bool is_jitter(const struct search *search, const struct stretch *stretch,
		      unsigned int first, unsigned int last)
{
	double factor = search->diagnosis->thresholds.slow_factor;
	struct spread inside = {}, outside = search->spread;
	bool affected[CLASSES_MAX] = {}, distinct, steady;
	struct histogram delays = {};

	if (search->delay > DELAY_THREADS || stretch->absolute >= 0.5)
		return false;
	for (unsigned int i = first; i <= last; i++)
		if (judge(search, search->samples[i]) == SLOW)
			affected[search->samples[i]->class] = true;
	for (unsigned int i = first; i <= last; i++) {
		const struct sample *sample = search->samples[i];

		spread_add(&outside, search, sample, -1);
		if (!affected[sample->class] || !in_scope(&stretch->scope, sample) ||
		    sample->delays[search->delay] < 0 || judge(search, sample) == SLOW_ABSOLUTELY)
			continue;
		spread_add(&inside, search, sample, 1);
		histogram_add(&delays, (s64)sample->delays[search->delay],
			      llround(weight_of(search, sample)));
	}
	distinct = spread_quantile(&inside, 0.5) >= CONTRAST * spread_quantile(&outside, 0.75) ||
		   stands_apart(search, affected, &delays);
	/* Another incident can spoil the contrast, but jitter is never this steady. */
	steady = spread_quantile(&inside, 0.25) >= CONTRAST * factor;
	histogram_clear(&delays);
	/* The worst of any jitter stands out, so what is dug out of it must be both. */
	return search->digging ? !distinct || !steady : !distinct && !steady;
}

static bool is_own_load(const struct search *search, const struct stretch *stretch,
			unsigned int first, unsigned int last)
{
	const struct connection *connection = connection_resolve(stretch->scope.first);
	bool many = connection && connection->credits >= FEW_CREDITS;

	if (stretch->delay == DELAY_CREDITS)
		return stretch->flight_ns >
		       stretch->best_flight_ns * (many ? SATURATED_WITH_MANY : SATURATED_WITH_FEW);
	/* With no thread at work, they were not waiting for one. */
	if (stretch->delay == DELAY_THREADS)
		return stretch->executing < 0.5;
	return stretch->delay < DELAY_THREADS &&
	       stretch->delay_ns <= LOAD_MARGIN * mean_queued_work(search, first, last);
}

bool stretch_is_harmless(const struct search *search, struct stretch *stretch, unsigned int first,
			 unsigned int last)
{
	measure_company(stretch, search, first);
	return is_own_load(search, stretch, first, last) || is_jitter(search, stretch, first, last);
}
