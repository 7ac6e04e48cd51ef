// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the rank that an operation's peer is, and tells the job of its messages.
 *
 * An endpoint's name is its address. A peer is an index into an address vector, and
 * the probes say which address each holds. Traces of release 0.1 have no addresses.
 * There, peer N is taken for rank N, as MPI libraries insert them in that order;
 * message.c counts how often a send bears that out.
 */
#include "protocol/fabric/operation.h"
#include "protocol/user/ranks.h"

#define ADDRESSES_MAX	(1 << 24)
/* Keeps a message without a tag apart from one with tag 0. */
#define UNTAGGED	0x756e746167676564ULL

enum { EP, AV, PEER, ADDRESS, PEER_ADDRESS };

struct address_vector {
	struct entry entry;
	struct vector_entry {
		s64 peer;
		u64 name;
	} *entries;			/* in order of @peer */
	unsigned int count;
};

static u64 address_name(const struct event *event, unsigned int slot)
{
	const struct value *value = &event->values[slot];
	u64 name = 0;

	for (u32 i = 0; event_has(event, slot) && i < value->length; i++)
		name = name_of(name, (u8)value->bytes[i]);
	return name;
}

/* Where @peer is, or would go. */
static unsigned int position(const struct address_vector *vector, s64 peer)
{
	unsigned int low = 0, high = vector->count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (vector->entries[middle].peer < peer)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void av_insert(void *state, const struct event *event)
{
	struct user_state *user = state;
	struct table *vectors = &fabric_of(user_process(user, event))->vectors;
	struct address_vector *vector = table_get(vectors, 0, event_number(event, AV)) ?:
		user_object_new(user, vectors, sizeof(*vector), 0, event_number(event, AV));
	struct vector_entry added = { event_number(event, PEER), address_name(event, ADDRESS) };
	unsigned int at = vector ? position(vector, added.peer) : 0;

	if (!vector)
		return;
	if (at == vector->count || vector->entries[at].peer != added.peer) {
		if (user->addresses == ADDRESSES_MAX) {
			session_over_limit(user->session, "addresses of peers", ADDRESSES_MAX);
			return;
		}
		user->addresses++;
		/* The room doubles whenever the count is a power of two. */
		if (!(vector->count & (vector->count - 1)))
			vector->entries = xreallocarray(vector->entries, vector->count * 2 ?: 1,
							sizeof(added));
		memmove(&vector->entries[at + 1], &vector->entries[at],
			(vector->count++ - at) * sizeof(added));
	}
	vector->entries[at] = added;
}

void fabric_free_vectors(struct user_state *user, struct fabric_process *fabric)
{
	struct address_vector *vector;

	table_for_each(vector, &fabric->vectors, entry) {
		user->addresses -= vector->count;
		free(vector->entries);
	}
	user_objects_delete(user, &fabric->vectors);
}

static void av_bind(void *user, const struct event *event)
{
	struct endpoint *endpoint = endpoint_get(user, user_process(user, event),
						 event_number(event, EP));

	if (endpoint)
		endpoint->av = event_number(event, AV);
}

static void ep_address(void *user, const struct event *event)
{
	struct process *process = user_process(user, event);
	struct endpoint *endpoint = endpoint_get(user, process, event_number(event, EP));
	u64 own = address_name(event, ADDRESS), peer = address_name(event, PEER_ADDRESS);

	if (!endpoint || !numbered(process) || !own)
		return;
	/* Every connection that a listener accepts has the listener's address. */
	endpoint->name = peer ? name_of(own, peer) : own;
	endpoint->peer_name = peer ? name_of(peer, own) : 0;
	if (!peer)
		process->fabric->name = own;
	rank_add_name(user, process->rank, endpoint->name);
}

const struct event_family fabric_address_family = {
	.specs = (const struct event_spec[]){
		{ "rdmatrace_fabric", "av_bind", av_bind,
		  .fields = { NUMBER("ep", EP), NUMBER("av", AV) } },
		{ "rdmatrace_fabric", "av_insert", av_insert,
		  .fields = { NUMBER("av", AV), NUMBER("peer", PEER), STRING("address", ADDRESS) } },
		{ "rdmatrace_fabric", "ep_address", ep_address,
		  .fields = { NUMBER("ep", EP), STRING("address", ADDRESS),
			      STRING("peer_address", PEER_ADDRESS) } },
		{}
	},
};

static bool is_guessed(const struct endpoint *endpoint)
{
	return !endpoint->av && !endpoint->name;
}

static u64 peer_name(struct user_state *user, const struct process *process,
		     const struct endpoint *endpoint, s64 peer)
{
	const struct address_vector *vector;
	unsigned int at;

	if (is_guessed(endpoint))
		return rank_guess_name(user, process->rank, peer);
	vector = table_get(&process->fabric->vectors, 0, endpoint->av);
	if (!vector)
		return endpoint->peer_name;
	at = position(vector, peer);
	return at < vector->count && vector->entries[at].peer == peer ? vector->entries[at].name : 0;
}

static bool is_send(enum operation_kind kind)
{
	return kind == OP_SEND || kind == OP_TSEND;
}

static struct envelope envelope_of(struct user_state *user, const struct process *process,
				   const struct operation *operation)
{
	const struct endpoint *endpoint = operation->endpoint;
	bool receives = is_receive(operation->kind);
	/* The contexts of a scalable endpoint have no address of their own. */
	u64 own = !is_guessed(endpoint) ? endpoint->name ?: process->fabric->name :
		  rank_guess_name(user, process->rank, process->rank->rank.number);

	return (struct envelope){
		.from = receives ? operation->peer_name : own,
		.to = receives ? own : operation->peer_name,
		.tag = operation->kind == OP_TSEND || operation->kind == OP_TRECV ? operation->tag :
										  UNTAGGED,
		.guessed = is_guessed(endpoint),
	};
}

void operation_note_post(struct user_state *user, const struct process *process,
			 struct operation *operation, s64 peer)
{
	struct envelope envelope;

	if (!numbered(process))
		return;
	operation->peer_name = peer_name(user, process, operation->endpoint, peer);
	if (operation->peeks)
		return;
	envelope = envelope_of(user, process, operation);
	rank_posted(user, process, operation->called_ns);
	if (is_receive(operation->kind))
		rank_posted_receive(user, process, rank_named(user, operation->peer_name),
				    operation->called_ns);
	else if (is_send(operation->kind))
		message_posted(user, process, &envelope, operation->called_ns);
}

void operation_note_refusal(struct user_state *user, const struct process *process,
			    const struct operation *operation)
{
	struct envelope envelope;

	if (!numbered(process) || !is_send(operation->kind))
		return;
	envelope = envelope_of(user, process, operation);
	message_refused(user, process, &envelope);
}

void operation_note_transfer(struct user_state *user, const struct process *process,
			     const struct operation *operation)
{
	struct rank_state *own = numbered(process), *peer = rank_named(user, operation->peer_name);

	if (operation->kind == OP_READ)
		pair_count(user, peer, own, operation->bytes);
	else if (!is_receive(operation->kind))
		pair_count(user, own, peer, operation->bytes);
}

bool operation_note_completion(struct user_state *user, const struct process *process,
			       const struct operation *operation, u64 empty_polls, s64 now_ns)
{
	struct arrival arrival = {
		.time_ns = now_ns,
		.started_ns = operation->called_ns,
		.bytes = operation->bytes,
		.empty_polls = empty_polls,
		.peeked = operation->peeks,
	};
	struct envelope envelope;

	if (!numbered(process))
		return false;
	if (!is_receive(operation->kind)) {
		arrival.peer = rank_named(user, operation->peer_name);
		return rank_sent(user, process, &arrival);
	}
	envelope = envelope_of(user, process, operation);
	message_received(user, process, &envelope, &arrival);
	rank_received(user, process, &arrival);
	return false;
}

void endpoint_note_loss(struct user_state *user, struct process *process,
			struct endpoint *endpoint, u64 peer_name, s64 now_ns)
{
	struct rank_state *peer = rank_named(user, peer_name ?: endpoint->peer_name);

	rank_lost_peer(user, process, peer, now_ns);
	if (peer && endpoint->connection && !endpoint->connection->peer_rank)
		endpoint->connection->peer_rank = &peer->rank;
}

static void await_operation(struct user_state *user, const struct process *process,
			    const struct operation *operation)
{
	struct envelope envelope = envelope_of(user, process, operation);
	const struct rank_state *peer = rank_named(user, operation->peer_name);
	const struct rank_state *sender = message_on_its_way(user, &envelope);
	struct awaited awaited = { .op = operation_name(operation->kind), .kind = AWAIT_DELIVERY };

	if (is_receive(operation->kind)) {
		/* On a connected endpoint, or into a shared buffer, every receive has a peer. */
		awaited.kind = operation->peer_name && !operation->multi_recv &&
			       (operation->kind == OP_TRECV || !operation->endpoint->peer_name) ?
			       AWAIT_MESSAGE : AWAIT_ANYTHING;
		awaited.peer_is_done = sender;
		/* A rank that polls and does not get that message still waits for anyone. */
		if (!peer && !process->rank->rank.shows_polling)
			peer = sender;
	} else {
		awaited.peer_is_done = is_send(operation->kind) && peer && peer->rank.pid && !sender;
	}
	awaited.peer = peer ? &peer->rank : NULL;
	rank_awaits(process->rank, awaited);
}

static void await_refused(struct user_state *user, const struct process *process,
			  const struct endpoint *endpoint)
{
	const struct refusals *run;

	table_for_each(run, &endpoint->refusals, entry) {
		const struct rank_state *peer = rank_named(user, peer_name(user, process, endpoint,
									   run->peer));

		if (!is_receive(run->kind))
			rank_awaits(process->rank, (struct awaited){
				peer ? &peer->rank : NULL, operation_name(run->kind), AWAIT_DELIVERY
			});
	}
}

void fabric_note_awaited(struct user_state *user, struct process *process)
{
	const struct operation *operation;
	struct endpoint *endpoint;

	for_each_endpoint(endpoint, process) {
		DL_FOREACH(endpoint->operations, operation)
			if (entry_in_table(&operation->entry) && !operation->may_end_unseen)
				await_operation(user, process, operation);
		await_refused(user, process, endpoint);
	}
}
