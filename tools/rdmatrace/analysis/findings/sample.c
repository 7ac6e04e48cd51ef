// SPDX-License-Identifier: GPL-2.0
/*
 * A trace's normal is known only at its end, so requests must be kept until
 * then. Past a limit this keeps them with a chance in proportion to their
 * latency (priority sampling), so that a short incident in a long trace stays
 * whole, and weights make up for the rest.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/sample.h"

#define SAMPLES_MAX	16384
#define SMALLEST_CLASS	2048

static void clear(void *state)
{
	struct samples *samples = state;

	for (unsigned int i = 0; i < samples->class_count; i++)
		for (unsigned int delay = 0; delay < DELAY_COUNT; delay++)
			histogram_clear(&samples->classes[i].delays[delay]);
	free(samples->kept);
}

static struct class *class_of(struct samples *samples, const struct request *request)
{
	s64 bytes = known(request->bytes) ? request->bytes :
		    max64(request->chunks[CHUNK_READ].bytes, request->chunks[CHUNK_WRITE].bytes);
	bool reads = known(request->stage_ns[STAGE_RDMA_READ]) ||
		     request->chunks[CHUNK_READ].segments;
	struct class *class = samples->classes;
	unsigned int size = 0;

	for (s64 rest = bytes / SMALLEST_CLASS; rest > 0; rest /= 4)
		size++;
	while (class < samples->classes + samples->class_count &&
	       (class->size != size || class->reads != reads || class->sides != request->sides ||
		class->protocol != request->protocol ||
		(class->op != request->op && strcmp(class->op, request->op) != 0)))
		class++;
	if (class == samples->classes + CLASSES_MAX)
		return NULL;
	if (class == samples->classes + samples->class_count) {
		class->protocol = request->protocol;
		class->sides = request->sides;
		class->op = request->op;
		class->size = size;
		class->reads = reads;
		samples->class_count++;
	}
	class->bytes = max64(class->bytes, bytes);
	return class;
}

static s64 sum_known(s64 a, s64 b)
{
	return known(a) && known(b) ? a + b : max64(a, b);
}

static void split_delays(const struct request *request, s64 *delays)
{
	const s64 *stages = request->stage_ns;

	delays[DELAY_SERVER] = stages[STAGE_SERVER_EXECUTE];
	delays[DELAY_NETWORK] =
		sum_known(sum_known(stages[STAGE_TO_SERVER], stages[STAGE_TO_CLIENT]),
			  sum_known(stages[STAGE_NETWORK], stages[STAGE_RDMA_READ]));
	delays[DELAY_REMOTE] = stages[STAGE_REMOTE];
	delays[DELAY_THREADS] = protocol_info(request->protocol)->has_server_threads ?
				stages[STAGE_SERVER_QUEUE] : UNKNOWN;
	delays[DELAY_CREDITS] = request->credit_wait_ns;
	delays[DELAY_MRS] = request->mr_wait_ns;
	delays[DELAY_FLIGHT] = request->latency_ns - max64(0, stages[STAGE_CLIENT_QUEUE]) -
			       max64(0, stages[STAGE_CLIENT_FINISH]);
}

static void sift_up(struct sample *heap, unsigned int at, const struct sample *sample)
{
	for (; at && heap[(at - 1) / 2].priority > sample->priority; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = *sample;
}

static void replace_least(struct sample *heap, const struct sample *sample)
{
	unsigned int at = 0, child;

	for (; (child = 2 * at + 1) < SAMPLES_MAX; at = child) {
		child += child + 1 < SAMPLES_MAX && heap[child + 1].priority < heap[child].priority;
		if (heap[child].priority >= sample->priority)
			break;
		heap[at] = heap[child];
	}
	heap[at] = *sample;
}

static void keep(struct samples *samples, const struct sample *sample)
{
	if (samples->count < SAMPLES_MAX) {
		sift_up(samples->kept, samples->count++, sample);
		return;
	}
	samples->cutoff = fmaxf(samples->cutoff, fminf(sample->priority, samples->kept->priority));
	if (sample->priority > samples->kept->priority)
		replace_least(samples->kept, sample);
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	struct samples *samples = state;
	struct class *class = class_of(samples, request);
	struct sample sample = {
		.start_ns = request->start_ns,
		.end_ns = request->start_ns + request->latency_ns,
		.tag = request->tag,
		.salt = request->salt,
		.connection = request->connection,
	};
	/* Evenly spread over (0, 1], and the same on every run. */
	double lot = (double)((hash64(request->salt + request->tag) >> 32) + 1) / (double)BIT(32);
	s64 delays[DELAY_COUNT];

	if (!class)
		return true;
	samples->kept = samples->kept ?: xreallocarray(NULL, SAMPLES_MAX, sizeof(sample));
	split_delays(request, delays);
	for (unsigned int delay = 0; delay < DELAY_COUNT; delay++) {
		sample.delays[delay] = known(delays[delay]) ? (float)delays[delay] : -1;
		if (known(delays[delay]) && delay != DELAY_CREDITS && delay != DELAY_MRS)
			histogram_add(&class->delays[delay], delays[delay], 1);
	}
	sample.class = class - samples->classes;
	sample.priority = (float)(sample_span(&sample) / lot);
	keep(samples, &sample);
	return true;
}

double sample_weight(const struct samples *samples, const struct sample *sample)
{
	return fmax(1, samples->cutoff / sample_span(sample));
}

const struct finding_family slowness_family = {
	.size = sizeof(struct samples),
	.request = take_request,
	.report = slowness_report,
	.clear = clear,
};
