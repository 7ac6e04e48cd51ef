// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the sources that hold the same events, and so came from one host.
 *
 * Where two files of a host overlap, the one that starts later begins inside
 * the other. So the first events of each source are kept as samples, and each
 * source is then searched for the samples of the others.
 *
 * Example: flight-1 covers 72 s to 93 s, and flight-2 80 s to 99 s. The first
 * events of flight-2 are in flight-1 too, with the same times, threads and
 * values. Another client that was also up for 80 s has none of them. A name
 * would prove less: text has none, and many hosts are called "localhost".
 *
 * Pieces of a log that was rotated or split share no event. There the later one
 * begins just as the earlier ends, and with threads that the earlier has too.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/state.h"

#define SAMPLES_PER_SOURCE	64
/* So many equal events are no coincidence, however many others are missing. */
#define MATCHES_ENOUGH		8
/* Two hosts' uptimes seldom make one trace begin this soon after the other's end. */
#define ADJOINING_NS		(100 * NSEC_PER_MSEC)

enum likeness {
	LIKENESS_NONE,
	LIKENESS_OTHER_VALUES,	/* the same event at the same time, about something else */
	LIKENESS_SAME,
};

struct event_sample {
	s64 time;
	unsigned int source, spec_index;
	s32 pid;
	u32 present;		/* a bit for each of the spec's fields */
	u32 values[EVENT_FIELDS_MAX];
	enum likeness found;	/* in the source that is being searched */
};

/* Bare digits may be a pointer, which the kernel prints hashed, or an id in either base. */
static bool is_printed_bare(const struct event_spec *spec, const char *name)
{
	char value[64];

	snprintf(value, sizeof(value), "{%s:x}", name);
	for (unsigned int i = 0; i < EVENT_PATTERNS_MAX && spec->patterns[i]; i++)
		if (strstr(spec->patterns[i], value))
			return true;
	return false;
}

/* Text and binary disagree on sign and on how strings are cut, so those are left out too. */
static void sample_event(const struct event *event, struct event_sample *sample)
{
	const struct field_spec *fields = event->spec->fields;

	*sample = (struct event_sample){
		.time = event->time, .spec_index = event->spec_index, .pid = event->pid,
	};
	for (unsigned int i = 0; i < EVENT_FIELDS_MAX && fields[i].name; i++) {
		if (fields[i].type != FIELD_NUMBER || fields[i].symbols ||
		    !event_has(event, fields[i].slot) ||
		    is_printed_bare(event->spec, fields[i].name))
			continue;
		sample->present |= BIT(i);
		sample->values[i] = event_number(event, fields[i].slot);
	}
}

static enum likeness likeness_of(const struct event_sample *a, const struct event_sample *b)
{
	if (a->spec_index != b->spec_index || a->pid != b->pid)
		return LIKENESS_NONE;
	for (unsigned int i = 0; i < EVENT_FIELDS_MAX; i++)
		if (a->present & b->present & BIT(i) && a->values[i] != b->values[i])
			return LIKENESS_OTHER_VALUES;
	return LIKENESS_SAME;
}

static const struct event *next_real_event(struct source *source)
{
	const struct event *event;

	while ((event = source_next(source)) && !event->spec)
		;
	return event;
}

static size_t take_samples(struct file *file, unsigned int index, struct event_sample *samples)
{
	const struct event *event;
	size_t count = 0;

	file->whole_microseconds = true;
	while (count < SAMPLES_PER_SOURCE && (event = next_real_event(file->source))) {
		file->whole_microseconds &= event->time % NSEC_PER_USEC == 0;
		sample_event(event, &samples[count]);
		samples[count++].source = index;
	}
	source_rewind(file->source);
	return count;
}

static int by_time(const void *a, const void *b)
{
	const struct event_sample *left = a, *right = b;

	return compare(left->time, right->time);
}

static bool covers(const struct file *file, s64 time)
{
	return known(file->first_time) && time > file->first_time - ROUNDING_NS &&
	       time < file->last_time + ROUNDING_NS;
}

/* @samples are in order of time, so the source is read only as far as the last. */
static void search_source(struct source *source, struct event_sample **samples, size_t count)
{
	const struct event *event;
	struct event_sample seen;
	size_t first = 0;

	while (first < count && (event = next_real_event(source))) {
		while (first < count && samples[first]->time <= event->time - ROUNDING_NS)
			first++;
		if (first == count || samples[first]->time >= event->time + ROUNDING_NS)
			continue;
		sample_event(event, &seen);
		for (size_t i = first; i < count && samples[i]->time < seen.time + ROUNDING_NS; i++)
			samples[i]->found = max64(samples[i]->found, likeness_of(samples[i], &seen));
	}
	source_rewind(source);
}

static bool named_differently(const struct file *a, const struct file *b)
{
	const char *one = host_fact(a->placed.host, "hostname");
	const char *other = host_fact(b->placed.host, "hostname");

	return one && other && strcmp(one, other) != 0;
}

static void join_hosts(struct session *session, const struct file *a, const struct file *b)
{
	struct host *kept = a->placed.host, *dropped = b->placed.host;

	if (dropped < kept) {
		dropped = a->placed.host;
		kept = b->placed.host;
	}
	if (!known(kept->wall_offset_ns))
		kept->wall_offset_ns = dropped->wall_offset_ns;
	for (unsigned int i = 0; i < session->file_count; i++)
		if (session->files[i].placed.host == dropped)
			session->files[i].placed.host = kept;
}

static void find_overlaps_of(struct session *session, unsigned int index,
			     struct event_sample *samples, size_t count)
{
	unsigned int (*found)[LIKENESS_SAME + 1] = xzalloc(session->file_count * sizeof(*found));
	struct event_sample **wanted = xreallocarray(NULL, count + 1, sizeof(void *));
	struct file *file = &session->files[index];
	size_t wanted_count = 0;

	for (struct event_sample *sample = samples; sample < samples + count; sample++) {
		sample->found = LIKENESS_NONE;
		if (session->files[sample->source].placed.host != file->placed.host &&
		    covers(file, sample->time))
			wanted[wanted_count++] = sample;
	}
	if (wanted_count)
		search_source(file->source, wanted, wanted_count);
	for (size_t i = 0; i < wanted_count; i++)
		found[wanted[i]->source][wanted[i]->found]++;

	for (unsigned int i = 0; i < session->file_count; i++) {
		unsigned int same = found[i][LIKENESS_SAME];

		if ((same > found[i][LIKENESS_NONE] || same >= MATCHES_ENOUGH) &&
		    !found[i][LIKENESS_OTHER_VALUES] &&
		    !named_differently(file, &session->files[i]))
			join_hosts(session, file, &session->files[i]);
	}
	free(wanted);
	free(found);
}

static bool has_threads_of(struct source *source, const struct event_sample *samples, size_t count)
{
	const struct event *event;
	u64 found = 0;

	while ((event = next_real_event(source)))
		for (size_t i = 0; i < count && event->pid > 0; i++)
			if (samples[i].pid == event->pid)
				found |= BIT(i);
	source_rewind(source);
	return found && __builtin_popcountll(found) >= min64(count, MATCHES_ENOUGH);
}

/* @samples are those of @later. */
static void find_piece_before(struct session *session, const struct file *later,
			      const struct event_sample *samples, size_t count)
{
	for (struct file *file = session->files; file < session->files + session->file_count; file++)
		if (known(file->first_time) && file->first_time < later->first_time &&
		    file->last_time <= later->first_time &&
		    later->first_time - file->last_time < ADJOINING_NS &&
		    !named_differently(file, later) && has_threads_of(file->source, samples, count))
			join_hosts(session, file, later);
}

/* Closes the holes that joining left, so that hosts are numbered from 0 again. */
static void renumber_hosts(struct session *session)
{
	unsigned int count = 0;

	for (unsigned int old = 0; old < session->host_count; old++) {
		struct host host = session->hosts[old];

		host.source_count = 0;
		for (unsigned int i = 0; i < session->file_count; i++) {
			if (session->files[i].placed.host != &session->hosts[old])
				continue;
			session->files[i].placed.host = &session->hosts[count];
			host.source_count++;
		}
		if (host.source_count)
			session->hosts[count++] = host;
		else
			host_free_facts(&host);
	}
	session->host_count = count;
}

void join_overlapping_sources(struct session *session)
{
	struct event_sample *samples = xreallocarray(NULL, session->file_count,
						     SAMPLES_PER_SOURCE * sizeof(*samples));
	size_t count = 0;

	for (unsigned int i = 0; i < session->file_count; i++) {
		size_t taken = take_samples(&session->files[i], i, samples + count);

		find_piece_before(session, &session->files[i], samples + count, taken);
		count += taken;
	}
	qsort(samples, count, sizeof(*samples), by_time);
	for (unsigned int i = 0; i < session->file_count; i++)
		find_overlaps_of(session, i, samples, count);
	renumber_hosts(session);
	free(samples);
}
