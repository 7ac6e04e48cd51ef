// SPDX-License-Identifier: GPL-2.0
/*
 * A bucket's upper bound has three decimal digits and a
 * power of ten. Decimal bounds make the counts up to round limits exact.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/histogram.h"

#define DIGITS_MAX	1000
#define KEYS_PER_POWER	350

/*
 * The digits go up in steps of 1 to 200, of 2 to 500, and of 5 to 1000, which
 * keeps a bucket at most 1% wide. Keys number the buckets without gaps.
 */
static unsigned int bucket_key(s64 value)
{
	u64 digits = max64(value, 0);
	unsigned int key = 0;

	for (; digits > DIGITS_MAX; key += KEYS_PER_POWER)
		digits = (digits + 9) / 10;
	return key + min64((s64)digits, min64(100 + ((s64)digits + 1) / 2,
					       250 + ((s64)digits + 4) / 5));
}

static u64 bucket_bound(unsigned int key)
{
	u64 scale = 1;

	for (; key > 100 + KEYS_PER_POWER; key -= KEYS_PER_POWER)
		scale *= 10;
	return scale * max64(key, max64(2 * (key - 100LL), 5 * (key - 250LL)));
}

static u64 bucket_middle(unsigned int key)
{
	return key ? bucket_bound(key) - (bucket_bound(key) - bucket_bound(key - 1)) / 2 : 0;
}

static unsigned int first_bucket_from(const struct histogram *histogram, unsigned int key)
{
	unsigned int low = 0, high = histogram->used;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (histogram->buckets[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void count_in_bucket(struct histogram *histogram, unsigned int key, u64 times)
{
	/* Where most values fall, every bucket is in use, and so needs no search. */
	unsigned int low = key - histogram->unused_below;

	if (low >= histogram->used || histogram->buckets[low].key != key) {
		low = first_bucket_from(histogram, key);
		histogram->unused_below = key - low;
	}
	if (low < histogram->used && histogram->buckets[low].key == key) {
		histogram->buckets[low].count += times;
		return;
	}

	if (histogram->used == histogram->room) {
		histogram->room += histogram->room / 4 + 3;
		histogram->buckets = xreallocarray(histogram->buckets, histogram->room,
						   sizeof(*histogram->buckets));
	}
	memmove(&histogram->buckets[low + 1], &histogram->buckets[low],
		(histogram->used - low) * sizeof(*histogram->buckets));
	histogram->buckets[low] = (struct bucket){ .key = key, .count = times };
	histogram->used++;
}

static void widen_range(struct histogram *histogram, s64 min, s64 max)
{
	histogram->min = histogram->count ? min64(histogram->min, min) : min;
	histogram->max = histogram->count ? max64(histogram->max, max) : max;
}

void histogram_add(struct histogram *histogram, s64 value, u64 times)
{
	s64 total;

	if (!times)
		return;
	if (__builtin_mul_overflow(value, times, &total))
		total = INT64_MAX;
	widen_range(histogram, value, value);
	histogram->count += times;
	histogram->sum = add_saturating(histogram->sum, total);
	histogram->squares += (double)value * (double)value * (double)times;
	count_in_bucket(histogram, bucket_key(value), times);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->count)
		return;
	widen_range(into, from->min, from->max);
	into->count += from->count;
	into->sum = add_saturating(into->sum, from->sum);
	into->squares += from->squares;
	for (unsigned int i = 0; i < from->used; i++)
		count_in_bucket(into, from->buckets[i].key, from->buckets[i].count);
}

void histogram_clear(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){};
}

s64 histogram_percentile(const struct histogram *histogram, double percent)
{
	/* The allowance keeps 99.9% of 1000 from rounding up to the last. */
	u64 rank = (u64)fmax(ceil((double)histogram->count * percent / 100 - 1e-7), 1);
	const struct bucket *bucket = histogram->buckets;
	u64 middle;

	if (!histogram->count)
		return UNKNOWN;
	if (rank >= histogram->count)
		return histogram->max;
	if (rank == 1)
		return histogram->min;

	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	middle = bucket_middle(bucket->key);
	if (middle > INT64_MAX)
		return histogram->max;
	return min64(max64((s64)middle, histogram->min), histogram->max);
}

s64 histogram_mean(const struct histogram *histogram)
{
	return histogram->count ? histogram->sum / (s64)histogram->count : UNKNOWN;
}

s64 histogram_max(const struct histogram *histogram)
{
	return histogram->count ? histogram->max : UNKNOWN;
}

u64 histogram_count_to(const struct histogram *histogram, s64 limit)
{
	unsigned int key = bucket_key(limit);
	u64 count = 0;

	for (unsigned int i = 0; i < histogram->used && histogram->buckets[i].key <= key; i++)
		count += histogram->buckets[i].count;
	return count;
}
