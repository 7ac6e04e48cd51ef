// SPDX-License-Identifier: GPL-2.0
/* Decides whether one request was slow. */
#include <math.h>

#include "analysis/findings/slow.h"

#define NORMAL_PERCENTILE	10
#define NORMAL_REQUESTS		3
/* A stage's normal is at least this much of its request's: a coarse clock can make it 0. */
#define LEAST_SHARE		0.02
/* The absolute limits allow for a transfer at 10 MB/s. */
#define NS_PER_BYTE		100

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

void set_norms(struct search *search)
{
	const struct samples *samples = search->all;
	bool crosses_wire = search->delay == DELAY_NETWORK || search->delay == DELAY_REMOTE;
	double limit_ns = (double)absolute_limit(&search->diagnosis->thresholds, search->delay);

	for (unsigned int i = 0; i < samples->class_count; i++) {
		const struct class *class = &samples->classes[i];
		double flight_ns = normal_of(&class->delays[DELAY_FLIGHT]);
		double transfer_ns = crosses_wire ? (double)class->bytes * NS_PER_BYTE : 0;
		/* The server alone sees just the round trip of its RDMA Read. */
		int trips = class->reads && class->sides != SIDE_SERVER ? 2 : 1;

		search->norms[i] = (struct norm){
			.requests = class->delays[search->delay].count,
			.delay_ns = fmax(normal_of(&class->delays[search->delay]),
					 flight_ns * LEAST_SHARE),
			.best_delay_ns = (double)class->delays[search->delay].min,
			.flight_ns = flight_ns,
			.best_flight_ns = (double)class->delays[DELAY_FLIGHT].min,
			.limit_ns = (crosses_wire ? limit_ns * trips : limit_ns) + transfer_ns,
			.transfer_ns = transfer_ns,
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
	if (wait_ns >= flight_ns / 2 && wait_ns >= norm->limit_ns &&
	    wait_ns >= factor * norm->delay_ns)
		return SLOW_ABSOLUTELY;
	return UNCLEAR;
}

enum verdict judge(const struct search *search, const struct sample *sample)
{
	const struct norm *norm = &search->norms[sample->class];
	double delay_ns = sample->delays[search->delay];

	if (delay_ns < 0)
		return UNCLEAR;
	if (delay_ns < search->floor_ns)
		return delay_ns < search->floor_ns / 2 ? HEALTHY : UNCLEAR;
	/* A slow server answers in bursts, and those queue on the wire. */
	if (search->delay == DELAY_NETWORK &&
	    delay_ns < sample->delays[DELAY_SERVER] / HEALTHY_FACTOR / 2)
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
