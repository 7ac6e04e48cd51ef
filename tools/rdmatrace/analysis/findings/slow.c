// SPDX-License-Identifier: GPL-2.0
/* Finds the stretches in which requests were slow, and rules out harmless ones. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/slow.h"

#define NORMAL_PERCENTILE	10
#define NORMAL_REQUESTS		3
/* Below this many times its normal a request is healthy, and speaks against a stretch. */
#define HEALTHY_FACTOR		3
#define HEALTHY_RUN		64
/* The absolute limits allow for a transfer at 10 MB/s. */
#define NS_PER_BYTE		100
/* A stretch outlasts its requests this many times; a shorter one may be a single hiccup. */
#define GENERATIONS		3
#define LOAD_MARGIN		2
/* Full credits are to blame until round trips grow this much, when something else is full. */
#define FEW_CREDITS		32
#define SATURATED_WITH_FEW	20
#define SATURATED_WITH_MANY	4
#define STRETCHES_MAX		16
/* A stretch is this many times slower than three quarters of all other requests. */
#define CONTRAST		4
/* Or else three quarters of it are this many times slower than nine tenths of them. */
#define SEPARATION		1.5
#define STEPS_PER_DOUBLING	4
#define STEPS			96

enum verdict { UNCLEAR, HEALTHY, SLOW, SLOW_ABSOLUTELY };

struct norm {
	double delay_ns, flight_ns, best_flight_ns, limit_ns;
	u64 requests;
};

/* How many requests took how many times their normal, in logarithmic steps. */
struct spread {
	double requests[STEPS];
};

struct search {
	struct diagnosis *diagnosis;
	enum delay delay;
	struct norm norms[CLASSES_MAX];
	double floor_ns;		/* a shorter delay is not slow, for now */
	struct spread spread;
	struct stretch found[STRETCHES_MAX + 1];
	unsigned int found_count;
	const struct sample **samples;	/* by start */
	unsigned int count;
};

s64 absolute_limit(const struct thresholds *thresholds, enum delay delay)
{
	switch (delay) {
	case DELAY_SERVER:
		return thresholds->slow_server_ns;
	case DELAY_NETWORK:
		return thresholds->slow_network_ns;
	case DELAY_REMOTE:
		return min64(thresholds->slow_server_ns, thresholds->slow_network_ns);
	default:
		return thresholds->slow_queue_ns;
	}
}

static double normal_of(const struct histogram *histogram)
{
	return (double)max64(1, histogram_percentile(histogram, NORMAL_PERCENTILE));
}

static void set_norms(struct search *search)
{
	const struct samples *samples = search->diagnosis->samples;
	bool crosses_wire = search->delay == DELAY_NETWORK || search->delay == DELAY_REMOTE;
	double limit_ns = (double)absolute_limit(&search->diagnosis->thresholds, search->delay);

	for (unsigned int i = 0; i < samples->class_count; i++) {
		const struct class *class = &samples->classes[i];
		/* The server alone sees just the round trip of its RDMA Read. */
		int trips = class->reads && class->sides != SIDE_SERVER ? 2 : 1;

		search->norms[i] = (struct norm){
			.requests = class->delays[search->delay].count,
			.delay_ns = normal_of(&class->delays[search->delay]),
			.flight_ns = normal_of(&class->delays[DELAY_FLIGHT]),
			.best_flight_ns = (double)class->delays[DELAY_FLIGHT].min,
			.limit_ns = crosses_wire ? limit_ns * trips + (double)class->bytes * NS_PER_BYTE :
						   limit_ns,
		};
	}
}

/* Waits that are normally nothing are judged against the request itself. */
static enum verdict judge_wait(const struct search *search, const struct sample *sample)
{
	const struct norm *norm = &search->norms[sample->class];
	double factor = search->diagnosis->thresholds.slow_factor;
	double wait_ns = sample->delays[search->delay], flight_ns = sample->delays[DELAY_FLIGHT];
	double latency_ns = (double)(sample->end_ns - sample->start_ns);

	if (search->delay == DELAY_CREDITS)
		return wait_ns > 2 * flight_ns ? SLOW : wait_ns > 0 ? UNCLEAR : HEALTHY;
	/* The first request in the queue finds no MR; those behind it just wait. */
	if (search->delay == DELAY_MRS)
		return wait_ns >= factor * norm->flight_ns || wait_ns >= norm->limit_ns ? SLOW :
		       latency_ns < HEALTHY_FACTOR * norm->flight_ns ? HEALTHY : UNCLEAR;
	if (wait_ns < flight_ns / HEALTHY_FACTOR)
		return wait_ns < HEALTHY_FACTOR * norm->flight_ns ? HEALTHY : UNCLEAR;
	if (wait_ns >= factor * norm->flight_ns)
		return SLOW;
	/* Where the server is slow throughout, its normal is no measure. */
	if (wait_ns >= flight_ns / 2 && wait_ns >= norm->limit_ns && wait_ns >= factor * norm->delay_ns)
		return SLOW_ABSOLUTELY;
	return UNCLEAR;
}

static enum verdict judge(const struct search *search, const struct sample *sample)
{
	const struct norm *norm = &search->norms[sample->class];
	double delay_ns = sample->delays[search->delay];

	if (delay_ns < 0)
		return UNCLEAR;
	if (delay_ns < search->floor_ns)
		return delay_ns < search->floor_ns / 2 ? HEALTHY : UNCLEAR;
	/* A slow server answers in bursts, and those queue on the wire. */
	if (search->delay == DELAY_NETWORK && delay_ns < sample->delays[DELAY_SERVER] / CONTRAST)
		return HEALTHY;
	if (search->delay >= DELAY_THREADS)
		return judge_wait(search, sample);
	/* A stage that is a small part of a request cannot be what makes it slow. */
	if (delay_ns >= search->diagnosis->thresholds.slow_factor * norm->delay_ns &&
	    delay_ns >= HEALTHY_FACTOR * norm->flight_ns)
		return SLOW;
	if (delay_ns >= norm->limit_ns && norm->delay_ns >= norm->limit_ns)
		return norm->requests >= NORMAL_REQUESTS ? SLOW_ABSOLUTELY : UNCLEAR;
	if (delay_ns < HEALTHY_FACTOR * norm->delay_ns)
		return HEALTHY;
	return delay_ns >= norm->limit_ns ? SLOW : UNCLEAR;
}

static double weight_of(const struct search *search, const struct sample *sample)
{
	return sample_weight(search->diagnosis->samples, sample);
}

static bool in_scope(const struct scope *scope, const struct sample *sample)
{
	return !sample->connection || scope_has(scope, connection_resolve(sample->connection));
}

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

	for (unsigned int i = first; i < search->count && score >= 0 && healthy < HEALTHY_RUN; i++) {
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

	stretch->busy_ns += (double)max64(0, sample->end_ns - max64(sample->start_ns, stretch->end_ns));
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

/* Takes in every request that ran alongside, slow or not. */
static void measure_load(struct stretch *stretch, const struct search *search, unsigned int first)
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
		/* By Little's law, the normal work that was queued on an average connection. */
		if (in_scope(&stretch->scope, sample) && judge(search, sample) != SLOW_ABSOLUTELY)
			stretch->load_ns += weight * fmax(0, sample->delays[search->delay]) *
					    search->norms[sample->class].delay_ns /
					    (stretch->busy_ns + 1) / fmax(1, stretch->scope.count);
	}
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

static void spread_add(struct spread *spread, const struct search *search,
		       const struct sample *sample, double sign)
{
	double times = sample->delays[search->delay] / search->norms[sample->class].delay_ns;
	unsigned int step = (unsigned int)fmin(STEPS - 1, STEPS_PER_DOUBLING * log2(fmax(1, times)));

	if (times >= 0)
		spread->requests[step] += sign * weight_of(search, sample);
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

/* On a busy host, runs of slow requests come about by chance. */
static bool is_jitter(const struct search *search, const struct stretch *stretch,
		      unsigned int first, unsigned int last)
{
	double factor = search->diagnosis->thresholds.slow_factor;
	struct spread inside = {}, outside = search->spread;
	bool affected[CLASSES_MAX] = {};

	if (search->delay > DELAY_THREADS || stretch->absolute >= 0.5)
		return false;
	for (unsigned int i = first; i <= last; i++)
		if (judge(search, search->samples[i]) == SLOW)
			affected[search->samples[i]->class] = true;
	for (unsigned int i = first; i <= last; i++) {
		const struct sample *sample = search->samples[i];

		spread_add(&outside, search, sample, -1);
		if (affected[sample->class] && in_scope(&stretch->scope, sample) &&
		    judge(search, sample) != SLOW_ABSOLUTELY)
			spread_add(&inside, search, sample, 1);
	}
	/* Another incident can spoil the contrast, but jitter is never this steady. */
	return spread_quantile(&inside, 0.5) < CONTRAST * spread_quantile(&outside, 0.75) &&
	       spread_quantile(&inside, 0.25) < fmin(CONTRAST * factor,
						     SEPARATION * spread_quantile(&outside, 0.9));
}

static bool is_own_load(const struct stretch *stretch)
{
	const struct connection *connection = connection_resolve(stretch->scope.first);
	bool many = connection && connection->credits >= FEW_CREDITS;

	if (stretch->delay == DELAY_CREDITS)
		return stretch->flight_ns >
		       stretch->best_flight_ns * (many ? SATURATED_WITH_MANY : SATURATED_WITH_FEW);
	/* With no thread at work, they were not waiting for one. */
	if (stretch->delay == DELAY_THREADS)
		return stretch->executing < 0.5;
	return stretch->delay < DELAY_THREADS && stretch->absolute < 0.5 &&
	       stretch->delay_ns <= LOAD_MARGIN * stretch->load_ns;
}

/* False if @stretch is not worth a word. */
static bool rate(const struct search *search, const struct stretch *stretch, unsigned int samples,
		 enum severity *severity)
{
	const struct thresholds *thresholds = &search->diagnosis->thresholds;
	double factor = thresholds->slow_factor;
	bool extreme = stretch->delay_ns >= factor * factor * stretch->normal_flight_ns;
	bool endless = stretch->delay_ns >= factor * (double)absolute_limit(thresholds, stretch->delay);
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

static void consider(struct search *search, unsigned int first, unsigned int last, bool recovered)
{
	struct stretch *stretch = &search->found[search->found_count];

	*stretch = (struct stretch){ .recovered = recovered };
	measure(stretch, search, first, last);
	if (!rate(search, stretch, count_slow(search, first, last), &stretch->severity))
		return;
	measure_load(stretch, search, first);
	if (is_own_load(stretch) || is_jitter(search, stretch, first, last))
		return;
	qsort(search->found, search->found_count + 1, sizeof(*stretch), by_cost);
	search->found_count += search->found_count < STRETCHES_MAX;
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

/* Goes over a rough stretch again, to part it from the jitter around it. */
static void refine(struct search *search, unsigned int first, unsigned int end)
{
	bool recovered;

	if (search->delay <= DELAY_THREADS)
		search->floor_ns = typical_delay(search, first, end - 1) / HEALTHY_FACTOR;
	for (; first < end; first++) {
		unsigned int start = first;

		if (judge(search, search->samples[first]) < SLOW)
			continue;
		first = min64(stretch_last(search, start, &recovered), end - 1);
		consider(search, start, first, recovered);
	}
	search->floor_ns = 0;
}

static void find_stretches(struct search *search)
{
	const struct stretch *found = search->found;
	bool recovered;

	search->found_count = 0;
	search->spread = (struct spread){};
	for (unsigned int i = 0; search->delay <= DELAY_THREADS && i < search->count; i++)
		spread_add(&search->spread, search, search->samples[i], 1);
	for (unsigned int first = 0; first < search->count; first++) {
		unsigned int start = first;

		if (judge(search, search->samples[first]) < SLOW)
			continue;
		first = stretch_last(search, start, &recovered);
		refine(search, start, first + 1);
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

void slowness_report(struct diagnosis *diagnosis)
{
	const struct samples *samples = diagnosis->samples;
	struct search search = {
		.diagnosis = diagnosis,
		.samples = xreallocarray(NULL, samples->count, sizeof(void *)),
	};

	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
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
