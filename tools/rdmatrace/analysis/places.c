// SPDX-License-Identifier: GPL-2.0
/*
 * Each name in a metric is a series that Prometheus must keep, and a counter must
 * never fall. So only the heaviest places are listed, and a window's requests are
 * added to their place's totals if it is listed then, and else to "(other)".
 *
 * A place's weight is the time that its requests took, halved every minute. One that
 * is not listed takes over from the lightest that is, if it weighs twice as much and
 * that one has had its minute. With room for two jobs:
 *
 *	0:00	a 5 s, b 3 s, c 1 s	a and b are listed; c counts as (other)
 *	0:30	c rises to 20 s		b has not had its minute
 *	1:00				c is listed, and counts from 0; b's series ends
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/places.h"
#include "analysis/slowest.h"
#include "model/protocol_info.h"

#define HALF_LIFE_NS	(60 * NSEC_PER_SEC)
#define TENURE_NS	(60 * NSEC_PER_SEC)
#define IDLE_NS		(900 * NSEC_PER_SEC)
/* A request that fails at once takes no time, and yet its place needs a look. */
#define ERROR_WEIGHT_NS	NSEC_PER_SEC

/* Past the limit, a new name gets the row of the others. */
static struct place_row *row_of(struct places *places, struct place place)
{
	u64 class = key_pair(place.protocol, place.kind << 2 | place.side);
	struct place_row *row = table_get(&places->rows, (uintptr_t)place.name, class);

	if (!row && table_count(&places->rows) >= PLACES_RANKED_MAX) {
		place.name = NULL;
		row = table_get(&places->rows, 0, class);
	}
	if (row)
		return row;
	row = xzalloc(sizeof(*row));
	table_add(&places->rows, &row->entry, (uintptr_t)place.name, class);
	row->place = place;
	row->listed = !place.name;
	return row;
}

static struct place_row *others_of(struct places *places, struct place place)
{
	place.name = NULL;
	return row_of(places, place);
}

static void add_sums(struct place_sums *sums, const struct place_sums *more)
{
	sums->completed += more->completed;
	sums->errors += more->errors;
	sums->retransmits += more->retransmits;
	sums->bytes += more->bytes;
	sums->latency_ns += more->latency_ns;
	sums->pending += more->pending;
	sums->oldest_pending_ns = max64(sums->oldest_pending_ns, more->oldest_pending_ns);
}

void places_add(struct places *places, struct place place, const struct place_sums *delta)
{
	add_sums(&row_of(places, place)->window, delta);
}

static struct place_sums sums_of(const struct request *request)
{
	s64 duration = max64(request_duration(request), 0);
	u64 count = request_weight(request);

	if (request->outcome == OUTCOME_PENDING)
		return (struct place_sums){ .pending = count, .oldest_pending_ns = duration };
	return (struct place_sums){
		.completed = count,
		.errors = request->outcome == OUTCOME_FAILED ? count : 0,
		.retransmits = count * max64((s64)request->attempts - 1, 0),
		.bytes = count * max64(request->bytes, 0),
		.latency_ns = (s64)(count * duration),
	};
}

void places_add_request(struct places *places, const struct request *request)
{
	const struct connection *connection = connection_resolve(request->connection);
	enum protocol_id protocol = request->protocol;
	enum side side = request->sides == SIDE_SERVER ? SIDE_SERVER : SIDE_CLIENT;
	struct place_sums sums = sums_of(request);
	struct place storage = { request->device, PLACE_DISK, protocol, side };
	struct place peer = { NULL, PLACE_PEER, protocol, side };

	if (!protocol_info(protocol)->serves_disks) {
		storage.kind = PLACE_MOUNT;
		storage.name = side == SIDE_SERVER ? request->export : request->mount;
	}
	if (connection)
		peer.name = side == SIDE_SERVER ? connection->client.host : connection->server.host;
	places_add(places, storage, &sums);
	places_add(places, peer, &sums);
	if (request->job)
		places_add(places, (struct place){ request->job, PLACE_JOB, protocol, side }, &sums);
}

static void weigh(struct places *places, s64 now_ns)
{
	double decay = exp2((double)min64(places->closed_ns - now_ns, 0) / HALF_LIFE_NS);
	struct place_row *row;

	table_for_each(row, &places->rows, entry) {
		const struct place_sums *window = &row->window;

		row->weight *= decay;
		row->weight += (double)window->latency_ns + (double)window->oldest_pending_ns +
			       (double)window->errors * ERROR_WEIGHT_NS;
		if (window->completed || window->pending)
			row->active_ns = now_ns;
		else if (row->place.name && now_ns - row->active_ns > IDLE_NS)
			table_delete(&places->rows, row);
	}
}

static int heaviest_first(const void *a, const void *b)
{
	const struct place_row *const *x = a, *const *y = b;

	return ((*x)->weight < (*y)->weight) - ((*x)->weight > (*y)->weight);
}

/* Takes the lightest row that has had its turn off the list, if @rival has earned its room. */
static bool make_room(struct place_row **ranked, unsigned int count, const struct place_row *rival,
		      s64 now_ns)
{
	while (count-- && 2 * ranked[count]->weight < rival->weight) {
		if (ranked[count]->listed && now_ns - ranked[count]->listed_ns >= TENURE_NS) {
			ranked[count]->listed = false;
			return true;
		}
	}
	return false;
}

static void choose_listed(struct places *places, enum place_kind kind, s64 now_ns)
{
	struct place_row **ranked = xreallocarray(NULL, table_count(&places->rows), sizeof(void *));
	unsigned int room = kind == PLACE_JOB ? JOBS_LISTED_MAX : PLACES_LISTED_MAX, count = 0;
	struct place_row *row;

	table_for_each(row, &places->rows, entry) {
		if (row->place.kind == kind && row->place.name) {
			ranked[count++] = row;
			room -= row->listed;
		}
	}
	qsort(ranked, count, sizeof(void *), heaviest_first);
	for (unsigned int i = 0; i < count; i++) {
		row = ranked[i];
		if (row->listed)
			continue;
		if (room)
			room--;
		else if (!make_room(ranked, count, row, now_ns))
			break;
		row->listed = true;
		row->listed_ns = now_ns;
		row->total = (struct place_sums){};
	}
	free(ranked);
}

void places_close_window(struct places *places, s64 now_ns)
{
	struct place_row *row;

	weigh(places, now_ns);
	for (enum place_kind kind = 0; places->rows.oldest && kind < PLACE_KINDS; kind++)
		choose_listed(places, kind, now_ns);
	table_for_each(row, &places->rows, entry) {
		row->total.pending = 0;
		row->total.oldest_pending_ns = 0;
	}
	table_for_each(row, &places->rows, entry) {
		add_sums(row->listed ? &row->total : &others_of(places, row->place)->total,
			 &row->window);
		row->window = (struct place_sums){};
	}
	places->closed_ns = now_ns;
}

void places_clear(struct places *places)
{
	table_delete_all(&places->rows);
}
