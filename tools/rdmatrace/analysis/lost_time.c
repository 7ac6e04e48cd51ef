// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"
#include "analysis/lost_time.h"
#include "analysis/slowest.h"

#define SLOW_FACTOR	2
#define SAMPLES_ENOUGH	20
/* Past this, new servers are judged by all servers' normal. */
#define KINDS_MAX	8192

struct like_requests {
	struct entry entry;
	struct like_requests *on_all_servers;	/* NULL if this is that */
	struct histogram latency;
	s64 normal_ns;
};

struct latency_bin {
	struct entry entry;
	const struct like_requests *kind;
	u64 count;
	s64 sum_ns;
};

static unsigned int power_of_two(s64 value)
{
	return value > 0 ? 64 - __builtin_clzll(value) : 0;
}

static struct like_requests *get_kind(struct table *kinds, unsigned int limit, u64 high, u64 low)
{
	return table_get(kinds, high, low) ?:
	       table_new(kinds, sizeof(struct like_requests), limit, high, low);
}

static struct like_requests *kind_of(struct table *kinds, const struct request *request)
{
	const char *server = request->connection ? request->connection->server.host : NULL;
	struct like_requests *all, *own;

	all = get_kind(kinds, KINDS_MAX, (uintptr_t)intern_string(request->op),
		       key_pair(request->protocol, power_of_two(request->bytes) / 2)) ?:
	      get_kind(kinds, UINT32_MAX, 0, 0);
	own = server ? get_kind(kinds, KINDS_MAX, (uintptr_t)all, (uintptr_t)server) : NULL;
	if (own)
		own->on_all_servers = all;
	return own ?: all;
}

static void add_to_bin(struct table *bins, const struct like_requests *kind, u64 power, u64 count,
		       s64 sum_ns)
{
	struct latency_bin *bin = table_get(bins, (uintptr_t)kind, power) ?:
				  table_new(bins, sizeof(*bin), UINT32_MAX, (uintptr_t)kind, power);

	bin->kind = kind;
	bin->count += count;
	bin->sum_ns = add_saturating(bin->sum_ns, sum_ns);
}

void lost_time_add(struct table *kinds, struct table *bins, const struct request *request)
{
	s64 took = request_duration(request);
	struct like_requests *kind;

	if (!known(took) || request->flags & (REQUEST_OPEN_ENDED | REQUEST_UPPER_BOUND))
		return;
	kind = kind_of(kinds, request);
	add_to_bin(bins, kind, power_of_two(took), 1, took);
	for (; kind && request->outcome == OUTCOME_OK; kind = kind->on_all_servers)
		histogram_add(&kind->latency, took, 1);
}

void lost_time_move(struct table *into, struct table *from)
{
	const struct latency_bin *bin;

	table_for_each(bin, from, entry)
		add_to_bin(into, bin->kind, bin->entry.key[1], bin->count, bin->sum_ns);
	table_delete_all(from);
}

/* A kind on all servers is older than that on any one, and so is settled first. */
void lost_time_settle(struct table *kinds, s64 fallback_ns)
{
	struct like_requests *kind;

	table_for_each(kind, kinds, entry) {
		s64 median = histogram_percentile(&kind->latency, 50);
		bool enough = kind->latency.count >= SAMPLES_ENOUGH;

		if (kind->on_all_servers)
			kind->normal_ns = min_known(enough ? median : UNKNOWN,
						    kind->on_all_servers->normal_ns);
		else
			kind->normal_ns = enough ? median : max64(min_known(median, fallback_ns), 0);
	}
}

s64 lost_time_of(const struct table *bins)
{
	const struct latency_bin *bin;
	s64 lost = 0;

	table_for_each(bin, bins, entry) {
		s64 normal = bin->kind->normal_ns, count = (s64)bin->count;

		if (bin->sum_ns / count / SLOW_FACTOR > normal)
			lost = add_saturating(lost, bin->sum_ns - count * normal);
	}
	return lost;
}

void lost_time_free_kinds(struct table *kinds)
{
	struct like_requests *kind;

	table_for_each(kind, kinds, entry)
		histogram_clear(&kind->latency);
	table_delete_all(kinds);
}
