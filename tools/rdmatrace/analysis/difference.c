// SPDX-License-Identifier: GPL-2.0
/*
 * Two tests decide whether latencies differ. Welch's, on the means, sees a
 * slow stretch that leaves the median alone. Mann and Whitney's, on the ranks,
 * sees a shift that one huge outlier would hide from the first.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/difference.h"

const char *change_name(enum change change)
{
	static const char *const names[] = {
		[CHANGE_NOISE] = "within_noise",
		[CHANGE_SLOWER] = "slower",
		[CHANGE_FASTER] = "faster",
		[CHANGE_TOO_FEW] = "too_few",
		[CHANGE_ONLY_BEFORE] = "only_before",
		[CHANGE_ONLY_AFTER] = "only_after",
	};

	return names[change];
}

static double two_sided_p(double z)
{
	return erfc(fabs(z) / M_SQRT2);
}

static double exact_mean(const struct histogram *histogram)
{
	return (double)histogram->sum / (double)histogram->count;
}

static double variance_of_mean(const struct histogram *histogram)
{
	double n = (double)histogram->count, mean = exact_mean(histogram);

	return fmax(histogram->squares - n * mean * mean, 0) / (n - 1) / n;
}

static double welch_p(const struct histogram *a, const struct histogram *b)
{
	double count_a = (double)a->count, count_b = (double)b->count;
	double var_a = variance_of_mean(a), var_b = variance_of_mean(b), var = var_a + var_b;
	double delta = exact_mean(b) - exact_mean(a), freedom, pooled;

	if (var <= 0)
		return delta == 0;
	freedom = var * var / (var_a * var_a / (count_a - 1) + var_b * var_b / (count_b - 1));
	/* A small sample often misses the long tail, and then looks surer than it is. */
	pooled = (var_a * count_a * (count_a - 1) + var_b * count_b * (count_b - 1)) /
		 (count_a + count_b - 2);
	var = fmax(var, pooled / count_a + pooled / count_b);
	/* Wallace's transform of Student's t to a normal deviate. */
	return two_sided_p((8 * freedom + 1) / (8 * freedom + 3) *
			   sqrt(freedom * log1p(delta * delta / var / freedom)));
}

/* Positive if @b's values tend to be the larger. Values in one bucket are ties. */
static double rank_z(const struct histogram *a, const struct histogram *b)
{
	double count_a = (double)a->count, count_b = (double)b->count, n = count_a + count_b;
	double wins = 0, below = 0, ties = 0, var;
	unsigned int i = 0, j = 0;

	while (i < a->used || j < b->used) {
		unsigned int key_a = i < a->used ? a->buckets[i].key : UINT32_MAX;
		unsigned int key_b = j < b->used ? b->buckets[j].key : UINT32_MAX;
		double in_a = key_a <= key_b ? (double)a->buckets[i++].count : 0;
		double in_b = key_b <= key_a ? (double)b->buckets[j++].count : 0;

		wins += in_b * (below + in_a / 2);
		below += in_a;
		ties += pow(in_a + in_b, 3) - (in_a + in_b);
	}
	var = count_a * count_b / 12 * (n + 1 - ties / (n * (n - 1)));
	return var > 0 ? (wins - count_a * count_b / 2) / sqrt(var) : 0;
}

static struct latency_figures figures_of(const struct histogram *histogram)
{
	return (struct latency_figures){
		.count = histogram->count,
		.mean_ns = histogram_mean(histogram),
		.p50_ns = histogram_percentile(histogram, 50),
		.p99_ns = histogram_percentile(histogram, 99),
		.max_ns = histogram_max(histogram),
	};
}

static bool is_large(s64 before, s64 after)
{
	return before != after &&
	       fabs((double)after - (double)before) >= CHANGE_MIN * (double)min64(before, after);
}

struct comparison compare_histograms(const struct histogram *before, const struct histogram *after)
{
	struct comparison result = {
		.before = figures_of(before),
		.after = figures_of(after),
		.change = CHANGE_TOO_FEW,
		.delta_ns = UNKNOWN,
		.p_value = NAN,
	};
	s64 median_delta;
	double z;

	if (!before->count || !after->count) {
		if (before->count || after->count)
			result.change = before->count ? CHANGE_ONLY_BEFORE : CHANGE_ONLY_AFTER;
		return result;
	}
	result.delta_ns = add_saturating(result.after.mean_ns, -result.before.mean_ns);
	if (before->count < SAMPLES_MIN || after->count < SAMPLES_MIN)
		return result;

	result.p_value = welch_p(before, after);
	if (result.p_value >= P_VALUE_MAX ||
	    !is_large(result.before.mean_ns, result.after.mean_ns)) {
		median_delta = add_saturating(result.after.p50_ns, -result.before.p50_ns);
		z = rank_z(before, after);
		if (two_sided_p(z) >= P_VALUE_MAX || (z > 0) != (median_delta > 0) ||
		    !is_large(result.before.p50_ns, result.after.p50_ns)) {
			result.change = CHANGE_NOISE;
			return result;
		}
		result.by_median = true;
		result.delta_ns = median_delta;
		result.p_value = two_sided_p(z);
	}
	result.change = result.delta_ns > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
	return result;
}

/*
 * If no request has a stage, mostly the recording could not see it. Only
 * retries are known not to have happened then.
 */
static struct histogram stage_of_every_request(const struct group *operation, enum stage stage,
					       bool other_has_it)
{
	struct histogram all = {};

	if (!operation)
		return all;
	histogram_merge(&all, &operation->stages[stage]);
	if (all.count || (stage == STAGE_RETRY && other_has_it))
		histogram_add(&all, 0, operation->tally.latency.count - all.count);
	return all;
}

static bool has_stage(const struct group *operation, enum stage stage)
{
	return operation && operation->stages[stage].count;
}

/* The stage that moved furthest the way the whole did, if it makes up a fair part. */
static enum stage leading_stage(const struct operation_change *operation)
{
	const struct comparison *whole = &operation->latency;
	enum stage leading = STAGE_COUNT;
	double most = 0.2;

	for (enum stage stage = 0; is_real_change(whole->change) && stage < STAGE_COUNT; stage++) {
		const struct comparison *part = &operation->stages[stage];
		double delta;

		if (!part->before.count || !part->after.count)
			continue;
		if (whole->by_median)
			delta = (double)part->after.p50_ns - (double)part->before.p50_ns;
		else
			delta = (double)part->after.mean_ns - (double)part->before.mean_ns;
		if (delta / (double)whole->delta_ns > most) {
			most = delta / (double)whole->delta_ns;
			leading = stage;
		}
	}
	return leading;
}

static void add_operation(struct difference *difference, const struct group *before,
			  const struct group *after)
{
	struct operation_change *operation = &difference->operations[difference->count++];
	static const struct histogram empty;

	operation->before = before;
	operation->after = after;
	operation->latency = compare_histograms(before ? &before->tally.latency : &empty,
						after ? &after->tally.latency : &empty);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		struct histogram old = stage_of_every_request(before, stage,
							      has_stage(after, stage));
		struct histogram new = stage_of_every_request(after, stage,
							      has_stage(before, stage));

		operation->stages[stage] = compare_histograms(&old, &new);
		histogram_clear(&old);
		histogram_clear(&new);
	}
	operation->leading_stage = leading_stage(operation);
}

static double time_at_stake(const struct comparison *latency)
{
	return fabs((double)latency->delta_ns) * (double)latency->after.count;
}

static int most_telling_first(const void *left, const void *right)
{
	const struct operation_change *a = left, *b = right;
	bool real_a = is_real_change(a->latency.change), real_b = is_real_change(b->latency.change);
	u64 count_a = a->latency.before.count + a->latency.after.count;
	u64 count_b = b->latency.before.count + b->latency.after.count;

	if (real_a != real_b)
		return real_a ? -1 : 1;
	if (real_a && time_at_stake(&a->latency) != time_at_stake(&b->latency))
		return time_at_stake(&a->latency) > time_at_stake(&b->latency) ? -1 : 1;
	if (count_a != count_b)
		return count_a > count_b ? -1 : 1;
	return strcmp((a->before ?: a->after)->key.name, (b->before ?: b->after)->key.name);
}

static const struct group *counterpart(const struct summary *summary, const struct group *operation)
{
	return statistics_operation(&summary->statistics, operation->key.number,
				    operation->key.name);
}

/* A few calls that come together share one moment's luck, so they don't speak for a run. */
static enum change overall_change(const struct difference *difference)
{
	s64 total_ns = min64(difference->before->statistics.total.latency.sum,
			     difference->after->statistics.total.latency.sum);

	for (unsigned int i = 0; i < difference->count; i++) {
		const struct comparison *latency = &difference->operations[i].latency;

		if (!was_tested(latency))
			continue;
		if (time_at_stake(latency) < WEIGHT_MIN * (double)total_ns)
			return CHANGE_NOISE;
		return latency->change;
	}
	return CHANGE_TOO_FEW;
}

static int by_name(const void *left, const void *right)
{
	const struct group_change *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static int most_lost_first(const void *left, const void *right)
{
	const struct group_change *a = left, *b = right;

	return (a->lost_ns < b->lost_ns) - (a->lost_ns > b->lost_ns) ?: by_name(left, right);
}

static void list_groups(struct difference *difference, const struct summary *run, bool is_after)
{
	for_each_group(group, run->statistics.groups) {
		struct group_change *row = &difference->groups[difference->group_count++];

		row->name = xstrdup(who_name(run->session, group->key, run->statistics.by).text);
		row->lost_ns = is_after ? group->lost_ns : 0;
		tally_merge(is_after ? &row->after : &row->before, &group->tally);
	}
}

static void clear_group(struct group_change *row)
{
	free(row->name);
	histogram_clear(&row->before.latency);
	histogram_clear(&row->after.latency);
}

/* A row that the first run lacks keeps the time that it lost within the second. */
static void compare_group(struct group_change *row)
{
	const struct comparison *latency = &row->latency;

	row->latency = compare_histograms(&row->before.latency, &row->after.latency);
	if (latency->before.count && latency->after.count &&
	    __builtin_mul_overflow(add_saturating(latency->after.mean_ns, -latency->before.mean_ns),
				   latency->after.count, &row->lost_ns))
		row->lost_ns = latency->after.mean_ns > latency->before.mean_ns ? INT64_MAX :
										  -INT64_MAX;
}

/* Two sessions share no object, so their rows are matched by name. */
static void compare_groups(struct difference *difference)
{
	size_t most = (size_t)table_count(&difference->before->statistics.groups) +
		      table_count(&difference->after->statistics.groups);
	struct group_change *rows = xzalloc(most * sizeof(*rows));
	unsigned int count = 0;

	difference->groups = rows;
	list_groups(difference, difference->before, false);
	list_groups(difference, difference->after, true);
	qsort(rows, most, sizeof(*rows), by_name);
	for (size_t i = 0; i < most; i++) {
		struct group_change *same = count ? &rows[count - 1] : NULL;

		if (!same || by_name(same, &rows[i])) {
			rows[count++] = rows[i];
			continue;
		}
		tally_merge(&same->before, &rows[i].before);
		tally_merge(&same->after, &rows[i].after);
		same->lost_ns = add_saturating(same->lost_ns, rows[i].lost_ns);
		clear_group(&rows[i]);
	}
	for (unsigned int i = 0; i < count; i++)
		compare_group(&rows[i]);
	qsort(rows, count, sizeof(*rows), most_lost_first);
	difference->group_count = count;
}

void difference_compute(struct difference *difference, const struct summary *before,
			const struct summary *after)
{
	size_t most = (size_t)table_count(&before->statistics.operations) +
		      table_count(&after->statistics.operations);

	*difference = (struct difference){
		.before = before,
		.after = after,
		.operations = xreallocarray(NULL, most, sizeof(*difference->operations)),
	};
	for_each_group(operation, before->statistics.operations)
		add_operation(difference, operation, counterpart(after, operation));
	for_each_group(operation, after->statistics.operations) {
		if (!counterpart(before, operation))
			add_operation(difference, NULL, operation);
	}
	qsort(difference->operations, difference->count, sizeof(*difference->operations),
	      most_telling_first);
	difference->change = overall_change(difference);
	compare_groups(difference);
}

void difference_clear(struct difference *difference)
{
	for (unsigned int i = 0; i < difference->group_count; i++)
		clear_group(&difference->groups[i]);
	free(difference->groups);
	free(difference->operations);
	*difference = (struct difference){};
}
