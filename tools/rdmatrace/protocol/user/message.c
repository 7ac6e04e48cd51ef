// SPDX-License-Identifier: GPL-2.0
/*
 * Matches each receive to the send that it took. Messages from one end to another
 * with one tag arrive in order, so a receive takes the oldest that fits it.
 *
 * What is left of two clocks' difference can put a receive before its send. It then
 * leaves a claim, which that send settles, so that later ones stay in step.
 *
 * Example: rank 0 sends tag 7 to rank 1 at 10 ms and at 20 ms. Rank 1's first receive
 * of tag 7 completes at 25 ms: its message had been there since 10 ms, not 20.
 */
#include "protocol/user/ranks.h"

#define MESSAGES_MAX	IN_FLIGHT_MAX
/* If a sender's events may be missing, an older claim is for a send that was not recorded. */
#define CLAIM_NS	(2 * NSEC_PER_MSEC)

struct message {
	struct entry entry;		/* by its whole envelope */
	struct entry to_entry;		/* by that without the sender */
	struct rank_state *from, *to;
	s64 posted_ns;
	s64 from_waited_ns;
};

struct claim {
	struct entry entry;
	s64 received_ns;
	bool guessed;
};

static u64 destination(const struct envelope *envelope)
{
	return name_of(envelope->to, envelope->tag);
}

static void delete_message(struct user_state *user, struct message *message)
{
	table_remove(&user->messages_to, &message->to_entry);
	table_delete(&user->messages, message);
}

static struct message *oldest_for(const struct user_state *user, const struct envelope *envelope)
{
	if (envelope->from)
		return table_get(&user->messages, envelope->from, destination(envelope));
	return owner_of(table_find(&user->messages_to, 0, destination(envelope)), struct message,
			to_entry);
}

static bool settle_claim(struct user_state *user, const struct process *process, u64 from,
			 const struct envelope *envelope, s64 now_ns)
{
	struct claim *claim;

	while ((claim = table_get(&user->claims, from, destination(envelope)))) {
		bool soon = now_ns - claim->received_ns <= CLAIM_NS;

		if (soon && claim->guessed) {
			user->job.guesses_wrong--;
			user->job.guesses_right++;
		}
		table_delete(&user->claims, claim);
		if (soon || (from && process->seen_whole))
			return true;
	}
	return false;
}

void message_posted(struct user_state *user, const struct process *process,
		    const struct envelope *envelope, s64 now_ns)
{
	struct rank_state *to = rank_named(user, envelope->to);
	struct message *message;

	if (session_is_preview(user->session)) {
		skew_note(user, process, envelope, false, false, now_ns);
		return;
	}
	if (!to || !to->rank.pid || settle_claim(user, process, envelope->from, envelope, now_ns) ||
	    settle_claim(user, process, 0, envelope, now_ns))
		return;
	if (table_count(&user->messages) == MESSAGES_MAX) {
		/* Its receiver is out of step without it, until all that is in flight has arrived. */
		message = container_of(user->messages.oldest, struct message, entry);
		message->to->seen_since_ns = now_ns;
		delete_message(user, message);
	}
	message = table_new(&user->messages, sizeof(*message), MESSAGES_MAX, envelope->from,
			    destination(envelope));
	table_add(&user->messages_to, &message->to_entry, 0, destination(envelope));
	message->from = process->rank;
	message->to = to;
	message->posted_ns = now_ns;
	message->from_waited_ns = process->rank->rank.waited_ns;
}

void message_refused(struct user_state *user, const struct process *process,
		     const struct envelope *envelope)
{
	struct entry *newest = table_find_newest(&user->messages, envelope->from,
						 destination(envelope));

	if (session_is_preview(user->session))
		skew_take_back(user, envelope);
	else if (newest)
		delete_message(user, container_of(newest, struct message, entry));
}

void message_received(struct user_state *user, const struct process *process,
		      const struct envelope *envelope, struct arrival *arrival)
{
	struct rank_state *named = rank_named(user, envelope->from);
	struct message *message;
	struct claim *claim;

	arrival->peer = named;
	arrival->sent_ns = UNKNOWN;
	if (session_is_preview(user->session)) {
		if (!arrival->peeked)
			skew_note(user, process, envelope, true, arrival->empty_polls > 1,
				  arrival->time_ns);
		return;
	}
	while ((message = oldest_for(user, envelope)) &&
	       message->posted_ns < process->rank->seen_since_ns)
		delete_message(user, message);
	if (message) {
		arrival->peer = message->from;
		arrival->sent_ns = message->posted_ns;
		arrival->peer_waited_ns = message->from_waited_ns;
		user->job.guesses_right += envelope->guessed;
		if (!arrival->peeked)
			delete_message(user, message);
		return;
	}
	if (arrival->peeked || (envelope->from && (!named || !named->rank.pid)))
		return;
	claim = table_new_evicting(&user->claims, sizeof(*claim), MESSAGES_MAX, envelope->from,
				   destination(envelope));
	claim->received_ns = arrival->time_ns;
	claim->guessed = envelope->guessed && named && process->seen_whole;
	user->job.guesses_wrong += claim->guessed;
}

struct rank_state *message_on_its_way(const struct user_state *user,
				      const struct envelope *envelope)
{
	const struct message *message = oldest_for(user, envelope);

	return message && message->posted_ns >= message->to->seen_since_ns ? message->from : NULL;
}

void messages_free(struct user_state *user)
{
	while (user->messages.oldest)
		delete_message(user, container_of(user->messages.oldest, struct message, entry));
	table_delete_all(&user->claims);
}
