// SPDX-License-Identifier: GPL-2.0
/*
 * Merges the sources' events by time, and drops those that come twice.
 *
 * Each host keeps the events of its last microsecond, as text rounds times to
 * that. An event is a repeat if another source has just given one of the same
 * kind from the same thread. Text waits that microsecond, so the copy that is
 * kept is the one with the exact time.
 *
 * Example: trace.dat has a Send at 5.000000400 s, and its text has it at
 * 5.000000. The text's copy is held until 5.000001, and then dropped. A second
 * Send in the text at 5.000000 would be new, as each event explains only one.
 */
#include <stdlib.h>

#include "lib/heap.h"
#include "protocol/state.h"

/* More than a host logs in two microseconds, on hundreds of processors. */
#define RECENT_EVENTS	256

struct recent_event {
	s64 time;
	unsigned int spec_index;
	s32 pid;
	u64 given_by;			/* a bit for each source; far-apart ones share theirs */
};

struct recent_events {
	struct recent_event ring[RECENT_EVENTS];
	u64 count;
};

/* A source's next event. */
struct merge_head {
	s64 order_ns;
	struct file *file;
	struct event *event;
};

struct merge {
	struct recent_events **recent;	/* for each host */
	bool started;
	unsigned int count;
	struct merge_head heads[];
};

static bool is_repeat(struct recent_events *recent, const struct event *event)
{
	u64 source = BIT(event->source_index % 64);
	struct recent_event *match = NULL;

	for (u64 back = 1; back <= recent->count && back <= RECENT_EVENTS; back++) {
		struct recent_event *each = &recent->ring[(recent->count - back) % RECENT_EVENTS];

		if (each->time <= event->time - 2 * ROUNDING_NS)
			break;
		if (!(each->given_by & source) && each->pid == event->pid &&
		    each->spec_index == event->spec_index &&
		    llabs(each->time - event->time) < ROUNDING_NS)
			match = each;
	}
	if (match) {
		match->given_by |= source;
		return true;
	}
	recent->ring[recent->count++ % RECENT_EVENTS] = (struct recent_event){
		event->time, event->spec_index, event->pid, source
	};
	return false;
}

/* Of two sources of a host, whether @a is to be believed first. */
static bool leads(const struct file *a, const struct file *b)
{
	if (llabs(a->first_time - b->first_time) >= ROUNDING_NS)
		return a->first_time < b->first_time;
	if (a->whole_microseconds != b->whole_microseconds)
		return b->whole_microseconds;
	return a < b;
}

/* An older source that is still running either has what this one lost, or says so itself. */
static bool loss_is_covered(const struct session *session, const struct file *file,
			    const struct event *marker)
{
	for (const struct file *other = session->files;
	     other < session->files + session->file_count; other++)
		if (other != file && other->placed.host == file->placed.host &&
		    leads(other, file) && marker->own_time < other->last_time + ROUNDING_NS)
			return true;
	return false;
}

static bool drop_if_repeated(struct session *session, struct file *file, const struct event *event)
{
	struct recent_events **recent = &session->run.merge->recent[event->host];
	struct source_info *info = &file->source->info;

	if (!event->spec) {
		if (!loss_is_covered(session, file, event))
			return false;
		info->lost_gaps--;
		info->lost_events -= max64(event->lost.count, 0);
		return true;
	}
	if (!*recent)
		*recent = xzalloc(sizeof(**recent));
	if (is_repeat(*recent, event)) {
		file->repeats++;
		return true;
	}
	file->gave_events = true;
	return false;
}

static bool comes_before(const struct merge_head *a, const struct merge_head *b)
{
	if (a->order_ns != b->order_ns)
		return a->order_ns < b->order_ns;
	if (a->file->placed.host == b->file->placed.host)
		return leads(a->file, b->file);
	return a->file < b->file;
}

DEFINE_HEAP(heads, struct merge_head, comes_before)

static bool read_head(struct session *session, struct merge_head *head)
{
	const struct file *file = head->file;

	head->event = file_next(session, head->file - session->files);
	if (!head->event)
		return false;
	head->order_ns = head->event->time;
	if (file->placed.host->source_count > 1 && file->whole_microseconds)
		head->order_ns += ROUNDING_NS;
	return true;
}

/* The first head has been handed out, and lasts until its source is read again. */
static void advance_heads(struct session *session, struct merge *merge)
{
	if (merge->started) {
		if (read_head(session, merge->heads))
			heads_sift_down(merge->heads, merge->count, 0);
		else
			heads_pop(merge->heads, merge->count--);
		return;
	}
	merge->started = true;
	for (unsigned int i = 0; i < session->file_count; i++) {
		struct merge_head head = { .file = &session->files[i] };

		if (read_head(session, &head))
			heads_push(merge->heads, merge->count++, head);
	}
}

struct event *merge_next(struct session *session)
{
	struct merge *merge = session->run.merge;

	while (merge->count || !merge->started) {
		const struct merge_head *first = merge->heads;

		advance_heads(session, merge);
		if (merge->count && (first->file->placed.host->source_count == 1 ||
				     !drop_if_repeated(session, first->file, first->event)))
			return first->event;
	}
	return NULL;
}

void merge_start(struct session *session)
{
	session->run.merge = xzalloc(sizeof(struct merge) +
				     session->file_count * sizeof(struct merge_head));
	session->run.merge->recent = xzalloc(session->host_count * sizeof(void *));
	for (struct file *file = session->files; file < session->files + session->file_count;
	     file++) {
		file->repeats = 0;
		file->gave_events = false;
	}
}

void merge_end(struct session *session)
{
	for (unsigned int i = 0; i < session->host_count; i++)
		free(session->run.merge->recent[i]);
	free(session->run.merge->recent);
	free(session->run.merge);
}

/*
 * Events that no protocol reads are only counted, and cannot be compared. They
 * are taken for repeats where the rest of their source is.
 */
u64 session_event_count(const struct session *session)
{
	u64 count = 0;

	for (const struct file *file = session->files; file < session->files + session->file_count;
	     file++)
		if (file->gave_events || !file->repeats)
			count += file->source->info.events - file->repeats;
	return count;
}
