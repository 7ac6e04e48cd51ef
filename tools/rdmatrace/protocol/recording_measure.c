// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the numbers that the recorder read from its host into measurements.
 *
 * Counters are stored as they stood, and a sample leaves out those that have not
 * moved. So a counter's rise took place after its last reading or after the sample
 * before this one, whichever is later:
 *
 *	1.0 s	counters=port mlx5_0/1 out_of_sequence:3
 *	1.5 s	sample=ports
 *	2.0 s	sample=ports
 *	2.0 s	counters=port mlx5_0/1 out_of_sequence:10	+7, from 1.5 s to 2.0 s
 */
#include <string.h>

#include "lib/hash.h"
#include "protocol/recording_state.h"

#define COUNTERS_MAX	262144		/* for each host: 3,000 NFSv4.2 mounts */
#define SPAN_MAX	(INT64_MAX / 4)	/* keeps a difference of times inside 64 bits */

struct counter_history {
	struct counter_history *next;
	const char *name;
	u64 first, last, rise;
	s64 read_ns;
	bool was_reset;
};

/* The counters of a port, a device or a mount. */
struct counter_set {
	UT_hash_handle hh;
	const char *title;		/* "port mlx5_0/1" */
	const char *object;		/* "mlx5_0/1" */
	enum measurement_kind kind;
	struct counter_history *counters;
	bool read_twice;
};

static void measure(struct recorded_host *host, struct measurement measurement)
{
	measurement.host = host->index;
	measurement.time_ns = host->now_ns;
	session_measure(host->session, &measurement);
}

static void measure_state(struct recorded_host *host, enum measurement_kind kind,
			  const char *object, u64 value)
{
	measure(host, (struct measurement){
		.kind = kind,
		.since_ns = host->now_ns,
		.object = object,
		.value = value > INT64_MAX ? INT64_MAX : value,
	});
}

/* For a @value that covers the last @span_ns. */
static void measure_span(struct recorded_host *host, enum measurement_kind kind, u64 span_ns,
			 u64 value)
{
	if (span_ns > SPAN_MAX || value > SPAN_MAX || !known(host->now_ns))
		return;
	measure(host, (struct measurement){
		.kind = kind,
		.since_ns = host->now_ns - (s64)span_ns,
		.value = value,
	});
}

/* Among its counters, bnxt_re lists how many objects exist, and the most that have. */
static bool is_gauge(const char *name)
{
	return !strncmp(name, "active_", strlen("active_")) ||
	       !strncmp(name, "watermark_", strlen("watermark_"));
}

static bool room_for_counter(struct recorded_host *host)
{
	if (host->counter_count < COUNTERS_MAX) {
		host->counter_count++;
		return true;
	}
	session_over_limit(host->session, "counters of one host", COUNTERS_MAX);
	return false;
}

static void note_rise(struct recorded_host *host, struct counter_set *set,
		      struct counter_history *counter, u64 rise)
{
	bool sampled = set->kind == MEASURED_PORT_COUNTER;

	counter->rise += rise;
	measure(host, (struct measurement){
		.kind = set->kind,
		.since_ns = max64(counter->read_ns, sampled ? host->previous_sample_ns : UNKNOWN),
		.object = set->object,
		.name = counter->name,
		.value = rise > INT64_MAX ? INT64_MAX : rise,
	});
}

static void read_counter(struct recorded_host *host, struct counter_set *set, const char *name,
			 u64 value)
{
	struct counter_history *counter;

	LL_SEARCH_SCALAR(set->counters, counter, name, name);
	if (counter) {
		set->read_twice = true;
		counter->was_reset |= value < counter->last;
		if (value > counter->last && !is_gauge(name))
			note_rise(host, set, counter, value - counter->last);
	} else if (room_for_counter(host)) {
		counter = xzalloc(sizeof(*counter));
		counter->name = name;
		counter->first = value;
		LL_APPEND(set->counters, counter);
	} else {
		return;
	}
	counter->last = value;
	counter->read_ns = host->now_ns;
}

static struct counter_set *find_set(struct recorded_host *host, const char *kind,
				    const char *object)
{
	char *text = xasprintf("%s %s", kind, object);
	const char *title = intern_string(text);
	struct counter_set *set;

	free(text);
	HASH_FIND_PTR(host->counter_sets, &title, set);
	if (set || !room_for_counter(host))
		return set;
	set = xzalloc(sizeof(*set));
	set->title = title;
	set->object = intern_string(object);
	set->kind = strcmp(kind, "mount") ? MEASURED_PORT_COUNTER : MEASURED_MOUNT_COUNTER;
	HASH_ADD_PTR(host->counter_sets, title, set);
	return set;
}

/* A name runs up to its colon, since irdma has some with spaces: "RNR sent:7 CRC errors:0". */
void recording_read_counters(struct recorded_host *host, char *value)
{
	const char *kind = strsep(&value, " "), *object = strsep(&value, " ");
	struct counter_set *set = value ? find_set(host, kind, object) : NULL;

	while (set && value) {
		const char *name = strsep(&value, ":");
		u64 number;

		if (fact_number(strsep(&value, " "), &number))
			read_counter(host, set, intern_string(name), number);
	}
}

void recording_read_sample(struct recorded_host *host, char *value)
{
	if (strcmp(value, "ports") != 0)
		return;
	host->previous_sample_ns = host->sample_ns;
	host->sample_ns = host->now_ns;
}

/* A software device claims its network interface's rate, and reaches a small part of it. */
void recording_read_port(struct recorded_host *host, char *value)
{
	const char *port = intern_string(strsep(&value, " ")), *state = strsep(&value, " ");
	u64 rate;

	if (!state)
		return;
	measure_state(host, MEASURED_PORT_UP, port, !strncmp(state, "ACTIVE", strlen("ACTIVE")));
	if (fact_number(strsep(&value, " "), &rate) && rate &&
	    !(value && strstr(value, "software")))
		measure_state(host, MEASURED_PORT_RATE, port, rate);
}

void recording_read_pressure(struct recorded_host *host, char *value)
{
	u64 span_ns, stalled_ns;

	if (!fact_number(strsep(&value, " "), &span_ns))
		return;
	while (value) {
		const char *resource = strsep(&value, ":");

		if (!fact_number(strsep(&value, " "), &stalled_ns))
			continue;
		if (!strcmp(resource, "cpu"))
			measure_span(host, MEASURED_CPU_PRESSURE, span_ns, stalled_ns);
		else if (!strcmp(resource, "io"))
			measure_span(host, MEASURED_IO_PRESSURE, span_ns, stalled_ns);
	}
}

void recording_read_late(struct recorded_host *host, char *value)
{
	u64 late_ns;

	if (fact_number(value, &late_ns))
		measure_span(host, MEASURED_LATE_WAKEUP, late_ns, late_ns);
}

/* "3 on 192.0.2.1, 8 on rnbd0", or "none". */
void recording_read_in_flight(struct recorded_host *host, char *value)
{
	u64 total = 0, count;

	session_set_fact(host->session, host->index,
			 host->in_flight_once ? "in flight at end" : "in flight at start", value);
	host->in_flight_once = true;
	while (value) {
		char *item = strsep(&value, ",");

		item += *item == ' ';
		if (!fact_number(strsep(&item, " "), &count) || !item ||
		    strncmp(item, "on ", strlen("on ")) != 0)
			continue;
		measure_state(host, MEASURED_IN_FLIGHT, intern_string(item + strlen("on ")), count);
		total += count;
	}
	measure_state(host, MEASURED_IN_FLIGHT, NULL, total);
}

static void list_change(struct fact_list *list, const struct counter_history *counter)
{
	if (is_gauge(counter->name)) {
		if (counter->last != counter->first)
			fact_list_add(list, "%s %+lld", counter->name,
				      (s64)(counter->last - counter->first));
	} else if (counter->was_reset) {
		fact_list_add(list, "%s was reset", counter->name);
	} else if (counter->rise) {
		fact_list_add(list, "%s +%llu", counter->name, counter->rise);
	}
}

void recording_publish_counters(struct recorded_host *host)
{
	struct fact_list list = {};

	for (struct counter_set *set = host->counter_sets; set; set = set->hh.next) {
		if (!set->read_twice)
			continue;
		for (struct counter_history *each = set->counters; each; each = each->next)
			list_change(&list, each);
		fact_list_publish(&list, host, set->title, "no counter rose");
	}
}

void recording_free_counters(struct recorded_host *host)
{
	struct counter_set *set = host->counter_sets, *next_set;
	struct counter_history *counter, *next;

	HASH_CLEAR(hh, host->counter_sets);
	for (; set; set = next_set) {
		next_set = set->hh.next;
		LL_FOREACH_SAFE(set->counters, counter, next)
			free(counter);
		free(set);
	}
}
