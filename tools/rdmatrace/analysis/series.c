// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/histogram.h"
#include "analysis/series.h"

/* How the values of a kind are joined. Of two states, the worse is kept. */
enum joining { JOIN_SUM, JOIN_LEAST, JOIN_MOST };

static const struct measured {
	const char *quantity, *unit;
	enum joining joining;
	double scale;			/* for a sum, of the value per nanosecond */
} kinds[] = {
	[MEASURED_PORT_COUNTER] = { NULL, "/s", JOIN_SUM, 1e9 },
	[MEASURED_MOUNT_COUNTER] = { NULL, "/s", JOIN_SUM, 1e9 },
	[MEASURED_PORT_UP] = { "port is up", "", JOIN_LEAST, 1 },
	[MEASURED_PORT_RATE] = { "link rate", " Gb/s", JOIN_LEAST, 1e-9 },
	[MEASURED_CPU_PRESSURE] = { "CPU pressure", "%", JOIN_SUM, 100 },
	[MEASURED_IO_PRESSURE] = { "I/O pressure", "%", JOIN_SUM, 100 },
	[MEASURED_LATE_WAKEUP] = { "recorder woke late", " ms", JOIN_MOST, 1e-6 },
	[MEASURED_IN_FLIGHT] = { "requests in flight", "", JOIN_MOST, 1 },
};

static s64 join(const struct series *series, s64 a, s64 b)
{
	enum joining joining = kinds[series->total.kind].joining;

	if (joining == JOIN_SUM)
		return add_saturating(a, b);
	return joining == JOIN_LEAST ? min64(a, b) : max64(a, b);
}

static void extend(const struct series *series, struct series_point *point,
		   const struct series_point *next)
{
	point->time_ns = next->time_ns;
	point->value = join(series, point->value, next->value);
}

static void halve(struct series *series)
{
	series->count /= 2;
	for (size_t i = 0; i < series->count; i++) {
		series->points[i] = series->points[2 * i];
		extend(series, &series->points[i], &series->points[2 * i + 1]);
	}
	series->joined *= 2;
}

static void add_point(struct series *series, const struct series_point *point)
{
	if (series->count && series->in_last < series->joined) {
		extend(series, &series->points[series->count - 1], point);
		series->in_last++;
		return;
	}
	if (series->count == SERIES_POINTS_MAX)
		halve(series);
	series->points = xreallocarray(series->points, series->count + 1, sizeof(*point));
	series->points[series->count++] = *point;
	series->in_last = 1;
}

static const char *lasting(const char *name)
{
	return name ? intern_string(name) : NULL;
}

void series_add(struct series_set *set, const struct measurement *measurement)
{
	const char *object = lasting(measurement->object), *name = lasting(measurement->name);
	u64 low = (uintptr_t)name ^ hash64(key_pair(measurement->host, measurement->kind));
	struct series *series = table_get(&set->all, (uintptr_t)object, low);
	struct series_point point = { measurement->since_ns, measurement->time_ns,
				      measurement->value };

	if (measurement->kind >= ARRAY_SIZE(kinds) || !known(point.value))
		return;
	if (measurement->kind == MEASURED_LATE_WAKEUP && known(point.since_ns) &&
	    known(point.time_ns))
		point.value = add_saturating(point.time_ns, -point.since_ns);
	if (series) {
		series->total.value = join(series, series->total.value, point.value);
	} else {
		series = table_new(&set->all, sizeof(*series), SERIES_MAX, (uintptr_t)object, low);
		if (!series) {
			set->left_out++;
			return;
		}
		series->total = *measurement;
		series->total.object = object;
		series->total.name = name;
		series->total.value = point.value;
		series->joined = 1;
	}
	series->total.time_ns = point.time_ns;
	if (known(point.since_ns) && known(point.time_ns))
		add_point(series, &point);
}

void series_clear(struct series_set *set)
{
	struct series *series;

	table_for_each(series, &set->all, entry)
		free(series->points);
	table_delete_all(&set->all);
	set->left_out = 0;
}

bool series_is_state(const struct series *series)
{
	return kinds[series->total.kind].joining != JOIN_SUM &&
	       series->total.kind != MEASURED_LATE_WAKEUP;
}

double series_level(const struct series *series, const struct series_point *point)
{
	const struct measured *kind = &kinds[series->total.kind];
	double level = (double)point->value * kind->scale;

	if (kind->joining != JOIN_SUM)
		return level;
	return level / (double)max64(add_saturating(point->time_ns, -point->since_ns), 1);
}

const char *series_unit(const struct series *series)
{
	return kinds[series->total.kind].unit;
}

const char *series_quantity(const struct series *series)
{
	return kinds[series->total.kind].quantity ?: series->total.name ?: "?";
}
