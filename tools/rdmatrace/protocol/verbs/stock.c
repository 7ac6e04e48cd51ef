// SPDX-License-Identifier: GPL-2.0
/*
 * Receives that are posted ahead: a job has millions, and they complete in order. So a
 * QP keeps only its oldest as a struct work. The rest wait in a ring, at a quarter of
 * the size, and move up one by one. They are always newer than the queue's works.
 */
#include "protocol/verbs/queue.h"

#define RING_FIRST	8

static struct stocked *slot(const struct stock *stock, unsigned int index)
{
	return &stock->ring[(stock->first + index) & (stock->room - 1)];
}

static void grow(struct stock *stock)
{
	unsigned int room = stock->room * 2 ?: RING_FIRST;
	struct stocked *ring = xreallocarray(NULL, room, sizeof(*ring));

	for (unsigned int i = 0; i < stock->count; i++)
		ring[i] = *slot(stock, i);
	free(stock->ring);
	*stock = (struct stock){ .ring = ring, .count = stock->count, .room = room };
}

void stock_add(struct user_state *user, struct stock *stock, const struct work *work)
{
	if (stock->count == stock->room)
		grow(stock);
	*slot(stock, stock->count++) = (struct stocked){
		work->id, work->serial, work->posted_ns, work->tid
	};
	user->stocked++;
}

struct work stock_peek(const struct stock *stock, unsigned int index)
{
	const struct stocked *receive = slot(stock, index);

	return (struct work){
		.id = receive->id,
		.serial = receive->serial,
		.posted_ns = receive->posted_ns,
		.tid = receive->tid,
		.bytes = UNKNOWN,
		.op = "RECV",
		.signalled = true,
	};
}

struct work stock_take(struct user_state *user, struct stock *stock)
{
	struct work work = stock_peek(stock, 0);

	stock->first++;
	stock->count--;
	user->stocked--;
	return work;
}

void stock_clear(struct user_state *user, struct stock *stock)
{
	user->stocked -= stock->count;
	free(stock->ring);
	*stock = (struct stock){};
}
